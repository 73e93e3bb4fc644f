//! Keeps float graphs off the devices whose floats could give other bytes.

use pixgraph_ir::Type;
use pixgraph_scheduler::{Plan, Step};

use crate::{
    DeviceInfo,
    codegen::node_list,
    fault::{Fault, Result},
};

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
