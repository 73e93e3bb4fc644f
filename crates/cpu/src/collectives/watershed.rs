//! Floods a relief level by level, and each level wave by wave, so that pixels are reached in the order of their costs.

use pixgraph_ir::{Budget, Reused, Stop, collective::NEIGHBOURS};

use super::{bands::Canvas, radix::Sorter};
use crate::memory::Picture;

/// In place of a wave: a pixel that is in the queue, one that no flood has come near, one that a flood has come near
/// before it rose to its level, and one that none may enter.
const QUEUED: u32 = u32::MAX - 3;
const DRY: u32 = u32::MAX - 2;
const ON_SHORE: u32 = u32::MAX - 1;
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
        sorter.entries.clear();
        for y in 0..extent.height {
            budget.check_at(y, extent.width)?;
            let (levels, first) = (relief.row::<u32>(y), self.cells.len() as u64);
            let cell = |(&level, &label)| match (level, label) {
                (u32::MAX, _) => wall,
                (_, 0) => Cell {
                    wave: DRY,
                    level,
                    label,
                },
                _ => Cell {
                    wave: ON_SHORE,
                    level,
                    label,
                },
            };
            self.cells
                .extend(levels.iter().zip(markers.row::<u32>(y)).map(cell), budget)?;
            self.cells.push(wall, budget)?;
            let mut open = (first..)
                .zip(levels)
                .filter(|&(_, &level)| level != u32::MAX);
            open.try_for_each(|(place, &level)| {
                sorter.entries.push(u64::from(level) << 32 | place, budget)
            })?;
        }
        self.cells.resize(self.cells.len() + pitch, wall, budget)?;
        sorter.sort(budget)?;
        self.queue.resize(sorter.entries.len(), 0, budget)?;

        let offsets = NEIGHBOURS.map(|[dx, dy]| dy as isize * pitch as isize + dx as isize);
        match diagonal {
            true => self.rise(&sorter.entries, offsets, budget),
            false => self.rise(
                &sorter.entries,
                [offsets[0], offsets[1], offsets[2], offsets[3]],
                budget,
            ),
        }?;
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
                for turn in std::mem::replace(&mut done, len)..len {
                    budget.check_at(turn + wave as usize, 32)?;
                    let (own, mut first) = (queue[turn] as usize, (wave, 0));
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
