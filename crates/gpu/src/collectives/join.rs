//! Joins the points of all levels of a pyramid into one list.

use pixgraph_ir::collective::Level;

use super::{Collector, Target, list::DeviceList};
use crate::{
    fault::Result,
    run::{Arg, Kernels, Work, kernel_file},
};

/// The size of the `Point` of `join.cl`.
const POINT_BYTES: usize = 32;

impl Collector<'_> {
    pub(super) fn join_levels(
        &self,
        levels: &[Level],
        limit: Option<usize>,
        target: Target,
    ) -> Result<DeviceList> {
        let (run, lists) = (
            self.run,
            levels.iter().map(|level| self.earlier(level.points)),
        );
        let file = kernel_file!("join.cl" after "lists.cl", "doubles.cl");
        let kernels = Kernels::of_kind(file, self.earlier(levels[0].points).is_float(2));
        let total: usize = lists.clone().map(|list| list.starts.capacity).sum();
        let all = run.temporary(POINT_BYTES * total)?;
        let table = run.temporary(4 * (self.pictures + 1) * levels.len())?;
        let (all, table, mut first) = (Arg::Buffer(&all), Arg::Buffer(&table), 0);
        for ((number, level), list) in (0..).zip(levels).zip(lists.clone()) {
            let ratio = level.ratio.map(|ratio| Arg::U64(ratio.to_bits()));
            let args = [
                &list.args()[..],
                &ratio,
                &[all, Arg::U32(first as u32), table, Arg::U32(number)],
            ];
            let work = Work::Items(1, list.starts.capacity.max(self.pictures + 1));
            kernels.launch(run, "gather_level", work, &args)?;
            first += list.starts.capacity;
        }
        let counts = run.temporary(4 * self.pictures)?;
        let [levels, pictures] = [levels.len(), self.pictures].map(|n| Arg::U32(n as u32));
        let args = [table, levels, pictures, Arg::Buffer(&counts)];
        kernels.launch(run, "count_levels", Work::Items(1, self.pictures), &[&args])?;
        let most =
            (lists.map(|list| list.starts.longest).sum::<usize>()).min(limit.unwrap_or(usize::MAX));
        let list = self.new_list(target, self.bounded_starts(&counts, most, total)?)?;
        kernels.launch(
            run,
            "join_levels",
            Work::Items(1, total),
            &[&[all, table, levels], &list.args()],
        )?;
        Ok(list)
    }
}
