//! Turns the signature of a run into a plan that is ready to run, and keeps what it has compiled on the way.

mod cache;
mod empty;
mod templates;

use std::{
    sync::{
        Arc, Mutex,
        atomic::{AtomicU64, Ordering},
    },
    time::{Duration, Instant},
};

use cache::Cache;
use empty::EmptyBatch;
use pixgraph_cpu::FloatMode;
use pixgraph_graph::{GraphError, Lowered, Request, catalogue, lower, lower_to_run};
use pixgraph_ir::Program;
use pixgraph_scheduler::{Draft, Executable, Plan, Target, schedule};
use templates::Templates;

use crate::{
    Device, Error, Graph, Options, Profile,
    auto::Gpus,
    backends::Opened,
    lock,
    prepared::{Prepared, Slot},
    signature::Signature,
    state_layout::StateLayout,
};

pub(crate) struct Planner {
    pub graph: Graph,
    pub options: Options,
    /// The device that the options name: for `auto`, the CPU.
    pub opened: Opened,
    /// Tells the states of one pipeline from those of another.
    id: u64,
    /// For `auto`, the other choices.
    gpus: Option<Gpus>,
    templates: Templates,
    plans: Cache<Prepared>,
}

impl Planner {
    pub fn new(graph: Graph, options: Options, opened: Opened) -> Self {
        static COUNT: AtomicU64 = AtomicU64::new(0);
        Self {
            id: COUNT.fetch_add(1, Ordering::Relaxed),
            gpus: (options.device == Device::Auto).then(Gpus::default),
            templates: Templates::new(catalogue::has_branches(&graph)),
            plans: Cache::new(),
            graph,
            options,
            opened,
        }
    }

    /// Its own back end, and that of each template. Some may come more than once.
    pub fn backends(&self) -> Vec<Opened> {
        let mut all = self.templates.owners();
        all.push(self.opened.clone());
        all
    }

    /// The plan for a run. If the run continues a state, `origin` is the plan that began that state.
    pub fn prepare(
        &self,
        signature: &Signature,
        origin: Option<&Prepared>,
        profile: Option<&mut Profile>,
    ) -> Result<Arc<Prepared>, Error> {
        // Weights and tables are worked out on this thread.
        let _floats = FloatMode::standard();
        let matches = |prepared: &Prepared| {
            prepared.first_run == origin.is_none()
                && origin.is_none_or(|origin| origin.opened.is_same(&prepared.opened))
                && prepared.signature == *signature
                && (origin.is_some() || !self.has_lost_gpu(prepared))
        };
        if let Some(prepared) = self.plans.find(matches) {
            if let Some(profile) = profile {
                profile.add_preparation(Duration::ZERO, Duration::ZERO);
            }
            return Ok(prepared);
        }
        let (_span, began) = (tracing::info_span!("prepare").entered(), Instant::now());
        let lowered = self.lower(signature, origin.is_none())?;
        let (first_run, fixed) = (
            origin.is_none(),
            origin.map(|it| &it.opened).or(signature.gpu.as_ref()),
        );
        let prepared = match (fixed, self.sooner_gpu(signature, &lowered.program, 1)) {
            (Some(opened), _) => self.prepare_on(opened, signature, lowered, first_run, None),
            (None, None) => self.prepare_on(&self.opened, signature, lowered, true, None),
            // The caller asked for no GPU, so one that cannot do the job is no error.
            (None, Some(gpu)) => (self.prepare_on(gpu, signature, lowered.clone(), true, None))
                .or_else(|_| self.prepare_on(&self.opened, signature, lowered, true, None)),
        }?;
        if let Some(profile) = profile {
            profile.add_preparation(began.elapsed(), prepared.plan_time);
        }
        Ok(self.plans.insert(prepared))
    }

    /// The plan for one item of a batch. It is not cached, since a batch would push out every other plan.
    ///
    /// The threads that bind a batch share `compiling`, so that only one of them makes each template.
    pub fn prepare_item(
        &self,
        signature: &Signature,
        opened: &Opened,
        compiling: &Mutex<()>,
    ) -> Result<Prepared, Error> {
        let lowered = self.lower(signature, true)?;
        self.prepare_on(opened, signature, lowered, true, Some(compiling))
    }

    /// Lowers a first run with the branches that it does not take too, and reports on each node.
    pub fn lower_every_branch(&self, signature: &Signature) -> Result<Lowered, Error> {
        self.lower_by(lower, signature, true)
    }

    /// Lowers only the branches that the run takes.
    pub fn lower(&self, signature: &Signature, first_run: bool) -> Result<Lowered, Error> {
        self.lower_by(lower_to_run, signature, first_run)
    }

    fn lower_by(
        &self,
        lower: fn(&Graph, &Request) -> Result<Lowered, GraphError>,
        signature: &Signature,
        first_run: bool,
    ) -> Result<Lowered, Error> {
        let graph = &self.graph;
        let names = graph.param_values().map(|(name, _)| name.to_owned());
        let params: Vec<_> = names.zip(signature.params.iter().cloned()).collect();
        let outputs = graph.outputs().zip(&signature.wanted);
        let outputs = outputs.filter(|&(_, &wanted)| wanted);
        let outputs: Vec<_> = outputs.map(|(name, _)| name.to_owned()).collect();
        let mut inputs = signature.inputs.clone();
        if empty::is_empty_batch(&inputs) {
            inputs
                .iter_mut()
                .for_each(|input| *input = empty::stand_in(*input));
        }
        let request = Request {
            inputs: &inputs,
            params: &params,
            outputs: Some(&outputs),
            key: signature.key.unwrap_or_default(),
            first_run,
        };
        Ok(lower(graph, &request)?)
    }

