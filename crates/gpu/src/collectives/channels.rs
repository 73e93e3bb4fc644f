//! The points of many channels.

use pixgraph_ir::collective::{SampleOrder, Selection};

use super::{Collector, Target, chunks, list::DeviceList};
use crate::{
    fault::{Fault, Result},
    layout::Layout,
    run::{Arg, DevicePlane, Kernels, MAX_PICTURES, Temporary, Work, kernel_file},
};

impl Collector<'_> {
    pub(super) fn channel_points(
        &mut self,
        planes: &[DevicePlane],
        selection: &Selection,
        limit: Option<usize>,
        target: Target,
    ) -> Result<DeviceList> {
        let (run, pictures, element) = (self.run, self.pictures, planes[0].layout.element);
        if pictures * planes.len() > MAX_PICTURES {
            return Err(Fault::Memory(format!(
                "one launch finds the points of at most {MAX_PICTURES} channels of all pictures"
            )));
        }
        let kernels = Kernels::reading(
            kernel_file!("channels.cl" after "chunks.cl", "lists.cl"),
            element,
        );
        let (batch, _copy) = self.as_batch(planes, &kernels)?;
        self.pictures *= planes.len();
        let each = self.points(
            &batch,
            selection,
            Target {
                columns: &target.columns[..3],
                ..target
            },
        );
        self.pictures = pictures;
        let (each, counts) = (each?, run.temporary(4 * pictures)?);
        let (channels, sign) = (
            [Arg::U32(planes.len() as u32)],
            [Arg::U32(SampleOrder::of(element).sign)],
        );
        let args = [&each.starts.args()[..], &channels, &[Arg::Buffer(&counts)]];
        kernels.launch(run, "count_channels", Work::Items(1, pictures), &args)?;

        let (most, total) = (
            each.starts.longest.saturating_mul(planes.len()),
            each.starts.capacity,
        );
        let mut keys = self.keys(self.bounded_starts(&counts, most, total)?)?;
        kernels.launch(
            run,
            "key_channel_points",
            Work::Items(1, total),
            &[&each.args(), &channels, &keys.args(), &sign],
        )?;
        self.sort(&mut keys)?;
        let starts = match limit {
            Some(limit) => self.bounded_starts(&counts, most.min(limit), total)?,
            None => keys.starts.clone(),
        };
        let list = self.new_list(target, starts)?;
        let args = [
            &each.args()[..],
            &channels,
            &keys.args(),
            &list.args(),
            &sign,
        ];
        kernels.launch(
            run,
            "write_channel_points",
            Work::Items(1, list.starts.capacity),
            &args,
        )?;
        Ok(list)
    }

    /// One plane with a picture for each channel of each picture, and its memory if it is a copy. A planar input is
    /// such a plane as it is.
    fn as_batch(
        &self,
        planes: &[DevicePlane],
        kernels: &Kernels,
    ) -> Result<(DevicePlane, Option<Temporary>)> {
        let first = &planes[0];
        let (element, extent) = (first.layout.element, first.extent);
        let layout = Layout::new(element, 1, extent.width, extent.height);
        let picture_bytes = layout.picture_bytes();
        let is_in_place = |(channel, plane): (usize, &DevicePlane)| {
            plane.buffer.is_same(&first.buffer)
                && plane.start == first.start + channel * picture_bytes
                && (plane.layout.row_bytes, plane.layout.pitch) == (layout.row_bytes, layout.pitch)
                && (self.pictures == 1 || plane.picture_bytes == planes.len() * picture_bytes)
        };
        if planes.iter().enumerate().all(is_in_place) {
            return Ok((
                DevicePlane {
                    picture_bytes,
                    layout,
                    ..first.clone()
                },
                None,
            ));
        }
        let copy = self
            .run
            .temporary(picture_bytes.saturating_mul(planes.len() * self.pictures))?;
        let batch = DevicePlane {
            buffer: copy.clone(),
            start: 0,
            picture_bytes,
            layout,
            extent,
        };
        for (channel, plane) in (0..).zip(planes) {
            let args = [
                Arg::Plane(plane),
                Arg::Plane(&batch),
                Arg::U32(channel),
                Arg::U32(planes.len() as u32),
            ];
            kernels.launch(
                self.run,
                "copy_channel",
                Work::Items(self.pictures, chunks(plane)),
                &[&args],
            )?;
        }
        Ok((batch, Some(copy)))
    }
}
