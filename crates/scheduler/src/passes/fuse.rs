//! Groups the needed stages into kernels, and orders them with the collectives.
//!
//! It works from the results back to the inputs, so each new step runs before all that exist. A stage
//! may join any step that runs no later than the first of its readers, which rules out cycles. It tries
//! that first reader, so that its values are used while they are near; then the newest step, if it has a
//! neighbour there, so that the channels of an image stay together.

use foldhash::HashSet;
use pixgraph_ir::{Collective, IdVec, Instr, MAX_INTERLEAVED, PlaneId, Program, Source};

use super::{
    Context, Fusion,
    walk::{Definition, last_to_first, sinks},
};
use crate::{Plan, Step};

/// A group stops growing where it would read more planes than this. Else the last node of an image of many channels
/// would fill it, and leave no room for the nodes before. This allows 16 channels, and two planes that carry a result
/// from one group to the next.
const MOST_SOURCES: usize = 18;

pub(super) fn run(plan: &mut Plan, cx: &Context<'_>) {
    let program = &plan.program;
    let mut fuser = Fuser {
        program,
        cx,
        steps: Vec::new(),
        readers: program.planes.map(|_| None),
        is_band: program.planes.map(|_| false),
        is_sink: program.planes.map(|_| false),
    };
    for output in program
        .outputs
        .iter()
        .filter(|output| output.planes.len() > MAX_INTERLEAVED)
    {
        output
            .planes
            .iter()
            .for_each(|&plane| fuser.is_band[plane] = true);
    }
    // A result is placed beside the plane that it stores, so that one kernel can do both.
    let mut sinks_after = program.planes.map(|_| Vec::new());
    for sink in sinks(program) {
        let last_source = sink.iter().flat_map(|&stage| sources(program, stage)).max();
        sinks_after[last_source.unwrap_or(sink[0])].push(sink);
        sink.iter().for_each(|&stage| fuser.is_sink[stage] = true);
    }
    for definition in last_to_first(program) {
        match definition {
            Definition::List(id) if plan.schedule.lists_needed[id] => {
                fuser.place_collective(Step::List(id), &program.lists[id].source);
            }
            Definition::Plane(id) if !plan.needed[id].is_empty() => {
                sinks_after[id].iter().for_each(|s| fuser.place_sink(s));
                match &program.planes[id].source {
                    Source::Stage(_) if !fuser.is_sink[id] => fuser.place_stage(id),
                    Source::Collective(whole) => fuser.place_collective(Step::Plane(id), whole),
                    _ => {}
                }
            }
            _ => {}
        }
    }
    let mut steps = fuser.steps;
    steps.reverse();
    for step in &mut steps {
        if let Step::Group(stages) = step {
            stages.sort_unstable();
        }
    }
    plan.schedule_mut().steps = steps;
}

fn sources(program: &Program, stage: PlaneId) -> impl Iterator<Item = PlaneId> {
    let body = program.planes[stage].body();
    body.into_iter().flat_map(|body| body.sources())
}

/// Whether a stage would add to the planes that a group reads from outside, and take them past [`MOST_SOURCES`].
fn widens_too_far(program: &Program, group: &[PlaneId], stage: PlaneId) -> bool {
    let read = group.iter().flat_map(|&member| sources(program, member));
    let mut outside: HashSet<_> = read.filter(|plane| !group.contains(plane)).collect();
    let before = outside.len();
    outside.remove(&stage);
    outside.extend(sources(program, stage).filter(|plane| !group.contains(plane)));
    outside.len() > before.max(MOST_SOURCES)
}

/// The steps that read a plane, as positions in [`Fuser::steps`].
#[derive(Clone, Copy)]
struct Readers {
    /// The one that runs first.
    first: usize,
    /// Whether that one needs the whole plane in memory before it starts.
    first_needs_all: bool,
    /// Whether any other reads it.
    others: bool,
}

struct Fuser<'a> {
    program: &'a Program,
    cx: &'a Context<'a>,
    /// Last to first, as are the stages within each.
    steps: Vec<Step>,
    readers: IdVec<PlaneId, Option<Readers>>,
    /// Whether a plane is a channel of an output with more than [`MAX_INTERLEAVED`]. Such channels do not join a group
    /// just for being its neighbours, since they would fill it.
    is_band: IdVec<PlaneId, bool>,
    is_sink: IdVec<PlaneId, bool>,
}

