//! Lowers a graph for other sizes, since a node may take more from a size than its reads show.

use std::collections::HashMap;

use pixgraph_ir::{Axis, Id, Instr, Map, Plane, PlaneId, Program, Shape};

use super::{
    Chunking, Obstacle,
    footprint::{Footprints, Ratio, constant_stages, footprints, needed},
    refusal,
};
use crate::{Graph, GraphError, InputSpec, Problem, Request, lower};

const REASON: &str = "what it computes depends on the size of the whole image";

/// A length that halves six times, and that 3, 5 and 9 divide. Every usual scaling keeps it whole.
const GROWTH: usize = 2880;

/// A graph, with its program for the whole image.
pub(super) struct Trials<'a> {
    graph: &'a Graph,
    request: &'a Request<'a>,
    whole: &'a Program,
    /// The scale of each of the [`constant_stages`].
    constant_scales: Vec<Option<[Ratio; 2]>>,
}

impl<'a> Trials<'a> {
    pub fn new(graph: &'a Graph, request: &'a Request<'a>, whole: &'a Program) -> Self {
        let mut this = Self {
            graph,
            request,
            whole,
            constant_scales: Vec::new(),
        };
        // The scale of a constant stage is how much it grows with the inputs. A ratio of the sizes
        // would be wrong after a `Pad`, or after a side was rounded.
        if constant_stages(whole).next().is_some()
            && let Ok(larger) = this.program_for(input_sides(whole).map(|len| len + GROWTH))
        {
            let scale = |(before, after): (&Plane, &Plane)| {
                let [x, y] = [0, 1].map(|axis| {
                    let gain = sides(after)[axis].saturating_sub(sides(before)[axis]);
                    (gain > 0).then(|| Ratio::new(gain, GROWTH))
                });
                Some([x?, y?])
            };
            let pairs = constant_stages(whole).zip(constant_stages(&larger));
            this.constant_scales = pairs.map(scale).collect();
        }
        this
    }

    /// The footprints of the program for the whole image.
    pub fn footprints(&self) -> Result<Footprints, Obstacle> {
        footprints(self.whole, &self.constant_scales)
    }

    /// Refuses a graph that would treat some chunk otherwise than the whole image.
    pub fn require_alike_chunks(
        &self,
        planes: &Footprints,
        cut: &Chunking,
    ) -> Result<(), GraphError> {
        let full = input_sides(self.whole);
        let Chunking {
            overlap, alignment, ..
        } = *cut;
        // A wide chunk and a tall one. Each side is an even and an odd number of steps, since sides are
        // rounded half to even. The last chunk of an axis also has what is left over.
        for steps in [[256, 65], [65, 256]] {
            let inner = [0, 1].map(|axis| steps[axis] * alignment[axis] + 4 * overlap[axis]);
            let last = [0, 1].map(|axis| inner[axis] + full[axis] % alignment[axis]);
            for size in [last].into_iter().chain((inner != last).then_some(inner)) {
                let part = self.program_of_chunk(size)?;
                self.require_same_work(planes, &part)
                    .map_err(|(node, reason)| {
                        refusal(self.graph, &self.whole.nodes[node], reason)
                    })?;
            }
        }
        let smallest = [0, 1].map(|axis| (alignment[axis] + overlap[axis]).min(full[axis]));
        self.program_of_chunk(smallest).map(drop)
    }

    fn program_for(&self, [width, height]: [usize; 2]) -> Result<Program, GraphError> {
        let mut inputs = self.request.inputs.to_vec();
        for shape in inputs.iter_mut().map(InputSpec::shape_mut) {
            let part = Shape::new(width, height, shape.channels());
            *shape = if shape.is_planar() {
                part.planar()
            } else {
                part
            };
        }
        let request = Request {
            inputs: &inputs,
            ..*self.request
        };
        Ok(lower(self.graph, &request)?.program)
    }

