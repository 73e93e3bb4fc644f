//! Turns the loops of a group into tasks: the loops themselves, and what brings them their rows.

mod gathers;
mod leaves;
mod lines;
mod picks;

use std::collections::{BTreeMap, BTreeSet};

use foldhash::{HashMap, HashSet};
use pixgraph_ir::{Body, Element, Extent, Id, Index, PlaneId, Rect, ValueId};
use pixgraph_scheduler::{Home, Plan};

use super::{
    Setting,
    alike::{self, Alike, Order},
    flow::{Flow, Input, Line, LineId, Loop, Store, Task, Work},
    merge::{self, Merged},
};
use crate::{
    lanes::{self, Access},
    routines::Shuffle,
};

pub(super) use gathers::channels_with;
use leaves::{Fetches, Pace};
pub(super) use picks::loops_can_pick;

/// A result this large would be gone from the cache before anything read it.
const LEAST_UNCACHED_BYTES: usize = 16 << 20;

pub(super) fn flow(stages: &[PlaneId], setting: Setting<'_>) -> Flow {
    let Alike {
        channels,
        stages,
        orders,
    } = alike::find(stages, setting).unwrap_or_else(|| Alike {
        channels: 1,
        stages: stages.to_vec(),
        orders: BTreeMap::new(),
    });
    let loops = merge::loops(&stages, channels, setting);
    let read_again: HashSet<_> = loops
        .iter()
        .flat_map(|merged| merged.body.sources())
        .collect();
    let mut builder = Builder {
        setting,
        channels,
        orders,
        flow: Flow::default(),
        planes: HashMap::default(),
        made: HashMap::default(),
        fields: HashMap::default(),
    };
    // Outputs with several interleaved channels, by their position.
    let mut joined = BTreeSet::new();
    for merged in &loops {
        let direct = |&(stage, _): &(PlaneId, ValueId)| {
            joined_output(stage, channels, setting.plan).is_none() && !read_again.contains(&stage)
        };
        if merged.results.iter().all(direct) {
            builder.write_directly(merged);
            continue;
        }
        let values: Vec<_> = (merged.results.iter())
            .map(|&(stage, value)| (value, setting.plan.program().planes[stage].element))
            .collect();
        let lines = builder.buffer(&merged.body, merged.extent, &values);
        for (&(stage, _), line) in merged.results.iter().zip(lines) {
            builder.planes.insert(stage, line);
            match joined_output(stage, channels, setting.plan) {
                Some(output) => _ = joined.insert(output),
                None if setting.plan.home(stage) == Home::Fused => {}
                None => builder.write(Work::Copy, vec![Input::pointwise(line)], &[stage]),
            }
        }
    }
    joined.into_iter().for_each(|output| builder.join(output));
    builder.flow.without_unread()
}

/// The output that a stage is a channel of, if a group whose rows have so many `channels` must join it.
pub(super) fn joined_output(stage: PlaneId, channels: usize, plan: &Plan) -> Option<usize> {
    let Home::Output { output, .. } = plan.home(stage) else {
        return None;
    };
    let definition = &plan.program().outputs[output];
    (definition.planes.len() > channels && !definition.planar).then_some(output)
}

struct Builder<'a> {
    setting: Setting<'a>,
    /// More than 1 where the stages of one channel stand for all, and every row is interleaved.
    channels: usize,
    orders: BTreeMap<PlaneId, Order>,
    flow: Flow,
    /// The line that has each plane's rows.
    planes: HashMap<PlaneId, LineId>,
    /// Lines that serve every reader who asks for the same.
    made: HashMap<lines::Recipe, LineId>,
    /// The gathers that share a line of words with others.
    fields: HashMap<lines::Recipe, Pace>,
}

