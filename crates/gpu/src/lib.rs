//! Turns a plan into kernels, and runs them on any GPU that a [`driver`] opens.
//!
//! **Internal to pixgraph.** Depend on the `pixgraph` crate; this one changes without notice.
//!
//! The crates for OpenCL and CUDA each list their devices as a [`DeviceInfo`], and [`Gpu`] is the back end for one.

mod backend;
mod binding;
mod codegen;
mod collectives;
mod constants;
mod cost;
mod device;
mod disk_cache;
pub mod driver;
mod executable;
mod fault;
mod guarded;
mod host;
mod items;
mod jpeg;
mod kernel_cache;
mod layout;
mod memory;
mod profile;
mod run;
mod session;
mod single;
mod template;
mod transfer;

pub use backend::{Gpu, Options};
pub use codegen::{Dialect, Style};
pub use device::{Api, Capabilities, DeviceInfo, DeviceKind};
pub use disk_cache::default_dir as cache_folder;
pub use jpeg::PictureRows;
pub use memory::{DeviceBuffer, DeviceQueue};

use std::sync::{Mutex, MutexGuard, PoisonError};

/// Locks a cache or a pool. Each is valid between any two statements, so a panic elsewhere leaves it usable.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
