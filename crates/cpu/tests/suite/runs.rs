//! Runs into lent memory, of random programs and of the operators' samples.

use std::sync::Arc;

use fastrand::Rng;
use pixgraph_cpu::Cpu;
use pixgraph_graph::{Graph, Input, InputSpec, Node, Request, catalogue, lower};
use pixgraph_ir::{Element, List, Program, Shape, Tensor};
use pixgraph_scheduler::{Backend, Carried, Fusion, Job, Plan, Target, schedule};

use crate::programs;

/// A sample of the operator that the seed picks, on noise of a type and size that it takes.
fn sample(seed: u64) -> Option<(Program, Vec<Tensor>)> {
    let (rng, operators) = (&mut Rng::with_seed(seed), catalogue::operators());
    let text = rng.choice(operators[seed as usize % operators.len()].samples)?;
    let mut graph = Graph::new();
    for name in ["a", "b", "c"] {
        graph.input(name, Input::image());
    }
    graph.node("out", text.parse::<Node>().unwrap());
    graph.output("out");
    (0..8).find_map(|_| {
        let element = [Element::U8, Element::ALL[rng.usize(..10)]][rng.usize(..2)];
        let shape = Shape::new(rng.usize(1..300), rng.usize(1..20), rng.usize(1..5));
        let specs = [InputSpec::Array(element, shape); 3];
        let program = lower(&graph, &Request::new(&specs)).ok()?.program;
        let mut inputs = vec![Tensor::zeros(element, shape).unwrap(); 3];
        inputs.iter_mut().for_each(|t| rng.fill(t.bytes_mut()));
        Some((program, inputs))
    })
}

pub struct Workload {
    pub name: String,
    pub seed: u64,
    pub program: Program,
    pub inputs: Vec<Tensor>,
}

/// A random program and a sample for each seed.
pub fn workloads(default_seeds: u64) -> impl Iterator<Item = Workload> {
    crate::seeds(default_seeds).flat_map(|seed| {
        let both = [
            ("program", Some(programs::random(seed))),
            ("sample", sample(seed)),
        ];
        both.into_iter().filter_map(move |(kind, workload)| {
            let (program, inputs) = workload?;
            Some(Workload {
                name: format!("{kind} of seed {seed}"),
                seed,
                program,
                inputs,
            })
        })
    })
}

pub fn plan(backend: &dyn Backend, program: &Program, fusion: Fusion) -> Arc<Plan> {
    let cost_model = backend.cost_model();
    Arc::new(schedule(program.clone(), &Target { cost_model, fusion }))
}

#[test]
fn a_warm_run_allocates_nothing() {
    // The counter sees only the calling thread.
    let cpu = Cpu::with_isa(1, pixgraph_cpu::Isa::best());
    let mut allocating = Vec::new();
    for Workload {
        name,
        program,
        inputs,
        ..
    } in workloads(180)
    {
        let plan = plan(&cpu, &program, Fusion::AcrossNodes);
        let mut tensors = plan.new_outputs().unwrap();
        let mut lists = vec![List::default(); program.list_outputs.len()];
        let inputs: Vec<_> = inputs.iter().map(Tensor::view).collect();
        let mut outputs: Vec<_> = tensors.iter_mut().map(Tensor::view_mut).collect();
        let (executable, mut state) = (cpu.prepare(plan).unwrap(), Carried::default());
        let mut run = || {
            let job = Job::new(&inputs, &mut outputs, &mut lists, &mut state);
            executable.run(job).unwrap();
        };
        (0..3).for_each(|_| run());
        if allocation_counter::measure(run).count_total > 0 {
            allocating.push(format!("{name}\n{program}"));
        }
    }
    assert!(allocating.is_empty(), "{}", allocating.join("\n"));
}
