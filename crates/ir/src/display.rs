//! Programs as text, for plans and snapshots.

use std::fmt::{self, Display, Formatter};

use crate::{BatchAxis, Border, Index, Instr, Map, Plane, Program, Read, Source, Type};

impl<Fill: Display + fmt::Debug> Display for Border<Fill> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::Constant(value) => write!(f, "Constant({value})"),
            _ => write!(f, "{self:?}"),
        }
    }
}

impl Display for Type {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::Bool => f.write_str("bool"),
            Self::Int(range) => range.fmt(f),
            Self::Float => f.write_str("float"),
        }
    }
}

fn index(index: Index, p: char) -> String {
    let mapped = match index.map {
        Map::SAME => p.to_string(),
        Map::Scaled { times, over: 1 } => format!("{times}{p}"),
        Map::Scaled { times, over } => format!("{times}{p}/{over}"),
        Map::Shifted { origin, reversed } => {
            format!("{origin}{}{p}", if reversed { '-' } else { '+' })
        }
        Map::Table(table) => format!("{table}[{p}]"),
    };
    match index.offset {
        0 => mapped,
        offset => format!("{mapped}{offset:+}"),
    }
}

impl Display for Read {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let (x, y) = (index(self.x, 'x'), index(self.y, 'y'));
        write!(f, "{}[{x}, {y}]", self.plane)?;
        match self.border {
            Border::Inside => Ok(()),
            border => write!(f, " or {border}"),
        }
    }
}

impl Display for Instr {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::Const(value) => write!(f, "{value}"),
            Self::Uniform(uniform) => write!(f, "{uniform}"),
            Self::Position(axis) => write!(f, "{axis:?}"),
            Self::Along(axis, table) => write!(f, "{table}[{axis:?}]"),
            Self::Read(read) => write!(f, "{read}"),
            Self::Taps(t) => write!(f, "Taps {} along {:?} from {}", t.weights, t.axis, t.first),
            Self::Gather(g) => write!(f, "Gather {} or {}, {:?} from", g.plane, g.border, g.offset),
            Self::Unary(op, _) => write!(f, "{op:?}"),
            Self::Binary(op, _) => write!(f, "{op:?}"),
            Self::Compare(op, _) => write!(f, "{op:?}"),
            Self::Select(_) => f.write_str("Select"),
            Self::Fma(_) => f.write_str("Fma"),
        }?;
        self.operands().iter().try_for_each(|v| write!(f, " {v}"))
    }
}

impl Display for Plane {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "{} {} ", self.extent, self.element)?;
        match self.batch_axis {
            BatchAxis::Items(list) => write!(f, "for each item of {list}: ")?,
            BatchAxis::Joined if self.body().is_some() => f.write_str("for the whole batch: ")?,
            BatchAxis::Joined | BatchAxis::Given => {}
        }
        match &self.source {
            Source::Input { input, channel } => write!(f, "input {input}, channel {channel}"),
            Source::Table(table) => write!(f, "table {table}"),
            Source::State(state) => write!(f, "state {state}"),
            Source::Collective(collective) => f.write_str(collective.name()),
            Source::Stage(body) => {
                f.write_str("stage")?;
                let mut instrs = body.instrs.iter();
                instrs
                    .try_for_each(|(v, instr)| write!(f, "\n    {v}: {} = {instr}", body.types[v]))
            }
        }
    }
}

impl Display for Program {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        for (id, plane) in self.planes.iter() {
            writeln!(f, "{id} of {:?}: {plane}", self.nodes[plane.node])?;
        }
        for (id, list) in self.lists.iter() {
            writeln!(
                f,
                "{id} of {:?}: {}",
                self.nodes[list.node],
                list.source.name()
            )?;
        }
        Ok(())
    }
}
