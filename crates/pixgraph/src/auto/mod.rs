//! The rule behind [`Device::Auto`](crate::Device::Auto): which device finishes a job sooner.
//!
//! The rates are fitted to the benchmark's `auto` suite, on two machines with an H100 and 1 to 16 threads of
//! a Xeon. A job is first weighed against that card, from the program alone, so one that the CPU wins never
//! loads an OpenCL driver. Any other is weighed again against the GPUs that the machine has.

mod gpus;
mod speed;

use pixgraph_ir::{Body, Instr, PlaneId, Program, Source, Type, ValueId};
use pixgraph_scheduler::Needs;

pub(crate) use gpus::Gpus;
use speed::GpuSpeed;

/// Loading the driver and making a context take a quarter of this, and building kernels the rest.
const GPU_START_SECONDS: f64 = 1.0;
/// The host waits for the GPU once in a run, and about once more for each collective.
const GPU_WAIT_SECONDS: f64 = 75e-6;
/// Transfers from and to memory that is not pinned. One machine has 12e9, and the other 4e9.
const TRANSFER_BYTES_PER_SECOND: f64 = 10e9;
const THREAD_LANE_BYTES_PER_SECOND: f64 = 170e9;
const THREAD_MEMORY_BYTES_PER_SECOND: f64 = 50e9;
/// The part of one thread's time that more threads do not shorten.
const SERIAL_SHARE: f64 = 0.045;
/// The threads meet at each collective, and one of them finishes it.
const CPU_COLLECTIVE_SECONDS: f64 = 30e-6;
/// A gather is one load for each lane, where other instructions take a whole vector.
const GATHER_INSTRUCTIONS: usize = 8;

/// What one run does for the outputs that are wanted.
#[derive(Debug, Default, PartialEq)]
struct Work {
    /// On single samples. A GPU takes as long over a byte as over a float.
    instructions: f64,
    /// Those instructions, each times the bytes of its widest value. A vector holds fewer wide values.
    lane_bytes: f64,
    /// The outputs, and the parts of the inputs that they need.
    touched_bytes: f64,
    /// The outputs, and the whole of each input that they need.
    transferred_bytes: f64,
    collectives: usize,
}

impl Work {
    fn of(program: &Program) -> Self {
        let needs = Needs::of(program);
        let samples = |plane: PlaneId| needs.planes[plane].area() as f64 * program.batch as f64;
        let bytes = |plane| samples(plane) * program.planes[plane].element.size() as f64;
        let outputs = program.outputs.iter().flat_map(|output| &output.planes);
        let output_bytes = outputs.map(|&plane| bytes(plane)).sum();
        let mut work = Self {
            touched_bytes: output_bytes,
            transferred_bytes: output_bytes,
            collectives: needs.lists.values().iter().filter(|&&is| is).count(),
            ..Self::default()
        };
        let mut uploaded = vec![false; program.inputs.len()];
        for (id, plane) in (program.planes.iter()).filter(|&(id, _)| !needs.planes[id].is_empty()) {
            match &plane.source {
                &Source::Input { input, .. } => {
                    work.touched_bytes += bytes(id);
                    uploaded[input] = true;
                }
                Source::Stage(body) => {
                    for (value, instr) in body.instrs.iter() {
                        let instructions = cost(instr, program) as f64 * samples(id);
                        work.instructions += instructions;
                        work.lane_bytes += instructions * widest(body, value) as f64;
                    }
                }
                Source::Collective(_) => work.collectives += 1,
                Source::Table(_) | Source::State(_) => {}
            }
        }
        for (input, _) in program.inputs.iter().zip(uploaded).filter(|&(_, is)| is) {
            let pixel_bytes = input.channels * input.element.size() * program.batch;
            work.transferred_bytes += input.extent.area() as f64 * pixel_bytes as f64;
        }
        work
    }

    /// That of a batch of so many such items, which share their waits.
    fn times(self, items: usize) -> Self {
        Self {
            instructions: self.instructions * items as f64,
            lane_bytes: self.lane_bytes * items as f64,
            touched_bytes: self.touched_bytes * items as f64,
            transferred_bytes: self.transferred_bytes * items as f64,
            collectives: self.collectives,
        }
    }

    /// Whether a GPU would finish `runs` runs before `threads` CPU threads.
    fn gpu_is_sooner(&self, gpu: GpuSpeed, threads: usize, runs: u64) -> bool {
        let (on_cpu, on_gpu) = (self.cpu_seconds(threads), self.gpu_seconds(gpu));
        tracing::debug!(work = ?self, ?gpu, on_cpu, on_gpu, "estimated seconds for one run");
        (on_cpu - on_gpu) * runs as f64 > GPU_START_SECONDS
    }

    fn cpu_seconds(&self, threads: usize) -> f64 {
        let on_one = self.lane_bytes / THREAD_LANE_BYTES_PER_SECOND
            + self.touched_bytes / THREAD_MEMORY_BYTES_PER_SECOND;
        on_one * (SERIAL_SHARE + (1.0 - SERIAL_SHARE) / threads as f64)
            + self.collectives as f64 * CPU_COLLECTIVE_SECONDS
    }

    fn gpu_seconds(&self, gpu: GpuSpeed) -> f64 {
        (1 + self.collectives) as f64 * GPU_WAIT_SECONDS
            + self.transferred_bytes / TRANSFER_BYTES_PER_SECOND
            + self.instructions / gpu.instructions_per_second
            + self.touched_bytes / gpu.memory_bytes_per_second
    }
}

