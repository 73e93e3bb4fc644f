//! Prints the formulas of a list, for `kernels/formulas.cl`.

use std::fmt::Write;

use pixgraph_ir::{
    Axis, Collective, ColumnType, Element, Id, IdVec, Instr, ListDef, Program, Type, ValueId,
    collective::{Formulas, Leaf, Origin},
};

use super::{
    arithmetic::Typed,
    dag::{Dag, Node, Op, Word},
    operation::{Operation, Ty},
    print,
};

/// What a kernel calls a sample. An F16 is its bits.
pub(crate) fn sample_type(element: Element) -> &'static str {
    #[expect(clippy::wildcard_enum_match_arm, reason = "F32 is left")]
    match element {
        Element::U8 => "uchar",
        Element::I8 => "signed char",
        Element::U16 | Element::F16 => "ushort",
        Element::I16 => "short",
        Element::U32 => "uint",
        Element::I32 => "int",
        Element::U64 => "ulong",
        Element::I64 => "long",
        _ => "float",
    }
}

/// The macros that the kernel needs. Its further parameters are each plane, and then each leaf that is a number.
pub(crate) fn formula_definitions(list: &ListDef, program: &Program) -> String {
    let Collective::Compute(formulas) = &list.source else {
        return String::new();
    };
    let (mut text, mut parameters, mut statements) = (String::new(), String::new(), String::new());
    for (n, &plane) in formulas.planes.iter().enumerate() {
        let element = program.planes[plane].element;
        let to_float = if element == Element::F16 {
            "from_half"
        } else {
            "convert_float"
        };
        _ = writeln!(
            text,
            "#define SAMPLE{n}(x, y) {to_float}(NEAREST({}, plane{n}, x, y))",
            sample_type(element)
        );
        _ = write!(parameters, ", PLANE(plane{n})");
    }
    let type_of = |column: usize| program.lists[formulas.list].columns[column].ty();
    for (n, leaf) in formulas.leaves.values().iter().enumerate() {
        _ = match *leaf {
            Leaf::Number(_) => write!(parameters, ", uint leaf{n}"),
            Leaf::Column(column) => {
                let load = match type_of(column) {
                    ColumnType::F32 => "OF_SINGLE",
                    ColumnType::Int => "OF_WHOLE",
                    _ => "OF_DOUBLE",
                };
                writeln!(statements, "    const uint leaf{n} = {load}({column});")
            }
        };
    }
    for (column, &origin) in formulas.columns.iter().enumerate() {
        if let Origin::Kept(source) = origin {
            let ty = if type_of(source) == ColumnType::F32 {
                "uint"
            } else {
                "ulong"
            };
            _ = writeln!(
                statements,
                "    FIELD({ty}, to, {column}, item) = FIELD({ty}, from, {source}, item);"
            );
        }
    }
    statements += &print::statements(&values(formulas), 1);
    format!(
        "{text}#define PARAMETERS {parameters}\n#define STATEMENTS \\\n{}\n",
        statements.replace('\n', " \\\n")
    )
}

fn values(Formulas { body, columns, .. }: &Formulas) -> Dag {
    let (mut dag, mut nodes) = (Dag::default(), IdVec::<ValueId, Node>::default());
    for (id, instr) in body.instrs.iter() {
        let (ty, typed) = (body.types[id], |value: ValueId| {
            Typed(nodes[value], body.types[value])
        });
        let node = match *instr {
            Instr::Const(value) => dag.scalar(value, ty),
            Instr::Uniform(leaf) => {
                let bits = dag.push(Ty::U32, Op::Word(Word("leaf", leaf.index())), &[]);
                dag.apply(Operation::FloatOfBits, &[bits])
            }
            Instr::Position(_) => dag.push(Ty::U32, Op::Origin(Axis::X), &[]),
            Instr::Gather(gather) => {
                let at = [0, 1].map(|n| {
                    let place = dag.resize(typed(gather.at[n]), Type::of(Element::I32));
                    let place = dag.plus(place, gather.offset[n].into());
                    dag.for_ordering(place)
                });
                dag.push(Ty::F32, Op::Sample(gather.plane.index()), &at)
            }
            Instr::Unary(op, a) => dag.unary(op, typed(a), ty),
            Instr::Binary(op, both) => dag.binary(op, both.map(typed), ty),
            Instr::Compare(op, both) => dag.compare(op, both.map(typed)),
            Instr::Select([condition, yes, no]) => {
                let [yes, no] = [yes, no].map(|value| dag.resize(typed(value), ty));
                dag.select(nodes[condition], yes, no)
            }
            Instr::Fma(three) => dag.apply(Operation::Fma, &three.map(|value| nodes[value])),
            Instr::Along(..) | Instr::Read(_) | Instr::Taps(_) => {
                unreachable!("formulas read planes only by gathers")
            }
        };
        nodes.push(node);
    }
    for (column, &origin) in columns.iter().enumerate() {
        if let Origin::Computed(value) = origin {
            dag.push(dag.ty(nodes[value]), Op::Field(column), &[nodes[value]]);
        }
    }
    dag
}
