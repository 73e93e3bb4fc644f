//! Fetches elements of a stored plane at coordinates that a loop has computed.
//!
//! Elements that lie within four bytes of each other, as the neighbours and channels of a U8 pixel do,
//! come in one load. They stay together in a word, and the loop that reads them takes it apart.

mod by_lane;
#[cfg(target_arch = "x86_64")]
mod pairs;
mod vectors;
mod windows;

use std::ops::Range;

use pixgraph_ir::{Border, Element, Extent, Plane, PlaneId, Program, ReadBorder};

use super::dispatch::{Geometry, dispatch};
use crate::{
    Isa,
    place::{Place, channels_with},
};
use vectors::in_vectors;
use windows::Square;

/// No hardware prefetcher follows a slanting path, so a gather prefetches the source this many rows below.
const ROWS_AHEAD: isize = 4;
/// The bytes of source that it reads from one prefetch to the next.
const BYTES_PER_PREFETCH: usize = 32;

/// One element that is fetched for each pair of coordinates.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Tap {
    pub dy: i32,
    pub dx: i32,
    pub channel: usize,
}

/// The taps that one load fetches.
struct TapLoad {
    /// Each with its byte in the word. The first is at byte 0.
    taps: Vec<(Tap, usize)>,
    neighbours: Vec<Neighbour>,
}

/// The taps of a load that belong to one pixel, and so stay together on any border.
struct Neighbour {
    first: Tap,
    byte: usize,
    /// A mask of their bits, in a word that starts with the first of them.
    bits: u32,
}

impl TapLoad {
    fn new(taps: Vec<(Tap, usize)>, size: usize) -> Self {
        let element = u32::MAX >> (32 - 8 * size.min(4));
        let neighbour = |taps: &[(Tap, usize)]| {
            let (first, byte) = taps[0];
            let bits = taps.iter().map(|(_, own)| element << (8 * (own - byte)));
            let bits = bits.sum();
            Neighbour { first, byte, bits }
        };
        let pixels = taps.chunk_by(|a, b| a.0.dx == b.0.dx);
        Self {
            neighbours: pixels.map(neighbour).collect(),
            taps,
        }
    }

    fn first(&self) -> Tap {
        self.taps[0].0
    }
}

pub(crate) struct Gatherer {
    isa: Isa,
    extent: Extent,
    size: usize,
    border: Border,
    fill: u64,
    /// The channels that are interleaved in the source.
    channels: usize,
    loads: Vec<TapLoad>,
    /// The loads, in runs of up to four whose words lie side by side.
    runs: Vec<Range<usize>>,
    lanes_per_prefetch: usize,
    squares: Vec<Square>,
    /// The most bytes that a square takes of one row.
    widest_square: i32,
    /// The type of the row that each load fills: U32 words, or else the source's own.
    pub stored: Element,
    /// The first and last coordinates at which every load is inside, for x and for y.
    inner: [[i32; 2]; 2],
    /// The same for those at which any tap is inside.
    outer: [[i32; 2]; 2],
}

