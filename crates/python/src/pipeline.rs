//! Pipelines, and single calls of them. The GIL is released for all that can take time.

use std::{
    sync::{Arc, Mutex},
    time::Duration,
};

use pixgraph::{Options, Profile};
use pyo3::{
    exceptions::PyRuntimeError,
    prelude::*,
    types::{PyDict, PyList},
};

use crate::{
    call::{Arguments, Named, Request},
    errors::{self, InputError},
    graph::Graph,
    out::Out,
    params,
    reports::Explanation,
    results, signals, warnings,
};

#[pyclass(frozen, module = "pixgraph._native")]
pub struct Pipeline(pub pixgraph::Pipeline);

#[pyclass(frozen, module = "pixgraph._native")]
pub struct State(Mutex<pixgraph::State>);

#[pymethods]
impl State {
    #[new]
    fn new() -> Self {
        Self(Mutex::default())
    }
}

fn with_option(options: Options, name: &str, value: &Bound<'_, PyAny>) -> PyResult<Options> {
    Ok(match name {
        "threads" => options.threads(value.extract()?),
        "fuse" => options.fuse(value.extract()?),
        "expected_runs" => options.expected_runs(value.extract()?),
        "allow_flushed_denormals" => options.allow_flushed_denormals(value.extract()?),
        "max_memory_bytes" => options.max_memory_bytes(value.extract()?),
        "max_file_bytes" => options.max_file_bytes(value.extract()?),
        _ => {
            return Err(InputError::new_err(
                "there is no such option; see `help(pixgraph.Pipeline)`",
            ));
        }
    })
}

#[pymethods]
impl Pipeline {
    #[new]
    fn new(py: Python<'_>, graph: &Graph, device: &str, given: Named<'_>) -> PyResult<Self> {
        let mut options = Options::new().device(device.parse().map_err(errors::of_call)?);
        for (name, value) in given {
            options = with_option(options, &name, &value).map_err(|cause| {
                InputError::new_err(format!("{name}={value:?}: {}", cause.value(py)))
            })?;
        }
        let graph = graph.0.clone();
        let pipeline = py.detach(|| pixgraph::Pipeline::new(graph, options));
        pipeline.map(Self).map_err(errors::of_graph)
    }

    fn graph(&self) -> Graph {
        Graph(self.0.graph().clone())
    }

    fn run<'py>(
        &self,
        py: Python<'py>,
        request: Request<'py>,
        out: Option<Named<'py>>,
        state: Option<&State>,
    ) -> PyResult<Bound<'py, PyDict>> {
        let mut arguments = Arguments::new(&self.0, request)?;
        let out = Out::new(out.unwrap_or_default(), &mut arguments.lender)?;
        let mut call = self.0.call();
        let is_batched = arguments.give(&mut call, self.0.graph())?;
        let mut targets = out.check(py, &mut call, &arguments)?;
        targets.lend(&mut call);
        let state = state.map(|state| state.0.try_lock()).transpose();
        let mut state =
            state.map_err(|_| PyRuntimeError::new_err("another thread is running this stream"))?;
        if let Some(state) = &mut state {
            call.state(state);
        }
        call.interrupt_when(Arc::new(signals::is_raised));
        let outputs = signals::detach(py, || call.run())?.map_err(errors::of_call)?;
        drop(call);
        warnings::issue(py)?;
        let results = results::dict(py, outputs, is_batched, arguments.gpu())?;
        targets.copy_from(&results)?;
        Ok(results)
    }

    fn seeded(&self, seed: u64, epoch: u64, index: u64) -> Self {
        Self(self.0.seeded(seed, epoch, index))
    }

    /// The seed, the epoch, and the index of the next item.
    fn key(&self) -> (u64, u64, u64) {
        let key = self.0.take_key(0);
        (key.seed, key.epoch, key.index)
    }

    /// A dict, or for a batch a list of them.
    fn draws<'py>(&self, py: Python<'py>, request: Request<'py>) -> PyResult<Bound<'py, PyAny>> {
        let arguments = Arguments::new(&self.0, request)?;
        let mut call = self.0.call();
        let is_batched = arguments.give(&mut call, self.0.graph())?;
        let all = PyList::empty(py);
        for drawn in py.detach(move || call.draws()).map_err(errors::of_call)? {
            let own = PyDict::new(py);
            drawn
                .iter()
                .try_for_each(|(name, value)| own.set_item(name, params::object(py, value)?))?;
            all.append(own)?;
        }
        if is_batched {
            Ok(all.into_any())
        } else {
            all.get_item(0)
        }
    }

    fn release_memory(&self, py: Python<'_>) -> PyResult<()> {
        py.detach(|| self.0.release_memory())
            .map_err(errors::of_call)
    }

    /// Each row's name, seconds, bytes and files, and the table as text.
    #[allow(clippy::type_complexity, reason = "Python names the fields")]
    fn profile(
        &self,
        py: Python<'_>,
        request: Request<'_>,
    ) -> PyResult<(Vec<(String, f64, u64, u64)>, String)> {
        let arguments = Arguments::new(&self.0, request)?;
        let (mut cold, mut profile) = (Profile::new(), Profile::new());
        let mut call = self.0.call();
        arguments.give(&mut call, self.0.graph())?;
        call.interrupt_when(Arc::new(signals::is_raised))
            .profile(&mut cold);
        signals::detach(py, || call.run())?.map_err(errors::of_call)?;
        call.profile(&mut profile);
        signals::detach(py, || call.run())?.map_err(errors::of_call)?;
        drop(call);
        profile.take_preparation_of(cold);
        let rows = profile.rows().iter().map(|row| {
            (
                row.name.clone(),
                row.time.as_secs_f64(),
                row.bytes,
                row.files,
            )
        });
        Ok((rows.collect(), profile.to_string()))
    }

    fn explain(&self, py: Python<'_>, request: Request<'_>) -> PyResult<Explanation> {
        let arguments = Arguments::new(&self.0, request)?;
        let mut call = self.0.call();
        arguments.give(&mut call, self.0.graph())?;
        py.detach(move || call.explain())
            .map(Explanation)
            .map_err(errors::of_call)
    }

    /// The device, the median, shortest and compile times in seconds, and the number of runs.
    fn benchmark(
        &self,
        py: Python<'_>,
        request: Request<'_>,
        duration: Duration,
    ) -> PyResult<(String, f64, f64, f64, usize)> {
        let arguments = Arguments::new(&self.0, request)?;
        let mut call = self.0.call();
        arguments.give(&mut call, self.0.graph())?;
        call.interrupt_when(Arc::new(signals::is_raised));
        let timed =
            signals::detach(py, move || call.benchmark(duration))?.map_err(errors::of_call)?;
        let [median, min, compile] =
            [timed.median, timed.min, timed.compile].map(|time| time.as_secs_f64());
        Ok((timed.device.to_string(), median, min, compile, timed.runs))
    }
}
