//! Holds the SIMD back end to the reference on programs that no operator would write.

mod corners;
mod layouts;
#[cfg(unix)]
mod page_edges;
mod programs;
mod runs;

use layouts::Case;
use pixgraph_cpu::{Cpu, Isa, Reference};
use pixgraph_scheduler::Fusion;

fn seeds(default_count: u64) -> std::ops::Range<u64> {
    let number = |name: &str| std::env::var(name).ok()?.parse().ok();
    let first = number("PIXGRAPH_FIRST_SEED").unwrap_or(0);
    first..first + number("PIXGRAPH_SEEDS").unwrap_or(default_count)
}

/// A back end for each instruction set of this processor.
fn backends(threads: usize) -> Vec<(Isa, Cpu)> {
    let backend = |isa| (isa, Cpu::with_isa(threads, isa));
    Isa::available().into_iter().map(backend).collect()
}

#[test]
fn random_programs_give_the_reference_bytes() {
    let backends = backends(3);
    for seed in seeds(720) {
        let (program, inputs) = programs::random(seed);
        let case = Case::random(program, &inputs, seed);
        let (expected, _) = case.run(&Reference, Fusion::AcrossNodes);
        for (isa, cpu) in &backends {
            for fusion in [Fusion::AcrossNodes, Fusion::WithinNodes] {
                let (found, _) = case.run(cpu, fusion);
                for (number, (found, expected)) in found.iter().zip(&expected).enumerate() {
                    let place = format_args!("seed {seed}, {isa}, {fusion:?}, output {number}");
                    assert_eq!(found, expected, "{place}\n{}", case.program);
                }
            }
        }
    }
}
