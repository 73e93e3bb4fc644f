//! The columns of a list.

use std::hash::Hash;

use foldhash::HashSet;

use crate::ForkSafeMutex;

/// The kind of number in a column of a [`List`](crate::List).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ColumnType {
    /// A whole number.
    Int,
    /// A number that is exact in F32.
    F32,
    /// Any number.
    F64,
}

/// The name and type of one field of the items of a [`List`](crate::List).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Column {
    name: &'static str,
    ty: ColumnType,
}

impl Column {
    /// The field's name, such as `x` or `score`.
    pub fn name(&self) -> &'static str {
        self.name
    }

    /// The kind of number in it.
    pub fn ty(&self) -> ColumnType {
        self.ty
    }
}

/// For pixgraph's own crates. A name that a user chose must live as long as those in the source, so each is kept
/// once, for the life of the process.
#[doc(hidden)]
impl Column {
    /// The most columns of a list.
    pub const MOST: usize = 256;

    pub const fn new(name: &'static str, ty: ColumnType) -> Self {
        Self { name, ty }
    }

    pub fn named(name: &str, ty: ColumnType) -> Self {
        static NAMES: Interned<str> = ForkSafeMutex::new(None);
        Self::new(intern(&NAMES, name), ty)
    }

    pub fn interned(columns: &[Self]) -> &'static [Self] {
        static TABLES: Interned<[Column]> = ForkSafeMutex::new(None);
        intern(&TABLES, columns)
    }

    /// Whether a formula can spell this name. Such a name also needs no quoting in a file.
    pub fn is_name(name: &str) -> bool {
        name.len() <= 64
            && name.starts_with(|letter: char| !letter.is_ascii_digit())
            && name
                .chars()
                .all(|letter| letter.is_alphanumeric() || letter == '_')
    }
}

type Interned<T> = ForkSafeMutex<Option<HashSet<&'static T>>>;

fn intern<T: ?Sized + Eq + Hash>(known: &Interned<T>, wanted: &T) -> &'static T
where
    Box<T>: for<'a> From<&'a T>,
{
    let mut known = known.lock();
    let known = known.get_or_insert_default();
    known.get(wanted).copied().unwrap_or_else(|| {
        let kept: &T = Box::leak(wanted.into());
        known.insert(kept);
        kept
    })
}

impl ColumnType {
    /// What such a column makes of a number. An `Int` takes the nearest within 2^53, and 0 for NaN.
    #[doc(hidden)]
    pub fn hold(self, number: f64) -> f64 {
        match self {
            Self::Int => (number.round_ties_even() as i64).clamp(-1 << 53, 1 << 53) as f64,
            Self::F32 => f64::from(number as f32),
            Self::F64 => number,
        }
    }
}
