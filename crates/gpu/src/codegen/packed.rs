//! Work on the bytes of a word together.
//!
//! A loaded byte stays a [`Op::Byte`] of its word. An operation on such bytes becomes one on their words,
//! which the neighbouring pixels then find already there.

use pixgraph_ir::{Binary, Body, Element, Instr, ValueId};

use super::{
    dag::{Dag, Expr, Node, Op},
    operation::{Operation, Ty},
};

/// A byte of a word.
type Source = (Node, u32);

impl Dag {
    pub fn as_byte(&self, node: Node) -> Option<Source> {
        match self.nodes[node] {
            expr @ Expr {
                op: Op::Byte(n), ..
            } => Some((expr.operand(0), n)),
            _ => None,
        }
    }

    /// Where byte `n` of a value lies, looking through an extraction.
    fn source(&mut self, node: Node, n: u32) -> Source {
        let expr = self.nodes[node];
        match expr.op {
            Op::Byte(first) if n == 0 => (expr.operand(0), first),
            Op::Byte(_) => (self.int(0), 0),
            Op::Half(half) if n < 2 => (expr.operand(0), 2 * half + n),
            _ => (node, n),
        }
    }

    /// A word of these bytes, lowest first.
    pub fn join(&mut self, bytes: [Source; 4]) -> Node {
        let low = bytes[0].0;
        let high = bytes
            .iter()
            .map(|&(word, _)| word)
            .find(|&word| word != low)
            .unwrap_or(low);
        if bytes.iter().any(|&(word, _)| word != low && word != high) {
            let [low, high] =
                [0, 2].map(|n| self.join([bytes[n], bytes[n + 1], bytes[n], bytes[n + 1]]));
            return self.join([(low, 0), (low, 1), (high, 0), (high, 1)]);
        }
        let digit = |&(word, n): &Source| if word == low { n } else { n + 4 };
        match bytes
            .iter()
            .rev()
            .fold(0, |order, byte| order << 4 | digit(byte))
        {
            0x3210 => low,
            order => {
                let order = self.int(order);
                self.apply(Operation::Permute, &[low, high, order])
            }
        }
    }

    /// A word of the low bytes of four values, or the low halves of two.
    pub fn pack(&mut self, values: &[Node], permutes: bool) -> Node {
        let size = 4 / values.len();
        match (size, permutes) {
            (4, _) => values[0],
            (_, true) => {
                let bytes = [0, 1, 2, 3].map(|n| self.source(values[n / size], (n % size) as u32));
                self.join(bytes)
            }
            (2, _) => self.apply(Operation::PackHalves, values),
            _ => self.apply(Operation::PackBytes, values),
        }
    }

    /// The operation on the words of two bytes, if they lie alike and there is an instruction for it.
    pub fn bytewise(&mut self, op: Binary, [a, b]: [Node; 2]) -> Option<Node> {
        let operation = match op {
            Binary::AbsDiff => Operation::AbsDiff4,
            Binary::And => Operation::And,
            Binary::Or => Operation::Or,
            Binary::Xor => Operation::Xor,
            _ => return None,
        };
        let ((a, n), (b, m)) = (self.as_byte(a)?, self.as_byte(b)?);
        let word = (n == m).then(|| self.apply(operation, &[a, b]))?;
        Some(self.push(Ty::U32, Op::Byte(n), &[word]))
    }

    /// One operation for two neighbouring pixels, each in a half of a word.
    pub fn halfwise(&mut self, step: Halfwise, operands: [[Node; 2]; 2]) -> [Node; 2] {
        let [a, b] = operands.map(|pixels| match step.on_bytes {
            true => self.in_high_bytes(pixels),
            false => self.pack(&pixels, true),
        });
        let word = match step.op {
            Binary::Min => self.apply(Operation::MinHalves, &[a, b]),
            Binary::Max => self.apply(Operation::MaxHalves, &[a, b]),
            // A difference that stops at 0 is `max(a, b) - b`.
            _ => {
                let greater = self.apply(Operation::MaxHalves, &[a, b]);
                self.apply(Operation::AbsDiff4, &[greater, b])
            }
        };
        let parts = match step.on_bytes {
            true => [1, 3].map(Op::Byte),
            false => [0, 1].map(Op::Half),
        };
        parts.map(|part| self.push(Ty::U32, part, &[word]))
    }

    /// A word with two bytes at the tops of its halves. They alone decide the order of two halves, so the low bytes
    /// may be anything, and one permutation at most is needed.
    fn in_high_bytes(&mut self, pixels: [Node; 2]) -> Node {
        match pixels.map(|pixel| self.source(pixel, 0)) {
            [(even, 1), (odd, 3)] if even == odd => even,
            [even, odd] => self.join([even, even, odd, odd]),
        }
    }

    /// A select whose condition holds for a whole row, and so for every byte of a word.
    pub fn select_in_row(&mut self, condition: Node, yes: Node, no: Node) -> Node {
        match (self.as_byte(yes), self.as_byte(no)) {
            (Some((yes, n)), Some((no, m))) if n == m => {
                let word = self.select(condition, yes, no);
                self.push(Ty::U32, Op::Byte(n), &[word])
            }
            _ => self.select(condition, yes, no),
        }
    }
}

/// A value that [`Dag::halfwise`] can compute.
#[derive(Clone, Copy)]
pub(super) struct Halfwise {
    op: Binary,
    pub operands: [ValueId; 2],
    /// Whether they fit bytes. Otherwise they fit unsigned halves.
    on_bytes: bool,
}

impl Halfwise {
    pub fn of(body: &Body, value: ValueId) -> Option<Self> {
        let Instr::Binary(op, operands) = body.instrs[value] else {
            return None;
        };
        let [a, b] = operands.map(|operand| body.types[operand]);
        let both = a.union(b).range()?;
        let on_bytes = both.fits(Element::U8);
        let has_instruction = match op {
            Binary::Min | Binary::Max => both.fits(Element::U16),
            Binary::SubSaturated(Element::U8) => on_bytes,
            _ => false,
        };
        has_instruction.then_some(Self {
            op,
            operands,
            on_bytes,
        })
    }
}

/// Whether a body gains by being evaluated for two neighbouring pixels at once. One minimum, or a clamp, does not.
pub(crate) fn suits_pairs(body: &Body) -> bool {
    let is_fixed =
        |&operand: &ValueId| matches!(body.instrs[operand], Instr::Const(_) | Instr::Uniform(_));
    let steps = (body.instrs.ids()).filter_map(|value| Halfwise::of(body, value));
    let saved = steps.map(|step| match step.op {
        Binary::SubSaturated(_) => 2,
        _ => u32::from(!step.operands.iter().any(is_fixed)),
    });
    saved.sum::<u32>() >= 2
}
