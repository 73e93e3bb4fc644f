//! The passes from a program to a plan, and the [`Backend`] trait for what runs one.
//!
//! **Internal to pixgraph.** Depend on the `pixgraph` crate; this one changes without notice.
#![forbid(unsafe_code)]

mod backend;
mod display;
mod error;
mod guards;
mod passes;
mod plan;
mod template;
mod verify;

pub use backend::{
    Activity, Backend, Carried, Compiled, Executable, Item, ItemError, Job, Rerun, RerunItems,
    Residence, Stack, Timing, Turn,
};
pub use error::DeviceError;
pub use guards::{Assumptions, Fact, Guards};
pub use passes::{CostModel, Fusion, Needs, Target, schedule};
pub use plan::{BorderFill, BufferId, Home, Plan, Step};
pub use template::{Draft, Template};
