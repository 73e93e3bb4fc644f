//! What the value of a field may refer to: parameters, and the results of earlier nodes.

use std::{collections::BTreeMap, fmt::Display};

use super::Read;
use crate::{
    Limits, Number, ParamValue, Problem,
    emit::{Data, Results},
    error::Mistake,
    names::Names,
    schema::FieldType,
    syntax::{Kind, Tree},
};

/// What the value of a field may refer to.
#[derive(Clone, Copy)]
pub(crate) struct Scope<'a> {
    /// The field being read, for messages.
    pub field: &'static str,
    pub limits: &'a Limits,
    pub params: &'a BTreeMap<&'a str, &'a ParamValue>,
    pub names: &'a Names,
    /// Whether the node has a [feedback](crate::Node::feedback).
    pub closes_cycle: bool,
    /// The results of each input and node that has any so far.
    pub results: &'a [Option<Results>],
    /// Whether each of them only serves a branch that is not taken. It may be empty.
    pub skipped: &'a [bool],
}

impl Scope<'_> {
    /// Runs `read` where there are no parameters and no nodes.
    pub fn empty<T>(field: &'static str, read: impl FnOnce(&Scope) -> T) -> T {
        let (limits, params, names) = &Default::default();
        read(&Scope {
            field,
            limits,
            params,
            names,
            closes_cycle: false,
            results: &[],
            skipped: &[],
        })
    }

    /// Fails because `tree` is given where `wanted` is needed.
    pub fn refuse<T>(&self, tree: &Tree, wanted: impl Display) -> Read<T> {
        Err(Some(self.refusal(tree, wanted)))
    }

    fn refusal(&self, tree: &Tree, wanted: impl Display) -> Mistake {
        let found = match self.param_in(tree) {
            Ok(Some(value)) => format!("{value} (from {tree})"),
            _ => tree.to_string(),
        };
        Problem::wrong(format_args!("`{}`", self.field), found, wanted).at(tree.at)
    }

    fn param_value(&self, name: &str) -> Result<&ParamValue, Problem> {
        let unknown = || Problem::unknown("parameter", name, self.params.keys().copied());
        self.params.get(name).copied().ok_or_else(unknown)
    }

    /// A parameter that must be a plain number.
    pub fn param(&self, name: &str) -> Result<Number, Problem> {
        let value = self.param_value(name)?;
        let is_list = || Problem::wrong(format_args!("the parameter `{name}`"), value, "a number");
        value.as_number().ok_or_else(is_list)
    }

    /// The value of the parameter, if `tree` is a `"$name"`. An unknown name is a mistake.
    pub fn param_in(&self, tree: &Tree) -> Read<Option<&ParamValue>> {
        let name = tree.as_text().and_then(|text| text.strip_prefix('$'));
        let value = name.map(|name| self.param_value(name));
        (value.transpose()).map_err(|problem| Some(problem.at(tree.at)))
    }

    /// A number or a parameter that `accept` takes.
    pub fn number<T>(
        &self,
        tree: &Tree,
        wanted: &str,
        accept: impl FnOnce(Number) -> Option<T>,
    ) -> Read<T> {
        let number = match (&tree.kind, self.param_in(tree)?) {
            (Kind::Number(number), _) => Some(*number),
            (_, Some(value)) => value.as_number(),
            (Kind::Text(_), _) => {
                return self.refuse(tree, format_args!("{wanted}, or a parameter as \"$name\""));
            }
            _ => return self.refuse(tree, wanted),
        };
        number
            .and_then(accept)
            .map_or_else(|| self.refuse(tree, wanted), Ok)
    }

    /// The result that `tree` names.
    pub fn data(&self, tree: &Tree) -> Read<&Data> {
        let (results, port) = self.results_of(tree)?;
        results
            .port(port)
            .map_err(|problem| Some(problem.at(tree.at)))
    }

    /// All results of the input or node that `tree` names, and the port that it names.
    pub fn results_of<'t>(&self, tree: &'t Tree) -> Read<(&Results, Option<&'t str>)> {
        let Kind::Text(name) = &tree.kind else {
            return self.refuse(tree, "the name of an input or a node, in double quotes");
        };
        // `Order` has reported an unknown name.
        let (entry, port) = self.names.resolve(name).ok_or(None)?;
        Ok((self.results[entry].as_ref().ok_or(None)?, port))
    }

    /// Which variant of a choice `tree` is, and the values in its brackets.
    pub fn variant<'t, const N: usize>(
        &self,
        tree: &'t Tree,
        ty: FieldType,
    ) -> Read<(usize, [Option<&'t Tree>; N])> {
        Ok(ty.variant(tree, self.field, |wanted| self.refusal(tree, wanted))?)
    }
}
