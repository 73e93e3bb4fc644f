//! Element types, tensors, and the small typed language that operators are defined in.
//!
//! **Internal to pixgraph.** Depend on the `pixgraph` crate; this one changes without notice.
//!
//! A [`Program`] is a list of single-channel [`Plane`]s. Most are *stages*: a [`Body`] of
//! [`Instr`]uctions says how one element follows from reads of earlier planes. What is not
//! per-element is a [`Collective`].
//!
//! Integer arithmetic is exact. Each integer value carries the [`Range`] that it can take, and a back
//! end picks any lane that holds it. Floats are F32, and each instruction rounds once.
//!
//! ```
//! use pixgraph_ir::{Border, Element, Extent, Program};
//!
//! let mut program = Program::new(1);
//! let extent = Extent::new(640, 480);
//! let gray = program.add_input(extent, Element::U8, 1)[0];
//! let smooth = program.stage_as(extent, Element::U8, |e| {
//!     let at = |dx| e.read_near(gray, dx, 0, Border::Replicate);
//!     (at(-1) + at(0) * 2 + at(1) + 2) >> 2
//! });
//! program.add_output(&[smooth]);
//! assert_eq!(program.verify(), Ok(()));
//! ```
#![forbid(unsafe_code)]

mod access;
mod batch_axis;
mod budget;
pub mod collective;
mod column;
mod display;
mod element;
mod emit;
mod evaluate;
mod footprint;
mod fork;
mod geometry;
mod id;
mod instr;
pub mod jpeg;
mod list;
mod orientation;
mod owners;
mod pool;
mod program;
mod range;
mod scalar;
mod stages;
mod structure;
mod table;
mod tensor;
mod ty;
mod typing;
mod value;
mod verify;
mod yuv;

pub use access::{Border, Gather, Index, Map, Read, ReadBorder, Taps};
pub use batch_axis::BatchAxis;
pub use budget::{Budget, Interrupt, Reused, Stop, Temporary};
pub use collective::Collective;
pub use column::{Column, ColumnType};
pub use element::{Element, Sample};
pub use emit::Emit;
pub use evaluate::fused_multiply_add;
pub use fork::{ForkSafeMutex, ProcessBound};
pub use geometry::{Axis, Extent, MAX_SIDE, Rect, Span};
pub use half::f16;
pub use id::{Id, IdVec, ListId, NodeId, PlaneId, StateId, TableId, TapsId, UniformId, ValueId};
pub use instr::{Binary, Body, Compare, Instr, Unary};
pub use list::List;
pub use orientation::Orientation;
pub use owners::Owners;
pub use pool::Pool;
pub use program::{Input, ListDef, Output, Plane, Program, Source, State, Uniform};
pub use range::Range;
pub use scalar::Scalar;
pub use structure::{EqualLengths, Structure};
pub use table::{Numbers, Table, TapTable};
pub use tensor::{
    AlignedBytes, DeviceBytes, DeviceItems, MAX_CHANNELS, MAX_INTERLEAVED, Memory, Shape, Tensor,
    TensorError, View, ViewMut,
};
pub use ty::Type;
pub use value::{Operand, Value};
pub use yuv::{Chroma, YuvFormat, YuvMatrix, YuvRange};
