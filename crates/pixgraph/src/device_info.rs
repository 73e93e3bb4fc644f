//! Lists the devices of this machine.

use pixgraph_cpu::Isa;
use pixgraph_gpu as gpu;

use crate::{Device, options::all_threads};

/// One device of this machine.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct DeviceInfo {
    /// What selects it.
    pub device: Device,
    /// Its maker's name for it, or what it is.
    pub name: String,
    /// Its platform and driver, or its instruction set.
    pub driver: String,
    /// Whether it is a GPU or another accelerator.
    pub is_gpu: bool,
    /// Its threads, or its compute units.
    pub compute_units: usize,
    /// Its memory, if it has its own.
    pub memory_bytes: Option<u64>,
    /// Whether it keeps denormal floats, without which float results can differ.
    pub keeps_denormals: bool,
}

impl DeviceInfo {
    fn built_in(device: Device, name: &str, driver: String, compute_units: usize) -> Self {
        Self {
            device,
            name: name.to_owned(),
            driver,
            is_gpu: false,
            compute_units,
            memory_bytes: None,
            keeps_denormals: true,
        }
    }

    fn of_gpu(info: gpu::DeviceInfo) -> Self {
        Self {
            device: Device::of(&info),
            driver: format!("{} {}", info.platform, info.driver),
            name: info.name,
            is_gpu: info.kind != gpu::DeviceKind::Cpu,
            compute_units: info.compute_units as usize,
            memory_bytes: Some(info.memory_bytes),
            keeps_denormals: info.keeps_denormals,
        }
    }
}

/// The devices of this machine: the CPU, each OpenCL device from the best down, each CUDA device, and the reference.
///
/// It loads the drivers that there are.
pub fn devices() -> Vec<DeviceInfo> {
    let (isa, threads) = (Isa::available()[0].to_string(), all_threads());
    let cpu = DeviceInfo::built_in(Device::Cpu, "SIMD back end", isa, threads);
    let reference = DeviceInfo::built_in(Device::Reference, "interpreter", "scalar".into(), 1);
    let gpus = [pixgraph_opencl::devices(), pixgraph_cuda::devices()];
    let gpus = gpus.into_iter().flatten().flatten().map(DeviceInfo::of_gpu);
    [cpu].into_iter().chain(gpus).chain([reference]).collect()
}
