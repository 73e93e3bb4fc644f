//! The instructions of a loop, before they have registers.

use pixgraph_ir::IdVec;

use super::{
    encode::Opcode,
    opcodes::{MOVDQU_STORE, MOVNTDQ},
};
use crate::lanes::{Access, VECTOR_BYTES};

pixgraph_ir::id!(/** A vector that has no register yet. */ pub(super) Virtual, "v");

/// Memory that a vector is loaded from, or stored to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Location {
    /// It moves along with the loop.
    Row(Access),
    /// The same in a row with so many elements to a pixel.
    Pixels(Access, usize),
    /// The first element of a row.
    RowStart(Access),
    Scalar(usize),
    /// One of the listing's constants.
    Constant(usize),
    Frame(usize),
}

/// What stands in one operand field of an instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Field {
    /// A mask register, a part of the opcode, or 0 in a field that is not used.
    Fixed(u8),
    In(Virtual),
    /// An input that may stay in memory.
    InOrMemory(Virtual),
    Out(Virtual),
    /// The input is overwritten by the output.
    InOut(Virtual, Virtual),
    Memory(Location),
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Inst {
    pub opcode: Opcode,
    /// `reg`, `vvvv`, `r/m`, and the register in the upper half of the immediate.
    pub fields: [Field; 4],
    pub immediate: Option<u8>,
    /// Whether `vvvv` and `r/m` may change places.
    pub commutes: bool,
}

#[derive(Default)]
pub(super) struct Listing {
    /// Sequences that run once, before the loop. Each makes one vector, which is kept throughout.
    pub before: Vec<Vec<Inst>>,
    /// The instructions before `loop_start` fill the carried registers. They run before the first iteration, and
    /// again before an overlapping last one. The rest is one iteration.
    pub body: Vec<Inst>,
    pub loop_start: usize,
    /// These have a register of their own, which keeps them from one vector to the next.
    pub carried: Vec<Virtual>,
    /// Whether it touches rows with three elements to a pixel.
    pub has_triples: bool,
    /// Constant vectors, which are put in front of the machine code.
    pub constants: Vec<[u8; VECTOR_BYTES]>,
    /// Where a vector can be read with no instruction of its own.
    pub homes: IdVec<Virtual, Option<Location>>,
}

impl Listing {
    /// Makes the stores of whole vectors bypass the cache. Their rows must then be aligned.
    pub(super) fn bypass_cache(&mut self) {
        let stores = self
            .body
            .iter_mut()
            .filter(|inst| inst.opcode == MOVDQU_STORE);
        stores.for_each(|inst| inst.opcode = MOVNTDQ);
    }
}
