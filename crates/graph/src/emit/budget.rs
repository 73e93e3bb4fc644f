//! Holds a program to the limit `program_bytes`, and so bounds the memory and time of a refusal.

use std::cell::Cell;

use pixgraph_ir::{Body, Collective, Instr, Plane, Program, Type};

use crate::{Problem, limits::within};

/// What a lowering has taken, and may take.
pub(super) struct Budget {
    most_bytes: usize,
    /// The bytes of what has been counted.
    bytes: usize,
    /// How many planes, tables, filters and lists that is.
    counted: [usize; 4],
    /// How many more costly weights are worked out. It is `None` once a stand-in has been used.
    costly_weights: Cell<Option<usize>>,
}

impl Budget {
    pub fn new(most_bytes: usize, costly_weights: usize) -> Self {
        Self {
            most_bytes,
            bytes: 0,
            counted: [0; 4],
            costly_weights: Cell::new(Some(costly_weights)),
        }
    }

    /// Counts what the program has gained, so that later questions need not look at it again.
    pub fn count(&mut self, program: &Program) {
        self.bytes += self.uncounted_bytes(program);
        self.counted = [
            program.planes.len(),
            program.tables.len(),
            program.taps.len(),
            program.lists.len(),
        ];
    }

    fn uncounted_bytes(&self, program: &Program) -> usize {
        let [planes, tables, taps, lists] = self.counted;
        let bodies = program.planes.values()[planes..]
            .iter()
            .filter_map(Plane::body);
        let of_lists = program.lists.values()[lists..]
            .iter()
            .map(|list| match &list.source {
                Collective::Compute(formulas) => formulas.body.instrs.len() + list.columns.len(),
                _ => 0,
            });
        let instrs: usize = bodies
            .map(|body| body.instrs.len() + 1)
            .chain(of_lists)
            .sum();
        let tables = program.tables.values()[tables..]
            .iter()
            .map(|table| table.values.len());
        let taps = program.taps.values()[taps..]
            .iter()
            .map(|taps| taps.weights.len());
        instrs * size_of::<(Instr, Type)>() + 4 * tables.chain(taps).sum::<usize>()
    }

    /// Refuses a program that has no room for so many more bytes.
    pub fn require_room(&self, program: &Program, bytes: usize) -> Result<(), Problem> {
        let bytes = bytes.saturating_add(self.bytes + self.uncounted_bytes(program));
        let what = "the size of the graph's instructions and tables";
        within(what, bytes, ("program_bytes", self.most_bytes))
    }

    /// Pays for finding the valid pixels of the planes from `first` on.
    pub fn charge_masks(&mut self, program: &Program, first: usize) -> Result<(), Problem> {
        // A stage needs masks of its columns and rows for a while, and each plane keeps one.
        let planes = program.planes.values()[first..].iter();
        let sides = |plane: &Plane| plane.extent.width + plane.extent.height;
        let masks = |plane: &Plane| plane.body().map_or(0, most_masks) * sides(plane);
        let passing: usize = planes.clone().map(masks).sum();
        self.require_room(program, passing)?;
        // Half of the temporary masks stay charged, so that the limit also bounds the time they take.
        self.bytes += planes.map(sides).sum::<usize>() + passing / 2;
        Ok(())
    }

    /// Takes so many costly weights, if there are as many left.
    pub fn take_weights(&self, count: usize) -> bool {
        let left = self.costly_weights.get();
        self.costly_weights
            .set(left.and_then(|left| left.checked_sub(count)));
        !self.has_stand_ins()
    }

    pub fn has_stand_ins(&self) -> bool {
        self.costly_weights.get().is_none()
    }
}

/// A read makes a mask, and so does a step that joins two. Any other shares its operand's.
fn most_masks(body: &Body) -> usize {
    let makes_one = |instr: &&Instr| {
        let operands = instr.operands().iter().map(|&id| &body.instrs[id]);
        let varying =
            operands.filter(|operand| !matches!(operand, Instr::Const(_) | Instr::Uniform(_)));
        instr.read().is_some() || varying.count() > 1
    };
    body.instrs.values().iter().filter(makes_one).count()
}
