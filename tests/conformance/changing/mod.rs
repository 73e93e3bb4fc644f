//! One pipeline, called with sizes and values that change: call by call, and as a batch of unlike items.
//!
//! The expected results come from a new pipeline on the reference for each call, which shares no template.

mod special;
mod walk;

use std::fmt;

use pixgraph::{
    Element, Error, Graph, Node, Output, Outputs, ParamValue, Pipeline, Shape, Tensor, View,
};
use pixgraph_graph::catalogue;
use pixgraph_tests::{Workload, random_image, with_params};

use crate::{
    compare::{first_difference, in_each, same},
    random,
    subjects::{Form, Subject, check_all},
};

/// The data of one call, or of one item of a batch. Each vector is in the graph's order.
#[derive(Clone)]
struct Step {
    inputs: Vec<Tensor>,
    params: Vec<ParamValue>,
    /// Whether the inputs are lent with their rows and columns backwards.
    is_flipped: bool,
}

impl Step {
    fn view(&self, input: usize) -> View<'_> {
        let view = self.inputs[input].view();
        if !self.is_flipped {
            return view;
        }
        let (shape, [picture, row, column, channel]) = (view.shape(), view.strides());
        let last = view.offset([0, shape.height() - 1, shape.width() - 1, 0]);
        let strides = [picture, -row, -column, channel];
        View::from_strided_bytes(view.bytes(), view.element(), shape, last, strides).unwrap()
    }

    /// It draws as the item of this `number` in a batch does.
    fn run(&self, pipeline: &Pipeline, number: usize) -> Result<Outputs, Error> {
        let pipeline = pipeline.seeded(0, 0, number as u64);
        let (graph, mut call) = (pipeline.graph(), pipeline.call());
        for (input, (name, _)) in graph.inputs().enumerate() {
            call.input(name, self.view(input));
        }
        for ((name, _), value) in graph.param_values().zip(&self.params) {
            call.param(name, value.clone());
        }
        call.run()
    }
}

impl fmt::Display for Step {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let views: Vec<_> = (0..self.inputs.len()).map(|n| self.view(n)).collect();
        let flipped = if self.is_flipped { ", flipped," } else { "" };
        write!(f, "{views:?}{flipped} with {:?}", self.params)
    }
}

fn run_as_batch(pipeline: &Pipeline, steps: &[Step]) -> Result<Outputs, Error> {
    let (graph, mut call) = (pipeline.graph(), pipeline.call());
    for (input, (name, _)) in graph.inputs().enumerate() {
        call.input_each(name, steps.iter().map(|step| step.view(input)));
    }
    for (param, (name, _)) in graph.param_values().enumerate() {
        call.param_each(name, steps.iter().map(|step| step.params[param].clone()));
    }
    call.run()
}

/// Holds one item of a batch's results to those of a run on it alone.
fn same_item(batch: &Outputs, item: usize, alone: &Outputs) -> Result<(), String> {
    alone.iter().try_for_each(|(name, expected)| {
        let difference = match expected {
            Output::Tensor(expected) => {
                let found = batch.item(name, item).and_then(|it| Ok(it.to_tensor()?));
                let found = found.map_err(|error| error.to_string())?;
                (found != *expected).then(|| first_difference(&found, expected))
            }
            Output::List(expected) => {
                let found = batch.list(name).unwrap().picture(item).unwrap();
                (found != *expected).then(|| format!("{found:?}, not {expected:?}"))
            }
            _ => unreachable!("a run on one item gives tensors and lists"),
        };
        difference.map_or(Ok(()), |difference| Err(format!("`{name}`: {difference}")))
    })
}

