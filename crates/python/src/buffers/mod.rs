//! Memory that crosses between Python and Rust with no copy. All of the crate's `unsafe` is here.

pub mod arrow;
pub mod dlpack;
mod exported;
mod lent;
mod target;

pub use exported::Exported;
pub use lent::{Lent, shape_error, shape_of};
pub use target::Target;
