//! Those who are timed.

pub mod floor;
pub mod ours;
pub mod python;
#[cfg(feature = "fast_image_resize")]
pub mod resizer;
