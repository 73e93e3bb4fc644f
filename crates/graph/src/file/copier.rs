//! Rewrites the names and parameters in the nodes of a used file.

use std::collections::{BTreeMap, HashMap};

use crate::{
    Node, ParamValue, Problem,
    error::Offset,
    schema::FieldKind,
    syntax::{Kind, Tree, is_word_letter},
    wording::shortened,
};

/// Makes the nodes of a used file fit for the file that uses it.
pub(super) struct Copier<'a> {
    pub prefix: String,
    /// What its parameters are, unless the `Use` gives them.
    pub defaults: HashMap<&'a str, Tree>,
    pub given: BTreeMap<&'a str, &'a Tree>,
    /// The place, in the using file, of the last given value that was put into a node. Errors point there.
    pub given_at: Option<Offset>,
}

type Charge<'a> = dyn FnMut(usize) -> Result<(), Problem> + 'a;

impl Copier<'_> {
    pub fn name(&self, inner: &str) -> String {
        format!("{}{inner}", self.prefix)
    }

    fn value(&mut self, param: &str) -> Option<&Tree> {
        let given = self.given.get(param).copied();
        self.given_at = given.map(|value| value.at).or(self.given_at);
        given.or(self.defaults.get(param))
    }

    pub fn adapt(&mut self, node: &mut Node, charge: &mut Charge<'_>) -> Result<(), Problem> {
        for (field, tree) in node.operator.fields.iter().zip(&mut node.fields) {
            match (field.ty.kind, tree) {
                (
                    FieldKind::Text,
                    Some(Tree {
                        kind: Kind::Text(formula),
                        ..
                    }),
                ) => *formula = self.formula(formula, charge)?,
                (kind, Some(tree)) => self.rewrite(tree, kind.names_nodes(), charge)?,
                (_, None) => {}
            }
        }
        Ok(())
    }

    /// Any text in a field is a parameter, or else a name.
    fn rewrite(
        &mut self,
        tree: &mut Tree,
        only_names: bool,
        charge: &mut Charge<'_>,
    ) -> Result<(), Problem> {
        match &mut tree.kind {
            Kind::Text(text) => {
                let param = text.strip_prefix('$').filter(|_| !only_names);
                tree.kind = match param.and_then(|name| self.value(name)) {
                    Some(value) => {
                        charge(value.to_string().len()).map(|()| value.placed_at(tree.at).kind)?
                    }
                    None => charge(self.prefix.len()).map(|()| Kind::Text(self.name(text)))?,
                };
                Ok(())
            }
            Kind::List(items) => items
                .iter_mut()
                .try_for_each(|item| self.rewrite(item, only_names, charge)),
            Kind::Map(entries) | Kind::Record(_, entries) => entries
                .iter_mut()
                .try_for_each(|entry| self.rewrite(&mut entry.value, only_names, charge)),
            Kind::Number(_) => Ok(()),
        }
    }

    fn formula(&mut self, text: &str, charge: &mut Charge<'_>) -> Result<String, Problem> {
        let is_word = |name: &str| name.chars().all(is_word_letter);
        let mut parts = text.split('$');
        let mut rewritten = parts.next().unwrap_or_default().to_owned();
        for part in parts.map(str::trim_start) {
            let end = part.find(|letter| !is_word_letter(letter));
            let (name, rest) = part.split_at(end.unwrap_or(part.len()));
            let value = self
                .value(name)
                .expect("the check of the used file has found it");
            let spelled = match (
                &value.kind,
                ParamValue::of(value).and_then(|it| it.as_number()),
            ) {
                (Kind::Text(outer), _) if outer.strip_prefix('$').is_some_and(is_word) => {
                    outer.clone()
                }
                (_, Some(number)) if number.to_f64().is_finite() => number.to_string(),
                (_, Some(number)) => format!(
                    "({} / 0)",
                    if number.to_f64().is_nan() {
                        0.0
                    } else {
                        number.to_f64().signum()
                    }
                ),
                _ => {
                    let place = format!(
                        "the parameter `{}`, which a formula reads,",
                        shortened(name)
                    );
                    return Err(Problem::wrong(
                        place,
                        value,
                        "a number, or a parameter as \"$name\" with only letters, digits and `_` in its name",
                    ));
                }
            };
            charge(spelled.len())?;
            rewritten.extend([&spelled, rest]);
        }
        Ok(rewritten)
    }
}
