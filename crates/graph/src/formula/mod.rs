//! The formulas of `Expr`, `Filter` and `Compute`: their terms, and the instructions for them.

pub(crate) mod math;
mod parser;

use std::fmt::Display;

use pixgraph_ir::{Element, Emit, Type, Value};

use crate::{
    Problem,
    error::{Mistake, Offset},
    field::{Field, Read, Scope, Written},
    limits::within,
    schema::{FieldKind, FieldType},
    syntax::{Kind, Tree},
    wording::printable,
};

/// A formula in postfix order, so that nothing recurses over a long one.
pub(crate) struct Formula {
    text: String,
    at: Offset,
    terms: Vec<Term>,
    /// What it reads, in the order of its [`Term::Leaf`]s.
    pub leaves: Vec<Leaf>,
    /// The names of its steps.
    pub steps: Vec<String>,
}

/// A formula that is all named steps.
pub(crate) struct Assignments;

/// A value that comes from outside a formula.
pub(crate) enum Leaf {
    Param(f64),
    /// An input at an offset, or `x`, `y`, `width` or `height`. `start` is its byte in the formula.
    Name {
        name: String,
        offset: Option<[i32; 2]>,
        start: usize,
    },
}

#[derive(Clone, Copy)]
enum Term {
    Constant(f32),
    Leaf(usize),
    /// The result of the named step at this position.
    Step(usize),
    Apply(Operation),
}

#[derive(Clone, Copy, PartialEq)]
enum Operation {
    Add,
    Subtract,
    Multiply,
    Divide,
    Negate,
    Less,
    AtMost,
    Greater,
    AtLeast,
    Equal,
    Unequal,
    And,
    Or,
    Not,
    Min,
    Max,
    Abs,
    Sqrt,
    Floor,
    Clamp,
    Select,
    Remainder,
    Round,
    Int,
    Pow,
    Exp,
    Log,
    Log2,
    Sin,
    Cos,
    Atan2,
    Tanh,
}

impl Operation {
    fn arity(self) -> usize {
        match self {
            Self::Negate | Self::Not | Self::Abs | Self::Sqrt | Self::Floor => 1,
            Self::Round
            | Self::Int
            | Self::Exp
            | Self::Log
            | Self::Log2
            | Self::Sin
            | Self::Cos
            | Self::Tanh => 1,
            Self::Clamp | Self::Select => 3,
            _ => 2,
        }
    }

