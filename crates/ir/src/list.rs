//! Results of varying length: points, boxes and statistics.

use crate::{BatchAxis, Budget, Column, DeviceItems, Reused, Stop};

/// Items, such as points or boxes, for each picture of a batch.
///
/// An item is a slice with one number for each [column](List::columns). An `f64` holds each exactly. A
/// later release may add columns at the end.
#[derive(Clone, Debug, Default)]
pub struct List {
    columns: &'static [Column],
    values: Reused<f64>,
    /// For each picture, where its items start in `values`.
    starts: Reused<usize>,
    /// The items of each picture, if they were left on a GPU. No public function gives such a list.
    on_device: Vec<DeviceItems>,
    /// In a result, what its pictures are. It is no part of its value.
    batch_axis: BatchAxis,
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
        self.columns.iter().position(|column| column.name() == name)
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
    #[doc(hidden)]
    pub fn values_of(&self, picture: usize) -> &[f64] {
        let start = |n: usize| self.starts.get(n).copied().unwrap_or(self.values.len());
        &self.values[start(picture)..start(picture.saturating_add(1))]
    }
}

/// For the back ends, and no part of the public API.
#[doc(hidden)]
impl List {
    /// See [`Collective::Field`](crate::Collective::Field).
    pub fn field(&self, picture: usize, item: usize, column: usize) -> f32 {
        self.item_of(picture, item)[column] as f32
    }

    /// Empties the list and keeps its memory.
    pub fn reset(&mut self, columns: &'static [Column]) {
        self.columns = columns;
        self.values.clear();
        self.starts.clear();
        self.on_device.clear();
    }

    /// Empties the list, and gives it the columns of another.
    pub fn reset_like(&mut self, other: &Self) {
        self.reset(other.columns);
        self.batch_axis = other.batch_axis;
    }

    /// In a result, what its pictures are.
    pub fn batch_axis(&self) -> BatchAxis {
        self.batch_axis
    }

    /// See [`List::batch_axis`].
    pub fn set_batch_axis(&mut self, axis: BatchAxis) {
        self.batch_axis = axis;
    }

    /// An item, by its position among those of all pictures.
    pub fn item(&self, position: usize) -> &[f64] {
        &self.values[position * self.columns.len()..][..self.columns.len()]
    }

    /// An item, by its position among those of one picture.
    pub fn item_of(&self, picture: usize, position: usize) -> &[f64] {
        &self.values_of(picture)[position * self.columns.len()..][..self.columns.len()]
    }

    /// Makes room for so many more pictures and items.
    pub fn reserve(&mut self, pictures: usize, items: usize, budget: &Budget) -> Result<(), Stop> {
        self.starts.reserve(pictures, budget)?;
        self.values
            .reserve(items.saturating_mul(self.columns.len()), budget)
    }

    /// Begins the items of the next picture, with room for so many.
    pub fn try_start_picture(&mut self, items: usize, budget: &Budget) -> Result<(), Stop> {
        self.reserve(1, items, budget)
            .map(|()| self.start_picture())
    }

    /// Adds an item to the picture last begun. A loop of these can be interrupted.
    #[inline]
    pub fn try_push(&mut self, item: &[f64], budget: &Budget) -> Result<(), Stop> {
        debug_assert!(item.len() == self.columns.len() && !self.starts.is_empty());
        budget.check_at(self.values.len(), 16)?;
        self.values.extend_from_slice(item, budget)
    }

    /// Adds the pictures of another list, which has the same columns.
    pub fn append(&mut self, other: &Self, budget: &Budget) -> Result<(), Stop> {
        let before = self.values.len();
        self.on_device.extend_from_slice(&other.on_device);
        self.starts
            .extend(other.starts.iter().map(|start| before + start), budget)?;
        self.values.extend_from_slice(&other.values, budget)
    }

    /// Begins the items of the next picture. During a run, [`List::reserve`] must have made room.
    pub fn start_picture(&mut self) {
        self.starts.unbudgeted().push(self.values.len());
    }

    /// Adds an item to the picture last begun. During a run, [`List::reserve`] must have made room.
    pub fn push(&mut self, item: &[f64]) {
        debug_assert!(item.len() == self.columns.len() && !self.starts.is_empty());
        self.values.unbudgeted().extend_from_slice(item);
    }

    /// Adds pictures of so many items each, and gives all their numbers to be written.
    pub fn add_pictures(
        &mut self,
        counts: impl ExactSizeIterator<Item = usize>,
        budget: &Budget,
    ) -> Result<&mut [f64], Stop> {
        let (before, width) = (self.values.len(), self.columns.len());
        let mut end = before;
        let starts = counts.map(|count| {
            end += count * width;
            end - count * width
        });
        self.starts.extend(starts, budget)?;
        self.values.resize(end, 0.0, budget)?;
        Ok(&mut self.values[before..])
    }

    /// Adds a picture whose items stay on a GPU. A list has only such pictures, or none.
    pub fn add_on_device(&mut self, items: DeviceItems) {
        self.start_picture();
        self.on_device.push(items);
    }

    /// The items of each picture, if they are on a GPU.
    pub fn on_device(&self) -> &[DeviceItems] {
        &self.on_device
    }

    /// What its last budget was charged for it.
    pub fn paid_bytes(&self) -> usize {
        self.values.paid_bytes() + self.starts.paid_bytes()
    }

    /// A list of one picture of the batch.
    pub fn picture(&self, picture: usize) -> Result<Self, Stop> {
        let mut values = Reused::default();
        values.extend_from_slice(self.values_of(picture), &Budget::default())?;
        let (columns, starts) = (self.columns, vec![0].into());
        Ok(Self {
            columns,
            values,
            starts,
            batch_axis: self.batch_axis,
            on_device: Vec::from_iter(self.on_device.get(picture).cloned()),
        })
    }

    /// Its columns, the numbers of all items, and where those of each picture start.
    pub fn into_parts(mut self) -> (&'static [Column], Vec<f64>, Vec<usize>) {
        let values = std::mem::take(self.values.unbudgeted());
        (
            self.columns,
            values,
            std::mem::take(self.starts.unbudgeted()),
        )
    }
}

/// Lists are equal when their numbers have the same bits. Any NaN equals any NaN.
impl PartialEq for List {
    fn eq(&self, other: &Self) -> bool {
        let same = |(a, b): (&f64, &f64)| a.to_bits() == b.to_bits() || (a.is_nan() && b.is_nan());
        (self.columns, &*self.starts) == (other.columns, &*other.starts)
            && self.values.len() == other.values.len()
            && self.values.iter().zip(&*other.values).all(same)
    }
}
