//! Row operations that move elements between lanes, which a loop in one lane width cannot do.
#![allow(unsafe_code)] // rows are raw pointers, and vectors are intrinsics

#[cfg(target_arch = "x86_64")]
mod avx2;
#[cfg(target_arch = "x86_64")]
mod avx512;
#[cfg(target_arch = "x86_64")]
mod byte_vectors;
#[cfg(target_arch = "x86_64")]
mod channel_blocks;
mod channels;
mod copy;
mod dispatch;
mod gather;
mod look_up;
mod portable;
mod reorder;
#[cfg(target_arch = "x86_64")]
mod reorder_blocks;
mod resample_x;
mod resample_y;
mod running_sums;
mod simd;
mod transpose;
mod weighing;

pub(crate) use channels::Shuffle;
pub(crate) use copy::{copy_few, copy_strided};
pub(crate) use gather::{Gatherer, Tap};
pub(crate) use look_up::look_up;
pub(crate) use reorder::Reorderer;
pub(crate) use resample_x::{Columns, Sources};
pub(crate) use resample_y::weigh_rows;
pub(crate) use running_sums::add_running_sums;
pub(crate) use transpose::Transposer;
pub(crate) use weighing::Weighing;

/// How far past its last element a row may be read.
pub(crate) const OVERREAD_BYTES: usize = 128;
