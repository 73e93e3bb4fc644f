//! Graphs and operators, on the reference interpreter.
//!
//! `UPDATE_EXPECT=1` rewrites the snapshots of errors, and `docs/operators.md`.

mod chunks;
mod errors;
mod files;
mod formulas;
mod functions;
mod inputs;
mod interpret;
mod limits;
mod lowering;
mod onnx;
mod operators;
mod reference_page;
mod sizes;
mod uses;
mod values;
mod weights;
mod with_serde;
