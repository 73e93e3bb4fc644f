//! A plan as text.

use std::fmt;

use pixgraph_graph::{NodeReport, ValidRegion};

use super::Explanation;
use crate::printable::printable;

/// One long name must not push every row off the screen.
const MAX_COLUMN: usize = 40;

pub(super) fn shapes(nodes: &[NodeReport]) -> String {
    let width = |cell: fn(&NodeReport) -> &str| {
        let widths = nodes.iter().map(|node| cell(node).chars().count());
        widths.max().unwrap_or(0).min(MAX_COLUMN)
    };
    let (names, operators) = (width(|node| &node.name), width(|node| node.operator));
    let row = |node: &NodeReport| {
        let (name, operator, result) = (printable(&node.name), node.operator, &node.result);
        let valid = match node.valid {
            ValidRegion::Whole => String::new(),
            region => format!(", valid: {region}"),
        };
        format!("{name:names$}  {operator:operators$}  {result}{valid}\n")
    };
    nodes.iter().map(row).collect()
}

impl fmt::Display for Explanation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "device: {}", self.device())?;
        if self.opened.backend.name() != self.device().to_string() {
            write!(f, " ({})", self.opened.backend.name())?;
        }
        writeln!(f, "\n\nnodes:")?;
        (self.shapes().lines()).try_for_each(|row| writeln!(f, "  {row}"))?;
        writeln!(f, "\ngroups:")?;
        for (number, group) in (1..).zip(self.groups()) {
            let (nodes, kind) = (printable(&group.nodes.join(" + ")), group.kind);
            let bytes = group.traffic_bytes;
            writeln!(
                f,
                "  {number}. {nodes} ({kind}; reads and writes {bytes} bytes)"
            )?;
        }
        let fills = self.fills();
        writeln!(
            f,
            "\nborder fills:{}",
            if fills.is_empty() { " none" } else { "" }
        )?;
        for fill in fills {
            let (of, reader, mode) = (printable(fill.of), printable(fill.reader), fill.mode);
            let how = if fill.fused { "fused" } else { "on its own" };
            writeln!(f, "  {of} -> {reader}: {mode}, {how}")?;
        }
        let (shared, unshared) = (self.scratch_bytes(), self.plan.scratch_bytes_unshared());
        writeln!(f, "\nscratch: {shared} bytes ({unshared} without reuse)")
    }
}
