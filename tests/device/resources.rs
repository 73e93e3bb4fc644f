//! Memory, caches, state, threads and faults.

use std::{fs, sync::Arc, thread, time::Instant};

use pixgraph_cpu::Reference;
use pixgraph_gpu::{Api, DeviceKind, Gpu, Options};
use pixgraph_ir::{
    Border, Collective, Element, Extent, List, Program, Range, Shape, Source, Tensor, View,
    ViewMut,
    collective::{PointKeys, Selection},
};
use pixgraph_scheduler::{Activity, Backend, Carried, DeviceError, Fusion, Job};

use crate::harness::{expected, fused, info, inputs, open, options, prepare, run, run_once};

/// A filter and a run-time offset, as two nodes. Every test here uses the same kernels.
fn filter(width: usize, height: usize, batch: usize) -> Program {
    let (mut program, extent) = (Program::new(batch), Extent::new(width, height));
    let input = program.add_input(extent, Element::U8, 1)[0];
    program.begin_node("*/ #error \"a name\" /*");
    let sum = program.stage(extent, |e| {
        e.read(input) + e.read_near(input, 1, -1, Border::Reflect)
    });
    program.begin_node("shift");
    let offset = program.int_uniform(-(width as i128 % 99), Range::new(-99, 0));
    let shifted = program.stage_as(extent, Element::U8, |e| e.read(sum) + offset);
    program.add_output(&[shifted]);
    program
}

fn assert_runs(device: &Gpu, program: &Program) {
    let inputs = inputs(program, 2);
    assert_eq!(
        run_once(&*fused(device, program), &inputs),
        expected(program, &inputs)
    );
}

fn limited(bytes: u64) -> Option<Arc<Gpu>> {
    open(Options {
        memory_limit_bytes: Some(bytes),
        ..options(None)
    })
}

#[test]
fn new_sizes_and_parameters_build_nothing_and_keep_memory_level() {
    let Some(device) = open(options(None)) else {
        return;
    };
    for side in 1..120 {
        assert_runs(&device, &filter(side, 120 - side, 1 + side % 3));
        assert!(device.held_bytes() < 80_000, "{}", device.held_bytes());
    }
    assert_eq!(device.kernels_built(), 1);
}

#[test]
fn node_names_stay_out_of_the_source() {
    let Some(device) = open(options(None)) else {
        return;
    };
    let source = device.source(fused(&*device, &filter(5, 5, 1)).plan());
    assert!(source.contains("kernel void step_0(") && !source.contains("a name"));
}

#[test]
fn a_cached_kernel_is_not_built_again_unless_it_is_damaged() {
    let home = tempfile::tempdir().unwrap();
    let kernels_built = || {
        let device = open(Options {
            cache_dir: Some(home.path().into()),
            ..options(None)
        })?;
        assert_runs(&device, &filter(9, 4, 1));
        Some(device.kernels_built())
    };
    let Some(first) = kernels_built() else { return };
    assert_eq!((first, kernels_built()), (1, Some(0)));
    for entry in fs::read_dir(home.path().join(info(0).unwrap().api.to_string())).unwrap() {
        let file = fs::File::options()
            .write(true)
            .open(entry.unwrap().path())
            .unwrap();
        file.set_len(file.metadata().unwrap().len() - 100).unwrap();
    }
    assert_eq!([kernels_built(), kernels_built()], [Some(1), Some(0)]);
}

#[test]
fn a_batch_too_large_for_the_device_is_split() {
    let Some(device) = limited(5_000) else { return };
    assert_runs(&device, &filter(30, 20, 11));
    assert!(device.held_bytes() <= 5_000);
}

#[test]
fn reused_lists_hold_only_the_last_run_even_if_the_batch_is_split() {
    let mut program = Program::new(11);
    let input = program.add_input(Extent::new(30, 20), Element::U8, 1)[0];
    let source = Collective::Points(input, Selection::default());
    let points = program.add_list(PointKeys::columns(Element::U8), source);
    program.list_outputs = vec![points, points];
    let run_into = |backend: &dyn Backend, seed, lists: &mut [List]| {
        let (executable, inputs) = (fused(backend, &program), inputs(&program, seed));
        let (views, carried) = ([inputs[0].view()], &mut Carried::default());
        executable
            .run(Job::new(&views, &mut [], lists, carried))
            .unwrap();
    };
    for bytes in [45_000, 1 << 20] {
        let Some(device) = limited(bytes) else { return };
        let mut found = [List::default(), List::default()];
        for seed in 0..3 {
            let mut expected = [List::default(), List::default()];
            run_into(&Reference, seed, &mut expected);
            run_into(&*device, seed, &mut found);
            assert_eq!((found[0].batch(), &found), (11, &expected));
        }
    }
}

