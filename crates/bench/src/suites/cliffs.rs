//! Whether an awkward size costs much more, for each byte moved, than a convenient one.

use anyhow::Result;
use pixgraph::Shape;

use super::jobs::peaks;
use crate::{
    bench::Bench,
    inputs::{GREY_1080, RGB_1080, photos},
    workload::Workload,
};

/// Enough to fill a GPU, and few enough that the download of a float result takes no second.
const MAX_BATCH: usize = 16;

const FORMS: &[(&str, Shape, f64)] = &[
    ("plain", GREY_1080, 0.5),
    ("odd width", Shape::new(1921, 1080, 1), 0.5),
    ("three channels", RGB_1080, 0.5),
    // As many bytes as the plain form, so that both lie in the same level of cache.
    ("three channels, narrow", Shape::new(640, 1080, 3), 0.5),
    ("factor 0.4", GREY_1080, 0.4),
];

type Make = fn(Shape, f64) -> Result<Workload>;

/// Each graph, and whether it has a factor.
const GRAPHS: &[(&str, Make, bool)] = &[
    ("peaks", peaks, true),
    (
        "scale",
        |shape, factor| {
            alone(
                &format!(r#"Scale(input: "a", size: Factor({factor}))"#),
                shape,
            )
        },
        true,
    ),
    (
        "gaussian",
        |shape, _| alone(r#"Gaussian(input: "a", size: 5)"#, shape),
        false,
    ),
    (
        "harris",
        |shape, _| alone(r#"HarrisResponse(input: "a")"#, shape),
        false,
    ),
];

fn alone(node: &str, shape: Shape) -> Result<Workload> {
    Workload::of_nodes(&format!("\"out\": {node}"), photos(shape, 1)?)
}

/// Times each form of each graph.
pub fn run(bench: &Bench) -> Result<()> {
    let batch = bench.machine.batch.min(MAX_BATCH);
    for &(name, make, has_factor) in GRAPHS {
        bench.attempt(name, || {
            let forms = FORMS
                .iter()
                .filter(|form| has_factor || form.2 == FORMS[0].2);
            let form = |&(form, shape, factor): &(&str, _, _)| {
                Ok((form.to_owned(), make(shape, factor)?.batched(batch)?))
            };
            let forms: Vec<_> = forms.map(form).collect::<Result<_>>()?;
            bench.race_per_byte(name, &forms)
        })?;
    }
    Ok(())
}
