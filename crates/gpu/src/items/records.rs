//! One launch of a kernel for many items: their records, and the guide by which a work group finds its own.
//!
//! `kernels/records.cl` reads what is written here.

use std::{iter, sync::Arc};

use super::{
    constants::BatchConstants,
    placement::{Arena, Bucket},
};
use crate::{
    driver::{Grid, Kernel, KernelArg},
    fault::{Fault, Result},
    layout::ALIGNMENT,
    memory::Buffer,
    run::{Began, Run},
};

/// A launch has at most so many work items in a row, which any driver can count.
const MAX_COLUMNS: usize = 1 << 30;

pub(super) struct SharedLaunch {
    kernel: Arc<Kernel>,
    /// The arena of each buffer of the kernel.
    arenas: Vec<Arena>,
    group_shape: [usize; 2],
    groups: usize,
    /// The arguments `records`, `guide` and `guide_shift`.
    words: [u32; 3],
}

impl SharedLaunch {
    /// Adds the records for a step of each of some buckets. All those steps have this kernel and these arenas.
    pub fn new<'a>(
        kernel: Arc<Kernel>,
        arenas: Vec<Arena>,
        steps: &[(&Bucket<'a>, usize)],
        constants: &mut BatchConstants<'a>,
    ) -> Result<Self> {
        let launch_of = |bucket: &Bucket<'a>, member: usize, step: usize| {
            let binding = bucket.members[member].1;
            (
                binding,
                binding.launches[step]
                    .as_ref()
                    .expect("a group has a launch"),
            )
        };
        let (bucket, step) = steps[0];
        let dialect = bucket.template.device.dialect();
        let group_shape = launch_of(bucket, 0, step).1.group_shape(&kernel, dialect);
        let (mut records, mut firsts, mut groups) = (Vec::new(), Vec::new(), 0usize);
        for &(bucket, step) in steps {
            let group = bucket.template.groups[step].as_ref();
            let recipe = &group.expect("a group has a recipe").recipe;
            for member in 0..bucket.members.len() {
                let (binding, launch) = launch_of(bucket, member, step);
                let [columns, rows] = launch.groups(group_shape);
                let head = [groups, columns, columns * rows, constants.place_of(binding)];
                records.extend(head.map(|n| n as u32));
                let places = recipe
                    .planes
                    .iter()
                    .flat_map(|&plane| bucket.place_of(member, plane));
                records.extend(places.map(|bytes| (bytes / ALIGNMENT) as u32));
                records.extend(&launch.words);
                records.resize(records.len().next_multiple_of(4), 0);
                firsts.push(groups);
                groups += columns * rows * binding.pictures;
            }
        }
        if i32::try_from(groups).is_err() {
            return Err(Fault::Memory(
                "a launch has too many work groups".to_owned(),
            ));
        }
        let (guide, shift) = guide(&firsts, groups);
        Ok(Self {
            kernel,
            arenas,
            group_shape,
            groups,
            words: [
                constants.add(records) as u32,
                constants.add(guide) as u32,
                shift,
            ],
        })
    }

    /// Starts it, with a buffer for each [`Arena`].
    pub fn start(&self, run: &Run, buffers: [&Buffer; 3]) -> Result<Began> {
        let arenas = iter::once(&Arena::Constants).chain(&self.arenas);
        let args = (arenas.map(|&arena| KernelArg::Memory(buffers[arena as usize])))
            .chain(self.words.map(KernelArg::Bits32));
        let [width, height] = self.group_shape;
        // A grid is sliced along its third axis, so the groups are counted there. But only the first axis has room
        // for so many, and each slice is launched along that one.
        let whole = Grid::new([1, 1, self.groups], [width, height, 1]);
        let launch = |first: usize, count: usize| {
            let args = args.clone().chain([KernelArg::Bits32(first as u32)]);
            run.enqueue(
                &self.kernel,
                Grid::new([count, 1, 1], whole.group_items),
                args,
            )
        };
        run.launch_in_slices(whole, |slice| {
            let (mut first, most) = (slice.first_group[2], MAX_COLUMNS / width);
            let end = first + slice.groups[2];
            while end - first > most {
                launch(first, most)?;
                first += most;
            }
            launch(first, end - first)
        })
    }
}

/// For every `1 << shift` groups, the item that has the first of them; and that shift. `firsts` holds the first
/// group of each item. There are two to four entries for each item, and one past the end.
fn guide(firsts: &[usize], groups: usize) -> (Vec<u32>, u32) {
    let shift = (groups / (2 * firsts.len())).max(1).ilog2();
    let mut item = 0;
    let entries = (0..(groups >> shift) + 2).map(|entry| {
        while firsts
            .get(item + 1)
            .is_some_and(|&first| first <= entry << shift)
        {
            item += 1;
        }
        item as u32
    });
    (entries.collect(), shift)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_item_of_a_group_lies_between_two_entries_of_the_guide() {
        let (firsts, groups) = ([0, 1, 2, 3, 500, 501, 640], 1000);
        let (entries, shift) = guide(&firsts, groups);
        for group in 0..groups {
            let item = firsts.partition_point(|&first| first <= group) as u32 - 1;
            let entry = group >> shift;
            assert!((entries[entry]..=entries[entry + 1]).contains(&item));
        }
    }
}
