//! A graph and the types of its inputs, to a program.

mod context;
mod data;
mod inputs;
mod knowledge;
mod report;
mod valid;

use std::collections::{BTreeMap, HashSet};

pub(crate) use context::Context;
pub(crate) use data::{Data, Image, Results};
pub use inputs::InputSpec;
pub(crate) use knowledge::Knowledge;
use pixgraph_ir::{Program, Shape};
pub use report::{Lowered, LoweredOutput, NodeReport, OutputSlot, ResultType, ValidRegion};

use crate::{
    Graph, GraphError, Node, Number, Problem,
    error::{Faults, Mistake},
    field::{FieldReader, Scope},
    limits::within,
    syntax::{Kind, Source, Tree},
};

/// What one program is for. The limits are the graph's own.
#[derive(Clone, Copy, Debug)]
pub struct Request<'a> {
    /// What each of [`Graph::inputs`] is given, in that order.
    pub inputs: &'a [InputSpec],
    /// Values that replace the defaults of parameters.
    pub params: &'a [(String, Number)],
    /// The outputs to compute, in this order. `None` is all of [`Graph::outputs`].
    pub outputs: Option<&'a [String]>,
    /// Whether there is no state yet from a run before.
    pub first_run: bool,
}

impl<'a> Request<'a> {
    /// A first run, for every output, with the default parameters.
    pub fn new(inputs: &'a [InputSpec]) -> Self {
        Self {
            inputs,
            params: &[],
            outputs: None,
            first_run: true,
        }
    }
}

/// Checks every node, wanted or not, and emits its stages.
pub fn lower(graph: &Graph, request: &Request) -> Result<Lowered, GraphError> {
    let _span = tracing::info_span!("lower").entered();
    let (given, declared) = (request.inputs.len(), graph.inputs.len());
    if given != declared {
        return Err(Problem::wrong("the number of inputs", given, declared).into());
    }
    let mut lowering = Lowering::run(graph, request, vec![Knowledge::EVERYTHING; given]);
    std::mem::take(&mut lowering.faults).finish()?;
    let nodes = lowering.reports();
    let wanted = match request.outputs {
        Some(names) => names.iter().map(String::as_str).collect(),
        None => graph.outputs().collect::<Vec<_>>(),
    };
    let declared: HashSet<&str> = graph.outputs().collect();
    if let Some(name) = wanted.iter().find(|&name| !declared.contains(name)) {
        return Err(Problem::unknown("output", name, graph.outputs()).into());
    }
    let outputs = wanted.into_iter().map(|name| lowering.add_output(name));
    let outputs = outputs.collect::<Result<_, _>>()?;
    let program = lowering.cx.finish();
    debug_assert_eq!(program.verify(), Ok(()), "an operator broke the program");
    Ok(Lowered {
        program,
        nodes,
        outputs,
    })
}

/// One walk over a graph. Its vectors count entries, as [`Order`](crate::order::Order) does.
pub(crate) struct Lowering<'g> {
    graph: &'g Graph,
    pub cx: Context,
    results: Vec<Option<Results>>,
    knowledge: Vec<Knowledge>,
    batched: bool,
    pub faults: Faults,
}

impl<'g> Lowering<'g> {
    pub fn run(graph: &'g Graph, request: &Request, knowledge: Vec<Knowledge>) -> Self {
        let undefined = |(_, node): (_, &Node)| node.fields.iter().flatten().any(is_undefined);
        let mut this = Self {
            graph,
            cx: Context::new(
                graph.limits,
                request.first_run,
                graph.nodes().any(undefined),
            ),
            results: vec![None; graph.inputs.len() + graph.nodes.len()],
            knowledge,
            batched: request.inputs.iter().any(|spec| spec.shape().is_batched()),
            faults: Faults::default(),
        };
        this.knowledge
            .resize(this.results.len(), Knowledge::default());
        if let Err(problem) = this.walk(request) {
            this.faults.push(problem.into(), &Source::default(), None);
        }
        this
    }

    fn walk(&mut self, request: &Request) -> Result<(), Problem> {
        let graph = self.graph;
        within(
            "the number of nodes",
            self.results.len(),
            ("nodes", graph.limits.nodes),
        )?;
        self.faults.extend(&graph.order().faults);
        let mut params: BTreeMap<&str, Number> = graph.params().collect();
        for (name, value) in request.params {
            let unknown = || Problem::unknown("parameter", name, graph.params().map(|p| p.0));
            *params.get_mut(name.as_str()).ok_or_else(unknown)? = *value;
        }
        self.add_inputs(request.inputs);
        for &position in &graph.order().sequence {
            self.add_node(position, &params);
            if self.faults.is_full() || self.cx.is_over_budget() {
                break;
            }
        }
        self.check_outputs()
    }

    fn add_inputs(&mut self, specs: &[InputSpec]) {
        let batch = specs.iter().map(|spec| spec.shape().batch()).max();
        self.cx.batch = batch.unwrap_or(1);
        for (entry, (input, spec)) in self.graph.inputs.iter().zip(specs).enumerate() {
            self.cx.begin(&input.name);
            match inputs::add(input.item, *spec, &mut self.cx) {
                Ok(image) => self.results[entry] = Some(image.into()),
                Err(problem) if self.knowledge[entry].proves(&problem) => {
                    input.blame("input", problem, &mut self.faults);
                }
                Err(_) => {}
            }
        }
    }

