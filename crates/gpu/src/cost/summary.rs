//! A group, reduced to what its cost depends on.

use pixgraph_ir::{Axis, Border, Instr, Map, PlaneId, Program, Read, ReadBorder, Source, Type};

use super::work::{packing, work};
use crate::{
    codegen::{MAX_REACH, suits_pairs},
    guarded::Guarded,
};

/// How many taps a filter is taken to have, where that is known only at run time.
const USUAL_TAPS: i32 = 8;

/// The stages, readers first, and then the planes that they load.
pub(super) struct Summary {
    pub members: Vec<Member>,
}

pub(super) struct Member {
    plane: PlaneId,
    pub is_loaded: bool,
    pub is_stored: bool,
    pub sample_bytes: f32,
    /// The channels that it is interleaved with, itself included.
    pub channels: f32,
    /// How many of those the group uses.
    pub sharers: f32,
    /// The instructions of one evaluation, without its reads.
    pub work: f32,
    /// The registers that one of its values takes.
    pub registers: f32,
    pub gathers: f32,
    /// Its pixels for each pixel of the result.
    pub area: f32,
    pub edges: Vec<Edge>,
}

/// All of a stage's reads of one plane through the same maps.
pub(super) struct Edge {
    pub source: usize,
    pub axes: [Reach; 2],
}

#[derive(Clone, Copy)]
pub(super) struct Reach {
    pub map: Map,
    pub low: i32,
    pub high: i32,
    /// A bit for each offset that is read, modulo 64.
    offsets: u64,
    pub keeps_anchor: bool,
    /// Whether the border is made of the plane's own values, and whether they may be far away.
    pub repeats: bool,
    pub repeats_from_afar: bool,
}

impl Reach {
    pub fn distinct(&self) -> f32 {
        if self.high - self.low < 64 {
            self.offsets.count_ones() as f32
        } else {
            (self.high - self.low + 1) as f32
        }
    }

    fn include(&mut self, offset: i32, border: ReadBorder, keeps_anchor: bool) {
        (self.low, self.high) = (self.low.min(offset), self.high.max(offset));
        self.offsets |= 1 << offset.rem_euclid(64);
        self.keeps_anchor &= keeps_anchor;
        let leaves = offset != 0 || !keeps_anchor;
        let repeats = leaves && border != Border::Inside && !border.is_filled();
        self.repeats |= repeats;
        self.repeats_from_afar |=
            repeats && (border == Border::Wrap || i64::from(offset).abs() > MAX_REACH);
    }
}

impl Summary {
    /// Stages that no other of them reads are stored, as are `stored`.
    pub fn new(program: Guarded<'_>, stages: &[PlaneId], stored: &[PlaneId]) -> Self {
        let mut stages = stages.to_vec();
        stages.sort_unstable();
        stages.dedup();
        let members = stages
            .iter()
            .rev()
            .map(|&stage| Member::new(&program, stage, false));
        let mut this = Self {
            members: members.collect(),
        };
        for position in 0..stages.len() {
            let member = &mut this.members[position];
            member.is_stored = member.area == 0.0 || stored.contains(&member.plane);
            member.area = member.area.max(f32::from(member.is_stored));
            let body = program.planes[member.plane]
                .body()
                .expect("a group holds stages");
            for (value, instr) in body.instrs.iter() {
                this.add_instr(program, position, instr, body.types[value]);
            }
            this.members[position].work *= packing(&program, body);
            if suits_pairs(body) {
                this.members[position].registers = 0.5;
            }
        }
        this.share_inputs(&program);
        this
    }

    /// The channels of an input share their loads, and one of them alone pays for all.
    fn share_inputs(&mut self, program: &Program) {
        let input = |member: &Member| match program.planes[member.plane].source {
            Source::Input { input, .. } if !program.inputs[input].is_apart => Some(input),
            _ => None,
        };
        let inputs: Vec<_> = self.members.iter().map(input).collect();
        for (member, input) in self
            .members
            .iter_mut()
            .zip(&inputs)
            .filter(|(_, input)| input.is_some())
        {
            member.sharers = inputs.iter().filter(|&other| other == input).count() as f32;
        }
    }

