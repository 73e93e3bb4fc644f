//! Keeps floats exact in a thread that some other library has told to flush denormals.
#![allow(unsafe_code)] // the control register has no safe access

/// Sets how this thread rounds floats, and puts the mode that it found back when it is dropped.
///
/// A back end's own threads set the standard mode. Whoever plans or runs does so for the calling thread.
pub struct FloatMode {
    found: u64,
    set: u64,
}

impl FloatMode {
    /// Rounds to nearest, and keeps denormals.
    pub fn standard() -> Self {
        Self::with(0)
    }

    /// Rounds towards zero, and flushes denormals. With it, a test stands in for that other library.
    pub fn flushing() -> Self {
        Self::with(control::MODES)
    }

    fn with(modes: u64) -> Self {
        let found = control::get();
        let set = found & !control::MODES | modes;
        if set != found {
            control::set(set);
        }
        Self { found, set }
    }
}

impl Drop for FloatMode {
    fn drop(&mut self) {
        if self.set != self.found {
            control::set(self.found);
        }
    }
}

#[cfg(target_arch = "x86_64")]
mod control {
    use std::arch::asm;

    /// In MXCSR: flush to zero, the rounding mode, and denormals are zero.
    pub(super) const MODES: u64 = 0xe040;

    pub(super) fn get() -> u64 {
        let mut bits = 0u32;
        // SAFETY: it writes four bytes, to a local of that size.
        unsafe { asm!("stmxcsr [{}]", in(reg) &raw mut bits, options(nostack)) };
        bits.into()
    }

    pub(super) fn set(bits: u64) {
        // SAFETY: only modes differ from what the register held, so no exception is unmasked.
        unsafe { asm!("ldmxcsr [{}]", in(reg) &raw const bits, options(nostack, readonly)) };
    }
}

#[cfg(target_arch = "aarch64")]
mod control {
    use std::arch::asm;

    /// In FPCR: flush to zero, and the rounding mode.
    pub(super) const MODES: u64 = 0x1c0_0000;

    pub(super) fn get() -> u64 {
        let bits;
        // SAFETY: it only reads a register.
        unsafe { asm!("mrs {}, fpcr", out(reg) bits, options(nostack)) };
        bits
    }

    pub(super) fn set(bits: u64) {
        // SAFETY: only modes differ from what the register held, so no exception is unmasked.
        unsafe { asm!("msr fpcr, {}", in(reg) bits, options(nostack)) };
    }
}

#[cfg(not(any(target_arch = "x86_64", target_arch = "aarch64")))]
mod control {
    pub(super) const MODES: u64 = 0;

    pub(super) fn get() -> u64 {
        0
    }

    pub(super) fn set(_: u64) {}
}

#[cfg(test)]
mod tests {
    use std::hint::black_box;

    use super::*;

    #[test]
    fn denormals_survive_a_host_that_flushes_them() {
        let flushing = FloatMode::flushing();
        let guard = FloatMode::standard();
        let half = black_box(black_box(f32::MIN_POSITIVE) / black_box(2.0));
        drop(guard);
        let restored = control::get() & control::MODES;
        drop(flushing);
        assert_eq!((half.to_bits(), restored), (0x40_0000, control::MODES));
    }
}
