//! Prints the values that a block's stores need, in the order in which they were asked for.

use std::fmt::{self, Write};

use foldhash::HashMap;
use pixgraph_ir::IdVec;

use super::{
    dag::{Access, Dag, Node, Op},
    operation::Ty,
    spell,
};

/// The fields of a vector.
pub(super) const LANES: [char; 4] = ['x', 'y', 'z', 'w'];

/// The statements of a block, indented by `depth` levels.
pub(super) fn statements(dag: &Dag, depth: usize) -> String {
    let mut printer = Printer::new(dag, depth);
    for node in dag.nodes.ids() {
        if printer.live[node] && printer.loops[node].is_none() {
            printer.emit(node);
        }
    }
    printer.text
}

struct Printer<'a> {
    dag: &'a Dag,
    live: IdVec<Node, bool>,
    /// For each load, a bit for each word of it that is used.
    lanes: IdVec<Node, u8>,
    /// The counter that each value depends on.
    loops: IdVec<Node, Option<Node>>,
    /// For each counter, the values that are computed in its loop, and the sums.
    bodies: HashMap<Node, Vec<Node>>,
    /// How each value that has been printed is written.
    names: IdVec<Node, Option<String>>,
    variables: usize,
    depth: usize,
    text: String,
}

impl<'a> Printer<'a> {
    fn new(dag: &'a Dag, depth: usize) -> Self {
        let (mut live, mut lanes) = (
            dag.nodes
                .map(|expr| matches!(expr.op, Op::Store(_) | Op::Field(_))),
            dag.nodes.map(|_| 0),
        );
        for (node, expr) in dag.nodes.iter().rev() {
            if live[node] {
                expr.operands().for_each(|operand| live[operand] = true);
                if let Op::Lane(lane) = expr.op {
                    lanes[expr.operand(0)] |= 1 << lane;
                }
            }
        }
        let (mut loops, mut bodies) = (dag.nodes.map(|_| None), HashMap::<_, Vec<_>>::default());
        for (node, expr) in dag.nodes.iter().filter(|&(node, _)| live[node]) {
            let counter = expr.operands().find_map(|operand| loops[operand]);
            counter
                .into_iter()
                .for_each(|counter| bodies.entry(counter).or_default().push(node));
            loops[node] = match expr.op {
                Op::Counter => Some(node),
                Op::Sum => None,
                _ => counter,
            };
        }
        let names = dag.nodes.map(|_| None);
        Self {
            dag,
            live,
            lanes,
            loops,
            bodies,
            names,
            variables: 0,
            depth,
            text: String::new(),
        }
    }

    fn name(&self, node: Node) -> &str {
        self.names[node]
            .as_deref()
            .expect("operands are printed first")
    }

    fn line(&mut self, line: fmt::Arguments<'_>) {
        self.text.extend(std::iter::repeat_n("    ", self.depth));
        let _ = writeln!(self.text, "{line}");
    }

    fn variable(&mut self, ty: &str, value: &str) -> String {
        let name = format!("v{}", self.variables);
        self.variables += 1;
        self.line(format_args!("{ty} {name} = {value};"));
        name
    }

    fn emit(&mut self, node: Node) {
        let expr = self.dag.nodes[node];
        if self.names[node].is_some() {
            return;
        }
        if expr.op == Op::Sum {
            return self.emit_loop(expr.operand(0));
        }
        expr.operands().for_each(|operand| self.emit(operand));
        let text = self.expression(node);
        self.names[node] = Some(match expr.op {
            Op::Pure(_) | Op::Byte(_) | Op::Half(_) | Op::Sample(_) => {
                self.variable(type_name(expr.ty), &text)
            }
            Op::Load(access) => {
                self.variable(memory_type(self.narrowed(node, access).bytes.max(4)), &text)
            }
            Op::Store(_) | Op::Field(_) => {
                self.line(format_args!("{text};"));
                text
            }
            _ => text,
        });
    }