#[test]
fn a_picture_too_large_is_an_error_and_the_device_still_works() {
    let Some(device) = limited(5_000) else { return };
    let program = filter(100, 100, 2);
    let error = run(
        &*fused(&*device, &program),
        &inputs(&program, 0),
        &mut Carried::default(),
    )
    .unwrap_err();
    assert!(
        matches!(&error, DeviceError::OutOfMemory { device: name, .. } if name == device.name()),
        "{error}"
    );
    assert_runs(&device, &filter(30, 20, 1));
}

#[test]
fn threads_share_a_plan_even_with_room_for_one_run() {
    for limit in [2_000, u64::MAX] {
        let Some(device) = limited(limit) else { return };
        let program = filter(30, 20, 1);
        let executable = fused(&*device, &program);
        thread::scope(|scope| {
            for seed in 0..8 {
                let (inputs, executable) = (inputs(&program, seed), &*executable);
                let wanted = expected(&program, &inputs);
                scope.spawn(move || {
                    (0..5).for_each(|_| assert_eq!(run_once(executable, &inputs), wanted))
                });
            }
        });
    }
}

#[test]
fn any_strides_give_what_a_packed_copy_gives() {
    let Some(device) = open(options(None)) else {
        return;
    };
    let (program, shape) = (filter(16, 3, 2), Shape::new(16, 3, 1).with_batch(2));
    let executable = fused(&*device, &program);
    let mut memory = device.host_memory(400).unwrap();
    memory
        .bytes_mut()
        .iter_mut()
        .zip(0..)
        .for_each(|(byte, n)| *byte = (n * 7 % 101) as u8);
    let layouts = [
        (0, [48, 16, 1]),
        (3, [63, 21, 1]),
        (0, [70, 20, 1]),
        (0, [0, 16, 1]),
        (99, [50, -16, 1]),
        (0, [1, 2, 6]),
    ];
    for (start, [picture, row, column]) in layouts {
        let view = View::from_strided_bytes(
            memory.bytes(),
            Element::U8,
            shape,
            start,
            [picture, row, column, 1],
        )
        .unwrap();
        let mut padded = [0xa5u8; 6 * 19];
        let output = ViewMut::with_row_stride(&mut padded, shape, 19).unwrap();
        executable
            .run(Job::new(
                &[view],
                &mut [output],
                &mut [],
                &mut Carried::default(),
            ))
            .unwrap();
        let found = View::with_row_stride(&padded, shape, 19)
            .unwrap()
            .to_tensor()
            .unwrap();
        assert_eq!([found], *expected(&program, &[view.to_tensor().unwrap()]));
        assert!(padded.chunks(19).all(|row| row[16..] == [0xa5; 3]));
    }
}

/// The greatest value of each pixel so far.
fn running_maximum(is_first: bool) -> Program {
    let (mut program, extent) = (Program::new(5), Extent::new(30, 20));
    let mut most = program.add_input(extent, Element::U8, 1)[0];
    if !is_first {
        let before = program.add_plane(extent, Element::U8, Source::State(program.next_state()));
        most = program.stage(extent, |e| e.read(most).max(e.read(before)));
    }
    program.add_state(most);
    program.add_output(&[most]);
    program
}

#[test]
fn state_stays_on_the_device_even_if_the_batch_is_split() {
    for limit in [u64::MAX, 10_000] {
        let Some(device) = limited(limit) else { return };
        let (mut carried, mut most) = (Carried::default(), vec![0; 5 * 30 * 20]);
        for frame in 0..3 {
            let program = running_maximum(frame == 0);
            let inputs = inputs(&program, frame);
            most.iter_mut()
                .zip(inputs[0].bytes())
                .for_each(|(most, &new)| *most = new.max(*most));
            assert_eq!(
                run(&*fused(&*device, &program), &inputs, &mut carried).unwrap()[0].bytes(),
                most
            );
        }
        let later = running_maximum(false);
        let error = run(
            &*fused(&*device, &later),
            &inputs(&later, 0),
            &mut Carried::default(),
        )
        .unwrap_err();
        assert!(error.to_string().contains("start the stream again"));
    }
}

