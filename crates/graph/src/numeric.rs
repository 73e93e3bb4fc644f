//! What a builder takes for a numeric field.

use std::iter;

use crate::{Number, syntax::Tree};

/// What a numeric field of a node takes: any number, or `"$name"` for a parameter.
///
/// It can also stand for a whole list or matrix: `WarpAffine::new("photo", Numeric::from("$m"))`.
#[derive(Clone, Debug, PartialEq)]
pub struct Numeric {
    pub(crate) tree: Tree,
    /// True if it was given in place of a list, and not as an entry of one.
    is_whole_list: bool,
}

impl Numeric {
    fn new(tree: Tree) -> Self {
        let is_whole_list = false;
        Self {
            tree,
            is_whole_list,
        }
    }

    /// What a builder was given for a list: its entries, or one value in place of them all.
    pub(crate) fn list(entries: impl Iterator<Item = Self>) -> Self {
        match Vec::from_iter(entries).as_slice() {
            [only] if only.is_whole_list => only.clone(),
            entries => Self::new(Tree::list(entries.iter().map(|entry| entry.tree.clone()))),
        }
    }
}

/// Lets a builder take one parameter where it takes a list or a matrix.
impl IntoIterator for Numeric {
    type Item = Self;
    type IntoIter = iter::Once<Self>;

    fn into_iter(mut self) -> Self::IntoIter {
        self.is_whole_list = true;
        iter::once(self)
    }
}

impl From<&str> for Numeric {
    fn from(param: &str) -> Self {
        Self::new(Tree::text(param))
    }
}

impl From<String> for Numeric {
    fn from(param: String) -> Self {
        Self::new(Tree::text(param))
    }
}

/// The width and the height of a window.
impl<T: Into<Self>> From<[T; 2]> for Numeric {
    fn from(sides: [T; 2]) -> Self {
        Self::new(Tree::list(sides.map(|side| side.into().tree)))
    }
}

impl From<Number> for Numeric {
    fn from(number: Number) -> Self {
        Self::new(Tree::number(number))
    }
}

macro_rules! from_numbers {
    ($($ty:ty),+) => {$(
        impl From<$ty> for Numeric {
            fn from(value: $ty) -> Self {
                Number::from(value).into()
            }
        }
    )+};
}

from_numbers!(u8, i8, u16, i16, u32, i32, u64, i64, usize, i128, f32, f64);
