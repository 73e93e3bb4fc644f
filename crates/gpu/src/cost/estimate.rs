//! The cost of a group with one shape of block, from the windows at which each plane is evaluated.

use pixgraph_ir::Map;

use super::summary::{Member, Reach, Summary};
use crate::codegen::scaled_step;

/// The instructions that a GPU runs in the time that its memory moves a byte.
const WORK_PER_BYTE: f32 = 7.0;
/// What a work item spends on finding its place.
const WORK_PER_ITEM: f32 = 40.0;
/// Past so many registers, too few work items are in flight to hide the memory's latency.
const FREE_REGISTERS: f32 = 48.0;
/// Straight-line code of this length takes a fifth longer, since it outgrows the instruction cache.
const LONG_CODE: f32 = 2600.0;

#[derive(Clone, Copy, Debug)]
pub(super) struct Estimate {
    /// For each pixel of the result.
    pub time: f32,
    /// The instructions of a block.
    pub size: f32,
}

/// The coordinates along one axis at which a plane is evaluated: `count` of those from `low` to `high`,
/// around each of `bases` unrelated places.
#[derive(Clone, Copy)]
struct Window {
    bases: f32,
    low: f32,
    high: f32,
    count: f32,
    step: u32,
    /// The distance between the places of neighbouring work items.
    stride: f32,
    /// How many of them are needed at once, as the block is computed row by row.
    live: f32,
    anchored: bool,
    /// Windows with equal frames have the same bases.
    frame: u32,
}

impl Window {
    fn of_block(size: u32) -> Self {
        let count = size as f32;
        Self {
            bases: 1.0,
            low: 0.0,
            high: count - 1.0,
            count,
            step: size,
            stride: count,
            live: 1.0,
            anchored: true,
            frame: 0,
        }
    }

    fn total(&self) -> f32 {
        self.bases * self.count
    }

    /// Gives each coordinate a base of its own.
    fn scattered(self, frame: u32) -> Self {
        let frame = self.frame.wrapping_mul(0x9e37_79b1).wrapping_add(frame);
        Self {
            bases: self.total(),
            low: 0.0,
            high: 0.0,
            count: 1.0,
            step: 1,
            anchored: true,
            frame,
            ..self
        }
    }

    /// The window of a source. This follows what the generator does on the edge path.
    fn through(self, reach: &Reach, is_loaded: bool) -> Self {
        let mut next = match reach.map {
            Map::SAME => self,
            Map::Scaled { times, over } => {
                let ratio = times as f32 / over as f32;
                let mut next = self.scattered(times << 16 | over);
                if let Some(step) = scaled_step(self.step, times, over) {
                    let [low, high] = [self.low, self.high].map(|at| (at * ratio).floor());
                    next = Self {
                        low,
                        high,
                        step,
                        frame: next.frame,
                        ..self
                    };
                }
                Self {
                    stride: self.stride * ratio,
                    ..next
                }
            }
            Map::Shifted { .. } => Self {
                step: 1,
                frame: self.scattered(1).frame,
                ..self
            },
            // A table more often shrinks than grows.
            Map::Table(_) => Self {
                stride: 2.0 * self.stride,
                ..self.scattered(2)
            },
        };
        (next.low, next.high) = (next.low + reach.low as f32, next.high + reach.high as f32);
        next.count = (next.count * reach.distinct()).min(next.high - next.low + 1.0);
        next.live = next.count.min((reach.high - reach.low + 1) as f32);
        next.anchored &= reach.keeps_anchor;
        let is_resolved = reach.repeats_from_afar || (reach.repeats && !next.anchored);
        if is_resolved && !is_loaded {
            next.scattered(3)
        } else {
            next
        }
    }

    fn merge(&mut self, other: Self) {
        (self.low, self.high) = (self.low.min(other.low), self.high.max(other.high));
        self.count = (self.count + other.count).min(self.high - self.low + 1.0);
        (self.bases, self.live) = (self.bases.max(other.bases), self.live.max(other.live));
    }
}

/// What a block adds up to.
#[derive(Default)]
struct Totals {
    instructions: f32,
    /// The time that its accesses keep the cache busy, in instructions.
    cache: f32,
    registers: f32,
}

impl Totals {
    /// Adds `count` loads or stores whose neighbours in the next work item are `stride_bytes` away.
    fn access(&mut self, count: f32, stride_bytes: f32) {
        self.instructions += 3.0 * count;
        // The cache serves a warp one line of 128 bytes at a time.
        self.cache += count * (4.0 + 1.5 * (stride_bytes / 4.0).clamp(1.0, 32.0));
    }

