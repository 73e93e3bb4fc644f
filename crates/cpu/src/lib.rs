//! The SIMD CPU back end, and the plain interpreter that every back end is held to.
//!
//! **Internal to pixgraph.** Depend on the `pixgraph` crate; this one changes without notice.

mod reference;

pub use reference::Reference;
