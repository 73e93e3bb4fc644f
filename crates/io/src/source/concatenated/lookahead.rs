//! Bytes that are read as they are asked for, and held until they are taken.

use std::io::{self, Read};

use crate::{Limits, Problem};

pub struct Lookahead<R> {
    pub held: Vec<u8>,
    pub rest: R,
    pub limits: Limits,
    /// Why no more could be read, unless the bytes just ended.
    pub failure: Option<Problem>,
}

impl<R: Read> Lookahead<R> {
    pub fn get(&mut self, at: usize, len: usize) -> Option<&[u8]> {
        let end = at.checked_add(len)?;
        while self.held.len() < end {
            self.read_more()?;
        }
        Some(&self.held[at..end])
    }

    /// A big-endian number of `len` bytes.
    pub fn number(&mut self, at: usize, len: usize) -> Option<u64> {
        let digits = self.get(at, len)?.iter();
        Some(digits.fold(0, |number, &digit| number << 8 | u64::from(digit)))
    }

    /// The first place from `from` to `last` that has this byte.
    pub fn find(&mut self, byte: u8, mut from: usize, last: usize) -> Option<usize> {
        while from <= last {
            self.get(from, 1)?;
            match memchr::memchr(byte, &self.held[from..]) {
                Some(offset) => return Some(from + offset).filter(|&at| at <= last),
                None => from = self.held.len(),
            }
        }
        None
    }

    /// Takes what has arrived, so that a camera's frame does not wait for the next.
    fn read_more(&mut self) -> Option<()> {
        const CHUNK_BYTES: usize = 1 << 16;
        if self.failure.is_some() {
            return None;
        }
        let len = self.held.len();
        let mut read = || {
            self.limits.check_bytes(len as u64)?;
            (self.held.try_reserve(CHUNK_BYTES)).map_err(io::Error::from)?;
            self.held.resize(len + CHUNK_BYTES, 0);
            loop {
                match self.rest.read(&mut self.held[len..]) {
                    Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                    read => return Ok(read?),
                }
            }
        };
        let count = read().unwrap_or_else(|problem| {
            self.failure = Some(problem);
            0
        });
        self.held.truncate(len + count);
        (count > 0).then_some(())
    }
}
