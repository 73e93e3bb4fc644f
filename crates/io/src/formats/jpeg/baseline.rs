//! Takes a baseline file apart, for a GPU.
//!
//! It accepts only what is plainly in order. The CPU decodes all else, and says what is wrong with it.

use std::ops::Range;

use pixgraph_ir::jpeg::{Baseline, Component, Huffman, MAX_MCU_BLOCKS, MAX_SCAN_BYTES};
use pixgraph_ir::{Orientation, Pool, Shape};

use super::markers::*;

/// What the segments before the scan have defined.
#[derive(Default)]
struct Headers<'a> {
    frame: Option<&'a [u8]>,
    quantizers: [Option<[u16; 64]>; 4],
    /// Those for DC, and those for AC.
    tables: [[Option<Huffman>; 4]; 2],
    interval_mcus: usize,
}

/// `shape` and `orientation` are those that the CPU's decoder finds.
pub fn parse(file: &[u8], shape: Shape, orientation: Orientation, pool: &Pool) -> Option<Baseline> {
    let (mut headers, mut rest) = (
        Headers::default(),
        file.strip_prefix(&[0xff, START_OF_IMAGE])?,
    );
    let scan = loop {
        let &[0xff, code, high, low] = rest.first_chunk()? else {
            return None;
        };
        let segment = rest
            .split_off(..2 + usize::from(u16::from_be_bytes([high, low])))?
            .get(4..)?;
        match code {
            START_OF_SCAN => break segment,
            _ => headers.note(code, segment)?,
        }
    };
    let (components, rest) = (
        headers.components(scan, shape)?,
        &rest[..rest.len().min(MAX_SCAN_BYTES)],
    );
    let mut memory = pool.memory(rest.len()).ok()?;
    let intervals = unstuff(rest, memory.bytes_mut())?;
    let mut file = Baseline {
        shape,
        orientation,
        components,
        interval_mcus: 0,
        intervals,
        memory,
    };
    let mcus = file.mcus().iter().product::<usize>();
    file.interval_mcus = match headers.interval_mcus {
        0 => mcus,
        stated => stated.min(mcus),
    };
    // A block has at least two codes. So a small file cannot claim the memory of a large picture.
    let has_enough = 8 * file.codes().len() / 2 >= mcus * file.mcu_blocks();
    (has_enough
        && file.mcu_blocks() <= MAX_MCU_BLOCKS
        && file.intervals.len() == mcus.div_ceil(file.interval_mcus))
    .then_some(file)
}

impl<'a> Headers<'a> {
    fn note(&mut self, code: u8, mut segment: &'a [u8]) -> Option<()> {
        match code {
            BASELINE | EXTENDED if self.frame.is_none() => self.frame = Some(segment),
            QUANTIZERS => {
                while let Some(&kind) = segment.split_off_first() {
                    let size = *[1, 2].get(usize::from(kind >> 4))?;
                    let values = segment.split_off(..64 * size)?;
                    let value = |n: usize| {
                        values[n * size..][..size]
                            .iter()
                            .fold(0, |all, &byte| all << 8 | u16::from(byte))
                    };
                    *self.quantizers.get_mut(usize::from(kind & 15))? =
                        Some(std::array::from_fn(value));
                }
            }
            HUFFMAN_TABLES => {
                while let Some(&kind) = segment.split_off_first() {
                    let tables = self.tables.get_mut(usize::from(kind >> 4))?;
                    *tables.get_mut(usize::from(kind & 15))? = Some(huffman(&mut segment)?);
                }
            }
            RESTART_INTERVAL => {
                self.interval_mcus = u16::from_be_bytes(segment.try_into().ok()?).into()
            }
            FIRST_APPLICATION..=LAST_APPLICATION | COMMENT => {}
            _ => return None,
        }
        Some(())
    }

    /// One scan must have them all, in the frame's order.
    fn components(&self, scan: &[u8], shape: Shape) -> Option<Vec<Component>> {
        let (&[8, h1, h0, w1, w0, count, ref framed @ ..], &[listed, ref scanned @ .., 0, 63, 0]) =
            (self.frame?, scan)
        else {
            return None;
        };
        let [width, height] =
            [[w1, w0], [h1, h0]].map(|side| usize::from(u16::from_be_bytes(side)));
        let ((framed, []), (scanned, [])) = (framed.as_chunks(), scanned.as_chunks()) else {
            return None;
        };
        let counts = [count.into(), listed.into(), framed.len(), scanned.len()];
        if (width, height, counts) != (shape.width(), shape.height(), [shape.channels(); 4])
            || width * height == 0
        {
            return None;
        }
        // Decoders differ on what other ids say of the colours.
        let first_id = framed.first().map(|&[id, _, _]| id).filter(|&id| id <= 1)?;
        let component = |((&[id, sampling, quantizers], &[scanned_id, tables]), wanted_id): (
            (&[u8; 3], &[u8; 2]),
            u8,
        )| {
            let sampling = [sampling >> 4, sampling & 15].map(usize::from);
            let table =
                |class: usize, number: u8| self.tables[class].get(usize::from(number))?.clone();
            if [id, scanned_id] != [wanted_id; 2]
                || !sampling.iter().all(|factor| (1..=2).contains(factor))
            {
                return None;
            }
            Some(Component {
                // A component that is alone is never interleaved.
                sampling: if count == 1 { [1, 1] } else { sampling },
                quantizers: (*self.quantizers.get(usize::from(quantizers))?)?,
                dc: table(0, tables >> 4)?,
                ac: table(1, tables & 15)?,
            })
        };
        framed
            .iter()
            .zip(scanned)
            .zip(first_id..)
            .map(component)
            .collect()
    }
}

fn huffman(segment: &mut &[u8]) -> Option<Huffman> {
    let (counts, mut symbols): ([u8; 16], _) =
        (segment.split_off(..16)?.try_into().ok()?, [0; 256]);
    let count = counts.iter().map(|&count| usize::from(count)).sum();
    symbols
        .get_mut(..count)?
        .copy_from_slice(segment.split_off(..count)?);
    // How many patterns of 16 bits start with one of its codes.
    let covered: u32 = (1..=16)
        .zip(counts)
        .map(|(bits, count)| u32::from(count) << (16 - bits))
        .sum();
    (covered < 1 << 16).then_some(Huffman { counts, symbols })
}

/// Copies the codes of a scan, and gives its [intervals](Baseline::intervals), if the end marker follows them.
fn unstuff(scan: &[u8], codes: &mut [u8]) -> Option<Vec<Range<u32>>> {
    let (mut intervals, mut start, mut end, mut taken) = (Vec::new(), 0, 0, 0);
    for at in memchr::memchr_iter(0xff, scan) {
        let code = *scan.get(at + 1)?;
        let stretch = &scan[taken..at + usize::from(code == 0)];
        codes[end..][..stretch.len()].copy_from_slice(stretch);
        (end, taken) = (end + stretch.len(), at + 2);
        if code != 0 {
            let ones = codes[start..end].last()?.trailing_ones().min(7);
            intervals.push(8 * start as u32..8 * end as u32 - ones);
            start = end;
            if code != FIRST_RESTART + (intervals.len() - 1) as u8 % 8 {
                return (code == END_OF_IMAGE).then_some(intervals);
            }
        }
    }
    None
}
