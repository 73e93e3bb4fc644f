//! The weights of one pass, and the stages that apply two passes in F32.

use pixgraph_ir::{
    Axis, Border, Element, Emit, Index, Numbers, PlaneId, Range, Scalar, Table, TableId, TapTable,
    TapsId, Value,
};

use crate::{
    Problem,
    emit::{Context, Image},
    stages::{oriented, resized},
};

/// For each output position, `count` weights for the inputs from its start on.
pub(super) struct Filter {
    count: usize,
    starts: Vec<i32>,
    pub weights: Vec<f32>,
}

impl Filter {
    /// `fill` writes the weights of a position over zeros, and returns its first input.
    pub fn new(
        cx: &Context,
        len: usize,
        count: usize,
        mut fill: impl FnMut(usize, &mut [f32]) -> i32,
    ) -> Result<Self, Problem> {
        cx.reserve(len.saturating_mul(count + 1))?;
        let mut weights = vec![0.0; len * count];
        let positions = weights.chunks_mut(count).enumerate();
        let starts = positions.map(|(at, weights)| fill(at, weights)).collect();
        Ok(Self {
            count,
            starts,
            weights,
        })
    }

    /// Moves windows that end past `len` back inside. Their weights out there must be 0.
    pub fn kept_inside(mut self, len: usize) -> Self {
        keep_inside(&mut self.starts, &mut self.weights, len);
        self
    }

    fn into_pass(self, cx: &mut Context, axis: Axis) -> Pass {
        let (len, first) = (self.starts.len(), &self.weights[..self.count]);
        let halves = len > 2
            && self.count <= 6
            && self.starts.windows(2).all(|pair| pair[1] - pair[0] == 2)
            && self
                .weights
                .chunks(self.count)
                .all(|weights| weights == first);
        let reads = if halves {
            let taps = (self.starts[0]..)
                .zip(first)
                .filter(|&(_, &weight)| weight != 0.0);
            Reads::Halving(
                taps.map(|(offset, &weight)| (offset, cx.float_uniform(weight)))
                    .collect(),
            )
        } else {
            let gain = Range::point(0);
            let taps = TapTable {
                count: self.count,
                weights: Numbers::Floats(self.weights),
                gain,
            };
            Reads::Table((
                cx.tables.push(Table::indices(self.starts)),
                cx.taps.push(taps),
            ))
        };
        Pass { axis, len, reads }
    }
}

/// See [`Filter::kept_inside`].
pub(super) fn keep_inside<T>(starts: &mut [i32], weights: &mut [T], len: usize) {
    let count = weights.len() / starts.len();
    let last = (len - count) as i32;
    let from_the_end = starts.iter_mut().zip(weights.chunks_exact_mut(count)).rev();
    for (start, weights) in from_the_end.take_while(|(start, _)| **start > last) {
        weights.rotate_right((*start - last) as usize);
        *start = last;
    }
}

enum Reads {
    /// Every second input, with the same offsets and weights everywhere.
    Halving(Vec<(i32, pixgraph_ir::UniformId)>),
    Table((TableId, TapsId)),
}

struct Pass {
    axis: Axis,
    len: usize,
    reads: Reads,
}

impl Pass {
    fn value<'e>(&self, e: &'e Emit, plane: PlaneId, border: Border) -> Value<'e> {
        match &self.reads {
            Reads::Table(tables) => e.taps(plane, self.axis, *tables, border),
            Reads::Halving(taps) => {
                let terms = taps.iter().map(|&(offset, weight)| {
                    let (x, y) = oriented(self.axis, Index::scaled(2, 1, offset));
                    e.read_at(plane, x, y, border).to_float() * weight
                });
                terms
                    .reduce(|sum, term| sum + term)
                    .expect("weights sum to 1")
            }
        }
    }
}

/// Filters along x and then along y in F32, and rounds once, to `element`.
///
/// An axis with no filter has no pass. The weights of a position sum to 1, if the border is constant.
pub(super) fn separably(
    cx: &mut Context,
    image: &Image,
    filters: [Option<Filter>; 2],
    mut border: Border,
    element: Element,
) -> Image {
    let filters = Axis::BOTH.into_iter().zip(filters);
    let passes: Vec<Pass> = filters
        .filter_map(|(axis, f)| Some(f?.into_pass(cx, axis)))
        .collect();
    let mut image = image.clone();
    for (index, pass) in passes.iter().enumerate() {
        let element = if index + 1 == passes.len() {
            element
        } else {
            Element::F32
        };
        let extent = resized(image.extent, pass.axis, pass.len);
        image = cx.map_to(&image, extent, element, |e, plane| {
            pass.value(e, plane, border)
        });
        if let Border::Constant(value) = border {
            border = Border::Constant(Scalar::Float(value.to_f64() as f32));
        }
    }
    image
}
