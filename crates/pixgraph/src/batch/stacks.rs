//! Joins the crops of a batch's items into one batch.

use std::sync::Arc;

use pixgraph_gpu::Gpu;
use pixgraph_ir::{Budget, Stop};

use crate::{DeviceTensor, Element, Error, Output, Shape, Tensor, View, site::Site};

/// A tensor for each item so far. They are all on the host, or all on a GPU.
#[derive(Default)]
pub(super) struct Stacks {
    on_host: Vec<Tensor>,
    on_device: Vec<DeviceTensor>,
}

impl Stacks {
    pub fn add(&mut self, stack: Output, budget: &Budget) -> Result<(), Stop> {
        let (element, shape);
        match stack {
            Output::DeviceTensor(tensor) => {
                (element, shape) = (tensor.element(), tensor.shape());
                self.on_device.push(tensor);
            }
            Output::Tensor(tensor) => {
                (element, shape) = (tensor.element(), tensor.shape());
                self.on_host.push(tensor);
            }
            _ => unreachable!("a stack is one tensor"),
        }
        // It is held twice while it is joined.
        budget.take(
            shape
                .packed_bytes(element)
                .map_or(usize::MAX, |bytes| bytes.saturating_mul(2)),
        )
    }

    /// One tensor if all pictures have one size and type, and else a batch for each item.
    pub fn join(self, site: &Site) -> Result<Output, Error> {
        if let Some(first) = self.on_device.first() {
            let parts = Vec::from_iter(self.on_device.iter().map(DeviceTensor::view));
            let Some((element, shape)) = joined_type(&parts) else {
                return Ok(Output::DeviceTensors(self.on_device));
            };
            let bytes = Gpu::of(first.bytes()).concatenate(&parts, shape, site.residence.queue)?;
            return Ok(Output::DeviceTensor(DeviceTensor::packed(
                Arc::new(bytes),
                0,
                element,
                shape,
            )));
        }
        let Some((element, shape)) =
            joined_type(&Vec::from_iter(self.on_host.iter().map(Tensor::view)))
        else {
            return Ok(Output::Tensors(self.on_host));
        };
        let (mut all, mut start) = (pixgraph_cpu::image_zeros(element, shape)?, 0);
        for part in self.on_host {
            all.bytes_mut()[start..][..part.bytes().len()].copy_from_slice(part.bytes());
            start += part.bytes().len();
        }
        Ok(Output::Tensor(all))
    }
}

fn joined_type(parts: &[View<'_>]) -> Option<(Element, Shape)> {
    let of_one = |view: &View<'_>| (view.element(), view.shape().without_batch());
    let (element, shape) = of_one(parts.first()?);
    let count = parts.iter().map(|view| view.shape().batch()).sum();
    parts
        .iter()
        .all(|view| of_one(view) == (element, shape))
        .then(|| (element, shape.with_batch(count)))
}
