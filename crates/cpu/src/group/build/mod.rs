//! Turns the loops of a group into tasks: the loops themselves, and what brings them their rows.

mod flat;
mod gathers;
mod leaves;
mod lines;

use std::collections::{BTreeSet, HashMap, HashSet};

use pixgraph_ir::{Body, Element, Extent, Index, PlaneId, Rect, ValueId};
use pixgraph_scheduler::Home;

use super::{
    Setting,
    flow::{Flow, Input, Line, LineId, Store, Task, Work},
    merge::{self, Merged},
};
use crate::{
    lanes::{self, Access},
    routines::Shuffle,
};

pub(super) use gathers::channels_with;

/// A result this large would be gone from the cache before anything read it.
const LEAST_UNCACHED_BYTES: usize = 16 << 20;

pub(super) fn flow(stages: &[PlaneId], setting: Setting<'_>) -> Flow {
    let mut loops = merge::loops(stages, setting);
    let read_again: HashSet<_> = loops
        .iter()
        .flat_map(|merged| merged.body.sources())
        .collect();
    let mut builder = Builder {
        setting,
        flow: Flow::default(),
        planes: HashMap::new(),
        made: HashMap::new(),
    };
    builder.write_flat_outputs(&mut loops);
    // Outputs with several interleaved channels, by their position.
    let mut joined = BTreeSet::new();
    for merged in &loops {
        let direct = |&(stage, _): &(PlaneId, ValueId)| {
            builder.interleaved_output(stage).is_none() && !read_again.contains(&stage)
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
            match builder.interleaved_output(stage) {
                Some(output) => _ = joined.insert(output),
                None if setting.plan.home(stage) == Home::Fused => {}
                None => builder.write(Work::Copy, vec![Input::pointwise(line)], &[stage]),
            }
        }
    }
    joined.into_iter().for_each(|output| builder.join(output));
    builder.flow
}

struct Builder<'a> {
    setting: Setting<'a>,
    flow: Flow,
    /// The line that has each plane's rows.
    planes: HashMap<PlaneId, LineId>,
    /// Lines that serve every reader who asks for the same.
    made: HashMap<lines::Recipe, LineId>,
}

impl Builder<'_> {
    fn interleaved_output(&self, stage: PlaneId) -> Option<usize> {
        let Home::Output { output, .. } = self.setting.plan.home(stage) else {
            return None;
        };
        let definition = &self.setting.plan.program().outputs[output];
        (definition.planes.len() > 1 && !definition.planar).then_some(output)
    }

    fn join(&mut self, output: usize) {
        let program = self.setting.plan.program();
        let channels = &program.outputs[output].planes;
        let size = program.planes[channels[0]].element.size();
        let shuffle = Shuffle::new(channels.len(), size, true, self.setting.isa);
        let inputs = channels
            .iter()
            .map(|c| Input::pointwise(self.planes[c]))
            .collect();
        self.write(Work::Join(shuffle), inputs, &channels[..1]);
    }

    fn write_directly(&mut self, merged: &Merged) {
        let planes = &self.setting.plan.program().planes;
        let (stages, values): (Vec<_>, Vec<_>) = (merged.results.iter())
            .map(|&(stage, value)| (stage, (value, planes[stage].element)))
            .unzip();
        let (work, inputs) = self.compile(&merged.body, merged.extent, &values);
        self.write(work, inputs, &stages);
    }

    /// Adds a task that writes to the run's memory.
    fn write(&mut self, work: Work, inputs: Vec<Input>, stages: &[PlaneId]) {
        let needed = stages.iter().map(|&stage| self.setting.plan.needed(stage));
        let region = needed.fold(Rect::default(), Rect::union);
        let outputs = stages.iter().map(|&stage| self.in_memory(stage)).collect();
        self.write_lines(work, inputs, outputs, region);
    }

    fn write_lines(&mut self, work: Work, inputs: Vec<Input>, outputs: Vec<LineId>, region: Rect) {
        let Line {
            extent, element, ..
        } = self.flow.lines[outputs[0]];
        let bytes =
            (extent.area() * element.size()).saturating_mul(self.setting.plan.program().batch);
        let can_stream = matches!(&work, Work::Loop(kernel, _) if kernel.can_stream());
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
        let input = self.input_for(leaf, body, extent).0;
        let line = &self.flow.lines[input.line];
        let in_place = (input.x, input.y) == (Index::SAME, Index::SAME);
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
        let (inputs, fetches) = self.fetches(body, extent, &values);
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
        let (code, scalars) = lanes::select(body, &values, &fetches, &stores, plan.program());
        (Work::Loop(kernels.get(code, isa), scalars), inputs)
    }
}
