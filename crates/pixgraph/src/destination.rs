//! Where one output of a call goes.

use pixgraph_graph::OutputSlot;

use crate::{Element, Error, List, Shape, ViewMut, prepared::Slot};

#[derive(Default)]
pub(crate) enum Destination<'a> {
    #[default]
    Unnamed,
    New,
    Tensor(ViewMut<'a>),
    List(&'a mut List),
}

impl Destination<'_> {
    /// Checks any memory that is lent for an output: that of one run, or of so many such `items`.
    pub fn check(&self, slot: &Slot, items: Option<usize>) -> Result<(), Error> {
        match (self, slot.slot) {
            (Self::Tensor(view), OutputSlot::Tensor { element, shape, .. }) => check_buffer(
                slot,
                view,
                element,
                items.map_or(shape, |it| shape.with_batch(it)),
            ),
            (Self::Tensor(_), OutputSlot::Stack { .. }) => Err(Error::unsized_output(&slot.name)),
            (Self::Tensor(_), _) => Err(Error::output_kind(&slot.name, true)),
            (Self::List(_), OutputSlot::Tensor { .. } | OutputSlot::Stack { .. }) => {
                Err(Error::output_kind(&slot.name, false))
            }
            _ => Ok(()),
        }
    }
}

/// A batch of one may have its axis or lack it.
fn check_buffer(
    slot: &Slot,
    view: &ViewMut<'_>,
    element: Element,
    shape: Shape,
) -> Result<(), Error> {
    let with_axis = |shape: Shape| shape.with_batch(shape.batch());
    if view.element() == element && with_axis(view.shape()) == with_axis(shape) {
        return Ok(());
    }
    Err(Error::output_buffer(&slot.name, view, element, shape))
}
