//! The limit on the memory of lists, and interrupts.

use std::{
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering::Relaxed},
    },
    time::Duration,
};

use pixgraph::{Device, Error, Options, Pipeline, Shape, State, Tensor};

use crate::graph;

const COMPONENTS: (&str, &str) = ("out", r#"Components(input: "a", connectivity: 4)"#);
const POINTS: (&str, &str) = ("out", r#"Points(input: "a")"#);

pub fn devices() -> impl Iterator<Item = Device> {
    let all = pixgraph::devices();
    let has_opencl = all.iter().any(|info| info.device == Device::OpenClAt(0));
    if !has_opencl {
        assert!(
            std::env::var_os("PIXGRAPH_NO_SKIP").is_none(),
            "there is no OpenCL device"
        );
        println!("skipped: there is no OpenCL device");
    }
    [Device::Cpu, Device::Reference]
        .into_iter()
        .chain(has_opencl.then_some(Device::OpenCl))
}

/// Half of its pixels are set, and no two of those share an edge.
fn checkerboard(side: usize) -> Tensor {
    let samples = (0..side * side).map(|i| ((i / side + i % side) % 2) as u8);
    Tensor::from_vec(samples.collect(), Shape::new(side, side, 1)).unwrap()
}

#[test]
fn a_list_is_held_to_the_limit_whatever_ran_before() {
    let (large, small) = (checkerboard(400), checkerboard(20));
    for (device, node) in devices().flat_map(|device| [(device, COMPONENTS), (device, POINTS)]) {
        let with_limit = |bytes| {
            let options = Options::new()
                .device(device)
                .threads(2)
                .max_memory_bytes(bytes);
            Pipeline::new(graph(&[node]), options).unwrap()
        };
        let count = |pipeline: &Pipeline, image: &Tensor| {
            Ok::<_, Error>(
                pipeline
                    .call()
                    .input("a", image)
                    .run()?
                    .list("out")?
                    .items()
                    .len(),
            )
        };
        // The 80,000 items alone take 24 bytes each, or more. The two pipelines share their device's memory.
        let (roomy, tight) = (with_limit(20_000_000), with_limit(1_900_000));
        assert_eq!(count(&roomy, &large).unwrap(), 80_000);
        let errors = [
            count(&tight, &large).err(),
            tight
                .call()
                .input("a", &large)
                .benchmark(Duration::ZERO)
                .err(),
            tight
                .call()
                .stream()
                .unwrap()
                .run([large.clone()])
                .next()
                .unwrap()
                .err(),
        ];
        for error in errors {
            assert!(
                matches!(
                    error,
                    Some(Error::MemoryLimit {
                        needed: 1_900_001..,
                        limit: 1_900_000,
                        ..
                    })
                ),
                "{device}: {error:?}"
            );
        }
        assert_eq!(count(&tight, &small).unwrap(), 200);
        // What one run takes is not added to the next.
        assert!(
            roomy
                .call()
                .input("a", &large)
                .benchmark(Duration::ZERO)
                .is_ok()
        );
    }
}

#[test]
fn the_working_memory_of_one_picture_serves_the_next() {
    // Each of the 100 has 5,000 components to measure, in 36 bytes or more, and none is listed.
    let node = r#"Components(input: "a", connectivity: 4, min_area: 2)"#;
    let batch = Tensor::from_vec(
        checkerboard(100).bytes().repeat(100),
        Shape::new(100, 100, 1).with_batch(100),
    )
    .unwrap();
    for device in devices() {
        let options = Options::new().device(device).max_memory_bytes(3_000_000);
        let pipeline = Pipeline::new(graph(&[("out", node)]), options).unwrap();
        let outputs = pipeline.call().input("a", &batch).run().unwrap();
        let list = outputs.list("out").unwrap();
        assert_eq!((list.batch(), list.items().len()), (100, 0));
    }
}

#[test]
fn a_run_allocates_no_more_than_its_limit() {
    let board = checkerboard(2000);
    let nodes = [
        COMPONENTS,
        POINTS,
        ("out", r#"Points(input: "a", min_distance: 2)"#),
    ];
    for device in [Device::Cpu, Device::Reference] {
        for node in nodes {
            // The counter sees only the calling thread.
            let options = Options::new()
                .device(device)
                .threads(1)
                .max_memory_bytes(20 << 20);
            let pipeline = Pipeline::new(graph(&[node]), options).unwrap();
            let mut refused = false;
            let counted = allocation_counter::measure(|| {
                refused = pipeline.call().input("a", &board).run().is_err()
            });
            // While a vector grows, the counter has both its old memory and its new.
            assert!(
                refused && counted.bytes_max < 2 * (20 << 20),
                "{device} {node:?}: {counted:?}"
            );
        }
    }
}

/// An interrupt that says yes once, at its `nth` call, and a count of its calls.
fn at_call(nth: usize) -> (Arc<dyn Fn() -> bool + Send + Sync>, Arc<AtomicUsize>) {
    let calls = Arc::new(AtomicUsize::new(0));
    let counted = calls.clone();
    (
        Arc::new(move || counted.fetch_add(1, Relaxed) == nth),
        calls,
    )
}

#[test]
fn an_interrupt_at_any_moment_leaves_the_state_as_it_was() {
    let nodes = [
        ("last", r#"Previous(input: "a")"#),
        ("soft", r#"Gaussian(input: "last", size: 5)"#),
        ("edges", r#"Canny(input: "last", low: 1, high: 2)"#),
        ("sums", r#"Integral(input: "last")"#),
        ("stats", r#"Stats(input: "last")"#),
        ("points", r#"Points(input: "last")"#),
        ("out", r#"Components(input: "last", connectivity: 4)"#),
    ];
    for device in devices() {
        let side = if device == Device::Cpu { 600 } else { 40 };
        let board = checkerboard(side);
        let black = Tensor::zeros(board.element(), board.shape()).unwrap();
        let pipeline =
            Pipeline::new(graph(&nodes), Options::new().device(device).threads(3)).unwrap();
        // A first frame stands for its own predecessor.
        let expected = pipeline.call().input("a", &board).run().unwrap();
        let mut state = State::new();
        let mut run = |frame: &Tensor, nth| {
            let (interrupt, calls) = at_call(nth);
            let ran = pipeline
                .call()
                .input("a", frame)
                .state(&mut state)
                .interrupt_when(interrupt)
                .run();
            assert_eq!(
                ran.is_err(),
                calls.load(Relaxed) > nth,
                "{device}, call {nth}"
            );
            ran.ok()
        };
        assert!(run(&black, 0).is_none() && run(&board, usize::MAX).is_some());
        let mut moments = std::iter::successors(Some(0), |nth| Some(nth + 1 + nth / 8));
        let finished = moments.find_map(|nth| run(&black, nth));
        assert!(finished == Some(expected), "{device}");
    }
}

#[test]
fn a_small_run_seldom_asks_whether_it_is_interrupted() {
    let nodes = [("soft", r#"Gaussian(input: "a", size: 5)"#), POINTS];
    let pipeline = Pipeline::new(graph(&nodes), Options::new()).unwrap();
    let (interrupt, calls) = at_call(usize::MAX);
    pipeline
        .call()
        .input("a", &checkerboard(64))
        .interrupt_when(interrupt)
        .run()
        .unwrap();
    assert!((1..=12).contains(&calls.load(Relaxed)), "{calls:?}");
}
