//! Finds the machine's OpenCL devices, and ranks them.

use std::{cmp::Reverse, sync::Arc};

use opencl3::{
    device::{CL_DEVICE_TYPE_ALL, CL_DEVICE_TYPE_CPU, CL_DEVICE_TYPE_GPU, CL_FP_DENORM, Device},
    error_codes::{ClError, DLOPEN_RUNTIME_LOAD_FAILED},
    platform::{Platform, get_platforms},
};
use pixgraph_gpu::{
    Api, DeviceBuffer, DeviceInfo, DeviceKind,
    driver::{Allocation, STARTING},
};
use pixgraph_scheduler::DeviceError;

use crate::{
    capabilities::{capabilities, why_unusable},
    driver::{CLAIM, Connector, retain_buffer},
};

const NO_LOADER: &str = "OpenCL is not installed: install your GPU's driver and an OpenCL loader (on \
    Debian and Ubuntu, `ocl-icd-libopencl1`), or use the device `cpu`";
const NO_DEVICE: &str = "OpenCL has no usable device: install your GPU's OpenCL driver (on Debian and \
    Ubuntu, `nvidia-opencl-icd`, `intel-opencl-icd` or `mesa-opencl-icd`; `pocl-opencl-icd` runs on the \
    processor), or use the device `cpu`";

/// Notes that this process uses OpenCL. It fails in a child that was forked after its parent did.
pub fn claim_process() -> Result<(), DeviceError> {
    CLAIM.take().map_err(|fault| fault.on("opencl"))
}

/// Every usable device, best first. There is at least one, or the error says what to install.
pub fn devices() -> Result<Vec<DeviceInfo>, DeviceError> {
    survey().map(|survey| Vec::from_iter(survey.usable.into_iter().map(|(info, _)| info)))
}

/// The device at this position in [`devices`].
pub fn device(number: usize) -> Result<DeviceInfo, DeviceError> {
    let Survey { usable, unusable } = survey()?;
    let Some((info, _)) = usable.get(number) else {
        let names =
            (usable.iter()).map(|(info, _)| format!("opencl:{} ({})", info.number, info.name));
        let names = names.collect::<Vec<_>>().join(", ");
        let others: String = unusable.iter().map(|why| format!("; {why}")).collect();
        return Err(DeviceError::Unavailable(format!(
            "there is no device opencl:{number}; this machine has {names}{others}"
        )));
    };
    if usable[0].0.kind == DeviceKind::Cpu && !unusable.is_empty() {
        let (name, unusable) = (&info.name, unusable.join(", and "));
        tracing::warn!("OpenCL runs on the processor, as `{name}`, because {unusable}");
    }
    Ok(info.clone())
}

/// Retains a caller's buffer. The function describes its device, as one that is opened in the buffer's context.
pub fn adopt(
    lent: DeviceBuffer,
) -> Result<(Allocation, impl FnOnce() -> Result<DeviceInfo, DeviceError>), DeviceError> {
    claim_process()?;
    let (memory, context) = retain_buffer(lent).map_err(|fault| fault.on("opencl"))?;
    let find_device = move || {
        let own = |(info, connector): (DeviceInfo, Connector)| {
            let connector = Arc::new(connector.within(&context)?);
            Some(DeviceInfo { connector, ..info })
        };
        survey()?.usable.into_iter().find_map(own).ok_or_else(|| {
            let cause =
                "the buffer that was lent is on a device that `pixgraph devices` does not list";
            DeviceError::refused("opencl", cause)
        })
    };
    Ok((memory, find_device))
}

/// All that the drivers offer.
struct Survey {
    /// Best first. There is at least one.
    usable: Vec<(DeviceInfo, Connector)>,
    /// A clause for each other device, which names it and says what it lacks.
    unusable: Vec<String>,
}

fn survey() -> Result<Survey, DeviceError> {
    let _span = tracing::info_span!("list_devices").entered();
    claim_process()?;
    let _alone = STARTING.lock();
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
                Ok(both) => found.push(both),
                Err(reason) => unusable.push(format!("`{}` {reason}", name().trim())),
            }
        }
    }
    found.sort_by_key(|(info, _)| {
        (
            info.kind,
            info.shares_host_memory,
            Reverse(info.memory_bytes),
        )
    });
    (0..)
        .zip(&mut found)
        .for_each(|(number, (info, _))| info.number = number);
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

fn describe(platform: Platform, device: Device) -> Result<(DeviceInfo, Connector), ClError> {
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
    let identity = format!("{platform}\n{platform_version}\n{name}\n{vendor}\n{version}\n{driver}");
    let connector = Connector::new(device, identity);
    let info = DeviceInfo {
        connector: Arc::new(connector.clone()),
        api: Api::OpenCl,
        number: 0,
        name: name.trim().to_owned(),
        platform,
        driver,
        kind,
        memory_bytes: device.global_mem_size()?,
        compute_units: device.max_compute_units()?,
        clock_megahertz: device.max_clock_frequency().unwrap_or(0),
        vendor_id: device.vendor_id().unwrap_or(0),
        capabilities: capabilities(device)?,
        keeps_denormals: floats & CL_FP_DENORM != 0,
        shares_host_memory: device.host_unified_memory().unwrap_or(false),
        nvidia_generation,
    };
    Ok((info, connector))
}
