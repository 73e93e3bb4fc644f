//! The bytes of x86-64 instructions.
//!
//! VEX and EVEX share their opcodes, so one small table serves both vector lengths. An assembler crate
//! names each length and operand form apart, and takes longer to set up than a whole plan does.

/// The instruction set that code is made for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Vectors {
    Avx2,
    Avx512,
}

impl Vectors {
    pub(super) fn bytes(self) -> usize {
        match self {
            Self::Avx2 => 32,
            Self::Avx512 => 64,
        }
    }

    pub(super) fn registers(self) -> usize {
        self.bytes() / 2
    }
}

/// A vector instruction, apart from its operands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Opcode {
    /// 0 for none, 1 for `66`, 2 for `F3`.
    pub prefix: u8,
    /// 1 for `0F`, 2 for `0F 38`, 3 for `0F 3A`.
    pub map: u8,
    pub byte: u8,
    pub w: bool,
    /// The 128-bit form.
    pub short: bool,
    /// The mask register that it works under, or 0, and in the top bit whether the other lanes become 0.
    pub mask: u8,
}

/// A general register, by its number in the encoding.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Gpr(pub u8);

/// `[base + index * scale + offset]`
#[derive(Clone, Copy, Debug)]
pub(super) struct Address {
    pub base: Gpr,
    pub index: Option<(Gpr, usize)>,
    pub offset: usize,
}

impl Address {
    pub(super) fn fixed(base: Gpr, offset: usize) -> Self {
        Self {
            base,
            index: None,
            offset,
        }
    }
}

/// The operand that may be memory.
#[derive(Clone, Copy, Debug)]
pub(super) enum Rm {
    Register(u8),
    Memory(Address),
    /// At this position among the encoder's own bytes.
    Own(usize),
}

impl Rm {
    /// The `X` and `B` bits that extend it.
    fn extension(self) -> (u8, u8) {
        match self {
            Self::Register(number) => (number >> 4, number >> 3 & 1),
            Self::Memory(a) => (a.index.map_or(0, |(index, _)| index.0 >> 3), a.base.0 >> 3),
            Self::Own(_) => (0, 0),
        }
    }
}

/// The conditions of jumps, as unsigned comparisons.
#[derive(Clone, Copy)]
pub(super) enum Condition {
    Below = 2,
    BelowOrEqual = 6,
}

pub(super) struct Encoder {
    pub bytes: Vec<u8>,
    pub vectors: Vectors,
}

impl Encoder {
    pub(super) fn new(vectors: Vectors) -> Self {
        let bytes = Vec::new();
        Self { bytes, vectors }
    }

    /// `reg` and `rm` are the ModRM operands, and `extra` is the one in `vvvv`: 0 where there is none.
    pub(super) fn vector(&mut self, op: Opcode, reg: u8, extra: u8, rm: Rm, immediate: Option<u8>) {
        let (x, b) = rm.extension();
        let rxb = !((reg >> 3 & 1) << 7 | x << 6 | b << 5) & 0xe0;
        let wv = u8::from(op.w) << 7 | (!extra & 15) << 3 | op.prefix;
        match self.vectors {
            Vectors::Avx2 => self
                .bytes
                .extend([0xc4, rxb | op.map, wv | u8::from(!op.short) << 2]),
            Vectors::Avx512 => {
                let (high_reg, high_extra) = (!reg & 16, (!extra & 16) >> 1);
                let last = u8::from(!op.short) << 6 | high_extra | op.mask;
                self.bytes
                    .extend([0x62, rxb | high_reg | op.map, wv | 4, last]);
            }
        }
        self.bytes.push(op.byte);
        // The distance to a constant counts from the end of the instruction.
        self.operands(reg, rm, usize::from(immediate.is_some()));
        self.bytes.extend(immediate);
    }

    /// Offsets take 32 bits or none: EVEX would scale an 8-bit one by a factor that varies by opcode.
    fn operands(&mut self, reg: u8, rm: Rm, bytes_after: usize) {
        let reg = (reg & 7) << 3;
        let address = match rm {
            Rm::Register(number) => return self.bytes.push(0xc0 | reg | number & 7),
            Rm::Memory(address) => address,
            Rm::Own(position) => {
                self.bytes.push(reg | 5);
                let distance = position as i32 - (self.bytes.len() + 4 + bytes_after) as i32;
                return self.bytes.extend(distance.to_le_bytes());
            }
        };
        let base = address.base.0 & 7;
        let has_offset = address.offset != 0 || base == 5;
        let (index, scale) = address.index.map_or((4, 1), |(r, scale)| (r.0 & 7, scale));
        self.bytes.push(u8::from(has_offset) << 7 | reg | 4);
        self.bytes
            .push((scale.ilog2() as u8) << 6 | index << 3 | base);
        if has_offset {
            let offset = i32::try_from(address.offset).expect("rows are shorter than 2 GiB");
            self.bytes.extend(offset.to_le_bytes());
        }
    }

    fn general(&mut self, opcode: &[u8], reg: u8, rm: Rm) {
        let (x, b) = rm.extension();
        self.bytes.push(0x48 | (reg >> 3) << 2 | x << 1 | b);
        self.bytes.extend(opcode);
        self.operands(reg, rm, 0);
    }

    pub(super) fn mov(&mut self, to: Gpr, from: Rm) {
        self.general(&[0x8b], to.0, from);
    }

    pub(super) fn lea(&mut self, to: Gpr, address: Address) {
        self.general(&[0x8d], to.0, Rm::Memory(address));
    }

    pub(super) fn add(&mut self, register: Gpr, amount: i8) {
        self.general(&[0x83], 0, Rm::Register(register.0));
        self.bytes.push(amount as u8);
    }

    pub(super) fn compare(&mut self, a: Gpr, b: Gpr) {
        self.general(&[0x3b], a.0, Rm::Register(b.0));
    }

    pub(super) fn jump_back_if(&mut self, condition: Condition, target: usize) {
        let distance = (self.bytes.len() + 6 - target) as i32;
        self.bytes.extend([0x0f, 0x80 | condition as u8]);
        self.bytes.extend((-distance).to_le_bytes());
    }

    pub(super) fn push(&mut self, register: Gpr) {
        self.bytes
            .extend([0x40 | register.0 >> 3, 0x50 | register.0 & 7]);
    }

    pub(super) fn pop(&mut self, register: Gpr) {
        self.bytes
            .extend([0x40 | register.0 >> 3, 0x58 | register.0 & 7]);
    }

    /// Pads with no-ops, so that a loop starts on a fetch boundary.
    pub(super) fn align(&mut self, bytes: usize) {
        while let missing @ 1.. = self.bytes.len().wrapping_neg() % bytes {
            self.bytes.extend(match missing {
                8.. => &[0x0f, 0x1f, 0x84, 0, 0, 0, 0, 0][..],
                3.. => &[0x0f, 0x1f, 0],
                _ => &[0x90],
            });
        }
    }

    /// `vzeroupper`, then `ret`.
    pub(super) fn leave(&mut self) {
        self.bytes.extend([0xc5, 0xf8, 0x77, 0xc3]);
    }
}
