//! The back end for one device.

use std::{
    path::PathBuf,
    sync::{Arc, Mutex, atomic::Ordering::Relaxed},
};

use pixgraph_ir::{Memory, View};
use pixgraph_scheduler::{
    Backend, Compiled, CostModel, DeviceError, Guards, Item, ItemError, Plan, RerunItems,
};

use crate::{
    DeviceInfo, DeviceKind, Style,
    capabilities::check_floats,
    codegen::{self, Dialect, Form},
    cost::DeviceCosts,
    devices::{Survey, survey},
    disk_cache::{self, DiskCache},
    driver::{self, DeviceMemory, Grid, KernelArg},
    fault::{Fault, Result},
    items,
    kernel_cache::Compiler,
    lock,
    session::Session,
    template::DeviceTemplate,
};

/// How a device is used.
#[derive(Clone, Debug)]
pub struct Options {
    /// Run float graphs even on a device that flushes denormals, where their bytes may differ.
    pub allow_flushed_denormals: bool,
    /// The most device memory to use. Without it, seven eighths of what there is.
    pub memory_limit_bytes: Option<u64>,
    /// Where built kernels are kept between processes.
    pub cache_dir: Option<PathBuf>,
    /// The shape of the kernels. Without it, the one that suits the device.
    pub style: Option<Style>,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            allow_flushed_denormals: false,
            memory_limit_bytes: None,
            cache_dir: disk_cache::default_dir(),
            style: None,
        }
    }
}

/// Runs plans on one OpenCL device. It owns the kernels and the pooled memory that they share.
pub struct OpenCl(Arc<Device>);

/// What the back end shares with its templates.
pub(crate) struct Device {
    pub info: DeviceInfo,
    options: Options,
    costs: DeviceCosts,
    compiler: Arc<Compiler>,
    session: Mutex<Arc<Session>>,
}

impl OpenCl {
    /// Opens the device at this position in [`devices`](crate::devices()).
    pub fn open(index: usize, options: Options) -> Result<Self, DeviceError> {
        let Survey {
            usable: found,
            unusable,
        } = survey()?;
        let Some(info) = found.get(index) else {
            let names = found
                .iter()
                .enumerate()
                .map(|(n, info)| format!("opencl:{n} ({})", info.name));
            let names = names.collect::<Vec<_>>().join(", ");
            let others: String = unusable.iter().map(|why| format!("; {why}")).collect();
            return Err(DeviceError::Unavailable(format!(
                "there is no device opencl:{index}; this machine has {names}{others}"
            )));
        };
        if found[0].kind == DeviceKind::Cpu && !unusable.is_empty() {
            let unusable = unusable.join(", and ");
            tracing::warn!(
                "OpenCL runs on the processor, as `{}`, because {unusable}",
                info.name
            );
        }
        Self::with_info(info.clone(), options)
    }

    /// Opens a device, and believes what `info` says of it.
    pub fn with_info(info: DeviceInfo, options: Options) -> Result<Self, DeviceError> {
        driver::check_process().map_err(|fault| fault.on(&info.name))?;
        let disk = options.cache_dir.as_deref().and_then(DiskCache::open);
        let compiler = Arc::new(Compiler::new(
            &info,
            Dialect::of(&info, options.style),
            disk,
        ));
        let session = Session::open(&info, compiler.clone(), options.memory_limit_bytes);
        let session = Mutex::new(Arc::new(session.map_err(|fault| fault.on(&info.name))?));
        Ok(Self(Arc::new(Device {
            costs: DeviceCosts::new(info.capabilities.argument_bytes),
            info,
            options,
            compiler,
            session,
        })))
    }

    /// The device.
    pub fn info(&self) -> &DeviceInfo {
        &self.0.info
    }

    /// Builds `source`, and runs its kernel `probe(global uchar *)` on four work items and a buffer of
    /// exactly this size. It lets a test show that a checker such as Oclgrind finds a faulty kernel.
    #[doc(hidden)]
    pub fn run_source(&self, source: &str, buffer_bytes: usize) -> Result<(), DeviceError> {
        self.0.work(|session| {
            let context = &session.context;
            let program = self.0.compiler.program(context, source, 1, "`probe`")?;
            let (queue, buffer) = (
                session.queue(false)?,
                DeviceMemory::new(context, buffer_bytes)?,
            );
            let kernel = program.kernel(context, "probe")?;
            queue
                .launch(
                    &kernel,
                    Grid::new([1; 3], [4, 1, 1]),
                    [KernelArg::Memory(&buffer)],
                )?
                .wait()
        })
    }

    /// How many kernels have been started since the device was opened, or last failed.
    pub fn launches(&self) -> usize {
        (self.0.session()).map_or(0, |session| session.launches.load(Relaxed))
    }

    /// The device memory that is held now, whether in use or pooled.
    pub fn held_bytes(&self) -> usize {
        self.0
            .session()
            .map_or(0, |session| session.pool.held_bytes())
    }
}

impl Device {
    pub fn dialect(&self) -> &Dialect {
        &self.compiler.dialect
    }

    fn session(&self) -> Result<Arc<Session>> {
        driver::check_process()?;
        let mut session = lock(&self.session);
        if session.is_lost() {
            let limit = self.options.memory_limit_bytes;
            *session = Arc::new(Session::open(&self.info, self.compiler.clone(), limit)?);
        }
        Ok(session.clone())
    }

    /// Does some work in a live session, and names the device in any error.
    pub fn work<T>(&self, work: impl FnOnce(&Arc<Session>) -> Result<T>) -> Result<T, DeviceError> {
        let session = self.session().map_err(|fault| fault.on(&self.info.name))?;
        work(&session).map_err(|fault| {
            if matches!(fault, Fault::Lost(_)) {
                session.mark_lost();
            }
            fault.on(&self.info.name)
        })
    }
}

impl Backend for OpenCl {
    fn name(&self) -> &str {
        &self.0.info.name
    }

    fn cost_model(&self) -> &dyn CostModel {
        &self.0.costs
    }

    fn compile(&self, plan: &Plan, guards: &Guards) -> Result<Arc<dyn Compiled>, DeviceError> {
        let device = &self.0;
        let template = device.work(|session| {
            check_floats(&device.info, device.options.allow_flushed_denormals, plan)?;
            let template = DeviceTemplate::new(device.clone(), plan, guards)?;
            template.kernels(session, Form::Plan)?;
            Ok(template)
        });
        Ok(Arc::new(template?))
    }

    fn run_items(&self, items: &mut [Item<'_, '_, '_>]) -> Result<(), ItemError> {
        items::run(&self.0, items, 0)
    }

    fn resident_items(&self, inputs: &[View<'_>]) -> Result<RerunItems, DeviceError> {
        items::resident(self.0.clone(), inputs)
    }

    fn source(&self, plan: &Plan) -> String {
        let dialect = self.0.dialect();
        let mut source = dialect.prelude();
        for (position, step) in plan.steps().iter().enumerate() {
            source += &match plan.collective(step) {
                Some(collective) => format!(
                    "\n// Step {position} is hand-written: {}.\n",
                    collective.name()
                ),
                None => {
                    let kernel = codegen::generate(plan, step, dialect, &Guards::default());
                    kernel
                        .function(Form::Plan)
                        .named(&format!("step_{position}"))
                }
            };
        }
        source
    }

    fn kernels_built(&self) -> usize {
        self.0.compiler.kernels_built()
    }

    fn host_memory(&self, bytes: usize) -> Result<Box<dyn Memory>, DeviceError> {
        self.0.work(|session| session.host_memory(bytes))
    }
}
