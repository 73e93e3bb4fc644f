//! Numbers that are the same at every pixel of a stage.

use pixgraph_ir::{Border, Emit, Index, Operand, PlaneId, UniformId, Value};

/// A number as a stage gets it.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Setting {
    Uniform(UniformId),
    /// A plane of 1 x 1, which is read as F32.
    Plane(PlaneId),
    /// A plane of 1 x 1, which is read in its own type.
    Sample(PlaneId),
    /// This column of an F32 plane of one row.
    Field(PlaneId, i32),
}

impl<'e> Operand<'e> for Setting {
    fn into_value(self, e: &'e Emit) -> Value<'e> {
        match self {
            Self::Uniform(uniform) => e.uniform(uniform),
            Self::Plane(plane) => read_value(e, plane).to_float(),
            Self::Sample(plane) => read_value(e, plane),
            Self::Field(plane, column) => e.read_at(
                plane,
                Index::scaled(0, 1, column),
                Index::scaled(0, 1, 0),
                Border::Inside,
            ),
        }
    }
}

/// The one sample of a plane, at any pixel of a stage.
pub(crate) fn read_value(e: &Emit, plane: PlaneId) -> Value<'_> {
    let first = Index::scaled(0, 1, 0);
    e.read_at(plane, first, first, Border::Inside)
}
