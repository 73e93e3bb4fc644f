//! A device that has only what the embedded profile demands. The real one is told to claim so.

use pixgraph_ir::{Border, Collective, Element, Extent, Program, collective::BlockSums};
use pixgraph_opencl::{Capabilities, DeviceKind, OpenCl, Options, Style};
use pixgraph_scheduler::{Backend, Carried, DeviceError, Fusion};

use crate::harness::{assert_agrees, fused, inputs, open, options, prepare, run};

const EXTENT: Extent = Extent::new(21, 9);

fn lacking(options: Options, change: impl FnOnce(&mut Capabilities)) -> Option<OpenCl> {
    let mut info = open(options.clone())?.info().clone();
    change(&mut info.capabilities);
    Some(OpenCl::with_info(info, options).unwrap())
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
        let source = device.source(fused(&device, &program).plan());
        for kernel in source.split("kernel void step_").skip(1) {
            let arguments = kernel[..kernel.find(')').unwrap()].split(',');
            let bytes = arguments.map(|argument| if argument.contains("uint ") { 4 } else { 8 });
            assert!(bytes.sum::<usize>() <= 256, "{kernel}");
        }
    }
    let detail = refusal(prepare(&device, &greatest(10, true), Fusion::AcrossNodes));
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
    let device = OpenCl::with_info(info, options(Some(Style::Compact))).unwrap();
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
        assert!(refusal(prepare(&strict, &floats, Fusion::AcrossNodes)).contains(words));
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
            prepare(&lenient, &floats, Fusion::AcrossNodes).is_ok(),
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
            &*fused(&device, &program),
            &inputs(&program, 0),
            &mut Carried::default(),
        ));
        assert!(
            detail.contains("`levels`") && detail.contains(words),
            "{detail}"
        );
    }
}
