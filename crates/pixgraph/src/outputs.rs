//! The results of one run.

use std::{sync::Arc, vec};

use once_cell::race::OnceBox;
use pixgraph_scheduler::Stack;

use crate::{DeviceTensor, Error, List, Tensor, View, error::position_of};

/// One result.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Output {
    /// An image, or a batch of them.
    Tensor(Tensor),
    /// Points, boxes or statistics.
    List(List),
    /// An image for each item of a batch, where they differ in size or type.
    ///
    /// With no image, it is any output of a batch that has no items, and so no sizes.
    Tensors(Vec<Tensor>),
    /// [`Output::Tensor`], for a call with an input on a GPU.
    DeviceTensor(DeviceTensor),
    /// [`Output::Tensors`], for such a call.
    DeviceTensors(Vec<DeviceTensor>),
}

impl Output {
    /// The tensor that a run has allocated.
    pub(crate) fn of_stack(stack: Option<Stack>) -> Self {
        match stack.expect("a run that succeeds makes each stack") {
            Stack::Host(tensor) => Self::Tensor(tensor),
            Stack::Device(bytes, element, shape) => {
                Self::DeviceTensor(DeviceTensor::packed(Arc::new(bytes), 0, element, shape))
            }
        }
    }
}

/// The results of one run, by name, in the graph's order. Those written to lent memory are not here.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Outputs {
    pub(crate) named: Vec<(Arc<str>, Output)>,
}

impl Outputs {
    fn position(&self, name: &str) -> Result<usize, Error> {
        position_of("result", name, self.iter().map(|(name, _)| name))
    }

    /// The tensor of this name. For a batch, it is an error if the items differ: see [`Outputs::item`].
    pub fn tensor(&self, name: &str) -> Result<&Tensor, Error> {
        match &self.named[self.position(name)?].1 {
            Output::Tensor(tensor) => Ok(tensor),
            Output::List(_) => Err(Error::output_kind(name, true)),
            Output::DeviceTensor(_) | Output::DeviceTensors(_) => Err(on_gpu(name)),
            Output::Tensors(each) => Err(Error::batch(format!(
                "the output `{name}` is no single tensor, since {}",
                match each.len() {
                    0 => "the batch has no items to give it a size",
                    _ => "its items differ in size or type; take each with `Outputs::item`",
                }
            ))),
        }
    }

    /// [`Outputs::tensor`], for a call with an input on a GPU.
    pub fn device_tensor(&self, name: &str) -> Result<&DeviceTensor, Error> {
        match &self.named[self.position(name)?].1 {
            Output::DeviceTensor(tensor) => Ok(tensor),
            Output::List(_) => Err(Error::output_kind(name, true)),
            Output::DeviceTensors(_) => Err(Error::batch(format!(
                "the output `{name}` is no single tensor, since its items differ in size or type; find \
                 them with `Outputs::iter`"
            ))),
            Output::Tensor(_) | Output::Tensors(_) => Err(Error::placement(format!(
                "the output `{name}` is on the host, since no input was on a GPU; take it with `Outputs::tensor`"
            ))),
        }
    }

    /// The image of this name for one item of a batch, whether or not the items have one size.
    pub fn item(&self, name: &str, position: usize) -> Result<View<'_>, Error> {
        let count = match &self.named[self.position(name)?].1 {
            Output::Tensor(all) if position < all.shape().batch() => {
                return Ok(all.view().picture(position));
            }
            Output::Tensors(each) if position < each.len() => return Ok(each[position].view()),
            Output::Tensor(all) => all.shape().batch(),
            Output::Tensors(each) => each.len(),
            Output::List(_) => return Err(Error::output_kind(name, true)),
            Output::DeviceTensor(_) | Output::DeviceTensors(_) => return Err(on_gpu(name)),
        };
        Err(Error::batch(format!(
            "there is no item {position} in the output `{name}`, which has {count}"
        )))
    }

    /// The list of this name. For a batch, [`List::items_of`] gives the part of each item.
    pub fn list(&self, name: &str) -> Result<&List, Error> {
        static OF_NO_ITEMS: OnceBox<List> = OnceBox::new();
        match &self.named[self.position(name)?].1 {
            Output::List(list) => Ok(list),
            Output::Tensors(each) if each.is_empty() => Ok(OF_NO_ITEMS.get_or_init(Box::default)),
            _ => Err(Error::output_kind(name, false)),
        }
    }

    /// Takes out the tensor of this name, with no copy.
    pub fn take_tensor(&mut self, name: &str) -> Result<Tensor, Error> {
        self.tensor(name)?;
        match self.take(name)? {
            Output::Tensor(tensor) => Ok(tensor),
            _ => unreachable!("it was a tensor a moment ago"),
        }
    }

    /// Takes out the list of this name, with no copy.
    pub fn take_list(&mut self, name: &str) -> Result<List, Error> {
        self.list(name)?;
        match self.take(name)? {
            Output::List(list) => Ok(list),
            Output::Tensors(_) => Ok(List::default()),
            _ => unreachable!("it was a list a moment ago"),
        }
    }

    /// For pixgraph's own C library: takes out the result of this name.
    #[doc(hidden)]
    pub fn take(&mut self, name: &str) -> Result<Output, Error> {
        Ok(self.named.remove(self.position(name)?).1)
    }

    /// Each result with its name.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = (&str, &Output)> + Clone {
        self.named.iter().map(|(name, output)| (&**name, output))
    }
}

fn on_gpu(name: &str) -> Error {
    Error::placement(format!(
        "the output `{name}` is on the GPU, as an input was; take it with `Outputs::device_tensor`"
    ))
}

/// Each result with its name, owned.
impl IntoIterator for Outputs {
    type Item = (String, Output);
    type IntoIter = vec::IntoIter<Self::Item>;

    fn into_iter(self) -> Self::IntoIter {
        let named = self.named.into_iter();
        Vec::from_iter(named.map(|(name, output)| (name.to_string(), output))).into_iter()
    }
}
