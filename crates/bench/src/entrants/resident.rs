//! A back end on which a user's batch call does all its work but the transfers of pixels.

use std::sync::Arc;

use anyhow::Result;
use pixgraph::{Tensor, View};
use pixgraph_scheduler::{
    Backend, Compiled, CostModel, DeviceError, Guards, Item, ItemError, Plan, RerunItems,
};

/// Another back end, with some inputs already on its device. Batches must read only those.
pub struct Resident {
    backend: Arc<dyn Backend>,
    rerun: RerunItems,
}

impl Resident {
    /// Uploads the inputs.
    pub fn new(backend: Arc<dyn Backend>, inputs: &[Tensor]) -> Result<Self> {
        let views: Vec<View<'_>> = inputs.iter().map(Tensor::view).collect();
        let rerun = backend.resident_items(&views)?;
        Ok(Self { backend, rerun })
    }
}

impl Backend for Resident {
    fn name(&self) -> &str {
        self.backend.name()
    }

    fn cost_model(&self) -> &dyn CostModel {
        self.backend.cost_model()
    }

    fn compile(&self, plan: &Plan, guards: &Guards) -> Result<Arc<dyn Compiled>, DeviceError> {
        self.backend.compile(plan, guards)
    }

    fn run_items(&self, items: &mut [Item<'_, '_, '_>]) -> Result<(), ItemError> {
        let position = None;
        (self.rerun)(items).map_err(|error| ItemError { position, error })
    }
}
