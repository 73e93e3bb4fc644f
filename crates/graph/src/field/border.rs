//! The `border` field that many operators share.

use pixgraph_ir::{self as ir, Element, Scalar};

use super::{Field, Read, Scope, Written};
use crate::{Numeric, schema::FieldType, syntax::Tree};

/// What a node sees outside its input.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Border {
    /// One value: see [`Border::constant`].
    #[non_exhaustive]
    Constant(Numeric),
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
    /// One value or a parameter, rounded and saturated to the input's type.
    pub fn constant(value: impl Into<Numeric>) -> Self {
        Self::Constant(value.into())
    }
}

/// A [`Border`] whose parameter has its value.
#[derive(Clone, Copy)]
pub(crate) enum Outside {
    Constant(f64),
    /// Any other border, which is the same for every element type.
    Rule(ir::Border),
}

impl Outside {
    /// The border of a plane of `element`.
    pub fn of(self, element: Element) -> ir::Border {
        match self {
            Self::Constant(value) => ir::Border::Constant(Scalar::nearest(value, element)),
            Self::Rule(border) => border,
        }
    }
}

impl Field for Border {
    type Plain = Outside;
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

    fn read(tree: &Tree, scope: &Scope) -> Read<Outside> {
        use ir::Border::*;
        match scope.variant(tree, Self::TYPE)? {
            (_, [Some(value)]) => {
                scope.number(value, "a number", |n| Some(Outside::Constant(n.to_f64())))
            }
            (index, _) => Ok(Outside::Rule(
                [Replicate, Reflect, Reflect101, Wrap, Undefined][index - 1],
            )),
        }
    }
}

impl Written for Border {
    type Given = Self;

    fn tree(border: Self) -> Tree {
        match border {
            Self::Constant(value) => Tree::tuple("Constant", [value.tree]),
            bare => Tree::word(&format!("{bare:?}")),
        }
    }
}
