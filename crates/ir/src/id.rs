//! Typed ids, and the vector that they index.

use std::{fmt, marker::PhantomData, ops};

/// A typed position in an [`IdVec`].
pub trait Id: Copy {
    /// The id at a position.
    fn from_index(index: usize) -> Self;
    /// The position of this id.
    fn index(self) -> usize;
}

/// Declares a type that implements [`Id`], and prints as `prefix` and its number.
#[macro_export]
macro_rules! id {
    ($(#[$doc:meta])* $vis:vis $name:ident, $prefix:literal) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        $vis struct $name(u32);

        impl $crate::Id for $name {
            #[inline]
            fn from_index(index: usize) -> Self {
                Self(u32::try_from(index).expect("limits keep ids within 32 bits"))
            }

            #[inline]
            fn index(self) -> usize {
                self.0 as usize
            }
        }

        impl ::std::fmt::Display for $name {
            fn fmt(&self, f: &mut ::std::fmt::Formatter<'_>) -> ::std::fmt::Result {
                write!(f, concat!($prefix, "{}"), self.0)
            }
        }
    };
}

id!(/** A node of the graph that a program was lowered from. */ pub NodeId, "n");
id!(/** A plane of a program. */ pub PlaneId, "p");
id!(/** The result of an instruction, within one body. */ pub ValueId, "v");
id!(/** A scalar that is given at run time. */ pub UniformId, "u");
id!(/** A row of numbers made on the host. */ pub TableId, "t");
id!(/** A resampling filter made on the host. */ pub TapsId, "f");
id!(/** A list of a program. */ pub ListId, "l");
id!(/** A plane that is carried from one run to the next. */ pub StateId, "s");

/// A vector that only its own kind of id can index.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct IdVec<I, T>(Vec<T>, PhantomData<I>);

impl<I: Id, T> IdVec<I, T> {
    /// An empty vector with room for so many items.
    pub fn with_capacity(items: usize) -> Self {
        Self(Vec::with_capacity(items), PhantomData)
    }

    /// Appends an item and returns its id.
    pub fn push(&mut self, item: T) -> I {
        self.0.push(item);
        I::from_index(self.0.len() - 1)
    }

    /// Removes the last item, whose id the next will get.
    pub fn pop(&mut self) -> Option<T> {
        self.0.pop()
    }

    /// Removes every item, and keeps the memory.
    pub fn clear(&mut self) {
        self.0.clear();
    }

    /// The items, in order.
    pub fn into_values(self) -> Vec<T> {
        self.0
    }

    /// The number of items.
    pub fn len(&self) -> usize {
        self.0.len()
    }

    /// Whether there are no items.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Every id, in order.
    pub fn ids(&self) -> impl DoubleEndedIterator<Item = I> + Clone + use<I, T> {
        (0..self.0.len()).map(I::from_index)
    }

    /// Every item with its id, in order.
    pub fn iter(&self) -> impl DoubleEndedIterator<Item = (I, &T)> + Clone {
        let numbered = self.0.iter().enumerate();
        numbered.map(|(index, item)| (I::from_index(index), item))
    }

    /// Every item, in order.
    pub fn values(&self) -> &[T] {
        &self.0
    }

    /// Every item, in order.
    pub fn values_mut(&mut self) -> &mut [T] {
        &mut self.0
    }

    /// A vector with an entry for each of the same ids.
    pub fn map<U>(&self, f: impl FnMut(&T) -> U) -> IdVec<I, U> {
        self.0.iter().map(f).collect()
    }
}

impl<I, T> Default for IdVec<I, T> {
    fn default() -> Self {
        Self(Vec::new(), PhantomData)
    }
}

impl<I, T: fmt::Debug> fmt::Debug for IdVec<I, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl<I, T> FromIterator<T> for IdVec<I, T> {
    fn from_iter<Items: IntoIterator<Item = T>>(items: Items) -> Self {
        Self(items.into_iter().collect(), PhantomData)
    }
}

impl<I: Id, T> ops::Index<I> for IdVec<I, T> {
    type Output = T;

    fn index(&self, id: I) -> &T {
        &self.0[id.index()]
    }
}

impl<I: Id, T> ops::IndexMut<I> for IdVec<I, T> {
    fn index_mut(&mut self, id: I) -> &mut T {
        &mut self.0[id.index()]
    }
}
