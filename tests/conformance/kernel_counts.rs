//! Sizes and values are data: however many there are, they build few kernels.

use std::sync::Arc;

use fastrand::Rng;
use pixgraph::{Device, Element, Graph, Options, ParamValue, Pipeline, Shape, View};
use pixgraph_cpu::Cpu;
use pixgraph_graph::{InputSpec, Request, catalogue, lower};
use pixgraph_ir::Structure;
use pixgraph_scheduler::Backend;
use pixgraph_tests::{Recipe, random_image, sample_graph, with_params};

use crate::subjects::open_device;

/// It crops, scales, blurs, warps and normalises, as a training job does.
const AUGMENTATION: &str = r#"Pipeline(
    inputs: {"photo": Image()},
    params: {"x": 0, "side": 9, "sigma": 1, "fill": 0, "m": [[1, 0, 0], [0, 1, 0]], "mean": [0, 0, 0]},
    nodes: {
        "part": Crop(input: "photo", x: "$x", y: 1, width: "$side", height: 19),
        "small": Scale(input: "part", size: Exact(16, 16)),
        "soft": Gaussian(input: "small", size: 5, sigma: "$sigma", border: Constant("$fill")),
        "turned": WarpAffine(input: "soft", matrix: "$m", border: Constant("$fill")),
        "tensor": Normalize(input: "turned", mean: "$mean", std: [60]),
    },
    outputs: ["tensor"],
)"#;

/// The graph has about five kernels, and scaling has a few variants.
const MOST_KERNELS: usize = 24;

fn a_thousand_calls_build_few_kernels(backend: Arc<dyn Backend>) {
    let (graph, options) = (Graph::parse(AUGMENTATION).unwrap(), Options::new());
    let pipeline =
        Pipeline::with_backend(graph, options.device(Device::Reference), backend.clone());
    let samples = random_image(0, Element::U8, Shape::new(100, 100, 3), false);
    let mut rng = Rng::with_seed(0);
    for call in 0..1000 {
        let shape = Shape::new(rng.usize(60..100), rng.usize(20..100), 3);
        let photo = View::new(
            &samples.bytes()[..shape.width() * shape.height() * 3],
            shape,
        );
        let (sin, cos) = rng.f64().sin_cos();
        (pipeline.call().input("photo", photo.unwrap()))
            .param("x", rng.usize(..10))
            .param("side", rng.usize(8..50))
            .param("sigma", 0.1 + 3.0 * rng.f64())
            .param("fill", rng.u8(..))
            .param("m", [[cos, sin, rng.f64()], [-sin, cos, 5.0 * rng.f64()]])
            .param("mean", [(); 3].map(|()| rng.f64()))
            .run()
            .unwrap();
        let built = backend.kernels_built();
        assert!(built <= MOST_KERNELS, "{built} kernels after {call} calls");
    }
}

#[test]
fn a_thousand_calls_build_few_kernels_on_the_cpu() {
    a_thousand_calls_build_few_kernels(Arc::new(Cpu::new(1)));
}

#[test]
fn a_thousand_calls_build_few_kernels_on_opencl() {
    match open_device(pixgraph_gpu::Api::OpenCl, None) {
        Ok(device) => a_thousand_calls_build_few_kernels(device),
        Err(reason) => pixgraph_tests::skip(reason),
    }
}

/// The fields that set a window, or how many of something a program has. A new value is new code.
const STRUCTURAL: &[&str] = &[
    "Box size",
    "Dilate size",
    "Erode size",
    "Gaussian size",
    "Median size",
    "Open size",
    "Close size",
    "TopHat size",
    "Bilateral size",
    "AdaptiveThreshold size",
    "Nms window",
    "HarrisCorners block",
    "HarrisResponse block",
    "Pyramid levels",
    "Orb levels",
];

#[test]
fn no_other_parameter_makes_more_than_a_few_structures() {
    const MOST_STRUCTURES: usize = 6;
    let mut excesses = Vec::new();
    for operator in catalogue::operators() {
        let types = [Element::U8, Element::U16, Element::F32].map(|element| {
            [1, 3].map(|channels| Recipe::new(element, Shape::new(97, 83, channels)))
        });
        let recipes = types.as_flattened();
        for (sample, recipe) in
            (operator.samples.iter()).flat_map(|it| recipes.iter().map(move |r| (it, r)))
        {
            let Some(graph) = sample_graph(sample, recipe).map(|it| with_params(&it)) else {
                continue;
            };
            let own = graph.nodes().last().unwrap().0;
            for (name, default) in graph.param_values().filter(|it| it.0.starts_with(own)) {
                let field = &name[own.len() + 1..name.rfind('_').unwrap()];
                let field = format!("{} {field}", operator.name);
                // With no size, a Gaussian's sigma sets its window.
                let sets_window = STRUCTURAL.contains(&&*field)
                    || (field == "Gaussian sigma" && !sample.contains("size"));
                if !sets_window && structures(&graph, recipe, name, default) > MOST_STRUCTURES {
                    excesses.push(format!("{field} on {} in {sample}", recipe.element));
                }
            }
        }
    }
    excesses.dedup();
    assert!(excesses.is_empty(), "{}", excesses.join("\n"));
}

/// How many structures the graph has, over 16 values of one parameter.
fn structures(graph: &Graph, recipe: &Recipe, name: &str, default: &ParamValue) -> usize {
    let inputs = vec![InputSpec::Array(recipe.element, recipe.shape); graph.inputs().len()];
    let mut found: Vec<Structure> = Vec::new();
    for step in 0..16 {
        let params = [(name.to_owned(), moved(default, step))];
        let request = Request {
            params: &params,
            ..Request::new(&inputs)
        };
        if let Ok(lowered) = lower(graph, &request)
            && !found.iter().any(|known| known.matches(&lowered.program))
        {
            found.push(Structure::of(&lowered.program));
        }
    }
    found.len()
}

/// A whole number stays whole.
fn moved(value: &ParamValue, step: i32) -> ParamValue {
    match value.as_number() {
        Some(number) if number.to_i128().is_some() => (number.to_f64() + f64::from(step)).into(),
        Some(number) => (number.to_f64() * (1.0 + f64::from(step) / 32.0)).into(),
        None => (value.as_list().unwrap().iter())
            .map(|it| moved(it, step))
            .collect(),
    }
}
