//! Opens a device, and runs programs on it and on the reference.

use std::{env, sync::Arc};

use pixgraph_cpu::Reference;
use pixgraph_gpu::{Api, DeviceInfo, Gpu, Options, Style};
use pixgraph_ir::{Element, List, Program, Scalar, Shape, Tensor};
use pixgraph_scheduler::{
    Backend, Carried, DeviceError, Draft, Executable, Fusion, Job, Plan, Target, Template, schedule,
};

use crate::random::Random;

/// Options that leave the user's kernel cache alone.
pub fn options(style: Option<Style>) -> Options {
    Options {
        cache_dir: None,
        style,
        ..Options::default()
    }
}

/// Notes that a test cannot run here.
pub fn skip(why: impl std::fmt::Display) {
    assert!(env::var_os("PIXGRAPH_NO_SKIP").is_none(), "{why}");
    println!("skipped: {why}");
}

/// The OpenCL device of this number, or with `PIXGRAPH_TEST_CUDA` the CUDA device.
pub fn info(number: usize) -> Result<DeviceInfo, DeviceError> {
    match env::var_os("PIXGRAPH_TEST_CUDA") {
        Some(_) => pixgraph_cuda::device(number),
        None => pixgraph_opencl::device(number),
    }
}

/// The best device, or nothing if the test must be skipped.
pub fn open(options: Options) -> Option<Arc<Gpu>> {
    let device = (info(0).and_then(|info| Gpu::open(info, options)))
        .map_err(skip)
        .ok()?;
    if let (Ok(platform), Api::OpenCl) = (env::var("PIXGRAPH_TEST_PLATFORM"), device.info().api) {
        assert_eq!(device.info().platform, platform);
    }
    Some(device)
}

pub fn prepare(
    backend: &dyn Backend,
    program: &Program,
    fusion: Fusion,
) -> Result<Box<dyn Executable>, DeviceError> {
    let cost_model = backend.cost_model();
    backend.prepare(Arc::new(schedule(
        program.clone(),
        &Target { cost_model, fusion },
    )))
}

/// The templates that programs have needed so far.
#[derive(Default)]
pub struct Templates(pub Vec<Template>);

impl Templates {
    /// Binds a program to the first template that serves it, or to a new one.
    pub fn bind(
        &mut self,
        backend: &dyn Backend,
        program: &Program,
        fusion: Fusion,
    ) -> Box<dyn Executable> {
        for template in self.0.iter().filter(|template| template.suits(program)) {
            if let Ok(plan) = template.plan(program.clone()) {
                return template.bind(Arc::new(plan)).unwrap();
            }
        }
        let compiled = Draft::new(program.clone(), backend, fusion).compile(backend);
        let (template, plan) = compiled.unwrap_or_else(|error| panic!("{error}"));
        let executable = template.bind(Arc::new(plan)).unwrap();
        self.0.push(template);
        executable
    }
}

pub fn fused(backend: &dyn Backend, program: &Program) -> Box<dyn Executable> {
    prepare(backend, program, Fusion::AcrossNodes).unwrap_or_else(|error| panic!("{error}"))
}

pub fn run(
    executable: &dyn Executable,
    inputs: &[Tensor],
    carried: &mut Carried,
) -> Result<Vec<Tensor>, DeviceError> {
    let mut tensors = executable.plan().new_outputs().unwrap();
    tensors
        .iter_mut()
        .for_each(|tensor| tensor.bytes_mut().fill(0xa5));
    let views: Vec<_> = inputs.iter().map(Tensor::view).collect();
    let mut outputs: Vec<_> = tensors.iter_mut().map(Tensor::view_mut).collect();
    let mut lists = vec![List::default(); executable.plan().program().list_outputs.len()];
    executable.run(Job::new(&views, &mut outputs, &mut lists, carried))?;
    Ok(tensors)
}

pub fn run_once(executable: &dyn Executable, inputs: &[Tensor]) -> Vec<Tensor> {
    run(executable, inputs, &mut Carried::default()).unwrap_or_else(|error| panic!("{error}"))
}

pub fn expected(program: &Program, inputs: &[Tensor]) -> Vec<Tensor> {
    run_once(&*fused(&Reference, program), inputs)
}

/// Seeded samples for each input, with many of each type's extremes.
pub fn inputs(program: &Program, seed: u64) -> Vec<Tensor> {
    let mut random = Random::new(seed);
    let tensors = program.inputs.iter().map(|input| {
        let shape = Shape::new(input.extent.width, input.extent.height, input.channels);
        let mut tensor = Tensor::zeros(input.element, shape.with_batch(program.batch)).unwrap();
        for sample in tensor.bytes_mut().chunks_exact_mut(input.element.size()) {
            random.sample(input.element).store(input.element, sample);
        }
        tensor
    });
    tensors.collect()
}

/// Panics at the first sample that differs from the reference's.
pub fn assert_agrees(device: &Gpu, program: &Program, fusion: Fusion, what: &str) {
    let inputs = inputs(program, 1);
    let executable =
        prepare(device, program, fusion).unwrap_or_else(|error| panic!("{what}: {error}"));
    let found = run_once(&*executable, &inputs);
    assert_same(executable.plan(), &found, &expected(program, &inputs), what);
}

/// Panics at the first sample that differs. Any NaN equals any NaN.
pub fn assert_same(plan: &Plan, found: &[Tensor], wanted: &[Tensor], what: &str) {
    let results = found.iter().zip(wanted);
    for (output, (found, wanted)) in results.enumerate() {
        let (element, shape) = (found.element(), found.shape());
        let pairs = samples(found, element).zip(samples(wanted, element));
        let same = |a: Scalar, b: Scalar| a == b || (a.to_f64().is_nan() && b.to_f64().is_nan());
        if let Some((n, (a, b))) = pairs.enumerate().find(|&(_, (a, b))| !same(a, b)) {
            panic!(
                "{}\n{plan}\n{what}: sample {n} of output {output} ({shape} {element}) is {a}, not {b}",
                plan.program()
            );
        }
    }
}

fn samples(tensor: &Tensor, element: Element) -> impl Iterator<Item = Scalar> {
    tensor
        .bytes()
        .chunks(element.size())
        .map(move |bytes| Scalar::load(element, bytes))
}
