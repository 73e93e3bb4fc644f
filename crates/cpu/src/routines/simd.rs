//! The few vector operations that the routines are written in.

use pixgraph_ir::Element;

/// A vector of 32-bit lanes.
///
/// # Safety
/// Every method needs the processor to have the instruction set, which `dispatch!` sees to. Those that
/// take a pointer touch the bytes that they say, with no need for alignment.
pub(super) trait Simd: Copy {
    const LANES: usize;
    const BYTES: usize = 4 * Self::LANES;
    /// How many lanes share a window in [`Simd::load_shuffled`].
    const WINDOW_LANES: usize;
    /// The bytes of a narrow window. A wide one has twice as many. 0 if there is no `load_shuffled`.
    const WINDOW_BYTES: usize;

    unsafe fn splat(value: i32) -> Self;
    /// A value for the lanes of each window. Where there is one window, the two are equal.
    unsafe fn splat_by_window(values: [i32; 2]) -> Self;
    unsafe fn load(from: *const u8) -> Self;
    /// Loads `LANES` unsigned elements of 1 or 2 bytes.
    unsafe fn load_widened(from: *const u8, size: usize) -> Self;
    /// Stores the low `size` bytes of each lane.
    unsafe fn store_narrowed(self, to: *mut u8, size: usize);
    /// The four bytes at each lane's offset from `base`.
    unsafe fn gather_at(base: *const u8, offsets: &[i32]) -> Self;
    /// The sixteen bytes at each lane's offset, as four words.
    unsafe fn gather_four(base: *const u8, offsets: &[i32]) -> [Self; 4];
    /// For each byte of `control`, that byte of its lane's window. With `ZEROS`, a control may have its
    /// top bit set, which gives 0.
    unsafe fn load_shuffled<const WIDE: bool, const ZEROS: bool>(
        base: *const u8,
        windows: [u32; 2],
        control: Self,
    ) -> Self;

    /// The narrow windows that start at these offsets.
    unsafe fn load_windows(base: *const u8, windows: [u32; 2]) -> Self;
    /// For each byte of `control`, that byte of its own window.
    unsafe fn shuffled(self, control: Self) -> Self;
    /// Shuffles `windows` into the bytes where `both` are equal, and keeps the others.
    unsafe fn shuffled_where_equal(self, both: [Self; 2], windows: Self, control: Self) -> Self;
    /// Whether no unsigned lane of either vector is above that vector's bound.
    unsafe fn all_at_most(both: [Self; 2], bounds: [u32; 2]) -> bool;

    /// Takes `other` in the lanes whose bit is set.
    unsafe fn replaced(self, lanes: u32, other: Self) -> Self;
    /// Each lane plus all before it.
    unsafe fn running_sums(self) -> Self;
    /// The last lane, in every lane.
    unsafe fn last_lane(self) -> Self;
    unsafe fn add(self, other: Self) -> Self;
    unsafe fn sub(self, other: Self) -> Self;
    unsafe fn mul(self, other: Self) -> Self;
    /// The sum of the products of the two signed 16-bit halves.
    unsafe fn dot_halves(self, other: Self) -> Self;
    /// In each 16-bit half, the sum of the products of its unsigned bytes and `other`'s signed ones.
    unsafe fn dot_bytes(self, other: Self) -> Self;
    /// Each unsigned 16-bit half on its own.
    unsafe fn shift_halves_right(self, bits: u32) -> Self;
    unsafe fn and(self, other: Self) -> Self;
    unsafe fn clamp(self, low: Self, high: Self) -> Self;
    unsafe fn shift_left(self, bits: u32) -> Self;
    unsafe fn shift_right_signed(self, bits: u32) -> Self;
    /// Each unsigned lane by its own count, which is below 32.
    unsafe fn shift_right_by(self, counts: Self) -> Self;
    /// A bit for each lane, set where it lies from the first bound to the second.
    unsafe fn lanes_within(self, bounds: [i32; 2]) -> u32;
    unsafe fn to_float(self) -> Self;
    /// `self + weights * values` in floats, rounded twice, in the lanes whose weight is not 0.
    unsafe fn add_weighted(self, weights: Self, values: Self) -> Self;
    /// The same in every lane, for finite values or weights that are not 0. A sum that starts from +0
    /// is never -0, so adding a zero leaves it.
    unsafe fn add_product(self, weights: Self, values: Self) -> Self;

    /// [`Simd::gather_at`] with the offsets in a vector.
    #[inline(always)]
    unsafe fn gather(base: *const u8, offsets: Self) -> Self {
        let mut lanes = std::mem::MaybeUninit::<[i32; 16]>::uninit();
        // SAFETY: no vector has more lanes, and the caller's promises are passed on.
        unsafe {
            offsets.store_narrowed(lanes.as_mut_ptr().cast(), 4);
            // Read back from memory, which is cheaper than taking lanes out one by one.
            let first = std::hint::black_box(lanes.as_ptr()).cast();
            Self::gather_at(base, std::slice::from_raw_parts(first, Self::LANES))
        }
    }

    /// Asks for the cache line at any address.
    #[inline(always)]
    fn prefetch(_address: *const u8) {
        // SAFETY: every x86-64 processor has this instruction, and it touches no memory.
        #[cfg(target_arch = "x86_64")]
        unsafe {
            use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
            _mm_prefetch::<_MM_HINT_T0>(_address.cast());
        }
    }

    /// Elements that were loaded with zeros above them, as floats.
    #[inline(always)]
    unsafe fn element_to_float(self, element: Element) -> Self {
        // SAFETY: the caller has the instruction set.
        unsafe {
            match element {
                Element::F32 => self,
                Element::I8 => self.shift_left(24).shift_right_signed(24).to_float(),
                Element::I16 => self.shift_left(16).shift_right_signed(16).to_float(),
                _ => self.to_float(),
            }
        }
    }
}

/// Writes trait methods whose bodies are nothing but intrinsics.
macro_rules! methods {
    ($(fn $name:ident $(<$(const $flag:ident: bool),*>)? ($($arguments:tt)*) $(-> $result:ty)? $body:block)*) => {$(
        #[inline(always)]
        #[allow(unused_unsafe)]
        unsafe fn $name $(<$(const $flag: bool),*>)? ($($arguments)*) $(-> $result)? {
            // SAFETY: the caller has the instruction set, and vouches for the bytes that are touched.
            unsafe { $body }
        }
    )*};
}
pub(super) use methods;
