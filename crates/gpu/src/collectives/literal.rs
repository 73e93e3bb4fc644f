//! Lists that the host knows before the run.

use pixgraph_ir::{Collective, ColumnType, ListId};
use pixgraph_scheduler::Plan;

use super::{
    Lists,
    list::{DeviceList, column_bytes},
};
use crate::{
    fault::Result,
    run::{Run, Temporary},
    template::DeviceTemplate,
    transfer::staging,
};

impl Lists {
    /// Puts a list on the device, if it is a literal that is not there yet.
    pub(super) fn upload_literal(
        &mut self,
        run: &Run,
        template: &DeviceTemplate,
        plan: &Plan,
        id: ListId,
    ) -> Result<()> {
        let (definition, None) = (&plan.program().lists[id], &self.found[id]) else {
            return Ok(());
        };
        let collector = self.collector(run, template, definition.batch_axis);
        let (Collective::Literal(known), 1..) = (&definition.source, collector.pictures) else {
            return Ok(());
        };
        let (starts, columns) = (
            collector.even_starts(known.items_of(0).len())?,
            definition.columns,
        );
        let column_bytes = column_bytes(starts.capacity);
        let mut bytes = Vec::new();
        for (position, column) in columns.iter().enumerate() {
            for item in known.items_of(0).cycle().take(starts.capacity) {
                match column.ty() {
                    ColumnType::F32 => bytes.extend((item[position] as f32).to_le_bytes()),
                    ColumnType::Int => bytes.extend((item[position] as i64).to_le_bytes()),
                    _ => bytes.extend(item[position].to_le_bytes()),
                }
            }
            bytes.resize((position + 1) * column_bytes, 0);
        }
        let values = Temporary::free_of_charge(staging::new_buffer(run, &bytes)?);
        self.found[id] = Some(DeviceList {
            values,
            columns,
            column_bytes,
            starts,
        });
        Ok(())
    }
}
