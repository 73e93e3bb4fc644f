//! The GPUs that `auto` may choose. None is listed or opened before a job calls for it.

use once_cell::race::OnceBox;
use pixgraph_gpu::DeviceKind;
use pixgraph_ir::Program;
use pixgraph_opencl as opencl;

use super::{Work, speed::GpuSpeed};
use crate::{Options, backends::Opened};

/// Its cells block no thread, so a fork cannot leave one locked.
#[derive(Default)]
pub(crate) struct Gpus(OnceBox<Vec<Gpu>>);

struct Gpu {
    /// Its position among the OpenCL devices.
    number: usize,
    speed: GpuSpeed,
    opened: OnceBox<Option<Opened>>,
}

impl Gpus {
    /// The best GPU that would finish the expected runs before the CPU. A run has so many items like `program`.
    pub fn sooner(&self, program: &Program, items: usize, options: &Options) -> Option<&Opened> {
        let work = Work::of(program).times(items);
        let is_sooner =
            |speed| work.gpu_is_sooner(speed, options.thread_count(), options.expected_runs);
        // If not even the fastest GPU would win, no driver is loaded.
        if !is_sooner(GpuSpeed::FITTED) || opencl::claim_process().is_err() {
            return None;
        }
        let gpus = self.0.get_or_init(|| Box::new(list(options)));
        gpus.iter()
            .filter(|gpu| is_sooner(gpu.speed))
            .find_map(|gpu| {
                let open = || Box::new(Opened::opencl(gpu.number, options).ok());
                gpu.opened.get_or_init(open).as_ref()
            })
    }
}

/// Those that give the same bytes, best first.
fn list(options: &Options) -> Vec<Gpu> {
    let devices = opencl::devices()
        .unwrap_or_default()
        .into_iter()
        .enumerate();
    let suitable = devices.filter(|(_, info)| {
        info.kind != DeviceKind::Cpu
            && info.capabilities.runs_all_collectives()
            && (info.keeps_denormals || options.allow_flushed_denormals)
    });
    let gpu = |(number, info)| Gpu {
        number,
        speed: GpuSpeed::of(&info),
        opened: OnceBox::new(),
    };
    suitable.map(gpu).collect()
}
