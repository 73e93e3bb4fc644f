//! A frame of a stream, between its loading and its run.

use super::order::Ticket;
use crate::Frame;

/// A frame that is ready to run.
pub(super) struct Loaded<'a> {
    pub ticket: Ticket<'a>,
    pub inputs: Vec<Frame>,
    pub index: Index,
}

/// The index of a frame's first picture among all items.
#[derive(Clone, Copy)]
pub enum Index {
    /// It is known.
    First(u64),
    /// So many frames come before it, which are taken to have as many pictures each.
    OfFrame(u64),
}
