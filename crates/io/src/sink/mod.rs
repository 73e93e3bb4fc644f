//! Where the frames of a stream go: a file each, or one file for all.

mod sequence;
mod template;

pub use sequence::Sequence;
pub use template::Template;
