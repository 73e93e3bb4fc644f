//! Weighted sums of bytes and halves, computed on their words. They wrap in 32 bits, so any order is exact.

use pixgraph_ir::{Binary, Body, IdVec, Instr, Map, Scalar, Unary, ValueId};

use super::{
    arithmetic::register,
    dag::{Dag, Node, Op},
    operation::{Operation, Ty},
};

/// A value and its weight.
type Term = (Node, i32);

/// A word, and the weights of its bytes or halves.
type Weighted = (Node, [i32; 4]);

impl Dag {
    /// The sum of some values of a body, if their words give a shorter way to it.
    pub fn packed_sum(
        &mut self,
        body: &Body,
        terms: &[(ValueId, i32)],
        values: &IdVec<ValueId, Node>,
    ) -> Option<Node> {
        let is_part = |node: Node| matches!(self.nodes[node].op, Op::Byte(_) | Op::Half(_));
        terms
            .iter()
            .filter(|&&(term, _)| is_part(values[term]))
            .nth(1)?;
        let (mut rows, mut others) = (Vec::<(Option<i32>, Vec<Term>)>::new(), Vec::new());
        for &(term, weight) in terms {
            // Only rows one apart come again in the sums of the block's next row.
            let row = body.instrs[term]
                .read()
                .filter(|read| read.y.map == Map::SAME)
                .map(|read| read.y.offset);
            match rows.iter_mut().find(|(known, _)| *known == row) {
                _ if !is_part(values[term]) => others.push((values[term], weight)),
                Some((_, terms)) => terms.push((values[term], weight)),
                None => rows.push((row, vec![(values[term], weight)])),
            }
        }
        let parts: Vec<_> = rows.iter().flat_map(|(_, terms)| terms).copied().collect();
        if let Some(sum) = self.column_sum(&parts) {
            others.push((sum, 1));
        } else if rows.len() == 1 {
            let start = self.combine(others);
            return self.dots(&parts, start);
        } else {
            for (_, terms) in rows {
                others.push(self.row_sum(terms)?);
            }
        }
        Some(self.combine(others))
    }

    /// Adds plain values. Those of one weight share a multiplication.
    pub fn combine(&mut self, mut terms: Vec<Term>) -> Node {
        terms.sort_by_key(|&(node, weight)| (weight < 0, weight, node));
        let mut total = None;
        for alike in terms.chunk_by(|a, b| a.1 == b.1) {
            let sum = alike[1..]
                .iter()
                .fold(alike[0].0, |sum, &(node, _)| self.add(sum, node));
            let term = self.times(sum, alike[0].1.into());
            total = Some(total.map_or(term, |total| self.add(total, term)));
        }
        total.unwrap_or_else(|| self.int(0))
    }

    /// Bytes that lie alike in their words are added two at a time, if no sum can outgrow a half.
    fn column_sum(&mut self, terms: &[Term]) -> Option<Node> {
        let (_, n) = self.as_byte(terms[0].0)?;
        let gain = terms.iter().try_fold(0u64, |gain, &(_, weight)| {
            Some(gain + u64::try_from(weight).ok()?)
        })?;
        let word = |&(node, weight): &Term| {
            self.as_byte(node)
                .filter(|byte| byte.1 == n)
                .map(|byte| (byte.0, weight))
        };
        let words: Vec<_> = terms
            .iter()
            .map(word)
            .collect::<Option<_>>()
            .filter(|_| gain * 255 <= 0xffff)?;
        let pairs = words
            .into_iter()
            .map(|(word, weight)| (self.spread(word, n), weight))
            .collect();
        let sums = self.combine(pairs);
        Some(self.push(Ty::U32, Op::Half(n & 1), &[sums]))
    }

    /// Byte `n` of a word and the byte that shares its half, each widened to a half.
    pub fn spread(&mut self, word: Node, n: u32) -> Node {
        let zero = self.int(0);
        self.join([(word, n & 2), (zero, 0), (word, n | 1), (zero, 0)])
    }

    /// One row of a window as a factor times a sum, which rows with proportional weights then share.
    fn row_sum(&mut self, mut terms: Vec<Term>) -> Option<Term> {
        if let [only] = terms[..] {
            return Some(only);
        }
        terms.sort_unstable();
        let divisor = terms.iter().fold(0, |divisor, &(_, weight)| {
            gcd(divisor, weight.unsigned_abs())
        });
        let factor = i32::try_from(divisor).ok().filter(|&factor| factor != 0)?
            * if terms[0].1 < 0 { -1 } else { 1 };
        terms
            .iter_mut()
            .for_each(|term| term.1 = term.1.wrapping_div(factor));
        let zero = self.int(0);
        Some((self.dots(&terms, zero)?, factor))
    }

    /// `sum` plus a dot product for each word that the terms are parts of.
    fn dots(&mut self, terms: &[Term], mut sum: Node) -> Option<Node> {
        let (mut bytes, mut halves) = (Vec::<Weighted>::new(), Vec::<Weighted>::new());
        for &(node, weight) in terms {
            let (words, n) = match self.nodes[node].op {
                Op::Byte(n) => (&mut bytes, n as usize),
                Op::Half(n) => (&mut halves, n as usize),
                _ => return None,
            };
            let word = self.nodes[node].operand(0);
            let position = words
                .iter()
                .position(|&(known, _)| known == word)
                .unwrap_or_else(|| {
                    words.push((word, [0; 4]));
                    words.len() - 1
                });
            words[position].1[n] = words[position].1[n].wrapping_add(weight);
        }
        // A short window across two words lies within the word that is halfway between them.
        if let [(low, [0, 0, a, b]), (high, [c, d, 0, 0])]
        | [(high, [c, d, 0, 0]), (low, [0, 0, a, b])] = bytes[..]
        {
            bytes = vec![(
                self.join([(low, 2), (low, 3), (high, 0), (high, 1)]),
                [a, b, c, d],
            )];
        }
        for (word, [low, high, ..]) in halves {
            let weights = self.int(u16::from_le_bytes([
                u8::try_from(low).ok()?,
                u8::try_from(high).ok()?,
            ]));
            sum = self.apply(Operation::DotHalves, &[word, weights, sum]);
        }
        bytes
            .into_iter()
            .try_fold(sum, |sum, word| self.dot_bytes(word, sum))
    }

    fn dot_bytes(&mut self, (word, weights): Weighted, mut sum: Node) -> Option<Node> {
        if weights.iter().all(|&weight| i8::try_from(weight).is_ok()) {
            let weights = self.int(u32::from_le_bytes(weights.map(|weight| weight as u8)));
            return Some(self.apply(Operation::Dot4, &[word, weights, sum]));
        }
        for (half, pair) in (0..)
            .zip(weights.chunks(2))
            .filter(|(_, pair)| *pair != [0, 0])
        {
            let (low, high) = (i16::try_from(pair[0]).ok()?, i16::try_from(pair[1]).ok()?);
            let weights = self.int(i32::from(high) << 16 | i32::from(low as u16));
            sum = self.dot_pair(word, half, weights, sum);
        }
        Some(sum)
    }

    /// `sum`, plus the two bytes in one half of `word` times the two signed halves of `weights`.
    pub fn dot_pair(&mut self, word: Node, half: u32, weights: Node, sum: Node) -> Node {
        let operation = if half == 0 {
            Operation::Dot2Low
        } else {
            Operation::Dot2High
        };
        self.apply(operation, &[word, weights, sum])
    }
}

fn gcd(a: u32, b: u32) -> u32 {
    if b == 0 { a } else { gcd(b, a % b) }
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
