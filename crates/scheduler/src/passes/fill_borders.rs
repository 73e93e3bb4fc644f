//! Finds each edge that is read past its bounds, and records a fill for it.
//!
//! A fused fill stays what it was: the border of its reader's reads. Without fusion across nodes, a fill
//! between two nodes becomes a stage of its own, a padded copy, and its reader then stays inside that.

use std::mem;

use foldhash::{HashMap, HashSet};
use pixgraph_ir::{
    Border, Extent, Id, IdVec, Instr, MAX_SIDE, Map, NodeId, PlaneId, Program, ReadBorder, Rect,
    Source,
};

use super::{Context, Fusion, find_needed, rename};
use crate::{BorderFill, Plan};

/// The reads of one plane by one node with one border.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Edge {
    reader: NodeId,
    plane: PlaneId,
    border: ReadBorder,
}

/// The regions, in its plane's coordinates, that the edges with a stage of their own must cover.
type Padded = HashMap<Edge, Rect>;

pub(super) fn run(plan: &mut Plan, cx: &Context<'_>) {
    let program = &plan.program;
    let (mut padded, mut seen) = (Padded::default(), HashSet::default());
    let mut fills = Vec::new();
    let live = program
        .planes
        .iter()
        .filter(|&(id, _)| !plan.needed[id].is_empty());
    for (stage, body) in live.filter_map(|(_, stage)| Some((stage, stage.body()?))) {
        for instr in body.instrs.values() {
            let Some((plane, border)) = instr.source().filter(|(_, b)| *b != Border::Inside) else {
                continue;
            };
            let (of, reader) = (program.planes[plane].node, stage.node);
            let whole = program.planes[plane].extent.rect();
            let reach = (instr.footprint(stage.extent.rect(), program)).map(|r| r.union(whole));
            if reach == Some(whole) {
                continue;
            }
            let alone = cx.fusion == Fusion::WithinNodes && of != reader;
            let reach = reach.filter(|reach| alone && can_pad(instr, reach));
            if let Some(reach) = reach {
                let edge = Edge {
                    reader,
                    plane,
                    border,
                };
                let region = padded.entry(edge).or_default();
                *region = region.union(reach);
            }
            let fused = reach.is_none();
            let fill = BorderFill {
                of,
                reader,
                border: border.bound(program),
                fused,
            };
            fills.extend(seen.insert(fill).then_some(fill));
        }
    }
    plan.schedule_mut().fills = fills;
    if !padded.is_empty() {
        // The offsets and extents of the copies follow from these very sizes.
        cx.guards.single_use();
        insert_stages(&mut plan.program, &padded);
        find_needed::run(plan, cx);
    }
}

/// A read with a run-time shift is itself a padded copy, so a fill before it would only repeat it.
fn can_pad(instr: &Instr, reach: &Rect) -> bool {
    let shifted = |map| matches!(map, Map::Shifted { .. });
    let is_pad = (instr.read()).is_some_and(|read| shifted(read.x.map) || shifted(read.y.map));
    !is_pad && reach.x.len().max(reach.y.len()) <= MAX_SIDE
}

fn insert_stages(program: &mut Program, padded: &Padded) {
    let mut names: IdVec<PlaneId, PlaneId> = program.planes.ids().collect();
    let mut old = mem::take(&mut program.planes);
    let mut fills = Fills::default();
    for (id, plane) in old.ids().zip(old.values_mut()) {
        let mut edges = Vec::new();
        if let Source::Stage(body) = &plane.source {
            let reader = plane.node;
            edges.extend(body.instrs.iter().filter_map(|(value, instr)| {
                let (plane, border) = (instr.read()?.plane, instr.read()?.border);
                Some((
                    value,
                    Edge {
                        reader,
                        plane,
                        border,
                    },
                ))
            }));
        }
        for (_, edge) in &edges {
            if let Some(&region) = padded.get(edge) {
                fills.add(program, *edge, names[edge.plane], region);
            }
        }
        rename::in_source(&mut plane.source, &names);
        if let Source::Stage(body) = &mut plane.source {
            for (value, edge) in edges {
                fills.redirect(&mut body.instrs[value], edge, plane.extent, program);
            }
        }
        names[id] = program.planes.push(plane.clone());
    }
    for list in program.lists.values_mut() {
        let last = list.planes_before.checked_sub(1).map(PlaneId::from_index);
        list.planes_before = last.map_or(0, |plane| names[plane].index() + 1);
    }
    rename::in_results(program, &names);
}

/// The padded copies made so far.
#[derive(Default)]
struct Fills {
    copies: HashMap<Edge, (PlaneId, Rect)>,
    /// The channels of one image share a node, so that they are padded in one step.
    nodes: HashMap<(NodeId, NodeId), NodeId>,
}

impl Fills {
    fn add(&mut self, program: &mut Program, edge: Edge, plane: PlaneId, region: Rect) {
        if self.copies.contains_key(&edge) {
            return;
        }
        let (of, element) = (program.planes[plane].node, program.planes[plane].element);
        let node = *self.nodes.entry((of, edge.reader)).or_insert_with(|| {
            let name = format!("border of {}", program.nodes[of]);
            program.begin_node(&name)
        });
        let (dx, dy) = (region.x.start as i32, region.y.start as i32);
        let extent = Extent::new(region.x.len(), region.y.len());
        let border = edge.border.bound(program);
        let copy = program.stage(extent, |e| e.read_near(plane, dx, dy, border));
        (program.planes[copy].node, program.planes[copy].element) = (node, element);
        program.planes[copy].batch_axis = program.planes[plane].batch_axis;
        self.copies.insert(edge, (copy, region));
        // Reads with no border take the copy too, so that the plane's buffer is free sooner.
        let border = Border::Inside;
        self.copies
            .entry(Edge { border, ..edge })
            .or_insert((copy, region));
    }

    fn redirect(&self, instr: &mut Instr, edge: Edge, stage: Extent, program: &Program) {
        let footprint = instr.footprint(stage.rect(), program);
        let Some(((&(copy, region), footprint), read)) =
            self.copies.get(&edge).zip(footprint).zip(instr.read_mut())
        else {
            return;
        };
        if region.union(footprint) == region {
            (read.plane, read.border) = (copy, Border::Inside);
            read.x.offset -= region.x.start as i32;
            read.y.offset -= region.y.start as i32;
        }
    }
}
