//! Frames to time on: photographs tiled to size, with seeded noise so that nothing is flat.
//!
//! They lie in huge pages, as those of a stream do, and as NumPy gives the peers theirs.

use anyhow::Result;
use fastrand::Rng;
use pixgraph::{Shape, Tensor, read_image};
use pixgraph_cpu::image_zeros;

use crate::settings::repository_file;

/// 3840 x 2160, grey.
pub const GREY_4K: Shape = Shape::new(3840, 2160, 1);
/// 1920 x 1080, grey.
pub const GREY_1080: Shape = Shape::new(1920, 1080, 1);
/// 1920 x 1080, in colour.
pub const RGB_1080: Shape = Shape::new(1920, 1080, 3);

const NOISE_LEVELS: i8 = 3;
/// How far the middle of each tile moves from one frame to the next.
const MOTION_PIXELS: usize = 12;

/// Frame `number` of a U8 scene in which the middle of each tile moves.
pub fn photo(shape: Shape, number: usize) -> Result<Tensor> {
    let file = match shape.channels() {
        1 => "graphs/samples/before.png",
        _ => "graphs/samples/coffee.jpg",
    };
    let tile = read_image(repository_file(file)?)?.into_tensor();
    let (size, pixels) = (tile.shape(), tile.bytes());
    let in_middle = |at: usize, length: usize| (length / 3..2 * length / 3).contains(&at);
    let mut frame = image_zeros(tile.element(), shape)?;
    let mut noise = Rng::with_seed(number as u64);
    let rows = (frame.bytes_mut()).chunks_mut(shape.width() * shape.channels());
    for (row, y) in rows.zip((0..size.height()).cycle()) {
        let columns = (0..size.width()).cycle();
        for (pixel, mut x) in row.chunks_mut(shape.channels()).zip(columns) {
            if in_middle(x, size.width()) && in_middle(y, size.height()) {
                x += number * MOTION_PIXELS;
            }
            let source = &pixels[(y * size.width() + x) * size.channels()..][..size.channels()];
            for (sample, source) in pixel.iter_mut().zip(source.iter().cycle()) {
                *sample = source.saturating_add_signed(noise.i8(-NOISE_LEVELS..=NOISE_LEVELS));
            }
        }
    }
    Ok(frame)
}

/// The first `count` frames of that scene.
pub fn photos(shape: Shape, count: usize) -> Result<Vec<Tensor>> {
    (0..count).map(|number| photo(shape, number)).collect()
}

/// A U16 frame of round spots, one to about 2,100 pixels, on a faint photograph.
pub fn micrograph(shape: Shape) -> Result<Tensor> {
    const RADIUS: usize = 8;
    const SIGMA: f32 = 2.0;
    let (width, height) = (shape.width(), shape.height());
    let background = photo(shape, 0)?;
    let background = background.bytes().iter();
    let mut samples: Vec<u16> = background.map(|&v| 1000 + 2 * u16::from(v)).collect();
    let mut rng = Rng::with_seed(0);
    for _ in 0..width * height / 2100 {
        let left = rng.usize(..width - 2 * RADIUS);
        let top = rng.usize(..height - 2 * RADIUS);
        let peak = f32::from(rng.u16(6000..20_000));
        for (y, x) in (0..=2 * RADIUS).flat_map(|y| (0..=2 * RADIUS).map(move |x| (y, x))) {
            let squared = (x.abs_diff(RADIUS).pow(2) + y.abs_diff(RADIUS).pow(2)) as f32;
            let light = peak * (-squared / (2.0 * SIGMA * SIGMA)).exp();
            let sample = &mut samples[(top + y) * width + left + x];
            *sample = sample.saturating_add(light as u16);
        }
    }
    stacked(&Tensor::from_vec(samples, shape)?, 1)
}

/// `batch` copies of a frame, each in memory of its own.
pub fn stacked(frame: &Tensor, batch: usize) -> Result<Tensor> {
    let shape = if batch == 1 {
        frame.shape()
    } else {
        frame.shape().with_batch(batch)
    };
    let mut stack = image_zeros(frame.element(), shape)?;
    for picture in stack.bytes_mut().chunks_mut(frame.bytes().len()) {
        picture.copy_from_slice(frame.bytes());
    }
    Ok(stack)
}
