//! One fused group, as rows that stream through ring buffers.
//!
//! | module | when | what it does |
//! | --- | --- | --- |
//! | [`fusion`] | once for a template | tells the scheduler which stages to fuse |
//! | [`compile`] | once for a template | turns the stages into a [`flow`] of tasks, which holds no sizes |
//! | [`bind`] | for each new size or value | works out tiles, columns and tables |
//! | [`run`] | for each run | computes the rows |
//!
//! `docs/architecture.md` follows one pipeline through these, and has a glossary.

mod bind;
mod compile;
mod flow;
mod fusion;
mod run;

use std::sync::Arc;

pub(crate) use bind::Binding;
pub(crate) use compile::Compiler;
use flow::{Flow, TaskId, Window};
pub(crate) use fusion::RowStreaming;
use pixgraph_ir::{BatchAxis, IdVec};

use crate::{Isa, kernel::Kernel};

/// A compiled group. It serves every plan of its template.
pub(crate) struct Group {
    flow: Flow,
    isa: Isa,
    batch_axis: BatchAxis,
    /// For each task that is a loop, its machine code.
    kernels: IdVec<TaskId, Option<Arc<Kernel>>>,
    /// For each task, the rows that it reads from ring buffers.
    windows: IdVec<TaskId, Vec<Window>>,
}

impl std::fmt::Display for Group {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.flow.fmt(f)
    }
}
