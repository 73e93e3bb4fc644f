//! How a call would run, for people and for tools.

mod dot;
mod json;
mod text;

use std::fmt;

use foldhash::HashSet;
use pixgraph_graph::NodeReport;
use pixgraph_ir::Collective;
use pixgraph_scheduler::Plan;

use crate::{Device, Error, Pipeline, backends::Opened, signature::Signature};

/// The plan of a call: each node's type, the fused groups, the border fills and the memory.
///
/// It prints as text, whose wording may change.
pub struct Explanation {
    plan: Plan,
    nodes: Vec<NodeReport>,
    opened: Opened,
    pipeline: Pipeline,
}

/// One step of the plan.
struct Group<'a> {
    /// `fused`, or the name of a collective.
    kind: &'static str,
    nodes: Vec<&'a str>,
    traffic_bytes: usize,
}

/// An edge that is read past its bounds.
struct Fill<'a> {
    of: &'a str,
    reader: &'a str,
    mode: String,
    fused: bool,
}

impl Explanation {
    /// Plans a first run, alone or as one of so many items, and builds no kernels.
    pub(crate) fn new(
        pipeline: &Pipeline,
        signature: &Signature,
        items: usize,
    ) -> Result<Self, Error> {
        let planner = pipeline.planner();
        let lowered = planner.lower_every_branch(signature)?;
        let opened = (signature.gpu.as_ref())
            .or_else(|| planner.sooner_gpu(signature, &lowered.program, items))
            .unwrap_or(pipeline.opened());
        Ok(Self {
            plan: planner.schedule(opened, lowered.program)?,
            nodes: lowered.nodes,
            opened: opened.clone(),
            pipeline: pipeline.clone(),
        })
    }

    /// The device that would run it. It is never `Auto`.
    pub fn device(&self) -> Device {
        self.opened.device
    }

    /// The bytes of all intermediates, after reuse.
    pub fn scratch_bytes(&self) -> usize {
        self.plan.scratch_bytes()
    }

    /// A table of each node's operator, type and shape, and of the region that is still valid.
    pub fn shapes(&self) -> String {
        text::shapes(&self.nodes)
    }

    /// An object with `device`, `nodes`, `groups`, `border_fills`, `scratch_bytes` and
    /// `scratch_bytes_unshared`.
    pub fn to_json(&self) -> String {
        format!("{:#}", json::of(self))
    }

    /// A drawing for Graphviz, with a box around each fused group.
    pub fn to_dot(&self) -> String {
        dot::Dot(self).to_string()
    }

    /// The code that the device would run.
    pub fn source(&self) -> String {
        self.opened.backend.source(&self.plan)
    }

    fn groups(&self) -> Vec<Group<'_>> {
        let group = |step| Group {
            kind: self.plan.collective(step).map_or("fused", Collective::name),
            nodes: self.plan.node_names(step),
            traffic_bytes: self.plan.traffic_bytes(step),
        };
        self.plan.steps().iter().map(group).collect()
    }

    fn fills(&self) -> Vec<Fill<'_>> {
        let (names, mut seen) = (&self.plan.program().nodes, HashSet::default());
        let fills = self.plan.border_fills().iter();
        (fills.filter(|&fill| seen.insert(fill)))
            .map(|fill| Fill {
                of: &names[fill.of],
                reader: &names[fill.reader],
                mode: fill.border.to_string(),
                fused: fill.fused,
            })
            .collect()
    }
}

impl fmt::Debug for Explanation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
