//! Separable filters with fixed integer weights, and Sobel's gradients.

use pixgraph_ir::{Axis, Border, Element, Emit, Extent, Index, PlaneId, Scalar, Type, Value};

use crate::emit::{Context, Image};

/// A centred filter: the product of a row and a column of odd lengths.
#[derive(Clone, Copy)]
pub(crate) struct Separable<'a> {
    pub x: &'a [i32],
    pub y: &'a [i32],
    /// The result is computed at every so many pixels.
    pub step: u32,
}

/// A filter whose first pass has been emitted.
#[derive(Clone, Copy)]
pub(crate) struct Filtered<'a> {
    plane: PlaneId,
    border: Border,
    x: &'a [i32],
    /// What is left to do down the columns.
    y: &'a [i32],
    steps: [u32; 2],
    float: bool,
}

impl<'a> Separable<'a> {
    /// Emits what has to be a stage of its own. Sums are exact on integers of up to 16 bits, and in
    /// F32 on other types.
    ///
    /// Columns go first: that pass reads narrow samples, and skips rows if there is a step.
    pub fn apply(self, cx: &mut Context, plane: PlaneId, border: Border) -> Filtered<'a> {
        let Self { x, y, step } = self;
        let (extent, element) = (cx.planes[plane].extent, cx.planes[plane].element);
        let float = element.is_float() || element.size() > 2;
        let whole = Filtered {
            plane,
            border,
            x,
            y,
            steps: [step; 2],
            float,
        };
        let taps = |weights: &[i32]| weights.iter().filter(|&&weight| weight != 0).count();
        if taps(x) * taps(y) <= 9 || taps(x).min(taps(y)) == 1 {
            return whole;
        }
        let columns = Filtered {
            x: &[1],
            steps: [1, step],
            ..whole
        };
        let rows = Extent::new(extent.width, extent.height.div_ceil(step as usize));
        let gain: i32 = y.iter().sum();
        let border = match border {
            Border::Constant(Scalar::Int(value)) if !float => {
                Border::Constant(Scalar::Int(value * i128::from(gain)))
            }
            Border::Constant(value) => {
                Border::Constant(Scalar::Float(value.to_f64() as f32 * gain as f32))
            }
            other => other,
        };
        let plane = cx.stage(rows, |e| columns.value(e));
        Filtered {
            plane,
            border,
            x,
            y: &[1],
            steps: [step, 1],
            float,
        }
    }
}

impl Filtered<'_> {
    /// The filter's sum, in the stage that uses it.
    pub fn value<'e>(&self, e: &'e Emit) -> Value<'e> {
        weighted_sum(self.x, |dx| {
            weighted_sum(self.y, |dy| {
                let [x, y] = [(0, dx), (1, dy)].map(|(n, d)| Index::scaled(self.steps[n], 1, d));
                let sample = e.read_at(self.plane, x, y, self.border);
                if self.float {
                    sample.to_float()
                } else {
                    sample
                }
            })
        })
    }
}

/// Sums `weight * at(offset)` over centred weights. Taps of one magnitude share a multiplication.
fn weighted_sum<'e>(weights: &[i32], at: impl Fn(i32) -> Value<'e>) -> Value<'e> {
    let radius = (weights.len() / 2) as i32;
    let weight = |offset: i32| weights[(radius + offset) as usize];
    let terms = (0..=radius)
        .rev()
        .flat_map(|d| match (weight(-d), weight(d)) {
            (0, 0) => None,
            (_, centre) if d == 0 => Some(times(at(0), centre)),
            (left, right) if left == right => Some(times(at(-d) + at(d), right)),
            (left, right) if left == -right => Some(times(at(d) - at(-d), right)),
            (left, right) => Some(times(at(-d), left) + times(at(d), right)),
        });
    terms
        .reduce(|sum, term| sum + term)
        .expect("a filter has a weight")
}

/// A whole multiple of an integer or of a float.
pub(crate) fn times(value: Value<'_>, factor: i32) -> Value<'_> {
    match value.ty() {
        _ if factor == 1 => value,
        Type::Float => value * factor as f32,
        _ => value * factor,
    }
}

/// Sobel's derivative along `axis`, for a `size` of 1, 3, 5 or 7.
pub(crate) fn sobel(axis: Axis, size: usize) -> Separable<'static> {
    let (derive, smooth): (&[i32], &[i32]) = match size {
        1 => (&[-1, 0, 1], &[1]),
        3 => (&[-1, 0, 1], &[1, 2, 1]),
        5 => (&[-1, -2, 0, 2, 1], &[1, 4, 6, 4, 1]),
        7 => (&[-1, -4, -5, 0, 5, 4, 1], &[1, 6, 15, 20, 15, 6, 1]),
        _ => panic!("operators check the size of a gradient"),
    };
    let (x, y) = if axis == Axis::X {
        (derive, smooth)
    } else {
        (smooth, derive)
    };
    Separable { x, y, step: 1 }
}

/// The gradients along x and y, each in the narrowest type that holds it.
pub(crate) fn gradients(
    cx: &mut Context,
    plane: PlaneId,
    size: usize,
    border: Border,
) -> [PlaneId; 2] {
    let extent = cx.planes[plane].extent;
    Axis::BOTH.map(|axis| {
        let gradient = sobel(axis, size).apply(cx, plane, border);
        cx.stage(extent, |e| gradient.value(e))
    })
}

/// `border`, with a constant replaced by the zero of `element`.
pub(crate) fn zeroed(border: Border, element: Element) -> Border {
    match border {
        Border::Constant(_) => Border::Constant(Scalar::nearest(0.0, element)),
        other => other,
    }
}

/// The next level of a Gaussian pyramid, as OpenCV's `pyrDown` makes it.
pub(crate) fn halved(cx: &mut Context, input: &Image, border: Border) -> Image {
    let extent = Extent::new(
        input.extent.width.div_ceil(2),
        input.extent.height.div_ceil(2),
    );
    let (weights, element) = (&[1, 4, 6, 4, 1], input.element);
    let planes = input.planes.iter().map(|&plane| {
        let sum = Separable {
            x: weights,
            y: weights,
            step: 2,
        }
        .apply(cx, plane, border);
        cx.stage_as(extent, element, |e| {
            if element.is_float() {
                sum.value(e) * (1.0 / 256.0)
            } else {
                (sum.value(e) + 128) >> 8
            }
        })
    });
    Image {
        planes: planes.collect(),
        extent,
        element,
    }
}
