//! Puts the stages of a group into loops.
//!
//! Each stage goes to one of three places:
//!
//! - *inlined* in the loop that reads it, so that its values stay in registers;
//! - *beside* other stages in an earlier loop, to share that loop's loads and its call;
//! - in a new loop.
//!
//! [`loop_cost`](super::loop_cost) says which of these are possible and pay. Stages are placed from the
//! last to the first, so loops are numbered backwards: a loop with a higher number runs earlier.

use foldhash::{HashMap, HashSet};
use pixgraph_ir::{Body, Instr, PlaneId, Program, ValueId};
use pixgraph_scheduler::Home;

use super::{
    Compiler,
    inline::{At, Inliner, body_of},
    loop_cost::{LoopCost, MOST_RESULTS, Site},
};
use crate::{
    group::{flow::Size, fusion::is_warp},
    lanes::reachable,
};

/// The stages of one loop, as one body.
pub(super) struct Merged {
    pub size: Size,
    pub body: Body,
    /// The stages that are stored, or read by another loop, and their values.
    pub results: Vec<(PlaneId, ValueId)>,
}

/// A loop in the making.
struct DraftLoop {
    members: HashSet<PlaneId>,
    /// The members that are stored, or read by another loop. The last comes first.
    results: Vec<PlaneId>,
    cost: LoopCost,
}

/// One read of a plane by a loop.
#[derive(Clone, Copy)]
struct Use {
    /// Loops are numbered from the last to run.
    reader: usize,
    /// Nothing if it goes through a routine, such as a gather. The plane cannot be inlined there.
    site: Option<Site>,
}

/// The loops of a group, each after those that it reads. A pixel of their rows has so many `channels`.
pub(super) fn loops(stages: &[PlaneId], channels: usize, cx: &Compiler<'_>) -> Vec<Merged> {
    let mut merger = Merger {
        cx,
        channels,
        loops: Vec::new(),
        uses: HashMap::default(),
    };
    for (position, &stage) in stages.iter().enumerate().rev() {
        let first = position.saturating_sub(MOST_RESULTS - 1);
        let near = stages[first..stages.len().min(position + MOST_RESULTS)].iter();
        let siblings = near.filter(|&&other| other != stage && are_siblings(stage, other, cx));
        merger.place(stage, &siblings.copied().collect::<Vec<_>>());
    }
    let merged = merger.loops.iter().rev().map(|own| {
        let mut inliner = Inliner::new(cx, &own.members, own.cost.size);
        let results = own.results.iter().rev();
        Merged {
            size: own.cost.size,
            results: (results.map(|&stage| (stage, inliner.value(stage, At::HERE)))).collect(),
            body: inliner.finish(),
        }
    });
    merged.collect()
}

struct Merger<'a> {
    cx: &'a Compiler<'a>,
    channels: usize,
    loops: Vec<DraftLoop>,
    uses: HashMap<PlaneId, Vec<Use>>,
}

