//! A sample of weight 0 plays no part, even if it is NaN or infinite.

use pixgraph_graph::{InputSpec, Request, lower};
use pixgraph_ir::{Element::F32, Shape};
use pixgraph_scheduler::Carried;

use crate::interpret::{execute, graph_of, numbers, picture, run_node};

/// A NaN must reach just the results that a 1 among zeros moves by more than a rounding error.
#[test]
fn a_scaling_spreads_nan_only_as_far_as_its_weights() {
    let filters = ["Bilinear", "Area", "Bicubic", "Lanczos3"];
    let ways = ["antialias: false", "antialias: true"];
    let sizes = [
        (5, 3),
        (3, 5),
        (9, 15),
        (15, 9),
        (21, 7),
        (7, 49),
        (11, 25),
        (14, 34),
        (12, 6),
    ];
    for (filter, way) in filters.iter().flat_map(|f| ways.map(|way| (f, way))) {
        for (from, to) in sizes {
            let node = format!(
                r#"Scale(input: "a", size: Exact({to}, {from}), interpolation: {filter}, {way})"#
            );
            // Row `n` has its odd value in column `n`.
            let [weights, spread] = [1.0, f64::NAN].map(|odd| {
                let value = |n| if n / from == n % from { odd } else { 0.0 };
                run_node(&node, picture(F32, Shape::new(from, from, 1), value))
            });
            for (at, (weight, result)) in weights.iter().zip(spread).enumerate() {
                assert_eq!(
                    result.is_nan(),
                    weight.abs() > 1e-9,
                    "{node} at {at}: {weight}"
                );
            }
        }
    }
}

#[test]
fn a_running_average_takes_no_nan_from_a_frame_of_weight_zero() {
    let shape = Shape::new(2, 1, 1);
    let second_result = |alpha: u8, frames: [[f64; 2]; 2]| {
        let graph = graph_of(1, &format!(r#"RunningAverage(input: "a", alpha: {alpha})"#));
        let (inputs, mut state) = ([InputSpec::Array(F32, shape)], Carried::default());
        let [_, second] = [0, 1].map(|run| {
            let request = Request {
                first_run: run == 0,
                ..Request::new(&inputs)
            };
            let frame = picture(F32, shape, |n| frames[run][n]);
            numbers(&execute(lower(&graph, &request).unwrap(), &[frame], &mut state).0[0])
        });
        second
    };
    let (good, bad) = ([1.0, 2.0], [f64::NAN, f64::INFINITY]);
    assert_eq!(second_result(0, [good, bad]), good);
    assert_eq!(second_result(1, [bad, good]), good);
}
