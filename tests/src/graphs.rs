//! Random graphs, grown a node at a time from the operators' samples.

use std::ops::RangeInclusive;

use fastrand::Rng;
use pixgraph::{Element, Graph, Input, Node, Shape};
use pixgraph_graph::{
    InputSpec, Lowered, Request, ResultType,
    catalogue::{self, Family, Operator},
    lower,
    samples::{OPERANDS, after_sources, with_operands},
};
use pixgraph_ir::{Instr, Plane, Program};

const BORDERS: [&str; 7] = [
    "Constant(0)",
    "Constant(77)",
    "Replicate",
    "Reflect",
    "Reflect101",
    "Wrap",
    "Undefined",
];

/// What kind of graph to draw.
#[derive(Clone, Debug)]
pub struct Recipe {
    /// The type of every input.
    pub element: Element,
    /// The shape of every input.
    pub shape: Shape,
    /// How many nodes to aim for.
    pub nodes: RangeInclusive<usize>,
    /// The most IR instructions for each pixel of an input, which bounds the time of a run.
    pub instructions_per_pixel: usize,
    /// The families that operators come from. With none named, they come from all.
    pub families: &'static [Family],
    /// Whether float inputs may hold NaN, infinities and denormals.
    pub extremes: bool,
    /// Whether the sizes of all images must be known before a run, which rules out crops of a list's items.
    pub has_known_sizes: bool,
}

impl Recipe {
    /// Up to eight nodes of any family, on ordinary values.
    pub fn new(element: Element, shape: Shape) -> Self {
        Self {
            element,
            shape,
            nodes: 2..=8,
            instructions_per_pixel: 600,
            families: &[],
            extremes: false,
            has_known_sizes: false,
        }
    }

    fn lowered(&self, graph: &Graph) -> Option<Lowered> {
        if self.shape.batch() > 1 && needs_single_pictures(graph) {
            return None;
        }
        let inputs = vec![InputSpec::Array(self.element, self.shape); graph.inputs().len()];
        let lowered = lower(graph, &Request::new(&inputs)).ok()?;
        let is_crop = |plane: &Plane| plane.batch_axis.is_of_items();
        if self.has_known_sizes && lowered.program.planes.values().iter().any(is_crop) {
            return None;
        }
        // Tiny inputs must still be free to grow.
        let pixels = (self.shape.width() * self.shape.height()).max(1024);
        (instructions(&lowered.program) <= pixels * self.instructions_per_pixel).then_some(lowered)
    }
}

/// Pictures that draw run as items of their own, which have no state and cannot be joined.
fn needs_single_pictures(graph: &Graph) -> bool {
    catalogue::drawing_node(graph).is_some()
        && catalogue::stateful_node(graph)
            .or(catalogue::joining_node(graph))
            .is_some()
}

/// The instructions that the reference runs for one picture.
fn instructions(program: &Program) -> usize {
    let cost = |instr: &Instr| match instr {
        Instr::Taps(taps) => program.taps[taps.weights].count,
        _ => 1,
    };
    let each = |plane: &Plane| {
        plane
            .body()
            .map_or(1, |body| body.instrs.values().iter().map(cost).sum())
    };
    let planes = program.planes.values().iter();
    planes.map(|plane| plane.extent.area() * each(plane)).sum()
}

/// A graph as it grows.
#[derive(Clone)]
struct Draft {
    inputs: usize,
    nodes: Vec<(String, Node)>,
    /// Each input and node, with what it gives.
    results: Vec<(String, ResultType)>,
}

impl Draft {
    fn new(inputs: usize, recipe: &Recipe) -> Self {
        let input = |&name: &&str| {
            (
                name.to_owned(),
                ResultType::Image(recipe.element, recipe.shape),
            )
        };
        Self {
            inputs,
            nodes: Vec::new(),
            results: OPERANDS[..inputs].iter().map(input).collect(),
        }
    }

    /// The graph whose outputs are the nodes that nothing reads, and those that `also` picks.
    fn graph(&self, mut also: impl FnMut() -> bool) -> Graph {
        let mut graph = Graph::new();
        for name in &OPERANDS[..self.inputs] {
            graph.input(*name, Input::image());
        }
        let is_read = |name: &str| {
            self.nodes
                .iter()
                .any(|(_, node)| node.inputs().any(|i| i == name))
        };
        for (name, node) in &self.nodes {
            graph.node(name, node.clone());
            if also() || !is_read(name) {
                outputs_of(name, node)
                    .into_iter()
                    .for_each(|output| _ = graph.output(output));
            }
        }
        graph
    }

    /// The draft with one more node, if that is a graph that the recipe allows.
    fn with(&self, node: Node, recipe: &Recipe) -> Option<Self> {
        let (mut draft, name) = (self.clone(), format!("n{}", self.nodes.len()));
        draft.nodes.push((name.clone(), node));
        let reports = recipe.lowered(&draft.graph(|| false))?.nodes;
        let report = reports.into_iter().find(|report| report.name == name)?;
        draft.results.push((name, report.result));
        Some(draft)
    }

