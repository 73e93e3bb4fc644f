//! The `size` field of scalings and warps.

use pixgraph_ir::Extent;

use super::{Count, Field, Positive, Read, Scope, Written, inputs::SizeOf};
use crate::{
    Numeric, Problem,
    emit::Context,
    schema::FieldType,
    syntax::{Tree, same_word},
};

/// The size of the result of a scaling or a warp. Each number may be a parameter, as `"$name"`.
#[derive(Clone, Debug, PartialEq)]
pub struct Size(Tree);

impl Size {
    /// These sides.
    pub fn exact(width: impl Into<Numeric>, height: impl Into<Numeric>) -> Self {
        let sides = [("width", width.into().tree), ("height", height.into().tree)];
        Self(Tree::record("Exact", sides))
    }

    /// Each side times this, rounded half to even, and at least 1.
    pub fn factor(factor: impl Into<Numeric>) -> Self {
        Self(Tree::tuple("Factor", [factor.into().tree]))
    }

    /// The shorter side is this, and the longer keeps the ratio, rounded down.
    pub fn shorter_side(length: impl Into<Numeric>) -> Self {
        Self(Tree::tuple("ShorterSide", [length.into().tree]))
    }

    /// The longer side is this, and the shorter keeps the ratio, rounded down, and at least 1.
    pub fn longer_side(length: impl Into<Numeric>) -> Self {
        Self(Tree::tuple("LongerSide", [length.into().tree]))
    }

    /// The sides of this input, node or port. It is not computed for that.
    pub fn like(node: impl Into<String>) -> Self {
        Self(Tree::tuple("Like", [Tree::text(node)]))
    }

    /// What stands in the brackets, if `size` is a `Like`.
    pub(crate) fn model(size: &Tree) -> Option<&Tree> {
        let (name, entries) = size.as_record()?;
        same_word(name, "Like").then_some(&entries.first()?.value)
    }
}

/// A [`Size`] whose parameters, and the node that it names, have their values.
#[derive(Clone, Copy)]
pub(crate) enum Sides {
    Exact { width: usize, height: usize },
    Factor(f64),
    ShorterSide(usize),
    LongerSide(usize),
}

impl Sides {
    pub fn of(self, from: Extent, cx: &Context) -> Result<Extent, Problem> {
        let side = |len: usize| match self {
            Self::Factor(factor) => ((len as f64 * factor).round_ties_even() as usize).max(1),
            Self::ShorterSide(short) => len.saturating_mul(short) / from.width.min(from.height),
            Self::LongerSide(long) => {
                (len.saturating_mul(long) / from.width.max(from.height)).max(1)
            }
            Self::Exact { .. } => len,
        };
        match self {
            Self::Exact { width, height } => cx.extent(width, height),
            _ => cx.extent(side(from.width), side(from.height)),
        }
    }
}

impl Field for Size {
    type Plain = Sides;
    const TYPE: FieldType = FieldType::choice(
        "Size",
        &[
            ("Exact(width, height)", "These sides."),
            (
                "Factor(factor)",
                "Each side times this, rounded half to even, and at least 1.",
            ),
            (
                "ShorterSide(length)",
                "The longer side keeps the ratio, rounded down.",
            ),
            (
                "LongerSide(length)",
                "The shorter side keeps the ratio, rounded down, and at least 1.",
            ),
            (
                "Like(node)",
                "The sides of the input, node or port of this name, which is not computed for that.",
            ),
        ],
    );

    fn read(tree: &Tree, scope: &Scope) -> Read<Sides> {
        Ok(match scope.variant(tree, Self::TYPE)? {
            (_, [Some(width), Some(height)]) => Sides::Exact {
                width: Count::read(width, scope)?,
                height: Count::read(height, scope)?,
            },
            (1, [Some(factor), _]) => Sides::Factor(Positive::read(factor, scope)?),
            (2, [Some(length), _]) => Sides::ShorterSide(Count::read(length, scope)?),
            (3, [Some(length), _]) => Sides::LongerSide(Count::read(length, scope)?),
            (_, [Some(node), _]) => {
                let Extent { width, height } = SizeOf::read(node, scope)?;
                Sides::Exact { width, height }
            }
            (_, [None, _]) => unreachable!("every size holds a value"),
        })
    }
}

impl Written for Size {
    type Given = Self;

    fn tree(size: Self) -> Tree {
        size.0
    }
}
