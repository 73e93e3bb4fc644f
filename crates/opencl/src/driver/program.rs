//! Built programs, and their kernels.

use std::sync::Mutex;

use opencl3::{error_codes::ClError, kernel, program};

use super::{Context, Owned};
use crate::fault::{Fault, Result};

/// A program that is built for one device.
pub(crate) struct Program(Owned<program::Program>);

impl Program {
    /// Compiles OpenCL C. The error is the compiler's log.
    pub fn from_source(context: &Context, source: &str, options: &str) -> Result<Self, String> {
        Self::build(
            context,
            program::Program::create_from_source(&context.handle, source),
            options,
        )
    }

    /// Loads what [`Program::binary`] gave on the same driver. Drivers crash on anything else, so the
    /// caller must have checked that the bytes are whole.
    pub fn from_binary(context: &Context, binary: &[u8], options: &str) -> Result<Self, String> {
        let devices = context.handle.devices();
        // SAFETY: the context has one device, and there is one binary for it.
        let program =
            unsafe { program::Program::create_from_binary(&context.handle, devices, &[binary]) };
        Self::build(context, program, options)
    }

    fn build(
        context: &Context,
        program: Result<program::Program, ClError>,
        options: &str,
    ) -> Result<Self, String> {
        let mut program = program.map_err(|error| error.to_string())?;
        let built = program.build(context.handle.devices(), options);
        let program = Owned::new(program);
        if let Err(error) = built {
            let log = program.get_build_log(context.handle.default_device());
            return Err(format!("{}\n{error}", log.unwrap_or_default().trim()));
        }
        Ok(Self(program))
    }

    pub fn binary(&self) -> Option<Vec<u8>> {
        self.0
            .get_binaries()
            .ok()?
            .pop()
            .filter(|binary| !binary.is_empty())
    }

    pub fn kernel(&self, context: &Context, name: &str) -> Result<Kernel> {
        let kernel =
            kernel::Kernel::create(&self.0, name).map_err(Fault::during("load a kernel"))?;
        let kernel = Owned::new(kernel);
        let (device, fault) = (
            context.handle.default_device(),
            Fault::during("describe a kernel"),
        );
        let [columns, rows] = context.capabilities.group_sides;
        Ok(Kernel {
            max_group_items: kernel
                .get_work_group_size(device)
                .map_err(&fault)?
                .min(columns),
            max_group_rows: rows,
            local_memory_bytes: kernel.get_local_mem_size(device).map_err(&fault)?,
            handle: Mutex::new(kernel),
        })
    }
}

/// A function of a program. It keeps its program alive.
pub(crate) struct Kernel {
    /// Arguments are set on the kernel itself, so one lock covers setting them and launching.
    pub(super) handle: Mutex<Owned<kernel::Kernel>>,
    /// The largest work group that it can run in, whether that is one row or several.
    pub max_group_items: usize,
    pub max_group_rows: usize,
    /// What one work group takes.
    pub local_memory_bytes: u64,
}
