//! Joins the stages of a group into loops.
//!
//! A stage is computed in its reader's loop, and stays in registers, where that costs less than a trip
//! through a row buffer. Stages with a common source or reader share a loop, and so its loads and its
//! call. As in fusion, this goes from readers to sources, and a stage never joins a loop that runs after
//! one of its readers.

use foldhash::{HashMap, HashSet};
use pixgraph_ir::{Body, Extent, Instr, Map, PlaneId, Program, ValueId};
use pixgraph_scheduler::{Home, Plan};

use super::{
    Setting,
    build::{channels_with, joined_output},
    cost::is_warp,
    inline::{At, Inliner, body_of},
};
use crate::lanes::{MOST_CARRIED, lane_bytes, reachable};

/// What it costs to pass a value through a row buffer, in operations.
const BUFFER_COST: usize = 4;
/// Past this, a loop has more live values and pointers than there are registers.
const MOST_SHARED_OPERATIONS: usize = 96;
const MOST_RESULTS: usize = 4;
/// The first vector of a row, and the tape, compute a stage at every place.
const MOST_PLACES: usize = 16;
/// Over more columns, loads from a row buffer are cheaper than the shifts.
const MOST_SLIDE: usize = 7;

/// Stages as one body.
pub(super) struct Merged {
    pub extent: Extent,
    pub body: Body,
    /// The stages that are stored, or read by another loop, and their values.
    pub results: Vec<(PlaneId, ValueId)>,
}

struct Loop {
    extent: Extent,
    /// The pixels that are needed of its first stage.
    area: usize,
    members: HashSet<PlaneId>,
    /// Readers first.
    results: Vec<PlaneId>,
    sources: Vec<PlaneId>,
    /// The first channel of the source that it gathers from, if any.
    gathers: Option<PlaneId>,
    lane_bytes: usize,
    operations: usize,
    /// The values that it carries from one vector to the next.
    carried: usize,
    /// The first loop that reads it.
    reader: Option<usize>,
    /// Whether it writes to the run's memory. One result that needs a buffer would cost all others a copy.
    is_direct: bool,
}

/// A place at which a loop reads a plane.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Place {
    at: At,
    /// Whether the value that needs it is slid from a neighbour, so that it costs nothing.
    slid: bool,
}

/// A loop that reads a plane, and where, unless it does so through a routine.
type Use = (usize, Option<Place>);

/// The loops of a group, each after those that it reads.
pub(super) fn loops(stages: &[PlaneId], channels: usize, setting: Setting<'_>) -> Vec<Merged> {
    let program = setting.plan.program();
    let mut merger = Merger {
        setting,
        channels,
        loops: Vec::new(),
        readers: HashMap::default(),
    };
    for (position, &stage) in stages.iter().enumerate().rev() {
        let near =
            position.saturating_sub(MOST_RESULTS - 1)..stages.len().min(position + MOST_RESULTS);
        let siblings = stages[near]
            .iter()
            .copied()
            .filter(|&other| other != stage && are_siblings(stage, other, program));
        merger.place(stage, &siblings.collect::<Vec<_>>());
    }
    merger
        .loops
        .iter()
        .rev()
        .map(|merged| merged.body(program))
        .collect()
}

struct Merger<'a> {
    setting: Setting<'a>,
    channels: usize,
    /// Last to first.
    loops: Vec<Loop>,
    readers: HashMap<PlaneId, Vec<Use>>,
}

