//! Makes the tasks of a group: one for each loop, and those that store the results.
//!
//! The tasks that bring a loop its rows come from [`leaves`], [`lines`] and [`gathers`], which extend the
//! same [`Builder`]. They call back here, since a routine may in turn need a loop, as a gather does for its
//! coordinates.

mod gathers;
mod leaves;
mod lines;

use std::collections::{BTreeMap, BTreeSet};

use foldhash::{HashMap, HashSet};
use pixgraph_ir::{Body, Element, PlaneId, ValueId};
use pixgraph_scheduler::Home;

use super::{
    Compiler,
    alike::{self, Alike, Order},
    layers,
    merge::{self, Merged},
};
use crate::{
    group::flow::{Flow, Input, Layer, Line, LineId, Loop, Size, Store, Task, Work},
    lanes::{self, Access},
    routines::Shuffle,
};
use leaves::{Load, Loads};
use lines::Recipe;

/// A value of a body, and the type that it is stored as.
type Stored = (ValueId, Element);

struct Builder<'a> {
    cx: &'a Compiler<'a>,
    /// More than 1 if the stages of one channel stand for all, and so every row is interleaved.
    channels: usize,
    orders: BTreeMap<PlaneId, Order>,
    flow: Flow,
    /// The line that has each plane's rows.
    planes: HashMap<PlaneId, LineId>,
    /// The other lines made so far, so that readers share them.
    made: HashMap<Recipe, LineId>,
    /// The gathers whose elements are packed in words with those of others.
    fields: HashMap<Recipe, Load>,
}

pub(super) fn build(stages: &[PlaneId], cx: &Compiler<'_>) -> Flow {
    let Alike {
        channels,
        stages,
        orders,
    } = alike::find(stages, cx).unwrap_or_else(|| Alike {
        channels: 1,
        stages: stages.to_vec(),
        orders: BTreeMap::new(),
    });
    let loops = merge::loops(&stages, channels, cx);
    let read_by_loops: HashSet<_> = loops.iter().flat_map(|own| own.body.sources()).collect();
    let is_root = |merged: &Merged| {
        merged.results.iter().all(|&(stage, _)| {
            cx.joined_output(stage, channels).is_none() && !read_by_loops.contains(&stage)
        })
    };
    // Recipes know a body by its address, so all bodies must live until the end.
    let mut layered = Vec::new();
    for merged in loops {
        if is_root(&merged) {
            let each = layers::split(merged, cx).into_iter();
            layered.extend(each.map(|(merged, layer)| (merged, Some(layer))));
        } else {
            layered.push((merged, None));
        }
    }
    let mut builder = Builder {
        cx,
        channels,
        orders,
        flow: Flow::default(),
        planes: HashMap::default(),
        made: HashMap::default(),
        fields: HashMap::default(),
    };
    let mut joined = BTreeSet::new();
    for (merged, root) in &layered {
        match *root {
            Some(layer) => builder.add_root_loop(merged, layer),
            None => builder.add_inner_loop(merged, &mut joined),
        }
    }
    joined.into_iter().for_each(|output| builder.join(output));
    builder.flow
}

