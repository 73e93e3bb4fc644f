//! Whether a graph can run on one chunk of a huge image at a time, and with what overlap.

mod footprint;

use footprint::{Footprint, Footprints, Ratio, common_multiple, footprints};
use pixgraph_ir::{Collective, Extent, NodeId, PlaneId, Program, Shape};

use crate::{
    Graph, GraphError, InputSpec, Lowered, OutputSlot, Problem, Request, error::Faults, lower,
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
    /// `graph`, with no `limit` on the lists that are cut only after their chunks are joined.
    pub fn graph_for_chunks(&self, graph: &Graph) -> Graph {
        let mut graph = graph.clone();
        for output in self.outputs.iter().filter(|output| output.limit.is_some()) {
            graph.clear_field(&output.name, "limit");
        }
        graph
    }
}

/// A node that needs more than its chunk, and why.
type Obstacle = (NodeId, &'static str);

/// Plans the cutting of the inputs of `request`, which have their full size.
pub fn chunking(graph: &Graph, request: &Request) -> Result<Chunking, GraphError> {
    // Only chunks will ever be in memory.
    let mut graph = graph.clone();
    graph.limits.pixels = usize::MAX;
    let whole = lower(&graph, request)?;
    let refuse = |obstacle| refusal(&graph, &whole.program, obstacle);
    let planes = footprints(&whole.program).map_err(refuse)?;
    let chunking = summary(&whole, &planes).map_err(refuse)?;

    // A node may take more from the size of its input than its reads show. A wide chunk and a tall
    // one bring that out.
    for steps in [[256, 64], [64, 256]] {
        let [width, height] = [0, 1].map(|axis| {
            let full = side(whole.program.inputs[0].extent, axis);
            (steps[axis] + 4 * chunking.overlap[axis]) * chunking.alignment[axis]
                + full % chunking.alignment[axis]
        });
        let inputs: Vec<_> = request
            .inputs
            .iter()
            .map(|spec| resized(*spec, width, height))
            .collect();
        let part = lower(
            &graph,
            &Request {
                inputs: &inputs,
                ..*request
            },
        )?;
        require_same_work(&whole.program, &planes, &part.program).map_err(refuse)?;
    }
    Ok(chunking)
}

fn side(extent: Extent, axis: usize) -> usize {
    [extent.width, extent.height][axis]
}

fn resized(mut spec: InputSpec, width: usize, height: usize) -> InputSpec {
    let (InputSpec::Array(_, shape) | InputSpec::Picture(_, shape) | InputSpec::Yuv(_, shape)) =
        &mut spec;
    *shape = Shape::new(width, height, shape.channels());
    spec
}

fn refusal(graph: &Graph, program: &Program, (node, reason): Obstacle) -> GraphError {
    let (name, mut faults) = (&program.nodes[node], Faults::default());
    let problem = Problem::NotChunkable {
        reason: reason.to_owned(),
    };
    if let Some(node) = graph.nodes.iter().find(|node| node.name == *name) {
        node.blame("node", problem, &mut faults);
    } else if let Some(input) = graph.inputs.iter().find(|input| input.name == *name) {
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
        let known: Vec<_> = channels.iter().filter_map(|&plane| planes[plane]).collect();
        let extents = [program.planes[channels[0]].extent, program.inputs[0].extent];
        let scale = [0, 1].map(|axis| {
            let by_size = Ratio::new(side(extents[0], axis), side(extents[1], axis));
            let scale = known.first().map_or(by_size, |first| first[axis].scale);
            for footprint in known
                .iter()
                .map(|both| both[axis])
                .chain([Footprint::at(scale)])
            {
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
        OutputSlot::List { index } => &program.lists[program.list_outputs[index]],
    };
    match &list.source {
        Collective::Points(plane, keep) if keep.min_distance <= 1.0 && keep.grid.is_none() => {
            Ok((std::slice::from_ref(plane), keep.limit))
        }
        Collective::Points(..) => Err((list.node, "its points compete with those of other chunks")),
        _ => Err((list.node, "its list is made from the whole image")),
    }
}

fn require_same_work(whole: &Program, planes: &Footprints, part: &Program) -> Result<(), Obstacle> {
    const REASON: &str = "what it computes depends on the size of the whole image";
    let theirs = footprints(part).map_err(|(node, _)| (node, REASON))?;
    let scales =
        |both: &Option<[Footprint; 2]>| both.map(|both| both.map(|footprint| footprint.scale));
    let mut others = part.planes.values().iter().zip(theirs.values());
    for (id, plane) in whole.planes.iter() {
        // Both lower their nodes in one order, so the first that differs is at fault.
        match others.next() {
            Some((other, footprint))
                if other.body() == plane.body() && scales(footprint) == scales(&planes[id]) => {}
            other => {
                return Err((
                    other.map_or(plane.node, |(other, _)| other.node.min(plane.node)),
                    REASON,
                ));
            }
        }
    }
    Ok(())
}
