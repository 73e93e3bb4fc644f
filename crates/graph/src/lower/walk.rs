//! Lowers each input and node in turn, and keeps the faults.

use std::{collections::BTreeMap, ops::ControlFlow};

use pixgraph_ir::{BatchAxis, Id, StateId};

use super::{Branching, InputSpec, Knowledge, Lowering, Request, branches, inputs};
use crate::{
    Graph, Node, ParamValue, Problem,
    emit::{Context, Data, Feedback},
    error::{Faults, Mistake, Source},
    field::{FieldReader, Scope},
    limits::within,
    stages::columns,
    syntax::{Kind, Tree},
};

impl<'g> Lowering<'g> {
    /// Walks the whole graph. `knowledge` is that of the inputs, and [`Context::new`] explains `costly_weights`.
    pub fn run(
        graph: &'g Graph,
        request: &Request,
        knowledge: Vec<Knowledge>,
        costly_weights: usize,
        branching: Branching,
    ) -> Self {
        let undefined = |(_, node): (_, &Node)| node.fields.iter().flatten().any(is_undefined);
        let mut this = Self {
            graph,
            cx: Context::new(
                graph.limits,
                request.first_run,
                request.key,
                graph.nodes().any(undefined),
                costly_weights,
            ),
            results: vec![None; graph.inputs.len() + graph.nodes.len()],
            knowledge,
            skipped: Vec::new(),
            batched: request.inputs.iter().any(|spec| spec.shape().is_batched()),
            faults: Faults::default(),
        };
        this.knowledge
            .resize(this.results.len(), Knowledge::default());
        if let Err(problem) = this.walk(request, branching) {
            this.faults.push(problem.into(), &Source::default(), None);
        }
        this
    }

    fn walk(&mut self, request: &Request, branching: Branching) -> Result<(), Problem> {
        let graph = self.graph;
        within(
            "the number of nodes",
            self.results.len(),
            ("nodes", graph.limits.nodes),
        )?;
        self.faults.extend(&graph.order().faults);
        let mut params: BTreeMap<&str, &ParamValue> = graph.param_values().collect();
        for (name, value) in request.params {
            let unknown = || Problem::unknown("parameter", name, graph.param_values().map(|p| p.0));
            *params.get_mut(name.as_str()).ok_or_else(unknown)? = value;
        }
        let mut drawn = Vec::new();
        for (name, value) in params.iter().filter(|(_, value)| value.is_drawn()) {
            let flawed = || {
                Problem::conflict(format_args!(
                    "the parameter `{name}`: {}",
                    value.flaw().expect("it has one")
                ))
            };
            match value.draw(request.key, name) {
                Some(value) => drawn.push((name.to_string(), value)),
                None if request.params.iter().any(|(given, _)| given == name) => {
                    return Err(flawed());
                }
                // `Order` has reported it.
                None => return Ok(()),
            }
        }
        params.extend(drawn.iter().map(|(name, value)| (name.as_str(), value)));
        self.cx.draws.clone_from(&drawn);
        if branching == Branching::Taken && graph.order().has_choices {
            self.skipped = branches::untaken(graph, &params);
        }
        self.add_inputs(request.inputs);
        let mut feedback = Vec::new();
        for &position in &graph.order().sequence {
            if self.add_node(position, &params).is_break() || self.faults.is_full() {
                break;
            }
            feedback.extend(self.cx.feedback.drain(..).map(|it| (position, it)));
        }
        for (position, wanted) in feedback {
            self.close_cycle(position, wanted);
        }
        self.check_outputs()
    }

    fn add_inputs(&mut self, specs: &[InputSpec]) {
        let batch = specs.iter().map(|spec| spec.shape().batch()).max();
        self.cx.batch = batch.unwrap_or(1);
        for (entry, (input, spec)) in self.graph.inputs.iter().zip(specs).enumerate() {
            self.cx.begin(&input.name, BatchAxis::Given);
            match inputs::add(input.item, *spec, &mut self.cx) {
                Ok(data) => self.results[entry] = Some(data.into()),
                Err(problem) if self.knowledge[entry].proves(&problem) => {
                    input.blame("input", problem, &mut self.faults);
                }
                Err(_) => {}
            }
        }
    }

