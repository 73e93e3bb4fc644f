//! The vector instructions in use, by their names in the processor manuals without the leading `v`.
//! An array holds the forms for 8, 16 and 32-bit lanes.

use super::encode::Opcode;

const fn op(prefix: u8, map: u8, byte: u8) -> Opcode {
    Opcode {
        prefix,
        map,
        byte,
        w: false,
        short: false,
        mask: 0,
    }
}

/// An instruction on packed singles.
const fn ps(byte: u8) -> Opcode {
    op(0, 1, byte)
}

/// An instruction with the prefix `66`. Its map is in the upper byte: none, `38` or `3A`.
const fn p(code: u16) -> Opcode {
    let map = match code >> 8 {
        0 => 1,
        0x38 => 2,
        _ => 3,
    };
    op(1, map, code as u8)
}

const fn f3(code: u16) -> Opcode {
    Opcode {
        prefix: 2,
        ..p(code)
    }
}

const fn wide(op: Opcode) -> Opcode {
    Opcode { w: true, ..op }
}

pub(super) const fn short(op: Opcode) -> Opcode {
    Opcode { short: true, ..op }
}

/// Under the mask register that comparisons set.
const fn masked(op: Opcode) -> Opcode {
    Opcode { mask: 1, ..op }
}

pub(super) const PADD: [Opcode; 3] = [p(0xfc), p(0xfd), p(0xfe)];
pub(super) const PSUB: [Opcode; 3] = [p(0xf8), p(0xf9), p(0xfa)];
pub(super) const PADDUS: [Opcode; 2] = [p(0xdc), p(0xdd)];
pub(super) const PADDS: [Opcode; 2] = [p(0xec), p(0xed)];
pub(super) const PSUBUS: [Opcode; 2] = [p(0xd8), p(0xd9)];
pub(super) const PSUBS: [Opcode; 2] = [p(0xe8), p(0xe9)];
pub(super) const PMINU: [Opcode; 3] = [p(0xda), p(0x383a), p(0x383b)];
pub(super) const PMINS: [Opcode; 3] = [p(0x3838), p(0xea), p(0x3839)];
pub(super) const PMAXU: [Opcode; 3] = [p(0xde), p(0x383e), p(0x383f)];
pub(super) const PMAXS: [Opcode; 3] = [p(0x383c), p(0xee), p(0x383d)];
pub(super) const PABS: [Opcode; 3] = [p(0x381c), p(0x381d), p(0x381e)];
pub(super) const PBROADCAST: [Opcode; 3] = [p(0x3878), p(0x3879), p(0x3858)];
pub(super) const PMULLW: Opcode = p(0xd5);
pub(super) const PMULLD: Opcode = p(0x3840);
pub(super) const PMULHW: Opcode = p(0xe5);
pub(super) const PMULHUW: Opcode = p(0xe4);
pub(super) const PMULHRSW: Opcode = p(0x380b);
pub(super) const PMADDWD: Opcode = p(0xf5);
pub(super) const PMADDUBSW: Opcode = p(0x3804);
pub(super) const PAND: Opcode = p(0xdb);
pub(super) const POR: Opcode = p(0xeb);
pub(super) const PXOR: Opcode = p(0xef);

/// Shifts by an immediate. Bytes have none, and borrow the one for words.
pub(super) const PSHIFT: [Opcode; 3] = [p(0x71), p(0x71), p(0x72)];
/// What `PSHIFT` does, which stands in the `reg` field.
pub(super) const SHIFT_RIGHT: u8 = 2;
pub(super) const SHIFT_RIGHT_SIGNED: u8 = 4;
pub(super) const SHIFT_LEFT: u8 = 6;

pub(super) const ADDPS: Opcode = ps(0x58);
pub(super) const MULPS: Opcode = ps(0x59);
pub(super) const SUBPS: Opcode = ps(0x5c);
pub(super) const MINPS: Opcode = ps(0x5d);
pub(super) const DIVPS: Opcode = ps(0x5e);
pub(super) const MAXPS: Opcode = ps(0x5f);
pub(super) const SQRTPS: Opcode = ps(0x51);
pub(super) const CMPPS: Opcode = ps(0xc2);
pub(super) const CVTDQ2PS: Opcode = ps(0x5b);
pub(super) const CVTPS2DQ: Opcode = p(0x5b);
pub(super) const CVTPH2PS: Opcode = p(0x3813);
pub(super) const CVTPS2PH: Opcode = p(0x3a1d);
pub(super) const ROUNDPS: Opcode = p(0x3a08);
pub(super) const FMADD231PS: Opcode = p(0x38b8);
pub(super) const FMADD213PS: Opcode = p(0x38a8);

