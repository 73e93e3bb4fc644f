//! Seeded programs that mix every instruction, range, read and border.

use fastrand::Rng;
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
    let extent = match rng.u8(..20) {
        // High enough for several bands, or wide enough for several strips.
        0 if rng.bool() => Extent::new(rng.usize(300..700), rng.usize(40..90)),
        0 => Extent::new(rng.usize(12_000..24_000), rng.usize(1..4)),
        1..5 => Extent::new(rng.usize(1..5), rng.usize(1..5)),
        _ => Extent::new(rng.usize(1..200), rng.usize(1..12)),
    };
    let (mut planes, mut inputs) = (Vec::new(), Vec::new());
    for _ in 0..rng.usize(1..3) {
        let (element, channels) = (element(rng), rng.usize(1..5));
        planes.extend(program.add_input(extent, element, channels));
        let shape = Shape::new(extent.width, extent.height, channels).with_batch(program.batch);
        let mut tensor = Tensor::zeros(element, shape).unwrap();
        let samples = tensor.bytes_mut().chunks_mut(element.size());
        samples.for_each(|bytes| sample(rng, element).store(element, bytes));
        inputs.push(tensor);
    }
    if rng.u8(..3) == 0 {
        treat_channels_alike(rng, &mut program, &planes);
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

/// Makes random stages of one channel of the first input, and repeats them for the others.
fn treat_channels_alike(rng: &mut Rng, program: &mut Program, inputs: &[PlaneId]) {
    let mut channels = inputs[..program.inputs[0].channels].to_vec();
    if rng.u8(..3) == 0 {
        rng.shuffle(&mut channels);
    }
    let mut images = vec![channels];
    for number in 0..rng.usize(..4) {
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
    let bytes = |rng: &mut Rng, len| {
        Table::ints(
            (0..len).map(|_| rng.i32(0..256)).collect(),
            Range::new(0, 255),
        )
    };
    match rng.u8(..16) {
        0 | 1 => {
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
            Seed::Taps(
                plane,
                axis,
                (starts(rng, program, len, source.along(axis)), taps),
                border,
            )
        }
        2 => Seed::Gather(plane, border),
        3 => {
            let table = program.tables.push(bytes(rng, 256));
            let element = pick(rng, &[Element::U8, Element::I32]);
            Seed::LookUp(program.add_plane(Extent::new(256, 1), element, Source::Table(table)))
        }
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
    if rng.u8(..12) == 0 {
        let plane = pick(rng, planes);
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

/// Two small taps along each row, and then two rows of those: the kind that a loop weighs itself.
fn interpolate(rng: &mut Rng, program: &mut Program, plane: PlaneId) -> PlaneId {
    let source = program.planes[plane].extent;
    let extent = Extent::new(
        1 + source.width * rng.usize(2..14) / 10,
        rng.usize(1..=source.height),
    );
    let first = rng.i32(-2..2);
    let columns = (0..extent.width).map(|x| first + (x * source.width / extent.width) as i32);
    let columns = program.tables.push(Table::indices(columns.collect()));
    let weights = (0..extent.width)
        .map(|_| rng.i32(0..=2048))
        .flat_map(|w| [w, 2048 - w]);
    let taps = program.taps.push(TapTable {
        count: 2,
        weights: Numbers::Ints(weights.collect()),
        gain: Range::new(0, 2048),
    });
    let borders = [Element::U8, Element::U16].map(|element| border(rng, element));
    let across = program.stage_as(
        Extent::new(extent.width, source.height),
        Element::U16,
        |e| e.taps(plane, Axis::X, (columns, taps), borders[0]) >> 4,
    );
    let map = Map::Table(starts(rng, program, extent.height, source.height));
    program.stage(extent, |e| {
        let [top, bottom] =
            [0, 1].map(|offset| e.read_at(across, Index::SAME, Index { map, offset }, borders[1]));
        combine(rng, top, bottom)
    })
}

/// A transposition, with either axis reversed.
fn turn(rng: &mut Rng, program: &mut Program, plane: PlaneId) -> PlaneId {
    let Extent { width, height } = program.planes[plane].extent;
    program.stage(Extent::new(height, width), |e| {
        let at = [(Axis::Y, width), (Axis::X, height)].map(|(axis, len)| match rng.bool() {
            true => e.constant(len as i32 - 1) - e.position(axis),
            false => e.position(axis),
        });
        e.gather(plane, at, [0, 0], Border::Inside)
    })
}

/// A small regular window with few borders: the kind of stage that is computed inside its reader.
fn filter(rng: &mut Rng, program: &mut Program, plane: PlaneId) -> PlaneId {
    let (source, element) = (program.planes[plane].extent, program.planes[plane].element);
    let rare = border(rng, element);
    let border = pick(rng, &[Border::Reflect101, Border::Reflect101, rare]);
    let [(across, times), (down, _)] =
        [(); 2].map(|()| (pick(rng, &[1, 1, 2, 3, 5, 8]), pick(rng, &[1, 1, 1, 2])));
    let extent = Extent::new(
        source.width.div_ceil(times as usize) + usize::from(rng.u8(..9) == 0),
        source.height,
    );
    let twin = program
        .planes
        .ids()
        .find(|&p| (program.planes[p].extent, program.planes[p].element) == (source, element));
    program.stage(extent, |e| {
        let at = |plane, n: i32| {
            let x = Index::scaled(times, 1, n % across - across / 2);
            e.read_at(plane, x, Index::near(n / across - down / 2), border)
        };
        let taps = (0..(across * down).min(9)).map(|n| at(plane, n));
        let taps = taps.chain(twin.filter(|_| across * down == 1).map(|twin| at(twin, 0)));
        taps.reduce(|a, b| combine(rng, a, b)).unwrap()
    })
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

fn combine<'e>(rng: &mut Rng, a: Value<'e>, b: Value<'e>) -> Value<'e> {
    let Some((x, y)) = a
        .ty()
        .range()
        .zip(b.ty().range())
        .filter(|_| rng.u8(..16) > 0)
    else {
        return combine_floats(rng, a.to_float(), b.to_float());
    };
    let narrow = [Element::U8, Element::I8, Element::U16, Element::I16];
    let element = x.union(y).narrowest().unwrap_or(Element::I64);
    let (a, b) = (a.convert(element), b.convert(element));
    let exact = element.size() < 8;
    match rng.u8(..18) {
        0 if exact => a + b,
        1 if exact => a - b,
        2 if exact => a * b,
        3 if exact => (a * b) >> rng.u32(14..20),
        4 if exact => (a >> rng.u32(..9)) + (b >> rng.u32(4..9) << rng.u32(..4)),
        5 => a.min(b),
        6 => a.max(b),
        7 => a.abs_diff(b),
        8 => a & b,
        9 => a | b,
        10 => a ^ b,
        11 => a.add_saturated(b, element),
        12 => a.sub_saturated(b, element),
        13 => a.mul_saturated(b, element),
        14 => a.abs().convert(pick(rng, &narrow)),
        _ => choose(rng, a, b),
    }
}

fn choose<'e>(rng: &mut Rng, a: Value<'e>, b: Value<'e>) -> Value<'e> {
    let tests = [a.greater(b), a.at_least(b), a.equal(b), a.less(b)];
    let (first, second) = (pick(rng, &tests), pick(rng, &tests));
    let test = pick(
        rng,
        &[
            first,
            first,
            !first,
            first & !second,
            first | second,
            first ^ second,
        ],
    );
    match rng.u8(..4) {
        0 => test.select(255, 0),
        1 if a.ty() != Type::Float => test.select(a, 0),
        _ => test.select(b, a),
    }
}

fn combine_floats<'e>(rng: &mut Rng, a: Value<'e>, b: Value<'e>) -> Value<'e> {
    match rng.u8(..14) {
        0 => a + b,
        1 => a - b,
        2 => a * b,
        3 => a / b,
        4 => a.min(b),
        5 => a.max(b),
        6 => a.fma(b, 0.25),
        7 => a.fma(0.3, b),
        8 => b.fma(b, a).abs().sqrt(),
        9 => -(a - b).floor(),
        10 | 11 => (a + b).convert(element(rng)),
        _ => choose(rng, a, b),
    }
}
