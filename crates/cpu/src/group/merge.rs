//! Joins the stages of a group into loops.
//!
//! A stage that is read only at its own pixel is computed in its reader's loop and stays in a register,
//! unless that would put much narrow work into wide lanes. Stages that read the same plane share a loop,
//! and so share its loads. As in fusion, this goes from readers to sources, and a stage never joins a
//! loop that runs after one of its readers.

use std::collections::HashMap;

use pixgraph_ir::{Body, Extent, IdVec, Instr, PlaneId, Program, ValueId};
use pixgraph_scheduler::{Home, Plan};

use crate::lanes::{lane_bytes, reachable};

/// What it costs to pass a value through a row buffer, in operations.
const BUFFER_COST: usize = 4;
/// Past this, a loop has more live values and pointers than there are registers.
const MOST_SHARED_OPERATIONS: usize = 96;
const MOST_RESULTS: usize = 4;

/// Stages as one body.
pub(super) struct Merged {
    pub extent: Extent,
    pub body: Body,
    /// The stages that are stored, or read by another loop, and their values.
    pub results: Vec<(PlaneId, ValueId)>,
}

struct Loop {
    extent: Extent,
    /// Readers first.
    members: Vec<PlaneId>,
    results: Vec<PlaneId>,
    sources: Vec<PlaneId>,
    lane_bytes: usize,
    operations: usize,
}

/// The loops of a group, each after those that it reads.
pub(super) fn loops(stages: &[PlaneId], plan: &Plan) -> Vec<Merged> {
    let program = plan.program();
    let mut loops = Vec::<Loop>::new();
    // For each plane, the loops that read it, and whether they do so at its own pixel.
    let mut readers = HashMap::<PlaneId, Vec<(usize, bool)>>::new();
    for &stage in stages.iter().rev() {
        let alone = Loop::of(stage, program);
        let uses = readers.remove(&stage).unwrap_or_default();
        let first = uses.iter().map(|&(reader, _)| reader).max();
        let inlined = first.filter(|&first| {
            let pointwise = uses
                .iter()
                .all(|&(reader, pointwise)| reader != first || pointwise);
            pointwise && loops[first].gains_from_inlining(&alone)
        });
        let mut earlier = (first.map_or(0, |first| first + 1)..loops.len()).rev();
        let place = inlined.or_else(|| earlier.find(|&other| loops[other].shares_loads(&alone)));
        let is_result =
            plan.home(stage) != Home::Fused || uses.iter().any(|&(r, _)| Some(r) != inlined);
        for instr in body_of(stage, program).instrs.values() {
            if let Some(read) = instr.read() {
                let pointwise = matches!(instr, Instr::Read(_)) && read.is_pointwise();
                readers
                    .entry(read.plane)
                    .or_default()
                    .push((place.unwrap_or(loops.len()), pointwise));
            }
        }
        match place {
            Some(place) => loops[place].absorb(alone, is_result),
            None => loops.push(alone),
        }
    }
    loops
        .iter()
        .rev()
        .map(|merged| merged.body(program))
        .collect()
}

fn body_of(stage: PlaneId, program: &Program) -> &Body {
    program.planes[stage].body().expect("groups hold stages")
}

impl Loop {
    fn of(stage: PlaneId, program: &Program) -> Self {
        let body = body_of(stage, program);
        let values = reachable(body, &[body.result()]);
        let is_work =
            |&&v: &&ValueId| !matches!(body.instrs[v], Instr::Const(_) | Instr::Uniform(_));
        let is_copy = matches!(body.instrs.values(), [Instr::Read(read)] if read.is_pointwise());
        Self {
            extent: program.planes[stage].extent,
            members: vec![stage],
            results: vec![stage],
            sources: body.sources().collect(),
            lane_bytes: lane_bytes(body, &values, program),
            operations: if is_copy {
                0
            } else {
                values.iter().filter(is_work).count()
            },
        }
    }

    fn gains_from_inlining(&self, stage: &Self) -> bool {
        let together = (self.operations + stage.operations) * self.lane_bytes.max(stage.lane_bytes);
        let apart = [self, stage].map(|part| (part.operations + BUFFER_COST / 2) * part.lane_bytes);
        self.extent == stage.extent && (self.operations == 0 || together <= apart[0] + apart[1])
    }

    fn shares_loads(&self, stage: &Self) -> bool {
        (self.extent, self.lane_bytes) == (stage.extent, stage.lane_bytes)
            && self.results.len() < MOST_RESULTS
            && self.operations + stage.operations <= MOST_SHARED_OPERATIONS
            && self
                .sources
                .iter()
                .any(|source| stage.sources.contains(source))
    }

    fn absorb(&mut self, stage: Self, is_result: bool) {
        self.results
            .extend(stage.results.iter().filter(|_| is_result));
        self.members.extend(stage.members);
        self.sources.extend(stage.sources);
        self.lane_bytes = self.lane_bytes.max(stage.lane_bytes);
        self.operations += stage.operations;
    }

    fn body(&self, program: &Program) -> Merged {
        let (mut body, mut known, mut values) = (Body::default(), HashMap::new(), HashMap::new());
        for &member in self.members.iter().rev() {
            let own = body_of(member, program);
            let mut names = IdVec::<ValueId, ValueId>::default();
            for (id, &(mut instr)) in own.instrs.iter() {
                instr.operands_mut().iter_mut().for_each(|v| *v = names[*v]);
                let inlined = instr
                    .read()
                    .and_then(|read| values.get(&read.plane).copied());
                names.push(inlined.unwrap_or_else(|| {
                    *known.entry(instr).or_insert_with(|| {
                        body.types.push(own.types[id]);
                        body.instrs.push(instr)
                    })
                }));
            }
            values.insert(member, names[own.result()]);
        }
        Merged {
            extent: self.extent,
            body,
            results: self
                .results
                .iter()
                .rev()
                .map(|&stage| (stage, values[&stage]))
                .collect(),
        }
    }
}
