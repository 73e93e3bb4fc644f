//! All that the cost model and the generator learn from sizes and values, apart from equal lengths.
//!
//! Each answer is recorded as a guard of the template. Everything else reaches a kernel as an argument.

use std::ops::Deref;

use pixgraph_ir::{Axis, Border, Id, Instr, Map, Plane, PlaneId, Program, Read, TableId};
use pixgraph_scheduler::Guards;

/// A program, and the guards of the template that is being made from it.
#[derive(Clone, Copy)]
pub(crate) struct Guarded<'a> {
    pub program: &'a Program,
    pub guards: &'a Guards,
}

impl Deref for Guarded<'_> {
    type Target = Program;

    fn deref(&self) -> &Program {
        self.program
    }
}

impl Guarded<'_> {
    /// The tap count of a stage's filters, if their loops are unrolled. Otherwise the count is an
    /// argument, and the plane that they read is in memory, or is a view of an input.
    ///
    /// Bilinear and bicubic filters are unrolled: every pass of the node has 2 taps, or every pass 4.
    /// An antialiased filter has a count for each axis that follows the sizes, and deciding for each
    /// pass alone would take nine templates where this takes three.
    pub fn unrolled_taps(self, stage: PlaneId) -> Option<usize> {
        let (before, after) = self.planes.values().split_at(stage.index());
        let is_of_node = |plane: &&Plane| plane.node == after[0].node;
        let planes =
            (before.iter().rev().take_while(is_of_node)).chain(after.iter().take_while(is_of_node));
        let instrs = planes
            .filter_map(Plane::body)
            .flat_map(|body| body.instrs.values());
        let filters = instrs.filter_map(|instr| match instr {
            Instr::Taps(taps) => Some(taps.weights.index()),
            _ => None,
        });
        let ends = [filters.clone().min()?, filters.max()?];
        (self.guards).ask(self.program, ends, |program, [first, last]| {
            let filters = &program.taps.values()[first..=last];
            let count = filters[0].count;
            let are_equal = filters.iter().all(|filter| filter.count == count);
            (are_equal && matches!(count, 2 | 4)).then_some(count)
        })
    }

    /// Whether a read's map, without its offset, takes every coordinate of `reader` to one inside the
    /// source. Then the read leaves the source by no more than its offset.
    pub fn keeps_anchor(self, reader: PlaneId, read: &Read, axis: Axis) -> bool {
        let (index, planes) = (read.along(axis), [reader, read.plane]);
        let Map::Scaled { times, over } = index.map else {
            return read.border == Border::Inside && index.offset == 0;
        };
        let [own, source] = planes.map(|plane| self.planes[plane].extent.along(axis));
        if times <= over && own == source {
            return true;
        }
        let subject = (planes, axis, times, over);
        (self.guards).ask(self.program, subject, |program, subject| {
            let (planes, axis, times, over) = subject;
            let [own, source] = planes.map(|plane| program.planes[plane].extent.along(axis) as u64);
            (own - 1) * u64::from(times) / u64::from(over) < source
        })
    }

    /// Whether no index of a table exceeds the one before by more than 3.
    pub fn advances_slowly(self, table: TableId) -> bool {
        self.guards.ask(self.program, table, |program, table| {
            let indices = program.tables[table].values.ints();
            (indices.windows(2)).all(|pair| pair[1].abs_diff(pair[0]) <= 3)
        })
    }
}
