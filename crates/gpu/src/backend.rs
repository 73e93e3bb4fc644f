//! The back end for one device.

use std::{
    path::PathBuf,
    sync::{Arc, Mutex, Weak, atomic::Ordering::Relaxed},
};

use pixgraph_ir::{Memory, View};
use pixgraph_scheduler::{
    Backend, Compiled, CostModel, DeviceError, Guards, Item, ItemError, Plan, RerunItems,
};

use crate::{
    DeviceInfo, Style,
    codegen::{self, Dialect, Form},
    cost::DeviceCosts,
    device::check_floats,
    disk_cache::{self, DiskCache},
    driver::{Grid, KernelArg},
    fault::{Fault, Result},
    items,
    kernel_cache::Compiler,
    lock,
    run::{Run, Terms},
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

/// Runs plans on one device. It owns the kernels and the pooled memory that they share.
pub struct Gpu {
    this: Weak<Self>,
    info: DeviceInfo,
    options: Options,
    costs: DeviceCosts,
    compiler: Arc<Compiler>,
    session: Mutex<Arc<Session>>,
}

impl Gpu {
    /// Opens a device, and believes what `info` says of it.
    pub fn open(info: DeviceInfo, options: Options) -> Result<Arc<Self>, DeviceError> {
        let disk = (options.cache_dir.as_deref()).and_then(|dir| DiskCache::open(dir, info.api));
        let compiler = Arc::new(Compiler::new(Dialect::of(&info, options.style), disk));
        let session = Session::open(&info, compiler.clone(), options.memory_limit_bytes);
        let session = Mutex::new(Arc::new(session.map_err(|fault| fault.on(&info.name))?));
        Ok(Arc::new_cyclic(|this| Self {
            this: this.clone(),
            costs: DeviceCosts::new(info.capabilities.argument_bytes),
            info,
            options,
            compiler,
            session,
        }))
    }

    /// The device.
    pub fn info(&self) -> &DeviceInfo {
        &self.info
    }

    /// The driver's handle of its context.
    pub fn context(&self) -> Result<usize, DeviceError> {
        self.work(|session| Ok(session.context.handle()))
    }

    /// Another handle to it.
    pub fn shared(&self) -> Arc<Self> {
        self.this
            .upgrade()
            .expect("it is only ever made in an `Arc`")
    }

    /// Builds `source`, and runs its kernel `probe(global uchar *)` on four work items and a buffer of
    /// exactly this size. It lets a test show that a checker such as Oclgrind finds a faulty kernel.
    #[doc(hidden)]
    pub fn run_source(&self, source: &str, buffer_bytes: usize) -> Result<(), DeviceError> {
        self.work(|session| {
            let program = self
                .compiler
                .program(&*session.context, source, 1, "`probe`")?;
            let (run, buffer) = (
                Run::new(session, Terms::default())?,
                session.context.allocate(buffer_bytes)?,
            );
            let grid = Grid::new([1; 3], [4, 1, 1]);
            run.enqueue(
                &program.kernel("probe")?,
                grid,
                [KernelArg::Memory(&buffer)],
            )?;
            run.wait()
        })
    }

    /// How many kernels have been started since the device was opened, or last failed.
    pub fn launches(&self) -> usize {
        (self.session()).map_or(0, |session| session.launches.load(Relaxed))
    }

    /// The device memory that is held now, whether in use or pooled.
    pub fn held_bytes(&self) -> usize {
        self.session()
            .map_or(0, |session| session.pool.held_bytes())
    }

    /// Waits for the runs that were not waited for, and frees all memory that only the pools hold.
    pub fn release_memory(&self) -> Result<(), DeviceError> {
        self.work(|session| session.release_memory())
    }

    pub(crate) fn dialect(&self) -> &Dialect {
        &self.compiler.dialect
    }

    fn session(&self) -> Result<Arc<Session>> {
        self.info.connector.claim().check()?;
        let mut session = lock(&self.session);
        if session.is_lost() {
            let limit = self.options.memory_limit_bytes;
            *session = Arc::new(Session::open(&self.info, self.compiler.clone(), limit)?);
        }
        Ok(session.clone())
    }

    /// Does some work in a live session, and names the device in any error.
    pub(crate) fn work<T>(
        &self,
        work: impl FnOnce(&Arc<Session>) -> Result<T>,
    ) -> Result<T, DeviceError> {
        let session = self.session().map_err(|fault| fault.on(&self.info.name))?;
        work(&session).map_err(|fault| {
            if matches!(fault, Fault::Lost(_)) {
                session.mark_lost();
            }
            fault.on(&self.info.name)
        })
    }
}

impl Backend for Gpu {
    fn name(&self) -> &str {
        &self.info.name
    }

    fn cost_model(&self) -> &dyn CostModel {
        &self.costs
    }

    fn compile(&self, plan: &Plan, guards: &Guards) -> Result<Arc<dyn Compiled>, DeviceError> {
        let template = self.work(|session| {
            check_floats(&self.info, self.options.allow_flushed_denormals, plan)?;
            let template = DeviceTemplate::new(self.shared(), plan, guards)?;
            template.kernels(session, Form::Plan)?;
            Ok(template)
        });
        Ok(Arc::new(template?))
    }

    fn run_items(&self, items: &mut [Item<'_, '_, '_>]) -> Result<(), ItemError> {
        items::run(self, items, 0)
    }

    fn resident_items(&self, inputs: &[View<'_>]) -> Result<RerunItems, DeviceError> {
        items::resident(self.shared(), inputs)
    }

    fn source(&self, plan: &Plan) -> String {
        let dialect = self.dialect();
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
        self.compiler.kernels_built()
    }

    fn host_memory(&self, bytes: usize) -> Result<Box<dyn Memory>, DeviceError> {
        self.work(|session| session.host_memory(bytes))
    }
}