    /// An error about this size would only puzzle the user, who never gave it.
    fn program_of_chunk(&self, size: [usize; 2]) -> Result<Program, GraphError> {
        self.program_for(size).map_err(|error| {
            let fault = &error.faults()[0];
            match (fault.problem(), fault.node()) {
                (Problem::WrongSize { .. }, Some(node)) => refusal(self.graph, node, REASON),
                _ => error,
            }
        })
    }

    fn require_same_work(&self, planes: &Footprints, part: &Program) -> Result<(), Obstacle> {
        let theirs = footprints(part, &self.constant_scales).map_err(|(node, _)| (node, REASON))?;
        let (whole, mut others) = (self.whole, work(part).into_iter());
        for (id, instrs) in work(whole) {
            let plane = &whole.planes[id];
            let Some((other_id, other_instrs)) = others.next() else {
                return Err((plane.node, REASON));
            };
            let other = &part.planes[other_id];
            let lies_alike = |axis: usize| match (planes[id], theirs[other_id]) {
                (Some(own), Some(their)) => {
                    let lens = [(whole, plane), (part, other)]
                        .map(|(program, plane)| [input_sides(program)[axis], sides(plane)[axis]]);
                    own[axis].scale == their[axis].scale && lengths_agree(own[axis].scale, lens)
                }
                (own, their) => own.is_none() && their.is_none(),
            };
            if instrs != other_instrs || !(0..2).all(lies_alike) {
                // Both lower their nodes in one order, so the first that differs is at fault.
                return Err((other.node.min(plane.node), REASON));
            }
        }
        Ok(())
    }
}

/// Whether a plane of a chunk is as long as it must be. Each pair is a length of the input, and the plane's.
fn lengths_agree(scale: Ratio, [whole, part]: [[usize; 2]; 2]) -> bool {
    let excess =
        |[input, plane]: [usize; 2]| (plane * scale.below) as i128 - (input * scale.above) as i128;
    if whole[0].abs_diff(part[0]).is_multiple_of(scale.below) {
        // It may be the last chunk, which must end where the whole does.
        excess(part) == excess(whole)
    } else {
        excess(part) >= 0
    }
}

fn sides(plane: &Plane) -> [usize; 2] {
    Axis::BOTH.map(|axis| plane.extent.along(axis))
}

fn input_sides(program: &Program) -> [usize; 2] {
    Axis::BOTH.map(|axis| program.inputs[0].extent.along(axis))
}

/// The planes that the outputs need, with instructions that can be compared between programs.
///
/// Other planes, such as the lower levels of a pyramid, may differ from size to size, and so shift
/// every id. Here planes are numbered afresh, uniforms become their values, and tables lose their ids.
fn work(program: &Program) -> Vec<(PlaneId, Vec<Instr>)> {
    let needed = needed(program);
    let ids: Vec<PlaneId> = needed.ids().filter(|&id| needed[id]).collect();
    let ranks: HashMap<PlaneId, PlaneId> = ids.iter().copied().zip(needed.ids()).collect();
    let comparable = |&instr: &Instr| {
        let mut instr = instr;
        if let Some(read) = instr.read_mut() {
            read.plane = ranks[&read.plane];
            for index in [&mut read.x, &mut read.y] {
                if let Map::Table(table) = &mut index.map {
                    *table = Id::from_index(0);
                }
            }
        }
        match &mut instr {
            Instr::Uniform(uniform) => return Instr::Const(program.uniforms[*uniform].value),
            Instr::Along(_, table) => *table = Id::from_index(0),
            Instr::Taps(taps) => taps.weights = Id::from_index(0),
            Instr::Gather(gather) => gather.plane = ranks[&gather.plane],
            _ => {}
        }
        instr
    };
    let instrs = |id: PlaneId| {
        let bodies = program.planes[id].body().into_iter();
        bodies
            .flat_map(|body| body.instrs.values())
            .map(comparable)
            .collect()
    };
    ids.iter().map(|&id| (id, instrs(id))).collect()
}
