//! Decodes the JPEG files among a run's inputs: on its GPU, as far as its plans read them, or else on the CPU.

use std::{
    ptr,
    sync::{Arc, OnceLock},
    time::Instant,
};

use foldhash::HashMap;
use pixgraph_io::JpegFile;
use pixgraph_ir::{Budget, Extent, Interrupt, Rect, Source, Stop};
use pixgraph_scheduler::Plan;

use crate::{
    DeviceError, DeviceTensor, Element, Error, FrameView, Pipeline, Profile, Tensor,
    backends::Opened,
    prepared::Prepared,
    profile::{JPEG_ON_CPU, JPEG_ON_GPU},
};

/// One core decodes a smaller file in the time that a GPU needs for any.
const LEAST_BYTES_ALONE: usize = 128 << 10;

/// The files that are to be decoded. One that several items share is there once.
#[derive(Default)]
pub(crate) struct Jpegs<'a> {
    files: Vec<Wanted<'a>>,
    /// The position of each file, by its address.
    positions: HashMap<usize, usize>,
}

struct Wanted<'a> {
    file: &'a JpegFile,
    part: Rect,
    /// The first item that has it.
    item: usize,
}

/// The decoded pictures of some [`Jpegs`].
#[derive(Default)]
pub(crate) struct Pictures {
    pictures: Vec<Picture>,
    positions: HashMap<usize, usize>,
}

enum Picture {
    OnHost(Tensor),
    OnDevice(DeviceTensor),
}

impl<'a> Jpegs<'a> {
    /// Adds those among the inputs of an item. With no plan, all of each picture is wanted.
    pub fn add(
        &mut self,
        item: usize,
        inputs: impl IntoIterator<Item = FrameView<'a>>,
        plan: Option<&Plan>,
    ) {
        let mut input = 0;
        for frame in inputs {
            if let Some(file) = frame.jpeg() {
                let whole = Extent::new(file.shape().width(), file.shape().height()).rect();
                let part = plan.map_or(whole, |plan| part_read(plan, input));
                let position = *self
                    .positions
                    .entry(ptr::from_ref(file).addr())
                    .or_insert(self.files.len());
                match self.files.get_mut(position) {
                    Some(known) => known.part = known.part.union(part),
                    None => self.files.push(Wanted { file, part, item }),
                }
            }
            input += frame.planes().count();
        }
    }

    /// A file's error is the [`Error::Item`] of the first bad one.
    pub fn decode(
        self,
        pipeline: &Pipeline,
        opened: &Opened,
        budget: Budget,
        mut profile: Option<&mut Profile>,
    ) -> Result<Pictures, Error> {
        if self.files.is_empty() {
            return Ok(Pictures::default());
        }
        let _span = tracing::info_span!("decode", files = self.files.len()).entered();
        let mut note = |name, began: Instant, files: &[usize]| {
            let bytes = files.iter().map(|&n| self.files[n].file.file_bytes()).sum();
            if let Some(profile) = profile.as_mut().filter(|_| !files.is_empty()) {
                profile.add_decoding(name, began.elapsed(), files.len(), bytes);
            }
        };

        let began = Instant::now();
        let on_gpu = self.decode_on_gpu(pipeline, opened, budget.renewed())?;
        let (done, left): (Vec<_>, Vec<_>) =
            (0..self.files.len()).partition(|&n| on_gpu[n].is_some());
        note(JPEG_ON_GPU, began, &done);

        let (began, on_cpu) = (
            Instant::now(),
            Vec::from_iter(self.files.iter().map(|_| OnceLock::new())),
        );
        pipeline.until_failure(left.len(), &budget, &|n| {
            budget.check().is_ok()
                && on_cpu[left[n]]
                    .get_or_init(|| self.files[left[n]].file.decode())
                    .is_ok()
        });
        let picture = |((on_gpu, on_cpu), wanted): ((_, OnceLock<_>), &Wanted<'_>)| match (
            on_gpu,
            on_cpu.into_inner(),
        ) {
            (Some(tensor), _) => Ok(Picture::OnDevice(tensor)),
            (_, Some(Ok(pixgraph_io::Image { tensor, .. }))) => Ok(Picture::OnHost(tensor)),
            (_, Some(Err(error))) => Err(Error::from(error).of_item(wanted.item)),
            (None, None) => Err(DeviceError::Stopped(Stop::Interrupted).into()),
        };
        let pictures = on_gpu
            .into_iter()
            .zip(on_cpu)
            .zip(&self.files)
            .map(picture)
            .collect::<Result<_, _>>()?;
        note(JPEG_ON_CPU, began, &left);
        Ok(Pictures {
            pictures,
            positions: self.positions,
        })
    }