#[test]
fn the_rows_of_a_profile_add_up_to_the_run() {
    let Some(device) = open(options(None)) else {
        return;
    };
    let program = filter(30, 20, 1);
    let executable = prepare(&*device, &program, Fusion::WithinNodes).unwrap();
    let (inputs, mut outputs) = (
        inputs(&program, 0),
        executable.plan().new_outputs().unwrap(),
    );
    let (views, mut outputs) = ([inputs[0].view()], [Tensor::view_mut(&mut outputs[0])]);
    let (mut rows, mut carried, start) = (Vec::new(), Carried::default(), Instant::now());
    let job = Job::new(&views, &mut outputs, &mut [], &mut carried);
    executable
        .run(Job {
            profile: Some(&mut rows),
            ..job
        })
        .unwrap();
    let (total, whole) = (rows.iter().map(|row| row.duration).sum(), start.elapsed());
    let steps = (0..executable.plan().steps().len()).map(Activity::Step);
    let wanted = [Activity::Upload]
        .into_iter()
        .chain(steps)
        .chain([Activity::Download, Activity::Wait]);
    assert!(rows.iter().map(|row| row.activity).eq(wanted), "{rows:?}");
    let [.., download, wait] = rows[..] else {
        unreachable!()
    };
    assert!((download.start + download.duration - wait.start..=whole).contains(&total));
    assert_eq!((rows[0].bytes, download.bytes), (600, 600));

    let mut rerun = executable.resident(&views, Carried::default()).unwrap();
    assert_eq!([rerun(), rerun()], [Ok(()), Ok(())]);
}

#[test]
fn a_failed_build_gives_the_log_and_the_device_still_works() {
    let Some(device) = open(options(None)) else {
        return;
    };
    let error = device.run_source("#error no such kernel", 4).unwrap_err();
    assert!(
        matches!(&error, DeviceError::Build { log, .. } if log.contains("no such kernel")),
        "{error}"
    );
    assert!(error.to_string().contains(device.name()));
    assert_runs(&device, &filter(9, 4, 1));
}

#[test]
fn a_plan_runs_again_after_the_driver_has_failed() {
    let Some(device) = open(options(None)) else {
        return;
    };
    // CUDA cannot tell that an argument is missing.
    if device.info().api == Api::Cuda {
        return;
    }
    let program = filter(9, 4, 1);
    let (executable, inputs) = (fused(&*device, &program), inputs(&program, 0));
    // The driver refuses a launch that lacks an argument, and any refusal ends the context.
    let error = device
        .run_source("kernel void probe(global uchar *a, uint b) { *a = b; }", 4)
        .unwrap_err();
    assert!(
        matches!(&error, DeviceError::Failed { device: name, .. } if name == device.name()),
        "{error}"
    );
    assert_eq!(device.held_bytes(), 0);
    assert_eq!(run_once(&*executable, &inputs), expected(&program, &inputs));
}

#[test]
fn a_device_that_flushes_denormals_takes_floats_only_if_allowed() {
    let Some(device) = open(options(None)) else {
        return;
    };
    let mut info = device.info().clone();
    info.keeps_denormals = false;
    let mut floats = Program::new(1);
    let input = floats.add_input(Extent::new(3, 2), Element::F32, 1);
    floats.add_output(&input);

    let strict = Gpu::open(info.clone(), options(None)).unwrap();
    let error = prepare(&*strict, &floats, Fusion::AcrossNodes)
        .err()
        .unwrap();
    assert!(
        error.to_string().contains("allow flushed denormals"),
        "{error}"
    );
    assert_runs(&strict, &filter(9, 4, 1));
    let allowed = Options {
        allow_flushed_denormals: true,
        ..options(None)
    };
    assert_runs(&Gpu::open(info, allowed).unwrap(), &floats);
}

#[test]
fn a_missing_device_lists_those_that_there_are() {
    let Some(device) = open(options(None)) else {
        return;
    };
    let error = info(99).err().unwrap().to_string();
    assert!(
        error.contains(&format!("no device {}:99", device.info().api))
            && error.contains(device.name()),
        "{error}"
    );
}

#[test]
fn very_wide_and_very_tall_pictures_are_right() {
    let Some(device) = open(options(None)) else {
        return;
    };
    // A GPU's grid has at most 65,535 rows of work groups.
    let tall = if device.info().kind == DeviceKind::Cpu {
        70_000
    } else {
        3_000_000
    };
    assert_runs(&device, &filter(70_000, 2, 1));
    assert_runs(&device, &filter(1, tall, 1));
    assert_runs(&device, &filter(1, 1, 70_000));
}
