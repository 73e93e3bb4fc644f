//! The passes from a program to a plan, and the [`Backend`] trait for what runs one.
//!
//! **Internal to pixgraph.** Depend on the `pixgraph` crate; this one changes without notice.
#![forbid(unsafe_code)]

mod backend;
mod display;
mod error;
mod guards;
mod job;
mod passes;
mod plan;
mod template;
mod timing;
mod verify;

pub use backend::{Backend, Compiled, Executable, Item, ItemError, Rerun, RerunItems};
pub use error::DeviceError;
pub use guards::{Assumptions, Fact, Guards};
pub use job::{Carried, Job, Residence, Stack, Turn};
pub use passes::{CostModel, Fusion, Needs, Target, schedule};
pub use plan::{BorderFill, BufferId, Home, Plan, Step};
pub use template::{Draft, Template};
pub use timing::{Activity, Timing};
