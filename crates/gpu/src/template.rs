//! The kernels of a template: generated and built once, for every plan that it serves.

use std::sync::{Arc, Mutex, Weak};

use pixgraph_ir::{IdVec, ListId, PlaneId};
use pixgraph_scheduler::{Guards, Home, Plan, Step};

use crate::{
    Dialect, Gpu, Style,
    codegen::{self, Form, Generated, Group},
    cost,
    driver::Kernel,
    fault::{Fault, Result},
    guess::Guess,
    lock,
    session::Session,
};

/// For each step that is a group, its kernel.
pub(crate) type StepKernels = Arc<[Option<Arc<Kernel>>]>;

/// Kernels, and the session that they live in.
type Built = (Weak<Session>, StepKernels);

pub(crate) struct DeviceTemplate {
    pub device: Arc<Gpu>,
    /// For each step that is a group, its text and its recipe.
    pub groups: Vec<Option<Generated>>,
    /// The planes that some step reads from memory or writes to it, in order.
    pub stored: Vec<(PlaneId, Home)>,
    /// For each of those planes, its position in `stored`.
    pub slots: IdVec<PlaneId, usize>,
    /// For each list that formulas compute, the text that makes `formulas.cl` its kernel.
    pub formulas: IdVec<ListId, String>,
    /// For each list, how long it will be.
    pub guesses: IdVec<ListId, Guess>,
    /// The kernels of each [`Form`] that has been asked for.
    built: [Mutex<Option<Built>>; 2],
}

impl DeviceTemplate {
    /// Generates the kernels, and builds none yet.
    pub fn new(device: Arc<Gpu>, plan: &Plan, guards: &Guards) -> Result<Self> {
        let _span = tracing::info_span!("generate").entered();
        let dialect = device.dialect();
        let kernel_of = |step: &Step| match step {
            Step::Group(_) => fitting(generate(plan, step, dialect, guards), dialect).map(Some),
            Step::Plane(_) | Step::List(_) => Ok(None),
        };
        let groups = plan.steps().iter().map(kernel_of).collect::<Result<_>>()?;
        let touched = |step| {
            plan.reads(step)
                .into_iter()
                .chain(plan.computes(step).to_vec())
        };
        let mut stored: Vec<_> = (plan.steps().iter().flat_map(touched))
            .map(|plane| (plane, plan.home(plane)))
            .filter(|&(_, home)| home != Home::Fused)
            .collect();
        stored.sort_unstable_by_key(|&(plane, _)| plane);
        stored.dedup();
        let mut slots = plan.program().planes.map(|_| usize::MAX);
        (stored.iter().enumerate()).for_each(|(slot, &(plane, _))| slots[plane] = slot);
        Ok(Self {
            device,
            groups,
            stored,
            slots,
            formulas: plan
                .program()
                .lists
                .map(|list| codegen::formula_definitions(list, plan.program())),
            guesses: plan.program().lists.map(|_| Guess::default()),
            built: Default::default(),
        })
    }

    /// The kernels in one form. They are built at the first call, and again if the session was lost.
    pub fn kernels(&self, session: &Arc<Session>, form: Form) -> Result<StepKernels> {
        let mut built = lock(&self.built[form as usize]);
        if let Some((owner, kernels)) = &*built
            && owner.as_ptr() == Arc::as_ptr(session)
        {
            return Ok(kernels.clone());
        }
        let functions = self
            .groups
            .iter()
            .flatten()
            .map(|group| group.function(form));
        let functions: Vec<_> = functions.collect();
        let mut found = (session.kernels.generated(&*session.context, &functions)?).into_iter();
        let kernels = self
            .groups
            .iter()
            .map(|group| group.as_ref().and_then(|_| found.next()));
        let kernels: StepKernels = kernels.collect();
        *built = Some((Arc::downgrade(session), kernels.clone()));
        Ok(kernels)
    }
}

/// The kernel of a step that is a group, with the block that the cost model finds best.
pub(crate) fn generate(plan: &Plan, step: &Step, dialect: &Dialect, guards: &Guards) -> Generated {
    let group = Group::new(plan, step, dialect, guards);
    let block = match dialect.style {
        Style::Compact => [1, 1],
        Style::Blocked | Style::Packed => {
            cost::best_block(group.program, group.stages, &group.stored)
        }
    };
    codegen::generate(&group, block, dialect)
}

/// Refuses a kernel with more buffers than the device takes arguments for.
fn fitting(group: Generated, dialect: &Dialect) -> Result<Generated> {
    let (most, buffers) = (
        codegen::most_buffers(dialect.argument_bytes - 8 * usize::from(group.recipe.takes_owners)),
        group.recipe.planes.len(),
    );
    if buffers <= most {
        return Ok(group);
    }
    Err(Fault::Refused(format!(
        "its kernels take {} bytes of arguments, which is enough for {most} images, but {} reads and \
         writes {buffers}; split that into smaller nodes, or use another device",
        dialect.argument_bytes,
        group.function(Form::Plan).nodes,
    )))
}
