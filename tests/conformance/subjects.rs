//! The back ends under test, in each of their forms, and how much work each is given.

use std::{
    env,
    panic::{self, AssertUnwindSafe},
    str::FromStr,
    sync::{
        Arc, LazyLock, Mutex,
        atomic::{AtomicUsize, Ordering},
    },
    thread,
};

use pixgraph::{Device, Graph, Options, Pipeline};
use pixgraph_cpu::{Cpu, Isa, Reference};
use pixgraph_gpu::{Api, DeviceKind, Gpu, Style};
use pixgraph_scheduler::Backend;

pub fn variable<T: FromStr>(name: &str) -> Option<T> {
    let value = env::var(name).ok()?.parse().ok();
    Some(value.unwrap_or_else(|| panic!("{name} has a value that cannot be read")))
}

/// One way to run a graph.
#[derive(Clone)]
pub struct Form {
    pub name: String,
    backend: Arc<dyn Backend>,
    fuse: bool,
}

impl Form {
    /// The form that defines the right bytes.
    pub fn reference() -> Self {
        let [fused, _] = Self::both("reference".into(), Arc::new(Reference));
        fused
    }

    fn both(name: String, backend: Arc<dyn Backend>) -> [Self; 2] {
        [(true, "fused"), (false, "unfused")].map(|(fuse, word)| Self {
            name: format!("{name}, {word}"),
            backend: backend.clone(),
            fuse,
        })
    }

    pub fn pipeline(&self, graph: &Graph) -> Pipeline {
        // Any device but `auto` keeps the pipeline on the back end that it is given.
        let options = Options::new().device(Device::Reference).fuse(self.fuse);
        Pipeline::with_backend(graph.clone(), options, self.backend.clone())
    }
}

/// What a new graph costs, which decides how many a back end is given.
#[derive(Clone, Copy, PartialEq)]
pub enum Cost {
    /// Little more than the reference's run.
    Run,
    /// A build of its kernels, for about a second.
    Build,
}

/// One back end.
#[derive(Clone)]
pub struct Subject {
    forms: Vec<Form>,
    cost: Cost,
}

impl Subject {
    /// Each instruction set on one thread and on three, and the reference's own unfused plans.
    pub fn cpu() -> Self {
        let settings = Isa::available()
            .into_iter()
            .flat_map(|isa| [(isa, 1), (isa, 3)]);
        let forms = settings.flat_map(|(isa, threads)| {
            let backend = Arc::new(Cpu::with_isa(threads, isa));
            Form::both(format!("cpu, {isa}, {threads} threads"), backend)
        });
        let [_, unfused] = Form::both("reference".into(), Arc::new(Reference));
        Self {
            forms: forms.chain([unfused]).collect(),
            cost: Cost::Run,
        }
    }

    /// The chosen OpenCL device. All tests share it, and so its kernels.
    pub fn opencl() -> Option<Self> {
        static SUBJECT: LazyLock<Result<Subject, String>> =
            LazyLock::new(|| Subject::open(Api::OpenCl));
        SUBJECT.clone().map_err(pixgraph_tests::skip).ok()
    }

    /// Likewise, the first CUDA device.
    pub fn cuda() -> Option<Self> {
        static SUBJECT: LazyLock<Result<Subject, String>> =
            LazyLock::new(|| Subject::open(Api::Cuda));
        SUBJECT
            .clone()
            .map_err(pixgraph_tests::skip_without_gpu)
            .ok()
    }

    /// The chosen OpenCL device, with the kernels that NVIDIA's get.
    pub fn packed() -> Option<Self> {
        let device = open_device(Api::OpenCl, Some(Style::Packed)).map_err(pixgraph_tests::skip);
        let (forms, cost) = (
            Form::both("packed".into(), device.ok()?).into(),
            Cost::Build,
        );
        Some(Self { forms, cost })
    }

    /// It has no forms, but is given as many workloads as a GPU.
    pub fn unopened_gpu() -> Self {
        let (forms, cost) = (Vec::new(), Cost::Build);
        Self { forms, cost }
    }

    fn open(api: Api) -> Result<Self, String> {
        let device = open_device(api, None)?;
        let (name, is_gpu) = (
            device.info().name.clone(),
            device.info().kind != DeviceKind::Cpu,
        );
        let mut forms = Vec::from(Form::both(name.clone(), device));
        if !is_gpu {
            let blocked = open_device(api, Some(Style::Blocked))?;
            let [fused, _] = Form::both(format!("{name}, a GPU's kernels"), blocked);
            forms.push(fused);
        }
        let cost = Cost::Build;
        Ok(Self { forms, cost })
    }

