//! Video: the frames themselves, and the ways that they arrive and leave.

mod clock;
mod codec;
mod complaints;
pub mod decoder;
pub mod encoder;
pub mod ffmpeg;
mod layout;
mod log;
mod matroska;
mod packing;
mod ratios;
mod stored;
pub mod y4m;

pub(crate) use clock::Clock;
pub use codec::{Encoding, Preset};
pub(crate) use layout::Layout;
pub use layout::RawFormat;
pub use ratios::{PixelAspect, Rate};

/// How video is written.
#[derive(Clone, Debug, Default)]
pub struct VideoOptions {
    /// The rate of frames that have no times. For those that have, it is their usual rate.
    pub rate: Rate,
    /// The shape of a pixel.
    pub pixel_aspect: PixelAspect,
    /// The codec and its settings.
    pub encoding: Encoding,
}
