//! Runs a batch of unlike items with one launch for each kernel, however many items there are.
//!
//! Three buffers hold everything: the inputs, the workspace of outputs and scratch planes, and the constants.
//! Among the constants is a record for each item and kernel, with what would else be the kernel's arguments.

mod batch;
mod cohort;
mod inputs;
mod placement;
mod records;
mod results;

use std::{
    any::Any,
    sync::{Arc, PoisonError},
    time::Instant,
};

use pixgraph_ir::{Budget, Stop, View};
use pixgraph_scheduler::{
    Activity, Carried, DeviceError, Executable, Home, Item, ItemError, Job, RerunItems,
};

use crate::{
    backend::Device,
    binding::Binding,
    constants::Constants,
    executable::DeviceExecutable,
    fault::{Fault, Result},
    layout::ALIGNMENT,
    pool::Buffer,
    profile,
    run::{MAX_PICTURES, Run},
    session::Session,
};
use batch::Batch;
use inputs::Inputs;
use placement::Placement;

/// A record counts places in 32 bits.
const MAX_ARENA_BYTES: u64 = (ALIGNMENT as u64) << 32;

/// Runs the items together if it can. Otherwise it runs each half in the same way, down to one item, which
/// runs alone and so has an error of its own. `first` is the position of the first in the caller's batch.
pub(crate) fn run(
    device: &Device,
    items: &mut [Item<'_, '_, '_>],
    first: usize,
) -> Result<(), ItemError> {
    if items.len() <= 1 {
        let position = Some(first);
        let done = items.iter_mut().try_for_each(Item::run);
        return done.map_err(|error| ItemError { position, error });
    }
    let are_done = device.work(|session| match run_together(session, items) {
        Ok(()) => Ok(true),
        Err(
            Fault::Memory(_)
            | Fault::Refused(_)
            | Fault::Stopped(Stop::OverLimit { .. } | Stop::NoMemory(_)),
        ) => Ok(false),
        Err(fault) => Err(fault),
    });
    if are_done.map_err(|error| ItemError {
        position: None,
        error,
    })? {
        return Ok(());
    }
    let (earlier, later) = items.split_at_mut(items.len() / 2);
    run(device, earlier, first)?;
    run(device, later, first + earlier.len())
}

fn run_together(session: &Arc<Session>, items: &mut [Item<'_, '_, '_>]) -> Result<()> {
    let start = Instant::now();
    for item in &mut *items {
        let mut no_state = Carried::default();
        let job = Job::new(item.inputs, item.outputs, item.lists, &mut no_state);
        item.executable.plan().assert_matches(&job);
    }
    let bindings: Vec<_> = items
        .iter()
        .map(|item| binding_of(item.executable))
        .collect();
    // Each item's limit allows for its own scratch planes, and here all hold theirs at once.
    let budget = items[0].budget.renewed();
    for binding in &bindings[1..] {
        budget.take(binding.plan.scratch_bytes())?;
    }
    let views: Vec<_> = items.iter().map(|item| item.inputs).collect();
    let mut inputs = Inputs::place(&views, |item, wanted| {
        let mut stored = bindings[item].stored();
        stored.any(|(home, _)| matches!(home, Home::Input { input, .. } if input == wanted))
    });

    let _company = session
        .company
        .read()
        .unwrap_or_else(PoisonError::into_inner);
    let timed = items.iter().any(|item| item.profile.is_some());
    let run = Run::new(session, timed, budget, items[0].most_threads)?;
    let mut job = Together::new(run, &bindings, &inputs, None, |item| {
        items[item].budget.renewed()
    })?;
    let began = (Instant::now(), None);
    inputs.upload(&job.run, &job.inputs)?;
    job.run.note(0, Activity::Upload, began, || inputs.bytes);
    job.compute()?;
    let began = (Instant::now(), None);
    let bytes = results::download(&job.run, &job.batch, &job.workspace, items)?;
    results::share_lists(&job.batch, items)?;
    job.run.note(0, Activity::Download, began, || bytes);
    for (item, row) in profile::completed(job.run.timings()?, start) {
        items[item]
            .profile
            .iter_mut()
            .for_each(|rows| rows.push(row));
    }
    Ok(())
}

/// See [`Backend::resident_items`](pixgraph_scheduler::Backend::resident_items).
pub(crate) fn resident<'a>(
    device: &'a Device,
    views: &'a [&'a [View<'a>]],
) -> Result<RerunItems<'a>, DeviceError> {
    let mut inputs = Inputs::place(views, |_, _| true);
    let new_run = |session: &Arc<Session>| Run::new(session, false, Budget::default(), usize::MAX);
    let (session, buffer) = device.work(|session| {
        let run = new_run(session)?;
        let buffer = run.buffer(inputs.bytes)?;
        inputs.upload(&run, &buffer)?;
        Ok((session.clone(), buffer))
    })?;
    Ok(Box::new(move |executables| {
        assert_eq!(executables.len(), views.len());
        let bindings: Vec<_> = executables.iter().map(|&each| binding_of(each)).collect();
        device.work(|_| {
            let (run, uploaded) = (new_run(&session)?, Some(buffer.clone()));
            Together::new(run, &bindings, &inputs, uploaded, |_| Budget::default())?.compute()
        })
    }))
}

fn binding_of(executable: &dyn Executable) -> &Binding {
    let own = (executable as &dyn Any).downcast_ref::<DeviceExecutable>();
    &own.expect("items are bound by the back end that runs them")
        .binding
}

/// A batch with its buffers, of which the constants are filled.
struct Together<'a> {
    /// First, so that dropping it waits for the device before any buffer goes back to the pool.
    run: Run,
    batch: Batch<'a>,
    constants: Buffer,
    inputs: Buffer,
    workspace: Buffer,
}

