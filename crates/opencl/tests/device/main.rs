//! Holds the back end to the reference interpreter, on the best OpenCL device of the machine.

mod embedded;
mod harness;
mod instructions;
mod items;
mod processes;
mod random;
mod random_programs;
mod resources;
mod slices;
