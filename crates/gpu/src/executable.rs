//! Runs a job: in one part if the device has room, and else in several.

use std::{
    ops::Range,
    sync::{Arc, Mutex},
    time::Instant,
};

use pixgraph_ir::{Budget, List, Stop, View, ViewMut};
use pixgraph_scheduler::{
    Carried, Compiled, DeviceError, Executable, Job, Plan, Rerun, Timing, Turn,
};

use crate::{
    binding::Binding,
    fault::{Fault, Result},
    lock, profile,
    run::{Run, Terms},
    session::Session,
    single::{Prepared, SingleRun},
    template::DeviceTemplate,
};

pub(crate) struct DeviceExecutable {
    pub binding: Arc<Binding>,
    prepared: Mutex<Option<Arc<Prepared>>>,
}

impl DeviceExecutable {
    fn new(binding: Binding) -> Self {
        let (binding, prepared) = (Arc::new(binding), Mutex::default());
        Self { binding, prepared }
    }

    /// The plan is prepared at its first run, and again if its session was lost.
    fn prepared(&self, session: &Arc<Session>, queue: Option<usize>) -> Result<Arc<Prepared>> {
        let mut prepared = lock(&self.prepared);
        match &*prepared {
            Some(prepared) if Arc::ptr_eq(&prepared.session, session) => Ok(prepared.clone()),
            _ => Ok(prepared
                .insert(Arc::new(Prepared::new(session, &self.binding, queue)?))
                .clone()),
        }
    }
}

impl Compiled for DeviceTemplate {
    fn bind(self: Arc<Self>, plan: Arc<Plan>) -> Result<Box<dyn Executable>, DeviceError> {
        Ok(Box::new(DeviceExecutable::new(Binding::new(self, plan))))
    }
}

impl Executable for DeviceExecutable {
    fn plan(&self) -> &Plan {
        &self.binding.plan
    }

    fn run(&self, mut job: Job<'_, '_, '_>) -> Result<(), DeviceError> {
        self.plan().assert_matches(&job);
        self.binding.template.device.work(|session| {
            let start = Instant::now();
            let prepared = self.prepared(session, job.residence.queue)?;
            let timings = match self.plan().program().has_state() {
                false => run_stateless(&prepared, &mut job)?,
                true => run_in_turn(&prepared, &mut job)?,
            };
            if let Some(rows) = job.profile {
                rows.extend(
                    profile::completed(timings, start)
                        .into_iter()
                        .map(|(_, row)| row),
                );
            }
            Ok(())
        })
    }

    fn resident_within<'a>(
        &'a self,
        inputs: &'a [View<'a>],
        mut carried: Carried,
        budget: Budget,
    ) -> Result<Rerun<'a>, DeviceError> {
        let (device, batch) = (&self.binding.template.device, self.binding.pictures);
        let mut single = device.work(|session| {
            let run = Run::new(
                session,
                Terms {
                    budget,
                    ..Terms::default()
                },
            )?;
            let mut single = SingleRun::new(run, self.prepared(session, None)?, batch, 0)?;
            single.upload(inputs, &[], 0..batch)?;
            Ok(single)
        })?;
        let mut lists = vec![List::default(); self.plan().program().list_outputs.len()];
        Ok(Box::new(move || {
            single.run.budget = Arc::new(single.run.budget.renewed());
            single.reset_lists(&mut lists);
            device.work(|_| {
                single.with_state(&mut carried, SingleRun::compute)?;
                single.download(&mut [], &mut lists, false)
            })
        }))
    }
}

/// A run of a job, with room for so many pictures.
fn begin(prepared: &Arc<Prepared>, job: &Job<'_, '_, '_>, at_once: usize) -> Result<SingleRun> {
    let terms = Terms {
        timed: job.profile.is_some(),
        budget: job.budget.renewed(),
        most_threads: job.most_threads,
        queue: job.residence.queue,
    };
    let run = Run::new(&prepared.session, terms)?;
    SingleRun::new(run, prepared.clone(), at_once, job.first_picture)
}

fn parts(batch: usize, at_once: usize) -> impl Iterator<Item = Range<usize>> {
    (0..batch)
        .step_by(at_once)
        .map(move |first| first..batch.min(first + at_once))
}

