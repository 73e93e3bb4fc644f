//! The few vector operations that the routines are written in.

use pixgraph_ir::Element;

use crate::lanes::Finish;

/// A vector of 32-bit lanes.
///
/// # Safety
/// Every method needs the processor to have the instruction set, which [`dispatch`] sees to. Those that
/// take a pointer touch the bytes that they say, with no need for alignment.
pub(super) trait Simd: Copy {
    const LANES: usize;
    const BYTES: usize = 4 * Self::LANES;
    /// How many lanes share a window in [`Simd::pick`].
    const WINDOW_LANES: usize;
    /// The bytes of a narrow window. A wide one has twice as many. 0 if there is no `pick`.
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
    unsafe fn pick<const WIDE: bool, const ZEROS: bool>(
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

/// A [`Finish`] in vectors.
#[derive(Clone, Copy)]
pub(super) struct Rounding<V> {
    pub bias: V,
    shift: u32,
    limits: [V; 2],
    size: usize,
}

impl<V: Simd> Rounding<V> {
    #[inline(always)]
    pub(super) unsafe fn new(finish: Finish) -> Self {
        let range = pixgraph_ir::Range::of(finish.element);
        // SAFETY: the caller has the instruction set.
        unsafe {
            Self {
                bias: V::splat(finish.bias),
                shift: finish.shift,
                limits: [V::splat(range.min as i32), V::splat(range.max as i32)],
                size: finish.element.size(),
            }
        }
    }

    /// Stores the elements from `pixel` on, from sums that began with the bias.
    #[inline(always)]
    pub(super) unsafe fn store(self, sums: V, row: *mut u8, pixel: usize) {
        // SAFETY: the caller has the instruction set, and vouches for a vector of elements there.
        unsafe {
            let rounded = sums.shift_right_signed(self.shift);
            (rounded.clamp(self.limits[0], self.limits[1]))
                .store_narrowed(row.add(pixel * self.size), self.size);
        }
    }
}

/// Calls `$function::<V>(..)`, compiled for the vectors of an [`Isa`](crate::Isa). It needs an
/// `unsafe` block for the sake of the function: the `Isa` itself proves that the instructions exist.
macro_rules! dispatch {
    ($isa:expr, $function:ident($($name:ident: $ty:ty),*) $(-> $result:ty)?) => {{
        #[cfg(target_arch = "x86_64")]
        #[target_feature(enable = "avx512f,avx512bw,avx512dq,avx512vl,avx512vbmi")]
        unsafe fn avx512($($name: $ty),*) $(-> $result)? {
            // SAFETY: the caller's promises are passed on.
            unsafe { $function::<crate::routines::avx512::Avx512>($($name),*) }
        }
        #[cfg(target_arch = "x86_64")]
        #[target_feature(enable = "avx2")]
        unsafe fn avx2($($name: $ty),*) $(-> $result)? {
            // SAFETY: the caller's promises are passed on.
            unsafe { $function::<crate::routines::avx2::Avx2>($($name),*) }
        }
        match $isa.0 {
            #[cfg(target_arch = "x86_64")]
            crate::isa::Level::Avx512 => avx512($($name),*),
            #[cfg(target_arch = "x86_64")]
            crate::isa::Level::Avx2 => avx2($($name),*),
            crate::isa::Level::Baseline => $function::<crate::routines::portable::Portable>($($name),*),
        }
    }};
}
pub(super) use dispatch;

/// The geometry of an instruction set's vectors: `LANES`, `WINDOW_LANES` and `WINDOW_BYTES`.
pub(super) fn geometry(isa: crate::Isa) -> [usize; 3] {
    const fn of<V: Simd>() -> [usize; 3] {
        [V::LANES, V::WINDOW_LANES, V::WINDOW_BYTES]
    }
    match isa.0 {
        #[cfg(target_arch = "x86_64")]
        crate::isa::Level::Avx512 => of::<crate::routines::avx512::Avx512>(),
        #[cfg(target_arch = "x86_64")]
        crate::isa::Level::Avx2 => of::<crate::routines::avx2::Avx2>(),
        crate::isa::Level::Baseline => of::<crate::routines::portable::Portable>(),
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
