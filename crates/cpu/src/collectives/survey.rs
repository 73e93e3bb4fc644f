//! Shares the items of a survey among threads.

use pixgraph_ir::{
    Element, Extent, List, Stop,
    collective::{Finding, Samples},
};

use super::bands::Workers;
use crate::memory::Picture;

/// A thread takes so many items at a time.
const ITEMS_AT_ONCE: usize = 64;

impl Samples for Picture<'_> {
    #[inline(always)]
    fn extent(&self) -> Extent {
        self.extent
    }

    #[inline(always)]
    fn copy(&self, x: usize, y: usize, to: &mut [f32]) {
        #[inline(always)]
        fn widen<T: Copy + Into<f32>>(from: &[T], to: &mut [f32]) {
            let from = &from[..to.len()];
            for n in 0..to.len() {
                to[n] = from[n].into();
            }
        }
        match self.element {
            Element::U8 => widen(&self.bytes(y)[x..], to),
            Element::U16 => widen(&self.row::<u16>(y)[x..], to),
            _ => widen(&self.row::<f32>(y)[x..], to),
        }
    }
}

/// Adds one picture to `list`: the items that `from` has for that picture, each followed by its findings in
/// `planes` or among the items of `other`.
pub(super) fn run(
    finding: Finding,
    ([from, other], picture): ([&List; 2], usize),
    planes: &[Picture<'_>],
    workers: Workers<'_>,
    list: &mut List,
) -> Result<(), Stop> {
    let (items, widths) = (
        from.items_of(picture),
        [from.columns().len(), list.columns().len()],
    );
    let rows = list.add_pictures([items.len()].into_iter(), workers.budget)?;
    for (row, item) in rows.chunks_exact_mut(widths[1]).zip(items) {
        row[..widths[0]].copy_from_slice(item);
    }
    let other = (other.values_of(picture), other.columns().len());
    workers.try_each(
        rows.chunks_mut(ITEMS_AT_ONCE * widths[1]),
        #[inline(always)]
        |rows| {
            finding.fill(rows, widths, planes, other);
            workers.budget.check()
        },
    )
}
