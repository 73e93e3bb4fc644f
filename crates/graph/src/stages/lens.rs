//! How a lens bends rays, in OpenCV's two models. A ray is its `x` and `y` over its depth.

use pixgraph_ir::{Emit, Value};

use crate::formula::math;

choice! {
    /// How a lens bends rays.
    LensModel {
        /// That of OpenCV's `calibrateCamera`: `k1, k2, p1, p2, k3, k4, k5, k6`.
        Pinhole,
        /// That of OpenCV's `fisheye`: `k1, k2, k3, k4`.
        Fisheye,
    }
}

/// Iterations that find the ray of a place. They leave under a hundredth of a pixel with usual lenses.
const STEPS: usize = 12;

/// A model with its coefficients, of which a pinhole has eight and a fisheye four.
pub(crate) struct Lens<'e>(pub LensModel, pub [Value<'e>; 8]);

/// 1, plus each coefficient times the next power of `x`.
fn series<'e>(x: Value<'e>, coefficients: &[Value<'e>]) -> Value<'e> {
    let sum = coefficients
        .iter()
        .rev()
        .copied()
        .reduce(|sum, next| sum.fma(x, next));
    sum.expect("a series has terms").fma(x, 1.0)
}

impl<'e> Lens<'e> {
    /// A pinhole's radial gain, and its tangential shift.
    fn gain_and_shift(&self, [x, y]: [Value<'e>; 2]) -> (Value<'e>, [Value<'e>; 2]) {
        let ([k1, k2, p1, p2, k3, k4, k5, k6], square, both) =
            (self.1, x.fma(x, y * y), x * y * 2.0);
        let shift = [
            p1.fma(both, p2 * (x * x).fma(2.0, square)),
            p2.fma(both, p1 * (y * y).fma(2.0, square)),
        ];
        (
            series(square, &[k1, k2, k3]) / series(square, &[k4, k5, k6]),
            shift,
        )
    }

    /// Where the lens puts a ray.
    pub fn distort(&self, e: &'e Emit, ray @ [x, y]: [Value<'e>; 2]) -> [Value<'e>; 2] {
        if self.0 == LensModel::Pinhole {
            let (gain, shift) = self.gain_and_shift(ray);
            return [0, 1].map(|n| ray[n].fma(gain, shift[n]));
        }
        let radius = x.fma(x, y * y).sqrt();
        let angle = math::atan2(e, radius, e.constant(1.0));
        let gain = radius
            .greater(0.0)
            .select(angle * series(angle * angle, &self.1[..4]) / radius, 1.0);
        ray.map(|it| it * gain)
    }

    /// The ray that the lens puts at a place.
    pub fn undistort(&self, e: &'e Emit, place @ [x, y]: [Value<'e>; 2]) -> [Value<'e>; 2] {
        if self.0 == LensModel::Pinhole {
            return (0..STEPS).fold(place, |ray, _| {
                let (gain, shift) = self.gain_and_shift(ray);
                [0, 1].map(|n| (place[n] - shift[n]) / gain)
            });
        }
        let radius = x.fma(x, y * y).sqrt();
        let slopes = [(0, 3.0), (1, 5.0), (2, 7.0), (3, 9.0)].map(|(n, power)| self.1[n] * power);
        let newton = |angle: Value<'e>, _| {
            angle
                - (angle * series(angle * angle, &self.1[..4]) - radius)
                    / series(angle * angle, &slopes)
        };
        let angle = (0..STEPS / 2).fold(radius, newton);
        let gain = radius.greater(0.0).select(
            math::sine(e, angle, 0.0) / math::sine(e, angle, 1.0) / radius,
            1.0,
        );
        place.map(|it| it * gain)
    }
}
