//! What the pictures of a plane or a list are.

use crate::ListId;

/// The pictures that a plane or a list has.
///
/// The axes of a program form a tree, with `Joined` at its root. Each picture has one *owner* on every axis above its
/// own, as a crop has its frame, and may read that owner's planes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum BatchAxis {
    /// One picture for the whole batch.
    Joined,
    /// Those of the inputs.
    #[default]
    Given,
    /// One for each item of a list. How many there are is known only during the run.
    Items(ListId),
}

impl BatchAxis {
    /// Whether the number of its pictures is known only during the run.
    pub fn is_of_items(self) -> bool {
        matches!(self, Self::Items(_))
    }
}
