//! One open device. It keeps a live session, and names itself in errors.

use std::{
    path::PathBuf,
    sync::{Arc, Mutex, Weak, atomic::Ordering::Relaxed},
};

use pixgraph_scheduler::DeviceError;

use crate::{
    DeviceInfo, Dialect, Style,
    cost::DeviceCosts,
    disk_cache::{self, DiskCache},
    fault::{Fault, Result},
    kernel_cache::Compiler,
    lock,
    session::Session,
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
    pub(crate) options: Options,
    pub(crate) costs: DeviceCosts,
    pub(crate) compiler: Arc<Compiler>,
    session: Mutex<Arc<Session>>,
}

impl Gpu {
    /// Opens a device, and believes what `info` says of it.
    pub fn open(info: DeviceInfo, options: Options) -> Result<Arc<Self>, DeviceError> {
        let disk = (options.cache_dir.as_deref()).and_then(|dir| DiskCache::open(dir, info.api));
        let compiler = Arc::new(Compiler::new(info.dialect(options.style), disk));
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
