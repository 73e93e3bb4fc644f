//! Working memory on the device, which counts against a run's budget.

use std::{ops::Deref, sync::Arc};

use pixgraph_ir::Budget;

use super::Run;
use crate::{fault::Result, memory::Buffer};

/// A buffer that a run's budget is charged for, until it is dropped.
pub(crate) struct Temporary {
    buffer: Buffer,
    budget: Option<Arc<Budget>>,
}

impl Temporary {
    /// One that an earlier run has paid for.
    pub fn free_of_charge(buffer: Buffer) -> Self {
        Self {
            buffer,
            budget: None,
        }
    }
}

impl Deref for Temporary {
    type Target = Buffer;

    fn deref(&self) -> &Buffer {
        &self.buffer
    }
}

impl Drop for Temporary {
    fn drop(&mut self) {
        self.budget
            .iter()
            .for_each(|budget| budget.release(self.buffer.len));
    }
}

impl Run {
    /// [`Run::buffer`], within the run's budget.
    pub fn temporary(&self, bytes: usize) -> Result<Temporary> {
        // A buffer that is too large for the device is refused by the pool.
        let (cost, budget) = (
            self.session.pool.cost_of(bytes).unwrap_or(0),
            self.budget.clone(),
        );
        budget.take(cost)?;
        let buffer = self.buffer(bytes).inspect_err(|_| budget.release(cost))?;
        Ok(Temporary {
            buffer,
            budget: Some(budget),
        })
    }

    /// [`Run::temporary`], filled with zeros.
    pub fn zeros(&self, bytes: usize) -> Result<Temporary> {
        let buffer = self.temporary(bytes)?;
        self.queue().clear(&buffer).map(|()| buffer)
    }
}
