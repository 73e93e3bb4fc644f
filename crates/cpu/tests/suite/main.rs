//! Holds the SIMD back end to the reference on programs that no operator would write.

#[cfg(unix)]
mod page_edges;
mod programs;
mod runs;

use pixgraph_cpu::{Cpu, Isa, Reference};
use pixgraph_ir::{Program, Tensor};
use pixgraph_scheduler::{Backend, Carried, Fusion, Job};

fn run(backend: &dyn Backend, program: &Program, fusion: Fusion, inputs: &[Tensor]) -> Vec<Tensor> {
    let plan = runs::plan(backend, program, fusion);
    let mut tensors = plan.new_outputs().unwrap();
    tensors.iter_mut().for_each(|t| t.bytes_mut().fill(0xa5));
    let inputs: Vec<_> = inputs.iter().map(Tensor::view).collect();
    let mut outputs: Vec<_> = tensors.iter_mut().map(Tensor::view_mut).collect();
    let mut state = Carried::default();
    let job = Job::new(&inputs, &mut outputs, &mut [], &mut state);
    backend.prepare(plan).unwrap().run(job).unwrap();
    tensors
}

fn seeds(default_count: u64) -> std::ops::Range<u64> {
    let number = |name: &str| std::env::var(name).ok()?.parse().ok();
    let first = number("PIXGRAPH_FIRST_SEED").unwrap_or(0);
    first..first + number("PIXGRAPH_SEEDS").unwrap_or(default_count)
}

#[test]
fn random_programs_give_the_reference_bytes() {
    let backends: Vec<_> = Isa::available()
        .into_iter()
        .map(|isa| (isa, Cpu::with_isa(3, isa)))
        .collect();
    for seed in seeds(600) {
        let (program, inputs) = programs::random(seed);
        let expected = run(&Reference, &program, Fusion::AcrossNodes, &inputs);
        for (isa, cpu) in &backends {
            for fusion in [Fusion::AcrossNodes, Fusion::WithinNodes] {
                let found = run(cpu, &program, fusion, &inputs);
                for (number, (found, expected)) in found.iter().zip(&expected).enumerate() {
                    let place = format_args!("seed {seed}, {isa}, {fusion:?}, output {number}");
                    assert_eq!(found, expected, "{place}\n{program}");
                }
            }
        }
    }
}
