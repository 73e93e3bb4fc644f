//! Holds the back end for GPUs to the reference interpreter, below the level of graphs.
//!
//! It runs on the best OpenCL device of the machine, or with `PIXGRAPH_TEST_CUDA` on its first CUDA device.

mod embedded;
mod harness;
mod instructions;
mod items;
mod lent;
mod processes;
mod random;
mod random_programs;
mod resources;
mod slices;
