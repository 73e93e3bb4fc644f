//! The cost model for putting stages into one loop. It counts vector operations.

use foldhash::HashSet;
use pixgraph_ir::{Body, Instr, Map, PlaneId, Program, ValueId};

use super::{
    Compiler,
    inline::{At, body_of},
};
use crate::{
    group::flow::Size,
    lanes::{MOST_CARRIED, lane_bytes, reachable},
    place::channels_with,
};

/// What it costs to pass a value through a ring buffer, in operations.
const BUFFER_COST: usize = 4;
/// Past these two, a loop has more live values and pointers than there are registers.
const MOST_SHARED_OPERATIONS: usize = 96;
pub(super) const MOST_RESULTS: usize = 4;
/// Sliding saves nothing in the first vector of a row or on the tape, so sites are limited too.
const MOST_SITES: usize = 16;
/// Over more columns than this, loads from a ring buffer are cheaper than sliding.
const MOST_SLID_COLUMNS: usize = 7;

/// One place at which a loop needs a stage.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Site {
    pub at: At,
    /// Whether machine code shifts the value in from a neighbouring column, and so computes nothing.
    pub is_slid: bool,
}

impl Site {
    pub(super) const HERE: Self = Self {
        at: At::HERE,
        is_slid: false,
    };
}

/// What the cost model knows of a loop, or of one stage as a loop of its own.
#[derive(Clone)]
pub(super) struct LoopCost {
    /// The first stage that was put in the loop.
    stage: PlaneId,
    pub size: Size,
    /// Whether it writes to planes, and not to a ring buffer.
    pub is_root: bool,
    /// The earliest loop that reads it. Loops are numbered from the last to run.
    reader: Option<usize>,
    sources: Vec<PlaneId>,
    /// The first channel of the image that it gathers from.
    gathers: Option<PlaneId>,
    lane_bytes: usize,
    operations: usize,
    /// The registers in which it carries values from one vector to the next, for sliding.
    carried: usize,
}

impl LoopCost {
    pub(super) fn of(
        stage: PlaneId,
        reader: Option<usize>,
        is_root: bool,
        cx: &Compiler<'_>,
    ) -> Self {
        let body = body_of(stage, cx.program);
        let values = reachable(body, &[body.result()]);
        let is_work =
            |&&v: &&ValueId| !matches!(body.instrs[v], Instr::Const(_) | Instr::Uniform(_));
        // The source of a copy will be inlined in it, so the copy is judged by what that source reads.
        let copied = body.sole_read().filter(|read| read.is_pointwise());
        let copied = copied.map(|read| read.plane);
        let inlined = (copied.and_then(|plane| cx.program.planes[plane].body()))
            .filter(|body| body.instrs.len() <= MOST_SHARED_OPERATIONS / MOST_RESULTS);
        let further_sources = inlined.into_iter().flat_map(Body::sources);
        Self {
            stage,
            size: cx.size(stage),
            is_root,
            reader,
            sources: body.sources().chain(further_sources).collect(),
            gathers: gathered(copied.unwrap_or(stage), cx.program),
            lane_bytes: lane_bytes(body, &values, cx.program),
            operations: match copied {
                Some(_) => 0,
                None => values.iter().filter(is_work).count(),
            },
            carried: 0,
        }
    }

