//! A pipeline file to a [`Graph`](crate::Graph), and back.

mod deserialize;
mod entries;
mod read;
mod uses;
mod write;

pub(crate) use read::{load, parse, read_lone_node};
pub(crate) use write::{Form, write};
