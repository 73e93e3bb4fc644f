//! Memory on the device, pinned memory on the host, and the order in which queues may use them.
//!
//! A run on a caller's queue returns before its work is done. Three rules keep that safe:
//!
//! - A buffer knows its [`User`]. Once it is back in the [`Pool`], only that queue gets it, whose order protects it.
//! - A buffer that such a run wrote has an event, which any other queue follows before it uses the buffer.
//! - What the caller lent stays [`InFlight`] until the run's event has passed.

mod buffer;
mod idle;
mod in_flight;
#[allow(unsafe_code, reason = "callers vouch for their handles")]
mod lent;
mod pinned;
mod pool;

pub(crate) use buffer::{Buffer, User};
pub(crate) use in_flight::InFlight;
pub use lent::{DeviceBuffer, DeviceQueue};
pub(crate) use pinned::{PinnedPool, ordinary};
pub(crate) use pool::Pool;