    /// What a stage adds to this loop if it is computed at `sites`, where that is right and pays. It marks
    /// the sites that are slid. A stage that `is_result` must also be stored.
    pub(super) fn inlining(
        &self,
        alone: &Self,
        sites: &mut [Site],
        is_result: bool,
        channels: usize,
        cx: &Compiler<'_>,
    ) -> Option<Self> {
        let in_place = self.size == alone.size && sites.iter().all(|site| site.at == At::HERE);
        let can_move = |site: &Site| !is_result && site.at.can_compute(alone.stage, self.size, cx);
        if !(in_place || sites.len() <= MOST_SITES && sites.iter().all(can_move))
            || is_result && !self.covers_about_as_much(alone, cx)
        {
            return None;
        }
        // 64-bit lanes get no machine code, so narrower work would take several times as long among them.
        if (self.lane_bytes == 8) != (alone.lane_bytes == 8)
            && self.operations.min(alone.operations) > 0
        {
            return None;
        }
        let lane_bytes = self.lane_bytes.max(alone.lane_bytes);
        let columns = MOST_SLID_COLUMNS.min(cx.isa.generated_bytes() / lane_bytes / channels);
        let carried = mark_slid(sites, MOST_CARRIED - self.carried, columns);
        // Each copy of the stage takes the place of one load.
        let copies = sites.iter().filter(|site| !site.is_slid).count();
        let operations = copies * alone.operations.saturating_sub(1);
        let pixels = sites.iter().map(|site| site.at.pixels_covered()).min()?;

        let together = (self.operations + operations) * lane_bytes;
        let apart = self.operations * self.lane_bytes
            + (alone.operations + BUFFER_COST) * alone.lane_bytes * pixels;
        let is_free = in_place && (self.operations == 0 || self.shares_a_gather(alone));
        (together <= apart || is_free).then(|| Self {
            operations: match self.operations {
                0 => alone.operations,
                _ => operations,
            },
            carried,
            ..alone.clone()
        })
    }

    /// Whether a stage that this loop does not read should be a further result of it.
    pub(super) fn gains_beside(&self, stage: &Self, cx: &Compiler<'_>) -> bool {
        let is_small = self.operations + stage.operations <= MOST_SHARED_OPERATIONS;
        let same_source = self.sources.iter().any(|own| stage.sources.contains(own));
        let same_reader = self.reader.is_some() && self.reader == stage.reader;
        (self.size, self.lane_bytes) == (stage.size, stage.lane_bytes)
            && (self.shares_a_gather(stage)
                || is_small && self.is_root == stage.is_root && (same_reader || same_source))
            && self.covers_about_as_much(stage, cx)
    }

    pub(super) fn absorb(&mut self, stage: Self) {
        self.sources.extend(stage.sources);
        self.lane_bytes = self.lane_bytes.max(stage.lane_bytes);
        self.operations += stage.operations;
        self.carried += stage.carried;
        self.gathers = self.gathers.or(stage.gathers);
    }

    /// The channels of a warp share their coordinates and their loads.
    fn shares_a_gather(&self, other: &Self) -> bool {
        self.gathers.is_some() && self.gathers == other.gathers
    }

    /// A loop computes all its results wherever one is needed, which would undo a crop of the other.
    fn covers_about_as_much(&self, other: &Self, cx: &Compiler<'_>) -> bool {
        (cx.guards).ask_plan(cx.plan, [self.stage, other.stage], |plan, both| {
            let [a, b] = both.map(|stage| plan.needed(stage).area());
            a.max(b) / 2 <= a.min(b)
        })
    }
}

/// Marks all sites but those in the rightmost column as slid, if they span at most `most_columns` and a
/// register is `free` for each of their rows. Returns the registers that this takes.
fn mark_slid(sites: &mut [Site], free: usize, most_columns: usize) -> usize {
    let computed = sites
        .iter()
        .filter(|site| !site.is_slid)
        .map(|site| site.at);
    let rows = computed
        .clone()
        .map(|at| at.y)
        .collect::<HashSet<_>>()
        .len();
    let offsets = computed.clone().map(|at| at.x.offset);
    let (left, right) = (
        offsets.clone().min().unwrap_or(0),
        offsets.max().unwrap_or(0),
    );
    let are_near = (1..=most_columns).contains(&(right.abs_diff(left) as usize));
    if !(are_near && rows <= free && computed.clone().all(|at| at.x.map == Map::SAME)) {
        return 0;
    }
    (sites.iter_mut()).for_each(|site| site.is_slid |= site.at.x.offset != right);
    rows
}

/// The first channel of the image that a plane gathers from.
fn gathered(plane: PlaneId, program: &Program) -> Option<PlaneId> {
    let mut instrs = program.planes[plane].body()?.instrs.values().iter();
    instrs.find_map(|instr| match instr {
        Instr::Gather(gather) => channels_with(gather.plane, program).next(),
        _ => None,
    })
}
