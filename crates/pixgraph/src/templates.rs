//! The templates that a pipeline has compiled.

use std::sync::Arc;

use pixgraph_ir::Program;
use pixgraph_scheduler::{Plan, Template};

use crate::{Device, backends::Opened, cache::Cache};

pub(crate) struct OnDevice {
    device: Device,
    pub template: Template,
}

pub(crate) struct Templates(Cache<OnDevice>);

impl Default for Templates {
    fn default() -> Self {
        Self(Cache::new())
    }
}

impl Templates {
    /// Plans a program with a template that suits it. If there is none, the program comes back.
    pub fn plan(
        &self,
        opened: &Opened,
        mut program: Program,
    ) -> Result<(Arc<OnDevice>, Plan), Box<Program>> {
        let mut tried = Vec::new();
        while let Some(found) = self.0.find(|known| {
            known.device == opened.device
                && !tried
                    .iter()
                    .any(|other| std::ptr::eq(Arc::as_ptr(other), known))
                && known.template.suits(&program)
        }) {
            match found.template.plan(program) {
                Ok(plan) => return Ok((found, plan)),
                Err(unplanned) => program = *unplanned,
            }
            tried.push(found);
        }
        Err(Box::new(program))
    }

    pub fn insert(&self, opened: &Opened, template: Template) -> Arc<OnDevice> {
        let device = opened.device;
        self.0.insert(OnDevice { device, template })
    }
}
