//! Runs a job: in one part if the device has room, and else in several.

use std::{
    ops::Range,
    sync::{Arc, Mutex, PoisonError},
};

use pixgraph_ir::{Budget, List, Stop, View, ViewMut};
use pixgraph_scheduler::{Carried, DeviceError, Executable, Job, Plan, Rerun, Turn};

use crate::{
    backend::Device,
    fault::{Fault, Result},
    lock,
    prepared::Prepared,
    profile::Profile,
    run::Run,
    session::Session,
};

pub(crate) struct DeviceExecutable {
    device: Arc<Device>,
    plan: Arc<Plan>,
    prepared: Mutex<Arc<Prepared>>,
}

impl DeviceExecutable {
    pub fn new(device: Arc<Device>, session: &Arc<Session>, plan: Arc<Plan>) -> Result<Self> {
        let prepared = Mutex::new(Arc::new(Prepared::new(session, plan.clone())?));
        Ok(Self {
            device,
            plan,
            prepared,
        })
    }

    /// The plan is prepared again if its session was lost.
    fn prepared(&self, session: &Arc<Session>) -> Result<Arc<Prepared>> {
        let mut prepared = lock(&self.prepared);
        if !Arc::ptr_eq(&prepared.session, session) {
            *prepared = Arc::new(Prepared::new(session, self.plan.clone())?);
        }
        Ok(prepared.clone())
    }
}

impl Executable for DeviceExecutable {
    fn plan(&self) -> &Plan {
        &self.plan
    }

    fn run(&self, mut job: Job<'_, '_, '_>) -> Result<(), DeviceError> {
        self.plan.assert_matches(&job);
        self.device.work(|session| {
            let mut profile = job.profile.is_some().then(Profile::begin);
            let prepared = self.prepared(session)?;
            match prepared.states.is_empty() {
                true => run_stateless(&prepared, &mut job, &mut profile)?,
                false => run_in_turn(&prepared, &mut job, &mut profile)?,
            }
            if let Some((rows, profile)) = job.profile.zip(profile) {
                rows.extend(profile.finish());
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
        let mut run = self.device.work(|session| {
            let batch = self.plan.program().batch;
            let mut run = Run::new(self.prepared(session)?, batch, false, budget)?;
            run.upload(inputs, 0..batch)?;
            Ok(run)
        })?;
        Ok(Box::new(move || {
            run.budget = Arc::new(run.budget.renewed());
            self.device
                .work(|_| run.with_state(&mut carried, Run::compute))
        }))
    }
}

fn parts(batch: usize, at_once: usize) -> impl Iterator<Item = Range<usize>> {
    (0..batch)
        .step_by(at_once)
        .map(move |first| first..batch.min(first + at_once))
}

/// Uploads, computes and downloads each part of the batch.
fn run_parts(
    run: &mut Run,
    inputs: &[View<'_>],
    outputs: &mut [ViewMut<'_>],
    lists: &mut [List],
) -> Result<()> {
    run.reset_lists(lists);
    for pictures in parts(run.plan().program().batch, run.capacity()) {
        run.upload(inputs, pictures)?;
        run.compute()?;
        run.download(outputs, lists)?;
    }
    Ok(())
}

/// Other runs, other programs and a collective's own buffers all take memory that the plan cannot
/// foresee. A run that finds too little waits to be alone, and then tries ever smaller parts. So does
/// one that is over its limit, since a collective here works on all the pictures of a part at once.
fn run_stateless(
    prepared: &Arc<Prepared>,
    job: &mut Job<'_, '_, '_>,
    profile: &mut Option<Profile>,
) -> Result<()> {
    let mut attempt = |at_once| {
        let mut run = Run::new(
            prepared.clone(),
            at_once,
            profile.is_some(),
            job.budget.renewed(),
        )?;
        run.most_threads = job.most_threads;
        run_parts(&mut run, job.inputs, job.outputs, job.lists)?;
        run.report(profile)
    };
    let (company, mut at_once) = (&prepared.session.company, prepared.pictures_at_once());
    let shared = company.read().unwrap_or_else(PoisonError::into_inner);
    match attempt(at_once) {
        Err(Fault::Memory(_)) => drop(shared),
        Err(Fault::Stopped(Stop::OverLimit { .. })) if at_once > 1 => {
            at_once = at_once.div_ceil(2);
            drop(shared);
        }
        other => return other,
    }
    let _alone = company.write().unwrap_or_else(PoisonError::into_inner);
    loop {
        match attempt(at_once) {
            Err(Fault::Memory(_) | Fault::Stopped(Stop::OverLimit { .. })) if at_once > 1 => {
                at_once = at_once.div_ceil(2)
            }
            other => return other,
        }
    }
}

/// It never waits for memory: the runs that hold some may be waiting for their turns, after this one.
fn run_in_turn(
    prepared: &Arc<Prepared>,
    job: &mut Job<'_, '_, '_>,
    profile: &mut Option<Profile>,
) -> Result<()> {
    let (batch, at_once) = (prepared.plan.program().batch, prepared.pictures_at_once());
    let mut run = Run::new(
        prepared.clone(),
        at_once,
        profile.is_some(),
        job.budget.renewed(),
    )?;
    run.most_threads = job.most_threads;
    let (inputs, outputs, lists) = (job.inputs, &mut *job.outputs, &mut *job.lists);
    if at_once < batch {
        take_turn(job.turn, |carried| {
            run.with_state(carried, |run| run_parts(run, inputs, outputs, lists))
        })?;
    } else {
        run.reset_lists(lists);
        run.upload(inputs, 0..batch)?;
        take_turn(job.turn, |carried| run.with_state(carried, Run::compute))?;
        run.download(outputs, lists)?;
    }
    run.report(profile)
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
