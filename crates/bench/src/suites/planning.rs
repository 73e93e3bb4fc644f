//! Whether planning grows in step with nodes. It covers checking, lowering, scheduling and preparing.

use anyhow::Result;
use pixgraph::Shape;

use crate::{bench::Bench, inputs::photos, race::Entrant, workload::Workload};

/// They are even, so that the last node of `fan` joins all the others.
const COUNTS: [usize; 3] = [120, 500, 2000];

/// Node number `n`, from 1. Node 0 is the input.
type Rule = fn(usize) -> String;

const GRAPHS: &[(&str, Rule)] = &[("chain", chain), ("ladder", ladder), ("fan", fan)];

/// Filters and arithmetic, each on the one before.
fn chain(n: usize) -> String {
    let before = n - 1;
    match n % 4 {
        0 => format!(r#"Gaussian(input: "{before}", size: 3)"#),
        1 => format!(
            r#"Convert(input: "{before}", dtype: U8, offset: {})"#,
            n % 7
        ),
        2 => format!(r#"Dilate(input: "{before}", size: 3)"#),
        _ => format!(r#"Not(input: "{before}")"#),
    }
}

/// Each reads the two before it, so a walk that forgets where it has been takes for ever.
fn ladder(n: usize) -> String {
    let operator = ["Add", "AbsDiff", "Xor"][n % 3];
    format!(
        r#"{operator}(a: "{}", b: "{}")"#,
        n - 1,
        n.saturating_sub(2)
    )
}

/// Many readers of the input, joined one by one.
fn fan(n: usize) -> String {
    match n % 2 {
        1 => format!(
            r#"Convert(input: "0", dtype: U8, scale: {})"#,
            1.0 + n as f64 / 4096.0
        ),
        _ => format!(r#"AbsDiff(a: "{}", b: "{}")"#, n - 1, n - 2),
    }
}

fn workload(rule: Rule, count: usize) -> Result<Workload> {
    let node = |n| format!("\"{n}\": {},\n", rule(n));
    let nodes: String = (1..count).map(node).collect();
    let nodes = format!("{nodes}\"out\": {}", rule(count)).replace("\"0\"", "\"a\"");
    Workload::of_nodes(&nodes, photos(Shape::new(640, 480, 1), 1)?)
}

/// Times the planning of each kind of graph at each size.
pub fn run(bench: &Bench) -> Result<()> {
    for &(name, rule) in GRAPHS {
        bench.attempt(name, || {
            let entrant = |count: usize| {
                let workload = workload(rule, count)?;
                let plan = move || bench.engine.compile(&workload).map(drop);
                Ok(Entrant::new(&format!("{count} nodes"), plan).work(count))
            };
            let entrants = COUNTS.into_iter().map(entrant).collect::<Result<_>>()?;
            bench.race(name, entrants, Vec::new()).map(drop)
        })?;
    }
    Ok(())
}
