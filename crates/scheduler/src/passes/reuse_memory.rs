//! Gives each plane a home. Intermediates whose lives don't overlap share a buffer.
//!
//! A buffer is free once the last step that reads it has ended, so no step writes what it reads.

use std::collections::BTreeSet;

use foldhash::HashMap;
use pixgraph_ir::{BatchAxis, Id, IdVec, PlaneId, Source};

use super::Context;
use crate::{BufferId, Home, Plan};

pub(super) fn run(plan: &mut Plan, _: &Context<'_>) {
    let mut homes = fixed_homes(plan);
    let reads: Vec<_> = plan
        .schedule
        .steps
        .iter()
        .map(|step| plan.reads(step))
        .collect();
    let mut last_read = plan.program.planes.map(|_| None);
    for (position, planes) in reads.iter().enumerate() {
        planes.iter().for_each(|&p| last_read[p] = Some(position));
    }
    let mut pool = Pool::default();
    for (position, step) in plan.schedule.steps.iter().enumerate() {
        for &plane in plan.computes(step) {
            if last_read[plane].is_some() {
                homes[plane] =
                    Home::Scratch(pool.take(plan.stored_bytes(plane), plan.batch_axis(step)));
            } else if homes[plane] == Home::Unused {
                homes[plane] = Home::Fused;
            }
        }
        for &plane in &reads[position] {
            if let (Home::Scratch(buffer), true) =
                (homes[plane], last_read[plane] == Some(position))
            {
                pool.free
                    .entry(pool.axes[buffer])
                    .or_default()
                    .insert((pool.sizes[buffer], buffer));
            }
        }
    }
    plan.schedule_mut().homes = homes;
    plan.schedule_mut().buffer_axes = pool.axes;
    plan.buffers = pool.sizes;
}

/// The size of each buffer, for a plan that has its homes.
pub(super) fn buffer_sizes(plan: &Plan) -> IdVec<BufferId, usize> {
    let mut sizes = Vec::new();
    for (plane, &home) in plan.schedule.homes.iter() {
        if let Home::Scratch(buffer) = home {
            sizes.resize(sizes.len().max(buffer.index() + 1), 0);
            sizes[buffer.index()] = sizes[buffer.index()].max(plan.stored_bytes(plane));
        }
    }
    sizes.into_iter().collect()
}

/// The homes that the program itself decides.
fn fixed_homes(plan: &Plan) -> IdVec<PlaneId, Home> {
    let program = &plan.program;
    let mut homes = program.planes.map(|plane| match plane.source {
        Source::Input { input, channel } => Home::Input { input, channel },
        Source::Table(table) => Home::Table(table),
        Source::State(state) => Home::State(state),
        Source::Stage(_) | Source::Collective(_) => Home::Unused,
    });
    for (output, definition) in program.outputs.iter().enumerate() {
        for (channel, &plane) in definition.planes.iter().enumerate() {
            homes[plane] = Home::Output { output, channel };
        }
    }
    for (id, state) in program.states.iter() {
        homes[state.next] = Home::NextState(id);
    }
    homes
}

#[derive(Default)]
struct Pool {
    sizes: IdVec<BufferId, usize>,
    axes: IdVec<BufferId, BatchAxis>,
    /// Planes of two axes share no buffer, since their sizes cannot be compared before the run.
    free: HashMap<BatchAxis, BTreeSet<(usize, BufferId)>>,
}

impl Pool {
    /// The smallest free buffer that is large enough; else the largest, grown; else a new one.
    fn take(&mut self, bytes: usize, axis: BatchAxis) -> BufferId {
        let free = self.free.entry(axis).or_default();
        let fitting = free.range((bytes, Id::from_index(0))..).next();
        let Some(&(size, buffer)) = fitting.or(free.last()) else {
            self.axes.push(axis);
            return self.sizes.push(bytes);
        };
        free.remove(&(size, buffer));
        self.sizes[buffer] = size.max(bytes);
        buffer
    }
}
