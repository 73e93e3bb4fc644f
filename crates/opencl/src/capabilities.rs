//! What a device may lack and still be OpenCL, above all in the embedded profile.

use opencl3::{
    device::{CL_FP_INF_NAN, CL_FP_ROUND_TO_NEAREST, Device},
    error_codes::ClError,
};
use pixgraph_ir::Type;
use pixgraph_scheduler::{Plan, Step};

use crate::{
    DeviceInfo,
    codegen::node_list,
    fault::{Fault, Result},
};

/// The least that the full profile has. Every hand-written kernel fits it.
const FULL_LOCAL_MEMORY_BYTES: u64 = 32 << 10;

/// The limits of a device that kernels must fit.
#[derive(Clone, Copy, Debug)]
pub struct Capabilities {
    /// Whether it has only the embedded profile.
    pub is_embedded: bool,
    /// Of all the arguments of a kernel: at least 1,024, or 256 in the embedded profile.
    pub argument_bytes: usize,
    /// At least 32 KiB, or 1 KiB in the embedded profile.
    pub local_memory_bytes: u64,
    /// The most columns and rows of work items in a work group. Either may be as low as 1.
    pub group_sides: [usize; 2],
    /// Whether floats are rounded to the nearest. If not, they are rounded towards zero.
    pub rounds_to_nearest: bool,
    /// Whether floats have infinities and NaNs.
    pub has_infinities: bool,
    /// Whether it has atomic functions on 32-bit integers, in global and local memory.
    pub has_atomics: bool,
}

impl Capabilities {
    pub(crate) fn of(device: Device) -> Result<Self, ClError> {
        let (floats, extensions) = (device.single_fp_config()?, device.extensions()?);
        let (is_embedded, sides) = (is_embedded(device)?, device.max_work_item_sizes()?);
        let atomics = [
            "global_int32_base",
            "global_int32_extended",
            "local_int32_base",
            "local_int32_extended",
        ];
        let is_listed = |kind: &&str| extensions.contains(&format!("cl_khr_{kind}_atomics"));
        Ok(Self {
            is_embedded,
            argument_bytes: device.max_parameter_size()?,
            local_memory_bytes: device.local_mem_size()?,
            group_sides: [0, 1].map(|axis| sides.get(axis).map_or(1, |&side| side.max(1))),
            rounds_to_nearest: floats & CL_FP_ROUND_TO_NEAREST != 0,
            has_infinities: floats & CL_FP_INF_NAN != 0,
            has_atomics: !is_embedded || atomics.iter().all(is_listed),
        })
    }

    /// Whether it can run every hand-written kernel. Those are built during a run, which is too late for
    /// `auto` to change its mind.
    pub fn runs_all_collectives(&self) -> bool {
        self.has_atomics && self.local_memory_bytes >= FULL_LOCAL_MEMORY_BYTES
    }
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

/// Refuses a plan with floats that could have other bytes on this device than on the rest.
pub(crate) fn check_floats(device: &DeviceInfo, may_flush: bool, plan: &Plan) -> Result<()> {
    const ALLOW: &str = "allow flushed denormals, or use another device";
    let can = &device.capabilities;
    let (fault, cure) = if !can.rounds_to_nearest {
        ("rounds floats towards zero", "use another device")
    } else if !can.has_infinities {
        ("has no infinities or NaNs", "use another device")
    } else if !may_flush && !device.keeps_denormals {
        ("flushes the smallest floats to zero", ALLOW)
    } else if !may_flush && can.is_embedded {
        (
            "has OpenCL's embedded profile, which may flush the smallest F16 values and drop the sign of a zero",
            ALLOW,
        )
    } else {
        return Ok(());
    };
    let planes = &plan.program().planes;
    let uses_floats = |step: &&Step| {
        let mut bodies = plan
            .computes(step)
            .iter()
            .filter_map(|&plane| planes[plane].body());
        bodies.any(|body| body.types.values().contains(&Type::Float))
            || plan
                .reads(step)
                .iter()
                .any(|&plane| planes[plane].ty == Type::Float)
    };
    plan.steps()
        .iter()
        .find(uses_floats)
        .map_or(Ok(()), |step| {
            let nodes = node_list(plan, step);
            Err(Fault::Refused(format!(
                "it {fault}, so {nodes} could give other bytes than other devices do; {cure}"
            )))
        })
}
