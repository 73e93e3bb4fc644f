//! Turns a plan into kernels, and runs them on any GPU that a [`driver`] opens.
//!
//! **Internal to pixgraph.** Depend on the `pixgraph` crate; this one changes without notice.
//!
//! The crates for OpenCL and CUDA each list their devices as a [`DeviceInfo`], and [`Gpu`] is the back end for one.
//!
//! The modules lie in layers. Each uses only those before it:
//!
//! 1. `dialect` and `driver` say what a device is, and what it can be asked.
//! 2. `codegen` prints the kernel of a group, and `cost` estimates how fast that would be.
//! 3. `memory`, `kernel_cache`, `session` and `gpu` hold what lasts from run to run.
//! 4. `run` is work on one queue, and `transfer` moves pictures in such work.
//! 5. `template` and `binding` hold the kernels of a plan and their arguments. `collectives` runs its other steps.
//! 6. `single` runs one plan, `items` a batch of unlike ones, and `backend` offers both to the scheduler.

mod api;
mod backend;
mod binding;
mod codegen;
mod collectives;
mod constants;
mod cost;
mod dialect;
mod disk_cache;
pub mod driver;
mod executable;
mod fault;
mod floats;
mod gpu;
mod guarded;
mod guess;
mod host;
mod items;
mod jpeg;
mod kernel_cache;
mod layout;
mod memory;
mod profile;
mod resident;
mod run;
mod session;
mod single;
mod template;
mod transfer;

pub use api::Api;
pub use dialect::{Dialect, Style};
pub use disk_cache::default_dir as cache_folder;
pub use driver::{Capabilities, DeviceInfo, DeviceKind};
pub use gpu::{Gpu, Options};
pub use jpeg::PictureRows;
pub use memory::{DeviceBuffer, DeviceQueue};

use std::sync::{Mutex, MutexGuard, PoisonError};

/// Locks a cache or a pool. Each is valid between any two statements, so a panic elsewhere leaves it usable.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
