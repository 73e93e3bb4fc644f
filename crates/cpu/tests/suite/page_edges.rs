//! Buffers that touch an inaccessible page, so that one byte too many ends the process.
#![allow(unsafe_code, reason = "only the system can make a page inaccessible")]

use std::io::Write;

use pixgraph_cpu::Reference;
use pixgraph_scheduler::Fusion;
use rustix::mm::{self, MapFlags, MprotectFlags, ProtFlags};

use crate::{layouts::Case, runs::workloads};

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
        let (mapped_bytes, flags) = (open_bytes + 2 * GUARD_BYTES, MapFlags::PRIVATE);
        // SAFETY: the mapping is new, and the range that is opened lies within it.
        let mapping = unsafe {
            let mapping = mm::mmap_anonymous(
                std::ptr::null_mut(),
                mapped_bytes,
                ProtFlags::empty(),
                flags,
            )
            .unwrap();
            let open = mapping.byte_add(GUARD_BYTES);
            mm::mprotect(open, open_bytes, MprotectFlags::READ | MprotectFlags::WRITE).unwrap();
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
        this.as_mut().copy_from_slice(bytes);
        this
    }
}

impl AsMut<[u8]> for Guarded {
    fn as_mut(&mut self) -> &mut [u8] {
        // SAFETY: `new` opened this range, and it stays mapped for as long as `self` is borrowed.
        unsafe { std::slice::from_raw_parts_mut(self.mapping.add(self.start), self.len) }
    }
}

impl Drop for Guarded {
    fn drop(&mut self) {
        // SAFETY: `new` mapped exactly this, and no slice of it outlives `self`.
        unsafe { mm::munmap(self.mapping.cast(), self.mapped_bytes) }.unwrap();
    }
}

#[test]
fn no_run_touches_a_byte_outside_its_buffers() {
    let backends = crate::backends(2);
    let is_verbose = std::env::var_os("PIXGRAPH_TEST_VERBOSE").is_some();
    for workload in workloads(432) {
        // The random test has the same programs, so here they get other layouts.
        let (name, seed) = (workload.name, workload.seed.rotate_left(32));
        let case = Case::random(workload.program, &workload.inputs, seed);
        let expected = case.run(&Reference, Fusion::AcrossNodes);
        for (isa, cpu) in &backends {
            if is_verbose {
                // The harness would hold back what `println!` writes, and a crash would lose it.
                writeln!(std::io::stdout(), "{name}, {isa}").unwrap();
            }
            for fusion in [Fusion::AcrossNodes, Fusion::WithinNodes] {
                for edge in [Edge::Start, Edge::End] {
                    let found = case.run_in(cpu, fusion, |bytes| Guarded::new(bytes, edge));
                    let place = format_args!("{name}, {isa}, {fusion:?}, {edge:?}");
                    assert_eq!(found, expected, "{place}\n{}", case.program);
                }
            }
        }
    }
}
