//! Whether time grows in step with pixels.

use anyhow::Result;
use pixgraph::Shape;

use super::jobs::JOBS;
use crate::{bench::Bench, inputs::GREY_4K};

/// The first has as many pixels as the last, so that neither fits a cache. One 4K frame may.
const SIZES: &[(&str, Shape, usize)] = &[
    ("10 frames of 4K", GREY_4K, 10),
    ("4K", GREY_4K, 1),
    ("4 times 4K", Shape::new(7680, 4320, 1), 1),
    ("10 times 4K", Shape::new(12_144, 6832, 1), 1),
];

/// Times the grey jobs at each size.
pub fn run(bench: &Bench) -> Result<()> {
    for job in (JOBS.iter()).filter(|job| ["peaks", "harris", "edges"].contains(&job.name)) {
        bench.attempt(job.name, || {
            let sized = |&(size, shape, frames): &(&str, Shape, usize)| {
                Ok((size.to_owned(), (job.make)(shape)?.batched(frames)?))
            };
            bench.race_per_byte(
                job.name,
                &SIZES.iter().map(sized).collect::<Result<Vec<_>>>()?,
            )
        })?;
    }
    Ok(())
}
