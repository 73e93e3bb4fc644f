//! The `border` field that many operators share.

use pixgraph_ir::{self as ir, Element, Scalar};

use crate::{
    Number,
    catalogue::FieldType,
    field::{Field, Read, Scope, Written},
    syntax::Tree,
};

/// What a node sees outside its input.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Border {
    /// One value, rounded and saturated to the input's type.
    Constant(f64),
    /// `aaa|abc`
    Replicate,
    /// `cba|abc`
    Reflect,
    /// `dcb|abcd`
    Reflect101,
    /// `abc|abc`
    Wrap,
    /// A result that needs a value from outside is 0.
    Undefined,
}

impl Border {
    /// The border of a plane of `element`.
    pub(crate) fn of(self, element: Element) -> ir::Border {
        match self {
            Self::Constant(value) => ir::Border::Constant(Scalar::nearest(value, element)),
            Self::Replicate => ir::Border::Replicate,
            Self::Reflect => ir::Border::Reflect,
            Self::Reflect101 => ir::Border::Reflect101,
            Self::Wrap => ir::Border::Wrap,
            Self::Undefined => ir::Border::Undefined,
        }
    }
}

impl Field for Border {
    type Plain = Self;
    const TYPE: FieldType = FieldType::choice(
        "Border",
        &[
            (
                "Constant(value)",
                "One value, rounded and saturated to the input's type.",
            ),
            ("Replicate", "`aaa|abc`"),
            ("Reflect", "`cba|abc`"),
            ("Reflect101", "`dcb|abcd`"),
            ("Wrap", "`abc|abc`"),
            (
                "Undefined",
                "A result that needs a value from outside is 0.",
            ),
        ],
    );

    fn read(tree: &Tree, scope: &Scope) -> Read<Self> {
        use Border::*;
        match scope.variant(tree, Self::TYPE)? {
            (_, [Some(value)]) => {
                scope.number(value, "a number", |n: Number| Some(Constant(n.to_f64())))
            }
            (index, _) => Ok([Replicate, Reflect, Reflect101, Wrap, Undefined][index - 1]),
        }
    }
}

impl Written for Border {
    type Given = Self;

    fn tree(border: Self) -> Tree {
        match border {
            Self::Constant(value) => Tree::record("Constant", [("", Tree::number(value))]),
            bare => Tree::word(&format!("{bare:?}")),
        }
    }
}
