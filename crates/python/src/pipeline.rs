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
    buffers::Target,
    call::{Arguments, Named, Request},
    device::{DeviceArray, Lender},
    errors::{self, InputError},
    graph::Graph,
    params, results, signals, warnings,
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

/// The arrays of `out=` that are on a GPU, and the others.
fn sorted_targets<'py>(
    out: Named<'py>,
    lender: &mut Lender<'py>,
) -> PyResult<(Vec<(String, DeviceArray)>, Named<'py>)> {
    let (mut on_device, mut on_host) = (Vec::new(), Vec::new());
    for (name, array) in out {
        let is_numpy = array.get_type().is(results::ndarray(array.py())?);
        let what = || format!("the array for the output `{name}`");
        match (!is_numpy)
            .then(|| lender.array(&array, &what))
            .transpose()?
        {
            Some(Some(array)) => on_device.push((name, array)),
            _ => on_host.push((name, array)),
        }
    }
    Ok((on_device, on_host))
}

/// The error of a batch whose `results` do not all fit the array of `out=`, as the first one does.
fn unlike_item(name: &str, results: &Bound<'_, PyAny>) -> PyResult<PyErr> {
    let describe = |result: PyResult<Bound<'_, PyAny>>| {
        let result = result?;
        Ok(format!(
            "{} {}",
            result.getattr("dtype")?,
            result.getattr("shape")?
        ))
    };
    let types = results
        .try_iter()?
        .map(describe)
        .collect::<PyResult<Vec<_>>>()?;
    let position = types
        .iter()
        .position(|ty| *ty != types[0])
        .expect("like items are one array");
    let message = format!(
        "the output `{name}` is {}, but its array is for items of {}",
        types[position], types[0]
    );
    Ok(errors::of_item(
        results.py(),
        InputError::new_err(message),
        position,
    ))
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
        let (arrays, out) = sorted_targets(out.unwrap_or_default(), &mut arguments.lender)?;
        let (mut buffers, mut tensors) = (Vec::new(), Vec::new());
        let mut call = self.0.call();
        let is_batched = arguments.give(&mut call, self.0.graph())?;
        let mut type_of = |name: &str| {
            let call = &mut call;
            py.detach(move || call.output_type(name))
                .map_err(errors::of_call)
        };
        for (name, array) in &out {
            buffers.push(Target::new(
                array,
                name,
                type_of(name)?,
                arguments.lent(),
                &buffers,
            )?);
        }
        for (name, array) in arrays {
            let tensor = array.as_output(&name, type_of(&name)?)?;
            tensors.push((name, tensor));
        }
        for (name, tensor) in &tensors {
            call.output_on_device(name, tensor);
        }
        for ((name, _), buffer) in out.iter().zip(&mut buffers) {
            match buffer.view() {
                Some(view) => call.output_into(name, view),
                None => call.output(name),
            };
        }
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
        for ((name, array), _) in out
            .iter()
            .zip(&buffers)
            .filter(|(_, buffer)| !buffer.is_direct())
        {
            let result = results.get_item(name)?.expect("it was asked for");
            if result.is_instance_of::<PyList>() {
                return Err(unlike_item(name, &result)?);
            }
            match result.cast::<DeviceArray>() {
                Ok(on_device) => array.set_item(py.Ellipsis(), on_device.get().numpy(py)?),
                Err(_) => array.set_item(py.Ellipsis(), result),
            }?;
        }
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

#[pyclass(frozen, module = "pixgraph._native")]
pub struct Explanation(pixgraph::Explanation);

#[pymethods]
impl Explanation {
    fn text(&self) -> String {
        self.0.to_string()
    }

    fn json(&self) -> String {
        self.0.to_json()
    }

    fn dot(&self) -> String {
        self.0.to_dot()
    }

    fn source(&self) -> String {
        self.0.source()
    }
}

/// The fields of `pixgraph.DeviceInfo`, in order.
type DeviceFields = (String, String, String, bool, usize, Option<u64>, bool);

#[pyfunction]
pub fn devices(py: Python<'_>) -> Vec<DeviceFields> {
    let fields = |info: pixgraph::DeviceInfo| {
        (
            info.device.to_string(),
            info.name,
            info.driver,
            info.is_gpu,
            info.compute_units,
            info.memory_bytes,
            info.keeps_denormals,
        )
    };
    py.detach(pixgraph::devices)
        .into_iter()
        .map(fields)
        .collect()
}
