//! A baseline JPEG file, taken apart for a GPU to decode. The words are those of ITU-T T.81.
//!
//! A *block* has 8 x 8 samples of one component. An *MCU* has the blocks of all components for one place in the picture.

use std::ops::Range;

use crate::{Memory, Orientation, Shape};

/// The most blocks that an MCU may have.
pub const MAX_MCU_BLOCKS: usize = 10;
/// Kernels count the bits of a scan in 32-bit words, and one work group decodes it in a bounded time.
pub const MAX_SCAN_BYTES: usize = 64 << 20;

/// A file whose headers have been checked. Its codes have not, and may be anything.
pub struct Baseline {
    /// The shape of the picture as it is stored, with a channel for each component.
    pub shape: Shape,
    /// How it is to be turned.
    pub orientation: Orientation,
    /// Grey, or Y, Cb and Cr.
    pub components: Vec<Component>,
    /// The MCUs of each restart interval but the last.
    pub interval_mcus: usize,
    /// The bits of the codes in which each interval's blocks may start. Its last byte's trailing ones are left out, since
    /// they may be padding, and no code is all ones.
    pub intervals: Vec<Range<u32>>,
    /// It starts with the [codes](Baseline::codes).
    pub memory: Box<dyn Memory>,
}

/// One plane of samples.
#[derive(Clone, Debug)]
pub struct Component {
    /// Its blocks across an MCU and down it. Each is 1 or 2.
    pub sampling: [usize; 2],
    /// What each coefficient is multiplied by, in zigzag order.
    pub quantizers: [u16; 64],
    /// The codes of each block's first coefficient.
    pub dc: Huffman,
    /// The codes of the others.
    pub ac: Huffman,
}

/// A table whose codes all fit their lengths, and of which none is all ones.
#[derive(Clone, Debug)]
pub struct Huffman {
    /// How many codes have 1 to 16 bits.
    pub counts: [u8; 16],
    /// The symbol of each code, shortest first.
    pub symbols: [u8; 256],
}

impl Baseline {
    /// The scan, without its stuffed zeros and restart markers.
    pub fn codes(&self) -> &[u8] {
        &self.memory.bytes()[..self
            .intervals
            .last()
            .map_or(0, |bits| bits.end.div_ceil(8) as usize)]
    }

    /// The greatest sampling of any component. An MCU has eight times so many pixels across and down.
    pub fn sampling(&self) -> [usize; 2] {
        [0, 1].map(|axis| {
            self.components
                .iter()
                .fold(1, |most, it| most.max(it.sampling[axis]))
        })
    }

    /// The MCUs across the picture and down it.
    pub fn mcus(&self) -> [usize; 2] {
        let [across, down] = self.sampling();
        [
            self.shape.width().div_ceil(8 * across),
            self.shape.height().div_ceil(8 * down),
        ]
    }

    /// The blocks of one MCU.
    pub fn mcu_blocks(&self) -> usize {
        self.components
            .iter()
            .map(|it| it.sampling[0] * it.sampling[1])
            .sum()
    }
}