    /// The forms for the workload of this number. Where builds are the cost, they take turns.
    pub fn forms(&self, number: usize) -> &[Form] {
        match self.cost {
            Cost::Build if scale() <= 1.0 && scale() > 0.0 => {
                std::slice::from_ref(&self.forms[number % self.forms.len()])
            }
            // The last is the reference again, which takes longer than all the others.
            Cost::Run if !number.is_multiple_of(5) => &self.forms[..self.forms.len() - 1],
            _ => &self.forms,
        }
    }

    /// How many workloads to try, of a kind of which the CPU and a GPU get so many at a scale of 1.
    pub fn count(&self, on_cpu: usize, on_gpu: usize) -> usize {
        let count = if self.cost == Cost::Run {
            on_cpu
        } else {
            on_gpu
        };
        ((count as f64 * scale()) as usize).max(1)
    }

    /// That many of some workloads, evenly spread.
    pub fn sample<T>(&self, all: Vec<T>, on_cpu: usize, on_gpu: usize) -> Vec<T> {
        let step = all.len().div_ceil(self.count(on_cpu, on_gpu)).max(1);
        all.into_iter()
            .skip(first_seed() as usize % step)
            .step_by(step)
            .collect()
    }
}

fn scale() -> f64 {
    variable("PIXGRAPH_TEST_SCALE").unwrap_or(1.0)
}

pub fn first_seed() -> u64 {
    variable("PIXGRAPH_TEST_SEED").unwrap_or(0)
}

pub fn open_device(api: Api, style: Option<Style>) -> Result<Arc<Gpu>, String> {
    let options = pixgraph_gpu::Options {
        // A kernel from the disk would not show that its source still builds.
        cache_dir: None,
        style,
        ..Default::default()
    };
    let info = match api {
        Api::OpenCl => pixgraph_opencl::device(variable("PIXGRAPH_TEST_DEVICE").unwrap_or(0)),
        Api::Cuda => pixgraph_cuda::device(0),
    };
    let opened =
        (info.and_then(|info| Gpu::open(info, options))).map_err(|error| error.to_string());
    if let Some(wanted) =
        variable::<String>("PIXGRAPH_TEST_PLATFORM").filter(|_| api == Api::OpenCl)
    {
        let platform = opened.as_ref().map(|device| &device.info().platform);
        let is_wanted = platform.is_ok_and(|name| name.contains(&wanted));
        assert!(is_wanted, "the platform is {platform:?}, not {wanted}");
    }
    opened
}

/// Runs a numbered check of each item, on as many threads as the harness has, and reports all that fail.
pub fn check_all<T: Sync>(items: &[T], check: impl Fn(usize, &T) -> Result<(), String> + Sync) {
    const SHOWN: usize = 6;
    assert!(!items.is_empty(), "there is nothing to check");
    let (next, failures) = (AtomicUsize::new(0), Mutex::new(Vec::new()));
    let work = || {
        let numbers = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed));
        for (number, item) in numbers.map_while(|number| Some((number, items.get(number)?))) {
            let checked = caught(|| check(number, item));
            failures.lock().unwrap().extend(checked.err());
        }
    };
    let cores = thread::available_parallelism().map_or(1, usize::from);
    thread::scope(|scope| {
        (1..variable("RUST_TEST_THREADS").unwrap_or(cores)).for_each(|_| drop(scope.spawn(work)));
        // Oclgrind's check for unset values crashes on any thread but the one that opened the device.
        work();
    });
    let mut failures = failures.into_inner().unwrap();
    let (count, total) = (failures.len(), items.len());
    // The shortest graphs are the easiest to read.
    failures.sort_by_key(String::len);
    failures.truncate(SHOWN);
    assert!(
        count == 0,
        "{count} of {total} failed:\n\n{}",
        failures.join("\n\n")
    );
}

/// Turns a panic into a failure, so that it is reported with its graph.
pub fn caught<T>(work: impl FnOnce() -> Result<T, String>) -> Result<T, String> {
    panic::catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|panic| {
        let text = panic.downcast_ref::<String>().map(String::as_str);
        Err(format!(
            "panic: {}",
            text.or(panic.downcast_ref().copied()).unwrap_or("")
        ))
    })
}
