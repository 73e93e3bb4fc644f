//! A pipeline file to a [`Graph`](crate::Graph), and back.

mod entries;
mod read;
mod write;

pub(crate) use read::{read, read_lone_node};
pub(crate) use write::write;
