//! NVRTC compiles the suite's kernels, and every hand-written one, with no GPU.
//!
//! The device here is a stand-in for an H100. It compiles what it is given, runs nothing, and reads back zeros.

use std::{
    collections::BTreeSet,
    ops::Range,
    sync::{Arc, Mutex},
};

use pixgraph::{Device, Element, Frame, Graph, Options, Pipeline, Shape, Tensor};
use pixgraph_cuda::Nvrtc;
use pixgraph_gpu::{
    Api, Capabilities, DeviceInfo, DeviceKind, Dialect, Gpu,
    driver::{
        Allocation, Claim, Context, Driver, Event, Grid, Kernel, KernelArg, Program, Queue, Result,
        Rows, Timer,
    },
};
use pixgraph_graph::catalogue;
use pixgraph_ir::{AlignedBytes, Memory};
use pixgraph_tests::{Recipe, Workload};

use crate::{
    operators::all_sample_workloads,
    subjects::{Subject, check_all},
};

static CLAIM: Claim = Claim::new(Api::Cuda);

#[derive(Clone)]
struct StandIn {
    nvrtc: Arc<Nvrtc>,
    /// The hand-written kernels that any source has held, and those that were asked for.
    written: Arc<Mutex<[BTreeSet<String>; 2]>>,
    /// What the host reads as the length of any list.
    counts: u32,
}

impl Driver for StandIn {
    fn claim(&self) -> &'static Claim {
        &CLAIM
    }

    fn connect(&self, _: &DeviceInfo, _: &Dialect) -> Result<Box<dyn Context>> {
        Ok(Box::new(self.clone()))
    }
}

impl Context for StandIn {
    fn handle(&self) -> usize {
        0
    }

    fn compiler(&self) -> &str {
        self.nvrtc.identity()
    }

    fn build(&self, source: &str) -> Result<Box<dyn Program>, String> {
        let names = source
            .split("\nkernel void ")
            .skip(1)
            .filter_map(|rest| rest.split('(').next());
        self.written.lock().unwrap()[0].extend(names.map(str::to_owned));
        self.load(&self.nvrtc.compile(source)?)
    }

    fn load(&self, _: &[u8]) -> Result<Box<dyn Program>, String> {
        Ok(Box::new(self.clone()))
    }

    fn allocate(&self, len: usize) -> Result<Allocation> {
        let owner = Box::new(vec![0u128; len.div_ceil(16)]);
        Ok(Allocation {
            context: 0,
            handle: owner.as_ptr().addr(),
            len,
            owner,
        })
    }

    fn pin(&self, len: usize) -> Result<Box<dyn Memory>> {
        Ok(Box::new(AlignedBytes::zeroed(len).unwrap()))
    }

    fn new_queue(&self, _: bool) -> Result<Box<dyn Queue>> {
        Ok(Box::new(Idle(self.counts)))
    }

    fn borrow_queue(&self, _: usize) -> Result<Box<dyn Queue>> {
        Ok(Box::new(Idle(self.counts)))
    }

    fn finish_borrowed_queues(&self) -> Result<()> {
        Ok(())
    }
}

impl Program for StandIn {
    fn binary(&self) -> Option<Vec<u8>> {
        None
    }

    fn kernel(&self, name: &str) -> Result<Kernel> {
        self.written.lock().unwrap()[1].insert(name.to_owned());
        Ok(Kernel {
            function: Box::new(()),
            max_group_items: 1024,
            max_group_rows: 1024,
            local_memory_bytes: 0,
        })
    }
}

/// A queue with no work, and any event in it. Every word that is read back has this value.
#[derive(Clone, Copy)]
struct Idle(u32);

impl Queue for Idle {
    fn finish(&self) -> Result<()> {
        Ok(())
    }

    fn clear(&self, _: &Allocation) -> Result<()> {
        Ok(())
    }

    fn write(&self, _: &Allocation, _: Rows, _: &[u8]) -> Result<()> {
        Ok(())
    }

    fn start_write(
        &self,
        _: &Allocation,
        _: Range<usize>,
        _: Box<dyn Memory>,
    ) -> Result<Box<dyn Event>> {
        self.mark()
    }

