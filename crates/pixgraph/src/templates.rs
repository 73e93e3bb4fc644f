//! The templates that a pipeline has compiled.

use std::sync::Arc;

use pixgraph_ir::{ForkSafeMutex, Program};
use pixgraph_scheduler::{Plan, Template};

use crate::backends::Opened;

/// A job needs a handful. Past so many the oldest is dropped, so memory stays level.
const CAPACITY: usize = 64;

type Known = [(Opened, Arc<Template>)];

/// The newest comes first. The list is replaced as a whole, so that threads search it with no lock held.
#[derive(Default)]
pub(crate) struct Templates(ForkSafeMutex<Arc<Known>>);

impl Templates {
    /// Plans a program with a template that suits it. If there is none, the program comes back.
    pub fn plan(
        &self,
        opened: &Opened,
        mut program: Program,
    ) -> Result<(Arc<Template>, Plan), Box<Program>> {
        let known = self.0.lock().clone();
        for (owner, template) in known.iter() {
            if owner.is_same(opened) && template.suits(&program) {
                match template.plan(program) {
                    Ok(plan) => return Ok((template.clone(), plan)),
                    Err(unplanned) => program = *unplanned,
                }
            }
        }
        Err(Box::new(program))
    }

    /// The back end of each.
    pub fn owners(&self) -> Vec<Opened> {
        self.0
            .lock()
            .iter()
            .map(|(owner, _)| owner.clone())
            .collect()
    }

    pub fn insert(&self, opened: &Opened, template: Template) -> Arc<Template> {
        let (template, mut known) = (Arc::new(template), self.0.lock());
        let newest = std::iter::once((opened.clone(), template.clone()));
        *known = newest.chain(known.iter().cloned()).take(CAPACITY).collect();
        template
    }
}