fn cost(instr: &Instr, program: &Program) -> usize {
    match instr {
        Instr::Const(_) | Instr::Uniform(_) => 0,
        Instr::Taps(taps) => 2 * program.taps[taps.weights].count,
        Instr::Gather(_) => GATHER_INSTRUCTIONS,
        _ => 1,
    }
}

/// The bytes of a value or of its widest operand.
fn widest(body: &Body, value: ValueId) -> usize {
    let bytes = |&value: &ValueId| match body.types[value] {
        Type::Bool => 1,
        stored => stored.narrowest().size(),
    };
    let operands = body.instrs[value].operands().iter();
    operands.map(bytes).fold(bytes(&value), usize::max)
}

#[cfg(test)]
mod tests {
    use pixgraph_graph::{Graph, InputSpec, Request, lower};
    use pixgraph_ir::{Element, Shape};

    use super::{speed::Figures, *};

    /// As their drivers describe them.
    const H100: Figures = Figures {
        vendor_id: 0x10de,
        generation: Some(90),
        compute_units: 132,
        clock_megahertz: 1980,
        shares_host_memory: false,
    };
    const INTEL_UHD_620: Figures = Figures {
        vendor_id: 0x8086,
        generation: None,
        compute_units: 24,
        clock_megahertz: 1150,
        shares_host_memory: true,
    };

    fn shipped(name: &str, input: (Element, Shape), output: &str) -> Work {
        let path = format!("{}/../../graphs/{name}.ron", env!("CARGO_MANIFEST_DIR"));
        Work::of(&program(
            &std::fs::read_to_string(path).unwrap(),
            input,
            output,
        ))
    }

    fn program(text: &str, input: (Element, Shape), output: &str) -> Program {
        let graph = Graph::parse(text).unwrap();
        let inputs = vec![InputSpec::Array(input.0, input.1); graph.inputs().len()];
        let outputs = [output.to_owned()];
        let request = Request {
            outputs: Some(&outputs),
            ..Request::new(&inputs)
        };
        lower(&graph, &request).unwrap().program
    }

    #[test]
    fn only_what_the_wanted_outputs_need_is_weighed() {
        let text = r#"Pipeline(
            inputs: {"a": Image(), "b": Image()},
            nodes: {
                "not": Not(input: "a"),
                "corner": Crop(input: "not", x: 0, y: 0, width: 10, height: 20),
                "level": Equalize(input: "b"),
            },
            outputs: ["corner", "level"],
        )"#;
        let work = |side| {
            let input = (Element::U8, Shape::new(side, side, 1));
            Work::of(&program(text, input, "corner"))
        };
        let (small, large) = (work(20), work(1000));
        assert_eq!(large.instructions, small.instructions);
        assert_eq!(large.collectives, 0);
        assert_eq!(large.touched_bytes, 200.0 + 200.0);
        assert_eq!(large.transferred_bytes, 1000.0 * 1000.0 + 200.0);
    }

    /// At these thread counts the benchmark found that device 1.4 times as fast or more, on either machine.
    #[test]
    fn a_long_run_goes_to_the_device_that_was_measured_as_quicker() {
        let check = |name: &str, input, output, on_gpu: &[usize], on_cpu: &[usize]| {
            let (work, h100) = (shipped(name, input, output), GpuSpeed::from_figures(H100));
            for &threads in on_gpu.iter().chain(on_cpu) {
                let sooner = work.gpu_is_sooner(h100, threads, 1_000_000);
                assert_eq!(sooner, on_gpu.contains(&threads), "{name} on {threads}");
                assert!(!work.gpu_is_sooner(h100, threads, 1), "{name} once");
            }
        };
        let frame = |channels| (Element::U8, Shape::new(1920, 1080, channels));
        let micrograph = (Element::U16, Shape::new(2048, 2048, 1));
        check("motion-boxes", frame(3), "boxes", &[1], &[2, 4, 8, 16]);
        check("slam-features", frame(1), "features", &[1, 2, 4, 8], &[]);
        check("detector-input", frame(3), "tensor", &[], &[1, 2, 4, 8, 16]);
        check("spots", micrograph, "spots", &[1, 2, 4, 8, 16], &[]);
        check("edges", frame(1), "edges", &[1, 2, 4], &[16]);
    }

    #[test]
    fn the_fitted_card_is_the_fastest() {
        let larger = Figures {
            compute_units: 200,
            ..H100
        };
        assert_eq!(
            [H100, larger].map(GpuSpeed::from_figures),
            [GpuSpeed::FITTED; 2]
        );
    }

    /// Its 192 lanes at 1.15 GHz do less than the 32-byte vectors of four cores at 3 GHz.
    #[test]
    fn a_small_integrated_gpu_or_one_with_no_figures_takes_no_job_from_four_cores() {
        let silent = Figures {
            clock_megahertz: 0,
            ..H100
        };
        let frame = (Element::U8, Shape::new(1920, 1080, 1));
        let micrograph = (Element::U16, Shape::new(2048, 2048, 1));
        for work in [
            shipped("slam-features", frame, "features"),
            shipped("spots", micrograph, "spots"),
            shipped("edges", frame, "edges"),
        ] {
            let is_sooner = |gpu| work.gpu_is_sooner(GpuSpeed::from_figures(gpu), 4, u64::MAX);
            assert_eq!(
                [H100, INTEL_UHD_620, silent].map(is_sooner),
                [true, false, false]
            );
        }
    }
}
