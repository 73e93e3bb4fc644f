//! Whether a graph can run on one chunk of a huge image at a time, and with what overlap.

mod footprint;
mod trials;

use footprint::{Footprints, common_multiple};
use pixgraph_ir::{Collective, NodeId, PlaneId, Program};
use trials::Trials;

use crate::{
    Graph, GraphError, Lowered, OutputSlot, Problem, Request, catalogue, error::Faults, lower,
};

/// How to cut the inputs so that the chunks' results join with no seam. Pairs are x, then y.
///
/// Cut every input at multiples of `alignment`, and add `overlap` pixels to each side that is not an
/// edge of the image. Run the graph, and drop from each result what the overlap gave.
#[derive(Clone, Debug, PartialEq)]
pub struct Chunking {
    /// In input pixels. It is a multiple of `alignment`.
    pub overlap: [usize; 2],
    /// In input pixels.
    pub alignment: [usize; 2],
    /// The outputs that were asked for.
    pub outputs: Vec<ChunkedOutput>,
}

/// How the chunks of one output join.
#[derive(Clone, Debug, PartialEq)]
pub struct ChunkedOutput {
    /// Its name.
    pub name: String,
    /// Its pixels for each input pixel, as a numerator and a denominator.
    pub scale: [(usize, usize); 2],
    /// Whether it is a list of points in those pixels, and not an image.
    pub is_list: bool,
    /// How many of the best points the whole list keeps. Points of the overlap must not count
    /// towards it, so run the chunks with [`Chunking::graph_for_chunks`].
    pub limit: Option<usize>,
}

impl Chunking {
    /// The part of `graph` that these outputs need, since other nodes may not fit a chunk. Lists that
    /// are cut only after their chunks are joined have no `limit` in it.
    pub fn graph_for_chunks(&self, graph: &Graph) -> Graph {
        let mut graph = graph.clone();
        let names = self.outputs.iter().map(|output| &*output.name);
        graph.keep_only(&names.collect::<Vec<_>>());
        for output in self.outputs.iter().filter(|output| output.limit.is_some()) {
            graph.clear_field(&output.name, "limit");
        }
        graph
    }
}

/// A node that needs more than its chunk, and why.
type Obstacle = (NodeId, &'static str);

/// Plans the cutting of the inputs of `request`, which have their full size.
///
/// A node that the outputs of `request` do not refer to is no obstacle, and is not checked.
pub fn chunking(graph: &Graph, request: &Request) -> Result<Chunking, GraphError> {
    let mut graph = graph.clone();
    let wanted: Vec<String> = match request.outputs {
        Some(names) => names.to_vec(),
        None => graph.outputs().map(str::to_owned).collect(),
    };
    graph.keep_only(&wanted.iter().map(String::as_str).collect::<Vec<_>>());
    for (name, input) in graph.inputs() {
        if input.declared_columns().is_some() {
            return Err(refusal(
                &graph,
                name,
                "it is a list, whose items lie in the whole image",
            ));
        }
    }
    if let Some(node) = catalogue::drawing_node(&graph) {
        return Err(refusal(&graph, node, "it draws once for a whole picture"));
    }
    for (name, default) in graph.param_values() {
        let given = request.params.iter().rfind(|(known, _)| known == name);
        if given.map_or(default, |(_, value)| value).is_drawn() {
            let cause =
                format!("each chunk would draw its own `{name}`; give that parameter a value");
            return Err(Problem::conflict(cause).into());
        }
    }
    // Only chunks will ever be in memory.
    graph.limits.pixels = usize::MAX;
    let whole = lower(&graph, request)?;
    let refuse = |(node, reason): Obstacle| refusal(&graph, &whole.program.nodes[node], reason);
    let trials = Trials::new(&graph, request, &whole.program);
    let planes = trials.footprints().map_err(refuse)?;
    let chunking = summary(&whole, &planes).map_err(refuse)?;
    trials.require_alike_chunks(&planes, &chunking)?;
    Ok(chunking)
}

fn refusal(graph: &Graph, name: &str, reason: &str) -> GraphError {
    let mut faults = Faults::default();
    let problem = Problem::NotChunkable {
        reason: reason.to_owned(),
    };
    if let Some(node) = graph.nodes.iter().find(|node| node.name == name) {
        node.blame("node", problem, &mut faults);
    } else if let Some(input) = graph.inputs.iter().find(|input| input.name == name) {
        input.blame("input", problem, &mut faults);
    }
    faults
        .finish()
        .expect_err("every node of a program is one of its graph")
}

fn summary(lowered: &Lowered, planes: &Footprints) -> Result<Chunking, Obstacle> {
    let program = &lowered.program;
    let (mut reach, mut alignment, mut outputs) = ([0.0_f64; 2], [1; 2], Vec::new());
    for output in &lowered.outputs {
        let (channels, limit) = channels_and_limit(program, output.slot)?;
        let footprint =
            |&plane: &PlaneId| planes[plane].expect("an output is needed, and no table");
        let footprints: Vec<_> = channels.iter().map(footprint).collect();
        let scale = [0, 1].map(|axis| {
            let scale = footprints[0][axis].scale;
            for footprint in footprints.iter().map(|both| both[axis]) {
                reach[axis] = reach[axis].max(footprint.reach);
                alignment[axis] = common_multiple(alignment[axis], footprint.alignment);
            }
            (scale.above, scale.below)
        });
        let (name, is_list) = (
            output.name.clone(),
            matches!(output.slot, OutputSlot::List { .. }),
        );
        outputs.push(ChunkedOutput {
            name,
            scale,
            is_list,
            limit,
        });
    }
    let overlap =
        [0, 1].map(|axis| (reach[axis].ceil() as usize).next_multiple_of(alignment[axis]));
    Ok(Chunking {
        overlap,
        alignment,
        outputs,
    })
}

/// The planes that an output is made of, and how many points it keeps if it is a list.
fn channels_and_limit(
    program: &Program,
    slot: OutputSlot,
) -> Result<(&[PlaneId], Option<usize>), Obstacle> {
    let list = match slot {
        OutputSlot::Tensor { index, .. } => return Ok((&program.outputs[index].planes, None)),
        OutputSlot::Stack { index, .. } => {
            let plane = program.outputs[program.sized_outputs() + index].planes[0];
            return Err((
                program.planes[plane].node,
                "it has a picture for each item of a list",
            ));
        }
        OutputSlot::List { index } => &program.lists[program.list_outputs[index]],
    };
    match &list.source {
        Collective::Points(plane, keep) if keep.min_distance <= 1.0 && keep.grid.is_none() => {
            Ok((std::slice::from_ref(plane), keep.limit))
        }
        Collective::Points(..) => Err((list.node, "its points compete with those of other chunks")),
        Collective::ChannelPoints { .. } => {
            Err((list.node, "it lists the points of several channels"))
        }
        _ => Err((list.node, "its list is made from the whole image")),
    }
}
