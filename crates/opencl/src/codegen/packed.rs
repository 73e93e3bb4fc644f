//! Work on the bytes of a word together.
//!
//! A loaded byte stays a [`Op::Byte`] of its word. An operation on such bytes becomes one on their words,
//! which the neighbouring pixels then find already there.

use pixgraph_ir::{Binary, Body, IdVec, Instr, Scalar, Unary, ValueId};

use super::{
    arithmetic::register,
    dag::{Dag, Expr, Node, Op, Ty},
};

/// A byte of a word.
type Source = (Node, u32);

impl Dag {
    fn as_byte(&self, node: Node) -> Option<Source> {
        match self.nodes[node] {
            expr @ Expr {
                op: Op::Byte(n), ..
            } => Some((expr.operand(0), n)),
            _ => None,
        }
    }

    /// Where byte `n` of a value lies, looking through an extraction.
    fn source(&self, node: Node, n: u32) -> Source {
        let expr = self.nodes[node];
        match expr.op {
            Op::Byte(first) if n == 0 => (expr.operand(0), first),
            Op::Half(half) if n < 2 => (expr.operand(0), 2 * half + n),
            _ => (node, n),
        }
    }

    /// A word of these bytes, lowest first.
    fn join(&mut self, bytes: [Source; 4]) -> Node {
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
                self.apply("permute($0, $1, $2)", &[low, high, order])
            }
        }
    }

    /// A word of the low bytes of four values, or the low halves of two.
    pub fn pack(&mut self, values: &[Node], permutes: bool) -> Node {
        let size = 4 / values.len();
        match (size, permutes) {
            (4, _) => values[0],
            (_, true) => {
                self.join([0, 1, 2, 3].map(|n| self.source(values[n / size], (n % size) as u32)))
            }
            (2, _) => self.apply("as_uint((ushort2)((ushort)$0, (ushort)$1))", values),
            _ => self.apply(
                "as_uint((uchar4)((uchar)$0, (uchar)$1, (uchar)$2, (uchar)$3))",
                values,
            ),
        }
    }

    /// The operation on the words of two bytes, if they lie alike and there is an instruction for it.
    pub fn bytewise(&mut self, op: Binary, [a, b]: [Node; 2]) -> Option<Node> {
        let text = match op {
            Binary::AbsDiff => "abs_diff4($0, $1)",
            Binary::And => "$0 & $1",
            Binary::Or => "$0 | $1",
            Binary::Xor => "$0 ^ $1",
            _ => return None,
        };
        let ((a, n), (b, m)) = (self.as_byte(a)?, self.as_byte(b)?);
        let word = (n == m).then(|| self.apply(text, &[a, b]))?;
        Some(self.push(Ty::U32, Op::Byte(n), &[word]))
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

    /// A weighted sum as dot products of words, if it has several terms that are bytes.
    pub fn dot_products(&mut self, terms: &[(Node, i32)]) -> Option<Node> {
        terms
            .iter()
            .filter_map(|&(node, _)| self.as_byte(node))
            .nth(1)?;
        let (mut words, mut sum) = (Vec::<(Node, [i32; 4])>::new(), None);
        for &(node, weight) in terms {
            let Some((word, n)) = self.as_byte(node) else {
                let term = self.times(node, weight.into());
                sum = Some(sum.map_or(term, |sum| self.add(sum, term)));
                continue;
            };
            let position = words
                .iter()
                .position(|&(known, _)| known == word)
                .unwrap_or_else(|| {
                    words.push((word, [0; 4]));
                    words.len() - 1
                });
            let total = &mut words[position].1[n as usize];
            *total = total.wrapping_add(weight);
        }
        let start = sum.unwrap_or_else(|| self.int(0));
        words
            .into_iter()
            .try_fold(start, |sum, (word, weights)| self.dot(word, weights, sum))
    }

    fn dot(&mut self, word: Node, weights: [i32; 4], mut sum: Node) -> Option<Node> {
        if weights.iter().all(|&weight| i8::try_from(weight).is_ok()) {
            let weights = self.int(u32::from_le_bytes(weights.map(|weight| weight as u8)));
            return Some(self.apply("dot4($0, $1, $2)", &[word, weights, sum]));
        }
        for (pair, text) in weights
            .chunks(2)
            .zip(["dot2_low($0, $1, $2)", "dot2_high($0, $1, $2)"])
        {
            let (low, high) = (i16::try_from(pair[0]).ok()?, i16::try_from(pair[1]).ok()?);
            if pair != [0, 0] {
                let weights = self.int(i32::from(high) << 16 | i32::from(low as u16));
                sum = self.apply(text, &[word, weights, sum]);
            }
        }
        Some(sum)
    }
}

/// For each value of a body that ends a weighted sum, the terms of that sum.
pub(super) type Sums = IdVec<ValueId, Vec<(ValueId, i32)>>;

/// Finds the sums. A value with several users stays a term, so that it is still computed once.
pub(super) fn weighted_sums(body: &Body) -> Sums {
    let mut users = body.instrs.map(|_| 0);
    body.instrs
        .values()
        .iter()
        .flat_map(Instr::operands)
        .for_each(|&value| users[value] += 1);
    let mut sums: Sums = body.instrs.map(|_| Vec::new());
    for value in body.instrs.ids() {
        let mut terms = Vec::new();
        for (operand, factor) in linear_operands(body, value) {
            match users[operand] == 1 && !sums[operand].is_empty() {
                true => terms.extend(
                    sums[operand]
                        .drain(..)
                        .map(|(term, weight)| (term, weight.wrapping_mul(factor))),
                ),
                false => terms.push((operand, factor)),
            }
        }
        sums[value] = terms;
    }
    sums
}

/// The operands and their factors, if this is a linear step in 32 bits.
fn linear_operands(body: &Body, value: ValueId) -> Vec<(ValueId, i32)> {
    let instr = body.instrs[value];
    if instr
        .operands()
        .iter()
        .chain([&value])
        .any(|&v| register(body.types[v]) != Ty::U32)
    {
        return Vec::new();
    }
    match instr {
        Instr::Binary(Binary::Add, [a, b]) => vec![(a, 1), (b, 1)],
        Instr::Binary(Binary::Sub, [a, b]) => vec![(a, 1), (b, -1)],
        Instr::Unary(Unary::ShiftLeft(bits), a) if bits < 32 => vec![(a, 1 << bits)],
        Instr::Binary(Binary::Mul, [a, b]) => match body.instrs[b] {
            Instr::Const(Scalar::Int(factor)) => vec![(a, factor as i32)],
            _ => Vec::new(),
        },
        _ => Vec::new(),
    }
}
