//! Those who are timed.

pub mod floor;
pub mod ours;
pub mod python;
pub mod resizer;
