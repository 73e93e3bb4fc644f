//! Sorts the items of a batch into buckets by template, and finds a place for each of their planes.
//!
//! Outputs and scratch planes share one buffer, the workspace. A bucket runs each step for all its items
//! before the next step, so its planes take turns in scratch as those of one plan do.

use std::sync::Arc;

use foldhash::HashMap;
use pixgraph_ir::{Id, PlaneId};
use pixgraph_scheduler::Home;

use super::constants::BatchConstants;
use crate::{binding::Binding, layout::ALIGNMENT, template::DeviceTemplate};

/// Regions start on a cache line.
const REGION_ALIGNMENT: usize = 128;

/// One of the three buffers of a batch.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Arena {
    Constants,
    Inputs,
    Workspace,
}

impl Arena {
    pub fn of(home: Home) -> Self {
        match home {
            Home::Table(_) => Self::Constants,
            Home::Input { .. } => Self::Inputs,
            Home::Output { .. } | Home::Scratch(_) => Self::Workspace,
            Home::State(_) | Home::NextState(_) => panic!("items have no state"),
            Home::Fused | Home::Unused => panic!("only stored planes have a place"),
        }
    }
}

/// The items of one template.
pub(super) struct Bucket<'a> {
    pub template: &'a DeviceTemplate,
    /// Each with its position in the batch.
    pub members: Vec<(usize, &'a Binding)>,
    /// For each member, and each of [`DeviceTemplate::stored`], where its first row starts in its arena.
    starts: Vec<usize>,
}

/// Where all planes of a batch lie.
pub(super) struct Placement<'a> {
    pub buckets: Vec<Bucket<'a>>,
    pub workspace_bytes: usize,
}

impl<'a> Placement<'a> {
    /// `input_start` gives the place of an item's input, from the positions of both.
    pub fn new(
        bindings: &[&'a Binding],
        input_start: &impl Fn(usize, usize) -> usize,
        constants: &mut BatchConstants<'a>,
    ) -> Self {
        let (mut buckets, mut numbers) = (Vec::new(), HashMap::default());
        for (item, &binding) in bindings.iter().enumerate() {
            let number = *numbers
                .entry(Arc::as_ptr(&binding.template))
                .or_insert_with(|| {
                    buckets.push(Bucket {
                        template: &binding.template,
                        members: Vec::new(),
                        starts: Vec::new(),
                    });
                    buckets.len() - 1
                });
            buckets[number].members.push((item, binding));
        }
        let mut workspace_bytes = 0;
        for bucket in &mut buckets {
            let regions = bucket.regions(&mut workspace_bytes);
            bucket.place(regions, input_start, constants);
        }
        Self {
            buckets,
            workspace_bytes,
        }
    }
}

impl<'a> Bucket<'a> {
    /// Reserves a region of the workspace for each output and each scratch buffer. For each stored plane,
    /// it gives the start of its region.
    fn regions(&self, workspace_bytes: &mut usize) -> Vec<usize> {
        let mut totals = vec![0usize; self.template.stored.len()];
        for (_, binding) in &self.members {
            for (total, layout) in totals.iter_mut().zip(&binding.layouts) {
                *total =
                    total.saturating_add(layout.picture_bytes().saturating_mul(binding.pictures));
            }
        }
        let outputs = self.members[0].1.plan.program().outputs.len();
        let region_of = |&(_, home): &(PlaneId, Home)| match home {
            Home::Output { output, .. } => Some(output),
            Home::Scratch(buffer) => Some(outputs + buffer.index()),
            _ => None,
        };
        let regions = self.template.stored.iter().map(region_of);
        let mut sizes = vec![0; outputs + self.members[0].1.plan.buffers().len()];
        for (region, total) in regions.clone().zip(totals) {
            region
                .into_iter()
                .for_each(|region| sizes[region] = total.max(sizes[region]));
        }
        let reserve = |bytes: usize| {
            let start = *workspace_bytes;
            // A kernel may load a word past the last row, and must not race with a store there.
            let end = start
                .saturating_add(bytes)
                .saturating_add(REGION_ALIGNMENT + ALIGNMENT);
            *workspace_bytes = end - end % REGION_ALIGNMENT;
            start
        };
        let starts: Vec<_> = sizes.into_iter().map(reserve).collect();
        regions
            .map(|region| region.map_or(0, |region| starts[region]))
            .collect()
    }

    /// Lays the members' planes one after another, from the start of each plane's region on.
    fn place(
        &mut self,
        mut next: Vec<usize>,
        input_start: &impl Fn(usize, usize) -> usize,
        constants: &mut BatchConstants<'a>,
    ) {
        self.starts.reserve(self.members.len() * next.len());
        for &(item, binding) in &self.members {
            let planes = self.template.stored.iter().zip(&binding.layouts);
            for ((&(plane, home), layout), next) in planes.zip(&mut next) {
                self.starts.push(match home {
                    Home::Input { input, .. } => input_start(item, input) + layout.first_byte(),
                    Home::Table(_) => {
                        4 * (constants.place_of(binding) + binding.constants.planes[&plane])
                    }
                    _ => {
                        let start = next.saturating_add(layout.first_byte());
                        let bytes = layout.picture_bytes().saturating_mul(binding.pictures);
                        *next = next.saturating_add(bytes);
                        start
                    }
                });
            }
        }
    }

    pub fn arena(&self, plane: PlaneId) -> Arena {
        Arena::of(self.template.stored[self.template.slots[plane]].1)
    }

    /// Where a member's plane starts in its arena, and the bytes from one of its pictures to the next.
    pub fn place_of(&self, member: usize, plane: PlaneId) -> [usize; 2] {
        let (slots, slot) = (self.template.stored.len(), self.template.slots[plane]);
        let picture_bytes = match self.template.stored[slot].1 {
            Home::Table(_) => 0,
            _ => self.members[member].1.layouts[slot].picture_bytes(),
        };
        [self.starts[member * slots + slot], picture_bytes]
    }
}
