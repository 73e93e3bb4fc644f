//! pixgraph as an entrant.

use std::{cell::RefCell, rc::Rc, sync::Arc, time::Instant};

use anyhow::{Result, bail};
use pixgraph::{Device, Options, Output, Pipeline, Profile, State, Tensor, View};
use pixgraph_cpu::{Cpu, Isa};
use pixgraph_gpu::{DeviceInfo, Gpu};
use pixgraph_graph::{InputSpec, Request, lower};
use pixgraph_scheduler::{Backend, Carried, Executable, Fusion, Target, schedule};

use crate::{
    agreement::{Answer, Answers},
    race::Entrant,
    settings::Settings,
    workload::Workload,
};

/// What tables call it.
pub const PIXGRAPH: &str = "pixgraph";

/// An open back end.
#[derive(Clone)]
pub struct Engine {
    /// Which it is.
    pub device: Device,
    /// The back end.
    pub backend: Arc<dyn Backend>,
    /// Whether nodes fuse.
    pub fuse: bool,
}

/// A workload that is planned, and has run once.
pub struct Ours<'a> {
    workload: &'a Workload,
    pipeline: Pipeline,
    compile_seconds: f64,
    moved_bytes: usize,
    output_bytes: usize,
    answers: Answers,
    way: Way<'a>,
}

enum Way<'a> {
    /// Through the public interface, into these buffers.
    Called(Rc<RefCell<Vec<(String, Output)>>>),
    /// On data and buffers that stay on the device between turns.
    Resident(Box<dyn Executable>, Vec<View<'a>>),
}

impl Engine {
    /// The device that the flags name, and what its driver says of it.
    pub fn open(settings: &Settings) -> Result<(Self, Option<DeviceInfo>)> {
        match settings.device {
            Device::Cpu => Ok((Self::cpu(settings.threads(), settings.isa()), None)),
            gpu => Self::gpu(gpu).map(|(engine, info)| (engine, Some(info))),
        }
    }

    /// The back end of a device of OpenCL or CUDA, and what its driver says of it.
    pub fn gpu(device: Device) -> Result<(Self, DeviceInfo)> {
        let (device, info) = match device {
            Device::OpenCl => (Device::OpenClAt(0), pixgraph_opencl::device(0)?),
            Device::OpenClAt(number) => (device, pixgraph_opencl::device(number)?),
            Device::Cuda => (Device::CudaAt(0), pixgraph_cuda::device(0)?),
            Device::CudaAt(number) => (device, pixgraph_cuda::device(number)?),
            other => bail!("`{other}` is not timed; use cpu, opencl, opencl:N, cuda or cuda:N"),
        };
        let backend = Gpu::open(info.clone(), Default::default())?;
        Ok((
            Self {
                device,
                backend,
                fuse: true,
            },
            info,
        ))
    }

    /// The CPU back end.
    pub fn cpu(threads: usize, isa: Isa) -> Self {
        let backend = Arc::new(Cpu::with_isa(threads, isa));
        Self {
            device: Device::Cpu,
            backend,
            fuse: true,
        }
    }

    /// A pipeline on this back end.
    pub fn pipeline(&self, workload: &Workload) -> Pipeline {
        let options = Options::new().device(self.device).fuse(self.fuse);
        Pipeline::with_backend(workload.graph.clone(), options, self.backend.clone())
    }

    /// Plans a workload and builds its kernels.
    pub fn compile(&self, workload: &Workload) -> Result<Box<dyn Executable>> {
        let spec = |input: &Tensor| InputSpec::Array(input.element(), input.shape());
        let specs: Vec<_> = workload.inputs.iter().map(spec).collect();
        let request = Request {
            outputs: Some(&workload.outputs),
            ..Request::new(&specs)
        };
        let target = Target {
            cost_model: self.backend.cost_model(),
            fusion: if self.fuse {
                Fusion::AcrossNodes
            } else {
                Fusion::WithinNodes
            },
        };
        let plan = schedule(lower(&workload.graph, &request)?.program, &target);
        Ok(self.backend.prepare(Arc::new(plan))?)
    }

