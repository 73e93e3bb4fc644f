//! A node as its author wrote it.

use std::fmt;

use crate::{
    error::Offset,
    field::{Field, Size},
    form::{Form, Numbers},
    operator::{Family, Operator},
    schema::{self, FieldKind},
    syntax::{Kind, Tree},
};

/// One use of an operator. It prints, and parses, as it stands in a pipeline file.
#[derive(Clone)]
pub struct Node {
    pub(crate) operator: &'static Operator,
    /// What was given for each field of the operator.
    pub(crate) fields: Vec<Option<Tree>>,
}

impl Node {
    pub(crate) fn new(operator: &'static Operator) -> Self {
        Self {
            operator,
            fields: vec![None; operator.fields.len()],
        }
    }

    pub(crate) fn with(mut self, name: &str, value: Tree) -> Self {
        let position = self
            .operator
            .fields
            .iter()
            .position(|field| field.name == name);
        self.fields[position.expect("builders set declared fields")] = Some(value);
        self
    }

    /// The name of its operator.
    pub fn operator(&self) -> &'static str {
        self.operator.name
    }

    /// The inputs, nodes and ports that it reads, also those that only give it a size or a value.
    pub fn inputs(&self) -> impl Iterator<Item = &str> {
        self.references()
            .chain(self.value_references())
            .map(|(name, _)| name)
    }

    pub(crate) fn draws(&self) -> bool {
        self.operator.family == Family::Random
    }

    pub(crate) fn remembers(&self) -> bool {
        self.operator.family == Family::Time
    }

    pub(crate) fn is_choice(&self) -> bool {
        self.operator.name == "Choose"
    }

    /// The fields that it was given, in their declared order.
    pub(crate) fn given(&self) -> impl Iterator<Item = (&'static schema::Field, &Tree)> {
        let all = self.operator.fields.iter().zip(&self.fields);
        all.filter_map(|(field, tree)| Some((field, tree.as_ref()?)))
    }

    /// The name and the form of each field that it was given.
    pub(crate) fn forms(&self, number: Numbers) -> Vec<(&'static str, Form)> {
        self.given()
            .map(|(field, tree)| (field.name, Form::of(tree, Some(field.ty), number)))
            .collect()
    }

    /// What it was given for a field.
    pub(crate) fn field(&self, name: &str) -> Option<&Tree> {
        Some(self.given().find(|(field, _)| field.name == name)?.1)
    }

    /// The names of values in its numeric fields.
    ///
    /// They are apart from [`Node::references`] because an unknown one gets another error: it is probably a
    /// parameter that lacks its `$`.
    pub(crate) fn value_references(&self) -> impl Iterator<Item = (&str, Offset)> {
        let trees = (self.given()).filter_map(|(field, tree)| field.ty.takes_value.then_some(tree));
        // A matrix has its names two lists deep.
        let entries = |tree| {
            let items = Tree::items(tree);
            let itself = items.is_none().then_some(tree);
            items.into_iter().flatten().chain(itself)
        };
        let trees = trees.flat_map(entries).flat_map(entries);
        trees.filter_map(|tree| Some((tree.as_value_name()?, tree.at)))
    }

    /// The `input` of a `Previous` that has a `first`. It is read only in the next run, so it may depend on this node.
    pub(crate) fn feedback(&self) -> Option<(&str, Offset)> {
        reference(self.field("first").and(self.fields[0].as_ref())?)
    }

    /// All that must be lowered before it. The feedback is skipped by position, since `first` may have the same name.
    pub(crate) fn prerequisites(&self) -> impl Iterator<Item = (&str, Offset)> {
        let references = self
            .references()
            .skip(usize::from(self.feedback().is_some()));
        references.chain(self.value_references())
    }

    /// The names in the fields that must name a result, and the model of a size `Like`.
    pub(crate) fn references(&self) -> impl Iterator<Item = (&str, Offset)> {
        let sizes = self.given().filter(|(field, _)| field.ty == Size::TYPE);
        let models = sizes.filter_map(|(_, size)| reference(Size::model(size)?));
        self.data_references().chain(models)
    }

    /// The references whose pixels or items it reads.
    pub(crate) fn data_references(&self) -> impl Iterator<Item = (&str, Offset)> {
        let names = self
            .given()
            .flat_map(|(field, tree)| match (field.ty.kind, &tree.kind) {
                (FieldKind::Input, _) => vec![tree],
                (FieldKind::Inputs, _) => tree.items().unwrap_or_default(),
                (FieldKind::NamedInputs, Kind::Map(entries)) => {
                    entries.iter().map(|entry| &entry.value).collect()
                }
                _ => Vec::new(),
            });
        names.filter_map(reference)
    }
}

fn reference(tree: &Tree) -> Option<(&str, Offset)> {
    Some((tree.as_text()?, tree.at))
}

/// Nodes are equal however their values are spelled.
impl PartialEq for Node {
    fn eq(&self, other: &Self) -> bool {
        self.operator == other.operator && self.forms(Form::Number) == other.forms(Form::Number)
    }
}

impl fmt::Display for Node {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let fields = self.given().map(|(field, tree)| (field.name, tree.clone()));
        Tree::record(self.operator.name, fields).fmt(f)
    }
}

impl fmt::Debug for Node {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
