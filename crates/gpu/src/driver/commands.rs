//! The arguments of launches and transfers.

use std::ops::Range;

use super::Allocation;

/// An argument of a kernel.
#[derive(Clone, Copy)]
pub enum KernelArg<'a> {
    /// A `global` pointer.
    Memory(&'a Allocation),
    /// A `uint`, or the bits of an `int` or a `float`.
    Bits32(u32),
    /// A `ulong`, or the bits of a `long`.
    Bits64(u64),
}

/// The work groups of a launch, along its three axes.
#[derive(Clone, Copy)]
pub struct Grid {
    /// Where they start, for a kernel that takes a `SLICE`. Along the first axis that is always 0.
    pub first_group: [usize; 3],
    /// How many there are.
    pub groups: [usize; 3],
    /// The work items of each.
    pub group_items: [usize; 3],
}

impl Grid {
    pub(crate) fn new(groups: [usize; 3], group_items: [usize; 3]) -> Self {
        Self {
            first_group: [0; 3],
            groups,
            group_items,
        }
    }

    pub(crate) fn items_in_group(&self) -> usize {
        self.group_items.iter().product()
    }

    pub(crate) fn items(&self) -> usize {
        self.groups.iter().product::<usize>() * self.items_in_group()
    }
}

/// Rows to move between the host and the device.
#[derive(Clone, Copy)]
pub struct Rows {
    /// How many.
    pub count: usize,
    /// The bytes of each.
    pub row_bytes: usize,
    /// The bytes from one to the next on the host.
    pub host_pitch: usize,
    /// The same on the device.
    pub device_pitch: usize,
    /// Where the first starts on the device.
    pub start: usize,
}

impl Rows {
    /// Some bytes of the device's memory, as one row.
    pub fn bytes(place: Range<usize>) -> Self {
        Self {
            count: 1,
            row_bytes: place.len(),
            host_pitch: place.len(),
            device_pitch: place.len(),
            start: place.start,
        }
    }

    /// Their length, if neither side has gaps between them.
    pub fn as_one_run(&self) -> Option<usize> {
        let no_gaps = self.host_pitch == self.row_bytes && self.device_pitch == self.row_bytes;
        (no_gaps || self.count == 1).then_some(self.count * self.row_bytes)
    }

    /// Panics unless both sides hold them.
    pub fn assert_within(&self, memory: &Allocation, host: &[u8]) {
        let len = |pitch: usize| (self.count - 1) * pitch + self.row_bytes;
        assert!(self.count > 0 && len(self.host_pitch) <= host.len());
        assert!(self.start + len(self.device_pitch) <= memory.len);
    }
}
