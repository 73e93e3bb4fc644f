//! Lists that no step of this run has computed: literals, and those of the run before.

use std::rc::Rc;

use pixgraph_ir::{Collective, Column, ColumnType, ListId};
use pixgraph_scheduler::Plan;

use super::{
    Collector, Lists, Target,
    list::{DeviceList, column_bytes},
    starts::Starts,
};
use crate::{
    fault::Result,
    memory::Buffer,
    run::{Run, Temporary},
    template::DeviceTemplate,
    transfer::staging,
};

/// A [`DeviceList`] that outlasts its run.
#[derive(Clone)]
pub(crate) struct KeptList {
    /// Its values and its starts.
    pub buffers: [Buffer; 2],
    pub columns: &'static [Column],
    pictures: usize,
    capacity: usize,
    longest: usize,
}

impl KeptList {
    pub(super) fn lent(&self) -> DeviceList {
        let (
            [values, starts],
            Self {
                columns,
                pictures,
                capacity,
                longest,
                ..
            },
        ) = (self.buffers.clone().map(Temporary::free_of_charge), self);
        DeviceList {
            values,
            columns,
            column_bytes: column_bytes(*capacity),
            starts: Starts {
                buffer: Rc::new(starts),
                pictures: *pictures,
                capacity: *capacity,
                longest: *longest,
            },
        }
    }
}

impl Lists {
    fn collector<'a>(
        &'a mut self,
        run: &'a Run,
        template: &'a DeviceTemplate,
        plan: &Plan,
        id: ListId,
    ) -> Collector<'a> {
        let pictures = self.count(plan.program().lists[id].batch_axis);
        Collector {
            run,
            template,
            lists: self,
            pictures,
        }
    }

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
        let collector = self.collector(run, template, plan, id);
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

    /// A copy of a finished list for the next run, since the caller may be given the list itself. It waits for the
    /// length, or else the room for a list that feeds itself could grow with each run.
    pub fn keep(
        &mut self,
        run: &Run,
        template: &DeviceTemplate,
        plan: &Plan,
        id: ListId,
    ) -> Result<KeptList> {
        self.upload_literal(run, template, plan, id)?;
        let collector = self.collector(run, template, plan, id);
        let from @ DeviceList {
            columns, starts, ..
        } = collector.earlier(id);
        let [capacity, longest] = starts.needs(run)?;
        let copy = collector.take(
            from,
            None,
            Starts {
                capacity,
                longest,
                ..starts.clone()
            },
            Target { id, columns },
        )?;
        let buffers = [&copy.values, &*copy.starts.buffer].map(|buffer| Buffer::clone(buffer));
        Ok(KeptList {
            buffers,
            columns,
            pictures: starts.pictures,
            capacity,
            longest,
        })
    }
}
