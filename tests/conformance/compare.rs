//! Holds forms to the reference, and says where they first differ.

use std::io::{self, Write};

use pixgraph::{Error, Output, Outputs, Pipeline, State, Tensor};
use pixgraph_graph::catalogue::{self, Family};
use pixgraph_ir::Scalar;
use pixgraph_tests::{Workload, random_image};

use crate::subjects::{Form, caught, variable};

/// Runs a workload in each form. A graph with state gets three frames.
pub fn agree(forms: &[Form], workload: &Workload) -> Result<(), String> {
    let has_state = workload.graph.nodes().any(|(_, node)| {
        catalogue::find(node.operator()).is_ok_and(|operator| operator.family == Family::Time)
    });
    let later = (1..if has_state { 3 } else { 1 }).map(|seed| {
        let image = |like: &Tensor| random_image(seed, like.element(), like.shape(), true);
        let inputs = workload.inputs.iter().map(image).collect();
        Workload {
            inputs,
            ..workload.clone()
        }
    });
    let frames: Vec<_> = [workload.clone()].into_iter().chain(later).collect();
    agree_on(forms, workload, |pipeline| {
        let mut state = State::new();
        let run = |frame: &Workload| frame.call(pipeline).state(&mut state).run();
        frames.iter().map(run).collect()
    })
}

/// Holds some runs of the workload's graph, in each form, to the same runs on the reference.
pub fn agree_on(
    forms: &[Form],
    workload: &Workload,
    runs: impl Fn(&Pipeline) -> Result<Vec<Outputs>, Error>,
) -> Result<(), String> {
    let on = |form: &Form| runs(&form.pipeline(&workload.graph)).map_err(|error| error.to_string());
    let expected =
        on(&Form::reference()).map_err(|error| format!("{workload}reference: {error}"))?;
    in_each(forms, workload, |form| {
        (on(form)?.iter().zip(&expected).enumerate()).try_for_each(|(run, (found, expected))| {
            same(found, expected).map_err(|difference| format!("run {run}: {difference}"))
        })
    })
}

/// Runs a check in each form, and reports those that fail with the workload.
pub fn in_each(
    forms: &[Form],
    workload: &Workload,
    check: impl Fn(&Form) -> Result<(), String>,
) -> Result<(), String> {
    if variable::<u8>("PIXGRAPH_TEST_VERBOSE").is_some() {
        let names: Vec<_> = forms.iter().map(|form| &form.name).collect();
        // The harness would hold back what `println!` writes, and a crash would lose it.
        let _ = writeln!(io::stdout(), "{workload}on {names:?}");
    }
    let failure = |form: &Form| {
        Some(format!(
            "  {}: {}\n",
            form.name,
            caught(|| check(form)).err()?
        ))
    };
    match forms.iter().filter_map(failure).collect::<String>() {
        failures if failures.is_empty() => Ok(()),
        failures => Err(format!("{workload}{failures}")),
    }
}

pub fn same(found: &Outputs, expected: &Outputs) -> Result<(), String> {
    assert_eq!(found.iter().len(), expected.iter().len());
    let Some(((name, found), (_, expected))) =
        (found.iter().zip(expected.iter())).find(|(a, b)| a != b)
    else {
        return Ok(());
    };
    let difference = match (found, expected) {
        (Output::Tensor(found), Output::Tensor(expected)) => first_difference(found, expected),
        (Output::List(found), Output::List(expected)) => {
            let first = found.items().zip(expected.items()).find(|(a, b)| a != b);
            let (found, expected) = (found.items().len(), expected.items().len());
            format!("{found} items for {expected}; the first that differ are {first:?}")
        }
        _ => "a list and a tensor".to_owned(),
    };
    Err(format!("`{name}`: {difference}"))
}

pub fn samples(tensor: &Tensor) -> impl Iterator<Item = Scalar> {
    let samples = tensor.bytes().chunks(tensor.element().size());
    samples.map(|bytes| Scalar::load(tensor.element(), bytes))
}

pub fn is_same(a: Scalar, b: Scalar) -> bool {
    a == b || (a.to_f64().is_nan() && b.to_f64().is_nan())
}

pub fn first_difference(found: &Tensor, expected: &Tensor) -> String {
    let pairs = samples(found).zip(samples(expected)).enumerate();
    let mut wrong = pairs.filter(|&(_, (a, b))| !is_same(a, b));
    let Some((index, (a, b))) = wrong.next() else {
        return format!("{found:?}, not {expected:?}");
    };
    let (element, dims, mut rest) = (found.element(), found.shape().dims(), index);
    let mut at = dims.clone();
    for (coordinate, length) in at.iter_mut().zip(&dims).rev() {
        (*coordinate, rest) = (rest % length, rest / length);
    }
    let more = wrong.count();
    format!("{a}, not {b}, at {at:?} of {element} {dims:?}, and {more} more differ")
}
