//! Copies between a caller's views on the device and padded rows, with `kernels/strided.cl`.

use pixgraph_ir::View;

use super::{Paired, staging};
use crate::{
    Api,
    driver::Grid,
    fault::{Fault, Result},
    layout::ALIGNMENT,
    memory::Buffer,
    run::{Arg, GROUP_ITEMS, MAX_PICTURES, Run, kernel_file},
};

/// The work items along a row, in a work group.
const GROUP_COLUMNS: usize = 32;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Direction {
    /// From the caller's views.
    Inward,
    Outward,
}

/// The `Piece` of `strided.cl`, and the buffer that its `start` is in.
struct Piece<'a> {
    /// CUDA needs none: its starts are addresses, and so one launch can serve any number of tensors.
    buffer: Option<&'a Buffer>,
    longs: [u64; 6],
    words: [u32; 8],
    chunks_in_row: usize,
    rows: usize,
}

impl<'a> Piece<'a> {
    fn new(run: &Run, paired: &Paired<View<'a>>, direction: Direction) -> Result<Self> {
        let Paired {
            view,
            start,
            layout,
        } = paired;
        let device = view.device().expect("the view is on the device");
        let buffer = match direction {
            Direction::Inward => run.reads(device)?,
            Direction::Outward => run.writes(device)?,
        };
        let (shape, size) = (view.shape(), view.element().size());
        let (planes, rows) = (layout.rows / shape.height(), layout.rows * shape.batch());
        if i32::try_from(rows).is_err() {
            return Err(Fault::Memory("a batch has too many rows".to_owned()));
        }
        let [picture, row, column, channel] = view.strides().map(|stride| stride as u64);
        let has_packed_rows = if planes > 1 {
            column == size as u64
        } else {
            view.has_packed_rows()
        };
        let words = [
            shape.batch(),
            planes,
            shape.height(),
            layout.row_bytes,
            layout.pitch,
            size,
            shape.channels() / planes,
            has_packed_rows.into(),
        ];
        let first = device.address + view.offset([0; 4]);
        Ok(Self {
            buffer: (run.session.info.api != Api::Cuda).then_some(buffer),
            longs: [first as u64, picture, row, column, channel, *start as u64],
            words: words.map(|n| n as u32),
            chunks_in_row: layout.pitch / ALIGNMENT,
            rows,
        })
    }

    fn append_to(&self, table: &mut Vec<u8>) {
        table.extend_from_slice(bytemuck::cast_slice(&self.longs));
        table.extend_from_slice(bytemuck::cast_slice(&self.words));
    }
}

pub(super) fn copy(
    run: &Run,
    own: &Buffer,
    all: &[Paired<View<'_>>],
    direction: Direction,
) -> Result<()> {
    let pieces = all.iter().map(|paired| Piece::new(run, paired, direction));
    let pieces = pieces.collect::<Result<Vec<_>>>()?;
    let handle = |piece: &Piece<'_>| piece.buffer.map(|buffer| buffer.handle);
    let alike = pieces.chunk_by(|a, b| handle(a) == handle(b));
    for pieces in alike.flat_map(|pieces| pieces.chunks(MAX_PICTURES)) {
        let (own, callers) = (
            Arg::Buffer(own),
            pieces[0].buffer.map_or(Arg::U64(0), Arg::Buffer),
        );
        if let [only] = pieces {
            let args = [
                &[own, callers][..],
                &only.longs.map(Arg::U64),
                &only.words.map(Arg::U32),
            ];
            launch(run, "copy_one", direction, pieces, &args.concat())?;
        } else {
            let mut table = Vec::new();
            pieces.iter().for_each(|piece| piece.append_to(&mut table));
            let table = staging::new_buffer(run, &table)?;
            let args = [own, callers, Arg::Buffer(&table)];
            launch(run, "copy_pieces", direction, pieces, &args)?;
        }
    }
    Ok(())
}

/// Each piece gets the work groups that cover one of the mean size.
fn launch(
    run: &Run,
    name: &'static str,
    direction: Direction,
    pieces: &[Piece<'_>],
    args: &[Arg<'_>],
) -> Result<()> {
    let defines = match direction {
        Direction::Inward => "#define INWARD 1",
        Direction::Outward => "#define INWARD 0",
    };
    let kernel = run.kernel(kernel_file!("strided.cl"), defines, name)?;
    let width = GROUP_COLUMNS.min(kernel.max_group_items);
    let height = (GROUP_ITEMS.min(kernel.max_group_items) / width).min(kernel.max_group_rows);
    let mean = |of: fn(&Piece<'_>) -> usize| pieces.iter().map(of).sum::<usize>() / pieces.len();
    let groups = [
        mean(|piece| piece.chunks_in_row).div_ceil(width),
        mean(|piece| piece.rows).div_ceil(height).min(MAX_PICTURES),
        pieces.len(),
    ];
    run.launch(&kernel, Grid::new(groups, [width, height, 1]), args)
}
