//! Runs a batch of unlike items with one launch for each kernel, however many items there are.
//!
//! Three buffers hold everything: the inputs, the workspace of outputs and scratch planes, and the constants.
//! Among the constants is a record for each item and kernel, with what would else be the kernel's arguments.

mod batch;
mod cohort;
mod constants;
mod inputs;
mod placement;
mod records;
mod results;

use std::{any::Any, sync::Arc, time::Instant};

use pixgraph_ir::{Stop, View};
use pixgraph_scheduler::{Activity, Carried, DeviceError, Home, Item, ItemError, Job, RerunItems};

use crate::{
    Gpu,
    binding::Binding,
    executable::DeviceExecutable,
    fault::{Fault, Result},
    layout::ALIGNMENT,
    memory::Buffer,
    profile,
    run::{MAX_PICTURES, Run, Terms},
    session::Session,
    transfer,
};
use batch::Batch;
use constants::BatchConstants;
use inputs::Inputs;
use placement::Placement;

/// A record counts places in 32 bits.
const MAX_ARENA_BYTES: u64 = (ALIGNMENT as u64) << 32;

/// Runs the items together if it can. Otherwise it runs each half in the same way, down to one item, which
/// runs alone and so has an error of its own. `first` is the position of the first in the caller's batch.
pub(crate) fn run(
    device: &Gpu,
    items: &mut [Item<'_, '_, '_>],
    first: usize,
) -> Result<(), ItemError> {
    if items.len() <= 1 || !have_one_axis(items) {
        return (first..)
            .map(Some)
            .zip(items)
            .try_for_each(|(position, item)| {
                item.run().map_err(|error| ItemError { position, error })
            });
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

/// A record has no room for a second batch axis. Items that take other branches may differ in having one.
fn have_one_axis(items: &[Item<'_, '_, '_>]) -> bool {
    items
        .iter()
        .all(|item| item.executable.plan().has_one_axis())
}

fn run_together(session: &Arc<Session>, items: &mut [Item<'_, '_, '_>]) -> Result<()> {
    let (start, bindings) = (Instant::now(), bindings_of(items));
    let (inputs, pictures) = Inputs::place(views_read(items, &bindings));
    let _shared = session.with_others();
    let mut job = Together::new(session, items, &bindings, &inputs, None)?;
    let upload = || transfer::upload(&job.run, &job.inputs, pictures);
    let began = tracing::info_span!("upload").in_scope(|| job.run.apart(upload))?;
    job.run.note(0, Activity::Upload, began, || inputs.bytes);
    job.compute()?;
    job.run.wait_if_timed()?;
    let began = (Instant::now(), None);
    let bytes = results::download(&job.run, &job.batch, &job.workspace, items)?;
    results::share_lists(&mut job.run, &job.batch, items)?;
    job.run.finish()?;
    job.run.note(0, Activity::Download, began, || bytes);
    job.report(items, start)
}

/// See [`Backend::resident_items`](pixgraph_scheduler::Backend::resident_items).
pub(crate) fn resident(device: Arc<Gpu>, views: &[View<'_>]) -> Result<RerunItems, DeviceError> {
    let (inputs, pictures) = Inputs::place(views.iter().copied());
    let (session, buffer) = device.work(|session| {
        let run = Run::new(session, Terms::default())?;
        let buffer = run.buffer(inputs.bytes)?;
        transfer::upload(&run, &buffer, pictures)?;
        Ok((session.clone(), buffer))
    })?;
    Ok(Box::new(move |items| {
        if items.is_empty() || !have_one_axis(items) {
            return items.iter_mut().try_for_each(Item::run);
        }
        let (start, bindings) = (Instant::now(), bindings_of(items));
        device.work(|_| {
            let mut job = Together::new(&session, items, &bindings, &inputs, Some(buffer.clone()))?;
            job.compute()?;
            results::share_lists(&mut job.run, &job.batch, items)?;
            job.run.finish()?;
            job.report(items, start)
        })
    }))
}

/// The views that some step reads. They come input by input, so that the pictures of neighbouring items lie
/// together, as a collective needs.
fn views_read<'i>(
    items: &[Item<'_, 'i, '_>],
    bindings: &[&Binding],
) -> impl Iterator<Item = View<'i>> {
    let inputs = items.iter().map(|item| item.inputs.len()).max();
    (0..inputs.unwrap_or(0)).flat_map(move |wanted| {
        let is_wanted =
            move |(home, _)| matches!(home, Home::Input { input, .. } if input == wanted);
        let readers = items.iter().zip(bindings);
        let readers = readers.filter(move |(_, binding)| binding.stored().any(is_wanted));
        readers.map(move |(item, _)| item.inputs[wanted])
    })
}

/// The binding of each item. It panics unless the item's data matches that.
fn bindings_of<'a>(items: &mut [Item<'a, '_, '_>]) -> Vec<&'a Binding> {
    let binding = |item: &mut Item<'a, '_, '_>| {
        let mut no_state = Carried::default();
        let job = Job::new(item.inputs, item.outputs, item.lists, &mut no_state);
        item.executable.plan().assert_matches(&job);
        let own = (item.executable as &dyn Any).downcast_ref::<DeviceExecutable>();
        &*own
            .expect("items are bound by the back end that runs them")
            .binding
    };
    items.iter_mut().map(binding).collect()
}

/// A batch with its buffers, of which the constants are filled.
struct Together<'a> {
    run: Run,
    batch: Batch<'a>,
    constants: Buffer,
    inputs: Buffer,
    workspace: Buffer,
}

impl<'a> Together<'a> {
    /// `uploaded` is the buffer of the inputs, if they have one already.
    fn new(
        session: &Arc<Session>,
        items: &[Item<'_, '_, '_>],
        bindings: &[&'a Binding],
        inputs: &Inputs,
        uploaded: Option<Buffer>,
    ) -> Result<Self> {
        let _span = tracing::info_span!("place").entered();
        let mut constants = BatchConstants::default();
        let input_start = |item: usize, input: usize| inputs.start(&items[item].inputs[input]);
        let Placement {
            buckets,
            workspace_bytes,
        } = Placement::new(bindings, &input_start, &mut constants);
        let pool = &session.pool;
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
        let terms = Terms {
            timed: items.iter().any(|item| item.profile.is_some()),
            budget: items[0].budget.renewed(),
            most_threads: items[0].most_threads,
            queue: items[0].residence.queue,
        };
        let mut run = Run::new(session, terms)?;
        let batch = Batch::new(&run, buckets, items, &mut constants)?;
        let has_room = total <= pool.budget_bytes / 8;
        let arena = |bytes| run.buffer(pool.round_up(bytes).filter(|_| has_room).unwrap_or(bytes));
        let inputs = uploaded.map_or_else(|| arena(inputs.bytes), Ok)?;
        let (workspace, constant_bytes) = (arena(workspace_bytes)?, constants.bytes);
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

    /// Ends the run that began at `start`, and adds its rows to the items' profiles.
    fn report(mut self, items: &mut [Item<'_, '_, '_>], start: Instant) -> Result<()> {
        for (item, row) in profile::completed(self.run.timings()?, start) {
            if let Some(rows) = &mut items[item].profile {
                rows.push(row);
            }
        }
        Ok(())
    }
}
