//! Finds groups that treat every channel alike.
//!
//! Such a group runs the stages of its first channel straight over interleaved rows, as if a pixel were
//! several lanes wide. That saves splitting the channels and joining them again.

use std::collections::{BTreeMap, BTreeSet};

use pixgraph_ir::{Axis, Body, Instr, PlaneId, Program, Source};
use pixgraph_scheduler::Home;

use super::Compiler;
use crate::lanes::is_paired;

/// A filter along a row has weights for each lane. Longer ones would crowd the cache with a copy for
/// every channel.
const MOST_TAPS_ALONG_A_ROW: usize = 2;

/// For each channel of a group, the channel of an input that it reads.
pub(super) type Order = [usize; 4];

pub(super) const IN_ORDER: Order = [0, 1, 2, 3];

pub(super) struct Alike {
    pub channels: usize,
    /// Those of the first channel, each after those that it reads.
    pub stages: Vec<PlaneId>,
    /// For each input plane that those stages read.
    pub orders: BTreeMap<PlaneId, Order>,
}

/// The group as one channel, if all that it stores are interleaved outputs, made alike from interleaved
/// inputs with as many channels.
pub(super) fn find(group: &[PlaneId], cx: &Compiler<'_>) -> Option<Alike> {
    let program = cx.program;
    let mut outputs = BTreeSet::new();
    for &stage in group {
        match cx.plan.home(stage) {
            Home::Fused => {}
            Home::Output { output, .. } if !program.outputs[output].is_apart() => {
                _ = outputs.insert(output)
            }
            _ => return None,
        }
    }
    let mut pending: Vec<_> = (outputs.iter())
        .map(|&output| program.outputs[output].planes.clone())
        .collect();
    let channels = Some(pending.first()?.len()).filter(|&count| count > 1 && cx.packed_inputs)?;
    let mut alike = Alike {
        channels,
        stages: Vec::new(),
        orders: BTreeMap::new(),
    };
    // A bundle is a plane of the first channel, and then its counterparts in the others.
    let mut bundles = BTreeMap::new();
    while let Some(bundle) = pending.pop() {
        let first = bundle[0];
        match bundles.insert(first, bundle.clone()) {
            _ if bundle.len() != channels => return None,
            Some(known) if known == bundle => {}
            Some(_) => return None,
            None if bundle.iter().all(|plane| group.contains(plane)) => {
                pending.extend(sources(&bundle, cx)?);
                alike.stages.push(first);
            }
            None => _ = alike.orders.insert(first, order(&bundle, program)?),
        }
    }
    alike.stages.sort_unstable();
    Some(alike)
}

/// The bundle that each read of these stages takes, if the stages differ only in the planes that they read.
fn sources(stages: &[PlaneId], cx: &Compiler<'_>) -> Option<Vec<Vec<PlaneId>>> {
    let program = cx.program;
    let first = &program.planes[stages[0]];
    let model = first.body()?;
    let mut sources = vec![Vec::new(); model.instrs.len()];
    for plane in stages.iter().map(|&stage| &program.planes[stage]) {
        let body = plane.body()?;
        if (plane.extent, plane.element, &body.types) != (first.extent, first.element, &model.types)
        {
            return None;
        }
        let both = body.instrs.values().iter().zip(model.instrs.values());
        for ((&(mut instr), model), sources) in both.zip(&mut sources) {
            if let Some((read, model)) = instr.read_mut().zip(model.read()) {
                sources.push(std::mem::replace(&mut read.plane, model.plane));
            }
            if instr != *model || !suits_lanes(model, body, cx) {
                return None;
            }
        }
    }
    sources.retain(|planes| !planes.is_empty());
    Some(sources)
}

/// Whether an instruction is as quick on interleaved rows as on split ones.
fn suits_lanes(instr: &Instr, body: &Body, cx: &Compiler<'_>) -> bool {
    let program = cx.program;
    match instr {
        // On split channels, one load gives a loop both pixels of a pair.
        Instr::Read(read) => body.sole_read().is_some() || !is_paired(read, program),
        Instr::Gather(gather) => matches!(program.planes[gather.plane].source, Source::Table(_)),
        Instr::Taps(taps) if taps.axis == Axis::X => {
            cx.guards.ask(program, taps.weights, |program, taps| {
                program.taps[taps].count <= MOST_TAPS_ALONG_A_ROW
            })
        }
        _ => true,
    }
}

/// Which channels these planes are, if they belong to one input that has as many.
fn order(planes: &[PlaneId], program: &Program) -> Option<Order> {
    let (mut order, mut owner) = (IN_ORDER, None);
    for (slot, &plane) in order.iter_mut().zip(planes) {
        let Source::Input { input, channel } = program.planes[plane].source else {
            return None;
        };
        if *owner.get_or_insert(input) != input
            || program.inputs[input].interleaved() != planes.len()
        {
            return None;
        }
        *slot = channel;
    }
    Some(order)
}
