//! Starts the driver, and finds the machine's CUDA devices.

use std::{
    ffi::CStr,
    sync::{Arc, OnceLock},
};

use cudarc::driver::sys::{self, CUdevice, CUdevice_attribute, CUpointer_attribute, CUresult};
use pixgraph_gpu::{
    Api, Capabilities, DeviceBuffer, DeviceInfo, DeviceKind,
    driver::{Allocation, Fault, Result},
};
use pixgraph_scheduler::DeviceError;

use crate::{
    context::Connector,
    primary::{CLAIM, check, describe},
};

const NO_DRIVER: &str = "CUDA needs NVIDIA's driver, which is not installed: install version 525 or later, or use the \
    device `opencl` or `cpu`";
/// CUDA 12.0, which came with driver 525.
const LEAST_VERSION: i32 = 12_000;
/// The compute capability of Volta.
const LEAST_GENERATION: u32 = 70;
const NVIDIA: u32 = 0x10de;

/// Notes that this process uses CUDA. It fails in a child that was forked after its parent did.
pub fn claim_process() -> Result<(), DeviceError> {
    CLAIM.take().map_err(|fault| fault.on("cuda"))
}

/// Starts the driver, and gives its version of CUDA. No other call may come before, since cudarc panics if the
/// library is missing.
fn start() -> Result<i32, DeviceError> {
    static IS_INSTALLED: OnceLock<bool> = OnceLock::new();
    claim_process()?;
    let _alone = pixgraph_gpu::driver::STARTING.lock();
    // SAFETY: loading the driver runs its own set-up, and nothing else.
    if !IS_INSTALLED.get_or_init(|| unsafe { sys::is_culib_present() }) {
        return Err(DeviceError::Unavailable(NO_DRIVER.to_owned()));
    }
    let (mut version, unavailable) = (0, |cause| Err(DeviceError::Unavailable(cause)));
    // SAFETY: the library is there, and the first call writes one number.
    let code = unsafe {
        sys::cuDriverGetVersion(&mut version);
        sys::cuInit(0)
    };
    match code {
        CUresult::CUDA_SUCCESS if version >= LEAST_VERSION => Ok(version),
        CUresult::CUDA_SUCCESS => unavailable(format!(
            "NVIDIA's driver has only CUDA {}; install version 525 or later, or use the device `opencl`",
            version_text(version)
        )),
        // Another library, such as PyTorch, has used it in the parent.
        CUresult::CUDA_ERROR_NOT_INITIALIZED => Err(CLAIM.refusal().on("cuda")),
        _ => unavailable(format!(
            "CUDA cannot start ({}); check NVIDIA's driver with `nvidia-smi`, and `CUDA_VISIBLE_DEVICES`",
            describe(code)
        )),
    }
}

fn version_text(version: i32) -> String {
    format!("{}.{}", version / 1000, version % 1000 / 10)
}

/// Every device, in CUDA's own order. If there is no driver, the error says what to install.
pub fn devices() -> Result<Vec<DeviceInfo>, DeviceError> {
    let (version, mut count) = (start()?, 0);
    // SAFETY: it writes one number.
    let counted = check(
        unsafe { sys::cuDeviceGetCount(&mut count) },
        "count its devices",
    );
    let all = counted.and_then(|()| (0..count).map(|number| info(number, version)).collect());
    all.map_err(|fault| fault.on("cuda"))
}

/// The device of this number.
pub fn device(number: usize) -> Result<DeviceInfo, DeviceError> {
    let all = devices()?;
    let Some(info) = all.get(number) else {
        let names = (all.iter()).map(|info| format!("cuda:{} ({})", info.number, info.name));
        let names = names.collect::<Vec<_>>().join(", ");
        let cause = format!("there is no device cuda:{number}; this machine has {names}");
        return Err(DeviceError::Unavailable(cause));
    };
    match info.nvidia_generation {
        Some(LEAST_GENERATION..) => Ok(info.clone()),
        _ => Err(DeviceError::refused(
            &info.name,
            "CUDA needs a compute capability of 7.0 or more here; use the device `opencl`",
        )),
    }
}

fn handle(number: i32) -> Result<CUdevice> {
    let mut device = 0;
    // SAFETY: it writes one handle.
    check(
        unsafe { sys::cuDeviceGet(&mut device, number) },
        "find a device",
    )
    .map(|()| device)
}

fn info(number: i32, version: i32) -> Result<DeviceInfo> {
    use CUdevice_attribute::*;

    const ACTION: &str = "describe a device";
    let (device, mut name, mut memory_bytes) = (handle(number)?, [0u8; 256], 0);
    // SAFETY: the name is shorter than its array, and the size is one number.
    unsafe {
        check(
            sys::cuDeviceGetName(name.as_mut_ptr().cast(), 255, device),
            ACTION,
        )?;
        check(sys::cuDeviceTotalMem_v2(&mut memory_bytes, device), ACTION)?;
    }
    let ask = |attribute| {
        let mut value = 0;
        // SAFETY: it writes one number.
        check(
            unsafe { sys::cuDeviceGetAttribute(&mut value, attribute, device) },
            ACTION,
        )
        .map(|()| value as u32)
    };
    let generation = 10 * ask(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR)?
        + ask(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR)?;
    Ok(DeviceInfo {
        connector: Arc::new(Connector {
            device,
            generation,
            major_version: version / 1000,
        }),
        api: Api::Cuda,
        number: number as usize,
        name: (CStr::from_bytes_until_nul(&name)
            .unwrap_or_default()
            .to_string_lossy())
        .into_owned(),
        platform: "CUDA".to_owned(),
        driver: version_text(version),
        kind: DeviceKind::Gpu,
        memory_bytes: memory_bytes as u64,
        compute_units: ask(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT)?,
        clock_megahertz: ask(CU_DEVICE_ATTRIBUTE_CLOCK_RATE).unwrap_or(0) / 1000,
        vendor_id: NVIDIA,
        nvidia_generation: Some(generation),
        shares_host_memory: ask(CU_DEVICE_ATTRIBUTE_INTEGRATED)? != 0,
        keeps_denormals: true,
        capabilities: Capabilities {
            is_embedded: false,
            // CUDA allows 4,096 bytes, of which the two arguments of `SLICE` take 8.
            argument_bytes: 4088,
            local_memory_bytes: ask(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK)?.into(),
            group_sides: [1024; 2],
            rounds_to_nearest: true,
            has_infinities: true,
            has_atomics: true,
            has_doubles: true,
            divides_exactly: true,
            max_buffer_bytes: memory_bytes as u64,
        },
    })
}

/// The number of the device that a caller's memory is on, and a function that gives that memory for the handle of
/// the device's context.
pub fn adopt(lent: DeviceBuffer) -> Result<(usize, impl FnOnce(usize) -> Allocation), DeviceError> {
    start()?;
    let ((handle, len, owner), mut number) = (lent.into_parts(), 0i32);
    let attribute = CUpointer_attribute::CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL;
    // SAFETY: it writes one `int`, and only looks the address up.
    match unsafe { sys::cuPointerGetAttribute((&raw mut number).cast(), attribute, handle as u64) }
    {
        CUresult::CUDA_SUCCESS => Ok((number as usize, move |context| Allocation {
            context,
            handle,
            len,
            owner,
        })),
        code => {
            let cause = format!(
                "the address {handle:#x} is in no GPU's memory ({})",
                describe(code)
            );
            Err(Fault::Refused(cause).on("cuda"))
        }
    }
}
