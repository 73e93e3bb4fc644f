//! The rule behind [`Device::Auto`](crate::Device::Auto): which device finishes a job sooner.
//!
//! It looks only at the program, so a job that the CPU wins never loads an OpenCL driver.

use pixgraph_ir::{Instr, Plane, Program, Source};

/// Loading the driver and making a context take a quarter of this, and building kernels the rest.
const GPU_START_SECONDS: f64 = 1.0;
/// What the benchmark's `small/peaks` takes on a GPU beyond its transfers.
const GPU_LAUNCH_SECONDS: f64 = 100e-6;
/// Transfers from and to memory that is not pinned.
const TRANSFER_BYTES_PER_SECOND: f64 = 10e9;
/// IR instructions on single samples: geometric means over the benchmark's eight jobs, on an H200 and on
/// one thread of a Xeon. The jobs lie within a factor of five of the first, and 2.5 of the second.
const GPU_INSTRUCTIONS_PER_SECOND: f64 = 9e12;
const CPU_THREAD_INSTRUCTIONS_PER_SECOND: f64 = 45e9;
/// Sixteen threads run those jobs about ten times as fast as one.
const THREAD_EXPONENT: f64 = 0.85;
/// A gather is one load for each lane, where other instructions take a whole vector.
const GATHER_INSTRUCTIONS: usize = 8;

/// Whether a GPU would finish `runs` runs of the program before `threads` CPU threads.
pub(crate) fn gpu_is_sooner(program: &Program, threads: usize, runs: u64) -> bool {
    let instructions = instructions(program);
    let on_cpu = instructions
        / (CPU_THREAD_INSTRUCTIONS_PER_SECOND * (threads as f64).powf(THREAD_EXPONENT));
    let on_gpu = GPU_LAUNCH_SECONDS
        + transferred_bytes(program) / TRANSFER_BYTES_PER_SECOND
        + instructions / GPU_INSTRUCTIONS_PER_SECOND;
    tracing::debug!(
        instructions,
        on_cpu,
        on_gpu,
        "estimated seconds for one run"
    );
    (on_cpu - on_gpu) * runs as f64 > GPU_START_SECONDS
}

fn samples(program: &Program, plane: &Plane) -> f64 {
    plane.extent.area() as f64 * program.batch as f64
}

fn instructions(program: &Program) -> f64 {
    let of_plane = |plane: &Plane| {
        let instrs = plane.body().map_or(&[][..], |body| body.instrs.values());
        let each: usize = instrs.iter().map(|instr| cost(instr, program)).sum();
        each as f64 * samples(program, plane)
    };
    program.planes.values().iter().map(of_plane).sum()
}

fn transferred_bytes(program: &Program) -> f64 {
    let inputs = (program.planes.values().iter())
        .filter(|plane| matches!(plane.source, Source::Input { .. }));
    let outputs = (program.outputs.iter().flat_map(|output| &output.planes))
        .map(|&plane| &program.planes[plane]);
    let bytes = |plane: &Plane| samples(program, plane) * plane.element.size() as f64;
    inputs.chain(outputs).map(bytes).sum()
}

fn cost(instr: &Instr, program: &Program) -> usize {
    match instr {
        Instr::Const(_) | Instr::Uniform(_) => 0,
        Instr::Taps(taps) => 2 * program.taps[taps.weights].count,
        Instr::Gather(_) => GATHER_INSTRUCTIONS,
        _ => 1,
    }
}
