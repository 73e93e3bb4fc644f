//! A stream gives the bytes of single runs, on every device and however it is batched.

use std::sync::{
    Arc,
    atomic::{AtomicUsize, Ordering::Relaxed},
};

use pixgraph::{
    Chroma, Device, DeviceError, Element, Error, Frame, Graph, Options, Outputs, Pipeline, Shape,
    State, Tensor, YuvFormat, YuvMatrix, YuvRange,
};
use pixgraph_cpu::{Cpu, Reference};
use pixgraph_gpu::Gpu;
use pixgraph_scheduler::{
    Backend, Compiled, CostModel, Executable, Guards, Item, ItemError, Job, Plan,
};
use pixgraph_tests::{random_image, skip};

const STATELESS: &str = r#"
    "small": Scale(input: "a", size: ShorterSide(12), antialias: true),
    "out": Convert(input: "small", dtype: F32, scale: 0.1),"#;
const STATEFUL: &str = r#"
    "before": Previous(input: "a"),
    "change": AbsDiff(a: "a", b: "before"),
    "out": RunningAverage(input: "change", alpha: 0.3),"#;

fn graph(nodes: &str) -> Graph {
    let inputs = r#"{"a": Image(color: Gray, dtype: U8)}"#;
    Graph::parse(&format!(
        "Pipeline(inputs: {inputs}, nodes: {{{nodes}}}, outputs: [\"out\"])"
    ))
    .unwrap()
}

fn on(device: Device, nodes: &str) -> Pipeline {
    Pipeline::new(graph(nodes), Options::new().device(device).threads(3)).unwrap()
}

fn opencl() -> Option<Arc<Gpu>> {
    let options = pixgraph_gpu::Options {
        cache_dir: None,
        ..Default::default()
    };
    let opened = pixgraph_opencl::device(0).and_then(|info| Gpu::open(info, options));
    opened.map_err(skip).ok()
}

fn devices() -> Vec<Device> {
    let opencl = pixgraph_opencl::devices()
        .map_err(skip)
        .map(|_| Device::OpenCl);
    [Device::Cpu].into_iter().chain(opencl).collect()
}

/// Runs of pictures and of YUV frames, with a change of size and an array that is refused.
fn footage() -> Vec<Frame> {
    let frame = |n: u64| {
        let plane = |width, height, channels| {
            random_image(n, Element::U8, Shape::new(width, height, channels), false)
        };
        let yuv = YuvFormat::new(Chroma::Nv12, YuvMatrix::Bt709, YuvRange::Limited);
        match n {
            17 => plane(9, 9, 3).into(),
            30..45 => Frame::yuv(yuv, vec![plane(33, 21, 1), plane(17, 11, 2)]).unwrap(),
            45..50 => Frame::picture(plane(40, 25, 1)),
            _ => Frame::picture(plane(33, 21, 1)),
        }
    };
    (0..70).map(frame).collect()
}

#[test]
fn a_stream_equals_single_runs_on_every_device_and_batch() {
    for nodes in [STATELESS, STATEFUL] {
        let (reference, mut state) = (on(Device::Reference, nodes), State::new());
        let single = |frame| {
            reference
                .call()
                .input("a", &frame)
                .state(&mut state)
                .run()
                .ok()
        };
        let expected: Vec<Option<Outputs>> = footage().into_iter().map(single).collect();
        assert_eq!(expected.iter().flatten().count(), 69);
        for device in devices() {
            let pipeline = on(device, nodes);
            for batch in [1, 5, 32] {
                let stream = pipeline.call().stream().unwrap().with_batch(batch);
                let found: Vec<_> = stream
                    .run(footage().into_iter().map(|frame| [frame]))
                    .map(Result::ok)
                    .collect();
                assert!(found == expected, "{device}, batches of {batch}: {nodes}");
            }
        }
    }
}

fn pixel(value: u8) -> Frame {
    Tensor::from_vec(vec![value], Shape::new(1, 1, 1))
        .unwrap()
        .into()
}

#[test]
fn a_stream_reads_only_a_little_ahead() {
    let read = AtomicUsize::new(0);
    let endless = std::iter::repeat_with(|| [pixel(read.fetch_add(1, Relaxed) as u8)]);
    let stream = on(Device::Cpu, STATEFUL).call().stream().unwrap();
    assert_eq!(stream.run(endless).take(100).flatten().count(), 100);
    assert!(read.into_inner() <= 110);
}

#[test]
fn a_frame_with_too_many_inputs_is_refused() {
    let mut stream = on(Device::Cpu, STATELESS).call().stream().unwrap();
    let mut results = stream.push([pixel(1), pixel(2)]);
    results.extend(stream.flush());
    let error = results.remove(0).unwrap_err();
    assert_eq!(
        error.to_string(),
        "this frame has 2 inputs, but the stream leaves 1 open"
    );
}

/// The reference, which notes its largest batch and fails on a frame that starts with 13.
#[derive(Clone, Default)]
struct Unlucky(Arc<AtomicUsize>);

struct UnluckyRun(Box<dyn Executable>, Unlucky);

impl Backend for Unlucky {
    fn name(&self) -> &str {
        "unlucky"
    }

    fn cost_model(&self) -> &dyn CostModel {
        Reference.cost_model()
    }

    fn compile(&self, _: &Plan, _: &Guards) -> Result<Arc<dyn Compiled>, DeviceError> {
        Ok(Arc::new(self.clone()))
    }

