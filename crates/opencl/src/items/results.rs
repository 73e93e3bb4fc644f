//! Hands the outputs and the lists of a batch to its items.

use pixgraph_scheduler::Item;

use super::{
    batch::Batch,
    staging::{self, Piece},
};
use crate::{fault::Result, layout::Layout, pool::Buffer, run::Run};

/// The rows of one picture of an output, from the first on.
struct Picture<'a> {
    rows: &'a mut [u8],
    host_pitch: usize,
    layout: &'a Layout,
}

/// Downloads every output, and says how many bytes that was.
pub(super) fn download(
    run: &Run,
    batch: &Batch<'_>,
    workspace: &Buffer,
    items: &mut [Item<'_, '_, '_>],
) -> Result<usize> {
    let _span = tracing::info_span!("download").entered();
    let mut views: Vec<_> = items
        .iter_mut()
        .map(|item| Some(&mut *item.outputs))
        .collect();
    let mut pieces = Vec::new();
    for bucket in &batch.buckets {
        for (member, &(item, binding)) in bucket.members.iter().enumerate() {
            let views = views[item].take().expect("an item is in one bucket");
            for (view, output) in views.iter_mut().zip(&binding.plan.program().outputs) {
                let [first, bytes] = bucket.place_of(member, output.planes[0]);
                let layout = binding.layout(output.planes[0]);
                // An output's rows are evenly spaced, across its planar channels and its pictures too.
                let host_pitch = view.strides()[1].unsigned_abs();
                let pictures = view.bytes_mut().chunks_mut(host_pitch * layout.rows);
                pieces.extend(
                    (0..binding.pictures)
                        .zip(pictures)
                        .map(|(picture, rows)| Piece {
                            start: first + picture * bytes,
                            bytes,
                            host: Picture {
                                rows,
                                host_pitch,
                                layout,
                            },
                        }),
                );
            }
        }
    }
    pieces.sort_unstable_by_key(|piece| piece.start);
    staging::download(run, workspace, &mut pieces, |picture, staged| {
        let (rows, layout) = (picture.rows.chunks_mut(picture.host_pitch), picture.layout);
        for (row, staged) in rows.zip(staged.chunks(layout.pitch)) {
            row[..layout.row_bytes].copy_from_slice(&staged[..layout.row_bytes]);
        }
    })?;
    let layouts = pieces.iter().map(|piece| piece.host.layout);
    Ok(layouts.map(|layout| layout.row_bytes * layout.rows).sum())
}

/// Gives each item its pictures of its cohort's lists, and charges them to the item's own budget.
pub(super) fn share_lists(batch: &Batch<'_>, items: &mut [Item<'_, '_, '_>]) -> Result<()> {
    for (bucket, cohorts) in batch.buckets.iter().zip(&batch.cohorts) {
        for cohort in cohorts {
            let mut first = 0;
            for &(item, binding) in &bucket.members[cohort.members.clone()] {
                let (item, ids) = (&mut items[item], &binding.plan.program().list_outputs);
                let budget = item.budget.renewed();
                for (list, &id) in item.lists.iter_mut().zip(ids) {
                    list.reset_like(&cohort.lists[id]);
                    for picture in first..first + binding.pictures {
                        list.append(&cohort.lists[id].picture(picture)?, &budget)?;
                    }
                }
                first += binding.pictures;
            }
        }
    }
    Ok(())
}
