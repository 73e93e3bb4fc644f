//! What an operator works with while it is lowered: the results of other nodes, and the program so far.

mod budget;
mod context;
mod data;
mod motion;
mod setting;
mod valid;

pub(crate) use context::{Context, Feedback};
pub(crate) use data::{Data, Image, Results};
pub(crate) use motion::{Entry, Mapping, Motion, Transform, Way};
pub(crate) use setting::{Setting, read_value};
pub(crate) use valid::Masks;
pub use valid::ValidRegion;
