//! Programs drawn from a seed: every kind of read and border, in any order, at sizes down to 1x1.

use std::env;

use pixgraph_gpu::{DeviceKind, Style};
use pixgraph_ir::{
    Axis, Border, Budget, Element, Emit, Extent, Index, Map, Numbers, PlaneId, Program, Range,
    Source, Table, TapTable, Type, Value,
};
use pixgraph_scheduler::Fusion;

use crate::{
    harness::{Templates, assert_same, expected, inputs, open, options, run_once},
    items::run_items,
    random::Random,
};

/// The choices do not depend on the size, so the sizes of one seed mostly share their kernels.
struct Drawing {
    program: Program,
    random: Random,
}

impl Drawing {
    fn extent(&self, plane: PlaneId) -> Extent {
        self.program.planes[plane].extent
    }

    fn border(&mut self, plane: PlaneId) -> Border {
        use Border::{Constant, Reflect, Reflect101, Replicate, Undefined, Wrap};
        let constant = Constant(self.random.sample(self.program.planes[plane].element));
        self.random.pick(&[
            constant, Replicate, Replicate, Reflect, Reflect101, Reflect101, Wrap, Undefined,
        ])
    }

    /// Reads at a few offsets from a map, combined in one of several ways.
    fn window(&mut self, plane: PlaneId, extent: Extent, maps: [Map; 2]) -> PlaneId {
        let (border, reach) = (
            self.border(plane),
            self.random.pick(&[0, 1, 1, 1, 2, 3, 11]),
        );
        let (count, way) = (self.random.between(1, 5), self.random.below(4));
        let most = self.random.pick(&[3, 3, 300]);
        let mut number = |most: i32| self.random.between(-most, most);
        let reads: Vec<_> = (0..count)
            .map(|_| {
                (
                    maps.map(|map| Index {
                        map,
                        offset: number(reach),
                    }),
                    number(most),
                )
            })
            .collect();
        let element = self.program.planes[plane].element;
        self.program.stage(extent, |e| {
            let values = reads
                .iter()
                .map(|&([x, y], weight)| (e.read_at(plane, x, y, border), weight));
            combine(values.collect(), way, element)
        })
    }

    fn scaled(&mut self, plane: PlaneId) -> PlaneId {
        let ratios = [(2, 1), (2, 1), (1, 2), (3, 1), (2, 3), (1, 1)];
        let (ratios, up) = (
            [(); 2].map(|()| self.random.pick(&ratios)),
            self.random.below(3),
        );
        let [width, height] = Axis::BOTH.map(|axis| {
            let (times, over) = ratios[axis as usize];
            ((self.extent(plane).along(axis) * over + up) / times).clamp(1, 1500)
        });
        let maps = ratios.map(|(times, over)| Map::Scaled {
            times: times as u32,
            over: over as u32,
        });
        self.window(plane, Extent::new(width, height), maps)
    }

    fn shifted(&mut self, plane: PlaneId) -> PlaneId {
        let from = self.extent(plane);
        let crop = self.random.below(2) == 0;
        let sides = Axis::BOTH.map(|axis| {
            let (len, reversed) = (from.along(axis) as i32, self.random.below(3) == 0);
            let margin = if crop {
                self.random.between(0, 5).min((len - 1) / 2)
            } else {
                self.random.between(-6, 0)
            };
            let origin = if reversed { len - 1 - margin } else { margin };
            let origin = self
                .program
                .int_uniform(origin.into(), Range::of(Element::I32));
            (
                Map::Shifted { origin, reversed },
                (len - 2 * margin) as usize,
            )
        });
        let (extent, [x, y]) = (
            Extent::new(sides[0].1, sides[1].1),
            sides.map(|side| side.0),
        );
        match crop {
            true => self.program.stage(extent, |e| {
                e.read_at(plane, x.into(), y.into(), Border::Inside)
            }),
            false => self.window(plane, extent, [x, y]),
        }
    }