impl Fuser<'_> {
    fn place_collective(&mut self, step: Step, collective: &Collective) {
        self.steps.push(step);
        for &plane in collective.planes() {
            self.note_reader(plane, self.steps.len() - 1, true);
        }
    }

    fn place_stage(&mut self, stage: PlaneId) {
        let readers = self.readers[stage].expect("a needed stage has a reader");
        let may_fuse =
            !self.program.planes[stage].is_seam || self.is_written_by(stage, readers.first);
        let reader =
            (may_fuse && !readers.first_needs_all).then_some((readers.first, readers.others));
        let node = self.program.planes[stage].node;
        let neighbour = (self.newest_beside(stage, |other| other.node == node))
            .filter(|&step| step > readers.first)
            .map(|step| (step, true));
        self.place(&[stage], reader.into_iter().chain(neighbour));
    }

    /// Whether a step writes `stage` to a result as it is, so that storing it first would only add a copy.
    fn is_written_by(&self, stage: PlaneId, step: usize) -> bool {
        let copies =
            |&member: &PlaneId| self.is_sink[member] && sources(self.program, member).eq([stage]);
        matches!(&self.steps[step], Step::Group(group) if group.iter().any(copies))
    }

    fn place_sink(&mut self, sink: &[PlaneId]) {
        let stored = sink.iter().flat_map(|&stage| sources(self.program, stage));
        let reader = stored.filter_map(|p| Some(self.readers[p]?.first)).max();
        let neighbour = self.newest_beside(sink[0], |_| !self.is_band[sink[0]]);
        self.place(sink, reader.into_iter().chain(neighbour).map(|s| (s, true)));
    }

    /// The newest step, if it is a group that began with a related stage of the same size.
    fn newest_beside(
        &self,
        stage: PlaneId,
        related: impl Fn(&pixgraph_ir::Plane) -> bool,
    ) -> Option<usize> {
        let Step::Group(group) = self.steps.last()? else {
            return None;
        };
        let root = &self.program.planes[group[0]];
        let beside = root.extent == self.program.planes[stage].extent && related(root);
        beside.then(|| self.steps.len() - 1)
    }

    /// Puts stages in the first of the candidate steps that takes them all, or in a new one.
    fn place(&mut self, stages: &[PlaneId], mut candidates: impl Iterator<Item = (usize, bool)>) {
        let taken = candidates.find(|&(step, stored)| self.try_join(step, stages, stored));
        let step = taken.map_or(self.steps.len(), |(step, _)| step);
        if taken.is_none() {
            self.steps.push(Step::Group(stages.to_vec()));
        }
        let program = self.program;
        let bodies = stages.iter().filter_map(|&s| program.planes[s].body());
        for instr in bodies.flat_map(|body| body.instrs.values()) {
            if let Some((plane, _)) = instr.source() {
                self.note_reader(plane, step, matches!(instr, Instr::Gather(_)));
            }
        }
    }

    fn try_join(&mut self, step: usize, stages: &[PlaneId], stored: bool) -> bool {
        let (program, cx) = (self.program, self.cx);
        let Step::Group(group) = &mut self.steps[step] else {
            return false;
        };
        let before = group.len();
        for &stage in stages {
            let same_node = program.planes[stage].node == program.planes[group[0]].node;
            let allowed = (same_node || cx.fusion == Fusion::AcrossNodes)
                && program.planes[stage].batch_axis == program.planes[group[0]].batch_axis
                && !widens_too_far(program, group, stage);
            if !(allowed
                && cx
                    .cost_model
                    .admits(program, group, stage, stored, cx.guards))
            {
                group.truncate(before);
                return false;
            }
            group.push(stage);
        }
        true
    }

    fn note_reader(&mut self, plane: PlaneId, step: usize, needs_all: bool) {
        let readers = self.readers[plane].get_or_insert(Readers {
            first: step,
            first_needs_all: false,
            others: false,
        });
        readers.others |= step != readers.first;
        if step > readers.first {
            (readers.first, readers.first_needs_all) = (step, false);
        }
        readers.first_needs_all |= needs_all && step == readers.first;
    }
}
