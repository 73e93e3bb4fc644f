//! The CPU back end: compiles the steps of a template, and binds them to each plan for [`run`].

mod direct;
mod items;
mod run;

use std::sync::Arc;

use once_cell::race::OnceBox;
use pixgraph_ir::{
    AlignedBytes, Budget, ForkSafeMutex, IdVec, PlaneId, Source, TableId, TensorError,
};
use pixgraph_scheduler::{
    Assumptions, Backend, Compiled, CostModel, DeviceError, Executable, Guards, Item, ItemError,
    Plan, Step,
};

use crate::{
    Isa,
    elements::table_bytes,
    group::{Binding, Compiler, Group, RowStreaming},
    kernel::Kernels,
    pool::Pool,
};
use run::Workspace;

/// Runs plans with SIMD on a pool of threads. Clones share the threads, kernels and scratch memory.
#[derive(Clone)]
pub struct Cpu(Arc<Shared>);

struct Shared {
    isa: Isa,
    pool: Pool,
    kernels: Kernels,
    /// The workspaces that no run is using. Runs that overlap take one each.
    idle: ForkSafeMutex<Vec<Workspace>>,
}

impl Cpu {
    /// A back end on the best instruction set of this processor.
    pub fn new(threads: usize) -> Self {
        Self::with_isa(threads, Isa::best())
    }

    /// A back end on one instruction set.
    pub fn with_isa(threads: usize, isa: Isa) -> Self {
        Self(Arc::new(Shared {
            isa,
            pool: Pool::new(threads),
            kernels: Kernels::default(),
            idle: ForkSafeMutex::default(),
        }))
    }

    /// An entry for each step.
    fn actions(&self, plan: &Plan, guards: &Guards, packed_inputs: bool) -> Vec<Action> {
        let compiler = Compiler::new(plan, guards, self.0.isa, packed_inputs);
        let mut actions = Vec::new();
        for (position, step) in plan.steps().iter().enumerate() {
            actions.push(match (step, actions.last()) {
                (_, Some(Action::Collective { output: Some(_) })) => Action::WrittenByCollective,
                (Step::Group(stages), _) => {
                    Action::Groups(compiler.groups(stages, &self.0.kernels))
                }
                (Step::Plane(_) | Step::List(_), _) => Action::Collective {
                    output: direct::output_of(plan, position),
                },
            });
        }
        actions
    }
}

/// What a run does for a step.
enum Action {
    Groups(Vec<Group>),
    /// If `output` is set, the collective writes straight to that plane. The next step, which would only copy
    /// the result there, is then `WrittenByCollective`.
    Collective {
        output: Option<PlaneId>,
    },
    WrittenByCollective,
}

impl Backend for Cpu {
    fn name(&self) -> &str {
        "cpu"
    }

    fn cost_model(&self) -> &dyn CostModel {
        &RowStreaming
    }

    fn compile(&self, plan: &Plan, guards: &Guards) -> Result<Arc<dyn Compiled>, DeviceError> {
        Ok(Arc::new(Code {
            cpu: self.clone(),
            for_packed_inputs: self.actions(plan, guards, true).into(),
            for_strided_inputs: ForkSafeMutex::default(),
        }))
    }

    fn run_items(&self, items: &mut [Item<'_, '_, '_>]) -> Result<(), ItemError> {
        items::run(items, &self.0.pool)
    }

    fn for_each(&self, count: usize, budget: &Budget, work: &(dyn Fn(usize) + Sync)) {
        (self.0.pool).for_each(count, budget, &|number, _| work(number));
    }

    fn source(&self, plan: &Plan) -> String {
        let guards = Guards::default();
        let compiler = Compiler::new(plan, &guards, self.0.isa, true);
        let describe = |(position, step): (usize, &Step)| match step {
            Step::Group(stages) => {
                let groups = compiler.groups(stages, &self.0.kernels);
                let tasks: String = groups.iter().map(Group::to_string).collect();
                format!("step {position}, in {}:\n{tasks}", self.0.isa)
            }
            _ => format!(
                "step {position}: {}\n",
                plan.collective(step).map_or("", |c| c.name())
            ),
        };
        plan.steps().iter().enumerate().map(describe).collect()
    }

    fn kernels_built(&self) -> usize {
        self.0.kernels.built()
    }

    fn host_memory(&self, bytes: usize) -> Result<Box<dyn pixgraph_ir::Memory>, DeviceError> {
        let memory = crate::image_memory(bytes)
            .map_err(|cause| DeviceError::out_of_memory(self.name(), cause))?;
        Ok(Box::new(memory))
    }
}

/// The compiled steps of a template.
struct Code {
    cpu: Cpu,
    for_packed_inputs: Arc<[Action]>,
    /// Steps that first pack each input row that they need. They are compiled only when a run has such an
    /// input. The template's guards are closed by then, so each entry has the assumptions that it was made on.
    for_strided_inputs: ForkSafeMutex<Vec<(Assumptions, Arc<[Action]>)>>,
}

impl Code {
    fn bind_steps(&self, plan: &Plan, actions: Arc<[Action]>) -> Result<BoundSteps, TensorError> {
        let groups = actions.iter().flat_map(|action| match action {
            Action::Groups(groups) => &groups[..],
            _ => &[],
        });
        let bindings = groups.map(|group| group.bind(plan, self.cpu.0.pool.threads()));
        let bindings = bindings.collect::<Result<_, _>>()?;
        Ok(BoundSteps { actions, bindings })
    }

    fn strided_actions(&self, plan: &Plan) -> Arc<[Action]> {
        const MOST_KEPT: usize = 8;
        let mut known = self.for_strided_inputs.lock();
        if let Some((_, actions)) = known.iter().find(|(assumed, _)| assumed.hold_for(plan)) {
            return actions.clone();
        }
        let guards = Guards::default();
        guards.keep_equal_lengths(plan.program());
        let actions: Arc<[Action]> = self.cpu.actions(plan, &guards, false).into();
        known.truncate(MOST_KEPT - 1);
        known.insert(0, (guards.finish(), actions.clone()));
        actions
    }
}

impl Compiled for Code {
    fn bind(self: Arc<Self>, plan: Arc<Plan>) -> Result<Box<dyn Executable>, DeviceError> {
        let program = plan.program();
        let no_memory = |cause| DeviceError::out_of_memory("cpu", cause);
        let mut tables = IdVec::default();
        for plane in program.planes.values() {
            if let Source::Table(table) = plane.source {
                if tables.is_empty() {
                    tables = program.tables.map(|_| AlignedBytes::default());
                }
                let bytes = table_bytes(&program.tables[table].values, plane.element, 1);
                tables[table] = bytes.map_err(no_memory)?;
            }
        }
        let steps = self.bind_steps(&plan, self.for_packed_inputs.clone());
        Ok(Box::new(Bound {
            for_packed_inputs: steps.map_err(no_memory)?,
            for_strided_inputs: OnceBox::new(),
            code: self,
            tables,
            plan,
        }))
    }
}

struct BoundSteps {
    actions: Arc<[Action]>,
    /// For each group of each action in turn.
    bindings: Vec<Binding>,
}

/// A template's code, with the sizes and values of one plan.
struct Bound {
    code: Arc<Code>,
    plan: Arc<Plan>,
    /// The tables that are read as planes.
    tables: IdVec<TableId, AlignedBytes>,
    for_packed_inputs: BoundSteps,
    /// An `OnceLock` could stay locked in a forked child.
    for_strided_inputs: OnceBox<BoundSteps>,
}
