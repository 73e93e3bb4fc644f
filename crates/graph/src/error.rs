//! Problems with their places, and how they print.

use std::fmt;

use crate::{
    Problem,
    wording::{printable, shortened},
};

/// After so many faults, more of them help nobody.
const MOST_FAULTS: usize = 50;

/// Everything that is wrong with a graph, or with the data that it was given.
#[derive(Clone, Debug, PartialEq)]
pub struct GraphError {
    faults: Vec<GraphFault>,
}

impl GraphError {
    /// The faults, in the order of the file. There is at least one, and the search stops at 50.
    pub fn faults(&self) -> &[GraphFault] {
        &self.faults
    }
}

impl fmt::Display for GraphError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (index, fault) in self.faults.iter().enumerate() {
            write!(f, "{}{fault}", if index == 0 { "" } else { "\n" })?;
        }
        if self.faults.len() == MOST_FAULTS {
            write!(f, "\nstopped after {MOST_FAULTS} errors")?;
        }
        Ok(())
    }
}

impl std::error::Error for GraphError {}

#[doc(hidden)]
impl From<Problem> for GraphError {
    fn from(problem: Problem) -> Self {
        Mistake::from(problem).alone(&Source::default())
    }
}

/// One problem, and where it is.
#[derive(Clone, Debug, PartialEq)]
pub struct GraphFault {
    problem: Problem,
    /// `node` or `input`, and its name.
    owner: Option<(&'static str, String)>,
    file: Option<String>,
    excerpt: Option<Excerpt>,
}

impl GraphFault {
    /// What is wrong.
    #[doc(hidden)]
    pub fn problem(&self) -> &Problem {
        &self.problem
    }

    /// What is wrong and what would work, without the place.
    pub fn message(&self) -> String {
        self.problem.to_string()
    }

    /// The name of the node or input at fault.
    pub fn node(&self) -> Option<&str> {
        self.owner.as_ref().map(|(_, name)| name.as_str())
    }

    /// The line in the file, from 1.
    pub fn line(&self) -> Option<usize> {
        self.excerpt.as_ref().map(|excerpt| excerpt.line)
    }

    /// The character in that line, from 1.
    pub fn column(&self) -> Option<usize> {
        self.excerpt.as_ref().map(|excerpt| excerpt.column)
    }
}

impl fmt::Display for GraphFault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (&self.file, &self.excerpt) {
            (Some(file), Some(at)) => write!(f, "{file}:{}:{}: ", at.line, at.column)?,
            (None, Some(at)) => write!(f, "line {}, column {}: ", at.line, at.column)?,
            (Some(file), None) => write!(f, "{file}: ")?,
            (None, None) => {}
        }
        if let Some((what, name)) = &self.owner {
            write!(f, "{what} `{}`: ", shortened(name))?;
        }
        write!(f, "{}", self.problem)?;
        match &self.excerpt {
            Some(Excerpt { text, caret, .. }) if !text.is_empty() => {
                write!(f, "\n    {text}\n    {:caret$}^", "")
            }
            _ => Ok(()),
        }
    }
}

/// The part of a line around a fault.
#[derive(Clone, Debug, PartialEq)]
struct Excerpt {
    line: usize,
    column: usize,
    text: String,
    caret: usize,
}

impl Excerpt {
    fn around(text: &str, offset: usize) -> Option<Self> {
        let (before, after) = text.split_at_checked(offset)?;
        let start = before.rsplit('\n').next()?;
        let shown: Vec<char> = start.trim_start().chars().rev().take(100).collect();
        let rest = after.lines().next().unwrap_or("").chars().take(80);
        let letters = shown.iter().rev().copied().chain(rest);
        Some(Self {
            line: before.matches('\n').count() + 1,
            column: start.chars().count() + 1,
            text: letters
                .map(printable)
                .collect::<String>()
                .trim_end()
                .to_owned(),
            caret: shown.len(),
        })
    }
}

/// A byte offset in a [`Source`]. What was built in code has none.
pub(crate) type Offset = Option<u32>;

/// The text that a tree was read from.
#[derive(Debug, Default)]
pub(crate) struct Source {
    pub path: Option<String>,
    pub text: String,
}

/// A problem at an offset of some text. Whoever knows the text and the node makes it a [`GraphFault`].
#[derive(Clone, Debug)]
pub(crate) struct Mistake {
    pub problem: Problem,
    pub at: Offset,
}

impl From<Problem> for Mistake {
    fn from(problem: Problem) -> Self {
        problem.at(None)
    }
}

impl Problem {
    pub(crate) fn at(self, at: Offset) -> Mistake {
        Mistake { problem: self, at }
    }
}

impl Mistake {
    pub fn alone(self, source: &Source) -> GraphError {
        let mut faults = Faults::default();
        faults.push(self, source, None);
        GraphError { faults: faults.0 }
    }
}

/// The faults found so far.
#[derive(Clone, Debug, Default)]
pub(crate) struct Faults(Vec<GraphFault>);

impl Faults {
    pub fn push(&mut self, mistake: Mistake, source: &Source, owner: Option<(&'static str, &str)>) {
        if !self.is_full() {
            self.0.push(GraphFault {
                problem: mistake.problem,
                owner: owner.map(|(what, name)| (what, name.to_owned())),
                file: source.path.clone(),
                excerpt: mistake
                    .at
                    .and_then(|at| Excerpt::around(&source.text, at as usize)),
            });
        }
    }

    pub fn extend(&mut self, other: &Self) {
        let room = MOST_FAULTS - self.0.len();
        self.0.extend(other.0.iter().take(room).cloned());
    }

    pub fn take_from(&mut self, error: GraphError) {
        self.extend(&Self(error.faults));
    }

    pub fn is_full(&self) -> bool {
        self.0.len() == MOST_FAULTS
    }

    pub fn finish(mut self) -> Result<(), GraphError> {
        if self.0.is_empty() {
            return Ok(());
        }
        self.0.sort_by_key(|fault| (fault.line(), fault.column()));
        Err(GraphError { faults: self.0 })
    }
}
