//! Sums over many pixels: histograms, statistics and integrals.

use pixgraph_ir::{
    Element, List,
    collective::{BlockSums, SampleOrder, otsu_level},
};

use super::{
    kernels::{Kernels, Work, chunks, kernel_file},
    paint,
};
use crate::{
    fault::Result,
    run::{Arg, DevicePlane, Run},
};

/// Enough that a work group's own counts are worth adding up at its end.
const CHUNKS_PER_COUNTER: usize = 16;

pub(super) fn histogram(run: &mut Run, input: &DevicePlane, result: &DevicePlane) -> Result<()> {
    paint::clear(run, result)?;
    let kernels = Kernels::reading(kernel_file!("histogram.cl" after "chunks.cl"), input);
    let work = Work::Items(chunks(input).div_ceil(CHUNKS_PER_COUNTER));
    kernels.launch(
        run,
        "count_values",
        work,
        &[Arg::Plane(input), Arg::Plane(result)],
    )
}

pub(super) fn otsu(run: &mut Run, counts: &DevicePlane, result: &DevicePlane) -> Result<()> {
    if result.layout.element == Element::U8 {
        paint::from_histogram(run, counts, result, |counts| [otsu_level(counts) as u8])
    } else {
        paint::from_histogram(run, counts, result, |counts| {
            otsu_level(counts).to_le_bytes()
        })
    }
}

pub(super) fn integral(run: &mut Run, input: &DevicePlane, result: &DevicePlane) -> Result<()> {
    let sample = if input.layout.element == Element::U8 {
        "uchar"
    } else {
        "ushort"
    };
    let sum = if result.layout.element == Element::U32 {
        "uint"
    } else {
        "ulong"
    };
    let kernels = Kernels {
        file: kernel_file!("integral.cl"),
        defines: format!("#define SAMPLE {sample}\n#define SUM {sum}"),
    };
    kernels.launch(
        run,
        "sum_columns",
        Work::Items(result.extent.width),
        &[Arg::Plane(input), Arg::Plane(result)],
    )?;
    kernels.launch(
        run,
        "sum_rows",
        Work::Groups(result.extent.height, 64),
        &[Arg::Plane(result)],
    )
}

pub(super) fn stats(run: &mut Run, planes: &[DevicePlane], list: &mut List) -> Result<()> {
    let (extent, element) = (planes[0].extent, planes[0].layout.element);
    let kernels = Kernels::reading(kernel_file!("stats.cl" after "chunks.cl"), &planes[0]);
    let blocks = extent.height.div_ceil(BlockSums::ROWS);
    let count = blocks * planes.len() * run.batch();
    let results = run.temporary(size_of::<[u64; 5]>() * count)?;
    for (channel, plane) in planes.iter().enumerate() {
        let [rows, channel, channels] =
            [BlockSums::ROWS, channel, planes.len()].map(|n| Arg::U32(n as u32));
        let args = [
            Arg::Plane(plane),
            Arg::Buffer(&results),
            rows,
            Arg::U32(SampleOrder::of(element).sign),
            channel,
            channels,
        ];
        kernels.launch(run, "sum_blocks", Work::Groups(blocks, 256), &args)?;
    }
    for picture in run
        .read::<[u64; 5]>(&results, count)?
        .chunks(blocks * planes.len())
    {
        list.start_picture();
        for (channel, blocks) in picture.chunks(blocks).enumerate() {
            list.push(&BlockSums::item(
                blocks.iter().map(block_sums),
                channel,
                element,
                extent,
            ));
        }
    }
    Ok(())
}

fn block_sums(&[range, nonzero, sum, high, low]: &[u64; 5]) -> BlockSums {
    BlockSums {
        range: [range as u32, (range >> 32) as u32],
        nonzero: nonzero as u32,
        sum: sum as i64,
        squares: (u128::from(high) << 32) + u128::from(low),
    }
}
