//! Graphs and operators, on the reference interpreter.

mod interpret;
mod operators;
