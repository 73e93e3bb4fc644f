//! Reads the fields of one node, with parameters and earlier results at hand.

use std::{
    borrow::Borrow,
    collections::{BTreeMap, BTreeSet},
    fmt::Display,
};

use once_cell::race::OnceBox;

use super::{Field, Read};
use crate::{
    Limits, Node, Number, ParamValue, Problem,
    catalogue::{self, FieldType},
    error::Mistake,
    lower::{Data, Results},
    order::Order,
    syntax::{self, Entry, Kind, Tree, same_word},
};

/// No record has so many fields, so the rest would only be more mistakes.
const MOST_ENTRIES: usize = 100;

/// What the value of a field may refer to.
#[derive(Clone, Copy)]
pub(crate) struct Scope<'a> {
    /// The field being read, for messages.
    pub field: &'static str,
    pub limits: &'a Limits,
    pub params: &'a BTreeMap<&'a str, &'a ParamValue>,
    pub order: &'a Order,
    /// Whether the node has a [`Node::feedback`].
    pub closes_cycle: bool,
    /// The results of each input and node that has any so far.
    pub results: &'a [Option<Results>],
    /// Whether each of them only serves a branch that is not taken. It may be empty.
    pub skipped: &'a [bool],
}

impl Scope<'_> {
    /// Runs `read` where there are no parameters and no nodes.
    pub fn empty<T>(field: &'static str, read: impl FnOnce(&Scope) -> T) -> T {
        let (limits, params, order) = &Default::default();
        read(&Scope {
            field,
            limits,
            params,
            order,
            closes_cycle: false,
            results: &[],
            skipped: &[],
        })
    }

    /// The mistake of giving `tree` where `wanted` is needed.
    pub fn refuse<T>(&self, tree: &Tree, wanted: impl Display) -> Read<T> {
        let found = match self.param_in(tree) {
            Ok(Some(value)) => format!("{value} (from {tree})"),
            _ => tree.to_string(),
        };
        let place = format_args!("`{}`", self.field);
        Err(Some(Problem::wrong(place, found, wanted).at(tree.at)))
    }

    fn param_name<'t>(&self, tree: &'t Tree) -> Option<&'t str> {
        match &tree.kind {
            Kind::Text(text) => text.strip_prefix('$'),
            _ => None,
        }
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
        let value = self.param_name(tree).map(|name| self.param_value(name));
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
        let (entry, port) = self.order.resolve(name).ok_or(None)?;
        Ok((self.results[entry].as_ref().ok_or(None)?, port))
    }

    /// Which variant of a choice `tree` is, and the values in its brackets.
    pub fn variant<'t, const N: usize>(
        &self,
        tree: &'t Tree,
        ty: FieldType,
    ) -> Read<(usize, [Option<&'t Tree>; N])> {
        let (name, entries) = match (&tree.kind, tree.as_record()) {
            (_, Some(record)) if !record.0.is_empty() => record,
            (Kind::Text(_), _) => {
                return self.refuse(tree, format_args!("{}, with no quotes", ty.wanted()));
            }
            _ => return self.refuse(tree, ty.wanted()),
        };
        let names = ty.variants.iter().filter_map(|(form, _)| {
            form.get(..form.bytes().take_while(|&byte| byte != b'(').count())
        });
        let Some(index) = names.clone().position(|known| same_word(known, name)) else {
            return Err(Some(Problem::unknown(self.field, name, names).at(tree.at)));
        };
        let form = ty.variants[index].0;
        if entries.is_empty() && !form.ends_with(')') {
            return Ok((index, [None; N]));
        }
        let keys = form.split(['(', ',', ')', ' ']).skip(1);
        let keys: Vec<&str> = keys.filter(|key| !key.is_empty()).collect();
        if entries.len() > keys.len() && entries.iter().all(|entry| entry.key.is_empty()) {
            let comma = matches!(entries, [_, _]) && keys.len() == 1;
            let hint = if comma {
                ", with a decimal point and not a comma"
            } else {
                ""
            };
            return self.refuse(tree, format_args!("`{form}`{hint}"));
        }
        let mut mistakes = Vec::new();
        let values = arrange(entries, &keys, &mut mistakes);
        match mistakes.pop() {
            None if values.iter().all(Option::is_some) => Ok((
                index,
                std::array::from_fn(|n| Some(&(*values.get(n)?)?.value)),
            )),
            None => self.refuse(tree, format_args!("`{form}`")),
            mistake => Err(mistake),
        }
    }
}

