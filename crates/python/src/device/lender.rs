//! Borrows the tensors of one call from the libraries that own them.

use std::sync::Arc;

use pixgraph::{DeviceQueue, internal};
use pixgraph_gpu::{Gpu, driver::Allocation};
use pyo3::{prelude::*, types::PyType};

use super::DeviceArray;
use crate::{
    buffers::dlpack::{self, Imported},
    errors::{self, InputError},
    lazy::{Attribute, Name},
};

/// What the tensors of a call have in common. A batch has hundreds, so each should cost little.
#[derive(Default)]
pub struct Lender<'py> {
    /// The number of the stream that the work goes on. The first tensor decides it.
    stream: Option<usize>,
    /// The type of the last tensor, and the function that gives the capsule of such a one.
    exporter: Option<(Bound<'py, PyType>, Bound<'py, PyAny>)>,
    /// The back end of the last tensor, and the handle of its context.
    gpu: Option<(Arc<Gpu>, usize)>,
}

impl<'py> Lender<'py> {
    /// The stream for the call, if any of its tensors is on a device.
    pub fn queue(&self) -> Option<DeviceQueue> {
        self.stream.map(dlpack::stream)
    }

    /// The value as an array, if it is a tensor on a CUDA device. Its library has ordered the call's stream after
    /// the work that writes it. Messages call it `what`.
    pub fn array(
        &mut self,
        value: &Bound<'py, PyAny>,
        what: &dyn Fn() -> String,
    ) -> PyResult<Option<DeviceArray>> {
        static EXPORTER: Attribute = Attribute::new("pixgraph._devices", "exporter");
        static DLPACK_DEVICE: Name = Name::new("__dlpack_device__");
        let (py, ty) = (value.py(), value.get_type());
        if self
            .exporter
            .as_ref()
            .is_none_or(|(known, _)| !known.is(&ty))
        {
            if !value.hasattr(DLPACK_DEVICE.get(py))? {
                return Ok(None);
            }
            let found = EXPORTER.get(py)?.call1((value, self.stream))?;
            let Some((export, stream)) = found.extract::<Option<(Bound<'py, PyAny>, usize)>>()?
            else {
                return Ok(None);
            };
            (self.exporter, self.stream) = (Some((ty, export)), Some(stream));
        }
        if let Ok(own) = value.cast::<DeviceArray>() {
            return Ok(Some(own.get().clone()));
        }
        let (_, export) = self.exporter.as_ref().expect("it has just been found");
        let capsule = (export.call1((value,))).map_err(|cause| {
            InputError::new_err(format!(
                "{} cannot be shared by DLPack: {}",
                what(),
                cause.value(py)
            ))
        })?;
        match (!capsule.is_none())
            .then(|| dlpack::read(&capsule))
            .transpose()?
        {
            Some(Some(imported)) => self.adopt(imported, capsule).map(Some),
            _ => Ok(None),
        }
    }

    fn adopt(
        &mut self,
        Imported {
            device,
            address,
            axes,
        }: Imported,
        capsule: Bound<'_, PyAny>,
    ) -> PyResult<DeviceArray> {
        if self
            .gpu
            .as_ref()
            .is_none_or(|(gpu, _)| gpu.info().number != device)
        {
            let gpu = internal::cuda(device).map_err(errors::of_call)?;
            let context = gpu.context().map_err(errors::of_call)?;
            self.gpu = Some((gpu, context));
        }
        let (gpu, context) = self.gpu.as_ref().expect("it has just been opened");
        // How many bytes its samples reach before the first, and from the first on.
        let (size, mut before, mut after) = (axes.dtype.size(), 0usize, 0usize);
        if !axes.dims.contains(&0) {
            after = size;
            for (&len, &stride) in axes.dims.iter().zip(&axes.strides) {
                let reach = ((len - 1) as usize).saturating_mul(stride.unsigned_abs() as usize);
                let side = if stride < 0 { &mut before } else { &mut after };
                *side = side.saturating_add(reach.saturating_mul(size));
            }
        }
        let bytes = gpu.adopt(Allocation {
            context: *context,
            handle: address.wrapping_sub(before),
            len: before.saturating_add(after),
            owner: Box::new(capsule.unbind()),
        });
        Ok(DeviceArray {
            bytes: Arc::new(bytes),
            start: before,
            axes,
        })
    }
}
