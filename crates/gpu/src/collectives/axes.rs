//! Batch axes: how many pictures each has, and the steps that lead from one to another.

use pixgraph_ir::{BatchAxis, Collective, ListId, Program, collective::Projection};
use pixgraph_scheduler::Plan;

use super::{Collector, Lists, items::ITEMS};
use crate::{
    codegen::sample_type,
    fault::Result,
    memory::Buffer,
    run::{Arg, DevicePlane, Kernels, Run, Temporary, Work, kernel_file},
    template::DeviceTemplate,
};

/// The items of a list, as pictures.
pub(super) struct ItemAxis {
    list: ListId,
    count: usize,
    /// For each item, `depth` words: its owner on each axis above, but for the joined one.
    owners: Temporary,
    depth: usize,
}

impl Lists {
    fn item_axis(&self, axis: BatchAxis) -> Option<&ItemAxis> {
        self.axes
            .iter()
            .find(|own| BatchAxis::Items(own.list) == axis)
    }

    /// Whether the number of pictures on an axis is known yet.
    pub fn is_open(&self, axis: BatchAxis) -> bool {
        !axis.is_of_items() || self.item_axis(axis).is_some()
    }

    /// The pictures on an axis that is open.
    pub fn count(&self, axis: BatchAxis) -> usize {
        match axis {
            BatchAxis::Joined => 1,
            BatchAxis::Given => self.pictures,
            BatchAxis::Items(_) => self.item_axis(axis).expect("the axis is open").count,
        }
    }

    /// The table of owners of an axis of items.
    pub fn owners(&self, axis: BatchAxis) -> &Buffer {
        &self.item_axis(axis).expect("the axis is open").owners
    }

    /// Waits for the length of a list, and makes its items an axis. All guesses so far must have been checked.
    pub fn open(
        &mut self,
        run: &Run,
        template: &DeviceTemplate,
        plan: &Plan,
        id: ListId,
    ) -> Result<()> {
        self.upload_literal(run, template, plan, id)?;
        let (program, starts) = (
            plan.program(),
            self.found[id].as_ref().map(|list| &list.starts),
        );
        let count = starts.map_or(Ok([0; 2]), |starts| starts.needs(run))?[0];
        let above = program.lists[id].batch_axis;
        let depth = program
            .axes_from(above)
            .filter(|&axis| axis != BatchAxis::Joined)
            .count();
        let owners = run.temporary(4 * depth * count)?;
        if let Some(starts) = starts.filter(|_| depth > 0) {
            // With no axis of items above, the kernel reads nothing from the buffer that stands in.
            let of_pictures = self
                .item_axis(above)
                .map_or(&*starts.buffer, |axis| &axis.owners);
            let args = [
                Arg::Buffer(of_pictures),
                Arg::U32(depth as u32),
                Arg::Buffer(&owners),
            ];
            ITEMS.launch(
                run,
                "write_owners",
                Work::Items(1, count),
                &[&starts.args(), &args],
            )?;
        }
        self.axes.push(ItemAxis {
            list: id,
            count,
            owners,
            depth,
        });
        Ok(())
    }
}

impl Collector<'_> {
    /// Writes a picture for each item of a list.
    pub(super) fn of_each_item(
        &self,
        collective: &Collective,
        program: &Program,
        axis: BatchAxis,
        result: &DevicePlane,
    ) -> Result<()> {
        let (work, result) = (Work::Items(1, self.pictures), [Arg::Plane(result)]);
        if let Collective::Fields(list) = *collective {
            return ITEMS.launch(
                self.run,
                "write_fields",
                work,
                &[&self.earlier(list).args(), &result],
            );
        }
        let ItemAxis { owners, depth, .. } = self.lists.item_axis(axis).expect("the axis is open");
        let has_frames = program
            .axes_from(axis)
            .any(|above| above == BatchAxis::Given);
        let numbers = [
            if has_frames { *depth } else { 0 },
            self.pictures,
            self.lists.first_picture,
        ];
        let args = [
            &[Arg::Buffer(owners)][..],
            &numbers.map(|n| Arg::U32(n as u32)),
            &result,
        ];
        ITEMS.launch(self.run, "write_frame_numbers", work, &args)
    }

    /// Joins the pictures of `source`, which are as many as those of the inputs, into one.
    pub(super) fn project(
        &self,
        source: &DevicePlane,
        projection: Projection,
        result: &DevicePlane,
    ) -> Result<()> {
        let [sample, total] = [source, result].map(|plane| sample_type(plane.layout.element));
        let join = match projection {
            Projection::Max => "GREATEST",
            Projection::Min => "LEAST",
            Projection::Sum => "SUM",
        };
        let kernels = Kernels {
            file: kernel_file!("project.cl"),
            defines: format!("#define SAMPLE {sample}\n#define TOTAL {total}\n#define JOIN {join}"),
        };
        let args = [
            Arg::Plane(source),
            Arg::U32(self.lists.pictures as u32),
            Arg::Plane(result),
        ];
        kernels.launch(
            self.run,
            "project",
            Work::Items(1, source.extent.area()),
            &[&args],
        )
    }
}
