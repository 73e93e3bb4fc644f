//! A pipeline as its author wrote it.

mod order;

use std::{
    collections::HashSet,
    sync::{Arc, OnceLock},
};

use crate::{
    GraphError, Input, Limits, Node, Number, ParamValue, Problem,
    error::{Faults, Mistake, Offset, Source},
};
use order::Order;

/// A pipeline: named inputs, parameters, nodes and outputs. Sizes come later, with the data.
///
/// Nodes may be added in any order. A graph that is read from a file has been checked. One that is
/// built in code is checked when it is compiled, or by [`Graph::check`].
#[derive(Clone, Default)]
pub struct Graph {
    pub(crate) inputs: Vec<Named<Input>>,
    pub(crate) params: Vec<Named<ParamValue>>,
    /// A node is `None` only while a file with a mistake in it is being read.
    pub(crate) nodes: Vec<Named<Option<Node>>>,
    pub(crate) outputs: Vec<Named<()>>,
    pub(crate) limits: Limits,
    order: OnceLock<Order>,
    /// Set while the graph is as it was when it passed a check, which takes as long as a lowering.
    pub(crate) passed: OnceLock<()>,
}

#[expect(
    clippy::implied_bounds_in_impls,
    reason = "without `Iterator`, the facade's rustdoc leaves out the item type"
)]
impl Graph {
    /// A graph with nothing in it.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds an input.
    pub fn input(&mut self, name: impl Into<String>, input: Input) -> &mut Self {
        self.inputs.push(Named::new(name, input));
        self.changed()
    }

    /// Adds a parameter with its default: a number, a list or a matrix. Fields refer to it as `"$name"`.
    pub fn param(&mut self, name: impl Into<String>, value: impl Into<ParamValue>) -> &mut Self {
        self.params.push(Named::new(name, value.into()));
        self.changed()
    }

    /// Adds a node.
    pub fn node(&mut self, name: impl Into<String>, node: impl Into<Node>) -> &mut Self {
        self.nodes.push(Named::new(name, Some(node.into())));
        self.changed()
    }

    /// Makes an input, a node or a `node.port` an output.
    pub fn output(&mut self, name: impl Into<String>) -> &mut Self {
        self.outputs.push(Named::new(name, ()));
        self.changed()
    }

    /// Gives a parameter another default.
    pub fn set_param(
        &mut self,
        name: &str,
        value: impl Into<ParamValue>,
    ) -> Result<(), GraphError> {
        let Some(param) = self.params.iter_mut().find(|param| param.name == name) else {
            let known = self.param_values().map(|(name, _)| name);
            return Err(Problem::unknown("parameter", name, known).into());
        };
        param.item = value.into();
        self.changed();
        Ok(())
    }

    /// Puts the graph under other limits.
    pub fn set_limits(&mut self, limits: Limits) {
        self.limits = limits;
        self.changed();
    }

    /// The limits that it is under.
    pub fn limits(&self) -> Limits {
        self.limits
    }

    /// The inputs, in the order in which they were added.
    pub fn inputs(&self) -> impl Iterator<Item = (&str, Input)> + ExactSizeIterator + Clone {
        self.inputs
            .iter()
            .map(|input| (input.name.as_str(), input.item))
    }

    /// Those of [`Graph::param_values`] whose defaults are plain numbers.
    pub fn params(&self) -> impl Iterator<Item = (&str, Number)> + ExactSizeIterator + Clone {
        let numbers = self
            .param_values()
            .filter_map(|(name, value)| Some((name, value.as_number()?)));
        Vec::from_iter(numbers).into_iter()
    }

    /// The parameters with their defaults, in the order in which they were added.
    pub fn param_values(
        &self,
    ) -> impl Iterator<Item = (&str, &ParamValue)> + ExactSizeIterator + Clone {
        self.params
            .iter()
            .map(|param| (param.name.as_str(), &param.item))
    }

    /// The nodes, in the order in which they were added.
    pub fn nodes(&self) -> impl Iterator<Item = (&str, &Node)> + Clone {
        self.nodes
            .iter()
            .filter_map(|node| Some((node.name.as_str(), node.item.as_ref()?)))
    }

    /// The names of the outputs, in the order in which they were added.
    pub fn outputs(&self) -> impl Iterator<Item = &str> + ExactSizeIterator + Clone {
        self.outputs.iter().map(|output| output.name.as_str())
    }

    /// Leaves out an optional field of a node.
    pub(crate) fn clear_field(&mut self, name: &str, field: &str) {
        let named = self.nodes.iter_mut().filter(|node| node.name == name);
        for node in named.filter_map(|node| node.item.as_mut()) {
            let given = node.operator.fields.iter().zip(&mut node.fields);
            given
                .filter(|(known, _)| known.name == field)
                .for_each(|(_, tree)| *tree = None);
        }
        self.changed();
    }

    /// Leaves only these outputs, and the nodes that they refer to.
    #[doc(hidden)]
    pub fn keep_only(&mut self, outputs: &[&str]) {
        let (order, mut is_kept) = (self.order(), vec![false; self.nodes.len()]);
        let mut names = outputs.to_vec();
        while let Some(name) = names.pop() {
            let position = (order.names.resolve(name))
                .and_then(|(entry, _)| entry.checked_sub(self.inputs.len()));
            if let Some(position) = position.filter(|&position| !is_kept[position]) {
                is_kept[position] = true;
                names.extend(self.nodes[position].item.iter().flat_map(Node::inputs));
            }
        }
        let mut is_kept = is_kept.into_iter();
        self.nodes.retain(|_| is_kept.next() == Some(true));
        let wanted: HashSet<&str> = outputs.iter().copied().collect();
        self.outputs.retain(|output| wanted.contains(&*output.name));
        self.changed();
    }

    fn changed(&mut self) -> &mut Self {
        self.order.take();
        self.passed.take();
        self
    }

    pub(crate) fn order(&self) -> &Order {
        self.order.get_or_init(|| Order::of(self))
    }
}

impl PartialEq for Graph {
    fn eq(&self, other: &Self) -> bool {
        self.inputs().eq(other.inputs())
            && self.param_values().eq(other.param_values())
            && self.nodes().eq(other.nodes())
            && self.outputs().eq(other.outputs())
    }
}

/// Something with a name, and the place where that name stood.
#[derive(Clone)]
pub(crate) struct Named<T> {
    pub name: String,
    pub item: T,
    pub at: Offset,
    pub source: Option<Arc<Source>>,
}

impl<T> Named<T> {
    fn new(name: impl Into<String>, item: T) -> Self {
        Self {
            name: name.into(),
            item,
            at: None,
            source: None,
        }
    }

    /// Records a mistake in this item, which is a `what`. With no place, it points at the name.
    pub fn blame(&self, what: &'static str, mistake: impl Into<Mistake>, faults: &mut Faults) {
        let (mut mistake, none) = (mistake.into(), Source::default());
        mistake.at = self.source.as_ref().and(mistake.at.or(self.at));
        let owner = (!what.is_empty()).then_some((what, self.name.as_str()));
        faults.push(mistake, self.source.as_deref().unwrap_or(&none), owner);
    }
}