impl Builder<'_> {
    fn join(&mut self, output: usize) {
        let program = self.setting.plan.program();
        let channels = &program.outputs[output].planes;
        let size = program.planes[channels[0]].element.size();
        let shuffle = Shuffle::new(channels.len(), size, true, self.setting.isa);
        let inputs = channels
            .iter()
            .map(|c| Input::pointwise(self.planes[c]))
            .collect();
        let target = self.in_memory(channels[0], channels.len());
        self.write_lines(
            Work::Join(shuffle),
            inputs,
            vec![target],
            self.setting.plan.needed(channels[0]),
        );
    }

    fn write_directly(&mut self, merged: &Merged) {
        let planes = &self.setting.plan.program().planes;
        let (stages, values): (Vec<_>, Vec<_>) = (merged.results.iter())
            .map(|&(stage, value)| (stage, (value, planes[stage].element)))
            .unzip();
        let routine = match values[..] {
            [value] => self.routine_for(merged, value),
            _ => None,
        };
        let (work, inputs) =
            routine.unwrap_or_else(|| self.compile(&merged.body, merged.extent, &values));
        self.write(work, inputs, &stages);
    }

    /// The routine that makes this value and nothing else, so that it can write the result itself.
    fn routine_for(
        &mut self,
        merged: &Merged,
        (value, element): (ValueId, Element),
    ) -> Option<(Work, Vec<Input>)> {
        let earlier_tasks = self.flow.tasks.len();
        let leaf = lanes::leaf(&merged.body, value)?;
        let (read, pace) = self.input_for(leaf, &merged.body, merged.extent);
        let maker = self
            .flow
            .maker(read.line)
            .filter(|maker| maker.index() >= earlier_tasks)?;
        let (task, line) = (&self.flow.tasks[maker], &self.flow.lines[read.line]);
        let is_newest = (maker.index() + 1, read.line.index() + 1)
            == (self.flow.tasks.len(), self.flow.lines.len());
        let same_columns = (read.x, pace) == (Index::SAME, Pace::Each)
            && (line.extent.width, line.element) == (merged.extent.width, element);
        let same_rows = read.y == Index::SAME && line.extent == merged.extent;
        // These two make each row from the same row of their input, so they can read it in any order.
        let any_rows = matches!(task.work, Work::ResampleX(None) | Work::Reorder(_));
        if !(is_newest && task.outputs.len() == 1 && same_columns && (same_rows || any_rows)) {
            return None;
        }
        self.made.retain(|_, line| *line != read.line);
        self.planes.retain(|_, line| *line != read.line);
        self.flow.lines.pop();
        let mut task = self.flow.tasks.pop()?;
        if !same_rows {
            (task.inputs[0].y, task.inputs[0].border) = (read.y, read.border);
        }
        Some((task.work, task.inputs))
    }

    /// Adds a task that writes to the run's memory.
    fn write(&mut self, work: Work, inputs: Vec<Input>, stages: &[PlaneId]) {
        let needed = stages.iter().map(|&stage| self.setting.plan.needed(stage));
        let region = needed.fold(Rect::default(), Rect::union);
        let outputs = stages
            .iter()
            .map(|&stage| self.in_memory(stage, self.channels))
            .collect();
        self.write_lines(work, inputs, outputs, region);
    }

    fn write_lines(&mut self, work: Work, inputs: Vec<Input>, outputs: Vec<LineId>, region: Rect) {
        let line = &self.flow.lines[outputs[0]];
        let extent = line.extent;
        let bytes =
            (extent.area() * line.pixel_bytes()).saturating_mul(self.setting.plan.program().batch);
        let can_stream = matches!(&work, Work::Loop(Loop { kernel, .. }) if kernel.can_stream());
        self.flow.tasks.push(Task {
            bypasses_cache: can_stream && bytes >= LEAST_UNCACHED_BYTES,
            work,
            extent,
            inputs,
            outputs,
            region: Some(region),
        });
    }

    /// Adds a task that writes to row buffers, and returns their lines.
    fn add(
        &mut self,
        work: Work,
        extent: Extent,
        inputs: Vec<Input>,
        elements: &[Element],
    ) -> Vec<LineId> {
        let maker = self.flow.tasks.push(Task {
            work,
            extent,
            inputs,
            outputs: Vec::new(),
            region: None,
            bypasses_cache: false,
        });
        let lines = elements.iter().map(|&element| {
            let store = Store::Buffered {
                maker,
                border: None,
            };
            self.flow.lines.push(Line {
                extent,
                element,
                channels: self.channels,
                store,
            })
        });
        self.flow.tasks[maker].outputs = lines.collect();
        self.flow.tasks[maker].outputs.clone()
    }

    /// Lines that hold values of a body. One that a line holds already needs no loop.
    fn buffer(
        &mut self,
        body: &Body,
        extent: Extent,
        values: &[(ValueId, Element)],
    ) -> Vec<LineId> {
        let held: Vec<_> = values
            .iter()
            .map(|&value| self.held(body, extent, value))
            .collect();
        let missing = values.iter().zip(&held).filter(|(_, line)| line.is_none());
        let missing: Vec<_> = missing.map(|(&value, _)| value).collect();
        let mut made = Vec::new().into_iter();
        if !missing.is_empty() {
            let (work, inputs) = self.compile(body, extent, &missing);
            let elements: Vec<_> = missing.iter().map(|&(_, element)| element).collect();
            made = self.add(work, extent, inputs, &elements).into_iter();
        }
        held.into_iter()
            .filter_map(|line| line.or_else(|| made.next()))
            .collect()
    }

    fn held(
        &mut self,
        body: &Body,
        extent: Extent,
        (value, element): (ValueId, Element),
    ) -> Option<LineId> {
        let leaf = lanes::leaf(body, value)?;
        let (input, pace) = self.input_for(leaf, body, extent);
        let line = &self.flow.lines[input.line];
        let in_place = (input.x, input.y, pace) == (Index::SAME, Index::SAME, Pace::Each);
        (in_place && (line.extent, line.element) == (extent, element)).then_some(input.line)
    }

    fn compile(
        &mut self,
        body: &Body,
        extent: Extent,
        results: &[(ValueId, Element)],
    ) -> (Work, Vec<Input>) {
        let roots: Vec<_> = results.iter().map(|&(value, _)| value).collect();
        let values = lanes::reachable(body, &roots);
        let stored = results.iter().map(|(_, element)| element.size());
        let least_lane = stored.fold(
            lanes::lane_bytes(body, &values, self.setting.plan.program()),
            usize::max,
        );
        let Fetches {
            inputs,
            fetches,
            lane_bytes,
            picking,
        } = self.fetches(body, extent, &values, least_lane);
        let stores = results
            .iter()
            .enumerate()
            .map(|(number, &(value, element))| {
                let row = inputs.len() + number;
                (
                    value,
                    Access {
                        row,
                        element,
                        offset_bytes: 0,
                    },
                )
            });
        let Setting {
            plan, kernels, isa, ..
        } = self.setting;
        let stores: Vec<_> = stores.collect();
        let (code, scalars) =
            lanes::select(body, &values, lane_bytes, &fetches, &stores, plan.program());
        let kernel = kernels.get(code, isa);
        (
            Work::Loop(Loop {
                kernel,
                scalars,
                picking,
            }),
            inputs,
        )
    }
}
