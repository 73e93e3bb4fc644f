//! Neighbouring items that a collective can take as one ordinary batch.
//!
//! Hand-written kernels take pictures of one size that are evenly spaced. So items share their launches only
//! if every collective sees equal sizes and settings in them, as it does after a `Scale` to a fixed size.

use std::{ops::Range, sync::Arc};

use pixgraph_ir::Budget;
use pixgraph_scheduler::Item;

use super::placement::Bucket;
use crate::{collectives::Lists, run::MAX_PICTURES};

pub(super) struct Cohort {
    /// Positions in [`Bucket::members`].
    pub members: Range<usize>,
    /// The budget of its first item, plus the free bytes of the others.
    pub budget: Arc<Budget>,
    /// Each list has the pictures of all members.
    pub lists: Lists,
}

/// The cohorts of a bucket, which has none if it has no collective.
pub(super) fn cohorts(bucket: &Bucket<'_>, items: &[Item<'_, '_, '_>]) -> Vec<Cohort> {
    let mut cohorts = Vec::<Cohort>::new();
    if bucket.template.groups.iter().all(Option::is_some) {
        return cohorts;
    }
    for (member, &(item, binding)) in bucket.members.iter().enumerate() {
        match cohorts.last_mut() {
            Some(last)
                if last.lists.pictures + binding.pictures <= MAX_PICTURES
                    && continues(bucket, member) =>
            {
                last.members.end += 1;
                last.budget.release(items[item].budget.free_bytes());
                last.lists.pictures += binding.pictures;
            }
            _ => cohorts.push(Cohort {
                members: member..member + 1,
                budget: Arc::new(items[item].budget.renewed()),
                // One cohort says little of the lengths of the next, and a wrong guess would repeat them all.
                lists: Lists::new(&binding.plan, binding.pictures, false),
            }),
        }
    }
    cohorts
}

/// Whether, to every collective, a member is only more pictures of the one before it.
fn continues(bucket: &Bucket<'_>, member: usize) -> bool {
    let [before, own] = [member - 1, member].map(|member| bucket.members[member].1);
    own.plan.steps().iter().all(|step| {
        let Some(collective) = own.plan.collective(step) else {
            return true;
        };
        let mut planes = collective.planes().iter().chain(own.plan.computes(step));
        before.plan.collective(step) == Some(collective)
            && planes.all(|&plane| {
                let [start, picture_bytes] = bucket.place_of(member - 1, plane);
                before.layout(plane) == own.layout(plane)
                    && bucket.place_of(member, plane)[0] == start + before.pictures * picture_bytes
            })
    })
}