    fn apply<'e>(self, e: &'e Emit, operands: &[Value<'e>]) -> Value<'e> {
        let (n, t) = (
            |i: usize| number(operands[i]),
            |i: usize| truth(operands[i]),
        );
        match self {
            Self::Add => n(0) + n(1),
            Self::Subtract => n(0) - n(1),
            Self::Multiply => n(0) * n(1),
            Self::Divide => n(0) / n(1),
            Self::Negate => -n(0),
            Self::Less => n(0).less(n(1)),
            Self::AtMost => n(0).at_most(n(1)),
            Self::Greater => n(0).greater(n(1)),
            Self::AtLeast => n(0).at_least(n(1)),
            Self::Equal => n(0).equal(n(1)),
            Self::Unequal => !n(0).equal(n(1)),
            Self::And => t(0) & t(1),
            Self::Or => t(0) | t(1),
            Self::Not => !t(0),
            Self::Min => n(0).min(n(1)),
            Self::Max => n(0).max(n(1)),
            Self::Abs => n(0).abs(),
            Self::Sqrt => n(0).sqrt(),
            Self::Floor => n(0).floor(),
            Self::Clamp => n(0).max(n(1)).min(n(2)),
            Self::Select => t(0).select(n(1), n(2)),
            Self::Remainder => math::remainder(n(0), n(1)),
            Self::Round => math::round(n(0)),
            Self::Int => n(0)
                .less(0.0)
                .select(-(-n(0)).floor(), n(0).floor())
                .convert(Element::I32),
            Self::Pow => math::pow(e, n(0), n(1)),
            Self::Exp => math::exp(e, n(0)),
            Self::Log => math::log(e, n(0)),
            Self::Log2 => math::log2(e, n(0)),
            Self::Sin => math::sine(e, n(0), 0.0),
            Self::Cos => math::sine(e, n(0), 1.0),
            Self::Atan2 => math::atan2(e, n(0), n(1)),
            Self::Tanh => math::tanh(e, n(0)),
        }
    }
}

pub(crate) fn number(value: Value<'_>) -> Value<'_> {
    if value.ty() == Type::Bool {
        value.select(1.0, 0.0)
    } else {
        value.to_float()
    }
}

fn truth(value: Value<'_>) -> Value<'_> {
    if value.ty() == Type::Bool {
        value
    } else {
        !number(value).equal(0.0)
    }
}

impl Formula {
    /// Its value as F32. `leaf` gives the value of the leaf at a position.
    pub fn value<'e>(&self, e: &'e Emit, leaf: impl Fn(usize) -> Value<'e>) -> Value<'e> {
        number(self.values(e, leaf).pop().expect("a formula has a value"))
    }

    /// The value of each step, and then any of the whole. One that comes straight from `int` is an integer, and one
    /// from a comparison a truth value.
    pub fn values<'e>(&self, e: &'e Emit, leaf: impl Fn(usize) -> Value<'e>) -> Vec<Value<'e>> {
        let mut stack = Vec::new();
        for &term in &self.terms {
            let value = match term {
                Term::Constant(value) => e.constant(value),
                Term::Leaf(position) => leaf(position),
                // Each step leaves its result at the bottom of the stack.
                Term::Step(position) => stack[position],
                Term::Apply(operation) => {
                    operation.apply(e, &stack.split_off(stack.len() - operation.arity()))
                }
            };
            stack.push(value);
        }
        stack
    }

    /// A mistake at byte `start` of the formula.
    pub fn mistake(&self, start: usize, message: impl Display) -> Mistake {
        let (before, after) = self.text.split_at(start);
        let ahead: String = after.chars().take(16).map(printable).collect();
        let place = match ahead.as_str() {
            "" => "at the end of the formula".to_owned(),
            _ => format!(
                "at character {} of the formula, `{ahead}`",
                before.chars().count() + 1
            ),
        };
        // An escape is longer in the file than in the text, so after one only the start is known.
        let shift = if before.contains(['"', '\\']) {
            0
        } else {
            1 + start as u32
        };
        Problem::syntax(format_args!("{place}: {message}")).at(self.at.map(|at| at + shift))
    }
}

impl Field for Formula {
    type Plain = Self;
    const TYPE: FieldType = FieldType::new(FieldKind::Text, "a formula in double quotes");

    fn read(tree: &Tree, scope: &Scope) -> Read<Self> {
        Self::parse(tree, scope, false)
    }
}

impl Field for Assignments {
    type Plain = Formula;
    const TYPE: FieldType = Formula::TYPE;

    fn read(tree: &Tree, scope: &Scope) -> Read<Formula> {
        Formula::parse(tree, scope, true)
    }
}

impl Formula {
    fn parse(tree: &Tree, scope: &Scope, only_steps: bool) -> Read<Self> {
        let Kind::Text(text) = &tree.kind else {
            return scope.refuse(tree, Self::TYPE.name);
        };
        within(
            "the formula's length",
            text.len(),
            ("formula_bytes", scope.limits.formula_bytes),
        )
        .map_err(|problem| problem.at(tree.at))?;
        let mut formula = Self {
            text: text.clone(),
            at: tree.at,
            terms: Vec::new(),
            leaves: Vec::new(),
            steps: Vec::new(),
        };
        parser::parse(text, scope, only_steps, &mut formula)?;
        Ok(formula)
    }
}

impl Written for Formula {
    type Given = String;

    fn tree(text: String) -> Tree {
        Tree::text(text)
    }
}
