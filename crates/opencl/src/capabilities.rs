//! What a device may lack and still be OpenCL, above all in the embedded profile.

use opencl3::{
    device::{CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT, CL_FP_INF_NAN, CL_FP_ROUND_TO_NEAREST, Device},
    error_codes::ClError,
};
use pixgraph_gpu::Capabilities;

pub(crate) fn capabilities(device: Device) -> Result<Capabilities, ClError> {
    let (floats, extensions) = (device.single_fp_config()?, device.extensions()?);
    let (is_embedded, sides) = (is_embedded(device)?, device.max_work_item_sizes()?);
    let atomics = [
        "global_int32_base",
        "global_int32_extended",
        "local_int32_base",
        "local_int32_extended",
    ];
    let is_listed = |kind: &&str| extensions.contains(&format!("cl_khr_{kind}_atomics"));
    Ok(Capabilities {
        is_embedded,
        argument_bytes: device.max_parameter_size()?,
        local_memory_bytes: device.local_mem_size()?,
        group_sides: [0, 1].map(|axis| sides.get(axis).map_or(1, |&side| side.max(1))),
        rounds_to_nearest: floats & CL_FP_ROUND_TO_NEAREST != 0,
        has_infinities: floats & CL_FP_INF_NAN != 0,
        has_atomics: !is_embedded || atomics.iter().all(is_listed),
        has_doubles: extensions.contains("cl_khr_fp64"),
        divides_exactly: floats & CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT != 0,
        max_buffer_bytes: device.max_mem_alloc_size()?,
    })
}

fn is_embedded(device: Device) -> Result<bool, ClError> {
    Ok(device.profile()? != "FULL_PROFILE")
}

/// Why a device can run no kernel of ours at all, as the rest of a sentence about it.
pub(crate) fn why_unusable(device: Device) -> Result<Option<&'static str>, ClError> {
    let version = device.version()?;
    let reasons = [
        (
            version.starts_with("OpenCL 1.0") || version.starts_with("OpenCL 1.1"),
            "is older than OpenCL 1.2",
        ),
        (
            is_embedded(device)? && !device.extensions()?.contains("cles_khr_int64"),
            "has no 64-bit integers",
        ),
        (!device.compiler_available()?, "has no compiler"),
        (!device.endian_little()?, "is big-endian"),
        (!device.available()?, "is not available"),
    ];
    Ok(reasons
        .into_iter()
        .find_map(|(holds, reason)| holds.then_some(reason)))
}
