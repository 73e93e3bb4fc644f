//! Seeded programs that mix every instruction, range, read and border.

mod arithmetic;
mod colours;
mod patterns;

use arithmetic::combine;
use fastrand::Rng;
use patterns::{filter, interpolate, turn};
use pixgraph_ir::{
    Axis, Border, Element, Emit, Extent, Index, Instr, Map, Numbers, PlaneId, Program, Range,
    Scalar, Shape, Source, Table, TableId, TapTable, TapsId, Tensor, Type, UniformId, Value,
};

const FLOATS: [f32; 12] = [
    0.0,
    -0.0,
    0.5,
    2.5,
    -1.5,
    1e-40,
    65520.0,
    2_147_483_648.0,
    -3e9,
    1e20,
    f32::INFINITY,
    f32::NAN,
];

pub fn random(seed: u64) -> (Program, Vec<Tensor>) {
    let rng = &mut Rng::with_seed(seed);
    let mut program = Program::new(rng.usize(1..3));
    let has_patterns = rng.u8(..4) == 0;
    let has_colours = !has_patterns && rng.u8(..5) == 0;
    let extent = match rng.u8(..20) {
        // High enough for several bands and pieces, or wide enough for several strips.
        0 if rng.bool() => {
            let height = rng.usize(40..300);
            Extent::new(rng.usize(20_000..50_000) / height, height)
        }
        0 => Extent::new(rng.usize(24_000..48_000), rng.usize(1..4)),
        1 if has_patterns => Extent::new(rng.usize(24_000..48_000), rng.usize(2..5)),
        1..5 => Extent::new(rng.usize(1..5), rng.usize(1..5)),
        _ => Extent::new(rng.usize(1..200), rng.usize(1..12)),
    };
    let (mut planes, mut inputs) = (Vec::new(), Vec::new());
    for _ in 0..rng.usize(1..3) {
        let is_bytes = has_colours || has_patterns && rng.bool();
        let element = if is_bytes { Element::U8 } else { element(rng) };
        let channels = rng.usize(if has_colours { 3..5 } else { 1..5 });
        planes.extend(program.add_input(extent, element, channels));
        let shape = Shape::new(extent.width, extent.height, channels).with_batch(program.batch);
        let mut tensor = Tensor::zeros(element, shape).unwrap();
        let samples = tensor.bytes_mut().chunks_mut(element.size());
        samples.for_each(|bytes| sample(rng, element).store(element, bytes));
        inputs.push(tensor);
    }
    if has_colours {
        let channels = program.inputs[0].channels;
        colours::conversions(rng, &mut program, &planes[..channels]);
        return (program, inputs);
    }
    if has_patterns || rng.u8(..4) == 0 {
        let stage: Maker = if has_patterns { patterns::any } else { stage };
        treat_channels_alike(rng, &mut program, &planes, stage);
        return (program, inputs);
    }
    for number in 0..rng.usize(1..7) {
        program.begin_node(&format!("node{number}"));
        planes.push(stage(rng, &mut program, &planes));
    }
    for plane in [planes[planes.len() - 1], pick(rng, &planes)] {
        let kind = |p: PlaneId| (program.planes[p].extent, program.planes[p].element);
        let alike: Vec<_> = planes
            .iter()
            .copied()
            .filter(|&p| kind(p) == kind(plane))
            .collect();
        let channels: Vec<_> = (0..rng.usize(..4))
            .map(|_| pick(rng, &alike))
            .chain([plane])
            .collect();
        program.add_output(&channels).planar = rng.u8(..4) == 0;
    }
    (program, inputs)
}

/// Adds a stage that reads some of these planes.
type Maker = fn(&mut Rng, &mut Program, &[PlaneId]) -> PlaneId;

/// Makes random stages of one channel of the first input, and repeats them for the others.
fn treat_channels_alike(rng: &mut Rng, program: &mut Program, inputs: &[PlaneId], stage: Maker) {
    let mut channels = inputs[..program.inputs[0].channels].to_vec();
    if rng.u8(..3) == 0 {
        rng.shuffle(&mut channels);
    }
    let mut images = vec![channels];
    for number in 0..pick(rng, &[0, 1, 1, 1, 2, 2, 3, 3]) {
        program.begin_node(&format!("node{number}"));
        let firsts: Vec<_> = images.iter().map(|image| image[0]).collect();
        let known = program.planes.len();
        stage(rng, program, &firsts);
        let added: Vec<_> = program.planes.ids().skip(known).collect();
        for first in added {
            images.extend(repeated(program, first, &images));
        }
    }
    program.add_output(&images[images.len() - 1]);
    if rng.u8(..4) == 0 {
        program.add_output(&images[rng.usize(..images.len())]);
    }
}

