//! What the generator needs to know of a fused group as a whole.

use foldhash::HashMap;
use pixgraph_ir::{Axis, Body, Border, Instr, Map, PlaneId, Read, ReadBorder};
use pixgraph_scheduler::{Guards, Home, Plan, Step};

use super::packed::suits_pairs;
use crate::{Dialect, guarded::Guarded};

pub(crate) struct Group<'a> {
    pub plan: &'a Plan,
    pub step: &'a Step,
    pub program: Guarded<'a>,
    /// In the order of the program.
    pub stages: &'a [PlaneId],
    /// The stages that go to memory. They have one size.
    pub stored: Vec<PlaneId>,
    /// For each axis, [`Group::nests_windows`].
    pub nests: [bool; 2],
    /// The stages that are evaluated for two neighbouring pixels at once.
    paired: Vec<PlaneId>,
    /// Planes that are as long as a reader along an axis use that reader's argument, and so share tests.
    same_length: HashMap<(PlaneId, Axis), PlaneId>,
    reach: HashMap<(PlaneId, ReadBorder, Axis), [i64; 2]>,
}

impl<'a> Group<'a> {
    pub fn new(plan: &'a Plan, step: &'a Step, dialect: &Dialect, guards: &'a Guards) -> Self {
        let stages = plan.computes(step);
        let program = Guarded {
            program: plan.program(),
            guards,
        };
        let stored: Vec<_> = stages
            .iter()
            .copied()
            .filter(|&s| plan.home(s) != Home::Fused)
            .collect();
        let same_length = (stored.iter())
            .flat_map(|&s| Axis::BOTH.map(|axis| ((s, axis), stored[0])))
            .collect();
        let mut group = Self {
            plan,
            step,
            program,
            stages,
            stored,
            paired: Vec::new(),
            same_length,
            reach: HashMap::default(),
            nests: [false; 2],
        };
        for &stage in stages.iter().rev() {
            if dialect.orders_halves() && suits_pairs(group.body(stage)) {
                group.paired.push(stage);
            }
            for read in group
                .body(stage)
                .instrs
                .values()
                .iter()
                .filter_map(Instr::read)
            {
                Axis::BOTH
                    .into_iter()
                    .for_each(|axis| group.note(stage, read, axis));
            }
        }
        group.nests = Axis::BOTH.map(|axis| group.nests_windows(axis));
        group
    }

    fn note(&mut self, reader: PlaneId, read: &Read, axis: Axis) {
        let index = read.along(axis);
        let same =
            index.map == Map::SAME && self.length(reader, axis) == self.length(read.plane, axis);
        let owner = if same {
            self.length_owner(reader, axis)
        } else {
            read.plane
        };
        self.same_length.entry((read.plane, axis)).or_insert(owner);
        let [before, after] = self
            .reach
            .entry((read.plane, read.border, axis))
            .or_default();
        (*before, *after) = (
            (*before).max(-i64::from(index.offset)),
            (*after).max(index.offset.into()),
        );
    }

    pub fn body(&self, stage: PlaneId) -> &'a Body {
        self.plan.program().planes[stage]
            .body()
            .expect("a group holds stages")
    }

    pub fn computes(&self, plane: PlaneId) -> bool {
        self.stages.binary_search(&plane).is_ok()
    }

    pub fn is_paired(&self, stage: PlaneId) -> bool {
        self.paired.contains(&stage)
    }

    /// Whether a window along this axis reads what another such window has computed.
    fn nests_windows(&self, axis: Axis) -> bool {
        let mut has_window = Vec::new();
        for &stage in self.stages {
            let reads = self
                .body(stage)
                .instrs
                .values()
                .iter()
                .filter_map(Instr::read);
            for read in reads {
                let (spans, follows) = (
                    read.along(axis).offset != 0,
                    has_window.contains(&read.plane),
                );
                if spans && follows {
                    return true;
                }
                if (spans || follows) && has_window.last() != Some(&stage) {
                    has_window.push(stage);
                }
            }
        }
        false
    }

    pub fn reflects(&self) -> bool {
        self.reach
            .keys()
            .any(|(_, border, _)| matches!(border, Border::Reflect | Border::Reflect101))
    }

    /// The planes that it gathers from.
    pub fn gathered(&self) -> Vec<PlaneId> {
        let instrs = (self.stages.iter()).flat_map(|&stage| self.body(stage).instrs.values());
        let mut planes: Vec<_> = instrs
            .filter_map(|instr| match instr {
                Instr::Gather(gather) => Some(gather.plane),
                _ => None,
            })
            .collect();
        planes.dedup();
        planes
    }

    fn length(&self, plane: PlaneId, axis: Axis) -> usize {
        self.program.planes[plane].extent.along(axis)
    }

    pub fn length_owner(&self, plane: PlaneId, axis: Axis) -> PlaneId {
        self.same_length
            .get(&(plane, axis))
            .copied()
            .unwrap_or(plane)
    }

    /// The largest offsets, backwards and forwards, of all reads of this plane with this border.
    pub fn reach(&self, read: &Read, axis: Axis) -> [i64; 2] {
        self.reach[&(read.plane, read.border, axis)]
    }
}
