//! The types of fields: how each is read from a tree, and what `lower` then gets.

mod border;
mod inputs;
mod numbers;
mod reader;
mod scope;
mod size;
mod value;

pub use border::Border;
pub(crate) use border::Outside;
pub(crate) use inputs::{Anything, Branches, Images, Items, Later, Levels, Mover, NamedImages};
pub(crate) use numbers::{
    Count, Float, Floats, Kernel, Matrix, Natural, Positive, Rectangle, When, Window,
};
use pixgraph_ir::Element;
pub(crate) use reader::{DefaultValue, FieldReader};
pub(crate) use scope::Scope;
pub(crate) use size::Sides;
pub use size::Size;
pub(crate) use value::{
    Amount, FloatOrValue, FloatsOrValue, MatrixOfValues, NaturalOrValue, NumberOrValue,
};

use crate::{
    error::Mistake,
    schema::{FieldKind, FieldType},
    syntax::Tree,
};

/// A value, or why there is none. With no mistake, the cause lies in another node.
pub(crate) type Read<T> = Result<T, Option<Mistake>>;

/// A type that `operator!` takes for a field.
pub(crate) trait Field {
    /// What `lower` gets.
    type Plain;
    const TYPE: FieldType;

    fn read(tree: &Tree, scope: &Scope) -> Read<Self::Plain>;
}

/// A field that a builder sets from one value.
pub(crate) trait Written {
    type Given;

    fn tree(given: Self::Given) -> Tree;
}

impl Field for bool {
    type Plain = Self;
    const TYPE: FieldType = FieldType::new(FieldKind::Bool, "`true` or `false`");

    fn read(tree: &Tree, scope: &Scope) -> Read<Self> {
        tree.as_bool()
            .map_or_else(|| scope.refuse(tree, Self::TYPE.name), Ok)
    }
}

impl Written for bool {
    type Given = Self;

    fn tree(given: Self) -> Tree {
        Tree::word(&given.to_string())
    }
}

choice_field!(Element {
    U8: "",
    I8: "",
    U16: "",
    I16: "",
    U32: "",
    I32: "",
    U64: "",
    I64: "",
    F16: "",
    F32: "",
});