    fn load(&mut self, member: &Member, [x, y]: [Window; 2]) {
        let pixel = member.sample_bytes * member.channels;
        let aligned = (1u32 << (x.step * pixel as u32).trailing_zeros()).min(16) as f32;
        let loads = match aligned {
            4.0.. => ((x.high + 1.0) * pixel / aligned).ceil() - (x.low * pixel / aligned).floor(),
            _ if x.bases == 1.0 && x.stride >= 4.0 => (x.high - x.low + 1.0) * pixel / 4.0 + 1.0,
            // The taps of two neighbouring pixels come in two words.
            _ if pixel == 1.0 && x.bases >= 2.0 && x.count == 2.0 => 1.0,
            _ => x.count * member.channels,
        };
        self.access(
            x.bases * (loads / member.sharers).min(x.count) * y.total(),
            x.stride * pixel,
        );
        if member.sample_bytes < 4.0 {
            self.instructions += 0.5 * x.total() * y.total();
        }
        self.registers += x.total() * y.live * (member.sample_bytes / 4.0).max(0.5);
    }

    fn store(&mut self, member: &Member, [width, height]: [f32; 2]) {
        let row_bytes = width * member.sample_bytes * member.channels;
        let aligned = (1u32 << (row_bytes as u32).trailing_zeros()).min(16) as f32;
        self.access(height * row_bytes / aligned / member.channels, row_bytes);
        if member.sample_bytes < 4.0 {
            self.instructions += 0.75 * width * height;
        }
    }

    fn evaluate(&mut self, member: &Member, [x, y]: [Window; 2]) {
        self.instructions += member.work * x.total() * y.total();
        self.access(member.gathers * x.total() * y.total(), x.stride);
        self.registers += x.total() * (y.live - 1.0) * member.registers;
    }
}

impl Estimate {
    pub fn of(summary: &Summary, block: [u32; 2]) -> Self {
        let mut totals = Totals {
            instructions: WORK_PER_ITEM,
            ..Totals::default()
        };
        let mut windows = vec![Vec::<[Window; 2]>::new(); summary.members.len()];
        let mut bytes = 0.0;
        for (position, member) in summary.members.iter().enumerate() {
            if member.is_stored {
                include(&mut windows[position], block.map(Window::of_block));
                totals.store(member, block.map(|size| size as f32));
            }
            if member.is_stored || member.is_loaded {
                bytes += member.sample_bytes * member.area * member.channels / member.sharers;
            }
            for window in std::mem::take(&mut windows[position]) {
                match member.is_loaded {
                    true => totals.load(member, window),
                    false => totals.evaluate(member, window),
                }
                for edge in &member.edges {
                    let is_loaded = summary.members[edge.source].is_loaded;
                    include(
                        &mut windows[edge.source],
                        [0, 1].map(|n| window[n].through(&edge.axes[n], is_loaded)),
                    );
                }
            }
        }
        let pixels = (block[0] * block[1]) as f32;
        // The units work side by side, though never perfectly.
        let units = [
            totals.instructions / pixels,
            totals.cache / pixels,
            bytes * WORK_PER_BYTE,
        ];
        let overlapped = units.iter().map(|time| time * time).sum::<f32>().sqrt();
        let crowding = 1.0 + (totals.registers / FREE_REGISTERS - 1.0).max(0.0).powi(2) / 2.0;
        // Smaller blocks also build sooner, and fill the device with smaller images.
        let bulk = 1.0 + 0.2 * totals.instructions / LONG_CODE;
        Self {
            time: overlapped * crowding * bulk,
            size: totals.instructions,
        }
    }
}

/// More frames than this are taken as one, with all their bases, so that estimating stays quick.
const MAX_FRAMES: usize = 8;

fn include(windows: &mut Vec<[Window; 2]>, new: [Window; 2]) {
    let frames = |window: &[Window; 2]| window.map(|axis| axis.frame);
    if let Some(known) = windows
        .iter_mut()
        .find(|known| frames(known) == frames(&new))
    {
        known[0].merge(new[0]);
        known[1].merge(new[1]);
    } else if let Some([x, y]) = windows.get_mut(MAX_FRAMES - 1) {
        y.bases += new[0].total() * new[1].total() / (x.total() * y.count);
    } else {
        windows.push(new);
    }
}
