//! How a pipeline runs.

use std::{num::NonZero, thread};

use once_cell::race::OnceNonZeroUsize;
use pixgraph_scheduler::Fusion;

use crate::Device;

/// More threads than this only take memory, and the system may refuse them.
const MAX_THREADS: usize = 1024;

/// How a pipeline runs. Only [`Options::allow_flushed_denormals`] can change its results.
///
/// Bounds on the graph itself are its [`Limits`](crate::Limits).
#[derive(Clone, Debug, PartialEq, Eq)]
#[must_use]
pub struct Options {
    pub(crate) device: Device,
    threads: usize,
    pub(crate) fusion: Fusion,
    pub(crate) expected_runs: u64,
    pub(crate) allow_flushed_denormals: bool,
    pub(crate) max_memory_bytes: u64,
    pub(crate) max_file_bytes: u64,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            device: Device::Auto,
            threads: 0,
            fusion: Fusion::AcrossNodes,
            expected_runs: 1,
            allow_flushed_denormals: false,
            max_memory_bytes: 32 << 30,
            max_file_bytes: pixgraph_io::Limits::default().max_file_bytes,
        }
    }
}

impl Options {
    /// The defaults.
    pub fn new() -> Self {
        Self::default()
    }

    /// Where it runs. The default is [`Device::Auto`].
    pub fn device(self, device: Device) -> Self {
        Self { device, ..self }
    }

    /// The CPU threads that one run uses, up to 1024. The default, 0, is one for each core.
    pub fn threads(self, threads: usize) -> Self {
        Self { threads, ..self }
    }

    /// With `false`, each node runs alone and stores its result, so that a profile shows it apart.
    pub fn fuse(self, fuse: bool) -> Self {
        let fusion = match fuse {
            true => Fusion::AcrossNodes,
            false => Fusion::WithinNodes,
        };
        Self { fusion, ..self }
    }

    /// How many runs [`Device::Auto`] may spread a GPU's start-up over. The default is 1.
    pub fn expected_runs(self, expected_runs: u64) -> Self {
        Self {
            expected_runs,
            ..self
        }
    }

    /// Lets a device that flushes denormals to zero run float graphs. Its bytes may then differ.
    pub fn allow_flushed_denormals(self, allow_flushed_denormals: bool) -> Self {
        Self {
            allow_flushed_denormals,
            ..self
        }
    }

    /// The most that the outputs, intermediates, lists and state of one run may take. The default is 32 GiB.
    ///
    /// The length of a list is known only during the run, which then ends with [`Error::MemoryLimit`](crate::Error::MemoryLimit).
    pub fn max_memory_bytes(self, max_memory_bytes: u64) -> Self {
        Self {
            max_memory_bytes,
            ..self
        }
    }

    /// The most that one input file, or its samples, may take. The default is 16 GiB.
    pub fn max_file_bytes(self, max_file_bytes: u64) -> Self {
        Self {
            max_file_bytes,
            ..self
        }
    }

    pub(crate) fn most_threads(&self) -> usize {
        match self.threads {
            0 => usize::MAX,
            threads => threads,
        }
    }

    pub(crate) fn thread_count(&self) -> usize {
        match self.threads {
            0 => all_threads(),
            threads => threads.min(MAX_THREADS),
        }
    }
}

/// The threads that this process may run at once.
pub(crate) fn all_threads() -> usize {
    // A `LazyLock` could stay locked in a forked child.
    static THREADS: OnceNonZeroUsize = OnceNonZeroUsize::new();
    THREADS
        .get_or_init(|| thread::available_parallelism().unwrap_or(NonZero::<usize>::MIN))
        .get()
}
