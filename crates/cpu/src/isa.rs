//! The instruction sets that the CPU back end has code for.

use std::fmt;

/// An instruction set that this processor has. Only [`Isa::available`] makes one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Isa {
    pub(crate) level: Level,
    pub(crate) loops: Loops,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Level {
    /// AVX-512 F, BW, DQ, VL, VBMI and VNNI: Ice Lake, Zen 4 and later.
    #[cfg(target_arch = "x86_64")]
    Avx512,
    /// AVX2, FMA and F16C: Haswell, Zen and later.
    #[cfg(target_arch = "x86_64")]
    Avx2,
    /// What every processor of the architecture has, which on 64-bit Arm is NEON.
    Baseline,
}

/// What generated loops may use.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Loops {
    OfLevel,
    /// Beside AVX2, AVX-512 F, BW, DQ and VL: the Xeons from Skylake to Cooper Lake.
    #[cfg(target_arch = "x86_64")]
    Avx512Bw,
}

impl Isa {
    /// The instruction sets of this processor, best first.
    pub fn available() -> Vec<Self> {
        let isa = |level, loops| Self { level, loops };
        let mut levels = vec![isa(Level::Baseline, Loops::OfLevel)];
        #[cfg(target_arch = "x86_64")]
        {
            use std::arch::is_x86_feature_detected as has;
            if has!("avx2") && has!("fma") && has!("f16c") {
                levels.push(isa(Level::Avx2, Loops::OfLevel));
                let parts = has!("avx512bw") && has!("avx512dq") && has!("avx512vl");
                if has!("avx512f") && parts {
                    levels.push(isa(Level::Avx2, Loops::Avx512Bw));
                    if has!("avx512vbmi") && has!("avx512vnni") {
                        levels.push(isa(Level::Avx512, Loops::OfLevel));
                    }
                }
            }
        }
        levels.reverse();
        levels
    }

    /// The best instruction set of this processor.
    pub fn best() -> Self {
        Self::available()[0]
    }

    /// The bytes in the shortest vector of generated code, or 0 where none is generated.
    pub(crate) fn generated_bytes(self) -> usize {
        match self.level {
            #[cfg(target_arch = "x86_64")]
            Level::Avx512 => 64,
            #[cfg(target_arch = "x86_64")]
            Level::Avx2 => 32,
            Level::Baseline => 0,
        }
    }
}

impl fmt::Display for Isa {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self.level {
            #[cfg(target_arch = "x86_64")]
            Level::Avx512 => "AVX-512",
            #[cfg(target_arch = "x86_64")]
            Level::Avx2 if self.loops == Loops::Avx512Bw => "AVX-512BW",
            #[cfg(target_arch = "x86_64")]
            Level::Avx2 => "AVX2",
            Level::Baseline if cfg!(target_arch = "aarch64") => "NEON",
            Level::Baseline => "baseline",
        })
    }
}
