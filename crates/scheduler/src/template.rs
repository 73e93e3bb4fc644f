//! A program that is scheduled and compiled once, and serves every program like it.

use std::sync::Arc;

use pixgraph_ir::{Program, Structure};

use crate::{
    Assumptions, Backend, Compiled, DeviceError, Executable, Fusion, Guards, Plan, Target, passes,
    plan::Schedule,
};

/// The steps and the kernels for all programs that have one [`Structure`] and pass its [`Guards`].
pub struct Template {
    structure: Structure,
    assumptions: Assumptions,
    schedule: Arc<Schedule>,
    compiled: Arc<dyn Compiled>,
}

/// A template that has its steps, and no kernels yet.
pub struct Draft {
    structure: Structure,
    guards: Guards,
    plan: Plan,
}

impl Draft {
    /// Runs the passes.
    pub fn new(program: Program, backend: &dyn Backend, fusion: Fusion) -> Self {
        let (structure, guards) = (Structure::of(&program), Guards::default());
        let target = Target {
            cost_model: backend.cost_model(),
            fusion,
        };
        Self {
            plan: passes::run(program, &target, &guards),
            structure,
            guards,
        }
    }

    /// The plan of the program that it was made from.
    pub fn plan(&self) -> &Plan {
        &self.plan
    }

    /// Builds the kernels.
    pub fn compile(self, backend: &dyn Backend) -> Result<(Template, Plan), DeviceError> {
        let template = Template {
            compiled: backend.compile(&self.plan, &self.guards)?,
            structure: self.structure,
            assumptions: self.guards.finish(),
            schedule: self.plan.schedule.clone(),
        };
        Ok((template, self.plan))
    }
}

impl Template {
    /// The [outline](Program::outline) of the programs that it serves.
    pub fn outline(&self) -> u64 {
        self.structure.outline()
    }

    /// Whether it may serve a program. [`Template::plan`] has the last word.
    pub fn suits(&self, program: &Program) -> bool {
        self.structure.matches(program) && self.assumptions.hold_for_program(program)
    }

    /// The plan of a program that it [suits](Template::suits). If a guard fails, the program comes back.
    pub fn plan(&self, program: Program) -> Result<Plan, Box<Program>> {
        let unmerged = self.schedule.merged.is_some().then(|| program.clone());
        let plan = passes::replay(program, &self.schedule);
        match self.assumptions.hold_for_regions(&plan) {
            true => Ok(plan),
            false => Err(Box::new(unmerged.unwrap_or(plan.program))),
        }
    }

    /// Makes one of its plans ready to run.
    pub fn bind(&self, plan: Arc<Plan>) -> Result<Box<dyn Executable>, DeviceError> {
        assert!(Arc::ptr_eq(&plan.schedule, &self.schedule));
        self.compiled.clone().bind(plan)
    }
}
