//! Fetches elements of a stored plane at coordinates that a loop has computed.
//!
//! Elements that lie within four bytes of each other, as the neighbours and channels of a U8 pixel do,
//! come in one load.

use std::ops::Range;

use pixgraph_ir::{Border, Extent};

use super::simd::{Simd, dispatch};
use crate::{Isa, memory::Place};

/// One element that is fetched for each pair of coordinates.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Tap {
    pub dy: i32,
    pub dx: i32,
    pub channel: usize,
}

pub(crate) struct Gatherer {
    isa: Isa,
    extent: Extent,
    size: usize,
    border: Border,
    fill: u64,
    /// The channels that are interleaved in the source.
    channels: usize,
    taps: Vec<Tap>,
    /// For each tap, the bytes from the start of its load. 0 starts a new load.
    within_load: Vec<usize>,
    /// The first and last coordinates at which every load is inside, for x and for y.
    inner: [[i32; 2]; 2],
    /// The same for those at which any tap is inside.
    outer: [[i32; 2]; 2],
}

impl Gatherer {
    /// The taps are sorted.
    pub(crate) fn new(
        source: pixgraph_ir::Input,
        border: Border,
        taps: Vec<Tap>,
        isa: Isa,
    ) -> Self {
        let pixgraph_ir::Input {
            extent,
            element,
            channels,
        } = source;
        let size = element.size();
        let place =
            |tap: Tap| (i64::from(tap.dx) * channels as i64 + tap.channel as i64) * size as i64;
        let mut load = None::<Tap>;
        let within_load = taps.iter().map(|&tap| {
            let shares =
                |first: &Tap| first.dy == tap.dy && place(tap) - place(*first) + size as i64 <= 4;
            (place(tap) - place(*load.insert(load.filter(shares).unwrap_or(tap)))) as usize
        });
        let within_load = within_load.collect();
        let bounds = |offset: fn(&Tap) -> i32| {
            let offsets = taps.iter().map(offset);
            (
                offsets.clone().min().unwrap_or(0),
                offsets.max().unwrap_or(0),
            )
        };
        let ((left, right), (up, down)) = (bounds(|tap| tap.dx), bounds(|tap| tap.dy));
        let (last_x, last_y) = (extent.width as i32 - 1, extent.height as i32 - 1);
        let spilled = 3usize.div_ceil(channels * size) as i32;
        Self {
            isa,
            extent,
            size,
            border,
            fill: border.fill(element).map_or(0, |fill| fill.bits(element)),
            channels,
            within_load,
            taps,
            inner: [[-left, last_x - right - spilled], [-up, last_y - down]],
            outer: [[-right, last_x - left], [-down, last_y - up]],
        }
    }

    /// Any coordinates are safe: those outside go through the border, and `Inside` clamps.
    ///
    /// # Safety
    /// `plane` is the first channel of one picture of the source, with `channel_bytes` to the next. `rows`
    /// holds `pixels` I32 columns, as many rows, and then room for as many elements for each tap.
    pub(crate) unsafe fn run(
        &self,
        plane: Place,
        channel_bytes: isize,
        rows: &[*mut u8],
        pixels: usize,
    ) {
        let packed = plane.column == (self.channels * self.size) as isize
            && (self.channels == 1 || channel_bytes == self.size as isize);
        let near = plane
            .row
            .unsigned_abs()
            .saturating_add(self.extent.width * 16)
            .saturating_mul(self.extent.height)
            < 1 << 31;
        let gatherer = self;
        // SAFETY: the caller's promises are passed on, and offsets within the picture fit 32 bits.
        unsafe {
            let done = match packed && near && self.size <= 4 {
                true => {
                    dispatch!(self.isa, in_vectors(gatherer: &Gatherer, plane: Place, rows: &[*mut u8], pixels: usize) -> usize)
                }
                false => 0,
            };
            self.one_by_one(plane, channel_bytes, rows, done..pixels);
        }
    }

    #[inline(never)]
    unsafe fn one_by_one(
        &self,
        plane: Place,
        channel_bytes: isize,
        rows: &[*mut u8],
        pixels: Range<usize>,
    ) {
        for (tap, to) in self.taps.iter().zip(&rows[2..]) {
            let start = plane
                .start
                .wrapping_offset(tap.channel as isize * channel_bytes);
            for i in pixels.clone() {
                // SAFETY: the rows have these pixels, and the border brings coordinates inside.
                unsafe {
                    let at = |row: *mut u8, offset: i32| {
                        i64::from(row.cast::<i32>().add(i).read()) + i64::from(offset)
                    };
                    let x = self.border.resolve(at(rows[0], tap.dx), self.extent.width);
                    let y = self.border.resolve(at(rows[1], tap.dy), self.extent.height);
                    let inside = |(x, y)| {
                        start
                            .offset(x as isize * plane.column + y as isize * plane.row)
                            .cast_const()
                    };
                    let from = x.zip(y).map_or((&raw const self.fill).cast(), inside);
                    super::copy_few(from, to.add(i * self.size), self.size);
                }
            }
        }
    }
}

/// Does the whole vectors, and says how many pixels that was.
#[inline(always)]
unsafe fn in_vectors<V: Simd>(
    gatherer: &Gatherer,
    plane: Place,
    rows: &[*mut u8],
    pixels: usize,
) -> usize {
    let (size, whole) = (gatherer.size, pixels / V::LANES * V::LANES);
    let is_constant = matches!(gatherer.border, Border::Constant(_) | Border::Undefined);
    // SAFETY: the rows have whole vectors up to `whole`. Loads are made only where `inner` holds.
    unsafe {
        let every_lane = (1 << V::LANES) - 1;
        for pixel in (0..whole).step_by(V::LANES) {
            let (x, y) = (
                V::load(rows[0].add(4 * pixel)),
                V::load(rows[1].add(4 * pixel)),
            );
            if x.lanes_within(gatherer.inner[0]) & y.lanes_within(gatherer.inner[1]) == every_lane {
                let offsets = x
                    .mul(V::splat(plane.column as i32))
                    .add(y.mul(V::splat(plane.row as i32)));
                let mut loaded = offsets;
                for ((tap, &within), to) in gatherer
                    .taps
                    .iter()
                    .zip(&gatherer.within_load)
                    .zip(&rows[2..])
                {
                    if within == 0 {
                        let shift = tap.dx as isize * plane.column
                            + tap.dy as isize * plane.row
                            + (tap.channel * size) as isize;
                        loaded = V::gather(plane.start, offsets.add(V::splat(shift as i32)));
                    }
                    loaded
                        .shift_right_signed(8 * within as u32)
                        .store_narrowed(to.add(pixel * size), size);
                }
            } else if is_constant
                && x.lanes_within(gatherer.outer[0]) & y.lanes_within(gatherer.outer[1]) == 0
            {
                for to in &rows[2..] {
                    V::splat(gatherer.fill as i32).store_narrowed(to.add(pixel * size), size);
                }
            } else {
                gatherer.one_by_one(plane, size as isize, rows, pixel..pixel + V::LANES);
            }
        }
    }
    whole
}
