//! The measures of labels.

use pixgraph_ir::{Element, collective::SampleOrder};

use super::{Collector, Target, list::DeviceList};
use crate::{
    fault::Result,
    run::{Arg, DevicePlane, Kernels, Work, kernel_file},
};

/// The size of the `Region` of `regions.cl`.
const REGION_BYTES: usize = 72;

impl Collector<'_> {
    pub(super) fn regions(&mut self, planes: &[DevicePlane], target: Target) -> Result<DeviceList> {
        let (run, labels, has_samples) =
            (self.run, &planes[0], Arg::U32((planes.len() > 1).into()));
        // With no samples, the labels stand in for planes that are not read.
        let [samples, terms] = [1, 2].map(|n| {
            let plane = planes.get(n).unwrap_or(labels);
            let element = plane.layout.element;
            let kind = if element == Element::F32 {
                0
            } else {
                element.size() as u32
            };
            [
                Arg::Plane(plane),
                Arg::U32(kind),
                Arg::U32(SampleOrder::of(element).sign),
            ]
        });
        let file = kernel_file!("regions.cl" after "lists.cl", "doubles.cl", "sums.cl");
        let kernels = Kernels::of_kind(
            file,
            planes
                .get(1)
                .is_some_and(|it| it.layout.element == Element::F32),
        );
        let pictures = self.pictures;
        let key_runs = |writes: u32, keys: Option<&[Arg<'_>]>| {
            let counts = run.zeros(4 * pictures)?;
            let unused = [Arg::Buffer(&counts), Arg::Buffer(&counts), Arg::U32(0)];
            let args = [
                &[Arg::Plane(labels), Arg::Buffer(&counts), Arg::U32(writes)][..],
                keys.unwrap_or(&unused),
            ];
            kernels
                .launch(
                    run,
                    "key_runs",
                    Work::Items(pictures, labels.extent.area()),
                    &args,
                )
                .map(|()| counts)
        };
        let runs = self.unbounded_starts(&*key_runs(0, None)?, target.id)?;
        let (mut keys, mut firsts) = (self.keys(runs.clone())?, self.keys(runs.clone())?);
        key_runs(1, Some(&keys.args()))?;
        self.sort(&mut keys)?;

        let all = run.zeros(REGION_BYTES * runs.capacity)?;
        let middle = [
            Arg::Buffer(&all),
            Arg::Buffer(&firsts.buffer),
            Arg::Plane(labels),
            has_samples,
        ];
        kernels.launch(
            run,
            "measure_runs",
            Work::Items(1, runs.capacity),
            &[&keys.args(), &middle, &samples, &terms],
        )?;
        self.sort(&mut firsts)?;
        let list = self.new_list(target, self.starts_of_kept(&firsts, None)?)?;
        let last = [
            Arg::Buffer(&keys.buffer),
            Arg::Buffer(&all),
            has_samples,
            samples[2],
            terms[2],
        ];
        kernels.launch(
            run,
            "write_regions",
            Work::Items(1, list.starts.capacity),
            &[&firsts.args(), &list.args(), &last],
        )?;
        Ok(list)
    }
}