    /// For `auto`, a GPU that would finish runs of so many items before the CPU.
    pub fn sooner_gpu(
        &self,
        signature: &Signature,
        program: &Program,
        items: usize,
    ) -> Option<&Opened> {
        let gpus = self
            .gpus
            .as_ref()
            .filter(|_| signature.gpu.is_none() && !empty::is_empty_batch(&signature.inputs));
        gpus?.sooner(program, items, &self.options)
    }

    /// Whether `auto` chose a GPU for a plan, and this is a forked child, which must plan again for the CPU.
    fn has_lost_gpu(&self, prepared: &Prepared) -> bool {
        self.gpus.is_some()
            && prepared.signature.gpu.is_none()
            && prepared.opened.is_gpu()
            && pixgraph_opencl::claim_process().is_err()
    }

    /// A plan with no template and no kernels.
    pub fn schedule(&self, opened: &Opened, program: Program) -> Result<Plan, Error> {
        let target = Target {
            cost_model: opened.backend.cost_model(),
            fusion: self.options.fusion,
        };
        let plan = schedule(program, &target);
        self.check_memory(&plan).map(|()| plan)
    }

    fn check_memory(&self, plan: &Plan) -> Result<(), Error> {
        match (memory_bytes(plan), self.options.max_memory_bytes) {
            (needed, limit) if needed > limit => Err(Error::MemoryLimit { needed, limit }),
            _ => Ok(()),
        }
    }

    /// Binds a program to a template, which is compiled first if none suits it. It also gives the time spent compiling.
    fn bind(
        &self,
        opened: &Opened,
        program: Program,
        compiling: Option<&Mutex<()>>,
    ) -> Result<(Box<dyn Executable>, Duration), Error> {
        let (templates, mut turn) = (&self.templates, None);
        let mut found = templates.plan(opened, program);
        if let Some(compiling) = compiling {
            // Another thread may make the template while this one waits.
            found = found.or_else(|program| {
                turn = Some(lock(compiling));
                templates.plan(opened, *program)
            });
        }
        let (template, plan, plan_time) = match found {
            Ok((template, plan)) => (template, plan, Duration::ZERO),
            Err(program) => {
                let began = Instant::now();
                let draft = Draft::new(*program, &*opened.backend, self.options.fusion);
                self.check_memory(draft.plan())?;
                let (template, plan) = draft.compile(&*opened.backend)?;
                (templates.insert(opened, template), plan, began.elapsed())
            }
        };
        drop(turn);
        self.check_memory(&plan)?;
        Ok((template.bind(Arc::new(plan))?, plan_time))
    }

    fn prepare_on(
        &self,
        opened: &Opened,
        signature: &Signature,
        lowered: Lowered,
        first_run: bool,
        compiling: Option<&Mutex<()>>,
    ) -> Result<Prepared, Error> {
        let state_layout =
            StateLayout::new(self.id, &self.graph, &signature.inputs, &lowered.program);
        let is_empty = empty::is_empty_batch(&signature.inputs);
        let (executable, plan_time) = match is_empty {
            true => (
                Box::new(EmptyBatch(Arc::new(
                    self.schedule(opened, lowered.program)?,
                ))) as _,
                Duration::ZERO,
            ),
            false => self.bind(opened, lowered.program, compiling)?,
        };
        let positions = (0..signature.wanted.len()).filter(|&at| signature.wanted[at]);
        let outputs = positions
            .zip(lowered.outputs)
            .map(|(position, output)| Slot {
                name: output.name.into(),
                position,
                slot: if is_empty {
                    empty::emptied(output.slot)
                } else {
                    output.slot
                },
            });
        Ok(Prepared {
            signature: signature.clone(),
            first_run,
            opened: opened.clone(),
            limit_bytes: self.options.max_memory_bytes,
            planned_bytes: memory_bytes(executable.plan()),
            is_empty,
            plan_time,
            executable,
            outputs: outputs.collect(),
            state_layout,
            most_threads: self.options.most_threads(),
        })
    }
}

/// What a run takes beside its inputs and its lists. A state is held twice: as it was, and as it will be.
fn memory_bytes(plan: &Plan) -> u64 {
    let program = plan.program();
    let outputs = (program.outputs.iter()).flat_map(|output| output.planes.iter().copied());
    let states = (program.states.values().iter()).flat_map(|state| [state.next; 2]);
    // Many channels are written apart, and then interleaved.
    let bands = (program.outputs.iter()).filter(|output| output.is_apart() && !output.planar);
    let stored = (outputs
        .chain(states)
        .chain(bands.flat_map(|output| output.planes.iter().copied())))
    .map(|plane| plan.stored_bytes(plane));
    stored.fold(plan.scratch_bytes(), usize::saturating_add) as u64
}