/// Uploads, computes and downloads each part of the batch.
fn run_parts(
    run: &mut SingleRun,
    inputs: &[View<'_>],
    outputs: &mut [ViewMut<'_>],
    lists: &mut [List],
    keeps_lists: bool,
) -> Result<()> {
    run.reset_lists(lists);
    for pictures in parts(run.plan().program().batch, run.capacity()) {
        run.upload(inputs, outputs, pictures)?;
        run.compute()?;
        run.download(outputs, lists, keeps_lists)?;
    }
    Ok(())
}

/// Runs a job with no state, and tries again if memory is short.
///
/// Other runs, other programs and a collective's own buffers all take memory that the plan cannot foresee. So a run
/// that finds too little waits to be alone, and then halves its parts until they fit. Smaller parts also help a run
/// that is over its caller's limit, since a collective works on all the pictures of a part at once.
fn run_stateless(
    prepared: &Arc<Prepared>,
    job: &mut Job<'_, '_, '_>,
) -> Result<Vec<(usize, Timing)>> {
    let mut attempt = |at_once| {
        let mut single = begin(prepared, job, at_once)?;
        run_parts(
            &mut single,
            job.inputs,
            job.outputs,
            job.lists,
            job.residence.keeps_lists,
        )?;
        single.download_stacks(job.stacks, job.residence.keeps_tensors)?;
        single.run.timings()
    };
    let mut at_once = prepared.pictures_at_once();
    let shared = prepared.session.with_others();
    match attempt(at_once) {
        Err(Fault::Memory(_)) => drop(shared),
        Err(Fault::Stopped(Stop::OverLimit { .. })) if at_once > 1 && prepared.can_be_cut() => {
            at_once = at_once.div_ceil(2);
            drop(shared);
        }
        other => return other,
    }
    let _alone = prepared.session.alone();
    loop {
        match attempt(at_once) {
            Err(Fault::Memory(_) | Fault::Stopped(Stop::OverLimit { .. }))
                if at_once > 1 && prepared.can_be_cut() =>
            {
                at_once = at_once.div_ceil(2)
            }
            other => return other,
        }
    }
}

/// Runs a job with state. It never waits for memory: the runs that hold some may be waiting for their turns,
/// after this one.
fn run_in_turn(
    prepared: &Arc<Prepared>,
    job: &mut Job<'_, '_, '_>,
) -> Result<Vec<(usize, Timing)>> {
    let (batch, at_once) = (prepared.binding.pictures, prepared.pictures_at_once());
    let mut single = begin(prepared, job, at_once)?;
    let (inputs, outputs, lists) = (job.inputs, &mut *job.outputs, &mut *job.lists);
    let keeps_lists = job.residence.keeps_lists;
    if at_once < batch {
        take_turn(job.turn, |carried| {
            single.with_state(carried, |single| {
                run_parts(single, inputs, outputs, lists, keeps_lists)
            })
        })?;
    } else {
        single.reset_lists(lists);
        single.upload(inputs, outputs, 0..batch)?;
        take_turn(job.turn, |carried| {
            single.with_state(carried, |single| {
                single.compute()?;
                single.download(&mut [], lists, keeps_lists)
            })
        })?;
        // The next frame need not wait for the tensors. But the state has advanced, so nothing may stop the run now.
        single.run.budget = Arc::default();
        single.download(outputs, &mut [], keeps_lists)?;
        single.download_stacks(job.stacks, job.residence.keeps_tensors)?;
    }
    single.run.timings()
}

fn take_turn(
    turn: &mut dyn Turn,
    mut compute: impl FnMut(&mut Carried) -> Result<()>,
) -> Result<()> {
    let mut fault = None;
    let taken = turn.take(&mut |carried| {
        compute(carried).map_err(|cause| {
            // The turn only needs to know that the run failed; the caller gets the fault itself.
            fault = Some(cause);
            DeviceError::Unavailable("an earlier frame failed".to_owned())
        })
    });
    taken.map_err(|error| fault.unwrap_or(Fault::Passed(error)))
}
