//! A batch whose items differ in their sizes or parameters.
//!
//! Its items are bound and run in *rounds*, so that memory holds the bindings of only one round at a time.

mod items;
mod no_items;
mod results;
mod round;
mod runner;
mod sizes;
mod stacks;

use std::{sync::Arc, time::Duration};

pub(crate) use items::{Given, Items};
use pixgraph_cpu::FloatMode;
use pixgraph_ir::{Budget, Interrupt};
pub(crate) use runner::Batch;

use crate::{
    Benchmark, Error, Outputs, Profile, backends::Opened, destination::Destination, jpegs::Jpegs,
};

/// Runs a batch on the pipeline's device, and says which that was.
///
/// `destinations` has an entry for each of the graph's outputs.
pub(crate) fn run<'c>(
    items: &'c Items<'c>,
    destinations: &mut [Destination<'_>],
    interrupt: Option<&Interrupt>,
    mut profile: Option<&mut Profile>,
) -> Result<(Outputs, &'c Opened), Error> {
    let _floats = FloatMode::standard();
    let opened = items.site.gpu.as_ref().unwrap_or(items.pipeline.opened());
    if items.count == 0 {
        return Ok((no_items::outputs(items, destinations)?, opened));
    }
    let mut run_on = |opened: &'c Opened| {
        let batch = Batch::new(items, opened, interrupt, profile.as_deref_mut());
        Ok::<_, Error>((batch.run(destinations)?, opened))
    };
    match sooner_gpu(items).map(&mut run_on) {
        // The caller asked for no GPU, so one that cannot do the job is no error.
        Some(Err(error)) if error.is_of_device() => run_on(opened),
        Some(ran) => ran,
        None => run_on(opened),
    }
}

/// For `auto`, a GPU that would finish the batch before the CPU.
fn sooner_gpu<'c>(items: &Items<'c>) -> Option<&'c Opened> {
    if !items.pipeline.follows_data() || items.site.gpu.is_some() {
        return None;
    }
    let (planner, typical) = (items.pipeline.planner(), items.signature(items.typical()));
    // The run will report a bad item in its turn.
    let lowered = planner.lower(&typical, true).ok()?;
    planner.sooner_gpu(&typical, &lowered.program, items.count)
}

/// Times whole runs, binding included. On a GPU the inputs are there already, and the tensors stay there.
pub(crate) fn benchmark(
    items: &Items<'_>,
    duration: Duration,
    interrupt: Option<&Interrupt>,
) -> Result<Benchmark, Error> {
    let mut destinations: Vec<_> = items.wanted.iter().map(|_| Destination::New).collect();
    let mut profile = Profile::new();
    let (_, opened) = run(items, &mut destinations, interrupt, Some(&mut profile))?;
    let mut jpegs = Jpegs::default();
    (0..items.count).for_each(|item| jpegs.add(item, items.frames(item), None));
    let budget = Budget::new(items.pipeline.max_memory_bytes(), 0, interrupt.cloned());
    let decoded = Arc::new(jpegs.decode(items.pipeline, opened, budget, None)?);
    let inputs: Vec<_> = (0..items.count)
        .flat_map(|item| items.views(item, &decoded))
        .collect();
    let resident = (opened.is_gpu()).then(|| opened.backend.resident_items(&inputs));
    let resident = resident.transpose()?;
    let rerun = || {
        let batch =
            Batch::new(items, opened, interrupt, None).warm(resident.as_ref(), decoded.clone());
        match items.count {
            0 => Ok(()),
            _ => batch.run(&mut destinations).map(drop),
        }
    };
    Benchmark::measure(rerun, duration, opened.device, profile.plan_time())
}