    fn expression(&self, node: Node) -> String {
        let expr = self.dag.nodes[node];
        let operands: Vec<_> = expr.operands().map(|operand| self.name(operand)).collect();
        match expr.op {
            Op::Const(bits) => literal(expr.ty, bits),
            Op::Word(word) => word.to_string(),
            Op::Origin(axis) => ["x", "y"][axis as usize].to_owned(),
            Op::Pure(operation) => {
                spell::expression(operation, self.dag.ty(expr.operand(0)), &operands)
            }
            Op::Byte(n) => format!("BYTE({}, {n})", operands[0]),
            Op::Half(n) => format!("HALF({}, {n})", operands[0]),
            Op::Load(access) => place(self.narrowed(node, access), "const ", &operands),
            Op::Lane(lane) => match self.used_lanes(expr.operand(0)) {
                (_, 1) => operands[0].to_owned(),
                (first, _) => format!("{}.{}", operands[0], LANES[(lane - first) as usize]),
            },
            Op::Vector => format!("make_uint{}({})", operands.len(), operands.join(", ")),
            Op::Store(access) => {
                let guard = operands
                    .get(3)
                    .map_or(String::new(), |guard| format!("if ({guard}) "));
                format!("{guard}{} = {}", place(access, "", &operands), operands[2])
            }
            Op::Sample(plane) => format!("SAMPLE{plane}({})", operands.join(", ")),
            Op::Field(column) if expr.ty == Ty::F32 => {
                format!("FIELD(float, to, {column}, item) = {}", operands[0])
            }
            Op::Field(column) => format!("FIELD(long, to, {column}, item) = (int){}", operands[0]),
            Op::Counter | Op::Sum => unreachable!("a loop prints its own counter and sums"),
        }
    }

    /// The first word and the number of words of the narrowest load that serves every use.
    fn used_lanes(&self, load: Node) -> (u32, u32) {
        match self.lanes[load] {
            lanes if lanes.count_ones() == 1 => (lanes.trailing_zeros(), 1),
            0b0011 => (0, 2),
            0b1100 => (2, 2),
            _ => (0, 4),
        }
    }

    fn narrowed(&self, load: Node, access: Access) -> Access {
        if access.bytes <= 4 {
            return access;
        }
        let (first, count) = self.used_lanes(load);
        Access {
            offset: access.offset + 4 * i64::from(first),
            bytes: 4 * count,
            ..access
        }
    }

    /// Prints every sum of one loop, so that they share their weights and their loads.
    fn emit_loop(&mut self, counter: Node) {
        let (dag, body) = (self.dag, self.bodies[&counter].clone());
        let count = dag.nodes[counter].operand(0);
        for operand in body
            .iter()
            .flat_map(|&node| dag.nodes[node].operands())
            .chain([count])
        {
            if self.loops[operand].is_none() {
                self.emit(operand);
            }
        }
        let (sums, steps): (Vec<_>, Vec<_>) = body
            .iter()
            .partition(|&&node| dag.nodes[node].op == Op::Sum);
        for &sum in &sums {
            self.names[sum] = Some(self.variable(type_name(dag.ty(sum)), "0"));
        }
        self.names[counter] = Some("tap".to_owned());
        let count = self.name(count).to_owned();
        self.line(format_args!("for (uint tap = 0; tap < {count}; tap++) {{"));
        self.depth += 1;
        steps.into_iter().for_each(|node| self.emit(node));
        for sum in sums {
            let [sum, term] =
                [sum, dag.nodes[sum].operand(1)].map(|node| self.name(node).to_owned());
            self.line(format_args!("{sum} += {term};"));
        }
        self.depth -= 1;
        self.line(format_args!("}}"));
    }
}

fn literal(ty: Ty, bits: u64) -> String {
    match ty {
        Ty::Bool => (bits != 0).to_string(),
        Ty::U32 if bits < 4096 => format!("{bits}u"),
        Ty::U32 => format!("{bits:#x}u"),
        Ty::U64 => format!("{bits:#x}ul"),
        Ty::F32 => format!("as_float({bits:#x}u)"),
    }
}

fn type_name(ty: Ty) -> &'static str {
    match ty {
        Ty::Bool => "bool",
        Ty::U32 => "uint",
        Ty::U64 => "ulong",
        Ty::F32 => "float",
    }
}

fn memory_type(bytes: u32) -> &'static str {
    ["uchar", "ushort", "uint", "uint2", "uint4"][bytes.ilog2() as usize]
}

fn place(access: Access, qualifier: &str, operands: &[&str]) -> String {
    let ty = memory_type(access.bytes);
    let buffer = access
        .buffer
        .map_or("constants".to_owned(), |number| format!("b{number}"));
    let offset = if access.offset == 0 {
        String::new()
    } else {
        format!(" + {}", access.offset)
    };
    format!(
        "*(global {qualifier}{ty} *)({buffer} + (int){} + {}{offset})",
        operands[1], operands[0]
    )
}
