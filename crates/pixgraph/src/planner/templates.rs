//! The templates that a pipeline has compiled.

use std::sync::Arc;

use pixgraph_ir::{ForkSafeMutex, Program};
use pixgraph_scheduler::{Plan, Template};

use crate::backends::Opened;

/// A job needs a handful. Past so many the oldest is dropped, so memory stays level.
const CAPACITY: usize = 64;
/// Each combination of the steps that items take or skip is a template, though they share their kernels.
const CAPACITY_WITH_BRANCHES: usize = 2048;

/// Each has the [outline](Program::outline) of its programs.
type Known = [(u64, Opened, Arc<Template>)];

/// The newest comes first. The list is replaced as a whole, so that threads search it with no lock held.
pub(super) struct Templates {
    known: ForkSafeMutex<Arc<Known>>,
    capacity: usize,
}

impl Templates {
    pub fn new(has_branches: bool) -> Self {
        let capacity = if has_branches {
            CAPACITY_WITH_BRANCHES
        } else {
            CAPACITY
        };
        Self {
            known: ForkSafeMutex::default(),
            capacity,
        }
    }

    /// Plans a program with a template that suits it. If there is none, the program comes back.
    pub fn plan(
        &self,
        opened: &Opened,
        mut program: Program,
    ) -> Result<(Arc<Template>, Plan), Box<Program>> {
        let (known, outline) = (self.known.lock().clone(), program.outline());
        for (_, owner, template) in known.iter().filter(|entry| entry.0 == outline) {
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
        self.known
            .lock()
            .iter()
            .map(|(_, owner, _)| owner.clone())
            .collect()
    }

    pub fn insert(&self, opened: &Opened, template: Template) -> Arc<Template> {
        let (template, mut known) = (Arc::new(template), self.known.lock());
        let newest = std::iter::once((template.outline(), opened.clone(), template.clone()));
        *known = newest
            .chain(known.iter().cloned())
            .take(self.capacity)
            .collect();
        template
    }
}
