//! Reads the fields of one node, for its operator to lower.

use once_cell::race::OnceBox;

use super::{Field, Read, Scope};
use crate::{
    Limits, Problem,
    emit::Results,
    error::{Mistake, Offset},
    schema,
    syntax::{self, Tree},
};

/// The default of a field. It is parsed when it is first needed.
pub(crate) struct DefaultValue {
    text: &'static str,
    /// Unlike a `OnceLock`, it cannot stay locked in a forked child.
    parsed: OnceBox<Tree>,
}

impl DefaultValue {
    pub const fn new(text: &'static str) -> Self {
        Self {
            text,
            parsed: OnceBox::new(),
        }
    }

    fn tree(&self) -> &Tree {
        self.parsed.get_or_init(|| {
            let tree = syntax::read(self.text, &Limits::default()).expect("defaults are valid RON");
            Box::new(Tree { at: None, ..tree })
        })
    }
}

/// Hands out the fields of a node in their declared order, and keeps the mistakes.
pub(crate) struct FieldReader<'a> {
    scope: Scope<'a>,
    declared: &'static [schema::Field],
    /// What the node was given for each of them.
    given: &'a [Option<Tree>],
    position: usize,
    pub mistakes: Vec<Mistake>,
}

impl<'a> FieldReader<'a> {
    pub fn new(
        declared: &'static [schema::Field],
        given: &'a [Option<Tree>],
        scope: Scope<'a>,
    ) -> Self {
        Self {
            scope,
            declared,
            given,
            position: 0,
            mistakes: Vec::new(),
        }
    }

    /// A required field. Whoever made the node has reported it if it is missing.
    pub fn next<F: Field>(&mut self) -> Option<F::Plain> {
        self.next_if_given::<F>()?
    }

    pub fn next_or<F: Field>(&mut self, default: &DefaultValue) -> Option<F::Plain> {
        self.next_if_given::<F>()?
            .or_else(|| self.keep(F::read(default.tree(), &self.scope)))
    }

    /// It is `None` after a mistake, and `Some(None)` if the field is left out.
    pub fn next_if_given<F: Field>(&mut self) -> Option<Option<F::Plain>> {
        self.scope.field = self.declared[self.position].name;
        let given = &self.given[self.position];
        self.position += 1;
        let read = given.as_ref().map(|tree| F::read(tree, &self.scope));
        self.keep(read.transpose())
    }

    pub fn finish(&mut self, lowered: Result<Results, Mistake>) -> Option<Results> {
        let lowered = lowered.map_err(|mistake| {
            let at = mistake.at.or_else(|| self.place_of(&mistake.problem));
            Some(mistake.problem.at(at))
        });
        self.keep(lowered)
    }

    /// Where the value stands that `lower` has refused by the name of its field.
    fn place_of(&self, problem: &Problem) -> Offset {
        let Problem::WrongValue { place, .. } = problem else {
            return None;
        };
        let mut names = self.declared.iter().map(|field| field.name);
        let position = names.position(|name| name == place.trim_matches('`'))?;
        self.given[position].as_ref()?.at
    }

    fn keep<T>(&mut self, read: Read<T>) -> Option<T> {
        read.map_err(|mistake| self.mistakes.extend(mistake)).ok()
    }
}