    fn add_node(&mut self, position: usize, params: &BTreeMap<&str, Number>) {
        let (order, named) = (self.graph.order(), &self.graph.nodes[position]);
        let Some(node) = &named.item else { return };
        let entry = self.graph.inputs.len() + position;
        let read = node.inputs().filter_map(|name| order.resolve(name));
        let known = read
            .map(|(entry, _)| self.knowledge[entry])
            .reduce(Knowledge::and);
        self.knowledge[entry] = known.unwrap_or_default();
        if let Some(results) = &self.results[order.original[entry]] {
            self.results[entry] = Some(results.clone());
            return;
        }

        let (limits, results) = (&self.graph.limits, &self.results[..]);
        let mut reader = FieldReader::new(
            node,
            Scope {
                field: "",
                limits,
                params,
                order,
                results,
            },
        );
        self.cx.begin(&named.name);
        let lowered = (node.operator.lower)(&mut reader, &mut self.cx);
        let mut mistakes = reader.mistakes;
        match lowered.map(|results| self.cx.end(results)).transpose() {
            Ok(results) => self.results[entry] = results,
            Err(problem) => mistakes.push(Mistake::from(problem)),
        }
        for mistake in mistakes {
            if self.knowledge[entry].proves(&mistake.problem) {
                named.blame("node", mistake, &mut self.faults);
            }
        }
    }

    fn check_outputs(&mut self) -> Result<(), Problem> {
        for output in &self.graph.outputs {
            let problem = match self.data(&output.name) {
                Some(Ok(Data::Pyramid(_))) => Problem::conflict(format_args!(
                    "a pyramid cannot be an output; name one level, as in \"{}.level1\"",
                    crate::problem::shortened(&output.name)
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

    fn data(&self, name: &str) -> Option<Result<&Data, Problem>> {
        let (entry, port) = self.graph.order().resolve(name)?;
        Some(self.results[entry].as_ref()?.port(port))
    }

    fn add_output(&mut self, name: &str) -> Result<LoweredOutput, Problem> {
        let data = self.data(name).expect("outputs were checked")?.clone();
        let slot = match &data {
            Data::Image(image) | Data::Planar(image) => {
                let planar = matches!(data, Data::Planar(_));
                let (index, shape) = (self.cx.outputs.len(), self.shape(image, planar));
                self.cx.add_output(&image.planes).planar = planar;
                OutputSlot::Tensor {
                    index,
                    element: image.element,
                    shape,
                }
            }
            Data::List(list) => {
                self.cx.list_outputs.push(*list);
                OutputSlot::List {
                    index: self.cx.list_outputs.len() - 1,
                }
            }
            Data::Pyramid(_) => unreachable!("outputs were checked"),
        };
        Ok(LoweredOutput {
            name: name.to_owned(),
            slot,
        })
    }

    fn shape(&self, image: &Image, planar: bool) -> Shape {
        let shape = Shape::new(image.extent.width, image.extent.height, image.planes.len());
        let shape = if self.batched {
            shape.with_batch(self.cx.batch)
        } else {
            shape
        };
        if planar { shape.planar() } else { shape }
    }

    fn result_type(&self, data: &Data, program: &Program) -> ResultType {
        match data {
            Data::Image(image) => ResultType::Image(image.element, self.shape(image, false)),
            Data::Planar(image) => ResultType::Image(image.element, self.shape(image, true)),
            Data::List(list) => ResultType::List(program.lists[*list].columns),
            Data::Pyramid(levels) => {
                let shapes = levels.iter().map(|level| self.shape(level, false));
                ResultType::Pyramid(levels[0].element, shapes.collect())
            }
        }
    }

    /// Each input, and then each node in an order of computing: its entry, name and operator.
    fn entries(&self) -> impl Iterator<Item = (usize, &'g str, &'static str)> + use<'g> {
        let graph = self.graph;
        let inputs = graph
            .inputs()
            .enumerate()
            .map(|(entry, (name, _))| (entry, name, "Image"));
        inputs.chain(graph.order().sequence.iter().filter_map(move |&position| {
            let node = &graph.nodes[position];
            Some((
                graph.inputs.len() + position,
                node.name.as_str(),
                node.item.as_ref()?.operator(),
            ))
        }))
    }

    pub fn known_types(&self) -> impl Iterator<Item = (&'g str, &'static str, Option<ResultType>)> {
        self.entries().map(|(entry, name, operator)| {
            let known = self.knowledge[entry].element && self.knowledge[entry].channels;
            let results = self.results[entry].as_ref().filter(|_| known);
            (
                name,
                operator,
                results.map(|results| self.result_type(&results.main, &self.cx)),
            )
        })
    }

    fn reports(&self) -> Vec<NodeReport> {
        let regions = self
            .cx
            .has_undefined
            .then(|| valid::Masks::of_program(&self.cx));
        let report = |(entry, name, operator): (usize, &str, _)| {
            let data = &self.results[entry].as_ref().expect("no node failed").main;
            let valid = match (&regions, data) {
                (Some(masks), Data::Image(image) | Data::Planar(image)) => masks.region(image),
                _ => ValidRegion::Whole,
            };
            let result = self.result_type(data, &self.cx);
            NodeReport {
                name: name.to_owned(),
                operator,
                result,
                valid,
            }
        };
        self.entries().map(report).collect()
    }
}

fn is_undefined(tree: &Tree) -> bool {
    matches!(&tree.kind, Kind::Record(name, _) if crate::syntax::same_word(&name.0, "Undefined"))
}
