//! Gets the results of a call into the arrays of `out=`.

use pixgraph::{Call, DeviceTensor};
use pyo3::{
    prelude::*,
    types::{PyDict, PyList},
};

use crate::{
    buffers::Target,
    call::{Arguments, Named},
    device::{DeviceArray, Lender},
    errors::{self, InputError},
    numpy::ndarray,
};

/// The arrays as they were given, by where they are.
pub struct Out<'py> {
    on_device: Vec<(String, DeviceArray)>,
    on_host: Named<'py>,
}

/// The arrays, once each is known to suit its output.
pub struct Targets<'py> {
    on_device: Vec<(String, DeviceTensor)>,
    on_host: Named<'py>,
    /// For each of `on_host`.
    buffers: Vec<Target>,
}

impl<'py> Out<'py> {
    /// This must come before the call is given its arguments, since an array on a GPU may decide its stream.
    pub fn new(arrays: Named<'py>, lender: &mut Lender<'py>) -> PyResult<Self> {
        let (mut on_device, mut on_host) = (Vec::new(), Vec::new());
        for (name, array) in arrays {
            let is_numpy = array.get_type().is(ndarray(array.py())?);
            let what = || format!("the array for the output `{name}`");
            match (!is_numpy)
                .then(|| lender.array(&array, &what))
                .transpose()?
            {
                Some(Some(array)) => on_device.push((name, array)),
                _ => on_host.push((name, array)),
            }
        }
        Ok(Self { on_device, on_host })
    }

    /// Checks each array against its output, and against the other arrays of a call that has these `arguments`.
    pub fn check(
        self,
        py: Python<'_>,
        call: &mut Call<'_>,
        arguments: &Arguments<'_>,
    ) -> PyResult<Targets<'py>> {
        let mut type_of = |name: &str| {
            // Only a unique reference to a call may go where the GIL is not held.
            let call = &mut *call;
            py.detach(move || call.output_type(name))
                .map_err(errors::of_call)
        };
        let (mut buffers, mut on_device) = (Vec::new(), Vec::new());
        for (name, array) in &self.on_host {
            buffers.push(Target::new(
                array,
                name,
                type_of(name)?,
                arguments.lent(),
                &buffers,
            )?);
        }
        for (name, array) in self.on_device {
            let tensor = array.as_output(&name, type_of(&name)?)?;
            on_device.push((name, tensor));
        }
        Ok(Targets {
            on_device,
            on_host: self.on_host,
            buffers,
        })
    }
}

impl Targets<'_> {
    /// Lends the call each array that it can write to itself, and asks it for the outputs of the others.
    pub fn lend<'a>(&'a mut self, call: &mut Call<'a>) {
        for (name, tensor) in &self.on_device {
            call.output_on_device(name, tensor);
        }
        for ((name, _), buffer) in self.on_host.iter().zip(&mut self.buffers) {
            match buffer.view() {
                Some(view) => call.output_into(name, view),
                None => call.output(name),
            };
        }
    }

    /// Fills the arrays that were not lent, from the call's results.
    pub fn copy_from(&self, results: &Bound<'_, PyDict>) -> PyResult<()> {
        let (py, all) = (results.py(), self.on_host.iter().zip(&self.buffers));
        for ((name, array), _) in all.filter(|(_, buffer)| !buffer.is_direct()) {
            let result = results.get_item(name)?.expect("it was asked for");
            if result.is_instance_of::<PyList>() {
                return Err(unlike_item(name, &result)?);
            }
            match result.cast::<DeviceArray>() {
                Ok(on_device) => array.set_item(py.Ellipsis(), on_device.get().numpy(py)?),
                Err(_) => array.set_item(py.Ellipsis(), result),
            }?;
        }
        Ok(())
    }
}

/// The error of a batch whose first result fits its array, but whose later `results` do not all.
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