impl Merger<'_> {
    /// Siblings share their work, as the channels of a warp do. They stay together, so all are ready
    /// when the first is needed.
    fn place(&mut self, stage: PlaneId, siblings: &[PlaneId]) {
        let setting = self.setting;
        let uses = self.readers.get(&stage).cloned().unwrap_or_default();
        let own_first = first_reader(&uses);
        let first = (siblings.iter().filter_map(|other| self.readers.get(other)))
            .filter(|theirs| theirs.iter().any(|&(reader, _)| Some(reader) == own_first))
            .map(|theirs| first_reader(theirs))
            .fold(own_first, Option::max);
        let is_stored = setting.plan.home(stage) != Home::Fused;
        let has_other_readers = uses.iter().any(|&(reader, _)| Some(reader) != own_first);
        let is_result = is_stored || has_other_readers;
        let alone = Loop {
            is_direct: uses.is_empty()
                && joined_output(stage, self.channels, setting.plan).is_none(),
            ..Loop::of(stage, first, setting.plan)
        };
        let beside = |after: Option<usize>, suits: &dyn Fn(&Loop) -> bool| {
            let mut earlier = (after.map_or(0, |after| after + 1)..self.loops.len()).rev();
            earlier
                .find(|&other| suits(&self.loops[other]) && self.loops[other].runs_beside(&alone))
        };
        let with_sibling = beside(own_first, &|host| {
            siblings.iter().any(|other| host.members.contains(other))
        });
        if let Some(first) = own_first.filter(|_| with_sibling.is_none() && own_first == first)
            && !(has_other_readers && self.loops[first].is_direct)
            && !self.would_part_a_warp(stage, siblings, first)
            && let Some(mut places) = places_in(first, &uses)
            && let Some(part) = self.loops[first].inlining(
                &alone,
                stage,
                &mut places,
                is_result,
                self.channels,
                setting,
            )
        {
            return self.add(stage, part, Some(first), &places);
        }
        let host = with_sibling.or_else(|| beside(first, &|_| true));
        self.add(
            stage,
            alone,
            host,
            &[Place {
                at: At::HERE,
                slid: false,
            }],
        );
    }

    /// Whether a stage is a channel of a warp whose other channels `reader` does not read. Each would
    /// gather for itself in its own reader's loop.
    fn would_part_a_warp(&self, stage: PlaneId, siblings: &[PlaneId], reader: usize) -> bool {
        let program = self.setting.plan.program();
        let is_read = |other| {
            (self.readers.get(other)).is_some_and(|uses| uses.iter().any(|&(by, _)| by == reader))
        };
        (body_of(stage, program).instrs.values().iter()).any(|instr| is_warp(program, instr))
            && !siblings.iter().all(is_read)
    }

    /// Puts a stage in a loop or a new one, which computes it at these places.
    fn add(&mut self, stage: PlaneId, part: Loop, host: Option<usize>, places: &[Place]) {
        let program = self.setting.plan.program();
        let number = host.unwrap_or(self.loops.len());
        match host {
            Some(host) => self.loops[host].absorb(part),
            None => self.loops.push(part),
        }
        let body = body_of(stage, program);
        let coordinates = for_coordinates(body);
        for (value, instr) in body.instrs.iter() {
            let Some(read) = instr.read() else { continue };
            // Coordinates get a loop of their own before the gather. Another node's work would have wide
            // lanes there, and be done again for its other readers.
            let is_own = program.planes[read.plane].node == program.planes[stage].node;
            let in_loop =
                matches!(instr, Instr::Read(_)) && (is_own || !coordinates.contains(&value));
            let further = |&Place { at, slid }: &Place| {
                let at = at.then(read, self.loops[number].extent, program);
                (number, in_loop.then_some(Place { at, slid }))
            };
            self.readers
                .entry(read.plane)
                .or_default()
                .extend(places.iter().map(further));
        }
    }
}

/// The values that the coordinates of gathers are made from.
fn for_coordinates(body: &Body) -> Vec<ValueId> {
    let gathers = (body.instrs.values().iter()).filter(|instr| matches!(instr, Instr::Gather(_)));
    let roots: Vec<_> = gathers.flat_map(Instr::operands).copied().collect();
    reachable(body, &roots)
}

fn first_reader(uses: &[Use]) -> Option<usize> {
    uses.iter().map(|&(reader, _)| reader).max()
}

/// Whether two stages of one node are made from something in common.
fn are_siblings(a: PlaneId, b: PlaneId, program: &Program) -> bool {
    let kind = |plane: PlaneId| (program.planes[plane].node, program.planes[plane].extent);
    let reads = |stage, plane| {
        body_of(stage, program)
            .sources()
            .any(|source| source == plane)
    };
    let in_common = |source| reads(b, source);
    kind(a) == kind(b)
        && !reads(a, b)
        && !reads(b, a)
        && body_of(a, program).sources().any(in_common)
}

/// The different places at which a loop reads a plane.
fn places_in(reader: usize, uses: &[Use]) -> Option<Vec<Place>> {
    let mut seen = HashSet::default();
    let places = uses
        .iter()
        .filter(|&&(r, place)| r == reader && seen.insert(place));
    places.map(|&(_, place)| place).collect()
}

/// Marks the places that machine code will slide from the last column, if there is room to carry a value
/// for each row, over at most so many `columns`. Returns how many it carries.
fn slide(places: &mut [Place], room: usize, columns: usize) -> usize {
    let computed = places
        .iter()
        .filter(|place| !place.slid)
        .map(|place| place.at);
    let rows = computed
        .clone()
        .map(|at| at.y)
        .collect::<HashSet<_>>()
        .len();
    let offsets = computed.clone().map(|at| at.x.offset);
    let (first, last) = (
        offsets.clone().min().unwrap_or(0),
        offsets.max().unwrap_or(0),
    );
    let near = (1..=columns).contains(&(last.abs_diff(first) as usize));
    if !(near && rows <= room && computed.clone().all(|at| at.x.map == Map::SAME)) {
        return 0;
    }
    places
        .iter_mut()
        .for_each(|place| place.slid |= place.at.x.offset != last);
    rows
}

fn gathered(plane: PlaneId, program: &Program) -> Option<PlaneId> {
    program.planes[plane]
        .body()?
        .instrs
        .values()
        .iter()
        .find_map(|instr| match instr {
            Instr::Gather(gather) => channels_with(gather.plane, program).next(),
            _ => None,
        })
}

