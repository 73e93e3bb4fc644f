//! Transfers of views that are on the host.

use pixgraph_ir::{Tensor, View, ViewMut};

use super::{
    Paired,
    staging::{self, Piece},
};
use crate::{driver::Rows, fault::Result, layout::Layout, memory::Buffer, run::Run};

/// A driver copies ordinary memory on one thread, at a fifth of the link's speed. From so many bytes on, several
/// of ours do better.
const LEAST_STAGED_BYTES: usize = 4 << 20;
/// A picture is cut into bands of about this size, for threads to share.
const BAND_BYTES: usize = 512 << 10;

/// Whether the driver should be given this memory itself.
fn is_direct(run: &Run, bytes: &[u8], moved_bytes: usize) -> bool {
    let session = &run.session;
    moved_bytes < LEAST_STAGED_BYTES
        || run.most_threads == 1
        || session.info.shares_host_memory
        || session.pinned.has_lent(bytes)
}

fn rows(layout: &Layout, count: usize, host_pitch: usize, start: usize) -> Rows {
    let (row_bytes, device_pitch) = (layout.row_bytes, layout.pitch);
    Rows {
        count,
        row_bytes,
        host_pitch,
        device_pitch,
        start,
    }
}

/// The bytes from one row to the next, if the rows of all pictures are packed and evenly spaced.
fn even_pitch(view: &View<'_>, layout: &Layout) -> Option<usize> {
    let ([picture, row, _, channel], batch) = (view.strides(), view.shape().batch());
    let pitch = match (layout.rows, batch) {
        (1, 1) => layout.row_bytes,
        (1, _) => picture.try_into().ok()?,
        _ => row.try_into().ok()?,
    };
    let are_even = batch == 1 || picture == (pitch * layout.rows) as isize;
    let is_packed = match layout.rows > view.shape().height() {
        true => view.has_packed_channels() && channel == (pitch * view.shape().height()) as isize,
        false => view.has_packed_rows(),
    };
    (are_even && pitch >= layout.row_bytes && is_packed).then_some(pitch)
}

pub(super) fn upload(run: &Run, buffer: &Buffer, all: &[Paired<View<'_>>]) -> Result<()> {
    // The driver waits for its queue before it copies, and a guest should not.
    if let [
        Paired {
            view,
            start,
            layout,
        },
    ] = all
        && let count = layout.rows * view.shape().batch()
        && let Some(pitch) = even_pitch(view, layout).filter(|_| !run.is_guest())
        && let bytes = &view.bytes()[view.offset([0; 4])..]
        && is_direct(run, bytes, count * layout.row_bytes)
    {
        return run
            .queue()
            .write(buffer, rows(layout, count, pitch, *start), bytes);
    }
    let mut bands = Vec::new();
    for Paired {
        view,
        start,
        layout,
    } in all
    {
        let (height, pitch) = (view.shape().height(), layout.pitch);
        let (at_once, planes) = (BAND_BYTES.div_ceil(pitch), layout.rows / height);
        for plane in 0..view.shape().batch() * planes {
            let picture = view.picture(plane / planes);
            let whole = if planes > 1 {
                picture.channel(plane % planes)
            } else {
                picture
            };
            bands.extend((0..height).step_by(at_once).map(|top| {
                let band = whole.rows(top..height.min(top + at_once));
                let (start, bytes) = (
                    start + (plane * height + top) * pitch,
                    band.shape().height() * pitch,
                );
                Piece {
                    start,
                    bytes,
                    host: (band, pitch),
                }
            }));
        }
    }
    staging::upload(run, buffer, &mut bands, |(band, pitch), staged| {
        ViewMut::from_padded_bytes(staged, band.element(), band.shape(), *pitch)
            .expect("a piece has room for its rows")
            .copy_from(band);
    })
}

pub(super) fn download(run: &Run, buffer: &Buffer, all: Vec<Paired<ViewMut<'_>>>) -> Result<()> {
    let needs_interleaving = |it: &Paired<ViewMut<'_>>| {
        it.layout.rows > it.view.shape().height() && !it.view.shape().is_planar()
    };
    let (bands, mut alike): (Vec<_>, Vec<_>) = all.into_iter().partition(needs_interleaving);
    for Paired {
        mut view,
        start,
        layout,
    } in bands
    {
        let mut planar = Tensor::zeros(view.element(), view.shape().planar())?;
        download_rows(
            run,
            buffer,
            &mut [Paired {
                view: planar.view_mut(),
                start,
                layout,
            }],
        )?;
        view.copy_from(&planar.view());
    }
    download_rows(run, buffer, &mut alike)
}

/// An output's rows are evenly spaced, across its planar channels and its pictures too.
fn download_rows(run: &Run, buffer: &Buffer, all: &mut [Paired<ViewMut<'_>>]) -> Result<()> {
    let (is_alone, mut bands) = (all.len() == 1, Vec::new());
    for Paired {
        view,
        start,
        layout,
    } in all
    {
        let (count, host_pitch) = (
            layout.rows * view.shape().batch(),
            view.strides()[1].unsigned_abs(),
        );
        let (bytes, layout) = (view.bytes_mut(), &*layout);
        if is_alone && is_direct(run, bytes, count * layout.row_bytes) {
            return run
                .queue()
                .read(buffer, rows(layout, count, host_pitch, *start), bytes);
        }
        let at_once = BAND_BYTES.div_ceil(layout.pitch).min(count);
        let tops = (0..count).step_by(at_once);
        bands.extend(
            tops.zip(bytes.chunks_mut(at_once * host_pitch))
                .map(|(top, band)| Piece {
                    start: *start + top * layout.pitch,
                    bytes: at_once.min(count - top) * layout.pitch,
                    host: (band, host_pitch, layout),
                }),
        );
    }
    bands.sort_unstable_by_key(|band| band.start);
    staging::download(
        run,
        buffer,
        &mut bands,
        |(band, host_pitch, layout), staged| {
            for (row, staged) in band
                .chunks_mut(*host_pitch)
                .zip(staged.chunks(layout.pitch))
            {
                row[..layout.row_bytes].copy_from_slice(&staged[..layout.row_bytes]);
            }
        },
    )
}
