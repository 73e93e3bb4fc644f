//! Lists that one run leaves for the next.

use std::rc::Rc;

use pixgraph_ir::{Column, ListId};
use pixgraph_scheduler::Plan;

use super::{
    Lists, Target,
    list::{DeviceList, column_bytes},
    starts::Starts,
};
use crate::{
    fault::Result,
    memory::Buffer,
    run::{Run, Temporary},
    template::DeviceTemplate,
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
        let [values, starts] = self.buffers.clone().map(Temporary::free_of_charge);
        DeviceList {
            values,
            columns: self.columns,
            column_bytes: column_bytes(self.capacity),
            starts: Starts {
                buffer: Rc::new(starts),
                pictures: self.pictures,
                capacity: self.capacity,
                longest: self.longest,
            },
        }
    }
}

impl Lists {
    /// Copies a finished list for the next run, since the caller may be given the list itself.
    ///
    /// It waits for the length, and gives the copy just that much room. Otherwise a list that is made from its own
    /// earlier value would take more room in each run.
    pub fn keep(
        &mut self,
        run: &Run,
        template: &DeviceTemplate,
        plan: &Plan,
        id: ListId,
    ) -> Result<KeptList> {
        self.upload_literal(run, template, plan, id)?;
        let collector = self.collector(run, template, plan.program().lists[id].batch_axis);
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