/// A stage of the first channel of some images, and the same for each of their other channels.
fn repeated(
    program: &mut Program,
    first: PlaneId,
    images: &[Vec<PlaneId>],
) -> Option<Vec<PlaneId>> {
    let model = program.planes[first].clone();
    let model_body = model.body()?;
    let others = (1..images[0].len()).map(|channel| {
        let mut body = model_body.clone();
        for read in body
            .instrs
            .values_mut()
            .iter_mut()
            .filter_map(Instr::read_mut)
        {
            let image = images.iter().find(|image| image[0] == read.plane);
            read.plane = image.map_or(read.plane, |image| image[channel]);
        }
        program.add_plane(model.extent, model.element, Source::Stage(body))
    });
    Some([first].into_iter().chain(others).collect())
}

fn pick<T: Copy>(rng: &mut Rng, items: &[T]) -> T {
    items[rng.usize(..items.len())]
}

fn element(rng: &mut Rng) -> Element {
    let usual = [
        Element::U8,
        Element::U8,
        Element::U8,
        Element::I16,
        Element::F32,
    ];
    if rng.bool() {
        pick(rng, &usual)
    } else {
        pick(rng, Element::ALL)
    }
}

fn sample(rng: &mut Rng, element: Element) -> Scalar {
    match (Type::of(element).range(), rng.u8(..6)) {
        (Some(range), 0) => Scalar::Int(pick(rng, &[range.min, range.max, 0, 1])),
        (Some(range), _) => Scalar::Int(rng.i128(range.min..=range.max)),
        (None, 0) => Scalar::nearest(pick(rng, &FLOATS).into(), element),
        (None, _) => Scalar::nearest(rng.f64() * 600.0 - 200.0, element),
    }
}

fn border(rng: &mut Rng, element: Element) -> Border {
    use Border::*;
    let constant = Constant(sample(rng, element));
    pick(
        rng,
        &[constant, Replicate, Reflect, Reflect101, Wrap, Undefined],
    )
}

fn starts(rng: &mut Rng, program: &mut Program, len: usize, source_len: usize) -> TableId {
    let mut values: Vec<_> = (0..len).map(|_| rng.i32(-2..=source_len as i32)).collect();
    values.sort_unstable();
    program.tables.push(Table::indices(values))
}

fn map(rng: &mut Rng, program: &mut Program, len: usize, source_len: usize) -> Map {
    match rng.u8(..12) {
        0 => Map::Table(starts(rng, program, len, source_len)),
        1 => {
            let origin = rng.i128(-9..source_len as i128 + 9);
            let origin = program.int_uniform(origin, Range::of(Element::I32));
            Map::Shifted {
                origin,
                reversed: rng.bool(),
            }
        }
        2 | 3 => Map::Scaled { times: 2, over: 1 },
        4 => Map::Scaled {
            times: rng.u32(..6),
            over: rng.u32(1..3),
        },
        _ => Map::SAME,
    }
}

/// The first columns or rows, and the weights, of so many sums along an axis.
fn taps(
    rng: &mut Rng,
    program: &mut Program,
    plane: PlaneId,
    axis: Axis,
    len: usize,
) -> (TableId, TapsId) {
    let (source, element) = (program.planes[plane].extent, program.planes[plane].element);
    let (count, most) = (rng.usize(1..9), pick(rng, &[1030, 2000, 1 << 19]));
    let (count, least) = pick(rng, &[(count, -most), (count.min(2), 0)]);
    let mut weights = vec![0; count * len];
    weights.fill_with(|| {
        if rng.u8(..4) == 0 {
            0
        } else {
            rng.i32(least..most)
        }
    });
    let weights = match element == Element::U8 && rng.u8(..4) > 0 {
        true => Numbers::Ints(weights),
        false => Numbers::Floats(weights.iter().map(|&w| w as f32 / most as f32).collect()),
    };
    let gain = Range::new(
        count as i128 * i128::from(least),
        count as i128 * i128::from(most),
    );
    let taps = program.taps.push(TapTable {
        count,
        weights,
        gain,
    });
    (starts(rng, program, len, source.along(axis)), taps)
}

fn bytes(rng: &mut Rng, len: usize) -> Table {
    let values = (0..len).map(|_| rng.i32(0..256));
    Table::ints(values.collect(), Range::new(0, 255))
}

/// A plane with an entry for every byte.
fn look_up(rng: &mut Rng, program: &mut Program) -> PlaneId {
    let table = program.tables.push(bytes(rng, 256));
    let element = pick(rng, &[Element::U8, Element::I32]);
    program.add_plane(Extent::new(256, 1), element, Source::Table(table))
}

/// What a stage starts from, chosen before its body is built.
enum Seed {
    Pointwise(PlaneId),
    Window(PlaneId, [Map; 2], Border),
    Taps(PlaneId, Axis, (TableId, TapsId), Border),
    Gather(PlaneId, Border),
    LookUp(PlaneId),
    Along(Axis, TableId),
    Uniform(UniformId),
}

