//! Where the files of one decoding, and all that is made of them, lie in their buffers.

use pixgraph_ir::{Rect, Span, jpeg::Baseline};

use super::tables::{self, COMPONENT_WORDS};
use crate::{
    fault::{Fault, Result},
    layout::ALIGNMENT,
    run::GROUP_ITEMS,
    transfer::staging::Piece,
};

/// One work item decodes an interval of up to so many bits, in about the time that a work group needs for any.
pub(super) const SHORT_BITS: u32 = 16384;

/// The places of a picture's rows in its buffer.
#[derive(Clone, Copy, Debug)]
pub struct PictureRows {
    /// The byte at which the first starts.
    pub start: usize,
    /// The bytes from one to the next.
    pub pitch: usize,
}

/// Every count is for all files so far.
#[derive(Default)]
pub(super) struct Layout<'a> {
    /// The `File` of `jpeg_codes.cl`, for each.
    pub records: Vec<u32>,
    /// The tasks of the two kernels of `jpeg_index.cl`.
    pub short_tasks: Vec<[u32; 2]>,
    pub long_tasks: Vec<[u32; 2]>,
    pub rows: Vec<PictureRows>,
    /// For each file, the byte at which it is uploaded, its tables and intervals, and its codes.
    uploads: Vec<(usize, Vec<u32>, &'a [u8])>,
    pub upload_bytes: usize,
    pub index_blocks: usize,
    pub sample_blocks: usize,
    pub wanted_pixels: usize,
    pub picture_bytes: usize,
}

impl<'a> Layout<'a> {
    /// `part` is what is wanted of the upright picture.
    pub fn add(&mut self, file: &'a Baseline, part: Rect) -> Result<()> {
        let upright = file.orientation.upright_shape(file.shape);
        assert!(
            !part.is_empty()
                && Span::of(upright.width()).contains(part.x)
                && Span::of(upright.height()).contains(part.y)
        );
        let (mcus, pitch) = (
            mcus_for(file, part),
            (upright.width() * upright.channels()).next_multiple_of(ALIGNMENT),
        );
        self.record(file, mcus, part, pitch)?;
        self.add_tasks(file);

        let mut head = Vec::with_capacity(head_words(file));
        file.components
            .iter()
            .for_each(|it| tables::append(it, &mut head));
        head.extend(
            file.intervals
                .iter()
                .flat_map(|bits| [bits.start, bits.end]),
        );
        self.uploads.push((self.upload_bytes, head, file.codes()));
        self.upload_bytes += 4 * head_words(file) + file.codes().len().next_multiple_of(ALIGNMENT);

        self.rows.push(PictureRows {
            start: self.picture_bytes,
            pitch,
        });
        self.index_blocks += file.mcus()[0] * mcus.y.len() * file.mcu_blocks();
        self.sample_blocks += mcus.area() * file.mcu_blocks();
        self.wanted_pixels += part.area();
        self.picture_bytes += pitch * upright.height();
        // Kernels add to the places of a record, in 32 bits.
        word(self.index_blocks.max(self.upload_bytes / 4)).map(drop)
    }

    fn record(&mut self, file: &Baseline, mcus: Rect, part: Rect, pitch: usize) -> Result<()> {
        let (mut across, mut down, mut first_block, mut order, mut blocks) =
            ([0; 3], [0; 3], [0; 3], 0, 0);
        for (n, component) in file.components.iter().enumerate() {
            ([across[n], down[n]], first_block[n]) = (component.sampling, blocks);
            blocks += across[n] * down[n];
            (first_block[n]..blocks).for_each(|block| order |= n << (2 * block));
        }
        let (tables, [columns, rows], orientation) =
            (self.upload_bytes / 4, file.mcus(), file.orientation);
        let fields: [&[usize]; 12] = [
            &[
                tables,
                tables + COMPONENT_WORDS * file.components.len(),
                tables + head_words(file),
                file.codes().len().div_ceil(4),
            ],
            &[
                file.intervals.len(),
                file.interval_mcus * blocks,
                columns * rows * blocks,
            ],
            &[file.components.len(), blocks, order, columns],
            &file.sampling(),
            &across,
            &down,
            &first_block,
            &[
                file.shape.width(),
                file.shape.height(),
                orientation.is_transposed().into(),
            ],
            &orientation.mirrors().map(usize::from),
            &[
                mcus.x.start as usize,
                mcus.y.start as usize,
                mcus.x.len(),
                mcus.y.len(),
                self.index_blocks,
                self.sample_blocks,
            ],
            &[part.x.start, part.y.start, part.x.end, part.y.end].map(|side| side as usize),
            &[self.picture_bytes / ALIGNMENT, pitch],
        ];
        (fields.into_iter().flatten())
            .try_for_each(|&field| word(field).map(|word| self.records.push(word)))
    }

    fn add_tasks(&mut self, file: &Baseline) {
        let number = self.rows.len() as u32;
        for (first, intervals) in (0..)
            .step_by(GROUP_ITEMS)
            .zip(file.intervals.chunks(GROUP_ITEMS))
        {
            let long = (first..)
                .zip(intervals)
                .filter(|(_, bits)| bits.end - bits.start > SHORT_BITS);
            if long.clone().count() < intervals.len() {
                self.short_tasks.push([number, first]);
            }
            self.long_tasks
                .extend(long.map(|(interval, _)| [number, interval]));
        }
    }

    /// What is to be uploaded.
    pub fn pieces(&self) -> Vec<Piece<&[u8]>> {
        let parts = self.uploads.iter().flat_map(|(start, head, codes)| {
            let head: &[u8] = bytemuck::cast_slice(head);
            [
                (*start, head),
                (start + head.len().next_multiple_of(ALIGNMENT), *codes),
            ]
        });
        parts
            .map(|(start, host)| Piece {
                start,
                bytes: host.len(),
                host,
            })
            .collect()
    }
}

/// The words of a file's tables and intervals, with padding.
fn head_words(file: &Baseline) -> usize {
    (COMPONENT_WORDS * file.components.len() + 2 * file.intervals.len())
        .next_multiple_of(ALIGNMENT / 4)
}

/// The MCUs that a part of the upright picture is made from. Chroma is blended with the sample beside it.
fn mcus_for(file: &Baseline, part: Rect) -> Rect {
    let stored = file.orientation.stored_part(part, file.shape);
    let along = |axis: usize, pixels: Span| {
        let sampling = file.sampling()[axis] as i64;
        let (side, margin) = (8 * sampling, sampling - 1);
        let last = (pixels.end - 1 + margin) / side;
        Span::new((pixels.start - margin) / side, last + 1).intersect(Span::of(file.mcus()[axis]))
    };
    Rect {
        x: along(0, stored.x),
        y: along(1, stored.y),
    }
}

fn word(count: usize) -> Result<u32> {
    u32::try_from(count).map_err(|_| Fault::Memory("the JPEG files do not fit together".to_owned()))
}
