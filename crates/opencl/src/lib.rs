//! Lists OpenCL devices, and opens them through a driver that is loaded at run time.
//!
//! **Internal to pixgraph.** Depend on the `pixgraph` crate; this one changes without notice.

mod capabilities;
mod devices;
#[allow(unsafe_code, reason = "the driver is a C library")]
mod driver;

pub use devices::{adopt, claim_process, device, devices};