fn seed(rng: &mut Rng, program: &mut Program, plane: PlaneId, extent: Extent) -> Seed {
    let (source, element) = (program.planes[plane].extent, program.planes[plane].element);
    let (axis, border) = (pick(rng, &Axis::BOTH), border(rng, element));
    let len = extent.along(axis);
    match rng.u8(..16) {
        0 | 1 => Seed::Taps(plane, axis, taps(rng, program, plane, axis, len), border),
        2 => Seed::Gather(plane, border),
        3 => Seed::LookUp(look_up(rng, program)),
        4 => Seed::Along(axis, program.tables.push(bytes(rng, len))),
        5 => Seed::Uniform(program.int_uniform(rng.i128(-9..99), Range::of(Element::I8))),
        6..10 if source == extent => Seed::Pointwise(plane),
        _ => {
            let maps =
                Axis::BOTH.map(|axis| map(rng, program, extent.along(axis), source.along(axis)));
            Seed::Window(plane, maps, border)
        }
    }
}

fn stage(rng: &mut Rng, program: &mut Program, planes: &[PlaneId]) -> PlaneId {
    let newest = planes[planes.len() - 1];
    let mut extent = program.planes[newest].extent;
    if rng.u8(..4) == 0 {
        extent = Extent::new(
            rng.usize(1..=extent.width + 40),
            rng.usize(1..=extent.height + 2),
        );
    }
    // A later stage may read a wide plane at the height of its turn. Unfused, that border takes gigabytes.
    let plane = pick(rng, planes);
    if rng.u8(..12) == 0 && program.planes[plane].extent.width < 1000 {
        return turn(rng, program, plane);
    }
    if rng.u8(..3) == 0 {
        return filter(rng, program, newest);
    }
    if rng.u8(..4) == 0 && program.planes[newest].element == Element::U8 {
        return interpolate(rng, program, newest);
    }
    let sources: Vec<_> = (0..rng.usize(..3))
        .map(|_| pick(rng, planes))
        .chain([newest])
        .collect();
    let seeds: Vec<_> = sources
        .into_iter()
        .map(|plane| seed(rng, program, plane, extent))
        .collect();
    let stored = rng.bool().then(|| element(rng));
    match stored {
        Some(element) => program.stage_as(extent, element, |e| body(rng, e, &seeds)),
        None => program.stage(extent, |e| body(rng, e, &seeds)),
    }
}

fn body<'e>(rng: &mut Rng, e: &'e Emit, seeds: &[Seed]) -> Value<'e> {
    let mut values: Vec<Value<'e>> = Vec::new();
    for seed in seeds {
        let earlier = values
            .last()
            .copied()
            .unwrap_or_else(|| e.position(Axis::X));
        match *seed {
            Seed::Pointwise(plane) => values.push(e.read(plane)),
            Seed::Window(plane, maps, border) => {
                values.extend((0..pick(rng, &[1, 2, 3, 4, 40])).map(|_| {
                    let [x, y] = maps.map(|map| Index {
                        map,
                        offset: rng.i32(-3..=3) * rng.i32(..).rem_euclid(3),
                    });
                    e.read_at(plane, x, y, border)
                }))
            }
            Seed::Taps(plane, axis, tables, border) => {
                values.push(match e.taps(plane, axis, tables, border) {
                    sum if sum.ty() == Type::Float || rng.bool() => sum,
                    sum if rng.bool() => sum >> rng.u32(3..7),
                    sum => ((sum + 77) >> rng.u32(..22))
                        .convert(pick(rng, &[Element::U8, Element::I16, Element::I32])),
                })
            }
            Seed::Gather(plane, border) => {
                let near = e.position(Axis::X) + (earlier.convert(Element::I8) >> 6);
                let smooth = ((e.position(Axis::X) * rng.i32(-40..40)) >> 4) + rng.i32(-9..150);
                let slope =
                    (e.position(Axis::X) * (rng.i32(-20..20) * rng.i32(0..2))) >> rng.u32(5..10);
                let at = [
                    pick(
                        rng,
                        &[
                            near,
                            near - 40,
                            smooth,
                            smooth,
                            earlier.convert(Element::I8),
                        ],
                    ),
                    e.position(Axis::Y) + slope,
                ];
                values.extend(
                    (0..rng.i32(1..6)).map(|n| e.gather(plane, at, [n % 2, n / 2 - 1], border)),
                );
            }
            Seed::LookUp(plane) => values.push(e.look_up(plane, earlier.convert(Element::U8))),
            Seed::Along(axis, table) => values.push(e.along(axis, table)),
            Seed::Uniform(uniform) => values.push(e.uniform(uniform)),
        }
    }
    // Every value is used, and some twice, so that wide windows run out of registers.
    let again = values.clone();
    let first = values
        .into_iter()
        .reduce(|a, b| combine(rng, a, b))
        .unwrap();
    let count = rng.usize(..=again.len());
    again
        .into_iter()
        .take(count)
        .fold(first, |a, b| combine(rng, a, b))
}