impl Merger<'_> {
    fn place(&mut self, stage: PlaneId, siblings: &[PlaneId]) {
        let own_reader = self.readers(stage).max();
        // Siblings share work, so they should share a loop. That must run before the readers of them all.
        let reader = (siblings.iter())
            .filter(|&&other| self.readers(other).any(|by| Some(by) == own_reader))
            .map(|&other| self.readers(other).max())
            .fold(own_reader, Option::max);
        let is_root = own_reader.is_none() && self.cx.joined_output(stage, self.channels).is_none();
        let alone = LoopCost::of(stage, reader, is_root, self.cx);

        let has_sibling =
            |host: &DraftLoop| siblings.iter().any(|other| host.members.contains(other));
        let with_sibling = self.host_beside(&alone, own_reader, has_sibling);
        if let Some(reader) = reader.filter(|_| with_sibling.is_none() && reader == own_reader)
            && !self.would_split_a_warp(stage, siblings, reader)
            && self.try_inlining(stage, &alone, reader)
        {
            return;
        }
        let number = match with_sibling.or_else(|| self.host_beside(&alone, reader, |_| true)) {
            Some(host) => {
                self.loops[host].cost.absorb(alone);
                host
            }
            None => {
                let (members, results) = Default::default();
                self.loops.push(DraftLoop {
                    members,
                    results,
                    cost: alone,
                });
                self.loops.len() - 1
            }
        };
        self.add_member(stage, number, &[Site::HERE], true);
    }

    fn readers(&self, plane: PlaneId) -> impl Iterator<Item = usize> {
        self.uses
            .get(&plane)
            .into_iter()
            .flatten()
            .map(|u| u.reader)
    }

    /// The earliest loop that runs before `reader`, and that a stage can stand in beside the others.
    fn host_beside(
        &self,
        stage: &LoopCost,
        reader: Option<usize>,
        suits: impl Fn(&DraftLoop) -> bool,
    ) -> Option<usize> {
        let earlier = reader.map_or(0, |reader| reader + 1)..self.loops.len();
        earlier.rev().find(|&number| {
            let host = &self.loops[number];
            suits(host)
                && host.results.len() < MOST_RESULTS
                && host.cost.gains_beside(stage, self.cx)
        })
    }

    /// Inlines a stage in its earliest reader, and says whether it did.
    fn try_inlining(&mut self, stage: PlaneId, alone: &LoopCost, reader: usize) -> bool {
        let has_other_readers = self.readers(stage).any(|other| other != reader);
        // A root that needed a ring buffer for one result would have to copy all the others.
        if has_other_readers && self.loops[reader].cost.is_root {
            return false;
        }
        let is_result = has_other_readers || self.cx.plan.home(stage) != Home::Fused;
        let mut seen = HashSet::default();
        let uses = self.uses[&stage].iter();
        let sites = uses.filter(|u| u.reader == reader && seen.insert(u.site));
        let Some(mut sites) = sites.map(|u| u.site).collect::<Option<Vec<_>>>() else {
            return false;
        };
        let host = &mut self.loops[reader].cost;
        let Some(added) = host.inlining(alone, &mut sites, is_result, self.channels, self.cx)
        else {
            return false;
        };
        host.absorb(added);
        self.add_member(stage, reader, &sites, is_result);
        true
    }

    /// Whether a stage is a channel of a warp whose other channels `reader` does not read. Inlined, each
    /// channel would gather for itself.
    fn would_split_a_warp(&self, stage: PlaneId, siblings: &[PlaneId], reader: usize) -> bool {
        is_warp(body_of(stage, self.cx.program))
            && !(siblings.iter()).all(|&other| self.readers(other).any(|by| by == reader))
    }

    /// Notes that a loop computes a stage at these sites, and so reads the stage's sources.
    fn add_member(&mut self, stage: PlaneId, number: usize, sites: &[Site], is_result: bool) {
        let (cx, host) = (self.cx, &mut self.loops[number]);
        host.members.insert(stage);
        host.results.extend(is_result.then_some(stage));
        let body = body_of(stage, cx.program);
        let coordinates = gather_coordinates(body);
        for (value, instr) in body.instrs.iter() {
            let Some(read) = instr.read() else { continue };
            // The coordinates of a gather get a loop of their own, in wide lanes. Only the node's own stages
            // may be inlined there, since those of another would be computed again for their other readers.
            let is_own = cx.program.planes[read.plane].node == cx.program.planes[stage].node;
            let can_inline =
                matches!(instr, Instr::Read(_)) && (is_own || !coordinates.contains(&value));
            let uses = sites.iter().map(|&site| Use {
                reader: number,
                site: can_inline.then(|| Site {
                    at: site.at.then(read, host.cost.size, cx),
                    ..site
                }),
            });
            self.uses.entry(read.plane).or_default().extend(uses);
        }
    }
}

/// The values that the coordinates of a body's gathers are made from.
fn gather_coordinates(body: &Body) -> Vec<ValueId> {
    let gathers = (body.instrs.values().iter()).filter(|instr| matches!(instr, Instr::Gather(_)));
    let roots: Vec<_> = gathers.flat_map(Instr::operands).copied().collect();
    reachable(body, &roots)
}

/// Siblings are stages of one node and size that have a source in common, as the channels of a warp do.
fn are_siblings(a: PlaneId, b: PlaneId, cx: &Compiler<'_>) -> bool {
    let program: &Program = cx.program;
    let kind = |plane: PlaneId| (program.planes[plane].node, cx.size(plane));
    let reads = |stage, plane| body_of(stage, program).sources().any(|own| own == plane);
    kind(a) == kind(b)
        && !reads(a, b)
        && !reads(b, a)
        && body_of(a, program).sources().any(|source| reads(b, source))
}
