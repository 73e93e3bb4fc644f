//! How the code for one device differs from that for another. The results never do.

use crate::{DeviceInfo, DeviceKind};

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

pub(crate) struct Dialect {
    pub style: Style,
    pub is_for_cpu: bool,
    /// The most that the arguments of a kernel may take.
    pub argument_bytes: usize,
    /// NVIDIA's compute capability, or 0.
    ptx: u32,
    divides_exactly: bool,
}

impl Dialect {
    pub fn of(device: &DeviceInfo, style: Option<Style>) -> Self {
        let ptx = device.nvidia_generation.unwrap_or(0);
        let style = style.unwrap_or(match device.kind {
            DeviceKind::Cpu => Style::Compact,
            _ if ptx >= 70 => Style::Packed,
            _ => Style::Blocked,
        });
        Self {
            style,
            is_for_cpu: device.kind == DeviceKind::Cpu,
            argument_bytes: device.capabilities.argument_bytes,
            ptx,
            divides_exactly: device.divides_exactly,
        }
    }

    /// Whether one instruction gives the minima of two halves. Only tests pack on other makers' devices.
    pub fn orders_halves(&self) -> bool {
        self.style == Style::Packed && !(1..90).contains(&self.ptx)
    }

    /// The text that every program starts with.
    pub fn prelude(&self) -> String {
        format!(
            "#define PTX {}\n#define DIVIDES_EXACTLY {}\n\n{}\n{}\n{}\n{}",
            self.ptx,
            u8::from(self.divides_exactly),
            include_str!("../../kernels/prelude.cl"),
            include_str!("../../kernels/packed.cl"),
            include_str!("../../kernels/rounded.cl"),
            include_str!("../../kernels/records.cl"),
        )
    }
}
