//! One pipeline, many callers.

use std::thread;

use pixgraph::{Graph, Shape, Tensor};

use crate::{
    compare::{in_each, same},
    layouts::fixed_workloads,
    subjects::{Form, Subject, check_all},
};

pub fn eight_threads_share_one_pipeline(subject: &Subject) {
    // Each thread has a size of its own, and they take each other's too, so plans are made and shared at once.
    let sized: Vec<_> = (0..8)
        .map(|n| fixed_workloads(400 + 37 * n, 150 - n).swap_remove(0))
        .collect();
    let reference = Form::reference().pipeline(&sized[0].graph);
    let expected: Vec<_> = sized
        .iter()
        .map(|w| w.call(&reference).run().unwrap())
        .collect();
    check_all(&sized[..1], |number, workload| {
        in_each(subject.forms(number), workload, |form| {
            let pipeline = form.pipeline(&workload.graph);
            let caller = |first: usize| {
                (first..first + 24).map(|turn| turn % 8).try_for_each(|n| {
                    let found = sized[n]
                        .call(&pipeline)
                        .run()
                        .map_err(|error| error.to_string())?;
                    same(&found, &expected[n])
                })
            };
            thread::scope(|scope| {
                let callers: Vec<_> = (0..8)
                    .map(|first| scope.spawn(move || caller(first)))
                    .collect();
                callers
                    .into_iter()
                    .try_for_each(|caller| caller.join().unwrap())
            })
        })
    });
}

/// Hand-written kernels serve every size, so these launches of one kernel overlap.
pub fn threads_label_pictures_that_grow(subject: &Subject) {
    let graph = r#"(inputs: {"a": Image()}, nodes: {"out": Label(input: "a")}, outputs: ["out"])"#;
    let pipeline = subject.forms(0)[0].pipeline(&Graph::parse(graph).unwrap());
    let label = |first: usize| {
        for side in (first..200).step_by(4) {
            let full = Tensor::from_vec(vec![9u8; side * side], Shape::new(side, side, 1)).unwrap();
            let outputs = pipeline.call().input("a", &full).run().unwrap();
            assert_eq!(
                outputs.tensor("out").unwrap().bytes(),
                1u32.to_ne_bytes().repeat(side * side)
            );
        }
    };
    thread::scope(|scope| (1..=4).for_each(|first| _ = scope.spawn(move || label(first))));
}
