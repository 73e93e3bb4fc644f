//! Typed, shaped samples: owned, or lent by the caller.

mod device;
mod error;
mod memory;
mod owned;
mod shape;
mod strides;
mod view;
mod view_mut;

pub use device::{DeviceBytes, DeviceItems};
pub use error::TensorError;
pub use memory::{AlignedBytes, Memory};
pub use owned::Tensor;
pub use shape::{MAX_CHANNELS, MAX_INTERLEAVED, Shape};
pub use view::View;
pub use view_mut::ViewMut;
