//! Follows the tables of [`Columns`] along one row.

use pixgraph_ir::{Element, Memory as _};

use super::{
    Columns,
    blocks::{Block, Loading},
    weights::{LOW_BITS, Sum},
};
use crate::{
    lanes::VECTOR_BYTES,
    routines::simd::{Rounding, Simd, dispatch},
};

/// Some blocks of a row, and the vectors that belong to them.
#[derive(Clone, Copy)]
struct Pass<'a> {
    blocks: &'a [Block],
    vectors: *const u8,
    from: *const u8,
    to: *mut u8,
}

impl Columns {
    /// # Safety
    /// `from` holds every tap, and then [`OVERREAD_BYTES`](super::OVERREAD_BYTES) that may be read. `to`
    /// has room for every result, and for one more vector if it `has_slack`.
    pub(crate) unsafe fn run(&self, from: *const u8, to: *mut u8, has_slack: bool) {
        let whole = if has_slack {
            self.blocks.len()
        } else {
            self.whole_blocks
        };
        let (blocks, last_blocks) = self.blocks.split_at(whole);
        let vectors = self.vectors.bytes().as_ptr();
        // SAFETY: the caller's promises are passed on. The last blocks start less than a vector before
        // the end of the results, so two vectors hold what they store.
        unsafe {
            self.follow(Pass {
                blocks,
                vectors,
                from,
                to,
            });
            let Some(start) = last_blocks
                .first()
                .map(|block| block.first_result as usize * self.result_size)
            else {
                return;
            };
            let mut last = [0; 2 * VECTOR_BYTES];
            self.follow(Pass {
                blocks: last_blocks,
                vectors: vectors.add(self.vectors.bytes().len() / self.blocks.len() * whole),
                from,
                to: last.as_mut_ptr().wrapping_sub(start),
            });
            (to.add(start))
                .copy_from_nonoverlapping(last.as_ptr(), self.results * self.result_size - start);
        }
    }

    #[inline(always)]
    unsafe fn follow(&self, pass: Pass<'_>) {
        let columns = self;
        // SAFETY: the caller's promises are passed on.
        unsafe { dispatch!(self.isa, by_loading(columns: &Columns, pass: Pass<'_>)) }
    }
}

#[inline(always)]
unsafe fn by_loading<V: Simd>(columns: &Columns, pass: Pass<'_>) {
    // SAFETY: the caller's promises are passed on.
    unsafe {
        match columns.loading {
            Loading::Narrow => by_sum::<V, false, false>(columns, pass),
            Loading::Wide => by_sum::<V, true, false>(columns, pass),
            Loading::Gather => by_sum::<V, false, true>(columns, pass),
        }
    }
}

#[inline(always)]
unsafe fn by_sum<V: Simd, const WIDE: bool, const GATHER: bool>(columns: &Columns, pass: Pass<'_>) {
    let Pass {
        blocks,
        mut vectors,
        from,
        to,
    } = pass;
    let (element, tap_bytes) = (columns.element, columns.tap_bytes);
    let size = element.size().min(4);
    let result_size = columns.result_size;
    let target = |block: &Block| to.wrapping_add(block.first_result as usize * result_size);
    // SAFETY: `vectors` moves on in the order in which `Columns::new` made them. Windows and offsets
    // start at taps, and the caller vouches for the bytes after those, and for the targets.
    unsafe {
        macro_rules! next {
            () => {{
                vectors = vectors.add(V::BYTES);
                V::load(vectors.sub(V::BYTES))
            }};
        }
        // One tap in each lane, with zeros above it.
        macro_rules! tap {
            ($from:expr, $block:expr, $control:expr) => {
                match GATHER {
                    true => V::gather($from, $control)
                        .and(V::splat((u32::MAX >> (32 - 8 * size)) as i32)),
                    false => V::pick::<WIDE, true>($from, $block.windows, $control),
                }
            };
        }
        macro_rules! sum_floats {
            ($steps:expr, |$sums:ident, $weights:ident, $tap:ident| $add:expr) => {
                for block in blocks {
                    let (control, mut $sums) = (next!(), V::splat(0));
                    for step in 0..$steps {
                        let ($tap, $weights) =
                            (tap!(from.add(step * tap_bytes), block, control), next!());
                        $sums = $add;
                    }
                    $sums.store_narrowed(target(block), 4);
                }
            };
        }
        match columns.sum {
            Sum::Copy => {
                for block in blocks {
                    V::pick::<WIDE, false>(from, block.windows, next!())
                        .store_narrowed(target(block), 4);
                }
            }
            Sum::CopyByLane => {
                for block in blocks {
                    V::gather(from, next!()).store_narrowed(target(block), size);
                }
            }
            Sum::Bytes { shift } => {
                for block in blocks {
                    let pairs = V::pick::<WIDE, false>(from, block.windows, next!());
                    let (upper, lower) = (pairs.dot_bytes(next!()), pairs.dot_bytes(next!()));
                    // Neither half of a lane carries into the other.
                    (upper.add(lower.shift_halves_right(shift))).store_narrowed(target(block), 4);
                }
            }
            Sum::Pairs {
                steps,
                split,
                finish,
            } => {
                let rounding = Rounding::<V>::new(finish);
                for block in blocks {
                    let (control, mut low, mut high) = (next!(), rounding.bias, V::splat(0));
                    for step in 0..steps {
                        let first = from.add(2 * step * tap_bytes);
                        let pair = match GATHER {
                            true => gather_pair(first, control, tap_bytes),
                            false => tap!(first, block, control),
                        };
                        low = low.add(pair.dot_halves(next!()));
                        if split {
                            high = high.add(pair.dot_halves(next!()));
                        }
                    }
                    rounding.store(low.add(high.shift_left(LOW_BITS)), target(block), 0);
                }
            }
            Sum::Words { steps } => {
                for block in blocks {
                    let (control, mut sums) = (next!(), V::splat(0));
                    for step in 0..steps {
                        let word = match GATHER {
                            true => V::gather(from.add(4 * step), control),
                            false => {
                                V::pick::<WIDE, false>(from.add(4 * step), block.windows, control)
                            }
                        };
                        for byte in 0..4 {
                            let tap = word.shift_right_signed(8 * byte).and(V::splat(0xff));
                            sums = sums.add_product(next!(), tap.to_float());
                        }
                    }
                    sums.store_narrowed(target(block), 4);
                }
            }
            Sum::Floats { steps } if matches!(element, Element::U8 | Element::U16) => {
                sum_floats!(steps, |sums, weights, tap| sums
                    .add_product(weights, tap.to_float()));
            }
            Sum::Floats { steps } => {
                sum_floats!(steps, |sums, weights, tap| sums
                    .add_weighted(weights, tap.element_to_float(element)));
            }
        }
    }
}

/// Two U8 taps that lie so many bytes `apart`, in the halves of each lane.
#[inline(always)]
unsafe fn gather_pair<V: Simd>(first: *const u8, offsets: V, apart: usize) -> V {
    // SAFETY: the caller vouches for the taps, and for the bytes after them.
    unsafe {
        let (word, byte) = (V::gather(first, offsets), V::splat(0xff));
        let second = match apart {
            ..4 => word.shift_right_signed(8 * apart as u32),
            _ => V::gather(first.add(apart), offsets),
        };
        word.and(byte).add(second.and(byte).shift_left(16))
    }
}
