//! Where the results of a batch's items go.

use std::{mem, ops::Range};

use pixgraph_graph::OutputSlot;
use pixgraph_io::Pool;
use pixgraph_ir::Budget;

use super::{Items, round::Round, stacks::Stacks};
use crate::{
    DeviceTensor, Error, List, Output, Shape, Tensor, View, ViewMut, destination::Destination,
    prepared::Prepared, site::Site,
};

/// One output, for the items so far.
pub(super) enum Home<'d> {
    /// The caller's memory, with a picture for each item.
    Lent(ViewMut<'d>),
    /// A picture for each item of the whole batch, while all have had one type and size.
    Stacked(Tensor),
    /// A tensor for each item so far.
    Apart(Vec<Tensor>),
    /// The same two, on a GPU.
    DeviceStacked(DeviceTensor),
    DeviceApart(Vec<DeviceTensor>),
    /// A picture for each item of each item's list.
    Stacks(Stacks),
    List(List),
    LentList(&'d mut List),
}

impl<'d> Home<'d> {
    /// `first` is the plan of the batch's first item. With `stack`, all items are expected to have its size.
    pub fn new(
        destination: &'d mut Destination<'_>,
        first: &Prepared,
        output: usize,
        items: &Items<'_>,
        stack: bool,
    ) -> Result<Self, Error> {
        let (slot, count) = (&first.outputs[output], items.count);
        destination.check(slot, Some(count))?;
        Ok(match (destination, slot.tensor_type()) {
            (Destination::Tensor(view), _) => Self::Lent(view.reborrow()),
            (Destination::List(list), _) => {
                list.reset(&[]);
                Self::LentList(list)
            }
            _ if matches!(slot.slot, OutputSlot::Stack { .. }) => Self::Stacks(Stacks::default()),
            (_, None) => Self::List(List::default()),
            (_, Some((element, shape))) => match (stack, items.site.residence.keeps_tensors) {
                (true, false) => Self::Stacked(
                    items
                        .pipeline
                        .new_result(element, shape.with_batch(count))?,
                ),
                (true, true) => {
                    Self::DeviceStacked(items.site.new_tensor(element, shape.with_batch(count))?)
                }
                (false, false) => Self::Apart(Vec::new()),
                (false, true) => Self::DeviceApart(Vec::new()),
            },
        })
    }

    /// Makes room for the tensors of a round. New ones come from `pool`, if there is one.
    pub fn make_room(
        &mut self,
        round: &Round<'_>,
        output: usize,
        pool: Option<&Pool>,
        site: &Site,
    ) -> Result<(), Error> {
        let type_of = |item| {
            round.prepared(item).outputs[output]
                .tensor_type()
                .expect("it is a tensor")
        };
        let first_unlike = |element, shape: Shape| {
            (round.range.clone()).find(|&item| type_of(item) != (element, shape.without_batch()))
        };
        match self {
            Self::Lent(view) => {
                if let Some(item) = first_unlike(view.element(), view.shape()) {
                    let (element, shape) = type_of(item);
                    let name = &round.prepared(item).outputs[output].name;
                    let error = Error::output_buffer(name, view, element, shape);
                    return Err(error.of_item(item));
                }
            }
            Self::Stacked(all) if first_unlike(all.element(), all.shape()).is_some() => {
                let done = (0..round.range.start).map(|item| all.view().picture(item).to_tensor());
                *self = Self::Apart(done.collect::<Result<_, _>>()?);
            }
            Self::DeviceStacked(all) if first_unlike(all.element(), all.shape()).is_some() => {
                *self = Self::DeviceApart(
                    (0..round.range.start)
                        .map(|item| all.picture(item))
                        .collect(),
                );
            }
            _ => {}
        }
        if let Self::DeviceApart(tensors) = self {
            tensors.extend(site.new_tensors(round.range.clone().map(type_of))?);
        }
        if let Self::Apart(tensors) = self {
            for (element, shape) in round.range.clone().map(type_of) {
                tensors.push(match pool {
                    Some(pool) => pool.tensor(element, shape)?,
                    None => pixgraph_cpu::image_zeros(element, shape)?,
                });
            }
        }
        Ok(())
    }

    /// The memory of each of these items, if this is a tensor.
    pub fn views(&mut self, items: Range<usize>) -> Option<Vec<ViewMut<'_>>> {
        fn pictures(all: View<'_>, items: Range<usize>) -> Option<Vec<ViewMut<'_>>> {
            Some(
                items
                    .map(|item| ViewMut::of_device(all.picture(item)))
                    .collect(),
            )
        }
        let (element, shape, strides, bytes) = match self {
            Self::Lent(all) if all.on_device().is_some() => {
                return pictures(all.on_device()?, items);
            }
            Self::DeviceStacked(all) => return pictures(all.view(), items),
            Self::DeviceApart(each) => {
                return Some(
                    each[items]
                        .iter()
                        .map(|it| ViewMut::of_device(it.view()))
                        .collect(),
                );
            }
            Self::Lent(all) => (all.element(), all.shape(), all.strides(), all.bytes_mut()),
            Self::Stacked(all) => {
                let strides = all.view().strides();
                (all.element(), all.shape(), strides, all.bytes_mut())
            }
            Self::Apart(each) => {
                return Some(each[items].iter_mut().map(Tensor::view_mut).collect());
            }
            Self::Stacks(_) | Self::List(_) | Self::LentList(_) => return None,
        };
        let [picture_bytes, row_bytes, ..] = strides.map(isize::unsigned_abs);
        let pictures = bytes[items.start * picture_bytes..].chunks_mut(picture_bytes);
        let views = pictures.take(items.len()).map(|picture| {
            ViewMut::from_padded_bytes(picture, element, shape.without_batch(), row_bytes)
                .expect("the view of the whole batch was checked")
        });
        Some(views.collect())
    }

    pub fn list(&mut self) -> Option<&mut List> {
        match self {
            Self::List(list) => Some(list),
            Self::LentList(list) => Some(list),
            _ => None,
        }
    }

    pub fn stacks(&mut self) -> Option<&mut Stacks> {
        match self {
            Self::Stacks(stacks) => Some(stacks),
            _ => None,
        }
    }

    /// The result, unless the caller has it already.
    pub fn finish(self, site: &Site) -> Option<Result<Output, Error>> {
        Some(Ok(match self {
            Self::Stacked(tensor) => Output::Tensor(tensor),
            Self::Apart(tensors) => Output::Tensors(tensors),
            Self::DeviceStacked(tensor) => Output::DeviceTensor(tensor),
            Self::DeviceApart(tensors) => Output::DeviceTensors(tensors),
            Self::Stacks(stacks) => return Some(stacks.join(site)),
            Self::List(list) => Output::List(list),
            Self::Lent(_) | Self::LentList(_) => return None,
        }))
    }
}

/// Moves the list of the next item to the end of that of the batch.
pub(super) fn append(all: &mut List, next: &mut List, budget: &Budget) -> Result<(), Error> {
    if all.batch() == 0 {
        all.reset_like(next);
    }
    if all.columns() != next.columns() {
        let cause = "its list has other types of column than those of the items before it; give \
            every item the same type of sample";
        return Err(Error::batch(cause));
    }
    all.append(&mem::take(next), budget).map_err(Error::stopped)
}
