//! Results of varying length: points, boxes and statistics.

/// The kind of number in a column of a [`List`].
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

/// The name and type of one field of the items of a [`List`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Column {
    name: &'static str,
    ty: ColumnType,
}

impl Column {
    #[doc(hidden)]
    pub const fn new(name: &'static str, ty: ColumnType) -> Self {
        Self { name, ty }
    }

    /// The field's name, such as `x` or `score`.
    pub fn name(&self) -> &'static str {
        self.name
    }

    /// The kind of number in it.
    pub fn ty(&self) -> ColumnType {
        self.ty
    }
}

/// Items, such as points or boxes, for each picture of a batch.
///
/// An item is a slice with one number for each [column](List::columns). An `f64` holds each exactly. A
/// later release may add columns at the end.
#[derive(Clone, Debug, Default)]
pub struct List {
    columns: &'static [Column],
    values: Vec<f64>,
    /// For each picture, where its items start in `values`.
    starts: Vec<usize>,
}

#[expect(
    clippy::implied_bounds_in_impls,
    reason = "without `Iterator`, the facade's rustdoc leaves out the item type"
)]
impl List {
    /// The fields of each item.
    pub fn columns(&self) -> &[Column] {
        self.columns
    }

    /// Where the field of this name lies in an item.
    pub fn column_index(&self, name: &str) -> Option<usize> {
        self.columns.iter().position(|column| column.name == name)
    }

    /// The number of pictures in the batch.
    pub fn batch(&self) -> usize {
        self.starts.len()
    }

    /// The items of every picture, one picture after another.
    pub fn items(&self) -> impl Iterator<Item = &[f64]> + ExactSizeIterator + Clone {
        self.values.chunks_exact(self.columns.len().max(1))
    }

    /// The items of one picture of the batch. There are none past its end.
    pub fn items_of(
        &self,
        picture: usize,
    ) -> impl Iterator<Item = &[f64]> + ExactSizeIterator + Clone {
        self.values_of(picture)
            .chunks_exact(self.columns.len().max(1))
    }

    /// The numbers of one picture, item after item.
    pub(crate) fn values_of(&self, picture: usize) -> &[f64] {
        let start = |n: usize| self.starts.get(n).copied().unwrap_or(self.values.len());
        &self.values[start(picture)..start(picture.saturating_add(1))]
    }
}

/// For the back ends, and no part of the public API.
#[doc(hidden)]
impl List {
    /// Empties the list and keeps its memory.
    pub fn reset(&mut self, columns: &'static [Column]) {
        self.columns = columns;
        self.values.clear();
        self.starts.clear();
    }

    /// Becomes a copy of another list, in the memory that it has.
    pub fn copy_from(&mut self, other: &Self) {
        self.reset(other.columns);
        self.append(other);
    }

    /// Adds the pictures of another list, which has the same columns.
    pub fn append(&mut self, other: &Self) {
        let before = self.values.len();
        self.starts
            .extend(other.starts.iter().map(|start| before + start));
        self.values.extend_from_slice(&other.values);
    }

    /// Begins the items of the next picture.
    pub fn start_picture(&mut self) {
        self.starts.push(self.values.len());
    }

    /// Adds an item to the picture last begun.
    #[inline]
    pub fn push(&mut self, item: &[f64]) {
        debug_assert!(item.len() == self.columns.len() && !self.starts.is_empty());
        self.values.extend_from_slice(item);
    }

    /// A list of one picture of the batch.
    pub fn picture(&self, picture: usize) -> Self {
        Self {
            columns: self.columns,
            values: self.items_of(picture).flatten().copied().collect(),
            starts: vec![0],
        }
    }
}

/// Lists are equal when their numbers have the same bits. Any NaN equals any NaN.
impl PartialEq for List {
    fn eq(&self, other: &Self) -> bool {
        let same = |(a, b): (&f64, &f64)| a.to_bits() == b.to_bits() || (a.is_nan() && b.is_nan());
        (self.columns, &self.starts) == (other.columns, &other.starts)
            && self.values.len() == other.values.len()
            && self.values.iter().zip(&other.values).all(same)
    }
}
