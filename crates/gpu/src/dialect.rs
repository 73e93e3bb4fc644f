//! How the code for one device differs from that for another. The results never do.

use crate::Api;

/// The shape of generated kernels. Every style gives the same bytes on every device.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Style {
    /// One pixel for each work item. It builds fastest, and is what drivers for processors get.
    Compact,
    /// A block of pixels for each work item, in registers.
    Blocked,
    /// Blocks, with narrow values packed into words: for devices with instructions on such words.
    Packed,
}

/// What the source for one device depends on.
pub struct Dialect {
    pub(crate) api: Api,
    /// The shape of its kernels.
    pub style: Style,
    /// Whether the device is the host's processor.
    pub is_for_cpu: bool,
    /// The most that the arguments of a kernel may take.
    pub(crate) argument_bytes: usize,
    /// NVIDIA's compute capability, or 0.
    pub(crate) ptx: u32,
    /// Whether its own division and square root are correctly rounded.
    pub divides_exactly: bool,
    pub(crate) has_doubles: bool,
}

impl Dialect {
    /// Whether kernels take the minima of both halves of a word at once. NVIDIA's GPUs can from generation 90 on.
    /// Other makers' devices get this style only in tests, which should cover that code too.
    pub(crate) fn orders_halves(&self) -> bool {
        self.style == Style::Packed && !(1..90).contains(&self.ptx)
    }

    /// The text that every program starts with.
    pub(crate) fn prelude(&self) -> String {
        let switches = format!(
            "#define PTX {}\n#define DIVIDES_EXACTLY {}\n#define HAS_DOUBLES {}\n",
            self.ptx,
            u8::from(self.divides_exactly),
            u8::from(self.has_doubles),
        );
        let files = [
            switches.as_str(),
            match self.api {
                Api::OpenCl => include_str!("../kernels/opencl.cl"),
                Api::Cuda => include_str!("../kernels/cuda.cu"),
            },
            include_str!("../kernels/prelude.cl"),
            include_str!("../kernels/packed.cl"),
            include_str!("../kernels/rounded.cl"),
            include_str!("../kernels/records.cl"),
        ];
        files.join("\n")
    }
}
