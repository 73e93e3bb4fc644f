//! Moves many pieces between the host and one buffer in few transfers, by way of pinned memory.

use std::{collections::VecDeque, ops::Range};

use pixgraph_ir::Memory;

use crate::{
    driver::{Event, Rows},
    fault::Result,
    layout::ALIGNMENT,
    memory::{self, Buffer},
    run::Run,
};

/// The most that one transfer moves, unless a single piece is larger. At this size its fixed cost does not show.
pub(crate) const TRANSFER_BYTES: usize = 32 << 20;
/// Below this, moving ordinary memory is quicker than getting pinned memory.
const LEAST_PINNED_BYTES: usize = 64 << 10;
/// Below this, copying is quicker than waking a thread.
const LEAST_BYTES_PER_THREAD: usize = 256 << 10;

/// Some bytes of a buffer, and what holds them on the host. Pieces are listed in the buffer's order.
pub(crate) struct Piece<T> {
    pub start: usize,
    pub bytes: usize,
    pub host: T,
}

impl<T> Piece<T> {
    /// Its end, with the padding that a wide load may touch.
    fn end(&self) -> usize {
        (self.start + self.bytes).next_multiple_of(ALIGNMENT)
    }
}

/// Copies pieces to a buffer. `pack` writes the bytes of one. The gaps between them get any values.
pub(crate) fn upload<T: Send>(
    run: &Run,
    buffer: &Buffer,
    pieces: &mut [Piece<T>],
    pack: impl Fn(&mut T, &mut [u8]) + Sync,
) -> Result<()> {
    // One transfer goes on while the next is packed.
    let mut pending = VecDeque::<(Box<dyn Event>, usize)>::new();
    in_transfers(run, pieces, |pieces, place| {
        if pending.len() == 2 {
            pending
                .pop_front()
                .map_or(Ok(()), |(event, _)| event.wait())?;
        }
        let (len, mut staged) = (place.len(), staging_memory(run, place.len())?);
        copy_each(run, pieces, &mut staged.bytes_mut()[..len], &pack);
        pending.push_back((run.queue().start_write(buffer, place, staged)?, len));
        Ok(())
    })?;
    for (event, len) in pending {
        match run.is_guest() {
            true => run.session.in_flight.add(event.into(), len, Vec::new()),
            false => event.wait()?,
        }
    }
    Ok(())
}

/// A buffer that starts with these bytes.
pub(crate) fn new_buffer(run: &Run, bytes: &[u8]) -> Result<Buffer> {
    let buffer = run.buffer(bytes.len())?;
    let whole = Piece {
        start: 0,
        bytes: bytes.len(),
        host: bytes,
    };
    upload(run, &buffer, &mut [whole], |bytes, staged| {
        staged.copy_from_slice(bytes)
    })?;
    Ok(buffer)
}

/// Copies pieces from a buffer. `unpack` takes the bytes of one.
pub(crate) fn download<T: Send>(
    run: &Run,
    buffer: &Buffer,
    pieces: &mut [Piece<T>],
    unpack: impl Fn(&mut T, &[u8]) + Sync,
) -> Result<()> {
    in_transfers(run, pieces, |pieces, place| {
        let mut staged = staging_memory(run, place.len())?;
        let staged = &mut staged.bytes_mut()[..place.len()];
        run.queue().read(buffer, Rows::bytes(place), staged)?;
        copy_each(run, pieces, staged, &|host, bytes| unpack(host, bytes));
        Ok(())
    })
}

/// Gives `transfer` a run of pieces at a time, with their place in the buffer.
fn in_transfers<T>(
    run: &Run,
    mut pieces: &mut [Piece<T>],
    mut transfer: impl FnMut(&mut [Piece<T>], Range<usize>) -> Result<()>,
) -> Result<()> {
    let mut is_first = true;
    while let Some(start) = pieces.first().map(|piece| piece.start) {
        if !std::mem::take(&mut is_first) {
            run.budget.check()?;
        }
        let count = pieces.partition_point(|piece| piece.end() - start <= TRANSFER_BYTES);
        let (now, later) = pieces.split_at_mut(count.max(1));
        let place = start..now[now.len() - 1].end();
        if !place.is_empty() {
            transfer(now, place)?;
        }
        pieces = later;
    }
    Ok(())
}

/// At least so many bytes of the host, for one transfer.
pub(crate) fn staging_memory(run: &Run, bytes: usize) -> Result<Box<dyn Memory>> {
    match bytes {
        // A driver may wait for its queue before it copies from ordinary memory.
        ..LEAST_PINNED_BYTES if !run.is_guest() => memory::ordinary(bytes),
        // With few sizes, the pool nearly always has one.
        ..=TRANSFER_BYTES => run.session.host_memory(bytes.next_power_of_two()),
        _ => run.session.host_memory(bytes),
    }
}

/// Calls `copy` with each piece and its part of `staged`, on as many threads as pay.
fn copy_each<T: Send>(
    run: &Run,
    pieces: &mut [Piece<T>],
    mut staged: &mut [u8],
    copy: &(impl Fn(&mut T, &mut [u8]) + Sync),
) {
    let threads = (staged.len() / LEAST_BYTES_PER_THREAD).min(run.most_threads);
    let mut reached = pieces[0].start;
    let parts = pieces.iter_mut().map(|piece| {
        let rest = &mut std::mem::take(&mut staged)[piece.start - reached..];
        let part;
        (part, staged) = rest.split_at_mut(piece.bytes);
        reached = piece.start + piece.bytes;
        (&mut piece.host, part)
    });
    let mut parts: Vec<_> = parts.collect();
    (run.session.host).for_each(&mut parts, threads, |(host, part)| copy(host, part));
}
