//! Turns what Python gives for an input into its data: an array, a picture, a YUV frame, a list or a file.

mod data;
mod source;

use std::sync::{Arc, OnceLock};

pub use data::{Data, on_gpu_in_map};
use pixgraph::{Pipeline, loader};
use pyo3::{prelude::*, types::PyList};
use source::{File, Source, declared};

use crate::{
    device::Lender,
    errors::{self, InputError},
    lazy::Attribute,
    signals,
};

/// Whether a value holds the items of a batch, each to be taken by itself.
pub fn is_batch(pipeline: &Pipeline, name: &str, value: &Bound<'_, PyAny>) -> PyResult<bool> {
    static ASK: Attribute = Attribute::new("pixgraph._lists", "has_items_apart");

    match (
        value.is_instance_of::<PyList>(),
        declared(pipeline, name).declared_columns(),
    ) {
        (true, Some(_)) => ASK.get(value.py())?.call1((value,))?.extract(),
        (is_list, _) => Ok(is_list),
    }
}

/// What a loader takes for an input. Files are still to be read, and arrays are copied.
pub fn for_loader(
    pipeline: &Pipeline,
    name: &str,
    value: &Bound<'_, PyAny>,
) -> PyResult<loader::Data> {
    Ok(
        match Source::new(pipeline, name, value, &mut Lender::default())? {
            Source::File(File::Path(path)) => path.into(),
            Source::File(File::Content(bytes)) => bytes[..].into(),
            Source::Data(data) if data.gpu().is_some() => {
                return Err(InputError::new_err(
                    "a loader is for data on the host; give a list of tensors on a GPU to `run`",
                ));
            }
            Source::Data(data) => data.into_frame()?.into(),
        },
    )
}

impl Data {
    pub fn new<'py>(
        pipeline: &Pipeline,
        name: &str,
        value: &Bound<'py, PyAny>,
        lender: &mut Lender<'py>,
    ) -> PyResult<Self> {
        match Source::new(pipeline, name, value, lender)? {
            Source::Data(data) => Ok(data),
            Source::File(file) => {
                let read = value.py().detach(|| file.read(pipeline, name));
                read.map(Self::Owned).map_err(errors::of_call)
            }
        }
    }

    /// The items of a batch. Its files are read on the pipeline's threads.
    pub fn of_items<'py>(
        pipeline: &Pipeline,
        name: &str,
        items: &Bound<'py, PyAny>,
        lender: &mut Lender<'py>,
    ) -> PyResult<Vec<Self>> {
        let (py, mut sources) = (items.py(), Vec::with_capacity(items.len()?));
        for (position, item) in items.try_iter()?.enumerate() {
            py.check_signals()?;
            let source = Source::new(pipeline, name, &item?, lender);
            sources.push(source.map_err(|error| errors::of_item(py, error, position))?);
        }
        let files = sources.iter().filter_map(|source| match source {
            Source::Data(_) => None,
            Source::File(file) => Some((file, OnceLock::new())),
        });
        let files: Vec<_> = files.collect();
        if !files.is_empty() {
            let read = |n: usize| {
                files[n]
                    .1
                    .get_or_init(|| files[n].0.read(pipeline, name))
                    .is_ok()
            };
            let interrupt = Arc::new(signals::is_raised);
            signals::detach(py, || pipeline.share_out(files.len(), interrupt, &read))?;
        }
        let mut frames = Vec::from_iter(files.into_iter().map(|(_, frame)| frame)).into_iter();
        let data = |(position, source)| match source {
            Source::Data(data) => Ok(data),
            Source::File(_) => (frames.next().and_then(OnceLock::into_inner))
                .expect("all up to the first failure were read")
                .map(Self::Owned)
                .map_err(|error| errors::of_call(error.of_item(position))),
        };
        sources.into_iter().enumerate().map(data).collect()
    }
}