impl Gatherer {
    /// For the image whose first channel is `plane`. The taps are sorted.
    pub(crate) fn new(
        plane: PlaneId,
        border: ReadBorder,
        taps: &[Tap],
        program: &Program,
        isa: Isa,
    ) -> Self {
        let Plane {
            extent, element, ..
        } = program.planes[plane];
        let (channels, border) = (channels_with(plane, program).count(), border.bound(program));
        let size = element.size();
        let place =
            |tap: Tap| (i64::from(tap.dx) * channels as i64 + tap.channel as i64) * size as i64;
        let mut loads = Vec::<Vec<(Tap, usize)>>::new();
        for &tap in taps {
            let byte_in = |first: Tap| {
                let byte = (first.dy == tap.dy).then(|| (place(tap) - place(first)) as usize);
                byte.filter(|byte| byte + size <= 4 && !element.is_float())
            };
            match loads
                .last_mut()
                .and_then(|load| Some((byte_in(load[0].0)?, load)))
            {
                Some((byte, load)) => load.push((tap, byte)),
                None => loads.push(vec![(tap, 0)]),
            }
        }
        let loads: Vec<_> = loads
            .into_iter()
            .map(|taps| TapLoad::new(taps, size))
            .collect();
        let bounds = |offset: fn(&Tap) -> i32| {
            let offsets = taps.iter().map(offset);
            (
                offsets.clone().min().unwrap_or(0),
                offsets.max().unwrap_or(0),
            )
        };
        let ((left, right), (up, down)) = (bounds(|tap| tap.dx), bounds(|tap| tap.dy));
        let (last_x, last_y) = (extent.width as i32 - 1, extent.height as i32 - 1);
        let mut runs = Vec::<Range<usize>>::new();
        for (number, load) in loads.iter().enumerate() {
            let goes_on = |run: &&mut Range<usize>| {
                let (first, own) = (loads[run.start].first(), load.first());
                run.len() < 4
                    && first.dy == own.dy
                    && place(own) - place(first) == 4 * run.len() as i64
            };
            match runs.last_mut().filter(goes_on) {
                Some(run) => run.end += 1,
                None => runs.push(number..number + 1),
            }
        }
        // A run takes four bytes or sixteen, and so may spill into this many further pixels.
        let spilled: usize = if runs.len() < loads.len() { 15 } else { 3 };
        let spilled = spilled.div_ceil(channels * size) as i32;
        // Words that lie side by side come in one load for each pixel, and narrow windows do not beat that.
        let squares = match Geometry::of(isa).window_bytes <= 16 && runs.len() < loads.len() {
            true => Vec::new(),
            false => windows::squares(&loads, channels * size, size, isa),
        };
        Self {
            isa,
            widest_square: squares.iter().map(Square::bytes).max().unwrap_or(0),
            runs,
            lanes_per_prefetch: (BYTES_PER_PREFETCH / (channels * size)).max(1),
            squares,
            extent,
            size,
            border,
            fill: border.fill(element).map_or(0, |fill| fill.bits(element)),
            channels,
            stored: if loads.len() < taps.len() {
                Element::U32
            } else {
                element
            },
            loads,
            inner: [[-left, last_x - right - spilled], [-up, last_y - down]],
            outer: [[-right, last_x - left], [-down, last_y - up]],
        }
    }

    /// For each tap in turn, the row that has it and its byte in that row's elements.
    pub(crate) fn places(&self) -> impl Iterator<Item = (usize, usize)> {
        let loads = self.loads.iter().enumerate();
        loads.flat_map(|(row, load)| load.taps.iter().map(move |&(_, byte)| (row, byte)))
    }

    /// The rows that it fills.
    pub(crate) fn rows(&self) -> usize {
        self.loads.len()
    }

    /// The bytes from a pixel of a packed source to one of its taps.
    #[inline(always)]
    fn bytes_to(&self, tap: Tap, plane: Place) -> isize {
        tap.dx as isize * plane.column
            + tap.dy as isize * plane.row
            + (tap.channel * self.size) as isize
    }

    /// Any coordinates are safe: those outside go through the border, and `Inside` clamps.
    ///
    /// # Safety
    /// `plane` is the first channel of one picture of the source, with `channel_bytes` to the next. `rows`
    /// holds `pixels` I32 columns, as many rows, and then room for as many stored elements for each load.
    pub(crate) unsafe fn run(
        &self,
        plane: Place,
        channel_bytes: isize,
        rows: &[*mut u8],
        pixels: usize,
    ) {
        let packed = plane.column == (self.channels * self.size) as isize
            && (self.channels == 1 || channel_bytes == self.size as isize);
        let row_bytes = plane.row.unsigned_abs();
        let near = (row_bytes.saturating_add(self.extent.width * 16))
            .saturating_mul(self.extent.height)
            < 1 << 31;
        let gatherer = self;
        // SAFETY: the caller's promises are passed on, and offsets within the picture fit 32 bits.
        unsafe {
            let done = match packed && near && self.size <= 4 && row_bytes >= 4 {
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
        let loads = self.loads.iter().zip(&rows[2..]);
        for (&(tap, byte), to) in
            loads.flat_map(|(load, to)| load.taps.iter().map(move |tap| (tap, to)))
        {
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
                    super::copy_few(from, to.add(i * self.stored.size() + byte), self.size);
                }
            }
        }
    }
}
