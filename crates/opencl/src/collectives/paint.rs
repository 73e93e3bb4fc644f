//! Planes that follow from a few numbers on the host.

use pixgraph_ir::{List, Temporary, collective::Marker};

use super::kernels::{Kernels, Work, kernel_file};
use crate::{
    fault::Result,
    run::{Arg, DevicePlane, Run},
};

const KERNELS: Kernels = Kernels {
    file: kernel_file!("paint.cl"),
    defines: String::new(),
};

pub(super) fn clear(run: &Run, plane: &DevicePlane) -> Result<()> {
    KERNELS.launch(
        run,
        "clear",
        Work::Items(plane.picture_bytes / 16),
        &[Arg::Plane(plane)],
    )
}

pub(super) fn marks(
    run: &mut Run,
    list: &List,
    marker: Marker,
    result: &DevicePlane,
) -> Result<()> {
    clear(run, result)?;
    let mut rectangles = Temporary::new(&run.budget);
    for picture in 0..run.batch() {
        marker.rectangles(list, picture, result.extent, &run.budget, |rect| {
            rectangles.push(
                [
                    picture,
                    rect.x.start as usize,
                    rect.y.start as usize,
                    rect.x.len(),
                    rect.y.len(),
                ]
                .map(|n| n as u32),
            )
        })?;
    }
    let on_device = run.temporary_with(&rectangles)?;
    let work = Work::GroupsInAll(rectangles.len(), 32);
    KERNELS.launch(
        run,
        "paint_rectangles",
        work,
        &[Arg::Plane(result), Arg::Buffer(&on_device)],
    )
}

/// The row of bytes that `define` makes of a histogram. That takes exact division and integers of 200 bits,
/// which a device may lack.
pub(super) fn from_histogram<const N: usize>(
    run: &mut Run,
    counts: &DevicePlane,
    result: &DevicePlane,
    define: fn(&[u32]) -> [u8; N],
) -> Result<()> {
    let bins = counts.extent.width;
    let each = counts.picture_bytes / 4;
    let counts = run.read_from::<u32>(&counts.buffer, counts.start, each * run.batch())?;
    let rows: Vec<u8> = counts
        .chunks(each)
        .flat_map(|counts| define(&counts[..bins]))
        .collect();
    let rows = run.temporary_with(&rows)?;
    KERNELS.launch(
        run,
        "copy_row",
        Work::Items(N),
        &[Arg::Plane(result), Arg::Buffer(&rows), Arg::U32(N as u32)],
    )
}