/// The entry for each of `keys`. Those with no key come first, in the order of `keys`.
pub(crate) fn arrange<E: Borrow<Entry>>(
    entries: impl IntoIterator<Item = E>,
    keys: &[&str],
    mistakes: &mut Vec<Mistake>,
) -> Vec<Option<E>> {
    let mut slots: Vec<Option<E>> = keys.iter().map(|_| None).collect();
    let mut by_position = true;
    for (position, given) in entries.into_iter().enumerate().take(MOST_ENTRIES) {
        let Entry { key, at, .. } = given.borrow();
        by_position &= key.is_empty();
        let slot = match key.as_str() {
            "" if by_position && position < keys.len() => Ok(position),
            "" => Err(Problem::syntax(
                "this value needs the name of a field before it",
            )),
            key => (keys.iter().position(|known| same_word(known, key)))
                .ok_or_else(|| Problem::unknown("field", key, keys.iter().copied())),
        };
        match slot {
            Ok(slot) if slots[slot].is_some() => {
                mistakes.push(Problem::repeated("field", keys[slot]).at(*at));
            }
            Ok(slot) => slots[slot] = Some(given),
            Err(problem) => mistakes.push(problem.at(*at)),
        }
    }
    let is_given = |entry: &E| !matches!(entry.borrow().value.as_record(), Some(("None", [])));
    slots
        .into_iter()
        .map(|entry| entry.filter(is_given))
        .collect()
}

/// The value that an operator's default stands for. Each is parsed once.
fn default_tree(text: &'static str) -> &'static Tree {
    // Unlike a `OnceLock`, it cannot stay locked in a forked child.
    static PARSED: OnceBox<Vec<(&str, Tree)>> = OnceBox::new();
    let parsed = PARSED.get_or_init(|| {
        let fields = catalogue::operators()
            .iter()
            .flat_map(|operator| operator.fields);
        let texts: BTreeSet<_> = fields.filter_map(|field| field.default).collect();
        let parse = |text| {
            let tree = syntax::read(text, &Limits::default()).expect("defaults are valid RON");
            (text, Tree { at: None, ..tree })
        };
        Box::new(texts.into_iter().map(parse).collect())
    });
    let position = parsed.binary_search_by_key(&text, |&(text, _)| text);
    &parsed[position.expect("it is the default of an operator")].1
}

/// Hands out the fields of a node in their declared order, and keeps the mistakes.
pub(crate) struct FieldReader<'a> {
    scope: Scope<'a>,
    node: &'a Node,
    position: usize,
    pub mistakes: Vec<Mistake>,
}

impl<'a> FieldReader<'a> {
    pub fn new(node: &'a Node, scope: Scope<'a>) -> Self {
        Self {
            scope,
            node,
            position: 0,
            mistakes: Vec::new(),
        }
    }

    pub fn next<F: Field>(&mut self) -> Option<F::Plain> {
        let field = &self.node.operator.fields[self.position];
        // Whoever made the node has reported a required field that is missing.
        self.next_if_given::<F>()?
            .or_else(|| self.keep(F::read(default_tree(field.default?), &self.scope)))
    }

    pub fn next_if_given<F: Field>(&mut self) -> Option<Option<F::Plain>> {
        self.scope.field = self.node.operator.fields[self.position].name;
        let given = &self.node.fields[self.position];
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
    fn place_of(&self, problem: &Problem) -> syntax::Offset {
        let Problem::WrongValue { place, .. } = problem else {
            return None;
        };
        let mut given = self.node.operator.fields.iter().zip(&self.node.fields);
        given
            .find(|(field, _)| field.name == place.trim_matches('`'))?
            .1
            .as_ref()?
            .at
    }

    fn keep<T>(&mut self, read: Read<T>) -> Option<T> {
        read.map_err(|mistake| self.mistakes.extend(mistake)).ok()
    }
}
