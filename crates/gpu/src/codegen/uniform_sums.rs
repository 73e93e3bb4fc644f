//! Sums of bytes or halves whose weights are uniforms, as in a Gaussian with a given sigma. Like those with
//! fixed weights, they are computed on whole words. The declared ranges say what fits.

use pixgraph_ir::{Binary, Body, Element, IdVec, Instr, Type, ValueId};

use super::{
    arithmetic::register,
    dag::{Dag, Node, Op},
    operation::{Operation, Sign, Ty},
    sums::Sums,
};

/// A uniform that is never negative, times the sum of some bytes or halves of words.
struct Product {
    weight: Node,
    /// The greatest value of the weight.
    most: i128,
    parts: Vec<Node>,
}

impl Dag {
    /// A value that is a sum of such products and of other terms, if there is a shorter way to it.
    pub fn uniform_sum(
        &mut self,
        body: &Body,
        sums: &Sums,
        value: ValueId,
        values: &IdVec<ValueId, Node>,
    ) -> Option<Node> {
        let (mut products, mut others) = (Vec::new(), Vec::new());
        for &(term, factor) in &sums[value] {
            match self.as_product(body, sums, term, values) {
                Some(product) if factor == 1 => products.push(product),
                _ => others.push((values[term], factor)),
            }
        }
        let parts = || products.iter().flat_map(|product| &product.parts);
        let kind = self.nodes[*parts().next()?].op;
        if parts().all(|&part| matches!(self.nodes[part].op, Op::Half(_))) {
            let start = self.combine(others);
            return Some(self.dots_of_halves(&products, start));
        }
        // No product is negative, so none outgrows a half if their sum does not.
        let fits_half = others.is_empty() && body.types[value].range()?.fits(Element::U16);
        match kind {
            Op::Byte(n) if fits_half && parts().all(|&part| self.nodes[part].op == kind) => {
                Some(self.two_columns(&products, n))
            }
            _ => None,
        }
    }

    fn as_product(
        &self,
        body: &Body,
        sums: &Sums,
        term: ValueId,
        values: &IdVec<ValueId, Node>,
    ) -> Option<Product> {
        let Instr::Binary(Binary::Mul, [sum, weight]) = body.instrs[term] else {
            return None;
        };
        let range = body.types[weight].range()?;
        let is_narrow = |value: ValueId| register(body.types[value]) == Ty::U32;
        let is_uniform = matches!(body.instrs[weight], Instr::Uniform(_));
        if !(is_uniform && range.min >= 0 && is_narrow(term) && is_narrow(weight)) {
            return None;
        }
        let alone = [(sum, 1)];
        let terms = if sums[sum].is_empty() {
            &alone[..]
        } else {
            &sums[sum]
        };
        let parts = terms.iter().map(|&(part, factor)| {
            let is_part = match self.nodes[values[part]].op {
                // The sum's range must hold for any byte, since the one beside it is summed too.
                Op::Byte(_) => body.types[part] == Type::of(Element::U8),
                op => matches!(op, Op::Half(_)),
            };
            (is_part && factor == 1).then_some(values[part])
        });
        Some(Product {
            weight: values[weight],
            most: range.max,
            parts: parts.collect::<Option<_>>()?,
        })
    }

    /// The products of byte `n` of their words. The byte beside it is summed in the other half of a word.
    fn two_columns(&mut self, products: &[Product], n: u32) -> Node {
        let mut terms = Vec::new();
        for product in products {
            let spread = |&part: &Node| (self.spread(self.nodes[part].operand(0), n), 1);
            let pairs = product.parts.iter().map(spread).collect();
            let sums = self.combine(pairs);
            terms.push((self.apply(Operation::Mul, &[sums, product.weight]), 1));
        }
        let sums = self.combine(terms);
        self.push(Ty::U32, Op::Half(n & 1), &[sums])
    }

    /// One or two bytes that add up to a product's weight, if it is that small.
    fn as_bytes(&mut self, product: &Product) -> Option<Vec<Node>> {
        match product.most {
            ..=255 => Some(vec![product.weight]),
            256..=510 => {
                let low = self.apply_to(Operation::ShiftRight(Sign::Unsigned), product.weight, 1);
                Some(vec![
                    low,
                    self.apply(Operation::Sub, &[product.weight, low]),
                ])
            }
            _ => None,
        }
    }

    /// `sum` plus products of halves: a dot product for each word, where the weights fit bytes.
    fn dots_of_halves(&mut self, products: &[Product], mut sum: Node) -> Node {
        let mut words = Vec::<(Node, [Option<Node>; 2])>::new();
        for product in products {
            let Some(weights) = self.as_bytes(product) else {
                for &part in &product.parts {
                    let term = self.apply(Operation::Mul, &[part, product.weight]);
                    sum = self.add(sum, term);
                }
                continue;
            };
            for &part in &product.parts {
                let word = self.nodes[part].operand(0);
                let half = usize::from(self.nodes[part].op == Op::Half(1));
                for &weight in &weights {
                    let mut known = words.iter_mut();
                    match known.find(|(known, weights)| *known == word && weights[half].is_none()) {
                        Some((_, weights)) => weights[half] = Some(weight),
                        None => words.push((word, [0, 1].map(|n| (n == half).then_some(weight)))),
                    }
                }
            }
        }
        for (word, weights) in words {
            let weights = weights.map(|weight| weight.unwrap_or_else(|| self.int(0)));
            let high = self.times(weights[1], 256);
            let weights = self.apply(Operation::Or, &[weights[0], high]);
            sum = self.apply(Operation::DotHalves, &[word, weights, sum]);
        }
        sum
    }
}
