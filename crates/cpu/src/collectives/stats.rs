//! Sums blocks of rows, in loops that the compiler turns into vector code.

use std::ops::Range;

use pixgraph_ir::{
    Element, Reused, Stop,
    collective::{BlockSums, SampleOrder},
};

use super::bands::Workers;
use crate::memory::Picture;

/// So many bytes and their squares sum within 32 bits, and are counted within 16.
const CHUNK: usize = 1 << 15;

#[derive(Default)]
pub(super) struct Measurer(Reused<BlockSums>);

impl Measurer {
    pub fn measure(
        &mut self,
        rows: Picture<'_>,
        channel: usize,
        workers: Workers<'_>,
    ) -> Result<[f64; 7], Stop> {
        let bands = workers.bands(rows.extent, 2).aligned(BlockSums::ROWS);
        self.0.clear();
        self.0.resize(
            rows.extent.height.div_ceil(BlockSums::ROWS),
            BlockSums {
                range: [u32::MAX, 0],
                ..BlockSums::default()
            },
            workers.budget,
        )?;
        workers.try_each(
            bands
                .iter()
                .zip(self.0.chunks_mut(bands.rows / BlockSums::ROWS)),
            #[inline(always)]
            |(band, blocks)| {
                for (top, sums) in band.clone().step_by(BlockSums::ROWS).zip(blocks) {
                    let block = top..band.end.min(top + BlockSums::ROWS);
                    workers
                        .budget
                        .check_at(top / BlockSums::ROWS, BlockSums::ROWS * rows.extent.width)?;
                    match (rows.element, rows.element.size()) {
                        (Element::F32, _) => sum_floats(rows, block, sums),
                        (_, 1) => sum_bytes(rows, block, sums),
                        (_, 2) => sum_halves(rows, block, sums),
                        _ => sum_words(rows, block, sums),
                    }
                }
                Ok(())
            },
        )?;
        Ok(BlockSums::item(
            self.0.iter().copied(),
            channel,
            rows.element,
            rows.extent,
        ))
    }
}

/// Each loop keeps to one width, the narrowest that holds its result.
macro_rules! integer_sums {
    ($($name:ident: $sample:ty, $sum:ty, $squares:ty;)*) => {$(
        #[inline(always)]
        fn $name(rows: Picture<'_>, block: Range<usize>, sums: &mut BlockSums) {
            let sign = SampleOrder::of(rows.element).sign as $sample;
            for y in block {
                for chunk in rows.row::<$sample>(y).chunks(CHUNK) {
                    let (mut least, mut greatest, mut nonzero) = (<$sample>::MAX, 0, 0u16);
                    for &bits in chunk {
                        (least, greatest) = (least.min(bits ^ sign), greatest.max(bits ^ sign));
                        nonzero = nonzero.wrapping_add(u16::from(bits != 0));
                    }
                    let (mut sum, mut squares): ($sum, $squares) = Default::default();
                    for &bits in chunk {
                        sum = sum.wrapping_add((bits ^ sign).into());
                        squares.add_square((bits ^ sign).into());
                    }
                    sums.range = [sums.range[0].min(least.into()), sums.range[1].max(greatest.into())];
                    sums.nonzero += u32::from(nonzero);
                    sums.sum += sum as i64;
                    sums.squares += squares.total();
                }
            }
        }
    )*};
}

integer_sums! {
    sum_bytes: u8, u32, u32;
    sum_halves: u16, u32, u64;
    sum_words: u32, u64, Split;
}

/// A sum of squares that cannot overflow within a [`CHUNK`]. Saying that it wraps keeps checks out of loops.
trait Squares {
    fn add_square(&mut self, term: u32);
    fn total(self) -> u128;
}

impl Squares for u32 {
    #[inline(always)]
    fn add_square(&mut self, term: u32) {
        *self = self.wrapping_add(term.wrapping_mul(term));
    }

    fn total(self) -> u128 {
        self.into()
    }
}

impl Squares for u64 {
    #[inline(always)]
    fn add_square(&mut self, term: u32) {
        *self = self.wrapping_add(u64::from(term) * u64::from(term));
    }

    fn total(self) -> u128 {
        self.into()
    }
}

/// The high and the low halves of squares of 64 bits, summed apart.
#[derive(Default)]
struct Split(u64, u64);

impl Squares for Split {
    #[inline(always)]
    fn add_square(&mut self, term: u32) {
        let square = u64::from(term) * u64::from(term);
        *self = Self(
            self.0.wrapping_add(square >> 32),
            self.1.wrapping_add(square & 0xffff_ffff),
        );
    }

    fn total(self) -> u128 {
        (u128::from(self.0) << 32) + u128::from(self.1)
    }
}

#[inline(always)]
fn sum_floats(rows: Picture<'_>, block: Range<usize>, sums: &mut BlockSums) {
    let order = SampleOrder::of(Element::F32);
    let ([mut least, mut greatest], mut nonzero) = (sums.range, 0u32);
    for y in block.clone() {
        for &bits in rows.row::<u32>(y) {
            (least, greatest) = (
                least.min(order.number(bits)),
                greatest.max(order.number(bits)),
            );
            nonzero = nonzero.wrapping_add(u32::from(bits << 1 != 0));
        }
    }
    let (top, mut sum, mut squares) = (
        BlockSums::top_exponent([least, greatest]),
        0i64,
        Split::default(),
    );
    for y in block {
        for &bits in rows.row::<u32>(y) {
            let (term, sign) = (BlockSums::term(bits, top), i64::from(bits as i32 >> 31));
            sum = sum.wrapping_add((i64::from(term) ^ sign).wrapping_sub(sign));
            squares.add_square(term);
        }
    }
    *sums = BlockSums {
        range: [least, greatest],
        nonzero,
        sum,
        squares: squares.total(),
    };
}
