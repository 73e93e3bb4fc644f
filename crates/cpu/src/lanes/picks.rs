//! The table that a loop follows when it picks two bytes of a row for each 16-bit lane.
//!
//! The lanes are cut into blocks, whose bytes lie in one window of the row. Where the next lane does not
//! fit, a block ends early, and the next one overwrites the rest of its vector. So a ratio near a
//! convenient one costs no more than that one.

use foldhash::HashMap;
use pixgraph_ir::{AlignedBytes, Memory as _};

use super::VECTOR_BYTES;

/// A control byte that gives 0 in AVX2.
const NOTHING: u8 = 0x80;
/// The instructions of a typical loop, apart from its picks.
const OTHER_WORK: usize = 20;

/// The windows that a loop shuffles.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Reach {
    pub vector_bytes: usize,
    /// 0 where the bytes already lie in the order of the lanes, and need no shuffle.
    pub window_bytes: usize,
}

impl Reach {
    /// AVX2 shuffles within 16 bytes, so the window of a vector's upper half starts that much later.
    pub(crate) const HALF: usize = 16;

    /// Each that there is code for, and the instructions that its picks take in a loop of two rows.
    fn all(vector_bytes: usize) -> [(Self, usize); 4] {
        let windows = match vector_bytes {
            VECTOR_BYTES => [(0, 0), (64, 2), (80, 6), (128, 7)],
            _ => [(0, 0), (16, 4), (32, 11), (48, 18)],
        };
        windows.map(|(window_bytes, work)| {
            let reach = Self {
                vector_bytes,
                window_bytes,
            };
            (reach, work)
        })
    }

    /// How far apart the first and the last byte of a vector may lie, for the widest to serve.
    pub(crate) fn most_spread(vector_bytes: usize) -> usize {
        2 * vector_bytes
    }

    /// The vectors of shuffle controls that a block has. Its weights follow them.
    pub(crate) fn controls(self) -> usize {
        match self.vector_bytes {
            VECTOR_BYTES => self.window_bytes.min(1),
            _ => self.window_bytes / Self::HALF,
        }
    }

    pub(crate) fn lanes(self) -> usize {
        self.vector_bytes / 2
    }

    /// How much later than the block's start the window of this lane starts.
    fn lag(self, lane: usize) -> usize {
        match self.vector_bytes {
            VECTOR_BYTES => 0,
            _ => 2 * lane / Self::HALF * Self::HALF,
        }
    }
}

/// Machine code reads these fields.
#[derive(Clone, Copy)]
#[repr(C)]
pub(crate) struct Block {
    /// The address of its controls and weights.
    pub vectors: usize,
    pub first_lane: u32,
    /// The byte of the row at which its window starts.
    pub start: u32,
}

/// What the lanes of one row take.
pub(crate) struct Lanes<'a> {
    /// The place of each lane's first byte.
    pub firsts: &'a [usize],
    /// The bytes from there to its second.
    pub apart: usize,
    /// Two pairs of weights for each lane, or none.
    pub weights: &'a [[[u8; 2]; 2]],
}

pub(crate) struct Picks {
    pub reach: Reach,
    pub blocks: Vec<Block>,
    /// Whether every block's vector ends within the row, as machine code needs.
    pub is_whole: bool,
    /// Blocks that are alike share theirs, so a ratio of small numbers has only a few.
    vectors: AlignedBytes,
}

/// A block's lanes, and where its window starts.
type Cut = (std::ops::Range<usize>, usize);

impl Picks {
    pub(crate) fn new(lanes: &Lanes<'_>, vector_bytes: usize) -> Self {
        let all = Reach::all(vector_bytes).into_iter();
        let possible = all.filter(|(reach, _)| reach.window_bytes > 0 || lanes.apart == 1);
        let each = possible.map(|(reach, work)| {
            let (cuts, is_whole) = lanes.cut(reach);
            ((!is_whole, cuts.len() * (OTHER_WORK + work)), reach, cuts)
        });
        let ((is_ragged, _), reach, cuts) = each
            .min_by_key(|&(cost, ..)| cost)
            .expect("every shuffle is possible");
        let (mut bytes, mut known) = (Vec::new(), HashMap::default());
        let mut place = |cut| {
            *(known.entry(lanes.vectors(cut, reach))).or_insert_with_key(|vectors| {
                bytes.extend(vectors);
                bytes.len() - vectors.len()
            })
        };
        let places: Vec<usize> = cuts.iter().map(&mut place).collect();
        let mut vectors = AlignedBytes::zeroed(bytes.len()).expect("out of memory");
        vectors.bytes_mut().copy_from_slice(&bytes);
        let block = |((lanes, start), place): (&Cut, usize)| Block {
            vectors: vectors.bytes().as_ptr().expose_provenance() + place,
            first_lane: lanes.start as u32,
            start: *start as u32,
        };
        Self {
            reach,
            blocks: cuts.iter().zip(places).map(block).collect(),
            is_whole: !is_ragged,
            vectors,
        }
    }

    fn vector(&self, block: &Block, number: usize) -> &[u8] {
        let (all, len) = (self.vectors.bytes(), self.reach.vector_bytes);
        &all[block.vectors - all.as_ptr().addr() + number * len..][..len]
    }

