//! The jobs on more and more threads.

use std::iter;

use anyhow::Result;

use super::jobs::JOBS;
use crate::{
    agreement::{Agreement, Leeway},
    bench::Bench,
    entrants::ours::{Engine, Ours},
};

/// Times each job on 1, 2, 4 and more threads, and on all that the flags allow.
pub fn run(bench: &Bench) -> Result<()> {
    let most = bench.machine.threads;
    let counts = iter::successors(Some(1), |&count| {
        (count < most).then(|| most.min(2 * count))
    });
    let engines: Vec<_> = counts
        .map(|count| (count, Engine::cpu(count, bench.settings.isa())))
        .collect();
    for job in JOBS {
        bench.attempt(job.name, || {
            let workload = job.workload()?;
            let ready = engines
                .iter()
                .map(|(_, engine)| bench.ready(engine, &workload));
            let mut ready: Vec<_> = ready.collect::<Result<_>>()?;
            let agreement = |other: &Ours<'_>| {
                Agreement::between(ready[0].answers(), other.answers(), Leeway::default())
            };
            let agreements: Vec<_> = ready.iter().map(agreement).collect();
            let mut entrants = Vec::new();
            for ((ours, (count, _)), agreement) in ready.iter_mut().zip(&engines).zip(agreements) {
                let name = format!("{count} thread{}", if *count == 1 { "" } else { "s" });
                entrants.push(ours.entrant(&name)?.agreement(agreement));
            }
            bench.race(job.name, entrants, Vec::new()).map(drop)
        })?;
    }
    Ok(())
}
