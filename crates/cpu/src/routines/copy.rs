//! Copies elements that lie any distance apart, and short runs of bytes.

/// Packs `pixels` elements of `size` bytes that lie `step` bytes apart.
///
/// # Safety
/// Both rows have that many elements, aligned to their size, and they do not overlap.
pub(crate) unsafe fn copy_strided(
    from: *const u8,
    step: isize,
    to: *mut u8,
    size: usize,
    pixels: usize,
) {
    unsafe fn each<T>(from: *const u8, step: isize, to: *mut u8, pixels: usize) {
        for i in 0..pixels {
            // SAFETY: the caller vouches for both elements.
            unsafe {
                to.cast::<T>()
                    .add(i)
                    .write(from.offset(i as isize * step).cast::<T>().read())
            };
        }
    }
    // SAFETY: the caller's promises are passed on.
    unsafe {
        match size {
            _ if step == size as isize => to.copy_from_nonoverlapping(from, pixels * size),
            1 => each::<u8>(from, step, to, pixels),
            2 => each::<u16>(from, step, to, pixels),
            4 => each::<u32>(from, step, to, pixels),
            _ => each::<u64>(from, step, to, pixels),
        }
    }
}

/// Copies bytes, with no call where they are few.
///
/// # Safety
/// As for [`std::ptr::copy_nonoverlapping`].
#[inline(always)]
pub(crate) unsafe fn copy_few(from: *const u8, to: *mut u8, bytes: usize) {
    // SAFETY: the caller's promises are passed on.
    unsafe {
        // Two pieces of one length, which may overlap, cover any length up to twice that.
        let both_ends = |len: usize| {
            to.copy_from_nonoverlapping(from, len);
            (to.add(bytes - len)).copy_from_nonoverlapping(from.add(bytes - len), len);
        };
        match bytes {
            1 => to.write(from.read()),
            2..4 => both_ends(2),
            4..8 => both_ends(4),
            8..16 => both_ends(8),
            16..=32 => both_ends(16),
            _ => to.copy_from_nonoverlapping(from, bytes),
        }
    }
}
