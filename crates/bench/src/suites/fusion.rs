//! Seeded random graphs, fused and unfused.

use std::{collections::BTreeSet, process::Stdio};

use anyhow::Result;
use fastrand::Rng;
use pixgraph::{Element, Tensor};
use pixgraph_tests::{Recipe, random_graph};

use crate::{
    agreement::{Agreement, Leeway},
    bench::Bench,
    entrants::ours::{Engine, PIXGRAPH},
    inputs::{GREY_1080, RGB_1080, photos},
    workload::Workload,
};

const GRAPHS: u64 = 50;
/// Enough to fill a GPU, and few enough that a hundred downloads take seconds.
const MAX_BATCH: usize = 8;

fn name(seed: u64) -> String {
    format!("seed/{seed}")
}

/// The usual graphs, and any others that `--only` names.
fn seeds(bench: &Bench) -> BTreeSet<u64> {
    let named = bench.settings.named().iter();
    let others = named.filter_map(|name| name.strip_prefix("seed/")?.parse::<u64>().ok());
    (0..GRAPHS).chain(others).collect()
}

/// Times each graph.
pub fn run(bench: &Bench) -> Result<()> {
    let unfused = Engine {
        fuse: false,
        ..bench.engine.clone()
    };
    let batch = bench.machine.batch.min(MAX_BATCH);
    if bench.machine.is_gpu && !bench.settings.build_only {
        build_in_parallel(bench)?;
    }
    for seed in seeds(bench) {
        bench.attempt(&name(seed), || {
            let workload = random(seed, batch)?.batched(batch)?;
            if bench.settings.build_only {
                return bench
                    .engine
                    .compile(&workload)
                    .and(unfused.compile(&workload))
                    .map(drop);
            }
            let mut whole = bench.ready(&bench.engine, &workload)?;
            let mut apart = bench.ready(&unfused, &workload)?;
            let agreement = Agreement::between(whole.answers(), apart.answers(), Leeway::default());
            apart.share_outputs(&whole);
            let entrants = vec![
                whole.entrant(PIXGRAPH)?,
                apart.entrant("unfused")?.agreement(agreement),
            ];
            bench.race(&name(seed), entrants, Vec::new()).map(drop)
        })?;
    }
    Ok(())
}

/// Half are on grey bytes, a quarter on colour, and a quarter on floats.
fn random(seed: u64, batch: usize) -> Result<Workload> {
    let (element, shape) = match seed % 4 {
        0 => (Element::F32, GREY_1080),
        1 => (Element::U8, RGB_1080),
        _ => (Element::U8, GREY_1080),
    };
    let recipe = Recipe {
        has_known_sizes: true,
        ..Recipe::new(
            element,
            if batch > 1 {
                shape.with_batch(batch)
            } else {
                shape
            },
        )
    };
    let graph = random_graph(&mut Rng::with_seed(seed), &recipe);
    let convert = |frame: Tensor| match element {
        Element::F32 => {
            Tensor::from_vec(frame.bytes().iter().map(|&v| f32::from(v)).collect(), shape)
        }
        _ => Ok(frame),
    };
    let frames = photos(shape, graph.inputs().len())?
        .into_iter()
        .map(convert);
    Ok(Workload::new(graph, frames.collect::<Result<_, _>>()?))
}

/// Fills the disk cache from several processes, since a driver may build one kernel at a time in each.
fn build_in_parallel(bench: &Bench) -> Result<()> {
    let names: Vec<_> = (seeds(bench).into_iter())
        .map(name)
        .filter(|name| bench.settings.wants(name))
        .collect();
    let mut builders = Vec::new();
    for names in names.chunks(names.len().div_ceil(bench.machine.threads).max(1)) {
        let mut command = bench.settings.own_command("fusion")?;
        command.args(["--build-only", "--only", &names.join(",")]);
        command.args(["--batch", &bench.machine.batch.to_string()]);
        builders.push(command.stdout(Stdio::null()).spawn()?);
    }
    // A build that fails there fails again here, and is reported then.
    for mut builder in builders {
        builder.wait()?;
    }
    Ok(())
}