impl Builder<'_> {
    /// Adds a loop that writes to planes. A result that a routine has made already is copied by a loop of
    /// its own, which [`copies`](super::copies) can then remove.
    fn add_root_loop(&mut self, merged: &Merged, layer: Layer) {
        let Merged { body, size, .. } = merged;
        let (made, computed): (Vec<_>, Vec<_>) = merged.results.iter().partition(|&&result| {
            let line = self.line_holding(body, *size, self.typed(&[result])[0]);
            let maker = line.and_then(|line| self.flow.maker(line));
            maker.is_some_and(|maker| self.flow.tasks[maker].as_loop().is_none())
        });
        for results in made.chunks(1).chain(computed.chunks(usize::MAX)) {
            let (work, inputs) = self.select_loop(body, *size, &self.typed(results));
            let in_plane = |&(stage, _): &(PlaneId, _)| self.plane_line(stage, self.channels);
            let outputs = results.iter().map(in_plane).collect();
            self.add_root(work, inputs, outputs, layer);
        }
    }

    /// Adds a loop that writes to a ring buffer, and copies the results that are stored. Those that are
    /// channels of an interleaved output are left to be `joined`.
    fn add_inner_loop(&mut self, merged: &Merged, joined: &mut BTreeSet<usize>) {
        let lines = self.in_rings(&merged.body, merged.size, &self.typed(&merged.results));
        for (&(stage, _), line) in merged.results.iter().zip(lines) {
            self.planes.insert(stage, line);
            match self.cx.joined_output(stage, self.channels) {
                Some(output) => _ = joined.insert(output),
                None if self.cx.plan.home(stage) == Home::Fused => {}
                None => {
                    let outputs = vec![self.plane_line(stage, self.channels)];
                    let inputs = vec![Input::pointwise(line)];
                    self.add_root(Work::Copy, inputs, outputs, Layer::default());
                }
            }
        }
    }

    fn join(&mut self, output: usize) {
        let channels = &self.cx.program.outputs[output].planes;
        let size = self.cx.program.planes[channels[0]].element.size();
        let shuffle = Shuffle::new(channels.len(), size, true, self.cx.isa);
        let inputs = channels.iter().map(|c| Input::pointwise(self.planes[c]));
        let inputs = inputs.collect();
        let outputs = vec![self.plane_line(channels[0], channels.len())];
        self.add_root(Work::Join(shuffle), inputs, outputs, Layer::default());
    }

    fn typed(&self, results: &[(PlaneId, ValueId)]) -> Vec<Stored> {
        let planes = &self.cx.program.planes;
        let typed = |&(stage, value): &(PlaneId, ValueId)| (value, planes[stage].element);
        results.iter().map(typed).collect()
    }

    fn add_root(&mut self, work: Work, inputs: Vec<Input>, outputs: Vec<LineId>, layer: Layer) {
        self.flow.tasks.push(Task {
            work,
            size: self.flow.lines[outputs[0]].size,
            inputs,
            outputs,
            root: Some(layer),
        });
    }

    /// Adds a task that writes to its ring buffer, and returns a line for each of `elements`.
    fn add_task(
        &mut self,
        work: Work,
        size: Size,
        inputs: Vec<Input>,
        elements: &[Element],
    ) -> Vec<LineId> {
        let maker = self.flow.tasks.push(Task {
            work,
            size,
            inputs,
            outputs: Vec::new(),
            root: None,
        });
        let lines = elements.iter().map(|&element| {
            let border = None;
            self.flow.lines.push(Line {
                size,
                element,
                channels: self.channels,
                store: Store::Ring { maker, border },
            })
        });
        self.flow.tasks[maker].outputs = lines.collect();
        self.flow.tasks[maker].outputs.clone()
    }

    /// A line for each of these values. One new loop computes those that no line holds yet.
    fn in_rings(&mut self, body: &Body, size: Size, values: &[Stored]) -> Vec<LineId> {
        let (mut lines, mut missing) = (HashMap::default(), Vec::new());
        for &value in values {
            match self.line_holding(body, size, value) {
                Some(line) => _ = lines.insert(value, line),
                None if missing.contains(&value) => {}
                None => missing.push(value),
            }
        }
        if !missing.is_empty() {
            let (work, inputs) = self.select_loop(body, size, &missing);
            let elements: Vec<_> = missing.iter().map(|&(_, element)| element).collect();
            let made = self.add_task(work, size, inputs, &elements);
            lines.extend(missing.into_iter().zip(made));
        }
        values.iter().map(|value| lines[value]).collect()
    }

    /// The line that a value is loaded from, if the line is exactly that value.
    fn line_holding(
        &mut self,
        body: &Body,
        size: Size,
        (value, element): Stored,
    ) -> Option<LineId> {
        let (input, load) = self.input_for(lanes::leaf(body, value)?, body, size);
        let line = &self.flow.lines[input.line];
        let is_same = (load, line.size, line.element) == (Load::Each, size, element);
        (is_same && input.is_pointwise()).then_some(input.line)
    }

    /// Selects the vector operations of a loop that stores these values.
    fn select_loop(&mut self, body: &Body, size: Size, results: &[Stored]) -> (Work, Vec<Input>) {
        let roots: Vec<_> = results.iter().map(|&(value, _)| value).collect();
        let values = lanes::reachable(body, &roots);
        let stored_bytes = results.iter().map(|(_, element)| element.size());
        let computed_bytes = lanes::lane_bytes(body, &values, self.cx.program);
        let Loads {
            inputs,
            fetches,
            lane_bytes,
        } = self.loads(
            body,
            size,
            &values,
            stored_bytes.fold(computed_bytes, usize::max),
        );
        let store = |(row, &(value, element)): (usize, &Stored)| {
            let access = Access {
                row,
                element,
                offset_bytes: 0,
            };
            (value, access)
        };
        let stores: Vec<_> = (inputs.len()..).zip(results).map(store).collect();
        let (code, scalars) = lanes::select(body, &values, lane_bytes, &fetches, &stores);
        (Work::Loop(Loop { code, scalars }), inputs)
    }
}
