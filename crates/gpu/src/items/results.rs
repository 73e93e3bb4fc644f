//! Hands the outputs and the lists of a batch to its items.

use pixgraph_ir::List;
use pixgraph_scheduler::Item;

use super::batch::Batch;
use crate::{
    fault::Result,
    memory::Buffer,
    run::Run,
    transfer::{self, Paired},
};

/// Copies every output to its view, and says how many bytes that was.
pub(super) fn download(
    run: &Run,
    batch: &Batch<'_>,
    workspace: &Buffer,
    items: &mut [Item<'_, '_, '_>],
) -> Result<usize> {
    let _span = tracing::info_span!("download").entered();
    let mut views = Vec::from_iter(items.iter_mut().map(|item| Some(&mut *item.outputs)));
    let (mut all, mut bytes) = (Vec::new(), 0);
    for bucket in &batch.buckets {
        for (member, &(item, binding)) in bucket.members.iter().enumerate() {
            let views = views[item].take().expect("an item is in one bucket");
            for (view, output) in views.iter_mut().zip(&binding.plan.program().outputs) {
                let [start, _] = bucket.place_of(member, output.planes[0]);
                let (view, layout) = (view.reborrow(), *binding.layout(output.planes[0]));
                bytes += layout.packed_bytes() * binding.pictures;
                all.push(Paired {
                    view,
                    start,
                    layout,
                });
            }
        }
    }
    transfer::download(run, workspace, all).map(|()| bytes)
}

/// Gives each item its pictures of its cohort's lists, and charges them to the item's own budget.
pub(super) fn share_lists(
    run: &mut Run,
    batch: &Batch<'_>,
    items: &mut [Item<'_, '_, '_>],
) -> Result<()> {
    let (keeps, mut whole) = (items[0].residence.keeps_lists, List::default());
    for (bucket, cohorts) in batch.buckets.iter().zip(&batch.cohorts) {
        for cohort in cohorts {
            let members = &bucket.members[cohort.members.clone()];
            let budgets = Vec::from_iter(
                members
                    .iter()
                    .map(|&(item, _)| items[item].budget.renewed()),
            );
            let plan = &*members[0].1.plan;
            run.budget = cohort.budget.clone();
            for (output, &id) in plan.program().list_outputs.iter().enumerate() {
                whole.reset(plan.program().lists[id].columns);
                cohort
                    .lists
                    .deliver(run, bucket.template, (plan, id), keeps, &mut whole)?;
                let mut pictures = 0..;
                for (&(item, binding), budget) in members.iter().zip(&budgets) {
                    let list = &mut items[item].lists[output];
                    list.reset_like(&whole);
                    for picture in pictures.by_ref().take(binding.pictures) {
                        list.append(&whole.picture(picture)?, budget)?;
                    }
                }
            }
        }
    }
    Ok(())
}
