//! Cuts a long launch into slices, since a driver cannot stop a kernel that has started.

use std::{
    sync::atomic::Ordering::Relaxed,
    time::{Duration, Instant},
};

use super::{Began, Run};
use crate::{
    DeviceInfo, DeviceKind,
    driver::{Grid, Kernel, KernelArg, Timer},
    fault::Result,
};

/// Slices grow until one takes about this long, beside which the wait between two does not show.
const SLICE_TIME: Duration = Duration::from_millis(40);

/// How many work items a device is trusted to finish in a fraction of a second, whatever the kernel.
fn first_slice_items(device: &DeviceInfo) -> usize {
    let per_unit = match device.kind {
        DeviceKind::Cpu => 1 << 12,
        DeviceKind::Gpu | DeviceKind::Accelerator => 1 << 15,
    };
    per_unit * device.compute_units.max(1) as usize
}

/// The part of `whole` that starts at this row of work groups and this picture, and has about so many work
/// items: some whole pictures, or some rows of one.
fn slice(whole: Grid, [row, picture]: [usize; 2], items: usize) -> Grid {
    let [columns, rows, pictures] = whole.groups;
    let wanted_rows = (items / (columns * whole.items_in_group())).max(1);
    let groups = match row == 0 && wanted_rows >= rows {
        true => [columns, rows, (wanted_rows / rows).min(pictures - picture)],
        false => [columns, wanted_rows.min(rows - row), 1],
    };
    Grid {
        first_group: [0, row, picture],
        groups,
        ..whole
    }
}

impl Run {
    /// Starts a kernel, and counts that.
    pub fn enqueue<'a>(
        &self,
        kernel: &Kernel,
        grid: Grid,
        args: impl IntoIterator<Item = KernelArg<'a>>,
    ) -> Result<Option<Box<dyn Timer>>> {
        self.session.launches.fetch_add(1, Relaxed);
        self.queue().launch(kernel, grid, &mut args.into_iter())
    }

    /// Whether its launches are sliced. A run on a caller's queue returns at once, so it needs no interrupt.
    fn can_be_cut(&self) -> bool {
        self.budget.is_interruptible() && !self.is_guest()
    }

    /// Notes a launch. Once much is queued it waits, so that an interrupt never finds a long queue.
    pub(super) fn note_launch(&self, grid: Grid) -> Result<()> {
        if self.can_be_cut() {
            self.queued_items
                .set(self.queued_items.get() + grid.items());
            if self.queued_items.get() > 4 * first_slice_items(&self.session.info) {
                self.wait()?;
            }
        }
        Ok(self.budget.check()?)
    }

    /// Waits for all that is queued.
    pub fn wait(&self) -> Result<()> {
        self.queued_items.set(0);
        self.queue().finish()
    }

    /// Launches a kernel that can start at any work group. There is a timer only if it was one launch.
    pub fn launch_in_slices(
        &self,
        whole: Grid,
        launch: impl Fn(Grid) -> Result<Option<Box<dyn Timer>>>,
    ) -> Result<Began> {
        let mut items = first_slice_items(&self.session.info);
        if !self.can_be_cut() || whole.items() <= 4 * items {
            let (start, timer) = (Instant::now(), launch(whole)?);
            return self.note_launch(whole).map(|()| (start, timer));
        }
        self.wait()?;
        let (start, [_, rows, pictures]) = (Instant::now(), whole.groups);
        let mut rows_done = 0;
        while rows_done < rows * pictures {
            self.budget.check()?;
            let (began, part) = (
                Instant::now(),
                slice(whole, [rows_done % rows, rows_done / rows], items),
            );
            launch(part)?;
            self.wait()?;
            rows_done += part.groups[1] * part.groups[2];
            // The first rows may be the cheapest, so their speed is trusted only so far.
            let growth = SLICE_TIME
                .div_duration_f64(began.elapsed())
                .clamp(0.5, 16.0);
            items = ((part.items() as f64 * growth) as usize)
                .max(first_slice_items(&self.session.info) / 4);
        }
        Ok((start, None))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_slice_is_whole_pictures_or_rows_of_one() {
        // A row of work groups has 24 items, and a picture 120.
        let whole = Grid::new([3, 5, 4], [4, 2, 1]);
        let groups = |start, items| slice(whole, start, items).groups;
        assert_eq!(
            [1, 50, 119].map(|items| groups([0, 0], items)),
            [[3, 1, 1], [3, 2, 1], [3, 4, 1]]
        );
        assert_eq!(
            [
                groups([0, 1], 250),
                groups([0, 3], 250),
                groups([3, 1], 250)
            ],
            [[3, 5, 2], [3, 5, 1], [3, 2, 1]]
        );
    }
}
