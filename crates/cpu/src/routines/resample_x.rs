//! Fetches or weighs the elements of a row at the columns that a table gives.
//!
//! Neighbouring results take neighbouring elements, so a block of them loads one window of the row
//! and shuffles its bytes into lanes. Only where the elements lie too far apart does it gather.

use std::array::from_fn;

use pixgraph_ir::{Element, Numbers, TapTable};

use super::simd::{Rounding, Simd, dispatch, geometry};
use crate::{Isa, lanes::Finish};

/// How far past its last element a row may be read, or a result row be written.
pub(crate) const OVERREAD_BYTES: usize = 128;

/// The weights of the results from `first` on.
#[derive(Clone, Copy)]
pub(crate) struct Weighing<'a> {
    pub table: &'a TapTable,
    pub first: usize,
    pub finish: Finish,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Reach {
    Narrow,
    Wide,
    Gather,
}

#[derive(Clone, Copy)]
enum Sum {
    /// There is one tap, and it is copied.
    None,
    /// Two U8 taps at a time. Weights beyond 16 bits are `split` into two parts, with a step for each.
    Pairs {
        split: bool,
        finish: Finish,
    },
    Floats,
}

/// The bits in the lower part of a split weight.
const LOW_BITS: u32 = 11;

/// The tables for one run of results.
pub(crate) struct Columns {
    isa: Isa,
    element: Element,
    reach: Reach,
    sum: Sum,
    /// Vectors of taps for each block.
    steps: usize,
    /// The bytes of each lane that a plain fetch stores.
    stored_size: usize,
    /// For each block, where its windows start.
    windows: Vec<[u32; 2]>,
    /// For each block, a vector of shuffle controls or byte offsets, and then its weights.
    vectors: Vec<i32>,
}

impl Columns {
    /// `columns` holds the first tap of each result, counted from the start of the row that is given.
    pub(crate) fn new(
        columns: &[usize],
        element: Element,
        weighing: Option<Weighing<'_>>,
        isa: Isa,
    ) -> Self {
        let [lanes, window_lanes, window_bytes] = geometry(isa);
        let size = element.size();
        let (sum, steps) = match weighing {
            None => (Sum::None, 1),
            Some(Weighing { table, finish, .. }) => match &table.weights {
                Numbers::Floats(_) => (Sum::Floats, table.count),
                Numbers::Ints(_) => {
                    let split = !table.gain.fits(Element::I16);
                    (Sum::Pairs { split, finish }, table.count.div_ceil(2))
                }
            },
        };
        let layout = |filled| {
            let lanes = lanes_of(columns, size, sum, filled);
            let reach = reach_of(&lanes, window_lanes, window_bytes);
            (lanes, reach, if filled { 4 } else { size.min(4) })
        };
        let filled = weighing
            .is_none()
            .then(|| layout(true))
            .filter(|(_, reach, _)| *reach != Reach::Gather);
        let (mut lane_bytes, reach, stored_size) = filled.unwrap_or_else(|| layout(false));
        // The last block repeats the last result.
        let last = lane_bytes.last().copied().unwrap_or_default();
        lane_bytes.resize(lane_bytes.len().next_multiple_of(lanes), last);
        let (mut windows, mut vectors) = (Vec::new(), Vec::new());
        for (number, block) in lane_bytes.chunks(lanes).enumerate() {
            let mut starts = [0; 2];
            for (start, lanes) in starts.iter_mut().zip(block.chunks(window_lanes)) {
                let low = bounds(lanes).0;
                *start = low;
                vectors.extend(lanes.iter().map(|bytes| match reach {
                    Reach::Gather => bytes[0].unwrap_or(0) as i32,
                    _ => i32::from_le_bytes(
                        bytes.map(|byte| byte.map_or(0x80, |byte| (byte - low) as u8)),
                    ),
                }));
            }
            windows.push(starts);
            if let Some(weighing) = weighing {
                let results = (0..lanes).map(|lane| (number * lanes + lane).min(columns.len() - 1));
                push_weights(&mut vectors, sum, steps, weighing, results);
            }
        }
        Self {
            isa,
            element,
            reach,
            sum,
            steps,
            stored_size,
            windows,
            vectors,
        }
    }

    /// # Safety
    /// `from` holds every tap and `to` every result. Each has [`OVERREAD_BYTES`] more of its own.
    pub(crate) unsafe fn run(&self, from: *const u8, to: *mut u8) {
        let columns = self;
        // SAFETY: the caller's promises are passed on.
        unsafe { dispatch!(self.isa, by_reach(columns: &Columns, from: *const u8, to: *mut u8)) }
    }
}

/// For each byte of a lane, the byte of the row that it takes.
type LaneBytes = [Option<u32>; 4];

/// One result for each lane, or else lanes that are `filled` with as many as fit.
fn lanes_of(columns: &[usize], size: usize, sum: Sum, filled: bool) -> Vec<LaneBytes> {
    let byte = |result: usize, byte: usize| Some((columns.get(result)? * size + byte) as u32);
    if filled || size > 4 {
        let lane = |lane: usize| from_fn(|b| byte((4 * lane + b) / size, (4 * lane + b) % size));
        return (0..(columns.len() * size).div_ceil(4)).map(lane).collect();
    }
    let lane = |result| match sum {
        Sum::Pairs { .. } => [byte(result, 0), None, byte(result, 1), None],
        _ => from_fn(|b| byte(result, b).filter(|_| b < size)),
    };
    (0..columns.len()).map(lane).collect()
}

/// The first and the last byte that some lanes take.
fn bounds(lanes: &[LaneBytes]) -> (u32, u32) {
    let bytes = lanes.iter().flatten().flatten();
    bytes.fold((u32::MAX, 0), |(low, high), &byte| {
        (byte.min(low), byte.max(high))
    })
}

