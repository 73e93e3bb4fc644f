//! How each plane lies on the inputs, and how far from its own place a pixel reads.

use pixgraph_ir::{
    Axis, Body, Border, Collective, IdVec, Instr, Map, Plane, PlaneId, Program, Read, Source,
    TapTable,
};

use super::Obstacle;

/// A fraction in lowest terms.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Ratio {
    pub above: usize,
    pub below: usize,
}

impl Ratio {
    pub fn new(above: usize, below: usize) -> Self {
        let common = common_divisor(above, below);
        Self {
            above: above / common,
            below: below / common,
        }
    }

    fn value(self) -> f64 {
        self.above as f64 / self.below as f64
    }
}

fn common_divisor(a: usize, b: usize) -> usize {
    if b == 0 { a } else { common_divisor(b, a % b) }
}

pub(super) fn common_multiple(a: usize, b: usize) -> usize {
    (a / common_divisor(a, b)).saturating_mul(b)
}

/// One axis of one plane.
#[derive(Clone, Copy, Debug)]
pub(super) struct Footprint {
    /// Its pixels for each input pixel.
    pub scale: Ratio,
    /// How many input pixels beyond its own a pixel depends on, to either side.
    pub reach: f64,
    /// Moving the inputs by a multiple of this moves the plane, and changes nothing else.
    pub alignment: usize,
}

impl Footprint {
    pub fn at(scale: Ratio) -> Self {
        Self {
            scale,
            reach: 0.0,
            alignment: scale.below,
        }
    }

    /// Whether `same(p, p + period)` holds wherever neither pixel feels an edge.
    fn repeats(self, len: usize, same: impl Fn(usize, usize) -> bool) -> bool {
        let period = self.alignment / self.scale.below * self.scale.above;
        let margin = (self.reach * self.scale.value()).ceil() as usize;
        (margin..len.saturating_sub(margin + period)).all(|p| same(p, p + period))
    }
}

/// A plane has none if no output needs it, or if it is a table.
pub(super) type Footprints = IdVec<PlaneId, Option<[Footprint; 2]>>;

const MOVES: &str = "it moves pixels by an amount that depends on the whole image";
const UNEVEN: &str = "its scaling does not repeat from chunk to chunk; use a `Factor` such as 0.5 or 2 \
                      that gives whole sides";

const DETACHED: &str = "its size does not follow that of the inputs";

/// `scales` has that of each of [`constant_stages`], if it is known.
pub(super) fn footprints(
    program: &Program,
    scales: &[Option<[Ratio; 2]>],
) -> Result<Footprints, Obstacle> {
    if let Some(state) = program.states.values().first() {
        return Err((
            program.planes[state.next].node,
            "it keeps state from run to run",
        ));
    }
    if let Some(&list) = program.list_states.first() {
        return Err((program.lists[list].node, "its list is kept from run to run"));
    }
    let needed = needed(program);
    let (mut all, mut scales) = (Footprints::default(), scales.iter());
    for (id, plane) in program.planes.iter() {
        let footprint = match &plane.source {
            Source::Input { .. } if plane.extent != program.inputs[0].extent => {
                Err("the inputs differ in size")
            }
            _ if !needed[id] => Ok(None),
            Source::Input { .. } => Ok(Some([Footprint::at(Ratio::new(1, 1)); 2])),
            Source::Table(_) | Source::State(_) => Ok(None),
            // The stage that reads it has the window's reach.
            &Source::Collective(Collective::Median(source)) => Ok(all[source]),
            Source::Collective(_) => Err("it needs the whole image"),
            Source::Stage(body) => {
                let scale = is_constant(body, program)
                    .then(|| *scales.next()?)
                    .flatten();
                of_stage(plane, body, scale, &all, program).map(Some)
            }
        };
        all.push(footprint.map_err(|reason| (plane.node, reason))?);
    }
    Ok(all)
}

/// The stages that an output needs and that read no image, such as an `Expr` whose formula is `1`.
///
/// No read shows how such a stage lies on the inputs. Yet it has edges, which later stages may see.
pub(super) fn constant_stages(program: &Program) -> impl Iterator<Item = &Plane> {
    let needed = needed(program);
    let is_wanted = move |id, plane: &Plane| {
        needed[id] && plane.body().is_some_and(|body| is_constant(body, program))
    };
    (program.planes.iter()).filter_map(move |(id, plane)| is_wanted(id, plane).then_some(plane))
}

fn is_constant(body: &Body, program: &Program) -> bool {
    (body.sources()).all(|source| matches!(program.planes[source].source, Source::Table(_)))
}

