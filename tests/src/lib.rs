//! Seeded random graphs and images, for the conformance suite and the benchmarks.
//!
//! **Internal to pixgraph.** The graphs are drawn from the operator catalogue, so a new operator joins
//! them by having samples. A seed gives the same graph for as long as the catalogue stays the same.
//!
//! ```
//! use pixgraph::{Element, Options, Pipeline, Shape};
//! use pixgraph_tests::{Recipe, Workload};
//!
//! let workload = Workload::random(7, &Recipe::new(Element::U8, Shape::new(40, 30, 1)));
//! let pipeline = Pipeline::new(workload.graph.clone(), Options::new())?;
//! let outputs = workload.call(&pipeline).run()?;
//! assert_eq!(outputs.iter().len(), workload.graph.outputs().len());
//! # Ok::<(), pixgraph::Error>(())
//! ```
#![forbid(unsafe_code)]

pub mod fuzz;
mod graphs;
mod images;
pub mod manual;
mod params;
mod workload;

pub use graphs::{Recipe, random_graph, sample_graph};
pub use images::random_image;
pub use params::with_params;
pub use workload::Workload;

/// Says that a test cannot run here. Where `PIXGRAPH_NO_SKIP` is set, that is a failure.
pub fn skip(reason: impl std::fmt::Display) {
    skip_unless("PIXGRAPH_NO_SKIP", reason);
}

/// Says that a test needs an NVIDIA GPU. Where `PIXGRAPH_TEST_CUDA` is set, that is a failure.
pub fn skip_without_gpu(reason: impl std::fmt::Display) {
    skip_unless("PIXGRAPH_TEST_CUDA", reason);
}

fn skip_unless(variable: &str, reason: impl std::fmt::Display) {
    use std::io::Write;
    assert!(
        std::env::var_os(variable).is_none(),
        "cannot skip: {reason}"
    );
    // The test harness hides what `eprintln!` writes.
    let test = std::thread::current();
    let _ = writeln!(
        std::io::stderr(),
        "skipped {}: {reason}",
        test.name().unwrap_or("a test")
    );
}
