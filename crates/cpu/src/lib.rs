//! The SIMD CPU back end, and the plain interpreter that every back end is held to.
//!
//! **Internal to pixgraph.** Depend on the `pixgraph` crate; this one changes without notice.

mod backend;
mod collectives;
mod elements;
mod floats;
mod group;
mod isa;
mod kernel;
mod lanes;
mod memory;
mod pages;
mod place;
mod pool;
mod reference;
mod routines;
#[cfg(target_arch = "x86_64")]
mod x86;

pub use backend::Cpu;
pub use floats::FloatMode;
pub use isa::Isa;
pub use pages::{image_memory, image_zeros};
pub use reference::Reference;
