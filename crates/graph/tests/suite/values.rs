//! Results that feed other nodes: values, and cycles through `Previous`.

use pixgraph_graph::{Graph, InputSpec, Request, cases::image, lower};
use pixgraph_ir::{Element, Shape};
use pixgraph_scheduler::Carried;

use crate::interpret::{execute, graph_of, noise, numbers, picture, run, run_node};

#[test]
fn a_percentile_is_the_sample_that_sorting_finds() {
    use Element::*;
    for element in [U8, I8, U16, I16, U32, I32, F16, F32] {
        // Near 70,000, many floats and integers share their high 16 bits.
        for (centre, spread) in [(0.0, 200.0), (70_000.0, 3.0), (0.0, 4e9)] {
            let image = picture(element, Shape::new(23, 9, 1), |n| {
                centre + spread * (noise(n) - 0.4)
            });
            let mut sorted = numbers(&image);
            sorted.sort_by(f64::total_cmp);
            for (percent, rank) in [(0.0, 0), (12.5, 25), (50.0, 103), (99.9, 205), (100.0, 206)] {
                let found = run_node(&format!(r#"Percentile("a", {percent})"#), image.clone());
                assert_eq!(
                    found,
                    [f64::from(sorted[rank] as f32)],
                    "{percent} of {element}"
                );
            }
        }
    }
}

#[test]
fn a_cycle_feeds_each_result_to_the_next_run() {
    let graph = graph_of(
        1,
        r#""out": Add(a: "sum", b: "a"), "sum": Previous(input: "out", first: "a")"#,
    );
    let (shape, mut state) = (Shape::new(2, 1, 1), Carried::default());
    let specs = [InputSpec::Array(Element::U8, shape)];
    let sums = [1.0, 10.0, 100.0].map(|step| {
        let request = Request {
            first_run: step == 1.0,
            ..Request::new(&specs)
        };
        let frame = picture(Element::U8, shape, |n| step * n as f64);
        numbers(&execute(lower(&graph, &request).unwrap(), &[frame], &mut state).0[0])[1]
    });
    assert_eq!(sums, [2.0, 12.0, 112.0]);
}

#[test]
fn a_column_of_the_user_does_not_pass_for_one_that_an_operator_adds() {
    let graph = Graph::parse(
        r#"Pipeline(
            inputs: {"a": Image(), "b": List(columns: ["x", "y", "__x"])},
            nodes: {"out": OpticalFlow(before: "a", after: "a", items: "b", window: 3)},
            outputs: ["out"],
        )"#,
    );
    let still = picture(Element::U8, Shape::new(9, 9, 1), |n| 255.0 * noise(n));
    let (_, lists) = run(&graph.unwrap(), &[still, image("F32: 4 4 77")]);
    let x = lists[0].items().next().unwrap()[0];
    assert!((x - 4.0).abs() < 0.5, "{x}");
}
