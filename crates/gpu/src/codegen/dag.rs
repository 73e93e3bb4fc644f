//! The values of one block, as a graph in which equal values are one node.

use std::fmt;

use foldhash::HashMap;
use pixgraph_ir::{Axis, IdVec};

use super::operation::{Operation, Sign, Ty};

pixgraph_ir::id!(/** A value of a kernel. */ pub(super) Node, "v");

/// The name of a `uint` parameter.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Word(pub &'static str, pub usize);

impl fmt::Display for Word {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", self.0, self.1)
    }
}

/// Bytes in a buffer. The first two operands are the offsets of their row and their column.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Access {
    /// The buffer's number, or none for the constants.
    pub buffer: Option<usize>,
    pub offset: i64,
    /// 1, 2, 4, 8 or 16, and also their alignment.
    pub bytes: u32,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Op {
    Const(u64),
    Word(Word),
    /// The block's first column or row.
    Origin(Axis),
    Pure(Operation),
    Load(Access),
    /// A word of a load of several.
    Lane(u32),
    /// An unsigned byte of a word.
    Byte(u32),
    /// An unsigned half of a word.
    Half(u32),
    /// The words of a store of several.
    Vector,
    /// Stores its third operand, if there is no fourth or that is true.
    Store(Access),
    /// In the formulas of a list, an F32 from the plane of this number, at a column and a row.
    Sample(usize),
    /// In the formulas of a list, stores its operand in the column of this number.
    Field(usize),
    /// Counts up to its first operand, in a loop. Its second only tells loops apart.
    Counter,
    /// Adds up its second operand over the loop of its first.
    Sum,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Expr {
    pub ty: Ty,
    pub op: Op,
    operands: [Option<Node>; 4],
}

impl Expr {
    pub fn operands(&self) -> impl Iterator<Item = Node> + use<> {
        self.operands.into_iter().flatten()
    }

    pub fn operand(&self, position: usize) -> Node {
        self.operands[position].expect("each kind of node has a fixed number of operands")
    }
}

/// Operands come before their users.
#[derive(Default)]
pub(super) struct Dag {
    pub nodes: IdVec<Node, Expr>,
    known: HashMap<Expr, Node>,
    /// Whether a compiler might reduce each value to the negative of another.
    may_be_negation: IdVec<Node, bool>,
}

impl Dag {
    pub fn push(&mut self, ty: Ty, op: Op, operands: &[Node]) -> Node {
        let expr = Expr {
            ty,
            op,
            operands: std::array::from_fn(|n| operands.get(n).copied()),
        };
        *self.known.entry(expr).or_insert_with(|| {
            let may_be_negation = match op {
                Op::Pure(Operation::Select) => {
                    operands[1..].iter().any(|&arm| self.may_be_negation[arm])
                }
                Op::Pure(operation) => operation.may_negate(),
                _ => false,
            };
            self.may_be_negation.push(may_be_negation);
            self.nodes.push(expr)
        })
    }

    /// A value that is safe to compare or to order. `OPAQUE` in the prelude says why some are not.
    pub fn for_ordering(&mut self, node: Node) -> Node {
        match self.ty(node) == Ty::U32 && self.may_be_negation[node] {
            true => self.apply(Operation::Opaque, &[node]),
            false => node,
        }
    }

    pub fn apply(&mut self, operation: Operation, operands: &[Node]) -> Node {
        let types: [_; 4] = std::array::from_fn(|n| self.ty(operands[n.min(operands.len() - 1)]));
        let types = &types[..operands.len()];
        let ty = operation.result(types);
        let ty = ty.unwrap_or_else(|| panic!("{operation:?} takes no {types:?}"));
        self.push(ty, Op::Pure(operation), operands)
    }

    /// An operation on a 32-bit value and a number.
    pub fn apply_to(&mut self, operation: Operation, a: Node, number: i64) -> Node {
        let b = self.int(number);
        self.apply(operation, &[a, b])
    }

    pub fn ty(&self, node: Node) -> Ty {
        self.nodes[node].ty
    }

    pub fn constant(&mut self, ty: Ty, bits: u64) -> Node {
        let bits = if ty == Ty::U64 {
            bits
        } else {
            bits & 0xffff_ffff
        };
        self.push(ty, Op::Const(bits), &[])
    }

    /// The low 32 bits of a number.
    pub fn int(&mut self, value: impl Into<i64>) -> Node {
        self.constant(Ty::U32, value.into() as u64)
    }

    pub fn bits_of(&self, node: Node) -> Option<u64> {
        match self.nodes[node].op {
            Op::Const(bits) => Some(bits),
            _ => None,
        }
    }

    pub fn add(&mut self, a: Node, b: Node) -> Node {
        self.apply(Operation::Add, &[a.min(b), a.max(b)])
    }

    /// A 32-bit value plus a number.
    pub fn plus(&mut self, a: Node, number: i64) -> Node {
        let b = self.int(number);
        if number == 0 { a } else { self.add(a, b) }
    }

    /// A 32-bit value times a number.
    pub fn times(&mut self, a: Node, number: i64) -> Node {
        let b = self.int(number);
        if number == 1 {
            a
        } else {
            self.apply(Operation::Mul, &[a, b])
        }
    }

    pub fn select(&mut self, condition: Node, yes: Node, no: Node) -> Node {
        if yes == no {
            yes
        } else {
            self.apply(Operation::Select, &[condition, yes, no])
        }
    }

    /// Whether both conditions hold. `None` stands for a condition that always holds.
    pub fn both(&mut self, a: Option<Node>, b: Option<Node>) -> Option<Node> {
        match (a, b) {
            (Some(a), Some(b)) => Some(self.apply(Operation::And, &[a, b])),
            _ => a.or(b),
        }
    }

    /// `a < b`, unsigned, so that one test finds a coordinate outside on either side.
    pub fn below(&mut self, a: Node, b: Node) -> Node {
        self.apply(Operation::Greater(Sign::Unsigned), &[b, a])
    }
}