    /// A table that resamples an axis, and the size of the result.
    fn starts(&mut self, plane: PlaneId, axis: Axis) -> (pixgraph_ir::TableId, Extent) {
        let (mut extent, tenths) = (self.extent(plane), self.random.pick(&[4, 7, 13]));
        let from = extent.along(axis);
        let to = (from * tenths / 10).clamp(1, 1500);
        *[&mut extent.width, &mut extent.height][axis as usize] = to;
        let starts = (0..to).map(|at| (at * from / to) as i32 - 1).collect();
        (self.program.tables.push(Table::indices(starts)), extent)
    }

    fn tabled(&mut self, plane: PlaneId) -> PlaneId {
        let (axis, mut maps) = (self.random.pick(&Axis::BOTH), [Map::SAME; 2]);
        let (table, extent) = self.starts(plane, axis);
        maps[axis as usize] = Map::Table(table);
        self.window(plane, extent, maps)
    }

    fn filtered(&mut self, plane: PlaneId) -> PlaneId {
        let (axis, count, border) = (
            self.random.pick(&Axis::BOTH),
            self.random.between(1, 5),
            self.border(plane),
        );
        let (starts, extent) = self.starts(plane, axis);
        let numbers = (0..extent.along(axis) as i32 * count).map(|n| n * 7 % 11 - 3);
        let weights = match self.program.planes[plane].element {
            Element::U8 => Numbers::Ints(numbers.collect()),
            _ => Numbers::Floats(numbers.map(|n| n as f32 / 7.0).collect()),
        };
        let weights = self.program.taps.push(TapTable {
            count: count as usize,
            weights,
            gain: Range::new(-15, 35),
        });
        self.program
            .stage(extent, |e| e.taps(plane, axis, (starts, weights), border))
    }

    fn gathered(&mut self, plane: PlaneId) -> PlaneId {
        let (extent, border, offset) = (
            self.extent(plane),
            self.border(plane),
            self.random.between(-2, 2),
        );
        let table = self.program.tables.push(Table::ints(
            (0..256).map(|n| n * n % 23 - 11).collect(),
            Range::new(-11, 11),
        ));
        let table = self
            .program
            .add_plane(Extent::new(256, 1), Element::I8, Source::Table(table));
        let rows = Table::ints(
            (0..extent.height as i32).map(|y| y % 5 - 2).collect(),
            Range::new(-2, 2),
        );
        let rows = self.program.tables.push(rows);
        self.program.stage(extent, |e: &Emit| {
            let x = e.position(Axis::X) + e.look_up(table, e.read(plane).convert(Element::U8));
            e.gather(
                plane,
                [x, e.position(Axis::Y) + e.along(Axis::Y, rows)],
                [offset, 1],
                border,
            )
        })
    }

    /// Joins a plane with an earlier one of its size, which makes a branch.
    fn joined(&mut self, plane: PlaneId, earlier: &[PlaneId]) -> PlaneId {
        let (extent, way) = (self.extent(plane), self.random.below(4));
        let alike: Vec<_> = earlier
            .iter()
            .copied()
            .filter(|&other| self.extent(other) == extent)
            .collect();
        let other = self.random.pick(&alike);
        let element = self.random.pick(&[
            Element::U8,
            Element::U8,
            Element::I16,
            Element::F16,
            Element::F32,
        ]);
        self.program.stage_as(extent, element, |e| {
            combine(
                [plane, other]
                    .map(|plane| (e.read(plane).convert(element), 2))
                    .into(),
                way,
                element,
            )
        })
    }
}

