//! Prints a plan as OpenCL C, and runs it on a driver that is loaded at run time.
//!
//! **Internal to pixgraph.** Depend on the `pixgraph` crate; this one changes without notice.
//!
//! [`devices`] lists what the machine has, and [`OpenCl`] is the back end for one of them.

mod backend;
mod binding;
mod capabilities;
mod codegen;
mod collectives;
mod constants;
mod cost;
mod devices;
mod disk_cache;
#[allow(unsafe_code, reason = "the driver is a C library")]
mod driver;
mod executable;
mod fault;
mod guarded;
mod host;
mod items;
mod kernel_cache;
mod layout;
mod pinned;
mod pool;
mod profile;
mod run;
mod session;
mod single;
mod template;
mod transfer;

pub use backend::{OpenCl, Options};
pub use capabilities::Capabilities;
pub use codegen::Style;
pub use devices::{DeviceInfo, DeviceKind, claim_process, devices};
pub use disk_cache::default_dir as cache_folder;

use std::sync::{Mutex, MutexGuard, PoisonError};

/// Locks a cache or a pool. Each is valid between any two statements, so a panic elsewhere leaves it usable.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
