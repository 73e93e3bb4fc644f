//! The CPU back end: compiles a plan's groups, and runs its steps.

use std::{mem, sync::Arc, time::Instant};

use once_cell::race::OnceBox;
use pixgraph_ir::{
    AlignedBytes, Budget, ForkSafeMutex, Id, IdVec, Input, List, ListId, PlaneId, Source, Stop,
    TableId, TensorError, View,
};
use pixgraph_scheduler::{
    Activity, Assumptions, Backend, Carried, Compiled, CostModel, DeviceError, Executable, Guards,
    Item, ItemError, Job, Plan, Step, Timing,
};

use crate::{
    Isa,
    collectives::{self, Setting, Workers},
    direct,
    elements::table_bytes,
    group::{Binding, Compiler, Group, RowStreaming},
    kernel::Kernels,
    memory::{Buffers, Memory, RunData, no_memory},
    pool::Pool,
};

/// Runs plans with SIMD on a pool of threads. Clones share the threads, kernels and scratch memory.
#[derive(Clone)]
pub struct Cpu(Arc<Shared>);

struct Shared {
    isa: Isa,
    pool: Pool,
    kernels: Kernels,
    /// One for each run that has been under way at the same time.
    idle: ForkSafeMutex<Vec<Workspace>>,
}

/// The memory that a run borrows, so that a warm one allocates nothing.
#[derive(Default)]
struct Workspace {
    buffers: Buffers,
    lists: Vec<List>,
    collectives: collectives::Workspace,
}

/// What the last run left, and the buffers that the next will fill.
#[derive(Default)]
struct States {
    current: Vec<AlignedBytes>,
    next: Vec<AlignedBytes>,
    lists: Vec<List>,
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
    /// With an `output`, it writes there, and so does the next step's copy too.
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
        crate::items::run(items, &self.0.pool)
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
    /// These first copy each input row that they need. They are compiled when a run has such an input, by
    /// which time the template has its guards, so they keep their own.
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
        let (program, no_memory) = (plan.program(), |cause| {
            DeviceError::out_of_memory("cpu", cause)
        });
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

impl Executable for Bound {
    fn plan(&self) -> &Plan {
        &self.plan
    }

    fn run(&self, job: Job<'_, '_, '_>) -> Result<(), DeviceError> {
        self.plan.assert_matches(&job);
        let mut workspace = self.code.cpu.0.idle.lock().pop().unwrap_or_default();
        let mut unused = Carried::default();
        let (turn, mut job) = (
            job.turn,
            Job {
                turn: &mut unused,
                ..job
            },
        );
        let mut steps = |states: &mut States| {
            let done = self.run_steps(&mut job, &mut workspace, states);
            done.map_err(|cause| DeviceError::stopped(self.code.cpu.name(), cause))
        };
        let done = match self.plan.program().has_state() {
            false => steps(&mut States::default()),
            true => turn.take(&mut |carried| {
                let kept = carried.0.get_or_insert_with(|| Box::<States>::default());
                let states: &mut States = kept.downcast_mut().expect("state stays on one device");
                steps(states).map(|()| mem::swap(&mut states.current, &mut states.next))
            }),
        };
        // A run that failed may have taken all the memory that there is, so it keeps none. The caller's
        // lists were exchanged for those of the workspace, which an earlier run may have filled.
        match done {
            Ok(()) => self.code.cpu.0.idle.lock().push(workspace),
            Err(_) => job.lists.fill_with(List::default),
        }
        done
    }
}

impl Bound {
    fn run_steps(
        &self,
        job: &mut Job<'_, '_, '_>,
        workspace: &mut Workspace,
        states: &mut States,
    ) -> Result<(), Stop> {
        let (plan, shared) = (&*self.plan, &*self.code.cpu.0);
        let is_packed = |(view, input): (&View<'_>, &Input)| match input.is_apart {
            true => view.has_packed_channels(),
            false => view.has_packed_rows(),
        };
        let steps = match job.inputs.iter().zip(&plan.program().inputs).all(is_packed) {
            true => &self.for_packed_inputs,
            false => self.for_strided_inputs.get_or_try_init(|| {
                let steps = self.code.bind_steps(plan, self.code.strided_actions(plan));
                steps.map(Box::new).map_err(no_memory)
            })?,
        };
        let mut bindings = steps.bindings.iter();
        let data = RunData {
            inputs: job.inputs,
            outputs: job.outputs,
            stacks: job.stacks,
            tables: &self.tables,
            states: &states.current,
            next_states: &mut states.next,
        };
        let mut memory = Memory::new(plan, data, &mut workspace.buffers)?;
        let (pool, budget) = ((job.most_threads > 1).then_some(&shared.pool), &job.budget);
        let lists = &mut workspace.lists;
        lists.resize_with(lists.len().max(plan.program().lists.len()), List::default);
        // A list that is an output is built in the caller's memory. If it is named twice, the first has it.
        let ids = &plan.program().list_outputs;
        let earlier_use = |position: usize| {
            ids.iter()
                .position(|&id| id == ids[position])
                .filter(|&first| first < position)
        };
        let exchange = |lists: &mut [List], outputs: &mut [List]| {
            for position in (0..ids.len()).filter(|&position| earlier_use(position).is_none()) {
                mem::swap(&mut lists[ids[position].index()], &mut outputs[position]);
            }
        };
        exchange(lists, job.lists);
        for (position, (step, action)) in plan.steps().iter().zip(&*steps.actions).enumerate() {
            let _span =
                tracing::info_span!("group", nodes = plan.node_names(step).join(" + ")).entered();
            let start = job.profile.is_some().then(Instant::now);
            memory.enter(plan.batch_axis(step), lists, budget)?;
            match action {
                Action::WrittenByCollective => {}
                Action::Groups(groups) => {
                    groups
                        .iter()
                        .zip(&mut bindings)
                        .try_for_each(|(group, binding)| {
                            group.run(binding, &mut memory, pool, budget)
                        })?
                }
                &Action::Collective { output } => collectives::run(
                    step,
                    output,
                    &mut memory,
                    lists,
                    Setting {
                        earlier_lists: &states.lists,
                        first_picture: job.first_picture,
                    },
                    Workers {
                        isa: shared.isa,
                        pool,
                        budget,
                    },
                    &mut workspace.collectives,
                )?,
            }
            if let Some((profile, start)) = job.profile.as_mut().zip(start) {
                profile.push(Timing {
                    activity: Activity::Step(position),
                    start,
                    duration: start.elapsed(),
                    bytes: plan.traffic_bytes(step),
                });
            }
        }
        workspace.buffers.interleave(plan, job.outputs, job.stacks);
        let copy = |id: &ListId| {
            let mut kept = List::default();
            kept.reset_like(&lists[id.index()]);
            kept.append(&lists[id.index()], budget).map(|()| kept)
        };
        let kept = plan
            .program()
            .list_states
            .iter()
            .map(copy)
            .collect::<Result<_, _>>()?;
        exchange(lists, job.lists);
        for (position, &id) in ids.iter().enumerate() {
            if let Some(first) = earlier_use(position) {
                let (earlier, later) = job.lists.split_at_mut(position);
                later[0].reset(plan.program().lists[id].columns);
                later[0].append(&earlier[first], budget)?;
            }
        }
        states.lists = kept;
        Ok(())
    }
}
