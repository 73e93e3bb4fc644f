//! Names, parameters, lent memory and limits.

use std::hint::black_box;

use pixgraph::{Call, Device, Element, Error, List, Options, Pipeline, Shape, Tensor, ops};
use pixgraph_cpu::FloatMode;
use pixgraph_graph::cases::image;

use crate::{graph, pipeline};

const ON: (&str, &str) = ("on", r#"Threshold(input: "a", value: "$level")"#);
const OFF: (&str, &str) = (
    "off",
    r#"Threshold(input: "a", value: "$level", mode: BinaryInverted)"#,
);

fn message(call: &mut Call<'_>) -> String {
    call.run().unwrap_err().to_string()
}

#[test]
fn a_caller_that_flushes_denormals_gets_the_same_results_and_keeps_its_mode() {
    let tiny = f32::from_bits(3);
    let graph = graph(&[
        ("points", r#"Points(input: "a")"#),
        ("stats", r#"Stats(input: "a")"#),
        ("twice", r#"Add(a: "a", b: "a")"#),
        ("blurred", r#"Gaussian(input: "a", sigma: 1.3)"#),
    ]);
    let input = Tensor::from_vec(vec![tiny; 700 * 600], Shape::new(700, 600, 1)).unwrap();
    let run = || {
        let options = Options::new().device(Device::Cpu).threads(5);
        let pipeline = Pipeline::new(graph.clone(), options).unwrap();
        pipeline.call().input("a", &input).run().unwrap()
    };
    let flushing = FloatMode::flushing();
    let found = run();
    let still_flushes = (black_box(tiny) * black_box(1.0)).to_bits() == 0;
    drop(flushing);
    assert_eq!(
        still_flushes,
        cfg!(any(target_arch = "x86_64", target_arch = "aarch64"))
    );
    let points = found.list("points").unwrap();
    assert_eq!(points.items().len(), 700 * 600);
    assert!(
        points
            .items()
            .all(|point| point[2] == 3.0 * 2f64.powi(-149))
    );
    assert!(found.into_iter().eq(run()));
}

#[test]
fn a_parameter_lasts_for_one_call() {
    let (pipeline, row) = (pipeline(&[ON]), image("U8: 5 10 50"));
    // More values than there are plans in the cache.
    for level in (0..60).chain(0..60) {
        let outputs = pipeline
            .call()
            .input("a", &row)
            .param("level", level)
            .run()
            .unwrap();
        assert_eq!(
            outputs.tensor("on").unwrap().bytes(),
            [5, 10, 50].map(|v| 255 * u8::from(v > level))
        );
    }
    let mut outputs = pipeline.call().input("a", &row).run().unwrap();
    assert_eq!(outputs.take_tensor("on").unwrap(), image("U8: 255 255 255"));
}

#[test]
fn only_the_outputs_that_are_named_are_computed() {
    let (pipeline, row) = (pipeline(&[ON, OFF]), image("U8: 0 10"));
    let outputs = pipeline
        .call()
        .input("a", &row)
        .output("off")
        .run()
        .unwrap();
    assert_eq!(
        Vec::from_iter(outputs.iter().map(|(name, _)| name)),
        ["off"]
    );
    let plan = pipeline
        .call()
        .input("a", &row)
        .output("off")
        .explain()
        .unwrap()
        .to_json();
    assert_eq!(
        plan.parse::<serde_json::Value>().unwrap()["groups"][0]["nodes"],
        serde_json::json!(["off"])
    );
}

#[test]
fn lent_and_new_outputs_mix() {
    let mut graph = graph(&[
        ON,
        ("boxed", r#"Letterbox(input: "a", width: 2, height: 1)"#),
        OFF,
    ]);
    graph.output("boxed.transform");
    let pipeline = Pipeline::new(graph, Options::new()).unwrap();
    let (row, mut on, mut list) = (image("U8: 0 10"), image("U8: 7 7"), List::default());
    let mut call = pipeline.call();
    call.input("a", &row)
        .list_into("boxed.transform", &mut list)
        .output("off")
        .output_into("on", &mut on);
    assert_eq!(
        call.output_type("off").unwrap(),
        (Element::U8, Shape::new(2, 1, 1))
    );
    let outputs = call.run().unwrap();
    assert_eq!(
        (&on, outputs.tensor("off").unwrap()),
        (&image("U8: 0 255"), &image("U8: 255 0"))
    );
    assert_eq!((outputs.iter().len(), list.items().len()), (1, 1));
}

#[test]
fn wrong_names_and_buffers_are_errors() {
    let (pipeline, row) = (pipeline(&[ON]), image("U8: 0 10"));
    assert_eq!(message(&mut pipeline.call()), "the input `a` was not given");
    assert_eq!(
        message(pipeline.call().input("x", &row)),
        "unknown input `x`; use `a`"
    );
    assert_eq!(
        message(pipeline.call().param("levl", 1)),
        "unknown parameter `levl`; did you mean `level`?"
    );
    assert!(message(pipeline.call().output("off")).starts_with("unknown output `off`"));
    assert_eq!(
        message(
            pipeline
                .call()
                .input("a", &row)
                .output_into("on", &mut image("U16: 0"))
        ),
        "the output `on` is U8 2x1x1, but its buffer is U16 1x1x1"
    );
    assert_eq!(
        message(
            pipeline
                .call()
                .input("a", &row)
                .list_into("on", &mut List::default())
        ),
        "the output `on` is a tensor, not a list"
    );
}

#[test]
fn one_picture_serves_a_whole_batch() {
    let pipeline = pipeline(&[("out", r#"AbsDiff(a: "a", b: "b")"#)]);
    let batch = |values: [u8; 3]| {
        Tensor::from_vec(values.into(), Shape::new(1, 1, 1).with_batch(3)).unwrap()
    };
    let outputs = pipeline
        .call()
        .input("a", &image("U8: 10"))
        .input("b", &batch([1, 10, 30]))
        .run();
    assert_eq!(outputs.unwrap().tensor("out").unwrap(), &batch([9, 0, 20]));
}

#[test]
fn a_run_past_the_memory_limit_is_refused_before_it_allocates() {
    let graph = graph(&[(
        "out",
        r#"Scale(input: "a", size: Factor(40000), interpolation: Nearest)"#,
    )]);
    let pipeline = Pipeline::new(graph, Options::new().max_memory_bytes(1 << 30)).unwrap();
    let error = pipeline
        .call()
        .input("a", &image("U8: 1"))
        .run()
        .unwrap_err();
    assert!(
        matches!(
            error,
            Error::MemoryLimit {
                needed: 1_600_000_000,
                ..
            }
        ),
        "{error}"
    );
}

#[test]
fn a_warm_call_into_lent_memory_allocates_nothing() {
    let graph = graph(&[("peaks", r#"Nms(input: "a")"#), ON]);
    for (threads, fuse) in [(1, true), (1, false), (3, true)] {
        let pipeline =
            Pipeline::new(graph.clone(), Options::new().threads(threads).fuse(fuse)).unwrap();
        let input = Tensor::zeros(Element::U8, Shape::new(900, 700, 1)).unwrap();
        let (mut peaks, mut on) = (input.clone(), input.clone());
        let mut run = || {
            let mut call = pipeline.call();
            call.input("a", &input).param("level", 3);
            call.output_into("peaks", &mut peaks)
                .output_into("on", &mut on)
                .run()
                .unwrap();
        };
        (0..20).for_each(|_| run());
        assert_eq!(
            allocation_counter::measure(run).count_total,
            0,
            "{threads} threads"
        );
    }
}

#[test]
fn auto_never_picks_a_cpu_opencl_driver() {
    let graph = graph(&[("out", r#"Median(input: "a", size: 5)"#)]);
    let pipeline = Pipeline::new(graph, Options::new().threads(1).expected_runs(u64::MAX)).unwrap();
    let frame = Tensor::zeros(Element::U8, Shape::new(2000, 2000, 1)).unwrap();
    let picked = pipeline
        .call()
        .input("a", &frame)
        .explain()
        .unwrap()
        .device();
    let gpu = pixgraph::devices()
        .into_iter()
        .find(|info| info.is_gpu && info.keeps_denormals);
    assert_eq!(picked, gpu.map_or(Device::Cpu, |info| info.device));
}

#[test]
fn a_device_reads_back_from_its_name() {
    for device in [
        Device::Auto,
        Device::Cpu,
        Device::OpenCl,
        Device::OpenClAt(2),
        Device::Reference,
    ] {
        assert_eq!(
            device.to_string().to_uppercase().parse::<Device>().unwrap(),
            device
        );
    }
    assert!("opencl:".parse::<Device>().is_err());
}

#[test]
fn the_type_of_an_output_is_known_after_another_is_named() {
    let (pipeline, row) = (pipeline(&[ON, OFF]), image("I16: 0 10"));
    let mut call = pipeline.call();
    call.input("a", &row).output("on");
    let expected = (Element::U8, Shape::new(2, 1, 1));
    assert_eq!(call.output_type("off").unwrap(), expected);
    assert_eq!(call.run().unwrap().into_iter().len(), 1);
}

#[test]
fn a_size_and_a_border_that_are_built_in_code_take_parameters() {
    let mut graph = graph(&[]);
    let padded = ops::Pad::new("a")
        .left(1)
        .border(ops::Border::constant("$level"));
    let wide = ops::Scale::new("padded", ops::Size::exact("$level", 1));
    graph
        .node("padded", padded)
        .node("wide", wide.interpolation(ops::Interpolation::Nearest))
        .output("wide");
    let (pipeline, row) = (
        Pipeline::new(graph, Options::new()).unwrap(),
        image("U8: 9"),
    );
    let outputs = pipeline.call().input("a", &row).param("level", 4).run();
    assert_eq!(
        outputs.unwrap().tensor("wide").unwrap(),
        &image("U8: 4 4 9 9")
    );
}

#[test]
fn a_list_is_taken_out_by_its_name_and_kind() {
    let (pipeline, row) = (
        pipeline(&[ON, ("points", r#"Points(input: "a")"#)]),
        image("U8: 0 7"),
    );
    let mut outputs = pipeline.call().input("a", &row).run().unwrap();
    assert!(outputs.take_list("on").is_err());
    let points = outputs.take_list("points").unwrap();
    let score = points.column_index("score").unwrap();
    assert_eq!(
        Vec::from_iter(points.items().map(|item| item[score])),
        [7.0]
    );
    assert_eq!(outputs.iter().len(), 1);
}
