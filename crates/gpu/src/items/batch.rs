//! The launches of a batch of items, in the order in which they run.

use std::{ops::Range, sync::Arc};

use pixgraph_ir::PlaneId;
use pixgraph_scheduler::{Activity, Item};

use super::{
    cohort::{Cohort, cohorts},
    constants::BatchConstants,
    placement::{Arena, Bucket},
    records::SharedLaunch,
};
use crate::{
    codegen::{Form, node_list},
    fault::Result,
    memory::Buffer,
    run::{DevicePlane, Run},
};

/// A bucket's number, and the position of one of its steps.
type StepOf = (usize, usize);

enum Task {
    /// One kernel, for a step of each of some buckets.
    Group(SharedLaunch, Vec<StepOf>),
    /// A collective, for each cohort of one bucket in turn.
    Collective(StepOf),
}

pub(super) struct Batch<'a> {
    pub buckets: Vec<Bucket<'a>>,
    /// The cohorts of each bucket.
    pub cohorts: Vec<Vec<Cohort>>,
    tasks: Vec<Task>,
}

impl<'a> Batch<'a> {
    /// Orders the steps of all buckets, and adds their records to the constants.
    ///
    /// Templates often have kernels in common, and buckets whose next step has the same kernel share a launch.
    /// The bucket with the most steps left goes first, so that the others wait for it to reach their kernels.
    pub fn new(
        run: &Run,
        buckets: Vec<Bucket<'a>>,
        items: &[Item<'_, '_, '_>],
        constants: &mut BatchConstants<'a>,
    ) -> Result<Self> {
        let kernels =
            (buckets.iter()).map(|bucket| bucket.template.kernels(&run.session, Form::Items));
        let kernels = kernels.collect::<Result<Vec<_>>>()?;
        let kernel_of = |(number, step): StepOf| {
            let (bucket, kernel) = (&buckets[number], kernels[number].get(step)?.as_ref()?);
            let planes = &bucket.template.groups[step].as_ref()?.recipe.planes;
            let arenas: Vec<Arena> = planes.iter().map(|&plane| bucket.arena(plane)).collect();
            Some((kernel, arenas))
        };
        let (mut next, mut tasks) = (vec![0; buckets.len()], Vec::new());
        loop {
            let waiting = next.iter().copied().enumerate();
            let steps_left = |&(number, step): &StepOf| kernels[number].len() - step;
            let leader = waiting.clone().rev().max_by_key(steps_left);
            let Some(leader) = leader.filter(|leader| steps_left(leader) > 0) else {
                break;
            };
            let Some((kernel, arenas)) = kernel_of(leader) else {
                tasks.push(Task::Collective(leader));
                next[leader.0] += 1;
                continue;
            };
            let is_alike = |&other: &StepOf| {
                kernel_of(other)
                    .is_some_and(|other| Arc::ptr_eq(other.0, kernel) && other.1 == arenas)
            };
            let sharers: Vec<_> = waiting.filter(is_alike).collect();
            let steps: Vec<_> = sharers
                .iter()
                .map(|&(number, step)| (&buckets[number], step))
                .collect();
            let launch = SharedLaunch::new(kernel.clone(), arenas, &steps, constants)?;
            sharers.iter().for_each(|&(number, _)| next[number] += 1);
            tasks.push(Task::Group(launch, sharers));
        }
        Ok(Self {
            cohorts: buckets
                .iter()
                .map(|bucket| cohorts(bucket, items))
                .collect(),
            buckets,
            tasks,
        })
    }

    /// Runs every task, with a buffer for each [`Arena`].
    pub fn compute(&mut self, run: &mut Run, buffers: [&Buffer; 3]) -> Result<()> {
        for task in &self.tasks {
            let (number, position) = match task {
                Task::Group(_, sharers) => sharers[0],
                Task::Collective(step) => *step,
            };
            let bucket = &self.buckets[number];
            let (item, plan) = (bucket.members[0].0, &bucket.members[0].1.plan);
            let _span = tracing::info_span!(
                "launch",
                step = position,
                nodes = node_list(plan, &plan.steps()[position])
            )
            .entered();
            match task {
                Task::Group(launch, sharers) => {
                    let began = launch.start(run, buffers)?;
                    let traffic = |&(number, step): &StepOf| {
                        let bucket = &self.buckets[number];
                        traffic_bytes(bucket, 0..bucket.members.len(), step)
                    };
                    run.note(item, Activity::Step(position), began, || {
                        sharers.iter().map(traffic).sum()
                    });
                }
                Task::Collective(_) => {
                    for cohort in &mut self.cohorts[number] {
                        run_collective(run, buffers, bucket, cohort, position)?;
                    }
                }
            }
        }
        Ok(())
    }
}

fn run_collective(
    run: &mut Run,
    buffers: [&Buffer; 3],
    bucket: &Bucket<'_>,
    cohort: &mut Cohort,
    position: usize,
) -> Result<()> {
    let (item, binding) = bucket.members[cohort.members.start];
    let plane = |id: PlaneId| {
        let [start, picture_bytes] = bucket.place_of(cohort.members.start, id);
        DevicePlane {
            buffer: buffers[bucket.arena(id) as usize].clone(),
            start,
            picture_bytes,
            layout: *binding.layout(id),
            extent: binding.plan.program().planes[id].extent,
        }
    };
    run.budget = cohort.budget.clone();
    let step = (&*binding.plan, &binding.plan.steps()[position]);
    let began = cohort.lists.run(run, bucket.template, step, &plane)?;
    run.note(item, Activity::Step(position), began, || {
        traffic_bytes(bucket, cohort.members.clone(), position)
    });
    Ok(())
}

fn traffic_bytes(bucket: &Bucket<'_>, members: Range<usize>, step: usize) -> usize {
    let plans = bucket.members[members]
        .iter()
        .map(|(_, binding)| &binding.plan);
    plans
        .map(|plan| plan.traffic_bytes(&plan.steps()[step]))
        .sum()
}
