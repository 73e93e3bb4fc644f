//! Those who are timed.

pub mod floor;
pub mod ours;
pub mod python;
pub mod resident;
#[cfg(feature = "fast_image_resize")]
pub mod resizer;