    /// Plans a workload, and runs it once.
    pub fn ready<'a>(&self, workload: &'a Workload) -> Result<Ours<'a>> {
        let start = Instant::now();
        let executable = self.compile(workload)?;
        let compile_seconds = start.elapsed().as_secs_f64();
        let pipeline = self.pipeline(workload);
        let outputs: Vec<_> = workload.call(&pipeline).run()?.into_iter().collect();
        let answer = |(name, output): &(String, Output)| {
            Ok((name.clone(), Answer::of_last_picture(output)?))
        };
        let output_bytes = outputs.iter().map(|(_, output)| bytes(output)).sum();
        let input_bytes: usize = workload
            .inputs
            .iter()
            .map(|input| input.bytes().len())
            .sum();
        Ok(Ours {
            workload,
            pipeline,
            compile_seconds,
            moved_bytes: input_bytes + output_bytes,
            output_bytes,
            answers: outputs.iter().map(answer).collect::<Result<_>>()?,
            way: match self.device {
                Device::Cpu => Way::Called(Rc::new(outputs.into())),
                _ => Way::Resident(
                    executable,
                    workload.inputs.iter().map(Tensor::view).collect(),
                ),
            },
        })
    }
}

/// A list is counted at four bytes a number, which is how a device makes it.
fn bytes(output: &Output) -> usize {
    match output {
        Output::Tensor(tensor) => tensor.bytes().len(),
        Output::List(list) => 4 * list.items().len() * list.columns().len(),
        _ => unreachable!("every kind of output is listed"),
    }
}

impl Ours<'_> {
    /// The results for the last frame.
    pub fn answers(&self) -> &Answers {
        &self.answers
    }

    /// The bytes of the inputs and outputs of a run.
    pub fn moved_bytes(&self) -> usize {
        self.moved_bytes
    }

    /// The bytes of the outputs of a run.
    pub fn output_bytes(&self) -> usize {
        self.output_bytes
    }

    /// The plan, and the code that runs it.
    pub fn explanation(&self) -> Result<String> {
        let explanation = self.workload.call(&self.pipeline).explain()?;
        Ok(format!("{explanation}\n{}", explanation.source()))
    }

    /// The profile of the quickest of a few runs.
    pub fn profile(&self) -> Result<Profile> {
        let mut best: Option<Profile> = None;
        let (runs, outputs) = match &self.way {
            Way::Called(outputs) => (20, Rc::clone(outputs)),
            Way::Resident(..) => (1, Rc::default()),
        };
        let (outputs, mut state) = (&mut outputs.borrow_mut(), State::new());
        for _ in 0..runs {
            let mut profile = Profile::new();
            run(
                self.workload,
                &self.pipeline,
                outputs,
                &mut state,
                Some(&mut profile),
            )?;
            best = best
                .filter(|best| best.total() < profile.total())
                .or(Some(profile));
        }
        Ok(best.unwrap_or_default())
    }

    /// Writes to the buffers of another from now on. Where they lie in memory can be worth 10%.
    pub fn share_outputs(&mut self, other: &Self) {
        if let (Way::Called(own), Way::Called(theirs)) = (&mut self.way, &other.way) {
            *own = Rc::clone(theirs);
        }
    }

    /// An entrant of this name.
    pub fn entrant(&mut self, name: &str) -> Result<Entrant<'_>> {
        let (workload, pipeline) = (self.workload, &self.pipeline);
        let mut state = State::new();
        let entrant = match &mut self.way {
            Way::Called(outputs) => Entrant::new(name, move || {
                run(
                    workload,
                    pipeline,
                    &mut outputs.borrow_mut(),
                    &mut state,
                    None,
                )
            }),
            Way::Resident(executable, inputs) => {
                let mut rerun = executable.resident(inputs, Carried::default())?;
                Entrant::new(name, move || Ok(rerun()?))
            }
        };
        Ok(entrant.compiled_in(self.compile_seconds))
    }
}

/// An entrant that takes its inputs from the host and leaves its results there, on any device.
pub fn called<'a>(name: &str, workload: &'a Workload, pipeline: Pipeline) -> Result<Entrant<'a>> {
    let mut outputs: Vec<_> = workload.call(&pipeline).run()?.into_iter().collect();
    let mut state = State::new();
    Ok(Entrant::new(name, move || {
        run(workload, &pipeline, &mut outputs, &mut state, None)
    }))
}

/// A graph with state takes its inputs as the next frame of a sequence.
fn run(
    workload: &Workload,
    pipeline: &Pipeline,
    outputs: &mut [(String, Output)],
    state: &mut State,
    profile: Option<&mut Profile>,
) -> Result<()> {
    let mut call = workload.call(pipeline);
    call.state(state);
    for (name, output) in outputs {
        match output {
            Output::Tensor(tensor) => call.output_into(name, tensor.view_mut()),
            Output::List(list) => call.list_into(name, list),
            _ => unreachable!("every kind of output is listed"),
        };
    }
    if let Some(profile) = profile {
        call.profile(profile);
    }
    call.run()?;
    Ok(())
}
