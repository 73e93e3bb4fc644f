//! Runs a program on memory that is laid out as a caller might lend it.

use fastrand::Rng;
use pixgraph_ir::{Element, List, Program, Shape, Tensor, View, ViewMut};
use pixgraph_scheduler::{Backend, Carried, Fusion, Job};

use crate::runs::plan;

/// What fills the memory between samples, and an output before its run.
const GAP: u8 = 0xa5;

// The axes, in the order of the strides.
const BATCH: usize = 0;
const ROW: usize = 1;
const COLUMN: usize = 2;
const CHANNEL: usize = 3;

/// An input in the fewest bytes that its strides allow.
pub struct Strided {
    bytes: Vec<u8>,
    element: Element,
    shape: Shape,
    start: usize,
    strides: [isize; 4],
}

impl Strided {
    /// Where the strides make samples share their place, the last of them stays.
    pub fn new(tensor: &Tensor, stride_samples: [isize; 4]) -> Self {
        let (element, shape, size) = (tensor.element(), tensor.shape(), tensor.element().size());
        let (lens, strides) = (lens(shape), stride_samples.map(|n| n * size as isize));
        let reaches = [0, 1, 2, 3].map(|axis| (lens[axis] as isize - 1) * strides[axis]);
        let start: usize = reaches.iter().map(|&reach| -reach.min(0) as usize).sum();
        let span: usize = reaches.iter().map(|reach| reach.unsigned_abs()).sum();
        let mut bytes = vec![GAP; span + size];
        for (mut number, sample) in tensor.bytes().chunks(size).enumerate() {
            let mut place = start as isize;
            for axis in [CHANNEL, COLUMN, ROW, BATCH] {
                place += (number % lens[axis]) as isize * strides[axis];
                number /= lens[axis];
            }
            bytes[place as usize..][..size].copy_from_slice(sample);
        }
        Self {
            bytes,
            element,
            shape,
            start,
            strides,
        }
    }

    pub fn packed(tensor: &Tensor) -> Self {
        Self {
            bytes: tensor.bytes().to_vec(),
            element: tensor.element(),
            shape: tensor.shape(),
            start: 0,
            strides: tensor.view().strides(),
        }
    }

    /// Most have packed pixels, since a run copies the rows of any other before it does much with them.
    fn random(tensor: &Tensor, rng: &mut Rng) -> Self {
        let (lens, mut order) = (lens(tensor.shape()), [CHANNEL, COLUMN, ROW, BATCH]);
        let is_scattered = rng.u8(..8) == 0;
        if is_scattered {
            rng.shuffle(&mut order);
        }
        let (mut strides, mut filled) = ([0; 4], 1);
        for axis in order {
            let padded = filled + rng.isize(1..=filled.min(70));
            strides[axis] = match rng.u8(..12) {
                // The stride of an axis with one place may be anything, and in NumPy it often is.
                0..6 if lens[axis] == 1 => [0, -1, strides[COLUMN], 1 << 20][rng.usize(..4)],
                _ if axis >= COLUMN && !is_scattered => filled,
                0 => 0,
                1 => rng.isize(-filled..=filled),
                2 => -filled,
                3 => -padded,
                4..8 => padded,
                _ => filled,
            };
            filled += (lens[axis] as isize - 1) * strides[axis].abs();
        }
        Self::new(tensor, strides)
    }
}

fn lens(shape: Shape) -> [usize; 4] {
    [
        shape.batch(),
        shape.height(),
        shape.width(),
        shape.channels(),
    ]
}

/// A program, with its inputs and the form of its outputs.
pub struct Case {
    pub program: Program,
    pub inputs: Vec<Strided>,
    /// The samples between the rows of each output.
    pub padding: usize,
}

impl Case {
    pub fn random(program: Program, inputs: &[Tensor], seed: u64) -> Self {
        let rng = &mut Rng::with_seed(!seed);
        let is_packed = rng.u8(..3) == 0;
        let lay_out = |tensor| match is_packed {
            true => Strided::packed(tensor),
            false => Strided::random(tensor, rng),
        };
        Self {
            program,
            inputs: inputs.iter().map(lay_out).collect(),
            padding: [0, 0, 1, rng.usize(..70)][rng.usize(..4)],
        }
    }

    pub fn run(&self, backend: &dyn Backend, fusion: Fusion) -> (Vec<Tensor>, Vec<List>) {
        self.run_in(backend, fusion, <[u8]>::to_vec)
    }

    /// Runs it on the copies of its buffers that `lend` makes. Panics if padding was written.
    pub fn run_in<M: AsMut<[u8]>>(
        &self,
        backend: &dyn Backend,
        fusion: Fusion,
        lend: impl Fn(&[u8]) -> M,
    ) -> (Vec<Tensor>, Vec<List>) {
        let plan = plan(backend, &self.program, fusion);
        let mut results = plan.new_outputs().unwrap();
        let mut lists = vec![List::default(); self.program.list_outputs.len()];
        let rows: Vec<_> = (results.iter().map(|like| Rows::of(like, self.padding))).collect();
        let mut read: Vec<_> = self.inputs.iter().map(|input| lend(&input.bytes)).collect();
        let mut written: Vec<_> = rows.iter().map(|rows| lend(&rows.blank())).collect();
        let inputs = read.iter_mut().zip(&self.inputs).map(|(memory, like)| {
            let bytes = memory.as_mut();
            View::from_strided_bytes(bytes, like.element, like.shape, like.start, like.strides)
        });
        let outputs = written.iter_mut().zip(&results).zip(&rows);
        let outputs = outputs.map(|((memory, like), rows)| {
            ViewMut::from_padded_bytes(memory.as_mut(), like.element(), like.shape(), rows.step)
        });
        let inputs: Vec<_> = inputs.map(Result::unwrap).collect();
        let mut outputs: Vec<_> = outputs.map(Result::unwrap).collect();
        let mut state = Carried::default();
        let job = Job::new(&inputs, &mut outputs, &mut lists, &mut state);
        backend.prepare(plan).unwrap().run(job).unwrap();
        for ((result, memory), rows) in results.iter_mut().zip(&mut written).zip(&rows) {
            rows.pack(memory.as_mut(), result.bytes_mut());
        }
        (results, lists)
    }
}

/// The stored rows of an output.
struct Rows {
    count: usize,
    bytes: usize,
    step: usize,
}

impl Rows {
    fn of(packed: &Tensor, padding: usize) -> Self {
        let bytes = packed.view().strides()[ROW] as usize;
        Self {
            count: packed.bytes().len() / bytes,
            bytes,
            step: bytes + padding * packed.element().size(),
        }
    }

    fn blank(&self) -> Vec<u8> {
        vec![GAP; (self.count - 1) * self.step + self.bytes]
    }

    fn pack(&self, padded: &[u8], packed: &mut [u8]) {
        for (from, to) in padded.chunks(self.step).zip(packed.chunks_mut(self.bytes)) {
            let (row, gap) = from.split_at(self.bytes);
            assert!(gap.iter().all(|&byte| byte == GAP), "padding was written");
            to.copy_from_slice(row);
        }
    }
}
