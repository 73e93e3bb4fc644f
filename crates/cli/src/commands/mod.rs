//! One module for each command: its flags, and what it does.

pub mod bench;
pub mod check;
pub mod devices;
pub mod explain;
pub mod ops;
pub mod run;