    fn read(&self, _: &Allocation, _: Rows, host: &mut [u8]) -> Result<()> {
        (host
            .iter_mut()
            .zip(self.0.to_le_bytes().into_iter().cycle()))
        .for_each(|(byte, value)| *byte = value);
        Ok(())
    }

    fn launch(
        &self,
        _: &Kernel,
        _: Grid,
        _: &mut dyn Iterator<Item = KernelArg<'_>>,
    ) -> Result<Option<Box<dyn Timer>>> {
        Ok(None)
    }

    fn mark(&self) -> Result<Box<dyn Event>> {
        Ok(Box::new(*self))
    }

    fn follow(&self, _: &dyn Event) -> Result<()> {
        Ok(())
    }
}

impl Event for Idle {
    fn has_passed(&self) -> bool {
        true
    }

    fn wait(&self) -> Result<()> {
        Ok(())
    }
}

fn open(stand_in: &StandIn) -> Arc<Gpu> {
    CLAIM.take().unwrap();
    let info = DeviceInfo {
        connector: Arc::new(stand_in.clone()),
        api: Api::Cuda,
        number: 0,
        name: "stand-in".to_owned(),
        platform: String::new(),
        driver: String::new(),
        kind: DeviceKind::Gpu,
        memory_bytes: 1 << 32,
        compute_units: 132,
        clock_megahertz: 0,
        vendor_id: 0,
        nvidia_generation: Some(90),
        shares_host_memory: false,
        keeps_denormals: true,
        capabilities: Capabilities {
            is_embedded: false,
            argument_bytes: 4088,
            local_memory_bytes: 48 << 10,
            group_sides: [1024; 2],
            rounds_to_nearest: true,
            has_infinities: true,
            has_atomics: true,
            has_doubles: true,
            divides_exactly: true,
            max_buffer_bytes: 1 << 32,
        },
    };
    let options = pixgraph_gpu::Options {
        cache_dir: None,
        ..Default::default()
    };
    Gpu::open(info, options).unwrap()
}

fn stand_in() -> Option<StandIn> {
    let nvrtc = Arc::new(Nvrtc::find(13, 90).map_err(pixgraph_tests::skip).ok()?);
    Some(StandIn {
        nvrtc,
        written: Arc::default(),
        counts: 0,
    })
}

fn pipeline(graph: &Graph, gpu: Arc<Gpu>) -> Pipeline {
    Pipeline::with_backend(graph.clone(), Options::new().device(Device::Reference), gpu)
}

/// They are as many as a GPU is given of each kind, but that the cases, which build small kernels, are thinned out.
#[test]
fn generated_kernels_compile() {
    let (Some(stand_in), counts) = (stand_in(), Subject::unopened_gpu()) else {
        return;
    };
    let cases = catalogue::operators().iter().flat_map(|op| op.cases);
    let cases = cases.map(|case| Workload {
        name: case.name.to_owned(),
        graph: case.graph(),
        inputs: case.inputs(),
    });
    let random = (0..counts.count(0, 12) as u64).map(|seed| {
        let element = Element::ALL[seed as usize % Element::ALL.len()];
        Workload::random(
            seed,
            &Recipe::new(element, Shape::new(70, 30, 1 + seed as usize % 4)),
        )
    });
    let workloads = [
        counts.sample(cases.collect(), 0, 60),
        counts.sample(all_sample_workloads(), 0, 40),
        random.collect(),
    ];
    check_all(&workloads.concat(), |_, workload| {
        let ran = workload
            .call(&pipeline(&workload.graph, open(&stand_in)))
            .run();
        ran.map(drop).map_err(|error| format!("{workload}{error}"))
    });
}

