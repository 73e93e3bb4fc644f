//! Decodes baseline JPEG files, to the bytes that libjpeg gives.
//!
//! Any number of files take the same few launches. `kernels/jpeg_index.cl` finds where their blocks start, and
//! `kernels/jpeg_pixels.cl` decodes those that are wanted.

mod layout;
mod tables;

use pixgraph_ir::{Budget, DeviceBytes, Rect, jpeg::Baseline};
use pixgraph_scheduler::DeviceError;

pub use layout::PictureRows;
use layout::{Layout, SHORT_BITS};

use crate::{
    Gpu,
    fault::{Fault, Result},
    memory::Buffer,
    resident::resident,
    run::{Arg, GROUP_ITEMS, Kernels, MAX_PICTURES, Run, Temporary, Terms, Work, kernel_file},
    transfer::staging,
};

impl Gpu {
    /// Decodes a part of each file, and waits for that. The rest of each upright picture has any bytes.
    ///
    /// A file in which anything is amiss has no rows. `most_threads` are those of the host.
    pub fn decode_jpegs(
        &self,
        files: &[(&Baseline, Rect)],
        budget: Budget,
        most_threads: usize,
    ) -> Result<(DeviceBytes, Vec<Option<PictureRows>>), DeviceError> {
        self.work(|session| {
            if files.len() > MAX_PICTURES || !session.info.capabilities.runs_all_collectives() {
                return Err(Fault::Refused(
                    "it cannot decode these JPEG files".to_owned(),
                ));
            }
            let mut layout = Layout::default();
            files
                .iter()
                .try_for_each(|&(file, part)| layout.add(file, part))?;
            let run = Run::new(
                session,
                Terms {
                    budget,
                    most_threads,
                    ..Terms::default()
                },
            )?;
            let (pictures, are_sound) = decode(&run, &layout)?;
            let rows = layout
                .rows
                .iter()
                .zip(are_sound)
                .map(|(&rows, is_sound)| is_sound.then_some(rows));
            Ok((resident(self, pictures), rows.collect()))
        })
    }
}

/// The pictures, and whether each is sound.
fn decode(run: &Run, layout: &Layout<'_>) -> Result<(Buffer, Vec<bool>)> {
    let count = layout.rows.len();
    let (words, index) = (
        room(run, layout.upload_bytes)?,
        room(run, 8 * layout.index_blocks)?,
    );
    let (samples, pictures) = (
        room(run, 64 * layout.sample_blocks)?,
        room(run, layout.picture_bytes)?,
    );
    let (amiss, overflows) = (run.zeros(4 * count)?, run.zeros(4 * count)?);
    let records = staging::new_buffer(run, bytemuck::cast_slice(&layout.records))?;
    staging::upload(run, &words, &mut layout.pieces(), |bytes, staged| {
        staged.copy_from_slice(bytes)
    })?;

    let indexing = Kernels {
        file: kernel_file!("jpeg_index.cl" after "jpeg_codes.cl"),
        defines: format!("#define GROUP_ITEMS {GROUP_ITEMS}\n#define SHORT_BITS {SHORT_BITS}"),
    };
    for (name, tasks) in [
        ("index_short", &layout.short_tasks),
        ("index_long", &layout.long_tasks),
    ] {
        if !tasks.is_empty() {
            let (work, tasks) = (
                Work::Groups(1, tasks.len(), GROUP_ITEMS),
                staging::new_buffer(run, bytemuck::cast_slice(tasks))?,
            );
            indexing.launch(
                run,
                name,
                work,
                &[&[&*words, &records, &tasks, &index, &amiss].map(Arg::Buffer)],
            )?;
        }
    }

    // Each file gets the work items of one of the mean size.
    let kernels = Kernels::plain(kernel_file!("jpeg_pixels.cl" after "jpeg_codes.cl"));
    let (work, buffers) = (
        Work::Items(count, layout.sample_blocks.div_ceil(count)),
        [&*words, &records, &index, &amiss, &samples, &overflows],
    );
    kernels.launch(run, "decode_blocks", work, &[&buffers.map(Arg::Buffer)])?;
    let (work, buffers) = (
        Work::Items(count, layout.wanted_pixels.div_ceil(4 * count)),
        [&records, &amiss, &samples, &pictures],
    );
    kernels.launch(run, "write_pixels", work, &[&buffers.map(Arg::Buffer)])?;

    let (mut are_amiss, mut have_overflowed) = (vec![0u32; count], vec![0u32; count]);
    run.read(&amiss, 0, &mut are_amiss)?;
    run.read(&overflows, 0, &mut have_overflowed)?;
    let are_sound = are_amiss
        .iter()
        .zip(have_overflowed)
        .map(|(amiss, overflowed)| amiss | overflowed == 0);
    Ok((Buffer::clone(&pictures), are_sound.collect()))
}

/// A buffer whose size is rounded up, if that takes little of the memory that is left.
fn room(run: &Run, bytes: usize) -> Result<Temporary> {
    let pool = &run.session.pool;
    let most_bytes = (pool.budget_bytes / 16).min(run.budget.free_bytes() / 4);
    let rounded = pool
        .round_up(bytes)
        .filter(|&rounded| rounded <= most_bytes);
    run.temporary(rounded.unwrap_or(bytes))
}
