//! Lists as JSON lines and CSV.

mod format;
mod resume;
mod writer;

pub use format::{Label, ListFormat};
pub use writer::{ListWriter, write_list};
