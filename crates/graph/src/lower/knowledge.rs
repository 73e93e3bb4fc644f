//! What is real, and what is made up, in a check with no data.

use crate::Problem;

/// Which facts about an input, or about all the inputs that a node depends on, are real.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Knowledge {
    pub element: bool,
    pub channels: bool,
    pub size: bool,
}

impl Knowledge {
    pub const EVERYTHING: Self = Self {
        element: true,
        channels: true,
        size: true,
    };

    pub fn and(self, other: Self) -> Self {
        Self {
            element: self.element && other.element,
            channels: self.channels && other.channels,
            size: self.size && other.size,
        }
    }

    /// Whether `problem` would arise whatever the facts that were made up are.
    pub fn proves(self, problem: &Problem) -> bool {
        match problem {
            // `program_bytes` counts as proved: the walk ends there, and the rest would go unchecked.
            Problem::WrongSize { .. }
            | Problem::Limit {
                limit: "pixels", ..
            } => self.size,
            Problem::WrongElement { .. } | Problem::MixedElements { .. } => self.element,
            Problem::WrongChannels { .. } => self.channels,
            Problem::WrongType { .. } => self.element && self.channels,
            _ => true,
        }
    }
}
