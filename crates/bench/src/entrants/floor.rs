//! The CPU's memory floor: a loop that only reads a workload's inputs and writes its outputs.
//!
//! Each thread keeps to its own part of every buffer, and spins between runs. So a run pays neither
//! for waking a thread, nor for lines that another core holds.

use std::{
    hint::black_box,
    sync::atomic::{AtomicUsize, Ordering},
    thread::{self, ScopedJoinHandle},
};

use anyhow::Result;
use crossbeam_utils::Backoff;
use multiversion::multiversion;
use pixgraph::Tensor;
use pixgraph_cpu::image_memory;
use pixgraph_ir::Memory;

use crate::race::{self, Entrant};

/// What tables call it.
pub const FLOOR: &str = "floor";

/// A cache line.
type Line = [u64; 8];

/// The lines of its longest buffer that a thread takes before it turns to the next buffer.
const LINES_IN_STEP: usize = 64;

/// Which is faster depends on the processor, and on whether the data fits a cache.
#[derive(Clone, Copy)]
enum Order {
    Interleaved,
    /// `memset` can write a line without reading it first.
    ReadThenMemset,
}

/// One thread's part of each buffer.
struct Share<'a> {
    inputs: Vec<&'a [Line]>,
    output: &'a mut [Line],
}

/// The floor of a GPU: the time in which it moves so many bytes, at the bytes a second that a copy has shown.
pub fn at_rate<'a>(bytes: usize, rate: f64) -> Entrant<'a> {
    let seconds = bytes as f64 / rate;
    Entrant::self_timed(FLOOR, move |runs| Ok(vec![seconds; runs]))
        .form(format!("the bytes at {:.0} GB/s", rate / 1e9))
}

/// Each form of the loop.
pub fn entrants(
    inputs: &[Tensor],
    output_bytes: usize,
    threads: usize,
) -> Result<Vec<Entrant<'_>>> {
    let forms = [
        (Order::Interleaved, "reads and writes in step"),
        (Order::ReadThenMemset, "reads, then memset"),
    ];
    let entrant = |(order, form)| {
        let mut output = image_memory(output_bytes)?;
        let turn = move |runs| time(shares(inputs, output.bytes_mut(), threads), order, runs);
        Ok(Entrant::self_timed(FLOOR, turn).form(form))
    };
    forms.into_iter().map(entrant).collect()
}

fn shares<'a>(inputs: &'a [Tensor], output: &'a mut [u8], threads: usize) -> Vec<Share<'a>> {
    let (_, mut output, _) = bytemuck::pod_align_to_mut::<u8, Line>(output);
    let share = |thread: usize| {
        let part = |input: &'a Tensor| {
            let (_, lines, _) = bytemuck::pod_align_to::<u8, Line>(input.bytes());
            &lines[lines.len() * thread / threads..lines.len() * (thread + 1) / threads]
        };
        let length = output.len() / (threads - thread);
        Share {
            inputs: inputs.iter().map(part).collect(),
            output: output.split_off_mut(..length).unwrap_or_default(),
        }
    };
    (0..threads).map(share).collect()
}

fn time(shares: Vec<Share<'_>>, order: Order, runs: usize) -> Result<Vec<f64>> {
    let threads = shares.len();
    // Two spinning threads that start on one core can stay there for a whole turn.
    let cores = core_affinity::get_core_ids().filter(|cores| cores.len() == threads);
    let finished = AtomicUsize::new(0);
    let work = |number: usize, mut share: Share<'_>| {
        if let Some(cores) = &cores {
            core_affinity::set_for_current(cores[number]);
        }
        let mut due = 0;
        race::time(runs, || {
            black_box(touch(&mut share, order));
            finished.fetch_add(1, Ordering::Release);
            due += threads;
            wait_for(&finished, due);
            Ok(())
        })
    };
    let by_thread: Vec<_> = thread::scope(|scope| {
        let spawn = |(number, share)| scope.spawn(move || work(number, share));
        let workers: Vec<_> = shares.into_iter().enumerate().map(spawn).collect();
        let join = |worker: ScopedJoinHandle<'_, _>| worker.join().expect("the loop cannot panic");
        workers.into_iter().map(join).collect::<Result<_>>()
    })?;
    // A thread that starts a run late sees it as shorter than it was.
    let longest = |run: usize| by_thread.iter().map(|times| times[run]).fold(0.0, f64::max);
    Ok((0..runs).map(longest).collect())
}

fn wait_for(counter: &AtomicUsize, count: usize) {
    let backoff = Backoff::new();
    while counter.load(Ordering::Acquire) < count {
        backoff.snooze();
    }
}

/// Reads and writes every line, and gives the xor of those read.
#[multiversion(targets("x86_64+avx512f", "x86_64+avx2"))]
fn touch(share: &mut Share, order: Order) -> u64 {
    let longest =
        (share.inputs.iter().map(|input| input.len())).fold(share.output.len(), usize::max);
    let steps = longest.div_ceil(LINES_IN_STEP);
    let mut sum = 0;
    for step in 0..steps {
        let part = |lines: usize| lines * step / steps..lines * (step + 1) / steps;
        for input in &share.inputs {
            for word in input[part(input.len())].as_flattened() {
                sum ^= word;
            }
        }
        if let Order::Interleaved = order {
            let part = part(share.output.len());
            share.output[part].as_flattened_mut().fill(sum);
        }
    }
    if let Order::ReadThenMemset = order {
        bytemuck::cast_slice_mut(share.output).fill(sum as u8);
    }
    sum
}

#[cfg(test)]
mod tests {
    use pixgraph::{Element, Shape};

    use super::*;

    #[test]
    fn every_line_is_read_once_and_written() {
        let mut input = Tensor::zeros(Element::U64, Shape::new(8, 1001, 1)).unwrap();
        let mut rng = fastrand::Rng::with_seed(1);
        let words = input.samples_mut::<u64>().unwrap();
        words.fill_with(|| rng.u64(..));
        let expected = words.iter().fold(0, |sum, word| sum ^ word);
        let inputs = [input];
        for order in [Order::Interleaved, Order::ReadThenMemset] {
            let mut output = image_memory(64 * 301).unwrap();
            let shares = shares(&inputs, output.bytes_mut(), 3).into_iter();
            assert_eq!(
                shares.fold(0, |sum, mut share| sum ^ touch(&mut share, order)),
                expected
            );
            assert!(output.bytes().chunks(8).all(|word| word != [0; 8]));
        }
    }
}