#[test]
fn every_hand_written_kernel_compiles() {
    let Some(stand_in) = stand_in() else { return };
    let nodes = r#""bytes": Convert(input: "a", dtype: U8), "flat": Equalize(input: "bytes"),
        "mask": Otsu(input: "flat"), "sums": Integral(input: "mask"), "edges": Canny(input: "bytes", low: 9, high: 99),
        "blobs": Components(input: "edges"), "stats": Stats(input: "a"), "points": Points(input: "a", min_distance: 3),
        "levels": Pyramid(input: "bytes", levels: 2), "corners": FastCorners(input: "levels", per_cell: 1),
        "drawn": Draw(input: "bytes", items: "corners"), "median": Percentile(input: "a", percent: 50)"#;
    let nodes = nodes.to_owned()
        + r#", "sets": Label(input: "edges"), "far": Distance(input: "sets"), "even": Clahe(input: "bytes"),
        "cells": Watershed(input: "far", markers: "sets"), "sizes": Measure(labels: "cells"), "calm": Median(input: "even", size: 17),
        "like": MatchTemplate(input: "calm", template: "bytes"), "lines": HoughLines(input: "edges", threshold: 1),
        "orb": Orb(input: "bytes", levels: 2), "pairs": Match(a: "orb", b: "orb"),
        "flow": OpticalFlow(before: "a", after: "a", items: "pairs"), "count": Length(items: "flow"),
        "level": Equalize(input: "bytes", method: Pillow)"#;
    let outputs = [
        "sums", "blobs", "stats", "points", "drawn", "median", "sizes", "like", "lines", "count",
        "level",
    ];
    let text = format!(r#"(inputs: {{"a": Image()}}, nodes: {{{nodes}}}, outputs: {outputs:?})"#);
    let pipeline = pipeline(&Graph::parse(&text).unwrap(), open(&stand_in));
    for element in [Element::U8, Element::F32] {
        let image = |width| {
            pipeline
                .upload(&Tensor::zeros(element, Shape::new(width, 40, 1)).unwrap())
                .unwrap()
        };
        let images = [41, 43].map(image);
        pipeline.call().input("a", &images[0]).run().unwrap();
        pipeline
            .call()
            .input_each("a", &images)
            .output("stats")
            .run()
            .unwrap();
    }
    let nodes = r#""local": Nms(input: "a"), "each": Points(input: "local", per_channel: 2), "moved": Compute(items: "b", formula: "x = x + 1"),
        "large": Filter(items: "moved", formula: "width > 2"), "best": BoxNms(items: "large"), "flat": Project(input: "a"),
        "crops": CropItems(input: "a", items: "best", size: Exact(4, 4))"#;
    let inputs =
        r#""a": Image(channels: 5), "b": List(columns: ["x", "y", "width", "height", "score"])"#;
    let text = format!(
        r#"(inputs: {{{inputs}}}, nodes: {{{nodes}}}, outputs: ["each", "flat", "crops", "crops.frame"])"#
    );
    let lists = self::pipeline(
        &Graph::parse(&text).unwrap(),
        open(&StandIn {
            counts: 1,
            ..stand_in.clone()
        }),
    );
    let a = Tensor::zeros(Element::F32, Shape::new(9, 7, 5)).unwrap();
    let b = Frame::list(&["x", "y", "width", "height", "score"], &[0.0; 5]).unwrap();
    lists.call().input("a", &a).input("b", &b).run().unwrap();
    let not = Graph::parse(crate::jpegs::WHOLE).unwrap();
    let (not, mut rng) = (
        self::pipeline(&not, open(&stand_in)),
        fastrand::Rng::with_seed(0),
    );
    let files = [8, 99].map(|side| {
        not.open_input_bytes("a", &crate::jpegs::file(&mut rng, [side; 2], 255, 0))
            .unwrap()
    });
    not.call().input_each("a", &files).run().unwrap();

    let [compiled, asked_for] = &*stand_in.written.lock().unwrap();
    assert_eq!(compiled, asked_for);
    let files = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/../kernels"));
    // The binary may have been copied away from its sources.
    for file in files.into_iter().flatten() {
        let source = std::fs::read_to_string(file.unwrap().path()).unwrap();
        for rest in source.split("\nkernel void ").skip(1) {
            assert!(
                compiled.contains(rest.split('(').next().unwrap()),
                "{rest:.40} was not compiled"
            );
        }
    }
}