/// Runs the steps in their order, and on other pipelines backwards and as a batch. Whatever the first step
/// of a pipeline makes special must not reach the later ones.
fn agree_throughout(
    forms: &[Form],
    name: String,
    graph: &Graph,
    steps: &[Step],
) -> Result<(), String> {
    let listing = steps
        .iter()
        .enumerate()
        .map(|(n, step)| format!("\n  step {n}: {step}"));
    let workload = Workload {
        name: name + &listing.collect::<String>() + "\n  first",
        graph: graph.clone(),
        inputs: steps[0].inputs.clone(),
    };
    let expected = steps
        .iter()
        .enumerate()
        .map(|(n, step)| step.run(&Form::reference().pipeline(graph), n));
    let expected: Vec<_> = (expected.collect::<Result<_, _>>())
        .map_err(|error| format!("{workload}reference: {error}"))?;
    in_each(forms, &workload, |form| {
        let forwards: Vec<_> = (0..steps.len()).collect();
        let backwards = forwards.iter().rev().copied().collect();
        for (order, numbers) in [("forwards", forwards), ("backwards", backwards)] {
            let pipeline = form.pipeline(graph);
            for n in numbers {
                let found = steps[n]
                    .run(&pipeline, n)
                    .map_err(|error| error.to_string());
                (found.and_then(|found| same(&found, &expected[n])))
                    .map_err(|fault| format!("{order}, step {n}: {fault}"))?;
            }
        }
        // The results of these have no picture for each item. `lists` checks batches of them.
        let regroups = |(_, node): (&str, &Node)| {
            ["Project", "CropItems", "WarpItems"].contains(&node.operator())
        };
        if catalogue::stateful_node(graph).is_some() || graph.nodes().any(regroups) {
            return Ok(());
        }
        let batch =
            run_as_batch(&form.pipeline(graph), steps).map_err(|it| format!("batch: {it}"))?;
        expected.iter().enumerate().try_for_each(|(n, alone)| {
            same_item(&batch, n, alone).map_err(|fault| format!("batch, item {n}: {fault}"))
        })
    })
}

pub fn random_graphs_agree_as_sizes_and_values_change(subject: &Subject) {
    check_all(&random::seeds(subject.count(120, 2)), |number, &seed| {
        let start = random::small(seed);
        let graph = with_params(&start.graph);
        let steps = walk::steps(seed, &graph, &start.inputs);
        agree_throughout(subject.forms(number), start.name, &graph, &steps)
    });
}

pub fn no_special_case_outlives_its_call(subject: &Subject) {
    let types = [(Element::U8, 1), (Element::U8, 3), (Element::F32, 1)];
    let all = special::CASES
        .iter()
        .flat_map(|case| types.map(|ty| (case, ty)));
    let sampled = subject.sample(all.collect(), 1000, 3);
    check_all(&sampled, |number, &(case, (element, channels))| {
        let (graph, steps) = (case.graph(), case.steps(element, channels));
        agree_throughout(subject.forms(number), case.name.into(), &graph, &steps)
    });
}

/// There are more items than a round of binding holds, and threads meet the later bad ones first.
pub fn a_batch_names_its_first_bad_item(subject: &Subject) {
    let graph = Graph::parse(
        r#"(inputs: {"a": Image()}, params: {"x": 0}, outputs: ["part"],
            nodes: {"part": Crop(input: "a", x: "$x", y: 0, width: 2, height: 1)})"#,
    );
    let row = random_image(0, Element::U8, Shape::new(200, 1, 1), false);
    check_all(subject.forms(1), |_, form| {
        let pipeline = form.pipeline(graph.as_ref().unwrap());
        for first_bad in [0, 1, 23, 47, 48, 149] {
            let places = (0..150).map(|n| if n < first_bad { n } else { 199 + n });
            match pipeline
                .call()
                .input("a", &row)
                .param_each("x", places)
                .run()
            {
                Err(Error::Item {
                    position, cause, ..
                }) if position == first_bad && cause.to_string().contains("`part`") => {}
                other => return Err(format!("{}, item {first_bad}: {other:?}", form.name)),
            }
        }
        Ok(())
    });
}
