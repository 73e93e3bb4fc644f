//! The instructions that take bytes out of interleaved pixels, and put them together.
//!
//! None of them touches a byte beyond the vector's own pixels.

use super::{Lowerer, NONE};
use crate::{
    lanes::{Access, Channel, Op, Reg},
    x86::{
        encode::Vectors,
        listing::{
            Field::{self, Fixed, In, InOrMemory, InOut, Memory, Out},
            Location, Virtual,
        },
        opcodes::*,
    },
};

/// `PSHUFB` and the packing instructions work within so many bytes.
const PART: usize = 16;
/// What `LOAD_THREE_QUARTERS` loads.
const WINDOW: usize = 3 * PART;
/// It gives 0 in `PSHUFB`. In a permutation it is the last byte, which that load has cleared.
const ZERO: u8 = u8::MAX;

/// Where a byte of the pixels lies in the vectors that `LOAD_THREE_QUARTERS` gives.
fn in_windows(at: usize) -> usize {
    at / WINDOW * 4 * PART + at % WINDOW
}

impl Lowerer<'_> {
    /// Readies what rows of three channels need.
    pub(super) fn prepare_channels(&mut self) {
        let has_three = |op: &Op| {
            matches!(
                op,
                Op::LoadChannel(_, Channel { of: 3, .. }) | Op::StoreChannels(_, _, 3)
            )
        };
        self.listing.has_triples = self.code.ops.values().iter().any(has_three);
        if self.listing.has_triples && self.vectors == Vectors::Avx512 {
            let lanes = self.constant(|byte| if byte < WINDOW { u8::MAX } else { 0 });
            self.emit(PMOVD2M, [Fixed(THREE_QUARTERS), NONE, In(lanes)], None);
        }
    }

    /// So many bytes into the vector's pixels.
    fn pixels(&self, access: Access, channels: usize, bytes: usize) -> Field {
        let offset_bytes = self.of_vector(access).offset_bytes * channels + bytes;
        Memory(Location::Pixels(
            Access {
                offset_bytes,
                ..access
            },
            channels,
        ))
    }

    pub(super) fn load_channel(&mut self, access: Access, channel: Channel) -> Virtual {
        let (size, lane, channels) = (
            access.element.size(),
            self.code.lane_bytes,
            usize::from(channel.of),
        );
        // Where in the vector's pixels each byte of the result lies.
        let source = |byte: usize| {
            (byte % lane < size).then(|| {
                (byte / lane * size + byte % lane) * channels + usize::from(channel.number)
            })
        };
        let part_bytes = PART / lane * size * channels;
        let is_masked = self.vectors == Vectors::Avx512 && channels == 3;
        let is_permuted = is_masked && self.has_vbmi;
        let whole_bytes = part_bytes * self.vectors.bytes() / PART;
        // Where a window starts for one part of the result.
        let start = |window: usize, part: usize| {
            (part * part_bytes + window * PART).min(whole_bytes - PART)
        };
        let key = (access, self.vector);
        let windows = self.windows.remove(&key).unwrap_or_else(|| {
            let load = |window: usize| {
                let at = |bytes: usize| self.pixels(access, channels, bytes);
                match channels {
                    _ if is_masked => self.of_one(LOAD_THREE_QUARTERS, at(window * WINDOW)),
                    4 => self.of_one(MOVDQU_LOAD, at(0)),
                    _ => {
                        let [low, high] = [0, 1].map(|part| at(start(window, part)));
                        let low = self.of_one(MOVDQU_LOAD_128, low);
                        self.make(INSERTI128, |out| [Out(out), In(low), high], Some(1))
                    }
                }
            };
            let loaded: Vec<_> = (0..part_bytes.div_ceil(PART)).map(load).collect();
            if is_permuted || !is_masked {
                return loaded;
            }
            let spread = |window: usize| {
                self.permute_double_words(&loaded, |byte| {
                    in_windows(start(window, byte / PART) + byte % PART)
                })
            };
            (0..loaded.len()).map(spread).collect()
        });
        self.windows.insert(key, windows.clone());
        if is_permuted {
            let place = |at: usize| in_windows(at) as u8;
            let control = In(self.constant(|byte| source(byte).map_or(ZERO, place)));
            return match windows[..] {
                [low, high] => self.make(PERMT2B, |out| [InOut(low, out), control, In(high)], None),
                _ => self.make(PERMB, |out| [Out(out), control, In(windows[0])], None),
            };
        }
        // Where windows overlap, both give the same byte.
        let shuffle = |(number, &window): (usize, &Virtual)| {
            let place = |byte: usize| {
                source(byte)?
                    .checked_sub(start(number, byte / PART))
                    .filter(|&at| at < PART)
            };
            let control = self.constant(|byte| place(byte).map_or(ZERO, |at| at as u8));
            self.ordered(PSHUFB, window, control)
        };
        let shuffled: Vec<_> = windows.iter().enumerate().map(shuffle).collect();
        let whole = shuffled
            .into_iter()
            .reduce(|a, b| self.commuting(POR, a, b));
        whole.expect("there is a window")
    }

    /// Without VBMI, bytes move between the parts of one or two vectors only four at a time.
    fn permute_double_words(
        &mut self,
        from: &[Virtual],
        source: impl Fn(usize) -> usize,
    ) -> Virtual {
        let index = |byte: usize| {
            if byte.is_multiple_of(4) {
                (source(byte) / 4) as u8
            } else {
                0
            }
        };
        let control = In(self.constant(index));
        match *from {
            [low, high] => self.make(PERMT2D, |out| [InOut(low, out), control, In(high)], None),
            _ => self.make(PERMD, |out| [Out(out), control, In(from[0])], None),
        }
    }

    pub(super) fn store_channels(&mut self, access: Access, regs: &[Reg]) {
        let channels = regs.len();
        let [a, b, c, d] = [0, 1, 2, channels - 1].map(|n| self.value(regs[n]));
        let [first, second] =
            [(a, b), (c, d)].map(|(low, high)| self.ordered(PACKSS[1], low, high));
        // Each part now has four pixels, a channel at a time.
        let packed = self.ordered(PACKUS[0], first, second);
        let source = |byte: usize| {
            let pixel = byte / channels;
            (pixel / 4 * PART + byte % channels * 4 + pixel % 4) as u8
        };
        let to = [0, PART].map(|bytes| self.pixels(access, channels, bytes));
        if channels == 4 {
            let control = self.constant(source);
            let joined = self.ordered(PSHUFB, packed, control);
            return self.emit(MOVDQU_STORE, [In(joined), NONE, to[0]], None);
        }
        if self.vectors == Vectors::Avx512 {
            let joined = if self.has_vbmi {
                let control = In(self.constant(source));
                self.make(PERMB, |out| [Out(out), control, In(packed)], None)
            } else {
                let control = self.constant(|byte| source(byte % PART));
                let parts = self.ordered(PSHUFB, packed, control);
                self.permute_double_words(&[parts], |byte| byte / 12 * PART + byte % 12)
            };
            return self.emit(STORE_THREE_QUARTERS, [In(joined), NONE, to[0]], None);
        }
        // The upper part holds the last eight bytes first, and at its end the four that fill the lower part.
        let control =
            self.constant(|byte| source(if byte < PART + 12 { byte } else { byte - PART }));
        let joined = self.ordered(PSHUFB, packed, control);
        let high = self.make(EXTRACTI128, |out| [In(joined), NONE, Out(out)], Some(1));
        let low = self.make(
            short(PBLENDD),
            |out| [Out(out), In(joined), InOrMemory(high)],
            Some(0b1000),
        );
        self.emit(short(MOVDQU_STORE), [In(low), NONE, to[0]], None);
        self.emit(MOVQ_STORE, [In(high), NONE, to[1]], None);
    }
}