    /// Mostly a recent result, so that chains grow, and then results like it, so that branches join.
    fn operands(&self, rng: &mut Rng) -> [&str; 3] {
        let (count, any) = (self.results.len(), |rng: &mut Rng| {
            rng.usize(..self.results.len())
        });
        let first = if rng.u8(..3) > 0 { count - 1 } else { any(rng) };
        let alike: Vec<_> = (0..count)
            .filter(|&i| self.results[i].1 == self.results[first].1)
            .collect();
        // Lists are few, so a node that reads one would seldom find it by chance.
        let is_list = |(_, result): &(String, ResultType)| matches!(result, ResultType::List(_));
        let list = self.results.iter().rposition(is_list);
        let mut other = || match (rng.bool(), list) {
            (true, _) => alike[rng.usize(..alike.len())],
            (false, Some(list)) if rng.bool() => list,
            (false, _) => any(rng),
        };
        [first, other(), other()].map(|position| self.results[position].0.as_str())
    }

    /// Tries some nodes of one operator, so that one that takes few types is drawn as often as others.
    /// One that finds no list to suit it gets the nodes that make one.
    fn grown(&self, rng: &mut Rng, operator: &Operator, recipe: &Recipe) -> Option<Self> {
        let alone = (0..8).find_map(|_| {
            let sample = rng.choice(operator.samples)?;
            let text = with_operands(sample, self.operands(rng));
            self.with(parsed(&with_border(rng, operator, &text)), recipe)
        });
        if alone.is_some() || operator.family != Family::Lists {
            return alone;
        }
        let (sample, operands, first) = (
            rng.choice(operator.samples)?,
            self.operands(rng),
            self.nodes.len(),
        );
        after_sources(sample).find_map(|nodes| {
            nodes.iter().try_fold(self.clone(), |draft, node| {
                let renumber = |node: String, n| {
                    node.replace(&format!("\"n{n}\""), &format!("\"n{}\"", first + n))
                };
                let node = [1, 0].into_iter().fold(node.clone(), renumber);
                draft.with(parsed(&with_operands(&node, operands)), recipe)
            })
        })
    }
}

/// A node's result and its ports. A pyramid is no output, but its levels are.
fn outputs_of(name: &str, node: &Node) -> Vec<String> {
    let operator = catalogue::find(node.operator()).expect("a node's operator is in the catalogue");
    if operator.name == "Pyramid" {
        return vec![format!("{name}.level1")];
    }
    let ports = operator.ports.iter().map(|port| format!("{name}.{port}"));
    [name.to_owned()].into_iter().chain(ports).collect()
}

fn parsed(text: &str) -> Node {
    text.parse()
        .unwrap_or_else(|error| panic!("the sample {text} is no node: {error}"))
}

fn with_border(rng: &mut Rng, operator: &Operator, text: &str) -> String {
    let takes_one = operator.fields.iter().any(|field| field.name == "border");
    match text.strip_suffix(')') {
        Some(fields) if takes_one && !text.contains("border:") && rng.u8(..4) > 0 => {
            format!("{fields}, border: {})", BORDERS[rng.usize(..BORDERS.len())])
        }
        _ => text.to_owned(),
    }
}

/// A graph that the recipe allows.
pub fn random_graph(rng: &mut Rng, recipe: &Recipe) -> Graph {
    let mut operators = catalogue::operators().to_vec();
    operators.retain(|op| recipe.families.is_empty() || recipe.families.contains(&op.family));
    let (mut draft, nodes) = (
        Draft::new(rng.usize(1..=2), recipe),
        rng.usize(recipe.nodes.clone()),
    );
    for _ in 0..50 * nodes {
        if draft.nodes.len() >= nodes {
            break;
        }
        let operator = operators[rng.usize(..operators.len())];
        draft = draft.grown(rng, operator, recipe).unwrap_or(draft);
    }
    // An output that is also read must be stored and passed on at once.
    let graph = draft.graph(|| rng.u8(..5) == 0);
    match recipe.lowered(&graph) {
        Some(_) => graph,
        None => draft.graph(|| false),
    }
}

/// A graph of one of the catalogue's samples, if it takes the recipe's inputs.
///
/// A sample that reads a list, or the geometry of a node, comes after nodes that give it one.
pub fn sample_graph(sample: &str, recipe: &Recipe) -> Option<Graph> {
    let node = parsed(sample);
    let is_read = |&name: &&str| node.inputs().any(|input| input == name);
    let inputs = OPERANDS.iter().rposition(is_read)? + 1;
    let draft = |nodes: Vec<String>| {
        (nodes.iter()).try_fold(Draft::new(inputs, recipe), |draft, node| {
            draft.with(parsed(node), recipe)
        })
    };
    // `Draw` would take any image as labels, which its cases cover.
    let chains = after_sources(sample).skip(usize::from(node.operator() == "Draw"));
    Some({ chains }.find_map(draft)?.graph(|| false))
}
