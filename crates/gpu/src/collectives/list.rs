//! A list on the device.

use pixgraph_ir::{Column, ColumnType};

use super::{Collector, Target, starts::Starts};
use crate::{
    fault::Result,
    layout::ALIGNMENT,
    run::{Arg, Temporary},
};

/// The `LIST` of `lists.cl`.
pub(super) struct DeviceList {
    pub values: Temporary,
    pub columns: &'static [Column],
    /// Each column has room for 8 bytes an item.
    pub column_bytes: usize,
    pub starts: Starts,
}

impl DeviceList {
    pub fn args(&self) -> [Arg<'_>; 4] {
        let ([starts, pictures], column_bytes) = (self.starts.args(), self.column_bytes as u64);
        [
            Arg::Buffer(&self.values),
            Arg::U64(column_bytes),
            starts,
            pictures,
        ]
    }

    pub fn is_float(&self, column: usize) -> bool {
        self.columns[column].ty() == ColumnType::F32
    }
}

pub(super) fn column_bytes(capacity: usize) -> usize {
    (8 * capacity).next_multiple_of(ALIGNMENT)
}

impl Collector<'_> {
    /// Room for the items of a list.
    pub(super) fn new_list(
        &self,
        Target { columns, .. }: Target,
        starts: Starts,
    ) -> Result<DeviceList> {
        let column_bytes = column_bytes(starts.capacity);
        let values = self.run.temporary(column_bytes * columns.len())?;
        Ok(DeviceList {
            values,
            columns,
            column_bytes,
            starts,
        })
    }
}
