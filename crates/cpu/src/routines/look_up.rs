//! Looks bytes up in a table.

use crate::Isa;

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
        let done = match isa.level {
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