pub(super) fn needed(program: &Program) -> IdVec<PlaneId, bool> {
    let mut needed = program.planes.map(|_| false);
    let lists = program
        .list_outputs
        .iter()
        .map(|&list| &program.lists[list].source);
    let outputs = program.outputs.iter().flat_map(|output| &output.planes);
    outputs
        .chain(lists.flat_map(Collective::planes))
        .for_each(|&plane| needed[plane] = true);
    for (id, plane) in program.planes.iter().rev() {
        if let (true, Some(body)) = (needed[id], plane.body()) {
            body.sources().for_each(|source| needed[source] = true);
        } else if let (true, &Source::Collective(Collective::Median(source))) =
            (needed[id], &plane.source)
        {
            needed[source] = true;
        }
    }
    needed
}

fn of_stage(
    plane: &Plane,
    body: &Body,
    scale_if_constant: Option<[Ratio; 2]>,
    earlier: &Footprints,
    program: &Program,
) -> Result<[Footprint; 2], &'static str> {
    let mut all = scale_if_constant.map(|scale| scale.map(Footprint::at));
    for instr in body.instrs.values() {
        let (read, filter) = match instr {
            Instr::Position(_) => {
                return Err("it depends on each pixel's place in the whole image");
            }
            Instr::Gather(gather) if earlier[gather.plane].is_some() => return Err(MOVES),
            Instr::Read(read) => (read, None),
            Instr::Taps(taps) => (&taps.first, Some((taps.axis, &program.taps[taps.weights]))),
            _ => continue,
        };
        let Some(source) = earlier[read.plane] else {
            continue;
        };
        let [x, y] = Axis::BOTH.map(|axis| {
            let taps = filter
                .filter(|&(along, _)| along == axis)
                .map(|(_, taps)| taps);
            let own = of_read(
                read,
                axis,
                taps,
                plane.extent.along(axis),
                source[axis as usize],
                program,
            )?;
            all.map_or(Ok(own), |all| joined(all[axis as usize], own))
        });
        all = Some([x?, y?]);
    }
    let all = all.ok_or(DETACHED)?;
    for instr in body.instrs.values() {
        if let &Instr::Along(axis, table) = instr {
            let values = &program.tables[table].values;
            let same = |p, q| values.get(p) == values.get(q);
            if !all[axis as usize].repeats(plane.extent.along(axis), same) {
                return Err(UNEVEN);
            }
        }
    }
    Ok(all)
}

fn joined(a: Footprint, b: Footprint) -> Result<Footprint, &'static str> {
    let (reach, alignment) = (
        a.reach.max(b.reach),
        common_multiple(a.alignment, b.alignment),
    );
    (a.scale == b.scale)
        .then_some(Footprint {
            reach,
            alignment,
            ..a
        })
        .ok_or(UNEVEN)
}

fn of_read(
    read: &Read,
    axis: Axis,
    taps: Option<&TapTable>,
    len: usize,
    source: Footprint,
    program: &Program,
) -> Result<Footprint, &'static str> {
    let index = read.along(axis);
    let (step, positions) = match index.map {
        _ if read.border == Border::Wrap => {
            return Err("its `Wrap` border reads the far side of the image");
        }
        Map::Shifted { .. } | Map::Scaled { times: 0, .. } => return Err(MOVES),
        Map::Scaled { times, over } => (Ratio::new(times as usize, over as usize), over as usize),
        Map::Table(_) => (
            Ratio::new(program.planes[read.plane].extent.along(axis), len),
            len,
        ),
    };
    let scale = Ratio::new(
        source.scale.above * step.below,
        source.scale.below * step.above,
    );
    let alignment = common_multiple(source.alignment, scale.below);
    if step.above.max(step.below) > 64 || alignment.max(scale.above) > 4096 {
        return Err(UNEVEN);
    }

    let count = taps.map_or(1, |taps| taps.count);
    // How far the first tap lies after the place of `p`, in units of 1 / `step.below` pixels.
    let lead =
        |p: usize| index.apply(p as i64, program) * step.below as i64 - (p * step.above) as i64;
    let beyond = |p| (-lead(p)).max(lead(p) + (count * step.below) as i64 - step.above as i64);
    let furthest = (0..positions).map(beyond).fold(0, i64::max) as f64 / step.below as f64;
    let own = Footprint {
        scale,
        alignment,
        reach: source.reach + furthest / source.scale.value(),
    };

    let same_weights = |p: usize, q: usize| {
        taps.is_none_or(|t| {
            (0..count).all(|k| t.weights.get(p * count + k) == t.weights.get(q * count + k))
        })
    };
    own.repeats(positions, |p, q| lead(p) == lead(q) && same_weights(p, q))
        .then_some(own)
        .ok_or(UNEVEN)
}