    /// It starts at the end, as a thread might, and does not say which item failed.
    fn run_items(&self, items: &mut [Item<'_, '_, '_>]) -> Result<(), ItemError> {
        self.0.fetch_max(items.len(), Relaxed);
        let (ran, position) = (items.iter_mut().rev().try_for_each(Item::run), None);
        ran.map_err(|error| ItemError { position, error })
    }
}

impl Compiled for Unlucky {
    fn bind(self: Arc<Self>, plan: Arc<Plan>) -> Result<Box<dyn Executable>, DeviceError> {
        Ok(Box::new(UnluckyRun(
            Reference.prepare(plan)?,
            (*self).clone(),
        )))
    }
}

impl Executable for UnluckyRun {
    fn plan(&self) -> &Plan {
        self.0.plan()
    }

    fn run(&self, job: Job<'_, '_, '_>) -> Result<(), DeviceError> {
        (self.1).0.fetch_max(self.plan().program().batch, Relaxed);
        match job.inputs[0].bytes().contains(&13) {
            true => Err(DeviceError::out_of_memory("unlucky", "13")),
            false => self.0.run(job),
        }
    }
}

fn run_unlucky(nodes: &str, backend: &Unlucky) -> Vec<Option<u8>> {
    let pipeline = Pipeline::with_backend(
        graph(nodes),
        Options::new().threads(2),
        Arc::new(backend.clone()),
    );
    let results = pipeline
        .call()
        .stream()
        .unwrap()
        .with_batch(8)
        .run((0..200).map(|n| [pixel(n)]));
    results
        .map(|outputs| Some(outputs.ok()?.tensor("out").unwrap().bytes()[0]))
        .collect()
}

#[test]
fn a_fault_in_a_batch_costs_only_its_own_frame() {
    let backend = Unlucky::default();
    let found = run_unlucky(r#""out": Not(input: "a")"#, &backend);
    assert_eq!(
        found,
        (0..200)
            .map(|n| (n != 13).then_some(255 - n))
            .collect::<Vec<_>>()
    );
    assert!((2..=8).contains(&backend.0.load(Relaxed)));
}

/// No two neighbours have one size.
fn rows(samples: impl IntoIterator<Item = u8>) -> Vec<Tensor> {
    let row = |(n, sample)| Tensor::from_vec(vec![sample; 1 + n % 7], Shape::new(1 + n % 7, 1, 1));
    samples
        .into_iter()
        .enumerate()
        .map(|it| row(it).unwrap())
        .collect()
}

#[test]
fn frames_of_unlike_sizes_share_a_batch_and_a_fault_names_the_first_bad_item() {
    let (backend, options) = (Unlucky::default(), Options::new().threads(2));
    let not = graph(r#""out": Not(input: "a")"#);
    let pipeline = Pipeline::with_backend(not, options, Arc::new(backend.clone()));
    let stream = pipeline.call().stream().unwrap().with_batch(8);
    let found = stream
        .run(rows(0..200))
        .map(|it| it.ok()?.take_tensor("out").ok());
    let expected = rows((0..200).map(|n| 255 - n)).into_iter().enumerate();
    assert!(found.eq(expected.map(|(n, row)| (n != 13).then_some(row))));
    assert!((2..=8).contains(&backend.0.load(Relaxed)));

    let items = rows([1, 2, 3, 13, 4, 13, 5]);
    let error = pipeline.call().input_each("a", &items).run().unwrap_err();
    assert!(matches!(error, Error::Item { position: 3, .. }), "{error}");
}

#[test]
fn after_a_fault_the_state_starts_again() {
    let found = run_unlucky(r#""out": Previous(input: "a")"#, &Unlucky::default());
    // The frames that were planned before the fault fail with it.
    let restart = 13
        + found[13..]
            .iter()
            .take_while(|found| found.is_none())
            .count() as u8;
    assert!((14..24).contains(&restart), "{found:?}");
    let expected = (0..200).map(|n| match n {
        _ if n == 0 || n == restart => Some(n),
        _ => (!(13..restart).contains(&n)).then_some(n - 1),
    });
    assert_eq!(found, expected.collect::<Vec<_>>());
}

#[test]
fn five_hundred_sizes_build_a_handful_of_kernels_and_five_hundred_more_build_none() {
    let nodes = r#"
        "small": Scale(input: "a", size: ShorterSide(32), antialias: true),
        "crop": CenterCrop(input: "small", width: 28, height: 28),
        "out": Convert(input: "crop", dtype: F32, scale: 0.1),"#;
    let opencl = opencl().map(|backend| backend as Arc<dyn Backend>);
    for backend in [Arc::new(Cpu::new(2)) as _].into_iter().chain(opencl) {
        let pipeline = Pipeline::with_backend(graph(nodes), Options::new(), backend.clone());
        let built_after = |sizes: std::ops::Range<usize>| {
            let picture = |n| {
                Tensor::zeros(
                    Element::U8,
                    Shape::new(40 + n * 37 % 127, 40 + n * 53 % 113, 3),
                )
            };
            let frames = sizes.map(|n| [Frame::picture(picture(n).unwrap())]);
            // Frames that share a run use other kernels, which `kernel_counts` counts.
            assert_eq!(
                pipeline
                    .call()
                    .stream()
                    .unwrap()
                    .with_batch(1)
                    .run(frames)
                    .flatten()
                    .count(),
                500
            );
            backend.kernels_built()
        };
        let (first, second) = (built_after(0..500), built_after(500..1000));
        assert!(
            first <= 16 && second == first,
            "{}: {first}, then {second}",
            backend.name()
        );
    }
}
