//! A device that has only what the embedded profile demands. The real one is told to claim so.

use std::sync::Arc;

use pixgraph::{Graph, Pipeline, Shape};
use pixgraph_cpu::Reference;
use pixgraph_gpu::{Capabilities, DeviceKind, Gpu, Options, Style};
use pixgraph_ir::{Border, Collective, Element, Extent, Program, Tensor, collective::BlockSums};
use pixgraph_scheduler::{Backend, Carried, DeviceError, Fusion};

use crate::harness::{assert_agrees, fused, inputs, open, options, prepare, run};

const EXTENT: Extent = Extent::new(21, 9);

fn lacking(options: Options, change: impl FnOnce(&mut Capabilities)) -> Option<Arc<Gpu>> {
    let mut info = open(options.clone())?.info().clone();
    change(&mut info.capabilities);
    Some(Gpu::open(info, options).unwrap())
}

/// The greatest of so many inputs, each moved by a pixel: in one stage, or in a stage for each.
fn greatest(count: usize, in_one_stage: bool) -> Program {
    let mut program = Program::new(1);
    let planes: Vec<_> = (0..count)
        .map(|_| program.add_input(EXTENT, Element::U8, 1)[0])
        .collect();
    program.begin_node("greatest");
    let mut most = planes[0];
    for others in planes[1..].chunks(if in_one_stage { count } else { 1 }) {
        most = program.stage(EXTENT, |e| {
            let moved = others
                .iter()
                .map(|&plane| e.read_near(plane, 1, 0, Border::Replicate));
            moved.fold(e.read(most), |a, b| a.max(b))
        });
    }
    program.add_output(&[most]);
    program
}

fn refusal<T>(result: Result<T, DeviceError>) -> String {
    match result.err() {
        Some(DeviceError::Refused { detail, .. }) => detail,
        other => panic!("{other:?} is no refusal"),
    }
}

#[test]
fn kernels_fit_256_bytes_of_arguments_unless_one_node_has_too_many_images() {
    let Some(device) = lacking(options(None), |can| can.argument_bytes = 256) else {
        return;
    };
    for program in [greatest(16, false), greatest(9, true)] {
        assert_agrees(&device, &program, Fusion::AcrossNodes, "256 bytes");
        let source = device.source(fused(&*device, &program).plan());
        for kernel in source.split("kernel void step_").skip(1) {
            let arguments = kernel[..kernel.find(')').unwrap()].split(',');
            let bytes = arguments.map(|argument| if argument.contains("uint ") { 4 } else { 8 });
            assert!(bytes.sum::<usize>() <= 256, "{kernel}");
        }
    }
    let detail = refusal(prepare(&*device, &greatest(10, true), Fusion::AcrossNodes));
    assert!(
        detail.contains("256 bytes of arguments") && detail.contains("`greatest`"),
        "{detail}"
    );
}

#[test]
fn work_groups_fit_a_device_with_short_sides() {
    let Some(real) = open(options(None)) else {
        return;
    };
    let mut info = real.info().clone();
    (info.kind, info.capabilities.group_sides) = (DeviceKind::Gpu, [4, 1]);
    let device = Gpu::open(info, options(Some(Style::Compact))).unwrap();
    let mut program = Program::new(2);
    let input = program.add_input(EXTENT, Element::U8, 1);
    program.add_output(&input);
    assert_agrees(&device, &program, Fusion::AcrossNodes, "4 x 1");
}

#[test]
fn floats_that_could_differ_are_refused_and_integers_run() {
    let mut floats = Program::new(1);
    let input = floats.add_input(EXTENT, Element::F32, 1);
    floats.add_output(&input);
    type Change = fn(&mut Capabilities);
    let cases: [(Change, _, _); 3] = [
        (
            |can| can.rounds_to_nearest = false,
            "rounds floats towards zero",
            false,
        ),
        (
            |can| can.has_infinities = false,
            "no infinities or NaNs",
            false,
        ),
        (|can| can.is_embedded = true, "embedded profile", true),
    ];
    for (change, words, can_be_allowed) in cases {
        let Some(strict) = lacking(options(None), change) else {
            return;
        };
        assert!(refusal(prepare(&*strict, &floats, Fusion::AcrossNodes)).contains(words));
        assert_agrees(&strict, &greatest(2, true), Fusion::AcrossNodes, words);
        let lenient = lacking(
            Options {
                allow_flushed_denormals: true,
                ..options(None)
            },
            change,
        )
        .unwrap();
        assert_eq!(
            prepare(&*lenient, &floats, Fusion::AcrossNodes).is_ok(),
            can_be_allowed
        );
    }
}

#[test]
fn a_collective_that_needs_more_than_the_device_has_is_refused_by_name() {
    let mut program = Program::new(1);
    let input = program.add_input(EXTENT, Element::U8, 1);
    program.begin_node("levels");
    let stats = program.add_list(BlockSums::columns(Element::U8), Collective::Stats(input));
    program.list_outputs = vec![stats];
    type Change = fn(&mut Capabilities);
    let cases: [(Change, _); 2] = [
        (
            |can| can.local_memory_bytes = 1024,
            "local memory where there are 1024",
        ),
        (|can| can.has_atomics = false, "atomic functions"),
    ];
    for (change, words) in cases {
        let Some(device) = lacking(options(None), change) else {
            return;
        };
        assert!(!device.info().capabilities.runs_all_collectives());
        let detail = refusal(run(
            &*fused(&*device, &program),
            &inputs(&program, 0),
            &mut Carried::default(),
        ));
        assert!(
            detail.contains("`levels`") && detail.contains(words),
            "{detail}"
        );
    }
}

#[test]
fn lists_have_the_same_doubles_on_a_device_that_has_none() {
    let Some(device) = lacking(options(None), |can| can.has_doubles = false) else {
        return;
    };
    let nodes = r#""stats": Stats(input: "a"), "bytes": Convert(input: "a", dtype: U8),
        "flat": Equalize(input: "bytes"), "mask": Threshold(input: "bytes", value: 150),
        "blobs": Components(input: "mask"), "levels": Pyramid(input: "bytes", levels: 3, factor: 1.3),
        "corners": FastCorners(input: "levels")"#;
    let outputs = ["stats", "flat", "blobs", "corners"];
    let text = format!(r#"(inputs: {{"a": Image()}}, nodes: {{{nodes}}}, outputs: {outputs:?})"#);
    let on = |backend: Arc<dyn Backend>, input: &Tensor| {
        let options = pixgraph::Options::new().device(pixgraph::Device::Reference);
        let pipeline = Pipeline::with_backend(Graph::parse(&text).unwrap(), options, backend);
        pipeline.call().input("a", input).run().unwrap()
    };
    for (element, extremes) in [
        (Element::U8, false),
        (Element::I32, true),
        (Element::F32, false),
        (Element::F32, true),
    ] {
        let input = pixgraph_tests::random_image(
            3,
            element,
            Shape::new(31, 90, 1).with_batch(12),
            extremes,
        );
        assert!(
            on(device.clone(), &input) == on(Arc::new(Reference), &input),
            "{element}"
        );
    }
}
