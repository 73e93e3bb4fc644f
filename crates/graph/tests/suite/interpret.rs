//! Runs a graph on the reference interpreter.

use std::sync::Arc;

use pixgraph_cpu::Reference;
use pixgraph_graph::{
    Graph, GraphError, InputSpec, Lowered, Request, lower, samples::after_sources,
};
use pixgraph_ir::{Element, List, Scalar, Shape, Tensor};
use pixgraph_scheduler::{Backend, Carried, Fusion, Job, Stack, Target, schedule};

/// A graph of inputs `a`, `b` and `c`, and these entries of a map of nodes. Its output is `out`.
pub fn graph_of(inputs: usize, nodes: &str) -> Graph {
    let names = ["a", "b", "c"][..inputs].iter();
    let inputs: String = names.map(|name| format!("{name:?}: Image(),")).collect();
    let key = if nodes.starts_with('"') {
        ""
    } else {
        "\"out\": "
    };
    let text =
        format!("Pipeline(inputs: {{{inputs}}}, nodes: {{{key}{nodes}}}, outputs: [\"out\"])");
    Graph::parse(&text).unwrap_or_else(|error| panic!("{error}"))
}

/// A graph of the inputs `a`, `b` and `c` that ends with one of the catalogue's samples.
pub fn sample_graph(sample: &str) -> Graph {
    let graph = |nodes: Vec<String>| {
        let port = if sample.starts_with("Pyramid") {
            ".level1"
        } else {
            ""
        };
        let output = format!("n{}{port}", nodes.len() - 1);
        let nodes: String = (nodes.iter().enumerate())
            .map(|(n, node)| format!(r#""n{n}": {node},"#))
            .collect();
        let inputs = r#"inputs: {"a": Image(), "b": Image(), "c": Image()}"#;
        let graph = Graph::parse(&format!(
            "({inputs}, nodes: {{{nodes}}}, outputs: [{output:?}])"
        ))
        .ok()?;
        let takes = |input| lower_for(&graph, &[input; 3]).is_ok();
        inputs_of_every_kind().any(takes).then_some(graph)
    };
    after_sources(sample)
        .find_map(graph)
        .unwrap_or_else(|| panic!("{sample} takes nothing"))
}

pub fn inputs_of_every_kind() -> impl Iterator<Item = (Element, Shape)> {
    let sizes = [
        (1, 1, 1),
        (2, 3, 1),
        (7, 1, 2),
        (8, 2, 2),
        (36, 24, 1),
        (36, 24, 3),
        (1, 9, 4),
        (256, 1, 1),
    ];
    let shapes = sizes.map(|(width, height, channels)| Shape::new(width, height, channels));
    (Element::ALL.iter()).flat_map(move |&element| shapes.map(|shape| (element, shape)))
}

pub fn lower_for(graph: &Graph, inputs: &[(Element, Shape)]) -> Result<Lowered, GraphError> {
    let specs: Vec<_> = inputs
        .iter()
        .map(|&(element, shape)| InputSpec::Array(element, shape))
        .collect();
    lower(graph, &Request::new(&specs))
}

pub fn execute(
    lowered: Lowered,
    inputs: &[Tensor],
    state: &mut Carried,
) -> (Vec<Tensor>, Vec<List>) {
    let target = Target {
        cost_model: Reference.cost_model(),
        fusion: Fusion::WithinNodes,
    };
    let plan = Arc::new(schedule(lowered.program, &target));
    let mut tensors = plan.new_outputs().unwrap();
    let mut lists = vec![List::default(); plan.program().list_outputs.len()];
    let views: Vec<_> = inputs.iter().map(Tensor::view).collect();
    let mut outputs: Vec<_> = tensors.iter_mut().map(Tensor::view_mut).collect();
    let mut stacks = plan.no_stacks();
    let job = Job {
        stacks: &mut stacks,
        ..Job::new(&views, &mut outputs, &mut lists, state)
    };
    Reference.prepare(plan).unwrap().run(job).unwrap();
    tensors.extend(stacks.into_iter().map(|stack| match stack {
        Some(Stack::Host(tensor)) => tensor,
        _ => panic!("the reference runs on the host"),
    }));
    (tensors, lists)
}

pub fn run(graph: &Graph, inputs: &[Tensor]) -> (Vec<Tensor>, Vec<List>) {
    let types: Vec<_> = inputs
        .iter()
        .map(|input| (input.element(), input.shape()))
        .collect();
    let lowered = lower_for(graph, &types).unwrap_or_else(|error| panic!("{error}"));
    execute(lowered, inputs, &mut Carried::default())
}

/// The samples of the result of one node.
pub fn run_node(node: &str, input: Tensor) -> Vec<f64> {
    numbers(&run(&graph_of(1, node), &[input]).0[0])
}

/// The samples of a batch, or of one planar picture, interleaved.
pub fn scalars(tensor: &Tensor) -> Vec<Scalar> {
    let (shape, element) = (tensor.shape(), tensor.element());
    let (channels, area) = (shape.channels(), shape.width() * shape.height());
    let stored = |n: usize| {
        if shape.is_planar() {
            n % channels * area + n / channels
        } else {
            n
        }
    };
    let load = |n| Scalar::load(element, &tensor.bytes()[stored(n) * element.size()..]);
    (0..tensor.bytes().len() / element.size())
        .map(load)
        .collect()
}

pub fn numbers(tensor: &Tensor) -> Vec<f64> {
    scalars(tensor).into_iter().map(Scalar::to_f64).collect()
}

/// A picture whose sample `n` is the nearest to `value(n)`.
pub fn picture(element: Element, shape: Shape, mut value: impl FnMut(usize) -> f64) -> Tensor {
    let mut tensor = Tensor::zeros(element, shape).unwrap();
    for (n, bytes) in tensor.bytes_mut().chunks_mut(element.size()).enumerate() {
        Scalar::nearest(value(n), element).store(element, bytes);
    }
    tensor
}

/// Numbers in 0..1 that look random.
pub fn noise(n: usize) -> f64 {
    let mixed = (n as u64 + 1).wrapping_mul(0x9E37_79B9_7F4A_7C15);
    ((mixed ^ mixed >> 31).wrapping_mul(0xBF58_476D_1CE4_E5B9) >> 11) as f64 / (1u64 << 53) as f64
}
