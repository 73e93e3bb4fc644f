//! Built programs, and their kernels.

use std::sync::Mutex;

use opencl3::{device::Device, error_codes::ClError, kernel, program};
use pixgraph_gpu::driver::{self, Kernel, Result};

use super::{Context, Owned, during};

/// Arguments are set on a kernel itself, so one lock covers setting them and launching.
pub(super) type Function = Mutex<Owned<kernel::Kernel>>;

pub(super) struct Program {
    handle: Owned<program::Program>,
    device: Device,
    group_sides: [usize; 2],
}

impl Program {
    pub fn from_source(context: &Context, source: &str) -> Result<Self, String> {
        Self::build(
            context,
            program::Program::create_from_source(&context.handle, source),
        )
    }

    pub fn from_binary(context: &Context, binary: &[u8]) -> Result<Self, String> {
        let devices = context.handle.devices();
        // SAFETY: one device of the context is named, and there is one binary for it.
        let program =
            unsafe { program::Program::create_from_binary(&context.handle, devices, &[binary]) };
        Self::build(context, program)
    }

    fn build(
        context: &Context,
        program: Result<program::Program, ClError>,
    ) -> Result<Self, String> {
        let mut program = program.map_err(|error| error.to_string())?;
        let built = program.build(context.handle.devices(), &context.options);
        let (handle, device) = (
            Owned::new(program),
            Device::new(context.handle.default_device()),
        );
        if let Err(error) = built {
            let log = handle.get_build_log(device.id());
            return Err(format!("{}\n{error}", log.unwrap_or_default().trim()));
        }
        Ok(Self {
            handle,
            device,
            group_sides: context.group_sides,
        })
    }
}

impl driver::Program for Program {
    /// In a caller's context of several devices, only the first has one.
    fn binary(&self) -> Option<Vec<u8>> {
        let mut binaries = self.handle.get_binaries().ok()?.into_iter();
        binaries.find(|binary| !binary.is_empty())
    }

    fn kernel(&self, name: &str) -> Result<Kernel> {
        let kernel = kernel::Kernel::create(&self.handle, name).map_err(during("load a kernel"))?;
        let (kernel, fault) = (Owned::new(kernel), during("describe a kernel"));
        let (device, [columns, rows]) = (self.device.id(), self.group_sides);
        Ok(Kernel {
            max_group_items: (kernel.get_work_group_size(device).map_err(&fault)?).min(columns),
            max_group_rows: rows,
            local_memory_bytes: kernel.get_local_mem_size(device).map_err(&fault)?,
            function: Box::new(Function::new(kernel)),
        })
    }
}
