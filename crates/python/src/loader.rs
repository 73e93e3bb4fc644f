//! The loader. Python's own thread hands over the items, so the loader's threads never need the GIL.

use pixgraph::{
    internal::Pass,
    loader::{Item, Position},
};
use pyo3::{
    prelude::*,
    types::{PyBytes, PyDict},
};

use crate::{
    call::Named,
    errors::{self, InputError},
    inputs, params,
    pipeline::Pipeline,
    results, signals, warnings,
};

#[pyclass(frozen, module = "pixgraph._native")]
pub struct Loader(pixgraph::Loader, pixgraph::Pipeline);

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
struct Settings<'py> {
    batch_size: usize,
    shuffle: bool,
    seed: u64,
    rank: usize,
    world_size: usize,
    drop_last: bool,
    skip_broken: bool,
    prefetch: usize,
    params: Named<'py>,
    outputs: Vec<String>,
    is_on_cuda: bool,
}

#[pymethods]
impl Loader {
    #[new]
    fn new(pipeline: &Pipeline, settings: Settings<'_>, len: Option<u64>) -> PyResult<Self> {
        let mut loader = pixgraph::Loader::new(&pipeline.0, settings.batch_size)
            .shuffle(settings.shuffle)
            .seed(settings.seed)
            .rank(settings.rank, settings.world_size)
            .drop_last(settings.drop_last)
            .skip_broken(settings.skip_broken)
            .prefetch(settings.prefetch);
        for (name, value) in &settings.params {
            loader = loader.param(name, params::value(name, value)?);
        }
        loader = settings
            .outputs
            .iter()
            .fold(loader, |loader, name| loader.output(name));
        if !settings.is_on_cuda {
            loader = loader.results_on_host();
        }
        loader.check(len).map_err(errors::of_call)?;
        Ok(Self(loader, pipeline.0.clone()))
    }

    /// Starts an epoch after so many items. For a sequence, it also gives the order, as the bytes of 64-bit indices.
    fn begin<'py>(
        &self,
        py: Python<'py>,
        epoch: u64,
        items: u64,
        len: Option<u64>,
    ) -> PyResult<(Epoch, Bound<'py, PyBytes>)> {
        let mut loader = self.0.clone();
        loader.resume(Position { epoch, items });
        let (order, pass) =
            py.detach(|| (loader.order(len.unwrap_or(0) as usize), loader.begin(len)));
        let epoch = Epoch(pass.map_err(errors::of_call)?, self.1.clone());
        Ok((epoch, PyBytes::new(py, bytemuck::cast_slice(&order))))
    }
}

#[pyclass(module = "pixgraph._native")]
pub struct Epoch(Pass, pixgraph::Pipeline);

/// The results, the indices, and the epoch and the count of items after it.
type Batch<'py> = (Bound<'py, PyDict>, Vec<u64>, (u64, u64));

#[pymethods]
impl Epoch {
    fn has_room(&self) -> bool {
        self.0.has_room()
    }

    fn group_size(&self) -> usize {
        self.0.group_size()
    }

    fn share(&self, len: usize) -> Vec<usize> {
        self.0.share(len).collect()
    }

    /// Each item has its index, and its inputs and parameters by name.
    fn submit(&mut self, py: Python<'_>, own: Vec<(u64, Named<'_>)>, len: usize) -> PyResult<()> {
        let item = |(index, named): (u64, Named<'_>)| {
            let item = self
                .item(&named)
                .map_err(|error| errors::of_place(py, error, &format!("item {index} of the data")));
            Ok((index, item?))
        };
        let own = own.into_iter().map(item).collect::<PyResult<_>>()?;
        self.0.submit(own, len);
        Ok(())
    }

    fn receive<'py>(&mut self, py: Python<'py>) -> PyResult<Option<Batch<'py>>> {
        let received = signals::detach(py, || self.0.receive(&signals::is_raised))?;
        warnings::issue(py)?;
        let Some(batch) = received.transpose().map_err(errors::of_call)? else {
            return Ok(None);
        };
        let Position { epoch, items } = batch.position;
        Ok(Some((
            results::dict(py, batch.outputs, true, None)?,
            batch.indices,
            (epoch, items),
        )))
    }

    /// The indices of the broken files, but for the first so many.
    fn skipped(&self, known: usize) -> Vec<u64> {
        self.0.skipped().iter().skip(known).copied().collect()
    }

    fn stop(&mut self, py: Python<'_>) {
        py.detach(|| self.0.stop());
    }
}

impl Epoch {
    fn item(&self, named: &Named<'_>) -> PyResult<Item> {
        let graph = self.1.graph();
        named.iter().try_fold(Item::new(), |item, (name, value)| {
            if graph.inputs().any(|(known, _)| known == name) {
                Ok(item.input(name, inputs::for_loader(&self.1, name, value)?))
            } else if graph.param_values().any(|(known, _)| known == name) {
                Ok(item.param(name, params::value(name, value)?))
            } else {
                let known = graph
                    .inputs()
                    .map(|(name, _)| name)
                    .chain(graph.param_values().map(|(name, _)| name));
                let problem = pixgraph_graph::Problem::unknown("input or parameter", name, known);
                Err(InputError::new_err(problem.to_string()))
            }
        })
    }
}
