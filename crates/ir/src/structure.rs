//! What programs have in common that differ only in sizes and values.

use std::{
    hash::{BuildHasher, Hash, Hasher},
    mem::discriminant,
};

use foldhash::{HashMap, fast::FixedState};

use crate::{Axis, Collective, IdVec, PlaneId, Program, Source, TapTable};

/// A program without its data, which is the batch size, the extents, the values of uniforms, the
/// contents and lengths of tables, the tap counts, and the settings of collectives.
///
/// It also notes which widths are equal, and which heights. A program matches only if those are equal
/// there too. Lengths that differed may have become equal.
pub struct Structure {
    model: Program,
    equal_lengths: EqualLengths,
}

/// For each plane, the first that is as wide, and the first that is as high.
pub type EqualLengths = IdVec<PlaneId, [PlaneId; 2]>;

impl Program {
    /// A quick hash, which is the same for all programs of one structure.
    pub fn outline(&self) -> u64 {
        let mut hasher = FixedState::default().build_hasher();
        for plane in self.planes.values() {
            (plane.node, plane.body().map(|body| body.instrs.len())).hash(&mut hasher);
        }
        hasher.finish()
    }

    /// Finds which planes have equal widths, and which have equal heights.
    pub fn equal_lengths(&self) -> EqualLengths {
        let mut firsts = HashMap::default();
        let each = self.planes.iter().map(|(id, plane)| {
            Axis::BOTH.map(|axis| *firsts.entry((axis, plane.extent.along(axis))).or_insert(id))
        });
        each.collect()
    }
}

impl Structure {
    /// The structure of a program.
    pub fn of(program: &Program) -> Self {
        Self {
            model: program.without_tables(),
            equal_lengths: program.equal_lengths(),
        }
    }

    /// The [outline](Program::outline) of its programs.
    pub fn outline(&self) -> u64 {
        self.model.outline()
    }

    /// Whether a program has this structure.
    pub fn matches(&self, program: &Program) -> bool {
        let (a, b) = (&self.model, program);
        let keeps_lengths = |(id, &[as_wide, as_high]): (PlaneId, &[PlaneId; 2])| {
            let extent = |plane: PlaneId| b.planes[plane].extent;
            (extent(id).width, extent(id).height) == (extent(as_wide).width, extent(as_high).height)
        };
        let weights = |taps: &TapTable| (discriminant(&taps.weights), taps.gain);
        a.planes.len() == b.planes.len()
            && self.equal_lengths.iter().all(keeps_lengths)
            && all_alike(a.uniforms.values(), b.uniforms.values(), |a, b| {
                a.ty == b.ty
            })
            && all_alike(a.tables.values(), b.tables.values(), |a, b| a.ty == b.ty)
            && all_alike(a.taps.values(), b.taps.values(), |a, b| {
                weights(a) == weights(b)
            })
            && all_alike(&a.inputs, &b.inputs, |a, b| {
                (a.element, a.channels, a.is_apart) == (b.element, b.channels, b.is_apart)
            })
            && all_alike(a.planes.values(), b.planes.values(), |a, b| {
                (a.element, a.node, a.ty, a.batch_axis) == (b.element, b.node, b.ty, b.batch_axis)
                    && a.is_seam == b.is_seam
                    && same_source(&a.source, &b.source)
            })
            && all_alike(a.lists.values(), b.lists.values(), |a, b| {
                (a.columns, a.node, a.planes_before) == (b.columns, b.node, b.planes_before)
                    && a.batch_axis == b.batch_axis
                    && same_collective(&a.source, &b.source)
            })
            && a.list_states == b.list_states
            && (&a.outputs, &a.list_outputs, &a.states) == (&b.outputs, &b.list_outputs, &b.states)
    }
}

fn all_alike<T>(a: &[T], b: &[T], alike: impl Fn(&T, &T) -> bool) -> bool {
    a.len() == b.len() && a.iter().zip(b).all(|(a, b)| alike(a, b))
}

fn same_source(a: &Source, b: &Source) -> bool {
    match (a, b) {
        (Source::Collective(a), Source::Collective(b)) => same_collective(a, b),
        _ => a == b,
    }
}

fn same_collective(a: &Collective, b: &Collective) -> bool {
    let is_alike = match (a, b) {
        (Collective::Compute(a), Collective::Compute(b)) => a.has_structure_of(b),
        _ => discriminant(a) == discriminant(b),
    };
    is_alike && a.planes() == b.planes() && a.lists() == b.lists()
}
