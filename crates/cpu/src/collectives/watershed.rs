//! Floods a relief level by level, and each level wave by wave, so that pixels are reached in the order of their costs.
//!
//! Each basin that walls enclose is done alone, and so mostly within the cache. One with a single label is only filled.

use pixgraph_ir::{Budget, Reused, Stop, collective::NEIGHBOURS};

use super::{bands::Canvas, radix::Sorter};
use crate::memory::Picture;

// What `Cell::wave` holds for a pixel that no wave has reached.
/// It is in the queue.
const QUEUED: u32 = u32::MAX - 4;
/// It is in the current basin, and no flood has come near it.
const DRY: u32 = u32::MAX - 3;
/// It is a marker, or a flood has come next to it. It is flooded once the water rises to its level.
const ON_SHORE: u32 = u32::MAX - 2;
/// Its basin has not been begun.
const UNSEEN: u32 = u32::MAX - 1;
/// No flood may enter it.
const WALL: u32 = u32::MAX;

#[derive(Clone, Copy)]
struct Cell {
    /// The number of the wave that reached it. Waves have the order of the costs.
    wave: u32,
    level: u32,
    label: u32,
}

#[derive(Default)]
pub(super) struct Flooder {
    /// The pixels, with a wall around them.
    cells: Reused<Cell>,
    markers: Reused<u32>,
    queue: Reused<u32>,
}

impl Flooder {
    pub fn flood(
        &mut self,
        [relief, markers]: [Picture<'_>; 2],
        diagonal: bool,
        sorter: &mut Sorter,
        budget: &Budget,
        mut canvas: Canvas<'_>,
    ) -> Result<(), Stop> {
        // One column of wall is to the right of a row, and to the left of the next.
        let (extent, pitch) = (relief.extent, relief.extent.width + 1);
        let wall = Cell {
            wave: WALL,
            level: 0,
            label: 0,
        };
        self.cells.clear();
        self.cells
            .reserve(pitch * (extent.height + 2) + 1, budget)?;
        self.cells.resize(pitch + 1, wall, budget)?;
        self.markers.clear();
        for y in 0..extent.height {
            budget.check_at(y, extent.width)?;
            let (levels, labels, first) = (
                relief.row::<u32>(y),
                markers.row::<u32>(y),
                self.cells.len(),
            );
            let cell = |(&level, &label)| match level {
                u32::MAX => wall,
                _ => Cell {
                    wave: UNSEEN,
                    level,
                    label,
                },
            };
            self.cells
                .extend(levels.iter().zip(labels).map(cell), budget)?;
            self.cells.push(wall, budget)?;
            for (start, labels) in (first as u32..).step_by(16).zip(labels.chunks(16)) {
                if labels.iter().fold(0, |any, label| any | label) != 0 {
                    let mut marked = (start..).zip(labels).filter(|&(_, &label)| label != 0);
                    marked.try_for_each(|(place, _)| self.markers.push(place, budget))?;
                }
            }
        }
        self.cells.resize(self.cells.len() + pitch, wall, budget)?;

        let offsets = NEIGHBOURS.map(|[dx, dy]| dy as isize * pitch as isize + dx as isize);
        for marker in 0..self.markers.len() {
            let start = self.markers[marker] as usize;
            match diagonal {
                _ if self.cells[start].wave != UNSEEN => Ok(()),
                true => self.fill_basin(start, offsets, sorter, budget),
                false => self.fill_basin(
                    start,
                    [offsets[0], offsets[1], offsets[2], offsets[3]],
                    sorter,
                    budget,
                ),
            }?;
        }
        for (y, cells) in self.cells[pitch + 1..]
            .chunks(pitch)
            .take(extent.height)
            .enumerate()
        {
            canvas
                .row::<u32>(y)
                .iter_mut()
                .zip(cells)
                .for_each(|(label, cell)| *label = cell.label);
        }
        Ok(())
    }

    fn fill_basin<const N: usize>(
        &mut self,
        start: usize,
        offsets: [isize; N],
        sorter: &mut Sorter,
        budget: &Budget,
    ) -> Result<(), Stop> {
        let (cells, entries) = (&mut *self.cells, &mut sorter.entries);
        let (label, mut has_others) = (cells[start].label, false);
        entries.clear();
        self.queue.clear();
        self.queue.push(start as u32, budget)?;
        // It finds the basin a run at a time.
        while let Some(seed) = self.queue.pop() {
            budget.check_at(self.queue.len() + entries.len(), 64)?;
            let is_unseen = |cell: &&Cell| cell.wave == UNSEEN;
            let end = seed as usize + cells[seed as usize..].iter().take_while(is_unseen).count();
            if end == seed as usize {
                continue;
            }
            let first = seed as usize
                - cells[..seed as usize]
                    .iter()
                    .rev()
                    .take_while(is_unseen)
                    .count();
            let entry = |(place, cell): (usize, &mut Cell)| {
                has_others |= cell.label != 0 && cell.label != label;
                cell.wave = if cell.label == 0 { DRY } else { ON_SHORE };
                u64::from(cell.level) << 32 | place as u64
            };
            entries.extend((first..end).zip(&mut cells[first..end]).map(entry), budget)?;
            let (reach, pitch) = (usize::from(N == 8), offsets[3] as usize);
            for beside in [first - pitch - reach, first + pitch - reach] {
                let mut was_open = false;
                for (place, cell) in (beside..).zip(&cells[beside..][..end - first + 2 * reach]) {
                    if !std::mem::replace(&mut was_open, cell.wave == UNSEEN) && was_open {
                        self.queue.push(place as u32, budget)?;
                    }
                }
            }
        }
        if !has_others {
            entries
                .iter()
                .for_each(|&entry| cells[entry as u32 as usize].label = label);
            return Ok(());
        }
        sorter.sort(budget)?;
        self.queue.resize(sorter.entries.len(), 0, budget)?;
        self.rise(&sorter.entries, offsets, budget)
    }

    fn rise<const N: usize>(
        &mut self,
        by_level: &[u64],
        offsets: [isize; N],
        budget: &Budget,
    ) -> Result<(), Stop> {
        let (cells, queue) = (&mut *self.cells, &mut *self.queue);
        let mut wave = 0;
        for entries in by_level.chunk_by(|a, b| a >> 32 == b >> 32) {
            let (level, mut done, mut len) = ((entries[0] >> 32) as u32, 0, 0);
            for &entry in entries {
                queue[len] = entry as u32;
                len += usize::from(cells[entry as u32 as usize].wave == ON_SHORE);
            }
            while done < len {
                let this_wave = std::mem::replace(&mut done, len)..len;
                for position in this_wave {
                    budget.check_at(position + wave as usize, 32)?;
                    let (own, mut first) = (queue[position] as usize, (wave, 0));
                    for offset in offsets {
                        let place = own.wrapping_add_signed(offset);
                        let other = &mut cells[place];
                        if other.wave < first.0 {
                            first = (other.wave, other.label);
                        } else if other.wave == DRY && other.level > level {
                            other.wave = ON_SHORE;
                        } else if other.wave == DRY {
                            (other.wave, queue[len]) = (QUEUED, place as u32);
                            len += 1;
                        }
                    }
                    let cell = &mut cells[own];
                    (cell.wave, cell.label) =
                        (wave, if cell.label == 0 { first.1 } else { cell.label });
                }
                wave += 1;
            }
        }
        Ok(())
    }
}
