//! Which pixels an `Undefined` border has touched.
//!
//! A read maps columns and rows apart, so the untouched pixels of a stage are the crossings of a set
//! of columns and a set of rows.

use std::{fmt, rc::Rc};

use pixgraph_ir::{
    Axis, Binary, Body, Border, Collective, Extent, Id, IdVec, Instr, Numbers, PlaneId, Program,
    Read, Rect, Source, Span, TapTable, ValueId,
};

use super::Image;

/// The pixels of a result that no `Undefined` border has touched, here or in an earlier node.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ValidRegion {
    /// All of them.
    Whole,
    /// At least those of this rectangle, which may be empty.
    Part(Rect),
    /// It depends on the data, or is no rectangle, as after a warp.
    Unknown,
}

impl fmt::Display for ValidRegion {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Whole => f.write_str("all"),
            Self::Part(rect) if rect.is_empty() => f.write_str("none"),
            Self::Part(rect) => rect.fmt(f),
            Self::Unknown => f.write_str("unknown"),
        }
    }
}

#[derive(Clone)]
enum Mask {
    Whole,
    /// Whether each column, and each row, is valid.
    Part(Rc<[Vec<bool>; 2]>),
    Unknown,
}

impl Mask {
    fn new(axes: [Vec<bool>; 2]) -> Self {
        if axes.iter().flatten().all(|&valid| valid) {
            Self::Whole
        } else {
            Self::Part(axes.into())
        }
    }

    fn and(self, other: &Self) -> Self {
        match (&self, other) {
            (Self::Unknown, _) | (_, Self::Whole) => self,
            (Self::Whole, _) | (_, Self::Unknown) => other.clone(),
            (Self::Part(a), Self::Part(b)) => Self::new([0, 1].map(|axis| {
                a[axis]
                    .iter()
                    .zip(&b[axis])
                    .map(|(&a, &b)| a && b)
                    .collect()
            })),
        }
    }

    /// The mask of a product with `weights`: where a weight is 0, the value is not needed.
    fn weighted(&self, axis: Axis, weights: &Numbers) -> Self {
        let Self::Part(axes) = self else {
            return self.clone();
        };
        let mut axes = (**axes).clone();
        for (at, valid) in axes[axis as usize].iter_mut().enumerate() {
            *valid |= weights.get(at).to_f64() == 0.0;
        }
        Self::new(axes)
    }
}

/// The mask of each plane from `first` on. Earlier planes count as whole.
pub(crate) struct Masks {
    first: usize,
    masks: Vec<Mask>,
}

impl Masks {
    pub fn of_program(program: &Program) -> Self {
        Self::from_plane(program, PlaneId::from_index(0))
    }

    pub fn from_plane(program: &Program, first: PlaneId) -> Self {
        let mut this = Self {
            first: first.index(),
            masks: Vec::new(),
        };
        for plane in &program.planes.values()[first.index()..] {
            let mask = match &plane.source {
                Source::Stage(body) => this.of_stage(body, plane.extent, program),
                Source::Collective(Collective::Hysteresis(edges)) => this.of(*edges).clone(),
                Source::Collective(whole) => this.anywhere_in(whole.planes()),
                Source::Input { .. } | Source::Table(_) | Source::State(_) => Mask::Whole,
            };
            this.masks.push(mask);
        }
        this
    }

    fn of(&self, plane: PlaneId) -> &Mask {
        plane
            .index()
            .checked_sub(self.first)
            .map_or(&Mask::Whole, |index| &self.masks[index])
    }

    fn anywhere_in(&self, planes: &[PlaneId]) -> Mask {
        let whole = planes
            .iter()
            .all(|&plane| matches!(self.of(plane), Mask::Whole));
        if whole { Mask::Whole } else { Mask::Unknown }
    }

    fn of_stage(&self, body: &Body, extent: Extent, program: &Program) -> Mask {
        let mut masks: IdVec<ValueId, Mask> = IdVec::default();
        for instr in body.instrs.values() {
            let own = match instr {
                Instr::Read(read) => self.of_read(read, None, extent, program),
                Instr::Taps(taps) => {
                    let filter = Some((taps.axis, &program.taps[taps.weights]));
                    self.of_read(&taps.first, filter, extent, program)
                }
                Instr::Gather(gather) if gather.border == Border::Undefined => Mask::Unknown,
                Instr::Gather(gather) => self.anywhere_in(&[gather.plane]),
                _ => Mask::Whole,
            };
            let mut mask = instr
                .operands()
                .iter()
                .fold(own, |all, &v| all.and(&masks[v]));
            if let Instr::Binary(Binary::Mul, [_, weight]) = *instr
                && let Instr::Along(axis, table) = body.instrs[weight]
            {
                mask = mask.weighted(axis, &program.tables[table].values);
            }
            masks.push(mask);
        }
        masks[body.result()].clone()
    }

    fn of_read(
        &self,
        read: &Read,
        filter: Option<(Axis, &TapTable)>,
        extent: Extent,
        program: &Program,
    ) -> Mask {
        let source = match self.of(read.plane) {
            Mask::Whole if read.border != Border::Undefined => return Mask::Whole,
            Mask::Unknown => return Mask::Unknown,
            Mask::Whole => None,
            Mask::Part(axes) => Some(axes),
        };
        Mask::new(Axis::BOTH.map(|axis| {
            let len = program.planes[read.plane].extent.along(axis);
            let valid = |at| match read.border.resolve(at, len) {
                Some(inside) => source.is_none_or(|axes| axes[axis as usize][inside]),
                None => read.border != Border::Undefined,
            };
            let all_taps = |p: usize| {
                let first = read.along(axis).apply(p as i64, program);
                match filter {
                    Some((along, taps)) if along == axis => (0..taps.count).all(|k| {
                        taps.weights.get(p * taps.count + k).to_f64() == 0.0
                            || valid(first + k as i64)
                    }),
                    _ => valid(first),
                }
            };
            (0..extent.along(axis)).map(all_taps).collect()
        }))
    }

    /// Whether each column of a plane is valid, and each row, if only a known part of it is.
    pub fn part_of(&self, plane: PlaneId) -> Option<&[Vec<bool>; 2]> {
        match self.of(plane) {
            Mask::Part(axes) => Some(axes),
            Mask::Whole | Mask::Unknown => None,
        }
    }

    pub fn region(&self, image: &Image) -> ValidRegion {
        match image
            .planes
            .iter()
            .fold(Mask::Whole, |all, &plane| all.and(self.of(plane)))
        {
            Mask::Whole => ValidRegion::Whole,
            Mask::Unknown => ValidRegion::Unknown,
            Mask::Part(axes) => ValidRegion::Part(Rect {
                x: longest_run(&axes[0]),
                y: longest_run(&axes[1]),
            }),
        }
    }
}

fn longest_run(valid: &[bool]) -> Span {
    let (mut longest, mut start) = (Span::default(), 0);
    for run in valid.chunk_by(|a, b| a == b) {
        let span = Span::new(start, start + run.len() as i64);
        if run[0] && span.len() > longest.len() {
            longest = span;
        }
        start = span.end;
    }
    longest
}
