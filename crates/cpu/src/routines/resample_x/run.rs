//! Follows the tables of [`Columns`] along rows.

use pixgraph_ir::{Element, Memory as _};

use super::{
    Columns,
    blocks::{Block, Loading},
    weights::{LOW_BITS, Sum},
};
use crate::{
    lanes::VECTOR_BYTES,
    routines::{dispatch::dispatch, simd::Simd, weighing::Rounding},
};

/// So many rows share each load from the tables.
const ROWS_ABREAST: usize = 4;

/// Some blocks, the vectors that belong to them, and the source and the target of each row.
#[derive(Clone, Copy)]
struct BlockPass<'a> {
    blocks: &'a [Block],
    vectors: *const u8,
    rows: &'a [[*mut u8; 2]],
}

impl Columns {
    /// # Safety
    /// Each of `rows` is a source and a target. The source holds every tap, and then
    /// [`OVERREAD_BYTES`](crate::routines::OVERREAD_BYTES) that may be read. The target has room for every result, and
    /// for one more vector if it `has_slack`.
    pub(crate) unsafe fn run(&self, rows: &[[*mut u8; 2]], has_slack: bool) {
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
            self.follow(BlockPass {
                blocks,
                vectors,
                rows,
            });
            let Some(first) = last_blocks.first() else {
                return;
            };
            let [start, end] =
                [first.first_result as usize, self.results].map(|n| n * self.result_size);
            let vectors = vectors.add(self.vectors.bytes().len() / self.blocks.len() * whole);
            let mut last = [0; 2 * VECTOR_BYTES];
            for &[from, to] in rows {
                self.follow(BlockPass {
                    blocks: last_blocks,
                    vectors,
                    rows: &[[from, last.as_mut_ptr().wrapping_sub(start)]],
                });
                (to.add(start)).copy_from_nonoverlapping(last.as_ptr(), end - start);
            }
        }
    }

    #[inline(always)]
    unsafe fn follow(&self, pass: BlockPass<'_>) {
        let columns = self;
        // SAFETY: the caller's promises are passed on.
        unsafe { dispatch!(self.isa, by_rows(columns: &Columns, pass: BlockPass<'_>)) }
    }
}

#[inline(always)]
unsafe fn by_rows<V: Simd>(columns: &Columns, pass: BlockPass<'_>) {
    let (abreast, rest) = pass.rows.as_chunks::<ROWS_ABREAST>();
    // SAFETY: the caller's promises are passed on.
    unsafe {
        for &rows in abreast {
            by_loading::<V, ROWS_ABREAST>(columns, pass, rows);
        }
        for &row in rest {
            by_loading::<V, 1>(columns, pass, [row]);
        }
    }
}

#[inline(always)]
unsafe fn by_loading<V: Simd, const ROWS: usize>(
    columns: &Columns,
    pass: BlockPass<'_>,
    rows: [[*mut u8; 2]; ROWS],
) {
    // SAFETY: the caller's promises are passed on.
    unsafe {
        match columns.loading {
            Loading::Narrow => by_sum::<V, ROWS, false, false>(columns, pass, rows),
            Loading::Wide => by_sum::<V, ROWS, true, false>(columns, pass, rows),
            Loading::Gather => by_sum::<V, ROWS, false, true>(columns, pass, rows),
        }
    }
}

#[inline(always)]
#[allow(clippy::needless_range_loop)] // closures would lose the instruction set
unsafe fn by_sum<V: Simd, const ROWS: usize, const WIDE: bool, const GATHER: bool>(
    columns: &Columns,
    pass: BlockPass<'_>,
    rows: [[*mut u8; 2]; ROWS],
) {
    let BlockPass {
        blocks,
        mut vectors,
        ..
    } = pass;
    let (element, tap_bytes, result_size) =
        (columns.element, columns.tap_bytes, columns.result_size);
    let size = element.size().min(4);
    let from = |row: usize, offset: usize| rows[row][0].wrapping_add(offset).cast_const();
    let to = |row: usize, block: Block| {
        rows[row][1].wrapping_add(block.first_result as usize * result_size)
    };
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
                    false => V::load_shuffled::<WIDE, true>($from, $block.windows, $control),
                }
            };
        }
        macro_rules! sum_floats {
            ($steps:expr, |$sum:ident, $weights:ident, $tap:ident| $add:expr) => {
                for &block in blocks {
                    let (control, mut sums) = (next!(), [V::splat(0); ROWS]);
                    for step in 0..$steps {
                        let $weights = next!();
                        for row in 0..ROWS {
                            let ($sum, $tap) =
                                (sums[row], tap!(from(row, step * tap_bytes), block, control));
                            sums[row] = $add;
                        }
                    }
                    for row in 0..ROWS {
                        sums[row].store_narrowed(to(row, block), 4);
                    }
                }
            };
        }
        match columns.sum {
            // `Columns::new` never makes these pairs. Saying so spares their code.
            Sum::Copy | Sum::Bytes { .. } if GATHER => unreachable!(),
            Sum::CopyByLane if !GATHER => unreachable!(),
            Sum::Copy => {
                for &block in blocks {
                    let control = next!();
                    for row in 0..ROWS {
                        V::load_shuffled::<WIDE, false>(from(row, 0), block.windows, control)
                            .store_narrowed(to(row, block), 4);
                    }
                }
            }
            Sum::CopyByLane => {
                for &block in blocks {
                    let offsets = next!();
                    for row in 0..ROWS {
                        V::gather(from(row, 0), offsets).store_narrowed(to(row, block), size);
                    }
                }
            }
            Sum::Bytes { shift } => {
                for &block in blocks {
                    let (control, upper, lower) = (next!(), next!(), next!());
                    for row in 0..ROWS {
                        let pairs =
                            V::load_shuffled::<WIDE, false>(from(row, 0), block.windows, control);
                        // Neither half of a lane carries into the other.
                        let sum = (pairs.dot_bytes(upper))
                            .add(pairs.dot_bytes(lower).shift_halves_right(shift));
                        sum.store_narrowed(to(row, block), 4);
                    }
                }
            }
            Sum::Pairs {
                steps,
                split,
                finish,
            } => {
                let rounding = Rounding::<V>::new(finish);
                for &block in blocks {
                    let (control, mut low, mut high) =
                        (next!(), [rounding.bias; ROWS], [V::splat(0); ROWS]);
                    for step in 0..steps {
                        let (lower, upper) = (next!(), if split { next!() } else { V::splat(0) });
                        for row in 0..ROWS {
                            let first = from(row, 2 * step * tap_bytes);
                            let pair = match GATHER {
                                true => gather_pair(first, control, tap_bytes),
                                false => tap!(first, block, control),
                            };
                            low[row] = low[row].add(pair.dot_halves(lower));
                            high[row] = high[row].add(pair.dot_halves(upper));
                        }
                    }
                    for row in 0..ROWS {
                        rounding.store(
                            low[row].add(high[row].shift_left(LOW_BITS)),
                            to(row, block),
                            0,
                        );
                    }
                }
            }
            Sum::Words { steps } => {
                for &block in blocks {
                    let (control, mut sums) = (next!(), [V::splat(0); ROWS]);
                    for step in 0..steps {
                        let weights = [next!(), next!(), next!(), next!()];
                        for row in 0..ROWS {
                            let word = match GATHER {
                                true => V::gather(from(row, 4 * step), control),
                                false => V::load_shuffled::<WIDE, false>(
                                    from(row, 4 * step),
                                    block.windows,
                                    control,
                                ),
                            };
                            for byte in 0..4 {
                                let tap =
                                    word.shift_right_signed(8 * byte as u32).and(V::splat(0xff));
                                sums[row] = sums[row].add_product(weights[byte], tap.to_float());
                            }
                        }
                    }
                    for row in 0..ROWS {
                        sums[row].store_narrowed(to(row, block), 4);
                    }
                }
            }
            Sum::Floats { steps } if matches!(element, Element::U8 | Element::U16) => {
                sum_floats!(steps, |sum, weights, tap| sum
                    .add_product(weights, tap.to_float()));
            }
            Sum::Floats { steps } => {
                sum_floats!(steps, |sum, weights, tap| sum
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