pub(super) const MOVDQU_LOAD: Opcode = f3(0x6f);
pub(super) const MOVDQU_STORE: Opcode = f3(0x7f);
pub(super) const MOVDQU_LOAD_128: Opcode = short(MOVDQU_LOAD);
pub(super) const MOVNTDQ: Opcode = p(0xe7);
/// Bytes to words, bytes to double words, and words to double words.
pub(super) const PMOVZX: [Opcode; 3] = [p(0x3830), p(0x3831), p(0x3833)];
pub(super) const PMOVSX: [Opcode; 3] = [p(0x3820), p(0x3821), p(0x3823)];

pub(super) const PALIGNR: Opcode = p(0x3a0f);
pub(super) const PSHUFB: Opcode = p(0x3800);
/// Words to bytes, and double words to words.
pub(super) const PACKUS: [Opcode; 2] = [p(0x67), p(0x382b)];
pub(super) const PACKSS: [Opcode; 2] = [p(0x63), p(0x6b)];

// AVX2 alone.
pub(super) const PERM2I128: Opcode = p(0x3a46);
pub(super) const PSHUFD: Opcode = p(0x70);
pub(super) const PERMQ: Opcode = wide(p(0x3a00));
pub(super) const PCMPEQ: [Opcode; 3] = [p(0x74), p(0x75), p(0x76)];
pub(super) const PCMPGT: [Opcode; 3] = [p(0x64), p(0x65), p(0x66)];
pub(super) const PBLENDVB: Opcode = p(0x3a4c);
pub(super) const EXTRACTI128: Opcode = p(0x3a39);
pub(super) const MOVQ_STORE: Opcode = short(p(0xd6));
pub(super) const INSERTI128: Opcode = p(0x3a38);
pub(super) const PBLENDD: Opcode = p(0x3a02);

// AVX-512 alone.
pub(super) const ALIGND: Opcode = p(0x3a03);
pub(super) const PMOVD2M: Opcode = f3(0x3839);
/// The mask register that selects the first three quarters of a vector. The next two moves work under it, and
/// the load clears the last quarter.
pub(super) const THREE_QUARTERS: u8 = 2;
pub(super) const LOAD_THREE_QUARTERS: Opcode = Opcode {
    mask: THREE_QUARTERS | 0x80,
    ..MOVDQU_LOAD
};
pub(super) const STORE_THREE_QUARTERS: Opcode = Opcode {
    mask: THREE_QUARTERS,
    ..MOVDQU_STORE
};
pub(super) const PCMP: [Opcode; 3] = [p(0x3a3f), wide(p(0x3a3f)), p(0x3a1f)];
pub(super) const PCMPU: [Opcode; 3] = [p(0x3a3e), wide(p(0x3a3e)), p(0x3a1e)];
pub(super) const PMOVM2: [Opcode; 3] = [f3(0x3828), wide(f3(0x3828)), f3(0x3838)];
pub(super) const PBLENDM: [Opcode; 3] = [
    masked(p(0x3866)),
    masked(wide(p(0x3866))),
    masked(p(0x3864)),
];
pub(super) const PERMD: Opcode = p(0x3836);
pub(super) const PERMT2D: Opcode = p(0x387e);
pub(super) const PERMB: Opcode = p(0x388d);
pub(super) const PERMT2B: Opcode = p(0x387d);
pub(super) const PDPWSSD: Opcode = p(0x3852);
pub(super) const PTERNLOGD: Opcode = p(0x3a25);
/// The reverse of `PMOVZX`, in the same order.
pub(super) const PMOV_NARROW: [Opcode; 3] = [f3(0x3830), f3(0x3831), f3(0x3833)];
/// The same to bytes, with saturation of unsigned lanes.
pub(super) const PMOVUS: [Opcode; 2] = [f3(0x3810), f3(0x3811)];
