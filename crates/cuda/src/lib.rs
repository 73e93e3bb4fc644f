//! Lists CUDA devices, and opens them through a driver and a compiler that are loaded at run time.
//!
//! **Internal to pixgraph.** Depend on the `pixgraph` crate; this one changes without notice.
#![allow(unsafe_code, reason = "the driver and NVRTC are C libraries")]

mod context;
mod devices;
mod memory;
mod nvrtc;
mod primary;
mod program;
mod stream;

pub use devices::{adopt, claim_process, device, devices};
pub use nvrtc::{Nvrtc, look_in_site_packages};
