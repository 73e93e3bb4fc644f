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

/// Copies bytes, with no call where they are one small pixel.
///
/// # Safety
/// As for [`std::ptr::copy_nonoverlapping`].
#[inline(always)]
pub(crate) unsafe fn copy_few(from: *const u8, to: *mut u8, bytes: usize) {
    // SAFETY: the caller's promises are passed on.
    unsafe {
        match bytes {
            1 => to.copy_from_nonoverlapping(from, 1),
            2 => to.copy_from_nonoverlapping(from, 2),
            3 => to.copy_from_nonoverlapping(from, 3),
            4 => to.copy_from_nonoverlapping(from, 4),
            _ => to.copy_from_nonoverlapping(from, bytes),
        }
    }
}
