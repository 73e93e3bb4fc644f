//! Finds the machine's OpenCL devices, and ranks them.

use std::{cmp::Reverse, sync::Mutex};

use opencl3::{
    device::{
        CL_DEVICE_TYPE_ALL, CL_DEVICE_TYPE_CPU, CL_DEVICE_TYPE_GPU,
        CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT, CL_FP_DENORM, Device,
    },
    error_codes::{ClError, DLOPEN_RUNTIME_LOAD_FAILED},
    platform::{Platform, get_platforms},
};
use pixgraph_scheduler::DeviceError;

use crate::{Capabilities, capabilities::why_unusable, driver, lock};

const NO_LOADER: &str = "OpenCL is not installed: install your GPU's driver and an OpenCL loader (on \
    Debian and Ubuntu, `ocl-icd-libopencl1`), or use the device `cpu`";
const NO_DEVICE: &str = "OpenCL has no usable device: install your GPU's OpenCL driver (on Debian and \
    Ubuntu, `nvidia-opencl-icd`, `intel-opencl-icd` or `mesa-opencl-icd`; `pocl-opencl-icd` runs on the \
    processor), or use the device `cpu`";

/// What a device is, best first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum DeviceKind {
    /// A graphics processor.
    Gpu,
    /// Any other card.
    Accelerator,
    /// A driver or a simulator that runs on the host's processor.
    Cpu,
}

/// An OpenCL device that pixgraph can use.
#[derive(Clone, Debug)]
pub struct DeviceInfo {
    /// Its name.
    pub name: String,
    /// The name of its platform.
    pub platform: String,
    /// Who makes it.
    pub vendor: String,
    /// The version of its driver.
    pub driver: String,
    /// What it is.
    pub kind: DeviceKind,
    /// The size of its memory.
    pub memory_bytes: u64,
    /// Its cores or multiprocessors.
    pub compute_units: u32,
    /// Its highest clock rate.
    pub clock_megahertz: u32,
    /// Its maker's PCI id, or another number for the maker.
    pub vendor_id: u32,
    /// NVIDIA's compute capability, such as 90.
    pub nvidia_generation: Option<u32>,
    /// Whether its memory is the host's, as that of a GPU in the processor is.
    pub shares_host_memory: bool,
    /// The limits that kernels must fit.
    pub capabilities: Capabilities,
    /// Whether it keeps the smallest floats. If not, it cannot promise the same bytes for floats.
    pub keeps_denormals: bool,
    pub(crate) handle: Device,
    /// Every name and version that a built program depends on.
    pub(crate) identity: String,
    pub(crate) max_buffer_bytes: u64,
    pub(crate) divides_exactly: bool,
}

/// Notes that this process uses OpenCL. It fails in a child that was forked after its parent did.
pub fn claim_process() -> Result<(), DeviceError> {
    driver::claim_process().map_err(|fault| fault.on("opencl"))
}

/// Every usable device, best first. There is at least one, or the error says what to install.
pub fn devices() -> Result<Vec<DeviceInfo>, DeviceError> {
    survey().map(|survey| survey.usable)
}

/// All that the drivers offer.
pub(crate) struct Survey {
    /// Best first. There is at least one.
    pub usable: Vec<DeviceInfo>,
    /// A clause for each other device, which names it and says what it lacks.
    pub unusable: Vec<String>,
}

pub(crate) fn survey() -> Result<Survey, DeviceError> {
    let _span = tracing::info_span!("list_devices").entered();
    claim_process()?;
    // PoCL tells a second thread that it has no device while the first is still starting it.
    static LISTING: Mutex<()> = Mutex::new(());
    let _alone = lock(&LISTING);
    let platforms = match get_platforms() {
        Err(ClError(DLOPEN_RUNTIME_LOAD_FAILED)) => {
            return Err(DeviceError::Unavailable(NO_LOADER.to_owned()));
        }
        platforms => platforms.unwrap_or_default(),
    };
    // One broken driver must not hide the others.
    let (mut found, mut unusable) = (Vec::new(), Vec::new());
    for platform in platforms {
        let handles = platform.get_devices(CL_DEVICE_TYPE_ALL).unwrap_or_default();
        for device in handles.into_iter().map(Device::new) {
            let described = match why_unusable(device) {
                Ok(Some(reason)) => Err(reason.to_owned()),
                checked => (checked.and_then(|_| describe(platform, device)))
                    .map_err(|error| format!("cannot be described ({error})")),
            };
            let name = || device.name().unwrap_or_default();
            match described {
                Ok(info) => found.push(info),
                Err(reason) => unusable.push(format!("`{}` {reason}", name().trim())),
            }
        }
    }
    found.sort_by_key(|info| {
        (
            info.kind,
            info.shares_host_memory,
            Reverse(info.memory_bytes),
        )
    });
    match (&found[..], &unusable[..]) {
        ([], []) => Err(DeviceError::Unavailable(NO_DEVICE.to_owned())),
        ([], _) => Err(DeviceError::Unavailable(format!(
            "OpenCL has no usable device: {}; use the device `cpu`",
            unusable.join(", and ")
        ))),
        _ => Ok(Survey {
            usable: found,
            unusable,
        }),
    }
}

fn describe(platform: Platform, device: Device) -> Result<DeviceInfo, ClError> {
    let version = device.version()?;
    let kind = match device.dev_type()? {
        // A simulator claims every type.
        bits if bits & CL_DEVICE_TYPE_CPU != 0 => DeviceKind::Cpu,
        bits if bits & CL_DEVICE_TYPE_GPU != 0 => DeviceKind::Gpu,
        _ => DeviceKind::Accelerator,
    };
    let (name, vendor, driver) = (device.name()?, device.vendor()?, device.driver_version()?);
    let (platform, platform_version) = (platform.name()?, platform.version()?);
    let nvidia_generation = match platform == "NVIDIA CUDA" {
        true => Some(
            device.compute_capability_major_nv()? * 10 + device.compute_capability_minor_nv()?,
        ),
        false => None,
    };
    let floats = device.single_fp_config()?;
    Ok(DeviceInfo {
        identity: format!("{platform}\n{platform_version}\n{name}\n{vendor}\n{version}\n{driver}"),
        name: name.trim().to_owned(),
        platform,
        vendor,
        driver,
        kind,
        memory_bytes: device.global_mem_size()?,
        compute_units: device.max_compute_units()?,
        clock_megahertz: device.max_clock_frequency().unwrap_or(0),
        vendor_id: device.vendor_id().unwrap_or(0),
        capabilities: Capabilities::of(device)?,
        keeps_denormals: floats & CL_FP_DENORM != 0,
        handle: device,
        shares_host_memory: device.host_unified_memory().unwrap_or(false),
        max_buffer_bytes: device.max_mem_alloc_size()?,
        divides_exactly: floats & CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT != 0,
        nvidia_generation,
    })
}
