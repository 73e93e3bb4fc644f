//! Memory that only a GPU's back end can read.

use std::{
    any::Any,
    fmt,
    ops::Range,
    panic::{RefUnwindSafe, UnwindSafe},
    sync::Arc,
};

/// Bytes on a GPU.
pub struct DeviceBytes {
    /// How many there are.
    pub len: usize,
    /// A number that is aligned as the first of them is.
    pub address: usize,
    /// The back end's own form of them.
    pub memory: Box<dyn Any + Send + Sync>,
}

// A back end keeps its memory valid between any two statements.
impl UnwindSafe for DeviceBytes {}
impl RefUnwindSafe for DeviceBytes {}

impl fmt::Debug for DeviceBytes {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "DeviceBytes({})", self.len)
    }
}

/// The items of one picture of a list, on a GPU. Each column lies apart, as `i64`, `f32` or `f64`.
#[derive(Clone, Debug)]
pub struct DeviceItems {
    /// The columns, which the pictures of a batch share.
    pub bytes: Arc<DeviceBytes>,
    /// The bytes from the start of one column to that of the next.
    pub column_bytes: usize,
    /// Their positions in each column.
    pub items: Range<usize>,
}
