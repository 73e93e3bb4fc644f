//! Finds the pixels of a group that meet no border, at any size.

use pixgraph_ir::{Axis, Instr, Map, PlaneId, Program, Span, TapsId};

use super::Group;

/// The reads of a group along one axis, reduced to what decides how far they go.
pub(super) struct Interior {
    axis: Axis,
    /// Each comes after those that it reads.
    stages: Vec<Stage>,
}

struct Stage {
    plane: PlaneId,
    is_stored: bool,
    /// How far from a pixel it may also be evaluated: 1 if it is computed in pairs.
    margin: i64,
    windows: Vec<Window>,
}

/// All of a stage's reads of one plane through one map.
struct Window {
    source: PlaneId,
    /// The position of the source among the stages, if it is one of them.
    source_stage: Option<usize>,
    map: Map,
    /// The filter whose further taps follow the greatest offset.
    taps: Option<TapsId>,
    /// The least and the greatest offset.
    offsets: [i64; 2],
}

impl Interior {
    pub fn new(group: &Group<'_>, axis: Axis) -> Self {
        let stages = group.stages.iter().map(|&plane| Stage {
            plane,
            is_stored: group.stored.contains(&plane),
            margin: i64::from(axis == Axis::X && group.is_paired(plane)),
            windows: windows(group, plane, axis),
        });
        let stages = stages.collect();
        Self { axis, stages }
    }

    /// The coordinates of the stored planes at which every read, direct or not, stays inside its plane.
    /// Every map is monotone, so they have no gaps.
    pub fn span(&self, program: &Program) -> Span {
        let whole = |plane: PlaneId| Span::of(program.planes[plane].extent.along(self.axis));
        let mut of_stages = Vec::with_capacity(self.stages.len());
        let mut of_group = Span::new(0, i64::MAX);
        for stage in &self.stages {
            let own = whole(stage.plane);
            let inside = stage.windows.iter().fold(own, |inside, window| {
                let source = window.source_stage;
                let source = source.map_or_else(|| whole(window.source), |at| of_stages[at]);
                inside.intersect(window.readers_within(source, program))
            });
            let inside = Span::new(inside.start + stage.margin, inside.end - stage.margin);
            if inside.is_empty() {
                return Span::default();
            }
            if stage.is_stored {
                of_group = of_group.intersect(inside);
            }
            of_stages.push(inside);
        }
        of_group
    }
}

fn windows(group: &Group<'_>, stage: PlaneId, axis: Axis) -> Vec<Window> {
    let mut windows = Vec::<Window>::new();
    for instr in group.body(stage).instrs.values() {
        let Some(read) = instr.read() else { continue };
        let (map, offset) = (read.along(axis).map, read.along(axis).offset.into());
        let taps = match instr {
            Instr::Taps(taps) if taps.axis == axis => Some(taps.weights),
            _ => None,
        };
        let is_alike = |w: &&mut Window| (w.source, w.map, w.taps) == (read.plane, map, taps);
        match windows.iter_mut().find(is_alike) {
            Some(Window { offsets, .. }) => {
                *offsets = [offsets[0].min(offset), offsets[1].max(offset)];
            }
            None => windows.push(Window {
                source: read.plane,
                source_stage: group.stages.binary_search(&read.plane).ok(),
                map,
                taps,
                offsets: [offset; 2],
            }),
        }
    }
    windows
}

impl Window {
    /// The coordinates of the reader for which the whole window lies within `source`.
    fn readers_within(&self, source: Span, program: &Program) -> Span {
        let further = (self.taps).map_or(0, |taps| program.taps[taps].count as i64 - 1);
        // The map itself must land from `start` to below `end`.
        let start = source.start - self.offsets[0];
        let end = source.end - self.offsets[1] - further;
        match self.map {
            Map::SAME => Span::new(start, end),
            Map::Scaled { times: 0, .. } if (start..end).contains(&0) => Span::new(0, i64::MAX),
            Map::Scaled { times: 0, .. } => Span::default(),
            Map::Scaled { times, over } => {
                let first_at =
                    |at: i64| (at.max(0) as u64 * u64::from(over)).div_ceil(times.into());
                Span::new(first_at(start) as i64, first_at(end) as i64)
            }
            Map::Shifted { origin, reversed } => {
                let origin = program.uniforms[origin].value.to_f64() as i64;
                match reversed {
                    true => Span::new(origin + 1 - end, origin + 1 - start),
                    false => Span::new(start - origin, end - origin),
                }
            }
            Map::Table(table) => {
                let indices = program.tables[table].values.ints();
                let first_at = |at: i64| indices.partition_point(|&index| i64::from(index) < at);
                Span::new(first_at(start) as i64, first_at(end) as i64)
            }
        }
    }
}