    /// The walk ends at a node that the program has no room for.
    fn add_node(
        &mut self,
        position: usize,
        params: &BTreeMap<&str, &ParamValue>,
    ) -> ControlFlow<()> {
        let (order, named) = (self.graph.order(), &self.graph.nodes[position]);
        let Some(node) = &named.item else {
            return ControlFlow::Continue(());
        };
        let entry = self.graph.inputs.len() + position;
        if self.skipped.get(entry) == Some(&true) {
            return ControlFlow::Continue(());
        }
        let closes_cycle = node.feedback().is_some();
        // A `Like` passes on only a size, and sizes are real for all inputs or for none.
        let names = || {
            node.data_references()
                .skip(usize::from(closes_cycle))
                .chain(node.value_references())
                .map(|(name, _)| name)
        };
        let known = names()
            .filter_map(|name| order.names.resolve(name))
            .map(|(entry, _)| self.knowledge[entry])
            .reduce(Knowledge::and);
        self.knowledge[entry] = known.unwrap_or_default();
        if let Some(results) = &self.results[order.original[entry]] {
            self.results[entry] = Some(results.clone());
            return ControlFlow::Continue(());
        }

        let axis = match self.cx.has_other_axes.then(|| self.finest_axis(names())) {
            None => BatchAxis::Given,
            Some(Ok(axis)) => axis,
            Some(Err(problem)) => {
                named.blame("node", problem, &mut self.faults);
                return ControlFlow::Continue(());
            }
        };
        let (limits, results) = (&self.graph.limits, &self.results[..]);
        let mut reader = FieldReader::new(
            node.operator.fields,
            &node.fields,
            Scope {
                field: "",
                limits,
                params,
                names: &order.names,
                closes_cycle,
                results,
                skipped: &self.skipped,
            },
        );
        self.cx.begin(&named.name, axis);
        let lowered = (node.operator.lower)(&mut reader, &mut self.cx);
        let mut mistakes = reader.mistakes;
        match lowered.map(|results| self.cx.end(results)).transpose() {
            Ok(results) => self.results[entry] = results,
            Err(problem) => mistakes.push(Mistake::from(problem)),
        }
        let mut flow = ControlFlow::Continue(());
        for mistake in mistakes {
            if let Problem::Limit {
                limit: "program_bytes",
                ..
            } = mistake.problem
            {
                flow = ControlFlow::Break(());
            }
            if self.knowledge[entry].proves(&mistake.problem) {
                named.blame("node", mistake, &mut self.faults);
            }
        }
        flow
    }

    /// The batch axis whose pictures can read all these results.
    fn finest_axis<'n>(&self, names: impl Iterator<Item = &'n str>) -> Result<BatchAxis, Problem> {
        let mut axes =
            names.filter_map(|name| Some((name, self.data(name)?.ok()?.batch_axis(&self.cx))));
        let finest = axes.try_fold(("", BatchAxis::Joined), |finest, next| match self.cx.finer_axis(finest.1, next.1) {
            Some(axis) => Ok(if axis == finest.1 { finest } else { next }),
            None => Err(Problem::conflict(format_args!(
                "`{}` and `{}` are batches whose pictures do not belong together; crops go with those of the same \
                 list, and with the images that the list was found in",
                crate::wording::shortened(finest.0),
                crate::wording::shortened(next.0)
            ))),
        });
        finest.map(|(_, axis)| axis)
    }

    /// Gives the states of the node at this position what they are to keep.
    fn close_cycle(
        &mut self,
        position: usize,
        Feedback {
            name,
            like,
            first_state,
        }: Feedback,
    ) {
        // A name that stands for nothing, or for a node that failed, has been reported.
        let (Some(found), Some((entry, _))) =
            (self.data(&name), self.graph.order().names.resolve(&name))
        else {
            return;
        };
        let (found, named, cx) = (found.cloned(), &self.graph.nodes[position], &mut self.cx);
        let closed = found.and_then(|data| match (&data, &like) {
            _ if data.batch_axis(cx) != like.batch_axis(cx) => Err(Problem::conflict(
                "`input` and `first` must be batches of the same pictures",
            )),
            (Data::Image(image), Data::Image(like)) => {
                image.require_like(like, ["input", "first"])?;
                let states = (first_state..).map(StateId::from_index);
                states
                    .zip(&image.planes)
                    .for_each(|(state, &plane)| cx.replace_state(state, plane));
                Ok(())
            }
            (&Data::List(list), &Data::List(like)) => {
                cx.begin(&named.name, data.batch_axis(cx));
                cx.list_states[first_state] = columns::with_columns_of(cx, list, like)?;
                Ok(())
            }
            (_, Data::List(_)) => Err(Problem::conflict("`input` must be a list, as `first` is")),
            _ => Err(Problem::conflict(
                "`input` must be an image that is not planar, as `first` is",
            )),
        });
        let known = self.knowledge[entry].and(self.knowledge[self.graph.inputs.len() + position]);
        if let Some(problem) = closed.err().filter(|problem| known.proves(problem)) {
            named.blame("node", problem, &mut self.faults);
        }
    }

    fn check_outputs(&mut self) -> Result<(), Problem> {
        for output in &self.graph.outputs {
            let problem = match self.data(&output.name) {
                Some(Ok(Data::Pyramid(_))) => Problem::conflict(format_args!(
                    "a pyramid cannot be an output; name one level, as in \"{}.level1\"",
                    crate::wording::shortened(&output.name)
                )),
                Some(Err(problem)) => problem,
                _ => continue,
            };
            output.blame("output", problem, &mut self.faults);
        }
        match (self.graph.inputs.len(), self.graph.outputs.len()) {
            (0, _) => Err(Problem::conflict(
                "the graph has no inputs; add one to `inputs`",
            )),
            (_, 0) => Err(Problem::conflict(
                "the graph has no outputs; name a node in `outputs`",
            )),
            _ => Ok(()),
        }
    }

    pub(super) fn data(&self, name: &str) -> Option<Result<&Data, Problem>> {
        let (entry, port) = self.graph.order().names.resolve(name)?;
        Some(self.results[entry].as_ref()?.port(port))
    }
}

fn is_undefined(tree: &Tree) -> bool {
    matches!(&tree.kind, Kind::Record(name, _) if crate::syntax::same_word(&name.0, "Undefined"))
}