impl Loop {
    fn of(stage: PlaneId, reader: Option<usize>, plan: &Plan) -> Self {
        let program = plan.program();
        let body = body_of(stage, program);
        let values = reachable(body, &[body.result()]);
        let is_work =
            |&&v: &&ValueId| !matches!(body.instrs[v], Instr::Const(_) | Instr::Uniform(_));
        let is_copy = body.sole_read().is_some_and(|read| read.is_pointwise());
        // A copy stands for the stage that will be computed in its loop.
        let model = body.sources().next().filter(|_| is_copy).unwrap_or(stage);
        let further = program.planes[model]
            .body()
            .filter(|body| is_copy && body.instrs.len() <= MOST_SHARED_OPERATIONS / MOST_RESULTS);
        Self {
            extent: program.planes[stage].extent,
            area: plan.needed(stage).area(),
            members: HashSet::from_iter([stage]),
            results: vec![stage],
            sources: body
                .sources()
                .chain(further.into_iter().flat_map(Body::sources))
                .collect(),
            gathers: gathered(model, program),
            lane_bytes: lane_bytes(body, &values, program),
            operations: if is_copy {
                0
            } else {
                values.iter().filter(is_work).count()
            },
            carried: 0,
            reader,
            is_direct: false,
        }
    }

    /// What the stage adds to this loop if it is computed at `places`, where that is right and pays.
    fn inlining(
        &self,
        alone: &Self,
        stage: PlaneId,
        places: &mut [Place],
        is_result: bool,
        channels: usize,
        setting: Setting<'_>,
    ) -> Option<Self> {
        let program = setting.plan.program();
        let in_place =
            self.extent == alone.extent && places.iter().all(|place| place.at == At::HERE);
        let can_move =
            |place: &Place| !is_result && place.at.can_compute(stage, self.extent, program);
        if !(in_place || places.len() <= MOST_PLACES && places.iter().all(can_move)) {
            return None;
        }
        if is_result && !self.covers_about_as_much(alone) {
            return None;
        }
        // Such a loop gets no machine code, so all that is in it takes several times as long.
        let on_tape = |part: &Self| part.lane_bytes == 8;
        if on_tape(self) != on_tape(alone) && self.operations > 0 && alone.operations > 0 {
            return None;
        }
        let lanes = setting.isa.generated_bytes() / self.lane_bytes.max(alone.lane_bytes);
        let carried = slide(
            places,
            MOST_CARRIED - self.carried,
            MOST_SLIDE.min(lanes / channels),
        );
        // Each copy takes the place of a load.
        let copies = places.iter().filter(|place| !place.slid).count();
        let operations = copies * alone.operations.saturating_sub(1);
        let pixels = places.iter().map(|place| place.at.pixels_covered()).min()?;
        let together = (self.operations + operations) * self.lane_bytes.max(alone.lane_bytes);
        let buffered = (alone.operations + BUFFER_COST) * alone.lane_bytes * pixels;
        let apart = self.operations * self.lane_bytes + buffered;
        let shares_gather = alone.gathers.is_some() && alone.gathers == self.gathers;
        (together <= apart || in_place && (self.operations == 0 || shares_gather)).then(|| Self {
            results: Vec::from_iter(is_result.then_some(stage)),
            operations: if self.operations == 0 {
                alone.operations
            } else {
                operations
            },
            carried,
            ..Self::of(stage, alone.reader, setting.plan)
        })
    }

    fn runs_beside(&self, stage: &Self) -> bool {
        // The channels of a warp share their coordinates and their loads.
        let same_gather = self.gathers.is_some() && self.gathers == stage.gathers;
        let is_small = self.operations + stage.operations <= MOST_SHARED_OPERATIONS;
        let same_source = self
            .sources
            .iter()
            .any(|source| stage.sources.contains(source));
        let same_reader = self.reader.is_some() && self.reader == stage.reader;
        (self.extent, self.lane_bytes) == (stage.extent, stage.lane_bytes)
            && self.results.len() < MOST_RESULTS
            && self.covers_about_as_much(stage)
            && (same_gather
                || is_small && self.is_direct == stage.is_direct && (same_reader || same_source))
    }

    /// A loop computes all its results wherever one is needed, which would undo a crop.
    fn covers_about_as_much(&self, other: &Self) -> bool {
        self.area.max(other.area) / 2 <= self.area.min(other.area)
    }

    fn absorb(&mut self, stage: Self) {
        self.results.extend(stage.results);
        self.members.extend(stage.members);
        self.sources.extend(stage.sources);
        self.lane_bytes = self.lane_bytes.max(stage.lane_bytes);
        self.operations += stage.operations;
        self.carried += stage.carried;
        self.gathers = self.gathers.or(stage.gathers);
    }

    fn body(&self, program: &Program) -> Merged {
        let mut inliner = Inliner::new(program, &self.members, self.extent);
        let results = self
            .results
            .iter()
            .rev()
            .map(|&stage| (stage, inliner.value(stage, At::HERE)));
        Merged {
            extent: self.extent,
            results: results.collect(),
            body: inliner.finish(),
        }
    }
}
