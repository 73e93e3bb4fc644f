//! The arguments of a call.

use pixgraph::{Call, Graph, Pipeline};
use pixgraph_gpu::Gpu;
use pyo3::{
    prelude::*,
    types::{PyDict, PyString},
};

use crate::{
    buffers::Lent,
    device::Lender,
    inputs::{Data, is_batch},
    params,
};

pub type Named<'py> = Vec<(String, Bound<'py, PyAny>)>;
/// Inputs and parameters by name, as the user gave them, and the names of the outputs that are wanted.
pub type Request<'py> = (Bound<'py, PyDict>, Option<Bound<'py, PyDict>>, Vec<String>);

enum Input {
    One(Data),
    /// For each item of a batch.
    Each(Vec<Data>),
}

/// All that a call borrows.
pub struct Arguments<'py> {
    inputs: Vec<(Bound<'py, PyString>, Input)>,
    params: Option<Bound<'py, PyDict>>,
    outputs: Vec<String>,
    pub lender: Lender<'py>,
}

impl<'py> Arguments<'py> {
    pub fn new(pipeline: &Pipeline, (inputs, params, outputs): Request<'py>) -> PyResult<Self> {
        let mut lender = Lender::default();
        let named = |(name, value): (Bound<'py, PyAny>, Bound<'py, PyAny>)| {
            let name = name.cast_into::<PyString>()?;
            let input = match is_batch(pipeline, name.to_str()?, &value)? {
                true => Input::Each(Data::of_items(
                    pipeline,
                    name.to_str()?,
                    &value,
                    &mut lender,
                )?),
                false => Input::One(Data::new(pipeline, name.to_str()?, &value, &mut lender)?),
            };
            Ok((name, input))
        };
        Ok(Self {
            inputs: inputs.iter().map(named).collect::<PyResult<_>>()?,
            params,
            outputs,
            lender,
        })
    }

    /// Gives them to a call of this graph, and says whether its results will have a batch axis.
    pub fn give<'a>(&'a self, call: &mut Call<'a>, graph: &Graph) -> PyResult<bool> {
        let mut is_batched = false;
        for (name, input) in &self.inputs {
            match input {
                Input::One(data) => {
                    let frame = data.view();
                    is_batched |= frame.shape().is_batched();
                    call.input(name.to_str()?, frame)
                }
                Input::Each(items) => {
                    is_batched = true;
                    call.input_each(name.to_str()?, items.iter().map(Data::view))
                }
            };
        }
        for (name, value) in self.params.iter().flatten() {
            let name = name.cast::<PyString>()?.to_str()?;
            let value = params::value(name, &value)?;
            is_batched |= params::set(call, graph, name, value)?;
        }
        for name in &self.outputs {
            call.output(name);
        }
        if let Some(queue) = self.lender.queue() {
            call.queue(queue).keep_lists_on_device();
        }
        Ok(is_batched)
    }

    fn data(&self) -> impl Iterator<Item = &Data> {
        self.inputs.iter().flat_map(|(_, input)| match input {
            Input::One(data) => std::slice::from_ref(data),
            Input::Each(items) => items,
        })
    }

    pub fn lent(&self) -> impl Iterator<Item = &Lent> {
        self.data().flat_map(Data::lent)
    }

    /// The back end that the results stay on, if an input is on a GPU.
    pub fn gpu(&self) -> Option<&Gpu> {
        self.lender
            .queue()
            .and_then(|_| self.data().find_map(Data::gpu))
    }
}
