//! What a run gives.

use std::{
    ffi::{CString, c_char},
    mem::MaybeUninit,
};

use pixgraph::{Output, Outputs};

use crate::{
    boundary::{Failure, c_text, free, given, guarded, pixgraph_status, pixgraph_text},
    tensor::{Axes, Described, Lent, pixgraph_tensor},
};

/// The outputs of one run. All that they point to lasts until they are freed, and is only to be read.
pub struct pixgraph_results {
    outputs: Outputs,
    /// What C points to, for each of them.
    labels: Vec<Labels>,
}

#[derive(Default)]
struct Labels {
    axes: Option<Axes>,
    columns: Vec<CString>,
    column_pointers: Vec<*const c_char>,
}

/// Points, boxes or measures, on the host.
#[repr(C)]
pub struct pixgraph_list {
    /// A number for each column, of each item in turn.
    pub numbers: *const f64,
    pub items: usize,
    pub columns: usize,
    pub column_names: *const *const c_char,
}

impl pixgraph_results {
    pub(crate) fn new(outputs: Outputs) -> Self {
        let labels = |(_, output): (&str, &Output)| match output {
            Output::Tensor(tensor) => Labels {
                axes: Some(Axes::of(tensor.shape())),
                ..Labels::default()
            },
            Output::DeviceTensor(tensor) => Labels {
                axes: Some(Axes::of(tensor.shape())),
                ..Labels::default()
            },
            Output::List(list) => {
                let columns =
                    Vec::from_iter(list.columns().iter().map(|column| c_text(column.name())));
                Labels {
                    axes: None,
                    column_pointers: columns.iter().map(|name| name.as_ptr()).collect(),
                    columns,
                }
            }
            _ => Labels::default(),
        };
        Self {
            labels: outputs.iter().map(labels).collect(),
            outputs,
        }
    }

    /// Those of a name that it has.
    fn labels(&self, name: &str) -> &Labels {
        &self.labels[self
            .outputs
            .iter()
            .position(|(known, _)| known == name)
            .expect("it has been found")]
    }
}

/// Describes an image, which is packed. It is on the GPU if an input was.
#[unsafe(no_mangle)]
pub extern "C" fn pixgraph_results_tensor(
    results: Option<&pixgraph_results>,
    name: pixgraph_text,
    tensor: Option<&mut MaybeUninit<pixgraph_tensor>>,
) -> pixgraph_status {
    guarded(|| {
        let (results, name, found) = (
            given(results, "results")?,
            name.read("name")?,
            given(tensor, "tensor")?,
        );
        let axes = || {
            results
                .labels(name)
                .axes
                .as_ref()
                .expect("a tensor has them")
        };
        found.write(
            match results.outputs.iter().find(|&(known, _)| known == name) {
                Some((_, Output::DeviceTensor(tensor))) => axes().on_device(tensor),
                _ => results
                    .outputs
                    .tensor(name)
                    .map(|tensor| axes().on_host(tensor))?,
            },
        );
        Ok(())
    })
}

/// Describes the list of one picture of the batch. With no batch, `picture` is 0.
#[unsafe(no_mangle)]
pub extern "C" fn pixgraph_results_list(
    results: Option<&pixgraph_results>,
    name: pixgraph_text,
    picture: usize,
    list: Option<&mut MaybeUninit<pixgraph_list>>,
) -> pixgraph_status {
    guarded(|| {
        let (results, name, found) = (
            given(results, "results")?,
            name.read("name")?,
            given(list, "list")?,
        );
        let (list, labels) = (results.outputs.list(name)?, results.labels(name));
        if picture >= list.batch() {
            return Err(Failure::input(format!(
                "there is no picture {picture} in the output `{name}`, which has {}",
                list.batch()
            )));
        }
        found.write(pixgraph_list {
            numbers: list.values_of(picture).as_ptr(),
            items: list.items_of(picture).len(),
            columns: labels.columns.len(),
            column_names: labels.column_pointers.as_ptr(),
        });
        Ok(())
    })
}

/// Finds the position of a column in the items of a list.
#[unsafe(no_mangle)]
pub extern "C" fn pixgraph_results_column(
    results: Option<&pixgraph_results>,
    name: pixgraph_text,
    column: pixgraph_text,
    position: Option<&mut MaybeUninit<usize>>,
) -> pixgraph_status {
    guarded(|| {
        let (name, column, position) = (
            name.read("name")?,
            column.read("column")?,
            given(position, "position")?,
        );
        let list = given(results, "results")?.outputs.list(name)?;
        position.write(list.column_index(column).ok_or_else(|| {
            let known = Vec::from_iter(list.columns().iter().map(|it| it.name())).join(", ");
            Failure::input(format!(
                "the output `{name}` has no column `{column}`, but {known}"
            ))
        })?);
        Ok(())
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn pixgraph_results_free(results: Option<Box<pixgraph_results>>) {
    free(results);
}

/// Writes a picture or an array whose channels come last, whole or not at all, in the format that its name says.
#[unsafe(no_mangle)]
pub extern "C" fn pixgraph_write_image(
    path: pixgraph_text,
    tensor: Option<&pixgraph_tensor>,
) -> pixgraph_status {
    guarded(|| {
        Ok(match Described::new(tensor)?.lend(false, false)? {
            Lent::Host(samples) => pixgraph::write_image(path.read("path")?, samples.view()),
            Lent::Device(tensor) => pixgraph::write_image(path.read("path")?, &tensor.download()?),
        }?)
    })
}
