//! Batches of unlike items, and parameters that are lists.

use std::{
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering::Relaxed},
    },
    time::Duration,
};

use pixgraph::{
    Device, Element, Error, Graph, Input, List, Numeric, Options, Output, Pipeline, Profile, Shape,
    Tensor, View, ViewMut, ops,
};

use crate::{budgets::devices, graph, pipeline};

const PLUS: (&str, &str) = ("out", r#"Convert(input: "a", dtype: U8, offset: "$level")"#);
const LEFT: (&str, &str) = (
    "out",
    r#"Crop(input: "a", x: 0, y: 0, width: "$level", height: 1)"#,
);
const POINTS: (&str, &str) = ("points", r#"Points(input: "a")"#);

fn row(samples: &[u8]) -> View<'_> {
    View::new(samples, Shape::new(samples.len(), 1, 1)).unwrap()
}

fn with_options(nodes: &[(&str, &str)], options: Options) -> Pipeline {
    Pipeline::new(graph(nodes), options.device(Device::Cpu)).unwrap()
}

#[test]
fn items_of_one_size_are_one_tensor_and_others_come_apart() {
    let pipeline = pipeline(&[PLUS]);
    let run = |rows: [&[u8]; 2]| {
        let mut call = pipeline.call();
        call.input_each("a", rows.map(row))
            .param_each("level", [1, 10])
            .run()
            .unwrap()
    };
    let alike = run([&[1, 2], &[3, 4]]);
    let stacked = Tensor::from_vec(vec![2u8, 3, 13, 14], Shape::new(2, 1, 1).with_batch(2));
    assert_eq!(alike.tensor("out").unwrap(), &stacked.unwrap());

    let unlike = run([&[1, 2], &[3]]);
    let apart = [&[2u8, 3][..], &[13]].map(|it| row(it).to_tensor().unwrap());
    assert_eq!(
        unlike.iter().next().unwrap().1,
        &Output::Tensors(apart.into())
    );
    assert!(
        unlike
            .tensor("out")
            .unwrap_err()
            .to_string()
            .contains("`Outputs::item`")
    );
    for outputs in [alike, unlike] {
        assert_eq!(
            outputs.item("out", 1).unwrap().to_tensor().unwrap().bytes()[0],
            13
        );
        assert!(outputs.item("out", 2).is_err());
    }
}

#[test]
fn a_tensor_serves_every_item_or_has_a_picture_for_each() {
    let pipeline = pipeline(&[PLUS]);
    let run = |input| {
        let outputs = pipeline
            .call()
            .input("a", input)
            .param_each("level", [1, 2, 3])
            .run();
        outputs.map(|outputs| outputs.tensor("out").unwrap().bytes().to_vec())
    };
    let pixels = |samples| {
        View::new(
            samples,
            Shape::new(1, 1, 1).with_batch(<[u8]>::len(samples)),
        )
    };
    assert_eq!(run(row(&[10])).unwrap(), [11, 12, 13]);
    assert_eq!(run(pixels(&[10, 20, 30]).unwrap()).unwrap(), [11, 22, 33]);
    assert_eq!(
        run(pixels(&[10, 20]).unwrap()).unwrap_err().to_string(),
        "the input `a` has 2 items, but the parameter `level` has 3; give one for each item, or \
         one for all and not in a list"
    );
}

/// The first rounds of items suggest one tensor, which the last item proves wrong.
#[test]
fn a_late_item_of_another_size_keeps_the_results_before_it() {
    let pipeline = with_options(&[PLUS], Options::new().threads(1));
    let rows = (0..100).map(|n| row(if n < 99 { &[7] } else { &[7, 8] }));
    let outputs = pipeline
        .call()
        .input_each("a", rows)
        .param_each("level", 0..100)
        .run()
        .unwrap();
    let first = |n| outputs.item("out", n).unwrap().to_tensor().unwrap().bytes()[0];
    assert!((0..100).map(first).eq(7..107));
    assert_eq!(outputs.item("out", 99).unwrap().shape().width(), 2);
}

#[test]
fn lent_memory_takes_every_item_and_keeps_its_padding() {
    let pipeline = pipeline(&[LEFT, POINTS]);
    let (mut padded, mut list) = ([9u8; 5], List::default());
    let shape = Shape::new(2, 1, 1).with_batch(2);
    let mut run = |widths: [u8; 2]| {
        let mut call = pipeline.call();
        call.input_each("a", [row(&[0, 5, 0]), row(&[3, 0, 0, 4])])
            .param_each("level", widths);
        assert_eq!(call.output_type("out").unwrap(), (Element::U8, shape));
        let buffer = ViewMut::with_row_stride(&mut padded, shape, 3).unwrap();
        call.output_into("out", buffer)
            .list_into("points", &mut list)
            .run()
    };
    assert_eq!(
        run([2, 3]).unwrap_err().to_string(),
        "item 1 of the batch: the output `out` is U8 3x1x1, but its buffer is U8 2 of 2x1x1"
    );
    assert_eq!(run([2, 2]).unwrap().iter().len(), 0);
    assert_eq!(padded, [0, 5, 9, 3, 0]);
    let columns = |item| {
        list.items_of(item)
            .map(|point| point[0])
            .collect::<Vec<_>>()
    };
    assert_eq!(
        (list.batch(), columns(0), columns(1)),
        (2, vec![1.0], vec![3.0, 0.0])
    );
}

#[test]
fn a_batch_of_no_items_has_sizes_only_if_its_inputs_do() {
    let pipeline = pipeline(&[PLUS, POINTS]);
    let mut call = pipeline.call();
    let sized = call
        .input("a", row(&[1, 2]))
        .param_each("level", [0; 0])
        .run()
        .unwrap();
    assert_eq!(
        sized.tensor("out").unwrap().shape(),
        Shape::new(2, 1, 1).with_batch(0)
    );
    let sizeless = call.input_each("a", Vec::<View>::new()).run().unwrap();
    assert_eq!(
        sizeless.iter().next().unwrap().1,
        &Output::Tensors(Vec::new())
    );
    for outputs in [sized, sizeless] {
        assert_eq!(outputs.list("points").unwrap().batch(), 0);
    }
}

#[test]
fn what_cannot_be_a_batch_says_why() {
    let remembering = pipeline(&[("before", r#"Previous(input: "a")"#)]);
    let mut call = remembering.call();
    call.input_each("a", [row(&[1]), row(&[2])]);
    let message = call.run().unwrap_err().to_string();
    assert!(
        message.starts_with("the node `before` remembers"),
        "{message}"
    );
    assert!(matches!(call.stream(), Err(Error::Batch { .. })));

    let two = View::new(&[1u8, 2], Shape::new(1, 1, 1).with_batch(2)).unwrap();
    assert_eq!(
        pipeline(&[PLUS])
            .call()
            .input_each("a", [row(&[1]), two])
            .run()
            .unwrap_err()
            .to_string(),
        "item 1 of the batch: the input `a`: an item is one picture, but this is a batch of 2"
    );
}

#[test]
fn the_memory_limit_is_for_the_whole_batch() {
    let samples = [1u8; 1000];
    let run = |node, limit, widths: Vec<usize>| {
        let pipeline = with_options(&[node], Options::new().threads(2).max_memory_bytes(limit));
        pipeline
            .call()
            .input("a", row(&samples))
            .param_each("level", widths)
            .run()
    };
    assert!(run(LEFT, 100_000, vec![1000; 100]).is_ok());
    assert!(matches!(
        run(LEFT, 99_999, vec![1000; 100]),
        Err(Error::MemoryLimit { .. })
    ));
    // So many like the first 9,000 would pass the limit, but the rest are small.
    let shrinking = [vec![10; 9000], vec![1; 9000]].concat();
    assert!(run(LEFT, 99_000, shrinking).is_ok());

    // A list has 1,000 points of 24 bytes. So few fit that no item could run on an equal share of the memory.
    assert_eq!(
        run(POINTS, 600_000, vec![0; 16])
            .unwrap()
            .list("points")
            .unwrap()
            .items()
            .len(),
        16_000
    );
    match run(POINTS, 600_000, vec![0; 30]) {
        Err(Error::Item { cause, .. }) => assert!(matches!(*cause, Error::MemoryLimit { .. })),
        other => panic!("{other:?}"),
    }
}

#[test]
fn only_some_bindings_are_kept_at_a_time_and_like_items_share_one() {
    let pipeline = with_options(&[PLUS], Options::new().threads(1));
    let measure = |levels: Vec<usize>| {
        let mut call = pipeline.call();
        call.input("a", row(&[1])).param_each("level", levels);
        allocation_counter::measure(|| drop(call.run().unwrap()))
    };
    assert!(measure((0..5000).collect()).bytes_max < 1 << 20);
    let (few, many) = (measure([1, 2].repeat(10)), measure([1, 2].repeat(1000)));
    assert!(
        many.count_total < few.count_total + 2 * 2000,
        "{few:?} {many:?}"
    );
}

#[test]
fn an_interrupt_ends_a_batch_of_tiny_items() {
    let (pipeline, asked) = (pipeline(&[PLUS]), AtomicUsize::new(0));
    let mut call = pipeline.call();
    call.input("a", row(&[1])).param_each("level", 0..100_000);
    call.interrupt_when(Arc::new(move || asked.fetch_add(1, Relaxed) > 50));
    assert_eq!(
        call.run().unwrap_err().to_string(),
        "the run was interrupted"
    );
}

#[test]
fn a_profile_shows_planning_once_and_binding_for_each_new_call() {
    let pipeline = pipeline(&[PLUS]);
    let took_time = |levels: &[u8]| {
        let (mut profile, mut call) = (Profile::new(), pipeline.call());
        match *levels {
            [level] => call.param("level", level),
            _ => call.param_each("level", levels.iter().copied()),
        };
        call.input("a", row(&[1]))
            .profile(&mut profile)
            .run()
            .unwrap();
        let rows = profile.rows().iter().skip(1);
        rows.map(|row| (row.name.clone(), row.time > Duration::ZERO))
            .collect::<Vec<_>>()
    };
    let rows = |plan, bind| [("(plan)".to_owned(), plan), ("(bind)".to_owned(), bind)];
    assert_eq!(took_time(&[2]), rows(true, true));
    assert_eq!(took_time(&[3]), rows(false, true));
    assert_eq!(took_time(&[3]), rows(false, false));
    assert_eq!(took_time(&[4, 5]), rows(false, true));
}

#[test]
fn a_batch_is_timed_on_each_device() {
    for device in devices() {
        let pipeline =
            Pipeline::new(graph(&[LEFT, POINTS]), Options::new().device(device)).unwrap();
        let mut call = pipeline.call();
        call.input("a", row(&[1, 2, 3]))
            .param_each("level", [1, 3, 1]);
        let timed = call.benchmark(Duration::ZERO).unwrap();
        assert!(
            timed.runs >= 3 && timed.compile > Duration::ZERO,
            "{timed:?}"
        );
    }
}

#[test]
fn a_matrix_or_a_list_is_one_parameter() {
    let mut graph = Graph::new();
    graph
        .input("a", Input::image())
        .param("m", [[1, 0, 0], [0, 1, 0]])
        .param("mean", vec![0.0])
        .param("std", 1)
        .node("moved", ops::WarpAffine::new("a", Numeric::from("$m")))
        .node(
            "out",
            ops::Normalize::new("moved", Numeric::from("$mean"), ["$std"]),
        )
        .output("out");
    let text = graph.to_ron();
    for part in [
        r#""m": [[1, 0, 0], [0, 1, 0]],"#,
        r#"matrix: "$m""#,
        r#"mean: "$mean", std: ["$std"]"#,
    ] {
        assert!(text.contains(part), "{text}");
    }
    assert_eq!(Graph::parse(&text).unwrap(), graph);
    assert_eq!(Vec::from_iter(graph.params()), [("std", 1.into())]);

    let pipeline = Pipeline::new(graph, Options::new()).unwrap();
    let mut call = pipeline.call();
    call.input("a", row(&[10, 20])).param("mean", [5]);
    let outputs = call
        .param_each("m", [0, 1].map(|x| [[1, 0, x], [0, 1, 0]]))
        .run()
        .unwrap();
    assert_eq!(
        outputs.tensor("out").unwrap().samples(),
        Some(&[5f32, 15.0, -5.0, 5.0][..])
    );
    assert_eq!(
        call.param("m", [1, 0]).run().unwrap_err().to_string(),
        "node `moved`: `matrix` is [1, 0] (from \"$m\"), but must be rows of finite numbers, of \
         equal length, as in [[1, 0], [0, 1]]"
    );
}