fn combine(values: Vec<(Value<'_>, i32)>, way: usize, element: Element) -> Value<'_> {
    let is_float = values[0].0.ty() == Type::Float;
    let terms = values.into_iter().map(|(value, weight)| match way {
        0 if is_float => value * weight as f32,
        0 => {
            value.convert(if element.size() > 2 {
                Element::I32
            } else {
                element
            }) * weight
        }
        _ => value,
    });
    let combined = terms.reduce(|a, b| match way {
        0 => a + b,
        1 => a.max(b),
        2 => a.abs_diff(b).convert(element),
        _ => a.min(b),
    });
    combined.expect("there is a value")
}

fn draw(seed: u64, extent: Extent) -> Program {
    let mut random = Random::new(seed);
    let mut program = Program::new(1 + random.below(2));
    let element = [Element::U8, random.pick(Element::ALL)][random.below(2)];
    let mut planes = program.add_input(extent, element, random.pick(&[1, 1, 2, 3, 4]));
    let mut drawing = Drawing { program, random };
    for node in 0..drawing.random.between(2, 6) {
        drawing.program.begin_node(&format!("node{node}"));
        let plane = planes[planes.len() - 1];
        planes.push(match drawing.random.below(13) {
            0 | 1 => drawing.scaled(plane),
            2 => drawing.shifted(plane),
            3 => drawing.tabled(plane),
            4 => drawing.filtered(plane),
            5 => drawing.gathered(plane),
            6..9 => drawing.joined(plane, &planes),
            _ => drawing.window(plane, drawing.extent(plane), [Map::SAME; 2]),
        });
    }
    let Drawing {
        mut program,
        mut random,
    } = drawing;
    let channels = vec![planes[planes.len() - 1]; random.pick(&[1, 1, 1, 3])];
    program.add_output(&channels).planar = random.below(2) == 0;
    if random.below(3) == 0 {
        program.add_output(&[random.pick(&planes)]);
    }
    program
}

/// `PIXGRAPH_SEEDS=100..200` tries other seeds.
fn check(style: Style, usual: std::ops::Range<u64>) {
    let Some(device) = open(options(Some(style))) else {
        return;
    };
    let given = env::var("PIXGRAPH_SEEDS").ok();
    let given = given.as_ref().and_then(|seeds| seeds.split_once(".."));
    for seed in given.map_or(usual, |(from, to)| {
        from.parse().unwrap()..to.parse().unwrap()
    }) {
        let fusion = if seed % 5 == 4 {
            Fusion::WithinNodes
        } else {
            Fusion::AcrossNodes
        };
        // The first is wide enough for a whole work group to lie in the interior.
        let (wide, high) = if device.info().kind == DeviceKind::Cpu {
            (60, 25)
        } else {
            (700, 39)
        };
        let sizes = [
            (wide + seed as usize % 17, high),
            (2 + seed as usize % 5, 3),
            (1, 1),
        ];
        let extents = sizes.map(|(width, height)| Extent::new(width, height));
        let programs = extents.map(|extent| draw(seed, extent));
        let inputs = programs.each_ref().map(|program| inputs(program, 1));
        // Each size runs alone, with a template of an earlier size if one serves it, and then in a batch.
        let (mut templates, mut batch, mut wanted) = (Templates::default(), Vec::new(), Vec::new());
        for ((program, inputs), extent) in programs.iter().zip(&inputs).zip(extents) {
            let executable = templates.bind(&*device, program, fusion);
            let (found, right) = (run_once(&*executable, inputs), expected(program, inputs));
            assert_same(
                executable.plan(),
                &found,
                &right,
                &format!("seed {seed} at {extent}"),
            );
            batch.push((executable, &inputs[..]));
            wanted.push(right);
        }
        // The second form of each kernel takes as long to build as the first.
        if seed % 2 == 1 && given.is_none() && device.info().kind == DeviceKind::Cpu {
            continue;
        }
        let (found, _) = run_items(&*device, &batch, &Budget::default()).unwrap();
        for (((executable, _), found), right) in batch.iter().zip(found).zip(wanted) {
            assert_same(
                executable.plan(),
                &found.tensors,
                &right,
                &format!("seed {seed} in a batch"),
            );
        }
    }
}

#[test]
fn compact_kernels_agree_with_the_reference() {
    check(Style::Compact, 0..8);
}

#[test]
fn blocked_kernels_agree_with_the_reference() {
    check(Style::Blocked, 8..9);
}

#[test]
fn packed_kernels_agree_with_the_reference() {
    check(Style::Packed, 10..13);
}
