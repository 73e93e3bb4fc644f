//! Chains of small windows on a GPU. Each would be one pass over memory, if it cost no arithmetic.

use anyhow::Result;

use super::jobs;
use crate::{
    bench::Bench,
    entrants::{floor, ours::PIXGRAPH},
    inputs::{GREY_4K, photos},
    workload::Workload,
};

/// The name of each chain, and its nodes from `"a"` to `"out"`.
pub const CHAINS: &[(&str, &str)] = &[
    (
        "rim",
        r#""soft": Gaussian(input: "a", size: 5),
        "high": Dilate(input: "soft", size: 3), "low": Erode(input: "soft", size: 3),
        "out": Sub(a: "high", b: "low")"#,
    ),
    (
        "opening",
        r#""low": Erode(input: "a", size: 5), "out": Dilate(input: "low", size: 5)"#,
    ),
    (
        "top-hat",
        r#""low": Erode(input: "a", size: 3), "open": Dilate(input: "low", size: 3),
        "out": Sub(a: "a", b: "open")"#,
    ),
    (
        "detail",
        r#""soft": Gaussian(input: "a", size: 5), "softer": Box(input: "soft", size: 3),
        "out": AbsDiff(a: "a", b: "softer")"#,
    ),
    (
        "despeckle",
        r#""clean": Median(input: "a", size: 3), "out": Gaussian(input: "clean", size: 3)"#,
    ),
    (
        "gradient",
        r#""soft": Gaussian(input: "a", size: 3),
        "x": Sobel(input: "soft", axis: X), "y": Sobel(input: "soft", axis: Y),
        "out": Magnitude(x: "x", y: "y")"#,
    ),
];

/// A chain on one grey frame of 4K.
pub fn workload(nodes: &str) -> Result<Workload> {
    Workload::of_nodes(nodes, photos(GREY_4K, 1)?)
}

/// Times each chain.
pub fn run(bench: &Bench) -> Result<()> {
    let (copy, batch) = (jobs::copy()?, bench.machine.batch);
    let nobody = bench.invite(&[], "copy", &copy)?.wait();
    let rate = jobs::copy_rate(bench, &copy.batched(batch)?, nobody)?;
    CHAINS.iter().try_for_each(|&(name, nodes)| {
        bench.attempt(name, || {
            let workload = workload(nodes)?.batched(batch)?;
            let mut ours = bench.ready(&bench.engine, &workload)?;
            let floor = floor::at_rate(ours.moved_bytes(), rate);
            let entrants = vec![ours.entrant(PIXGRAPH)?, floor];
            bench.race(name, entrants, Vec::new()).map(drop)
        })
    })
}
