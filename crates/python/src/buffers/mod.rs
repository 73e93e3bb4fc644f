//! Memory that crosses between Python and Rust with no copy. All of the crate's `unsafe` is here.

pub mod arrow;
mod axes;
pub mod dlpack;
mod exported;
mod lent;
mod target;

pub use axes::shape_error;
pub use exported::Exported;
pub use lent::Lent;
pub use target::Target;