    /// The picture of each file that the GPU can decode.
    fn decode_on_gpu(
        &self,
        pipeline: &Pipeline,
        opened: &Opened,
        budget: Budget,
    ) -> Result<Vec<Option<DeviceTensor>>, Error> {
        let baselines = self
            .files
            .iter()
            .enumerate()
            .filter_map(|(n, it)| Some((n, (it.file.baseline()?, it.part))));
        let (positions, files): (Vec<_>, Vec<_>) = baselines.unzip();
        let pays = files.len() > 1
            || files
                .iter()
                .any(|(file, _)| file.codes().len() >= LEAST_BYTES_ALONE);
        let mut tensors = vec![None; self.files.len()];
        let Some(gpu) = opened.gpu().filter(|_| pays) else {
            return Ok(tensors);
        };
        let (bytes, rows) = match gpu.decode_jpegs(&files, budget, pipeline.thread_count()) {
            Ok((bytes, rows)) => (Arc::new(bytes), rows),
            Err(error @ DeviceError::Stopped(Stop::Interrupted)) => return Err(error.into()),
            Err(error @ DeviceError::Failed { .. }) => {
                opened.stop_sharing();
                return Err(error.into());
            }
            Err(error) => {
                tracing::debug!("the CPU decodes these JPEG files: {error}");
                return Ok(tensors);
            }
        };
        for (n, rows) in positions
            .into_iter()
            .zip(rows)
            .filter_map(|(n, rows)| Some((n, rows?)))
        {
            let shape = self.files[n].file.shape();
            let strides = [rows.pitch * shape.height(), rows.pitch, shape.channels(), 1]
                .map(|bytes| bytes as isize);
            tensors[n] = Some(DeviceTensor::within(
                bytes.clone(),
                Element::U8,
                shape,
                rows.start,
                strides,
            )?);
        }
        Ok(tensors)
    }
}

/// What a plan reads of one of its job's inputs. It is at least a pixel.
fn part_read(plan: &Plan, wanted: usize) -> Rect {
    let planes = plan.program().planes.iter();
    let own = planes.filter(
        |(_, plane)| matches!(plane.source, Source::Input { input, .. } if input == wanted),
    );
    covering(own.map(|(id, _)| plan.needed(id)))
}

/// The least rectangle around some parts of a picture, or else its first pixel.
pub(crate) fn covering(parts: impl Iterator<Item = Rect>) -> Rect {
    parts
        .filter(|part| !part.is_empty())
        .reduce(Rect::union)
        .unwrap_or(Extent::new(1, 1).rect())
}

impl Pictures {
    /// Decodes the files of a run that is no batch. With state they are decoded whole, since the plan that continues the
    /// state may read other parts than `prepared` does.
    pub fn of_run<'a>(
        pipeline: &Pipeline,
        prepared: &Prepared,
        inputs: impl IntoIterator<Item = FrameView<'a>>,
        interrupt: Option<&Interrupt>,
        profile: Option<&mut Profile>,
    ) -> Result<Self, Error> {
        let mut jpegs = Jpegs::default();
        jpegs.add(0, inputs, (!prepared.has_state()).then(|| prepared.plan()));
        match jpegs.files.is_empty() {
            true => Ok(Self::default()),
            false => (jpegs.decode(
                pipeline,
                &prepared.opened,
                prepared.budget(interrupt),
                profile,
            ))
            .map_err(|error| match error {
                Error::Item { cause, .. } => *cause,
                other => other,
            }),
        }
    }

    /// The frame itself, or the picture of its file.
    pub fn resolve<'a>(&'a self, frame: FrameView<'a>) -> FrameView<'a> {
        frame.jpeg().map_or(frame, |file| {
            match &self.pictures[self.positions[&ptr::from_ref(file).addr()]] {
                Picture::OnHost(tensor) => FrameView::picture(tensor),
                Picture::OnDevice(tensor) => FrameView::picture_on_device(tensor),
            }
        })
    }
}
