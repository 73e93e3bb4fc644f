//! A device as the scheduler's back end.

use std::sync::Arc;

use pixgraph_ir::{Memory, View};
use pixgraph_scheduler::{
    Backend, Compiled, CostModel, DeviceError, Guards, Item, ItemError, Plan, RerunItems,
};

use crate::{
    Gpu,
    codegen::Form,
    driver::{Grid, KernelArg},
    floats::check_floats,
    items,
    run::{Run, Terms},
    template::{self, DeviceTemplate},
};

impl Backend for Gpu {
    fn name(&self) -> &str {
        &self.info().name
    }

    fn cost_model(&self) -> &dyn CostModel {
        &self.costs
    }

    fn compile(&self, plan: &Plan, guards: &Guards) -> Result<Arc<dyn Compiled>, DeviceError> {
        let template = self.work(|session| {
            check_floats(self.info(), self.options.allow_flushed_denormals, plan)?;
            let template = DeviceTemplate::new(self.shared(), plan, guards)?;
            template.kernels(session, Form::Plan)?;
            Ok(template)
        });
        Ok(Arc::new(template?))
    }

    fn run_items(&self, items: &mut [Item<'_, '_, '_>]) -> Result<(), ItemError> {
        items::run(self, items, 0)
    }

    fn resident_items(&self, inputs: &[View<'_>]) -> Result<RerunItems, DeviceError> {
        items::resident(self.shared(), inputs)
    }

    fn source(&self, plan: &Plan) -> String {
        let dialect = self.dialect();
        let mut source = dialect.prelude();
        for (position, step) in plan.steps().iter().enumerate() {
            source += &match plan.collective(step) {
                Some(collective) => format!(
                    "\n// Step {position} is hand-written: {}.\n",
                    collective.name()
                ),
                None => {
                    let kernel = template::generate(plan, step, dialect, &Guards::default());
                    kernel
                        .function(Form::Plan)
                        .named(&format!("step_{position}"))
                }
            };
        }
        source
    }

    fn kernels_built(&self) -> usize {
        self.compiler.kernels_built()
    }

    fn host_memory(&self, bytes: usize) -> Result<Box<dyn Memory>, DeviceError> {
        self.work(|session| session.host_memory(bytes))
    }
}

impl Gpu {
    /// Builds `source`, and runs its kernel `probe(global uchar *)` on four work items and a buffer of
    /// exactly this size. It lets a test show that a checker such as Oclgrind finds a faulty kernel.
    #[doc(hidden)]
    pub fn run_source(&self, source: &str, buffer_bytes: usize) -> Result<(), DeviceError> {
        self.work(|session| {
            let context = &*session.context;
            let program = self.compiler.program(context, source, 1, "`probe`")?;
            let run = Run::new(session, Terms::default())?;
            let buffer = context.allocate(buffer_bytes)?;
            let (kernel, grid) = (program.kernel("probe")?, Grid::new([1; 3], [4, 1, 1]));
            run.enqueue(&kernel, grid, [KernelArg::Memory(&buffer)])?;
            run.wait()
        })
    }
}
