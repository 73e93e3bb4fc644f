//! Lists as JSON lines and CSV.

mod format;
mod reader;
mod resume;
mod writer;

pub use format::{Label, ListFormat};
pub use reader::ListFile;
pub use writer::{ListWriter, write_list};
