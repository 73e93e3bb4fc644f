//! Shares the rows of a plane among threads.

use std::{ops::Range, sync::OnceLock};

use crossbeam_utils::CachePadded;
use pixgraph_ir::{Budget, Element, Extent, Sample, Stop};

use super::vectors::widest;
use crate::{
    Isa,
    pool::{Pool, for_each_item},
};

/// Fewer pixels than this are done sooner than another thread can start on them.
const LEAST_BAND_PIXELS: usize = 1 << 16;

/// One picture of the plane that a collective writes.
pub(super) struct Canvas<'a> {
    pub bytes: &'a mut [u8],
    pub pitch: usize,
    pub extent: Extent,
    pub element: Element,
}

impl<'a> Canvas<'a> {
    /// A row, as the type of its elements.
    #[inline(always)]
    pub fn row<T: Sample>(&mut self, y: usize) -> &mut [T] {
        bytemuck::cast_slice_mut(
            &mut self.bytes[y * self.pitch..][..self.extent.width * size_of::<T>()],
        )
    }

    /// A row, and the next.
    #[inline(always)]
    pub fn two_rows<T: Sample>(&mut self, y: usize) -> [&mut [T]; 2] {
        let (len, (above, below)) = (
            self.extent.width * size_of::<T>(),
            self.bytes[y * self.pitch..].split_at_mut(self.pitch),
        );
        [
            bytemuck::cast_slice_mut(&mut above[..len]),
            bytemuck::cast_slice_mut(&mut below[..len]),
        ]
    }

    /// The rows of each band, and a canvas that starts with them.
    pub fn in_bands(
        self,
        bands: Bands,
    ) -> impl ExactSizeIterator<Item = (Range<usize>, Canvas<'a>)> + Send {
        let Self {
            bytes,
            pitch,
            extent,
            element,
        } = self;
        bands
            .iter()
            .zip(bytes.chunks_mut(bands.rows * pitch))
            .map(move |(band, bytes)| {
                let extent = Extent::new(extent.width, band.len());
                (
                    band,
                    Canvas {
                        bytes,
                        pitch,
                        extent,
                        element,
                    },
                )
            })
    }
}

/// The threads, the instructions and the memory that a run may use.
#[derive(Clone, Copy)]
pub(crate) struct Workers<'a> {
    pub isa: Isa,
    pub pool: Option<&'a Pool>,
    pub budget: &'a Budget,
}

impl Workers<'_> {
    /// Up to `per_thread` bands for each thread. More than one evens out work that depends on the pixels' values.
    pub(super) fn bands(self, extent: Extent, per_thread: usize) -> Bands {
        let wanted = match self.pool.map_or(1, Pool::threads) {
            1 => 1,
            threads => (threads * per_thread)
                .min(extent.area() / LEAST_BAND_PIXELS)
                .max(1),
        };
        Bands {
            rows: extent.height.div_ceil(wanted),
            height: extent.height,
        }
    }

    /// Calls `work` on each item. A closure that is marked `#[inline(always)]` gets the widest vectors.
    pub fn each<I: ExactSizeIterator + Send>(self, items: I, work: impl Fn(I::Item) + Sync) {
        for_each_item(self.pool, self.budget, items, |item| {
            widest(
                self.isa,
                #[inline(always)]
                || work(item),
            )
        });
    }

    /// [`Workers::each`] for work that can fail. After a failure, no more items are begun.
    pub fn try_each<I: ExactSizeIterator + Send>(
        self,
        items: I,
        work: impl Fn(I::Item) -> Result<(), Stop> + Sync,
    ) -> Result<(), Stop> {
        let failure = OnceLock::new();
        self.each(
            items,
            #[inline(always)]
            |item| {
                if failure.get().is_none()
                    && let Err(stop) = work(item)
                {
                    failure.get_or_init(|| stop);
                }
            },
        );
        failure.into_inner().map_or(Ok(()), Err)
    }
}

/// The rows of a picture, cut into bands of one height. The last may have fewer rows.
#[derive(Clone, Copy)]
pub(super) struct Bands {
    pub rows: usize,
    height: usize,
}

/// Something for each band, on cache lines of its own.
pub(super) type PerBand<T> = Vec<CachePadded<T>>;

impl Bands {
    /// Bands that start on multiples of `rows`.
    pub fn aligned(self, rows: usize) -> Self {
        Self {
            rows: self.rows.next_multiple_of(rows),
            ..self
        }
    }

    /// The rows of each band.
    pub fn iter(self) -> impl ExactSizeIterator<Item = Range<usize>> + Send {
        (0..self.height)
            .step_by(self.rows)
            .map(move |top| top..self.height.min(top + self.rows))
    }

    /// An entry of `all` for each band. The entries still hold what an earlier run left in them.
    pub fn states<T: Default>(self, all: &mut PerBand<T>) -> &mut [CachePadded<T>] {
        let count = self.iter().len();
        all.resize_with(all.len().max(count), Default::default);
        &mut all[..count]
    }
}
