//! The text of a formula to its terms.

use std::fmt::Display;

use super::{Formula, Leaf, Operation, Term};
use crate::{Problem, error::Mistake, field::Scope, limits::within, syntax::is_word_letter};

type Parse<T = ()> = Result<T, Mistake>;

/// The infix operators, from the loosest to the tightest. A longer sign comes before its prefix.
const LEVELS: [&[(&str, Operation)]; 5] = {
    use Operation::*;
    [
        &[("||", Or)],
        &[("&&", And)],
        &[
            ("<=", AtMost),
            (">=", AtLeast),
            ("==", Equal),
            ("!=", Unequal),
            ("<", Less),
            (">", Greater),
        ],
        &[("+", Add), ("-", Subtract)],
        &[("*", Multiply), ("/", Divide), ("%", Remainder)],
    ]
};
const COMPARISONS: usize = 2;

const FUNCTIONS: [(&str, Operation); 17] = [
    ("min", Operation::Min),
    ("max", Operation::Max),
    ("abs", Operation::Abs),
    ("sqrt", Operation::Sqrt),
    ("floor", Operation::Floor),
    ("clamp", Operation::Clamp),
    ("select", Operation::Select),
    ("round", Operation::Round),
    ("int", Operation::Int),
    ("pow", Operation::Pow),
    ("exp", Operation::Exp),
    ("log", Operation::Log),
    ("log2", Operation::Log2),
    ("sin", Operation::Sin),
    ("cos", Operation::Cos),
    ("atan2", Operation::Atan2),
    ("tanh", Operation::Tanh),
];

pub(super) fn parse(text: &str, scope: &Scope, only_steps: bool, formula: &mut Formula) -> Parse {
    let mut parser = Parser {
        rest: text.trim_start(),
        scope,
        formula,
        depth: 0,
        only_steps,
    };
    while parser.step()? {}
    if only_steps {
        return match parser.rest.is_empty() && !parser.formula.steps.is_empty() {
            true => Ok(()),
            false => {
                Err(parser.fail("expected a column and its formula, as in `area = width * height`"))
            }
        };
    }
    parser.infix(0)?;
    parser.eat(";");
    if parser.rest.is_empty() {
        Ok(())
    } else {
        Err(parser.unexpected("an operator"))
    }
}

struct Parser<'a> {
    /// What is left, from its first letter that is not blank.
    rest: &'a str,
    scope: &'a Scope<'a>,
    formula: &'a mut Formula,
    depth: usize,
    /// Whether the formula ends with a step, and not with a value of its own.
    only_steps: bool,
}

impl<'a> Parser<'a> {
    fn here(&self) -> usize {
        self.formula.text.len() - self.rest.len()
    }

    fn fail(&self, message: impl Display) -> Mistake {
        self.formula.mistake(self.here(), message)
    }

    fn unexpected(&self, wanted: &str) -> Mistake {
        match self.rest.as_bytes() {
            [b'^' | b'*', ..] => self.fail("a power is `pow(a, b)`"),
            [b'=', ..] => self.fail("a test for equality is `==`"),
            [b'&' | b'|', ..] => self.fail("conditions are joined by `&&` or `||`"),
            [b'?', ..] => self.fail("write `select(condition, yes, no)`"),
            [b',', b'0'..=b'9', ..] => {
                self.fail("this looks like a decimal comma; write a point, as in 0.5")
            }
            _ if self.rest.starts_with(['−', '–']) => {
                self.fail("this is a typographic dash; use the plain minus sign -")
            }
            _ => self.fail(format_args!("expected {wanted}")),
        }
    }