    fn add_instr(&mut self, program: Guarded<'_>, reader: usize, instr: &Instr, ty: Type) {
        let mut work = work(instr, ty);
        match instr {
            Instr::Read(read) => self.add_read(program, reader, read, [0, 0]),
            Instr::Taps(taps) => {
                let unrolled = program.unrolled_taps(self.members[reader].plane);
                let count = unrolled.map_or(USUAL_TAPS, |count| count as i32);
                for tap in 0..count {
                    self.add_read(
                        program,
                        reader,
                        &taps.first,
                        Axis::BOTH.map(|axis| if axis == taps.axis { tap } else { 0 }),
                    );
                }
                work *= count as f32;
            }
            Instr::Gather(gather) => {
                self.position(&program, gather.plane);
                self.members[reader].gathers += 1.0;
            }
            _ => {}
        }
        self.members[reader].work += work;
    }

    fn add_read(&mut self, program: Guarded<'_>, reader: usize, read: &Read, further: [i32; 2]) {
        let source = self.position(&program, read.plane);
        let maps = [read.x.map, read.y.map];
        let area = self.members[reader].area * density(maps[0]) * density(maps[1]);
        self.members[source].area = self.members[source].area.max(area);
        let Member { plane, edges, .. } = &mut self.members[reader];
        let known = edges
            .iter()
            .position(|edge| edge.source == source && edge.axes.map(|reach| reach.map) == maps);
        let edge = known.unwrap_or_else(|| {
            let (low, high) = (i32::MAX, i32::MIN);
            let empty = |map| Reach {
                map,
                low,
                high,
                offsets: 0,
                keeps_anchor: true,
                repeats: false,
                repeats_from_afar: false,
            };
            edges.push(Edge {
                source,
                axes: maps.map(empty),
            });
            edges.len() - 1
        });
        for (n, axis) in Axis::BOTH.into_iter().enumerate() {
            edges[edge].axes[n].include(
                read.along(axis).offset + further[n],
                read.border,
                program.keeps_anchor(*plane, read, axis),
            );
        }
    }

    fn position(&mut self, program: &Program, plane: PlaneId) -> usize {
        self.members
            .iter()
            .position(|member| member.plane == plane)
            .unwrap_or_else(|| {
                self.members.push(Member::new(program, plane, true));
                self.members.len() - 1
            })
    }

    pub fn buffers(&self) -> usize {
        self.members
            .iter()
            .filter(|member| member.is_loaded || member.is_stored)
            .count()
    }

    /// The pixels of a stage for each pixel of the result.
    pub fn area(&self, stage: PlaneId) -> f32 {
        self.members
            .iter()
            .find(|member| member.plane == stage)
            .map_or(1.0, |member| member.area)
    }
}

impl Member {
    fn new(program: &Program, plane: PlaneId, is_loaded: bool) -> Self {
        let interleaved = program
            .outputs
            .iter()
            .find(|output| !output.is_apart() && output.planes.contains(&plane));
        let channels = match program.planes[plane].source {
            Source::Input { input, .. } => program.inputs[input].interleaved(),
            _ => interleaved.map_or(1, |output| output.planes.len()),
        };
        Self {
            plane,
            is_loaded,
            is_stored: false,
            sample_bytes: program.planes[plane].element.size() as f32,
            channels: channels as f32,
            sharers: channels as f32,
            work: 0.0,
            registers: 1.0,
            gathers: 0.0,
            area: 0.0,
            edges: Vec::new(),
        }
    }
}

/// The source's pixels for each of the reader's, along one axis. A table is taken to keep the size.
fn density(map: Map) -> f32 {
    match map {
        Map::Scaled { times, over } => (times as f32 / over as f32).max(1e-3),
        Map::Shifted { .. } | Map::Table(_) => 1.0,
    }
}
