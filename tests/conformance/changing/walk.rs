//! A random walk through the sizes and values that a graph takes. It favours those that are special.

use fastrand::Rng;
use pixgraph::{Graph, ParamValue, Shape, Tensor};
use pixgraph_graph::{InputSpec, Request, lower};
use pixgraph_tests::random_image;

use super::Step;

const STEPS: usize = 8;
/// The samples of all planes of a step, which bound the reference's time.
const MOST_SAMPLES: usize = 150_000;

/// Each step differs from the one before in a few sizes or values. The first has those that are given.
pub fn steps(seed: u64, graph: &Graph, inputs: &[Tensor]) -> Vec<Step> {
    let mut rng = Rng::with_seed(seed);
    let mut steps = vec![Step {
        inputs: (inputs.iter())
            .map(|input| input.view().picture(0).to_tensor().unwrap())
            .collect(),
        params: graph.param_values().map(|(_, it)| it.clone()).collect(),
        is_flipped: false,
    }];
    while steps.len() < STEPS {
        let mut step = steps[steps.len() - 1].clone();
        for _ in 0..rng.usize(2..8) {
            let next = changed(&mut rng, &step);
            if is_accepted(graph, &next) {
                step = next;
            }
        }
        step.is_flipped = rng.u8(..4) == 0;
        steps.push(step);
    }
    steps
}

fn is_accepted(graph: &Graph, step: &Step) -> bool {
    let spec = |input: &Tensor| InputSpec::Array(input.element(), input.shape());
    let inputs: Vec<_> = step.inputs.iter().map(spec).collect();
    let names = graph.param_values().map(|(name, _)| name.to_owned());
    let params: Vec<_> = names.zip(step.params.iter().cloned()).collect();
    let request = Request {
        params: &params,
        ..Request::new(&inputs)
    };
    lower(graph, &request).is_ok_and(|lowered| {
        let planes = lowered.program.planes.values().iter();
        planes.map(|plane| plane.extent.area()).sum::<usize>() <= MOST_SAMPLES
    })
}

/// The step with one parameter changed, or with inputs of another size.
fn changed(rng: &mut Rng, step: &Step) -> Step {
    let mut next = step.clone();
    let shape = step.inputs[0].shape();
    // Taking one of these makes two things equal, or one a multiple of the other.
    let numbers = step
        .params
        .iter()
        .filter_map(|it| Some(it.as_number()?.to_f64()));
    let known: Vec<_> = numbers
        .chain([shape.width() as f64, shape.height() as f64])
        .collect();
    if !step.params.is_empty() && rng.u8(..3) > 0 {
        let param = rng.usize(..step.params.len());
        next.params[param] = other_value(rng, &step.params[param], &known);
        return next;
    }
    let [width, height] = [(); 2].map(|()| {
        let known = known[rng.usize(..known.len())] as usize;
        let sides = [
            known,
            known,
            2 * known,
            3 * known,
            known / 2,
            1,
            rng.usize(1..6),
            rng.usize(1..70),
        ];
        sides[rng.usize(..sides.len())].clamp(1, 160)
    });
    let only = (rng.u8(..4) == 0).then(|| rng.usize(..step.inputs.len()));
    for (n, input) in next.inputs.iter_mut().enumerate() {
        if only.is_none_or(|only| only == n) {
            let shape = Shape::new(width, height, shape.channels());
            *input = random_image(rng.u64(..), input.element(), shape, true);
        }
    }
    next
}

fn other_value(rng: &mut Rng, value: &ParamValue, known: &[f64]) -> ParamValue {
    if let Some(entries) = value.as_list() {
        let entry = |entry: &ParamValue| match rng.bool() {
            true => other_value(rng, entry, &[0.0, 1.0]),
            false => entry.clone(),
        };
        return entries.iter().map(entry).collect();
    }
    let old = value.as_number().unwrap().to_f64();
    let other = known[rng.usize(..known.len())];
    let values = [
        0.0,
        1.0,
        other,
        old + 1.0,
        old + 2.0,
        old - 2.0,
        old * 2.0,
        old / 2.0,
        old * (0.5 + rng.f64()),
    ];
    values[rng.usize(..values.len())].into()
}