    fn advance(&mut self, bytes: usize) -> &'a str {
        let (taken, rest) = self.rest.split_at(bytes);
        self.rest = rest.trim_start();
        taken
    }

    fn eat(&mut self, sign: &str) -> bool {
        self.rest.starts_with(sign) && !self.advance(sign.len()).is_empty()
    }

    fn expect(&mut self, sign: &str) -> Parse {
        if self.eat(sign) {
            Ok(())
        } else {
            Err(self.unexpected(&format!("`{sign}`")))
        }
    }

    fn word(&mut self) -> &'a str {
        let end = self.rest.find(|letter| !is_word_letter(letter));
        self.advance(end.unwrap_or(self.rest.len()))
    }

    fn apply(&mut self, operation: Operation) {
        self.formula.terms.push(Term::Apply(operation));
    }

    fn leaf(&mut self, leaf: Leaf) {
        self.formula
            .terms
            .push(Term::Leaf(self.formula.leaves.len()));
        self.formula.leaves.push(leaf);
    }

    /// Reads `name = formula;`, if that comes next.
    fn step(&mut self) -> Parse<bool> {
        let (before, name) = (self.rest, self.word());
        let is_name = name.starts_with(|letter: char| !letter.is_ascii_digit());
        // With no `;`, it is more likely a test for equality.
        if !is_name
            || self.rest.starts_with("==")
            || !(self.only_steps || self.rest.contains(';'))
            || !self.eat("=")
        {
            self.rest = before;
            return Ok(false);
        }
        self.infix(0)?;
        self.formula.steps.push(name.to_owned());
        if !(self.only_steps && self.rest.is_empty()) {
            self.expect(";")?;
        }
        Ok(true)
    }

    fn infix(&mut self, level: usize) -> Parse {
        let Some(signs) = LEVELS.get(level) else {
            return self.prefixed();
        };
        self.infix(level + 1)?;
        let mut chained = false;
        while let Some(&(sign, operation)) =
            signs.iter().find(|(sign, _)| self.rest.starts_with(sign))
        {
            if chained && level == COMPARISONS {
                return Err(self.fail("comparisons do not chain; join two with `&&`"));
            }
            self.advance(sign.len());
            self.infix(level + 1)?;
            self.apply(operation);
            chained = true;
        }
        Ok(())
    }

    fn prefixed(&mut self) -> Parse {
        let mut prefixes = Vec::new();
        loop {
            if self.eat("-") {
                prefixes.push(Operation::Negate);
            } else if self.eat("!") {
                prefixes.push(Operation::Not);
            } else if !self.eat("+") {
                break;
            }
        }
        self.depth += 1;
        within(
            "the depth of brackets",
            self.depth - 1,
            ("nesting", self.scope.limits.depth()),
        )
        .map_err(|problem| self.fail(problem))?;
        self.operand()?;
        self.depth -= 1;
        prefixes
            .into_iter()
            .rev()
            .for_each(|operation| self.apply(operation));
        Ok(())
    }

    fn operand(&mut self) -> Parse {
        if self.eat("(") {
            self.infix(0)?;
            return self.expect(")");
        }
        if self
            .rest
            .starts_with(|letter: char| letter.is_ascii_digit() || letter == '.')
        {
            let value = self.number()?;
            self.formula.terms.push(Term::Constant(value as f32));
        } else if self.rest.starts_with('$') {
            let value = self.param()?;
            self.leaf(Leaf::Param(value));
        } else {
            let (start, name) = (self.here(), self.word());
            if name.is_empty() {
                return Err(self.unexpected("a number, a name or `(`"));
            }
            if self.eat("(") {
                return self.call(name, start);
            }
            if let Some(step) = self.formula.steps.iter().rposition(|step| step == name) {
                if self.rest.starts_with('[') {
                    return Err(self
                        .fail("only an input takes an offset; make this step a node of its own"));
                }
                self.formula.terms.push(Term::Step(step));
                return Ok(());
            }
            let offset = self.eat("[").then(|| self.offsets()).transpose()?;
            self.leaf(Leaf::Name {
                name: name.to_owned(),
                offset,
                start,
            });
        }
        Ok(())
    }

    fn number(&mut self) -> Parse<f64> {
        let bytes = self.rest.as_bytes();
        let is_part = |&at: &usize| match bytes[at] {
            b'+' | b'-' => at > 0 && bytes[at - 1].eq_ignore_ascii_case(&b'e'),
            byte => byte.is_ascii_digit() || b".eE".contains(&byte),
        };
        let len = (0..bytes.len()).take_while(is_part).count();
        let value = self.rest[..len]
            .parse()
            .map_err(|_| self.fail("expected a number"))?;
        self.advance(len);
        Ok(value)
    }

    fn param(&mut self) -> Parse<f64> {
        let start = self.here();
        self.advance(1);
        let value = self.scope.param(self.word()).map(|value| value.to_f64());
        value.map_err(|problem| self.formula.mistake(start, problem))
    }

    fn call(&mut self, name: &str, start: usize) -> Parse {
        let found = FUNCTIONS
            .iter()
            .find(|(known, _)| known.eq_ignore_ascii_case(name));
        let Some(&(name, operation)) = found else {
            let problem = Problem::unknown("function", name, FUNCTIONS.map(|(name, _)| name));
            return Err(self.formula.mistake(start, problem));
        };
        let (takes_more, mut given) = (matches!(operation, Operation::Min | Operation::Max), 0);
        while given == 0 || self.eat(",") {
            self.infix(0)?;
            given += 1;
            if takes_more && given > 1 {
                self.apply(operation);
            }
        }
        self.expect(")")?;
        let wanted = operation.arity();
        if given < wanted || (given > wanted && !takes_more) {
            let values = if wanted == 1 { "value" } else { "values" };
            let message = format_args!("`{name}` takes {wanted} {values}, but has {given}");
            return Err(self.formula.mistake(start, message));
        }
        if !takes_more {
            self.apply(operation);
        }
        Ok(())
    }

    fn offsets(&mut self) -> Parse<[i32; 2]> {
        let dx = self.offset()?;
        self.expect(",")?;
        let dy = self.offset()?;
        self.expect("]").map(|()| [dx, dy])
    }

    fn offset(&mut self) -> Parse<i32> {
        let start = self.here();
        self.eat("+");
        // A used file's `-$reach` may become `--2`.
        let mut sign = 1.0;
        while self.eat("-") {
            sign = -sign;
        }
        let value = if self.rest.starts_with('$') {
            Ok(self.param()?)
        } else {
            self.number()
        };
        let Some(value) = value.ok().filter(|value| value.fract() == 0.0) else {
            return Err(self
                .formula
                .mistake(start, "an offset is a whole number, as in `a[-1, 0]`"));
        };
        let side = (2.0 * value.abs() + 1.0) as usize;
        self.scope
            .limits
            .require_window(side)
            .map_err(|problem| self.formula.mistake(start, problem))?;
        Ok((sign * value) as i32)
    }
}
