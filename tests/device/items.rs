//! Templates that are bound to many sizes, and batches of unlike items.

use std::sync::{
    Arc,
    atomic::{AtomicUsize, Ordering::Relaxed},
};

use pixgraph_cpu::Reference;
use pixgraph_gpu::{Gpu, Options, Style};
use pixgraph_ir::{
    Axis, Border, Budget, Collective, Element, Extent, List, Map, Numbers, PlaneId, Program, Range,
    Source, Stop, Table, TapTable, Tensor,
    collective::{PointKeys, Projection, Selection},
};
use pixgraph_scheduler::{
    Activity, Backend, DeviceError, Executable, Fusion, Item, ItemError, Timing,
};

use crate::harness::{Templates, fused, inputs, open, options};

/// What an item gives.
#[derive(Debug, PartialEq)]
pub struct Results {
    pub tensors: Vec<Tensor>,
    lists: Vec<List>,
}

/// Runs a batch in which each item has this budget, and gives its results and the rows of all profiles.
pub fn run_items(
    backend: &dyn Backend,
    batch: &[(Box<dyn Executable>, &[Tensor])],
    budget: &Budget,
) -> Result<(Vec<Results>, Vec<Timing>), ItemError> {
    let empty = |(executable, _): &(Box<dyn Executable>, _)| Results {
        tensors: executable.plan().new_outputs().unwrap(),
        lists: vec![List::default(); executable.plan().program().list_outputs.len()],
    };
    let mut results: Vec<_> = batch.iter().map(empty).collect();
    let mut data: Vec<_> = (batch.iter().zip(&mut results))
        .map(|((_, inputs), Results { tensors, lists })| {
            let inputs: Vec<_> = inputs.iter().map(Tensor::view).collect();
            let outputs: Vec<_> = tensors.iter_mut().map(Tensor::view_mut).collect();
            (inputs, outputs, lists, Vec::new())
        })
        .collect();
    let mut items: Vec<_> = (batch.iter().zip(&mut data))
        .map(|((executable, _), (inputs, outputs, lists, rows))| Item {
            residence: Default::default(),
            executable: &**executable,
            stacks: &mut [],
            first_picture: 0,
            inputs,
            outputs,
            lists,
            most_threads: usize::MAX,
            profile: Some(rows),
            budget: budget.renewed(),
        })
        .collect();
    backend.run_items(&mut items)?;
    let rows = data.into_iter().flat_map(|(.., rows)| rows).collect();
    Ok((results, rows))
}

const FRAME: Extent = Extent::new(40, 30);

/// A program that has a part of a frame, and that plane.
fn with_crop([x, y, width, height]: [usize; 4]) -> (Program, PlaneId) {
    let (mut program, extent) = (Program::new(1), Extent::new(width, height));
    let frame = program.add_input(FRAME, Element::U8, 1)[0];
    let [x, y] = [x, y].map(|origin| Map::Shifted {
        origin: program.int_uniform(origin as i128, Range::new(0, 99)),
        reversed: false,
    });
    let crop = program.stage(extent, |e| {
        e.read_at(frame, x.into(), y.into(), Border::Inside)
    });
    (program, crop)
}

/// A part of a frame, scaled to 8 x 8 with so many taps along each axis.
fn scaled(crop: [usize; 4], counts: [usize; 2]) -> Program {
    let (mut program, mut plane) = with_crop(crop);
    program.begin_node("scale");
    for (axis, count) in Axis::BOTH.into_iter().zip(counts) {
        let from = program.planes[plane].extent;
        let starts = (0..8).map(|at| (at * (from.along(axis) - count) / 7) as i32);
        let starts = program.tables.push(Table::indices(starts.collect()));
        let weights = program.taps.push(TapTable {
            count,
            weights: Numbers::Ints((0..8 * count as i32).map(|n| n * 7 % 5).collect()),
            gain: Range::new(0, 32),
        });
        let to = Extent::new(8, if axis == Axis::X { from.height } else { 8 });
        plane = program.stage(to, |e| {
            e.taps(plane, axis, (starts, weights), Border::Inside) >> 5
        });
    }
    program.add_output(&[plane]);
    program
}

/// A part of a frame, and a filter of that, as two nodes.
fn cropped(crop: [usize; 4]) -> Program {
    let (mut program, crop) = with_crop(crop);
    let extent = program.planes[crop].extent;
    program.begin_node("filter");
    let filtered = program.stage(extent, |e| {
        e.read(crop)
            .abs_diff(e.read_near(crop, 1, -1, Border::Reflect))
    });
    program.add_output(&[filtered]);
    program
}

fn crops(count: usize) -> Vec<Program> {
    let crop = |n: usize| cropped([n % 7, n % 5, 1 + n * 11 % 32, 1 + n * 7 % 23]);
    (0..count).map(crop).collect()
}

/// Runs the programs as a batch on one frame, and holds that to the reference.
fn assert_batch_agrees(device: &Gpu, programs: &[Program], fusion: Fusion) -> Vec<Timing> {
    let (frame, mut templates) = (inputs(&programs[0], 0), Templates::default());
    let (mut batch, mut plain) = (Vec::new(), Vec::new());
    for program in programs {
        batch.push((templates.bind(device, program, fusion), &frame[..]));
        plain.push((fused(&Reference, program), &frame[..]));
    }
    let (found, rows) = run_items(device, &batch, &Budget::default()).unwrap();
    assert!(found == run_items(&Reference, &plain, &Budget::default()).unwrap().0);
    rows
}

