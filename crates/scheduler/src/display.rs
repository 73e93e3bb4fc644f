//! Plans as text.

use std::fmt::{self, Display, Formatter};

use crate::{Home, Plan};

impl Display for Home {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::Unused => f.write_str("unused"),
            Self::Fused => f.write_str("fused"),
            Self::Input { input, channel } => write!(f, "input {input}.{channel}"),
            Self::Table(table) => write!(f, "table {table}"),
            Self::State(state) => write!(f, "state {state}"),
            Self::Scratch(buffer) => write!(f, "scratch {buffer}"),
            Self::Output { output, channel } => write!(f, "output {output}.{channel}"),
            Self::NextState(state) => write!(f, "next state {state}"),
        }
    }
}

impl Display for Plan {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        for (position, step) in self.schedule.steps.iter().enumerate() {
            let kind = self.collective(step).map_or("group", |c| c.name());
            writeln!(f, "step {position}: {kind} for {:?}", self.node_names(step))?;
            for plane in self.reads(step) {
                writeln!(f, "  reads {plane} ({})", self.schedule.homes[plane])?;
            }
            for &plane in self.computes(step) {
                let (home, definition) = (self.schedule.homes[plane], &self.program.planes[plane]);
                writeln!(f, "  {plane} ({home}): {definition}")?;
            }
        }
        (self.buffers.iter()).try_for_each(|(buffer, bytes)| writeln!(f, "{buffer}: {bytes} bytes"))
    }
}