fn reach_of(lanes: &[LaneBytes], window_lanes: usize, window_bytes: usize) -> Reach {
    let spreads = lanes
        .chunks(window_lanes)
        .map(bounds)
        .map(|(low, high)| high - low);
    match spreads.max().unwrap_or(0) as usize {
        spread if spread < window_bytes => Reach::Narrow,
        spread if spread < 2 * window_bytes => Reach::Wide,
        _ => Reach::Gather,
    }
}

fn push_weights(
    vectors: &mut Vec<i32>,
    sum: Sum,
    steps: usize,
    Weighing { table, first, .. }: Weighing<'_>,
    results: impl Iterator<Item = usize> + Clone,
) {
    let weight = |result: usize, tap: usize| match &table.weights {
        _ if tap >= table.count => 0,
        Numbers::Ints(weights) => weights[(first + result) * table.count + tap],
        Numbers::Floats(weights) => weights[(first + result) * table.count + tap].to_bits() as i32,
    };
    for step in 0..steps {
        let mut push_pairs = |part: fn(i32) -> i32| {
            let pair = |r| part(weight(r, 2 * step)) & 0xffff | part(weight(r, 2 * step + 1)) << 16;
            vectors.extend(results.clone().map(pair));
        };
        match sum {
            Sum::Pairs { split: false, .. } => push_pairs(|whole| whole),
            Sum::Pairs { split: true, .. } => {
                push_pairs(|whole| whole & ((1 << LOW_BITS) - 1));
                push_pairs(|whole| whole >> LOW_BITS);
            }
            Sum::Floats | Sum::None => vectors.extend(results.clone().map(|r| weight(r, step))),
        }
    }
}

#[inline(always)]
unsafe fn by_reach<V: Simd>(columns: &Columns, from: *const u8, to: *mut u8) {
    // SAFETY: the caller's promises are passed on.
    unsafe {
        match columns.reach {
            Reach::Narrow => by_sum::<V, false, false>(columns, from, to),
            Reach::Wide => by_sum::<V, true, false>(columns, from, to),
            Reach::Gather => by_sum::<V, false, true>(columns, from, to),
        }
    }
}

/// The taps of one step of one block, as the lanes' byte pattern has them.
#[inline(always)]
unsafe fn taps<V: Simd, const WIDE: bool, const GATHER: bool>(
    from: *const u8,
    windows: [u32; 2],
    control: V,
    sum: Sum,
    size: usize,
) -> V {
    // SAFETY: windows and offsets start at taps, and the caller vouches for the bytes after those.
    unsafe {
        if !GATHER {
            return V::pick::<WIDE>(from, windows, control);
        }
        let bytes = V::gather(from, control);
        match sum {
            Sum::Pairs { .. } => bytes
                .and(V::splat(0xff))
                .add(bytes.and(V::splat(0xff00)).shift_left(8)),
            _ => bytes.and(V::splat((u32::MAX >> (32 - 8 * size)) as i32)),
        }
    }
}

#[inline(always)]
unsafe fn by_sum<V: Simd, const WIDE: bool, const GATHER: bool>(
    columns: &Columns,
    from: *const u8,
    to: *mut u8,
) {
    let Columns {
        element,
        sum,
        steps,
        stored_size,
        ..
    } = *columns;
    let size = element.size().min(4);
    let mut table = columns.vectors.as_ptr().cast::<u8>();
    let blocks = columns.windows.iter().copied().zip((0..).step_by(V::LANES));
    // SAFETY: `table` moves through the vectors in the order in which `Columns::new` made them. The
    // caller vouches for the rows, whose slack holds the rest of the last block.
    unsafe {
        macro_rules! next {
            () => {{
                table = table.add(V::BYTES);
                V::load(table.sub(V::BYTES))
            }};
        }
        match sum {
            Sum::None => {
                for (windows, pixel) in blocks {
                    let fetched = taps::<V, WIDE, GATHER>(from, windows, next!(), sum, size);
                    fetched.store_narrowed(to.add(pixel * stored_size), stored_size);
                }
            }
            Sum::Pairs {
                split: false,
                finish,
            } if steps == 1 => {
                let rounding = Rounding::<V>::new(finish);
                for (windows, pixel) in blocks {
                    let pair = taps::<V, WIDE, GATHER>(from, windows, next!(), sum, 1);
                    rounding.store(rounding.bias.add(pair.dot_halves(next!())), to, pixel);
                }
            }
            Sum::Pairs { split, finish } => {
                let rounding = Rounding::<V>::new(finish);
                for (windows, pixel) in blocks {
                    let (control, mut low, mut high) = (next!(), rounding.bias, V::splat(0));
                    for step in 0..steps {
                        let pair =
                            taps::<V, WIDE, GATHER>(from.add(2 * step), windows, control, sum, 1);
                        low = low.add(pair.dot_halves(next!()));
                        if split {
                            high = high.add(pair.dot_halves(next!()));
                        }
                    }
                    rounding.store(low.add(high.shift_left(LOW_BITS)), to, pixel);
                }
            }
            Sum::Floats => {
                for (windows, pixel) in blocks {
                    let (control, mut sums) = (next!(), V::splat(0));
                    for step in 0..steps {
                        let tap = taps::<V, WIDE, GATHER>(
                            from.add(size * step),
                            windows,
                            control,
                            sum,
                            size,
                        );
                        sums = sums.add_weighted(next!(), tap.element_to_float(element));
                    }
                    sums.store_narrowed(to.add(4 * pixel), 4);
                }
            }
        }
    }
}
