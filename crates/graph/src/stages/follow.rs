//! Moves lists and masks as a geometric node has moved its pixels.

use pixgraph_ir::{Border, Emit, ListId, Value};

use super::{Interpolation, columns::Columns, pillow_warp, resample::Resample, shift, warp};
use crate::{
    Problem,
    emit::{Context, Image, Mapping, Motion, Transform, Way},
};

impl Motion {
    /// The way back. What the result did not hold counts as outside.
    pub fn reversed(self) -> Self {
        let way = match self.way {
            Way::Shift(origin, _) => Way::Shift(origin.map(|at| -at), Border::Undefined),
            Way::Warp(..) | Way::PillowAffine(..) => {
                Way::Warp(self.transform().reversed(), Border::Undefined)
            }
            Way::Scale(_) | Way::PillowResize | Way::Mirror(_) => self.way,
        };
        Self {
            from: self.to,
            to: self.from,
            way,
        }
    }

    fn transform(&self) -> Transform {
        let lengths = [
            [self.from.width, self.to.width],
            [self.from.height, self.to.height],
        ];
        let along = |axis: usize| match (&self.way, lengths[axis].map(|len| len as f64)) {
            (Way::Scale(Mapping::Center) | Way::PillowResize, [from, to]) => {
                (to / from, (to / from - 1.0) / 2.0)
            }
            (Way::Scale(Mapping::TopLeft), [from, to]) => (to / from, 0.0),
            (Way::Scale(Mapping::Corners), [from, to]) => {
                ((to - 1.0).max(1.0) / (from - 1.0).max(1.0), 0.0)
            }
            (Way::Shift(origin, _), _) => (1.0, -origin[axis] as f64),
            (Way::Mirror(is_reversed), [from, _]) if is_reversed[axis] => (-1.0, from - 1.0),
            (Way::Mirror(_) | Way::Warp(..) | Way::PillowAffine(..), _) => (1.0, 0.0),
        };
        match (&self.way, along(0), along(1)) {
            (Way::Warp(transform, _), ..) => transform.clone(),
            (Way::PillowAffine(rows, _), ..) => pillow_warp::transform(rows),
            (_, (across, right), (down, below)) => {
                Transform::affine([[across, 0.0, right], [0.0, down, below]])
            }
        }
    }

    /// An image of the size `from`, moved with no blending. `fill` takes the place of a constant border.
    pub fn move_image(
        &self,
        cx: &mut Context,
        image: &Image,
        fill: Border,
    ) -> Result<Image, Problem> {
        let outside = |border: Border| if border.is_filled() { fill } else { border };
        let interpolation = Interpolation::Nearest;
        match self.way {
            Way::Scale(mapping) => Resample {
                mapping,
                ..Resample::standard(interpolation, false, false)
            }
            .apply(cx, image, self.to),
            Way::Shift(origin, border) => {
                Ok(shift::view(cx, image, origin, self.to, outside(border)))
            }
            Way::PillowResize => pillow_warp::resized(cx, image, self.to),
            Way::PillowAffine(rows, border) => {
                pillow_warp::nearest(cx, image, rows, self.to, outside(border))
            }
            Way::Mirror([false, false]) => Ok(image.clone()),
            Way::Mirror(is_reversed) => Ok(shift::mirrored(cx, image, is_reversed)),
            Way::Warp(ref transform, border) => {
                let places = transform.places(cx, self.to)?;
                warp::sample(cx, image, places, interpolation, outside(border), false)
            }
        }
    }
}

/// Points or boxes after each of some motions. A box becomes the upright one around its corners.
pub(crate) fn move_items(
    cx: &mut Context,
    list: ListId,
    motions: &[Motion],
) -> Result<ListId, Problem> {
    let transform = motions
        .iter()
        .map(Motion::transform)
        .reduce(Transform::then)
        .expect("a node has a motion");
    let (is_affine, forward) = (transform.is_affine, transform.reversed().backward(cx)?);
    let mut columns = Columns::of(cx, list);
    let matrix = forward.map(|row| row.map(|entry| columns.setting(cx, entry)));
    let (place, sides) = (columns.named(["x", "y"])?, columns.sides());
    let names = &["x", "y", "width", "height"][..if sides.is_some() { 4 } else { 2 }];
    columns.finish_named(cx, names, true, |e| {
        let matrix = matrix.map(|row| row.map(|entry| e.constant(entry)));
        let place = place.map(|at| e.uniform(at));
        match sides {
            None => moved(&matrix, is_affine, place).to_vec(),
            Some(sides) => moved_box(
                e,
                &matrix,
                is_affine,
                place,
                sides.map(|side| e.uniform(side)),
            )
            .concat(),
        }
    })
}

type Pair<'e> = [Value<'e>; 2];

fn moved<'e>(matrix: &[[Value<'e>; 3]; 3], is_affine: bool, [x, y]: Pair<'e>) -> Pair<'e> {
    let product = |n: usize| x.fma(matrix[n][0], y.fma(matrix[n][1], matrix[n][2]));
    [0, 1].map(|n| {
        if is_affine {
            product(n)
        } else {
            product(n) / product(2)
        }
    })
}

/// Its corner and its sides. The edges of a box lie half a pixel before the centres that a matrix maps.
fn moved_box<'e>(
    e: &'e Emit,
    matrix: &[[Value<'e>; 3]; 3],
    is_affine: bool,
    corner: Pair<'e>,
    sides: Pair<'e>,
) -> [Pair<'e>; 2] {
    let edge = |at: Pair<'e>| moved(matrix, is_affine, at.map(|at| at - 0.5)).map(|at| at + 0.5);
    if is_affine {
        let steps = [0, 1].map(|n| [0, 1].map(|side| matrix[n][side] * sides[side]));
        // A constant comes first in `min`, so that a NaN stays one.
        let least = [0, 1].map(|n| {
            edge(corner)[n] + e.constant(0.0).min(steps[n][0]) + e.constant(0.0).min(steps[n][1])
        });
        return [least, steps.map(|[a, b]| a.abs() + b.abs())];
    }
    let [[left, right], [top, bottom]] = [0, 1].map(|n| [corner[n], corner[n] + sides[n]]);
    let corners = [[left, top], [right, top], [left, bottom], [right, bottom]].map(edge);
    let extreme = |pick: fn(Value<'e>, Value<'e>) -> Value<'e>| {
        [0, 1].map(|n| {
            corners[1..]
                .iter()
                .fold(corners[0][n], |all, at| pick(all, at[n]))
        })
    };
    let (least, greatest) = (extreme(Value::min), extreme(Value::max));
    [least, [0, 1].map(|n| greatest[n] - least[n])]
}