    /// The upper weights of a block's lanes, or the lower.
    pub(super) fn weights(&self, block: &Block, part: usize) -> &[u8] {
        self.vector(block, self.reach.controls() + part)
    }

    /// The place in the row that a byte of a block's vector comes from.
    pub(super) fn place(&self, block: &Block, byte: usize) -> usize {
        if self.reach.window_bytes == 0 {
            return block.start as usize + byte;
        }
        let within = (0..self.reach.controls()).find_map(|number| {
            let control = self.vector(block, number)[byte];
            (control != NOTHING).then(|| number * Reach::HALF + usize::from(control))
        });
        block.start as usize + self.reach.lag(byte / 2) + within.unwrap_or(0)
    }
}

impl Lanes<'_> {
    /// The blocks, and whether the vectors of all end within the row.
    fn cut(&self, reach: Reach) -> (Vec<Cut>, bool) {
        let (count, mut cuts) = (self.firsts.len(), Vec::new());
        let last = (count.checked_sub(reach.lanes()))
            .map(|first| self.block(first, reach))
            .filter(|(lanes, _)| lanes.end == count);
        let (mut first, end) = (0, last.as_ref().map_or(count, |(lanes, _)| lanes.start));
        while first < end {
            cuts.push(self.block(first, reach));
            first = cuts[cuts.len() - 1].0.end;
        }
        let is_whole = last.is_some();
        cuts.extend(last);
        (cuts, is_whole)
    }

    /// As many lanes from `first` on as fit one window. That is one at least.
    fn block(&self, first: usize, reach: Reach) -> Cut {
        if reach.window_bytes == 0 {
            let (start, lanes) = (self.firsts[first], &self.firsts[first..]);
            let in_order =
                (0..reach.lanes()).take_while(|&n| lanes.get(n) == Some(&(start + 2 * n)));
            return (first..first + in_order.count(), start);
        }
        let (mut low, mut high, mut end) = (usize::MAX, 0, first);
        for (lane, &byte) in self.firsts[first..].iter().take(reach.lanes()).enumerate() {
            let Some(byte) = byte.checked_sub(reach.lag(lane)) else {
                break;
            };
            high = high.max(byte + self.apart);
            if high - low.min(byte) >= reach.window_bytes {
                break;
            }
            (low, end) = (low.min(byte), end + 1);
        }
        (first..end, low)
    }

    /// The controls of a block, and then its weights.
    fn vectors(&self, (lanes, start): &Cut, reach: Reach) -> Vec<u8> {
        let (len, controls) = (reach.vector_bytes, reach.controls());
        let mut bytes = vec![NOTHING; controls * len];
        if let Some(shuffled) = reach.window_bytes.checked_div(controls) {
            for (lane, &first) in self.firsts[lanes.clone()].iter().enumerate() {
                for (tap, byte) in [first, first + self.apart].into_iter().enumerate() {
                    let within = byte - reach.lag(lane) - start;
                    bytes[within / shuffled * len + 2 * lane + tap] = (within % shuffled) as u8;
                }
            }
        }
        if let Some(weights) = self.weights.get(lanes.clone()) {
            for part in 0..2 {
                bytes.extend(weights.iter().flat_map(|parts| parts[part]));
                bytes.resize((controls + part + 1) * len, 0);
            }
        }
        bytes
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn picks(firsts: &[usize], apart: usize, vector_bytes: usize) -> Picks {
        let weights = &[];
        let lanes = Lanes {
            firsts,
            apart,
            weights,
        };
        Picks::new(&lanes, vector_bytes)
    }

    #[test]
    fn every_lane_ends_up_with_its_own_bytes() {
        for (vector_bytes, channels) in [(32, 1), (32, 3), (64, 1), (64, 4)] {
            for (count, tenths) in [
                (1, 20),
                (31, 3),
                (100, 19),
                (100, 20),
                (100, 25),
                (333, 38),
                (70, 900),
            ] {
                let first = |lane| lane / channels * tenths / 10 * channels + lane % channels;
                let firsts: Vec<_> = (0..count).map(first).collect();
                let (picks, mut taken) = (picks(&firsts, channels, vector_bytes), vec![]);
                for block in &picks.blocks {
                    taken.truncate(2 * block.first_lane as usize);
                    taken.extend((0..vector_bytes).map(|byte| picks.place(block, byte)));
                    assert!(!picks.is_whole || taken.len() <= 2 * count);
                }
                let wanted: Vec<_> = firsts.iter().flat_map(|&at| [at, at + channels]).collect();
                assert_eq!(
                    taken[..2 * count],
                    wanted,
                    "{vector_bytes} {count} {tenths}"
                );
            }
        }
    }

    #[test]
    fn one_skipped_column_costs_one_block_and_no_shuffle() {
        let firsts: Vec<_> = (0..512).map(|x| 2 * x + usize::from(x >= 250)).collect();
        for vector_bytes in [32, 64] {
            let picks = picks(&firsts, 1, vector_bytes);
            assert!(picks.is_whole);
            assert_eq!(picks.reach.window_bytes, 0);
            assert_eq!(picks.blocks.len(), 1024 / vector_bytes + 1);
        }
    }
}
