//! Random images that keep operators busy: noise, shapes with ties, and each type's extremes.

use fastrand::Rng;
use pixgraph::{Element, Shape, Tensor};
use pixgraph_ir::{Range, Scalar};

#[derive(Clone, Copy)]
enum Texture {
    /// Any bits.
    Noise,
    /// Values from 0 to 255, for which the samples' thresholds are made.
    Grain,
    /// Flat blocks, which have corners, ties and connected sets.
    Blocks,
    /// Zeros, with a few bright pixels.
    Stars,
}

const FLOAT_EXTREMES: [f32; 12] = [
    f32::NAN,
    f32::INFINITY,
    f32::NEG_INFINITY,
    -0.0,
    0.0,
    f32::MAX,
    f32::MIN,
    // Denormal in F32, then in F16.
    1e-45,
    -3e-39,
    6e-8,
    65504.0,
    2.5,
];

/// An image whose texture is drawn too. With `extremes`, it may hold NaN, infinities and denormals.
pub fn random_image(seed: u64, element: Element, shape: Shape, extremes: bool) -> Tensor {
    use Texture::*;
    let mut rng = Rng::with_seed(seed);
    let texture = [Noise, Grain, Grain, Blocks, Blocks, Stars][rng.usize(..6)];
    let (block, extremes) = (rng.usize(2..9), extremes && rng.bool());
    let mut image = Tensor::zeros(element, shape).expect("test images fit in memory");
    for (index, bytes) in image.bytes_mut().chunks_mut(element.size()).enumerate() {
        let (pixel, channel) = (index / shape.channels(), index % shape.channels());
        let (x, y) = (pixel % shape.width(), pixel / shape.width());
        let cell = ((y / block) << 32 | (x / block) << 2 | channel) as u64;
        let value = match texture {
            _ if extremes && rng.u8(..40) == 0 => extreme(&mut rng, element),
            Noise if element.is_float() && !extremes => Scalar::nearest(rng.f64() - 0.5, element),
            Noise => Scalar::load(element, &rng.u64(..).to_le_bytes()),
            Grain => Scalar::nearest(rng.f64() * 255.0, element),
            Blocks => Scalar::nearest(level(seed ^ cell, element), element),
            Stars if rng.u8(..12) == 0 => Scalar::nearest(rng.f64() * 255.0, element),
            Stars => Scalar::nearest(0.0, element),
        };
        value.store(element, bytes);
    }
    image
}

/// One of a few levels, so that neighbours are often equal.
fn level(seed: u64, element: Element) -> f64 {
    let lowest = if element.is_signed() { -100.0 } else { 0.0 };
    [lowest, 0.0, 0.0, 31.0, 100.0, 101.0, 255.0][Rng::with_seed(seed).usize(..7)]
}

fn extreme(rng: &mut Rng, element: Element) -> Scalar {
    if element.is_float() {
        return Scalar::nearest(
            FLOAT_EXTREMES[rng.usize(..FLOAT_EXTREMES.len())].into(),
            element,
        );
    }
    let Range { min, max } = Range::of(element);
    Scalar::Int([min, min + 1, max / 2 + 1, max - 1, max][rng.usize(..5)])
}
