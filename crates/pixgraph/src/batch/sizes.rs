//! The sizes of a batch's results, as far as its items have been bound.

use super::round::Round;
use crate::{
    Element, Shape,
    prepared::{Prepared, Slot},
};

pub(super) struct Sizes {
    /// For each output that is computed, the type and shape that it has for every item, if there is one.
    pub common: Vec<Option<(Element, Shape)>>,
    /// The number of items that were seen, and the bytes of their tensors.
    pub items: usize,
    pub bytes: usize,
}

impl Sizes {
    pub fn of(round: &Round<'_>) -> Self {
        let mut sizes = Self {
            common: types(round.prepared(round.range.start)).collect(),
            items: 0,
            bytes: 0,
        };
        sizes.add(round);
        sizes
    }

    pub fn add(&mut self, round: &Round<'_>) {
        for prepared in round.bindings() {
            for (common, own) in self.common.iter_mut().zip(types(prepared)) {
                common.take_if(|common| Some(*common) != own);
            }
        }
        self.items += round.range.len();
        self.bytes = self.bytes.saturating_add(tensor_bytes(round));
    }

    /// The bytes of a batch of `count`, if the outputs that have kept one size go on doing so.
    pub fn expected_bytes(&self, count: usize) -> usize {
        let rest = bytes(self.common.iter().copied()).saturating_mul(count - self.items);
        self.bytes.saturating_add(rest)
    }
}

/// The bytes of every tensor output of every item.
pub(super) fn tensor_bytes(round: &Round<'_>) -> usize {
    let each = (round.range.clone()).map(|item| bytes(types(round.prepared(item))));
    each.fold(0, usize::saturating_add)
}

fn types(prepared: &Prepared) -> impl Iterator<Item = Option<(Element, Shape)>> {
    prepared.outputs.iter().map(Slot::tensor_type)
}

fn bytes(types: impl Iterator<Item = Option<(Element, Shape)>>) -> usize {
    let of_one = |(element, shape): (_, Shape)| shape.packed_bytes(element).unwrap_or(usize::MAX);
    types.flatten().map(of_one).fold(0, usize::saturating_add)
}