impl<'a> Together<'a> {
    /// `uploaded` is the buffer of the inputs, if they have one already.
    fn new(
        mut run: Run,
        bindings: &[&'a Binding],
        inputs: &Inputs<'_>,
        uploaded: Option<Buffer>,
        budget_of: impl Fn(usize) -> Budget,
    ) -> Result<Self> {
        let _span = tracing::info_span!("place").entered();
        let mut constants = Constants::default();
        let Placement {
            buckets,
            workspace_bytes,
        } = Placement::new(bindings, inputs, &mut constants);
        let pool = &run.session.pool;
        let cost_of = |bytes: usize| {
            pool.cost_of(bytes)
                .filter(|_| (bytes as u64) < MAX_ARENA_BYTES)
        };
        let total = (cost_of(inputs.bytes).zip(cost_of(workspace_bytes)))
            .map(|(inputs, workspace)| inputs.saturating_add(workspace))
            .filter(|&total| total <= pool.budget_bytes)
            .filter(|_| {
                bindings
                    .iter()
                    .all(|binding| binding.pictures <= MAX_PICTURES)
            })
            .ok_or_else(|| Fault::Memory("the items do not fit together".to_owned()))?;
        let batch = Batch::new(&run, buckets, budget_of, &mut constants)?;
        // No two batches have the same size. Where there is room, they round it up far enough to reuse buffers.
        let has_room = total <= pool.budget_bytes / 8;
        let arena = |bytes: usize| match has_room && cost_of(2 * bytes).is_some() {
            true => run.buffer(bytes.next_power_of_two()),
            false => run.buffer(bytes),
        };
        let inputs = uploaded.map_or_else(|| arena(inputs.bytes), Ok)?;
        let (workspace, constant_bytes) = (arena(workspace_bytes)?, constants.bytes());
        let (on_device, began) = (arena(constant_bytes)?, (Instant::now(), None));
        constants.upload(&run, &on_device)?;
        run.note(0, Activity::Upload, began, || constant_bytes);
        Ok(Self {
            run,
            batch,
            constants: on_device,
            inputs,
            workspace,
        })
    }

    fn compute(&mut self) -> Result<()> {
        let buffers = [&self.constants, &self.inputs, &self.workspace];
        self.batch.compute(&mut self.run, buffers)
    }
}
