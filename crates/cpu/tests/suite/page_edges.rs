//! Buffers that touch an inaccessible page, so that one byte too many ends the process.
#![allow(unsafe_code, reason = "only the system can make a page inaccessible")]

use std::io::Write;

use libc::{MAP_ANON, MAP_FAILED, MAP_PRIVATE, PROT_NONE, PROT_READ, PROT_WRITE};
use pixgraph_cpu::{Cpu, Isa, Reference};
use pixgraph_ir::{List, Program, Tensor, View, ViewMut};
use pixgraph_scheduler::{Backend, Carried, Fusion, Job};

use crate::runs::{plan, workloads};

/// A whole number of pages on every system.
const GUARD_BYTES: usize = 64 << 10;

/// The end of a buffer that touches a guard.
#[derive(Clone, Copy, Debug)]
enum Edge {
    Start,
    End,
}

/// A copy of some bytes, between two guards.
struct Guarded {
    mapping: *mut u8,
    mapped_bytes: usize,
    start: usize,
    len: usize,
}

impl Guarded {
    fn new(bytes: &[u8], edge: Edge) -> Self {
        let open_bytes = bytes.len().next_multiple_of(GUARD_BYTES);
        let (mapped_bytes, flags) = (open_bytes + 2 * GUARD_BYTES, MAP_PRIVATE | MAP_ANON);
        // SAFETY: the mapping is new, and the range that is opened lies within it.
        let mapping = unsafe {
            let mapping = libc::mmap(std::ptr::null_mut(), mapped_bytes, PROT_NONE, flags, -1, 0);
            assert_ne!(mapping, MAP_FAILED);
            let open = mapping.byte_add(GUARD_BYTES);
            assert_eq!(libc::mprotect(open, open_bytes, PROT_READ | PROT_WRITE), 0);
            mapping.cast()
        };
        let start = match edge {
            Edge::Start => GUARD_BYTES,
            Edge::End => GUARD_BYTES + open_bytes - bytes.len(),
        };
        let mut this = Self {
            mapping,
            mapped_bytes,
            start,
            len: bytes.len(),
        };
        this.bytes().copy_from_slice(bytes);
        this
    }

    fn bytes(&mut self) -> &mut [u8] {
        // SAFETY: `new` opened this range, and it stays mapped for as long as `self` is borrowed.
        unsafe { std::slice::from_raw_parts_mut(self.mapping.add(self.start), self.len) }
    }
}

impl Drop for Guarded {
    fn drop(&mut self) {
        // SAFETY: `new` mapped exactly this, and no slice of it outlives `self`.
        unsafe { libc::munmap(self.mapping.cast(), self.mapped_bytes) };
    }
}

fn run(
    (backend, fusion): (&dyn Backend, Fusion),
    program: &Program,
    inputs: &[Tensor],
    edge: Edge,
) -> (Vec<Tensor>, Vec<List>) {
    let plan = plan(backend, program, fusion);
    let mut results = plan.new_outputs().unwrap();
    let mut lists = vec![List::default(); program.list_outputs.len()];
    let [mut read, mut written] = [inputs, &results].map(|tensors| {
        let guarded = |tensor: &Tensor| Guarded::new(tensor.bytes(), edge);
        tensors.iter().map(guarded).collect::<Vec<_>>()
    });
    let inputs: Vec<_> = (read.iter_mut().zip(inputs))
        .map(|(memory, like)| {
            View::from_bytes(memory.bytes(), like.element(), like.shape()).unwrap()
        })
        .collect();
    let mut outputs: Vec<_> = (written.iter_mut().zip(&results))
        .map(|(memory, like)| {
            ViewMut::from_bytes(memory.bytes(), like.element(), like.shape()).unwrap()
        })
        .collect();
    let mut state = Carried::default();
    let job = Job::new(&inputs, &mut outputs, &mut lists, &mut state);
    backend.prepare(plan).unwrap().run(job).unwrap();
    for (result, memory) in results.iter_mut().zip(&mut written) {
        result.bytes_mut().copy_from_slice(memory.bytes());
    }
    (results, lists)
}

#[test]
fn no_run_touches_a_byte_outside_its_buffers() {
    let backends = Isa::available().into_iter();
    let backends: Vec<_> = backends.map(|isa| (isa, Cpu::with_isa(2, isa))).collect();
    let is_verbose = std::env::var_os("PIXGRAPH_TEST_VERBOSE").is_some();
    for (name, program, inputs) in workloads(360) {
        let expected = run(
            (&Reference, Fusion::AcrossNodes),
            &program,
            &inputs,
            Edge::End,
        );
        for (isa, cpu) in &backends {
            if is_verbose {
                // The harness would hold back what `println!` writes, and a crash would lose it.
                writeln!(std::io::stdout(), "{name}, {isa}").unwrap();
            }
            for fusion in [Fusion::AcrossNodes, Fusion::WithinNodes] {
                for edge in [Edge::Start, Edge::End] {
                    let found = run((cpu, fusion), &program, &inputs, edge);
                    assert_eq!(
                        found, expected,
                        "{name}, {isa}, {fusion:?}, {edge:?}\n{program}"
                    );
                }
            }
        }
    }
}
