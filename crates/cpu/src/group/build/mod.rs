//! Turns the loops of a group into tasks: the loops themselves, and what brings them their rows.

mod gathers;
mod leaves;
mod lines;
mod picks;

use std::collections::{BTreeMap, BTreeSet};

use foldhash::{HashMap, HashSet};
use pixgraph_ir::{Body, Element, Extent, Index, PlaneId, Rect, ValueId};
use pixgraph_scheduler::{Home, Plan};

use super::{
    Setting,
    alike::{self, Alike, Order},
    choices, copies,
    flow::{Flow, Input, Line, LineId, Loop, Store, Task, Work},
    interleave,
    merge::{self, Merged},
    splice,
};
use crate::{
    lanes::{self, Access},
    routines::Shuffle,
};

pub(super) use gathers::channels_with;
use leaves::{Fetches, Pace};
pub(super) use picks::loops_can_pick;

/// A result this large bypasses the cache, in a group that touches so much in all that it would be gone
/// before anything read it. Where it would have stayed, bypassing takes twice as long.
const LEAST_UNCACHED_BYTES: usize = 16 << 20;
const LEAST_UNCACHED_GROUP_BYTES: usize = 44 << 20;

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
    let is_direct = |merged: &Merged| {
        merged.results.iter().all(|&(stage, _)| {
            joined_output(stage, channels, setting.plan).is_none() && !read_again.contains(&stage)
        })
    };
    // Each loop, and the region that it writes to the run's memory itself, if any.
    let mut parts = Vec::new();
    for merged in loops {
        if is_direct(&merged) {
            let needed = merged.results.iter().map(|&(s, _)| setting.plan.needed(s));
            let region = needed.fold(Rect::default(), Rect::union);
            let runs = choices::runs(merged, region, setting.plan.program());
            parts.extend(runs.into_iter().map(|(run, region)| (run, Some(region))));
        } else {
            parts.push((merged, None));
        }
    }
    // Outputs with several interleaved channels, by their position.
    let mut joined = BTreeSet::new();
    for (merged, region) in &parts {
        if let &Some(region) = region {
            builder.write_directly(merged, region);
            continue;
        }
        let values = builder.typed(&merged.results);
        let lines = builder.buffer(&merged.body, merged.extent, &values);
        for (&(stage, _), line) in merged.results.iter().zip(lines) {
            builder.planes.insert(stage, line);
            match joined_output(stage, channels, setting.plan) {
                Some(output) => _ = joined.insert(output),
                None if setting.plan.home(stage) == Home::Fused => {}
                None => {
                    let (inputs, region) =
                        (vec![Input::pointwise(line)], setting.plan.stored(stage));
                    builder.write(Work::Copy, inputs, &[stage], region);
                }
            }
        }
    }
    joined.into_iter().for_each(|output| builder.join(output));
    let shortcuts: [fn(&mut Flow, Setting<'_>); _] = [
        splice::into_picks,
        interleave::join_in_loops,
        interleave::split_in_loops,
        |flow, _| copies::skip(flow),
        |flow, _| copies::read_back(flow),
    ];
    let mut flow = builder.flow.without_unread();
    for shortcut in shortcuts {
        shortcut(&mut flow, setting);
        flow = flow.without_unread();
    }
    bypass_cache(&mut flow, setting.plan.program().batch);
    flow
}

fn bypass_cache(flow: &mut Flow, batch: usize) {
    if flow.bytes_in_memory().saturating_mul(batch) < LEAST_UNCACHED_GROUP_BYTES {
        return;
    }
    let readers = flow.readers();
    for id in flow.tasks.ids() {
        let task = &mut flow.tasks[id];
        if task.outputs.iter().any(|&line| !readers[line].is_empty()) {
            continue;
        }
        let line = &flow.lines[task.outputs[0]];
        let bytes = (line.extent.area() * line.pixel_bytes()).saturating_mul(batch);
        let can_stream =
            matches!(&task.work, Work::Loop(Loop { kernel, .. }) if kernel.can_stream());
        task.bypasses_cache = can_stream && line.is_in_memory() && bytes >= LEAST_UNCACHED_BYTES;
    }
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

    /// The values of stages, each with its stage's element type.
    fn typed(&self, results: &[(PlaneId, ValueId)]) -> Vec<(ValueId, Element)> {
        let planes = &self.setting.plan.program().planes;
        let typed = |&(stage, value): &(PlaneId, ValueId)| (value, planes[stage].element);
        results.iter().map(typed).collect()
    }

    /// A result that a routine has made gets a copy of its own, which [`copies`] can then do without.
    fn write_directly(&mut self, merged: &Merged, region: Rect) {
        let Merged { body, extent, .. } = merged;
        let (made, computed): (Vec<_>, Vec<_>) = merged.results.iter().partition(|&&result| {
            let line = self.held(body, *extent, self.typed(&[result])[0]);
            let maker = line.and_then(|line| self.flow.maker(line));
            maker.is_some_and(|maker| !matches!(self.flow.tasks[maker].work, Work::Loop(_)))
        });
        for results in made.chunks(1).chain(computed.chunks(usize::MAX)) {
            let (work, inputs) = self.compile(body, *extent, &self.typed(results));
            let stages: Vec<_> = results.iter().map(|&(stage, _)| stage).collect();
            self.write(work, inputs, &stages, region);
        }
    }

    /// Adds a task that writes to the run's memory.
    fn write(&mut self, work: Work, inputs: Vec<Input>, stages: &[PlaneId], region: Rect) {
        let outputs = stages
            .iter()
            .map(|&stage| self.in_memory(stage, self.channels))
            .collect();
        self.write_lines(work, inputs, outputs, region);
    }

    fn write_lines(&mut self, work: Work, inputs: Vec<Input>, outputs: Vec<LineId>, region: Rect) {
        let extent = self.flow.lines[outputs[0]].extent;
        self.flow.tasks.push(Task {
            bypasses_cache: false,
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
        let (mut lines, mut missing) = (HashMap::default(), Vec::new());
        for &value in values {
            match self.held(body, extent, value) {
                Some(line) => _ = lines.insert(value, line),
                None if missing.contains(&value) => {}
                None => missing.push(value),
            }
        }
        if !missing.is_empty() {
            let (work, inputs) = self.compile(body, extent, &missing);
            let elements: Vec<_> = missing.iter().map(|&(_, element)| element).collect();
            lines.extend(
                missing
                    .into_iter()
                    .zip(self.add(work, extent, inputs, &elements)),
            );
        }
        values.iter().map(|value| lines[value]).collect()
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