#[test]
fn a_batch_takes_one_launch_for_each_group_and_uploads_a_shared_frame_once() {
    let Some(device) = open(options(None)) else {
        return;
    };
    for count in [2, 50] {
        let before = device.launches();
        let rows = assert_batch_agrees(&device, &crops(count), Fusion::WithinNodes);
        // The crop, its border and the filter. Items with templates of their own still share these kernels.
        assert_eq!(device.launches() - before, 3);
        // The records go first.
        let uploads = rows.iter().filter(|row| row.activity == Activity::Upload);
        assert_eq!(
            uploads.map(|row| row.bytes).skip(1).collect::<Vec<_>>(),
            [48 * 30]
        );
    }
    assert_eq!(device.kernels_built(), 2 * 3);
}

#[test]
fn crops_with_any_tap_counts_share_three_templates() {
    let Some(device) = open(options(None)) else {
        return;
    };
    let counts = |n: usize| [1 + n % 6, 1 + n / 6 % 6];
    let programs = (0..72).map(|n| scaled([n % 7, n % 5, 9 + n * 5 % 14, 9 + n % 17], counts(n)));
    let (programs, mut templates) = (Vec::from_iter(programs), Templates::default());
    for program in &programs {
        templates.bind(&*device, program, Fusion::AcrossNodes);
    }
    // Two taps in both passes, four in both, and a loop for all else.
    assert_eq!(templates.0.len(), 3);
    assert_batch_agrees(&device, &programs, Fusion::AcrossNodes);
}

#[test]
fn items_of_one_size_share_the_launches_of_a_collective() {
    let Some(device) = open(options(None)) else {
        return;
    };
    let with_points = |crop| {
        let mut program = cropped(crop);
        let filtered = program.planes[program.outputs[0].planes[0]].body().unwrap();
        let source = Collective::Points(filtered.sources().next().unwrap(), Selection::default());
        program.list_outputs = vec![program.add_list(PointKeys::columns(Element::U8), source)];
        program
    };
    let launches = |sizes: &[usize]| {
        let before = device.launches();
        let crops = sizes
            .iter()
            .enumerate()
            .map(|(n, &side)| [n, n % 3, side, side + 2]);
        assert_batch_agrees(
            &device,
            &crops.map(with_points).collect::<Vec<_>>(),
            Fusion::AcrossNodes,
        );
        device.launches() - before
    };
    let alike = launches(&[9; 2]);
    assert_eq!(launches(&[9; 20]), alike);
    // Counting, placing, listing, sorting and writing so few points takes six launches.
    assert_eq!(launches(&[9, 9, 5, 7, 7]), alike + 2 * 6);
}

#[test]
fn items_that_join_their_pictures_run_alone_wherever_they_stand() {
    let Some(device) = open(options(None)) else {
        return;
    };
    let joined = |crop| {
        let (mut program, crop) = with_crop(crop);
        let extent = program.planes[crop].extent;
        let source = Source::Collective(Collective::Project(crop, Projection::Max));
        let greatest = program.add_plane(extent, Element::U8, source);
        let result = program.stage(extent, |e| e.read(greatest));
        program.add_output(&[result]);
        program
    };
    let programs = [
        cropped([0, 0, 9, 9]),
        joined([1, 2, 9, 9]),
        joined([5, 3, 9, 9]),
    ];
    assert_batch_agrees(&device, &programs, Fusion::AcrossNodes);
}

#[test]
fn items_that_do_not_fit_go_in_slices_and_one_that_never_fits_is_named() {
    let limited = |bytes| {
        let memory_limit_bytes = Some(bytes);
        open(Options {
            memory_limit_bytes,
            ..options(None)
        })
    };
    let Some(device) = limited(12_000) else {
        return;
    };
    assert_batch_agrees(&device, &crops(40), Fusion::AcrossNodes);
    assert!(device.held_bytes() <= 12_000 && (2..20).contains(&device.launches()));

    let Some(device) = limited(4_000) else { return };
    let programs = [[0, 0, 2, 2], [1, 1, 3, 2], [0, 0, 40, 30], [0, 0, 2, 2]].map(cropped);
    let frame = inputs(&programs[0], 0);
    let bind = |program| Templates::default().bind(&*device, program, Fusion::WithinNodes);
    let batch = programs
        .each_ref()
        .map(|program| (bind(program), &frame[..]));
    let ItemError { position, error } =
        run_items(&*device, &batch, &Budget::default()).unwrap_err();
    assert!(position == Some(2) && matches!(error, DeviceError::OutOfMemory { .. }));
}

#[test]
fn an_interrupt_ends_a_batch_and_its_slices_give_the_bytes_of_one_launch() {
    let Some(real) = open(options(None)) else {
        return;
    };
    // The first slice goes by the number of compute units.
    let mut info = real.info().clone();
    info.compute_units = 1;
    let device = Gpu::open(info, options(Some(Style::Compact))).unwrap();
    let (programs, mut templates) = (crops(1000), Templates::default());
    let frame = inputs(&programs[0], 0);
    let bind = |program| {
        (
            templates.bind(&*device, program, Fusion::AcrossNodes),
            &frame[..],
        )
    };
    let batch: Vec<_> = programs.iter().map(bind).collect();
    let run = |most_checks: usize| {
        let checks = AtomicUsize::new(0);
        let interrupt = Arc::new(move || checks.fetch_add(1, Relaxed) >= most_checks);
        run_items(&*device, &batch, &Budget::new(u64::MAX, 0, Some(interrupt)))
    };
    // One check is for the upload, and one for the first slice.
    assert_eq!(
        run(2).unwrap_err().error,
        DeviceError::Stopped(Stop::Interrupted)
    );
    let whole = run_items(&*device, &batch, &Budget::default()).unwrap().0;
    assert!(run(usize::MAX).unwrap().0 == whole);
}
