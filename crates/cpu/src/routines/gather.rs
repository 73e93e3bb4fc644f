//! Fetches elements of a stored plane at coordinates that a loop has computed.

use pixgraph_ir::{Border, Element, Extent};

use crate::{Isa, memory::Place};

/// The neighbours that are fetched around each pair of coordinates.
pub(crate) struct Gatherer {
    pub extent: Extent,
    pub element: Element,
    pub border: Border,
    pub offsets: Vec<[i32; 2]>,
}

impl Gatherer {
    /// Any coordinates are safe: those outside go through the border, and `Inside` clamps.
    ///
    /// # Safety
    /// `plane` is one picture of this extent and type. `rows` holds `pixels` I32 columns, as many rows,
    /// and then room for as many elements for each offset.
    pub(crate) unsafe fn run(&self, plane: Place, rows: &[*mut u8], pixels: usize) {
        // SAFETY: the caller's promises are passed on.
        unsafe {
            match self.element.size() {
                1 => self.by_fours::<u8>(plane, rows, pixels),
                2 => self.by_fours::<u16>(plane, rows, pixels),
                4 => self.by_fours::<u32>(plane, rows, pixels),
                _ => self.by_fours::<u64>(plane, rows, pixels),
            }
        }
    }

    unsafe fn by_fours<T: bytemuck::Pod>(&self, plane: Place, rows: &[*mut u8], pixels: usize) {
        let at = [rows[0].cast_const().cast(), rows[1].cast_const().cast()];
        let (fours, others) = self.offsets.as_chunks::<4>();
        let (four_rows, other_rows) = rows[2..].as_chunks::<4>();
        // SAFETY: the caller's promises are passed on.
        unsafe {
            for (&offsets, &to) in fours.iter().zip(four_rows) {
                self.fetch::<T, 4>(plane, at, offsets, to, pixels);
            }
            for (&offset, &to) in others.iter().zip(other_rows) {
                self.fetch::<T, 1>(plane, at, [offset], [to], pixels);
            }
        }
    }

    unsafe fn fetch<T: bytemuck::Pod, const N: usize>(
        &self,
        plane: Place,
        [xs, ys]: [*const i32; 2],
        offsets: [[i32; 2]; N],
        to: [*mut u8; N],
        pixels: usize,
    ) {
        let Extent { width, height } = self.extent;
        let bits = self
            .border
            .fill(self.element)
            .map_or(0, |fill| fill.bits(self.element));
        let fill: T = bytemuck::pod_read_unaligned(&bits.to_le_bytes()[..size_of::<T>()]);
        // Along one axis: the first coordinate at which all neighbours are inside, and how many such.
        let inner = |axis: usize, len: usize| {
            let (low, high) = offsets.iter().fold((i32::MAX, i32::MIN), |(a, b), o| {
                (a.min(o[axis]), b.max(o[axis]))
            });
            (-low, len.saturating_sub(high.abs_diff(low) as usize) as u32)
        };
        let ((left, columns), (top, rows)) = (inner(0, width), inner(1, height));
        let address = |x: isize, y: isize| {
            x.wrapping_mul(plane.column)
                .wrapping_add(y.wrapping_mul(plane.row))
        };
        let neighbours = offsets.map(|[dx, dy]| {
            plane
                .start
                .wrapping_offset(address(dx as isize, dy as isize))
        });
        for i in 0..pixels {
            // SAFETY: the rows have `pixels` entries. An element is read only at coordinates that were
            // found to be inside, or that the border has brought inside.
            unsafe {
                let (x, y) = (xs.add(i).read(), ys.add(i).read());
                if (x.wrapping_sub(left) as u32) < columns && (y.wrapping_sub(top) as u32) < rows {
                    let here = address(x as isize, y as isize);
                    for (neighbour, to) in neighbours.iter().zip(to) {
                        to.cast::<T>()
                            .add(i)
                            .write(neighbour.wrapping_offset(here).cast::<T>().read());
                    }
                    continue;
                }
                for ([dx, dy], to) in offsets.iter().zip(to) {
                    let x = self.border.resolve(i64::from(x) + i64::from(*dx), width);
                    let y = self.border.resolve(i64::from(y) + i64::from(*dy), height);
                    let read = |(x, y)| {
                        plane
                            .start
                            .offset(address(x as isize, y as isize))
                            .cast::<T>()
                            .read()
                    };
                    to.cast::<T>().add(i).write(x.zip(y).map_or(fill, read));
                }
            }
        }
    }
}

/// Replaces each byte by its entry in a table of 256 elements of `size` bytes.
///
/// # Safety
/// The table is packed, `from` has `pixels` bytes, and `to` has room for as many elements.
pub(crate) unsafe fn look_up(
    isa: Isa,
    table: *const u8,
    size: usize,
    from: *const u8,
    to: *mut u8,
    pixels: usize,
) {
    unsafe fn each<T>(
        table: *const u8,
        from: *const u8,
        to: *mut u8,
        pixels: std::ops::Range<usize>,
    ) {
        for i in pixels {
            // SAFETY: a byte is below 256, and the caller vouches for the rows.
            unsafe {
                to.cast::<T>()
                    .add(i)
                    .write(table.cast::<T>().add(from.add(i).read().into()).read())
            };
        }
    }
    // SAFETY: the caller's promises are passed on, and an `Isa` proves its instructions.
    unsafe {
        let done = match isa.0 {
            #[cfg(target_arch = "x86_64")]
            crate::isa::Level::Avx512 if size == 1 => {
                super::avx512::look_up_bytes(table, from, to, pixels)
            }
            _ => 0,
        };
        match size {
            1 => each::<u8>(table, from, to, done..pixels),
            2 => each::<u16>(table, from, to, done..pixels),
            4 => each::<u32>(table, from, to, done..pixels),
            _ => each::<u64>(table, from, to, done..pixels),
        }
    }
}
