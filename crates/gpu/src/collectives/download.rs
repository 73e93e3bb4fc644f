//! Gives a finished list to the caller.

use std::sync::Arc;

use pixgraph_ir::{ColumnType, DeviceItems, List};

use super::list::DeviceList;
use crate::{
    Gpu,
    driver::Rows,
    fault::Result,
    resident::resident,
    run::Run,
    transfer::staging::{TRANSFER_BYTES, staging_memory},
};

/// So many items are a thread's task. Their numbers stay in its cache while it goes through the columns.
const ITEMS_PER_TASK: usize = 2048;
/// Below this, doing the tasks is quicker than waking a thread.
const TASKS_PER_THREAD: usize = 4;

impl DeviceList {
    /// Waits for the list, and gives the first item of each picture, and the end of the last.
    fn bounds(&self, run: &Run) -> Result<Vec<usize>> {
        let mut words = vec![0u32; self.starts.pictures + 1];
        run.read(&self.starts.buffer, 0, &mut words)?;
        Ok(words.into_iter().map(|word| word as usize).collect())
    }

    /// Adds its pictures to `list`, with their items where they are.
    pub(super) fn hand_over(&self, run: &Run, gpu: &Gpu, list: &mut List) -> Result<()> {
        let bytes = Arc::new(resident(gpu, self.values.clone()));
        list.reserve(self.starts.pictures, 0, &run.budget)?;
        for bounds in self.bounds(run)?.windows(2) {
            list.add_on_device(DeviceItems {
                bytes: bytes.clone(),
                column_bytes: self.column_bytes,
                items: bounds[0]..bounds[1],
            });
        }
        Ok(())
    }

    /// Adds its pictures to `list`, whose numbers lie item by item.
    pub(super) fn download(&self, run: &Run, list: &mut List) -> Result<()> {
        let bounds = self.bounds(run)?;
        let numbers = list.add_pictures(bounds.windows(2).map(|it| it[1] - it[0]), &run.budget)?;
        let (width, len) = (self.columns.len(), 8 * bounds[self.starts.pictures]);
        if len == 0 {
            return Ok(());
        }
        let mut tasks: Vec<_> = numbers
            .chunks_mut(ITEMS_PER_TASK * width)
            .enumerate()
            .collect();
        let threads = (tasks.len() / TASKS_PER_THREAD).min(run.most_threads);
        let at_once = (TRANSFER_BYTES / len).clamp(1, width);
        let mut staged = staging_memory(run, at_once * len)?;
        for first in (0..width).step_by(at_once) {
            run.budget.check()?;
            let rows = Rows {
                count: at_once.min(width - first),
                row_bytes: len,
                host_pitch: len,
                device_pitch: self.column_bytes,
                start: first * self.column_bytes,
            };
            run.queue().read(&self.values, rows, staged.bytes_mut())?;
            let columns = (first..first + rows.count).zip(staged.bytes().chunks(len));
            run.session
                .host
                .for_each(&mut tasks, threads, |(task, items)| {
                    for (column, bytes) in columns.clone() {
                        let fields = items[column..].iter_mut().step_by(width);
                        decode(
                            self.columns[column].ty(),
                            bytes,
                            *task * ITEMS_PER_TASK,
                            fields,
                        );
                    }
                });
        }
        Ok(())
    }
}

/// Fills `fields` from the bytes of a column, from the item `first` on.
fn decode<'a>(
    ty: ColumnType,
    bytes: &[u8],
    first: usize,
    fields: impl Iterator<Item = &'a mut f64>,
) {
    let (words, longs) = (&bytes.as_chunks().0[first..], &bytes.as_chunks().0[first..]);
    match ty {
        ColumnType::F32 => fields
            .zip(words)
            .for_each(|(to, &it)| *to = f32::from_le_bytes(it).into()),
        ColumnType::Int => fields
            .zip(longs)
            .for_each(|(to, &it)| *to = i64::from_le_bytes(it) as f64),
        _ => fields
            .zip(longs)
            .for_each(|(to, &it)| *to = f64::from_le_bytes(it)),
    }
}
