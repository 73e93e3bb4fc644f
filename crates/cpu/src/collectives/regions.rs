//! Measures labels. It sorts their runs, so a label may be any number.

use std::ops::Range;

use pixgraph_ir::{
    Budget, List, Sample, Stop,
    collective::{Region, SampleOrder},
};

use super::radix::Sorter;
use crate::memory::Picture;

/// Adds one picture to `list`.
pub(super) fn measure(
    planes: &[Picture<'_>],
    sorter: &mut Sorter,
    list: &mut List,
    budget: &Budget,
) -> Result<(), Stop> {
    let labels = planes[0];
    sorter.entries.clear();
    for y in 0..labels.extent.height {
        budget.check_at(y, labels.extent.width)?;
        let (row, mut x) = (labels.row::<u32>(y), 0);
        while x < row.len() {
            if row[x] != 0 {
                sorter
                    .entries
                    .push(u64::from(row[x]) << 32 | (y << 16 | x) as u64, budget)?;
            }
            x = end_of_run(row, x);
        }
    }
    sorter.sort(budget)?;

    let run = |&entry: &u64| {
        let (y, start) = (entry as u32 as usize >> 16, entry as u16 as usize);
        let end = end_of_run(labels.row(y), start);
        let mut run = Region::of_run(start as u32, end as u32, y as u32);
        if let [_, samples, terms] = *planes {
            (run.range, run.sum) = (
                numbers(samples, y, start..end).0,
                numbers(terms, y, start..end).1,
            );
        }
        run
    };
    let elements = planes
        .get(2)
        .map(|terms| [planes[1].element, terms.element]);
    list.try_start_picture(0, budget)?;
    for (number, entries) in sorter
        .entries
        .chunk_by(|a, b| a >> 32 == b >> 32)
        .enumerate()
    {
        budget.check_at(number, 256)?;
        let mut region = run(&entries[0]);
        entries[1..]
            .iter()
            .for_each(|entry| region.absorb(&run(entry)));
        list.try_push(
            &region.item((entries[0] >> 32) as u32, elements)[..list.columns().len()],
            budget,
        )?;
    }
    Ok(())
}

fn end_of_run(row: &[u32], start: usize) -> usize {
    let label = row[start];
    let whole = row[start..]
        .as_chunks::<8>()
        .0
        .iter()
        .take_while(|&&chunk| chunk == [label; 8]);
    let rest = start + 8 * whole.count();
    rest + row[rest..]
        .iter()
        .take_while(|&&other| other == label)
        .count()
}

/// The range and the sum of the [numbers](SampleOrder::number) of a run.
fn numbers(plane: Picture<'_>, y: usize, columns: Range<usize>) -> ([u32; 2], u64) {
    fn of<Bits: Sample + Into<u32>>(samples: &[Bits], order: SampleOrder) -> ([u32; 2], u64) {
        let numbers = samples.iter().map(|&bits| order.number(bits.into()));
        numbers.fold(([u32::MAX, 0], 0), |([least, most], sum), it| {
            ([it.min(least), it.max(most)], sum + u64::from(it))
        })
    }
    let order = SampleOrder::of(plane.element);
    match plane.element.size() {
        1 => of(&plane.row::<u8>(y)[columns], order),
        2 => of(&plane.row::<u16>(y)[columns], order),
        _ => of(&plane.row::<u32>(y)[columns], order),
    }
}
