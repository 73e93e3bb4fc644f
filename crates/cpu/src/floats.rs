//! Keeps floats exact in a thread that some other library has told to flush denormals.
#![allow(unsafe_code)] // the control register has no safe access

/// While it lives, this thread rounds to nearest and keeps denormals.
pub(crate) struct Standard {
    found: u64,
}

impl Standard {
    pub(crate) fn enter() -> Self {
        let found = control::get();
        if found & control::MODES != 0 {
            control::set(found & !control::MODES);
        }
        Self { found }
    }
}

impl Drop for Standard {
    fn drop(&mut self) {
        if self.found & control::MODES != 0 {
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
        // SAFETY: the bits are those that the register held, or the default modes that Rust assumes.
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
        // SAFETY: the bits are those that the register held, or the default modes that Rust assumes.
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
        let before = control::get();
        control::set(before | control::MODES);
        let guard = Standard::enter();
        let half = black_box(black_box(f32::MIN_POSITIVE) / black_box(2.0));
        drop(guard);
        let restored = control::get() & control::MODES;
        control::set(before);
        assert_eq!((half.to_bits(), restored), (0x40_0000, control::MODES));
    }
}
