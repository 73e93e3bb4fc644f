//! The fast versions of the collectives. Threads take bands of rows, and one joins what they find.
//!
//! [`planes`] and [`lists`] pick the code for each collective. [`bands`], [`operands`], [`radix`], [`runs`] and
//! [`vectors`] serve several of them, and each other module is one algorithm.

mod bands;
mod bins;
mod boxes;
mod components;
mod correlate;
mod distance;
mod histogram;
mod hysteresis;
mod integral;
mod lists;
mod median;
mod operands;
mod planes;
mod points;
mod project;
mod radix;
mod regions;
mod runs;
mod stats;
mod survey;
mod vectors;
mod votes;
mod watershed;

use std::mem;

use pixgraph_ir::{Id, IdVec, List, Plane, PlaneId, Reused, Scalar, Stop, ValueId};
use pixgraph_scheduler::Step;

use crate::memory::Memory;
use bands::Canvas;
pub(crate) use bands::Workers;
pub(crate) use operands::Setting;
use operands::{MOST_PLANES, Operands};

/// Memory that is kept from run to run.
#[derive(Default)]
pub(crate) struct Workspace {
    /// For each plane that a collective reads at once, a copy if its elements are not side by side.
    packed: [Reused<u64>; MOST_PLANES],
    /// The values of a formula, for one item.
    values: IdVec<ValueId, Scalar>,
    boxes: boxes::Suppressor,
    components: components::Labeller,
    histogram: histogram::HistogramCounter,
    hysteresis: hysteresis::EdgeTracer,
    integral: integral::Integrator,
    points: points::PointFinder,
    stats: stats::Measurer,
    correlate: correlate::Correlator,
    distance: distance::DistanceTransform,
    median: median::MedianFilter,
    sorter: radix::Sorter,
    votes: votes::VoteCounter,
    watershed: watershed::Flooder,
}

/// Runs a step that is not a group. `lists` has an entry for each list of the program. A plane
/// goes to `output` if that is given, and else to its own place.
pub(crate) fn run(
    step: &Step,
    output: Option<PlaneId>,
    memory: &mut Memory<'_>,
    lists: &mut [List],
    setting: Setting<'_>,
    workers: Workers<'_>,
    workspace: &mut Workspace,
) -> Result<(), Stop> {
    let (plan, budget) = (memory.plan(), workers.budget);
    let program = plan.program();
    if let Step::List(id) = *step {
        let (definition, mut list) = (&program.lists[id], mem::take(&mut lists[id.index()]));
        list.reset(definition.columns);
        for picture in 0..memory.pictures() {
            budget.check()?;
            let operands = Operands::new(memory, lists, setting, picture, budget);
            workspace.add_to_list(definition, operands, workers, &mut list)?;
        }
        lists[id.index()] = list;
        return Ok(());
    }
    let collective = plan.collective(step).expect("this step is no group");
    let result = output.unwrap_or(plan.computes(step)[0]);
    let Plane {
        extent, element, ..
    } = program.planes[result];
    (0..memory.pictures()).try_for_each(|picture| {
        budget.check()?;
        memory.fill(result, picture, |memory, bytes, pitch| {
            let canvas = Canvas {
                bytes,
                pitch,
                extent,
                element,
            };
            let operands = Operands::new(memory, lists, setting, picture, budget);
            workspace.fill_plane(collective, operands, workers, canvas)
        })
    })
}
