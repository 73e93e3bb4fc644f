//! Watersheds. `watershed.cl` has the meaning of a cost.

use std::{cmp::Reverse, collections::BinaryHeap, mem};

use pixgraph_ir::{Budget, Stop, collective::NEIGHBOURS};

use super::Collector;
use crate::{
    driver::Rows,
    fault::Result,
    memory::Buffer,
    run::{Arg, DevicePlane, GROUP_ITEMS, Kernels, Work, kernel_file},
};

static WATERSHED: Kernels = Kernels::plain(kernel_file!("watershed.cl"));

/// The `TILE` of `watershed.cl`.
const TILE: usize = 16;
/// The host asks whether a flood has ended after every so many passes.
const PASSES: u32 = 6;
/// A pass makes each pixel point so many times as far towards its marker.
const HOPS: usize = 32;
/// So many passes take about as long as the host needs for a whole picture.
const MOST_PASSES: usize = 4096;
/// What the host holds for a pixel: its level, its cost, and an entry of the queue.
const HOST_BYTES: usize = 28;

impl Collector<'_> {
    /// The number of passes follows from the longest path, so this waits for the device.
    pub(super) fn watershed(
        &self,
        planes: &[DevicePlane],
        diagonal: bool,
        result: &DevicePlane,
    ) -> Result<()> {
        let (run, pictures, extent, relief) = (self.run, self.pictures, result.extent, &planes[0]);
        let (planes, neighbours) = (
            [0, 1].map(|n| Arg::Plane(&planes[n])),
            Arg::U32(if diagonal { 8 } else { 4 }),
        );
        let on_pixels = |name, args: &[&[Arg<'_>]]| {
            WATERSHED.launch(run, name, Work::Items(pictures, extent.area()), args)
        };
        let (bytes, tiles) = (
            8 * extent.area() * pictures,
            extent.width.div_ceil(TILE) * extent.height.div_ceil(TILE),
        );
        let (mut costs, mut spare) = (run.temporary(bytes)?, run.temporary(bytes)?);
        let (mut rested, mut rests, last_change) = (
            run.zeros(4 * tiles * pictures)?,
            run.temporary(4 * tiles * pictures)?,
            run.zeros(4)?,
        );
        on_pixels("start_costs", &[&planes, &[Arg::Buffer(&costs)]])?;
        for pass in 1.. {
            let buffers = [&costs, &spare, &rested, &rests].map(|buffer| Arg::Buffer(buffer));
            let args = [
                &[planes[0], neighbours][..],
                &buffers,
                &[Arg::U32(pass), Arg::Buffer(&last_change)],
            ];
            WATERSHED.launch(
                run,
                "lower_costs",
                Work::Groups(pictures, tiles, GROUP_ITEMS),
                &args,
            )?;
            mem::swap(&mut costs, &mut spare);
            mem::swap(&mut rested, &mut rests);
            if pass % PASSES == 0 {
                let mut last = [0];
                run.read(&last_change, 0, &mut last)?;
                if last != [pass] {
                    break;
                }
                run.budget.check()?;
                if pass as usize > (tiles / 2 + 8 * PASSES as usize).min(MOST_PASSES) {
                    self.settle_on_host(relief, &costs, diagonal)?;
                    break;
                }
            }
        }
        on_pixels(
            "find_sources",
            &[
                &planes,
                &[neighbours, Arg::Buffer(&costs), Arg::Buffer(&spare)],
            ],
        )?;
        let (mut sources, mut spare) = (spare, costs);
        for _ in 0..=extent.area().ilog(HOPS) {
            on_pixels(
                "skip_sources",
                &[&[
                    planes[0],
                    Arg::U32(HOPS as u32),
                    Arg::Buffer(&sources),
                    Arg::Buffer(&spare),
                ]],
            )?;
            mem::swap(&mut sources, &mut spare);
        }
        on_pixels(
            "write_basins",
            &[&planes, &[Arg::Buffer(&sources), Arg::Plane(result)]],
        )
    }

    /// A pass takes a flood one tile further, and looks at every tile. Along a spiral, time would thus grow with the
    /// square of the pixels. The host ends such a flood with a queue, at the same fixed point.
    fn settle_on_host(&self, relief: &DevicePlane, costs: &Buffer, diagonal: bool) -> Result<()> {
        let (run, extent, layout) = (self.run, relief.extent, relief.layout);
        let neighbours = &NEIGHBOURS[..if diagonal { 8 } else { 4 }];
        run.budget.take(HOST_BYTES * extent.area())?;
        let (mut levels, mut own) = (vec![0u32; extent.area()], vec![0u64; extent.area()]);
        for picture in 0..self.pictures {
            let rows = Rows {
                count: extent.height,
                row_bytes: 4 * extent.width,
                host_pitch: 4 * extent.width,
                device_pitch: layout.pitch,
                start: relief.start + picture * relief.picture_bytes,
            };
            run.queue()
                .read(&relief.buffer, rows, bytemuck::cast_slice_mut(&mut levels))?;
            let place = 8 * own.len() * picture..8 * own.len() * (picture + 1);
            run.read(costs, place.start, &mut own)?;
            settle(&levels, &mut own, extent.width, neighbours, &run.budget)?;
            run.queue()
                .write(costs, Rows::bytes(place), bytemuck::cast_slice(&own))?;
        }
        run.budget.release(HOST_BYTES * extent.area());
        Ok(())
    }
}

/// Lowers costs until none can fall, by Dijkstra's method.
fn settle(
    levels: &[u32],
    costs: &mut [u64],
    width: usize,
    neighbours: &[[i32; 2]],
    budget: &Budget,
) -> Result<(), Stop> {
    let (mut queue, mut unvisited) = (BinaryHeap::new(), 0..costs.len());
    for turn in 0.. {
        budget.check_at(turn, 16)?;
        let next = unvisited.next().map(|place| (costs[place], place));
        let Some((cost, place)) = next.or_else(|| queue.pop().map(|Reverse(entry)| entry)) else {
            break;
        };
        if cost == u64::MAX || cost != costs[place] {
            continue;
        }
        for &[dx, dy] in neighbours {
            let x = (place % width).wrapping_add_signed(dx as isize);
            let other = place.wrapping_add_signed(dy as isize * width as isize + dx as isize);
            let Some(&level) = levels
                .get(other)
                .filter(|&&level| x < width && level != u32::MAX)
            else {
                continue;
            };
            let through = (cost + 1).max(u64::from(level) << 32);
            if through < costs[other] {
                costs[other] = through;
                queue.push(Reverse((through, other)));
            }
        }
    }
    Ok(())
}
