//! The things that can be wrong with a graph, without their places.

use std::fmt::Display;

use pixgraph_ir::Element;

use crate::{
    advice::{common_type, conversion, nearest},
    wording::{one_of, shortened},
};

/// What is wrong, and what would work.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
#[expect(missing_docs, reason = "each message shows what its fields hold")]
pub enum Problem {
    /// The file cannot be read.
    #[error("cannot read the pipeline file: {cause}")]
    Unreadable { cause: String },
    /// The text is not well formed.
    #[error("{message}")]
    Syntax { message: String },
    /// The file is for a later release.
    #[error(
        "the file is of version {found}, but this pixgraph reads only version 1; upgrade pixgraph"
    )]
    NewerVersion { found: i128 },
    /// A name stands for nothing.
    #[error("unknown {what} `{name}`{hint}")]
    Unknown {
        what: &'static str,
        name: String,
        hint: String,
    },
    /// A name is used twice.
    #[error("the {what} `{name}` appears twice; remove or rename one")]
    Repeated { what: &'static str, name: String },
    /// A field that has no default is left out.
    #[error("`{owner}` needs the field `{field}`: {wanted}")]
    MissingField {
        owner: &'static str,
        field: &'static str,
        wanted: String,
    },
    /// A value is not one that its place takes.
    #[error("{place} is {found}, but must be {wanted}")]
    WrongValue {
        place: String,
        found: String,
        wanted: String,
    },
    /// Fields that are each right cannot go together.
    #[error("{message}")]
    Conflict { message: String },
    /// Nodes read each other.
    #[error(
        "these nodes read each other in a cycle: {nodes}; only `Previous` with a `first` can close one"
    )]
    Cycle { nodes: String },
    /// An operator does not take this element type.
    #[error(
        "the input is {found}, but must be {}; {}",
        one_of(wanted),
        conversion(*found, wanted)
    )]
    WrongElement {
        found: Element,
        wanted: &'static [Element],
    },
    /// Two inputs of a node differ in their element types.
    #[error("`{}` is {} and `{}` is {}, but they must have one type; {}", fields[0], found[0], fields[1], found[1], common_type(fields, *found))]
    MixedElements {
        fields: [String; 2],
        found: [Element; 2],
    },
    /// The channels of the data do not suit the node, or each other.
    #[error("{message}")]
    WrongChannels { message: String },
    /// The data does not suit the node in some other way that has nothing to do with its size.
    #[error("{message}")]
    WrongType { message: String },
    /// The sizes of the data do not suit the node, or each other.
    #[error("{message}")]
    WrongSize { message: String },
    /// Something is past one of the [`Limits`](crate::Limits).
    #[error("{what} is {found}, but the limit `{limit}` is {most}")]
    Limit {
        what: &'static str,
        found: usize,
        limit: &'static str,
        most: usize,
    },
    /// The graph cannot be run on one chunk of an image at a time.
    #[error("the graph cannot be cut into chunks: {reason}")]
    NotChunkable { reason: String },
}

impl Problem {
    pub(crate) fn syntax(message: impl Display) -> Self {
        Self::Syntax {
            message: message.to_string(),
        }
    }

    pub(crate) fn conflict(message: impl Display) -> Self {
        Self::Conflict {
            message: message.to_string(),
        }
    }

    pub(crate) fn wrong_type(message: impl Display) -> Self {
        Self::WrongType {
            message: message.to_string(),
        }
    }

    pub(crate) fn wrong_channels(message: impl Display) -> Self {
        Self::WrongChannels {
            message: message.to_string(),
        }
    }

    pub(crate) fn wrong_size(message: impl Display) -> Self {
        Self::WrongSize {
            message: message.to_string(),
        }
    }

    pub(crate) fn wrong(place: impl Display, found: impl Display, wanted: impl Display) -> Self {
        Self::WrongValue {
            place: place.to_string(),
            found: shortened(&found.to_string()),
            wanted: wanted.to_string(),
        }
    }

    pub(crate) fn repeated(what: &'static str, name: &str) -> Self {
        Self::Repeated {
            what,
            name: shortened(name),
        }
    }

    /// A name that is none of `known`. The message suggests the nearest, or lists a few.
    #[doc(hidden)]
    pub fn unknown<'a>(
        what: &'static str,
        name: &str,
        known: impl IntoIterator<Item = &'a str>,
    ) -> Self {
        let known: Vec<&str> = known.into_iter().collect();
        let name = shortened(name);
        let hint = match nearest(&name, &known) {
            Some(near) => format!("; did you mean `{}`?", shortened(near)),
            None if known.is_empty() => "; there are none".to_owned(),
            None if known.len() > 12 => String::new(),
            None => {
                let quoted = known.iter().map(|name| format!("`{}`", shortened(name)));
                format!("; use {}", one_of(&quoted.collect::<Vec<_>>()))
            }
        };
        Self::Unknown { what, name, hint }
    }
}
