//! One file of a folder or a glob, which is read as it would be alone. Several frames become a batch.

use std::fs::File;
use std::path::Path;

use pixgraph_ir::{Element, Shape, Tensor, YuvFormat};

use super::{Source, SourceOptions, open};
use crate::decode::head;
use crate::error::with_path;
use crate::{Error, Format, ListFile, Pixels, Problem, Reader, Reading};

pub(super) fn read(path: &Path, options: &SourceOptions, reader: &Reader) -> Result<Pixels, Error> {
    if let Some(columns) = options.columns {
        return with_path(path, || {
            ListFile::read(path, columns, reader)?
                .whole(reader)
                .map(Pixels::Image)
        });
    }
    // A raw format is meant for another input of the run. The files of a folder state their own.
    let options = SourceOptions {
        raw: None,
        ..*options
    };
    let (len, format) = with_path(path, || {
        let mut file = File::open(path)?;
        Ok((
            file.metadata()?.len(),
            Format::of_content(&head(&mut file)?),
        ))
    })?;
    if format == Some(Format::Tiff) {
        return options.reader(reader).read(path).map(Pixels::Image);
    }
    let origin = with_path(path, || open::file(path, Some(len), &options, reader))?;
    let mut source = Source::new(path, &options, origin, false);
    let (mut frames, mut bytes) = (Vec::new(), 0);
    while let Some(frame) = source.next(reader) {
        let frame = frame?.load(reader)?;
        bytes += planes(&frame)
            .iter()
            .map(|plane| plane.bytes().len() as u64)
            .sum::<u64>();
        with_path(path, || reader.limits.check_bytes(bytes))?;
        frames.push(frame);
    }
    with_path(path, || stack(frames, reader))
}

fn planes(pixels: &Pixels) -> &[Tensor] {
    match pixels {
        Pixels::Image(image) => std::slice::from_ref(&image.tensor),
        Pixels::Yuv(image) => &image.planes,
        Pixels::Jpeg(_) => &[],
    }
}

/// What the frames of a batch must share.
fn form(pixels: &Pixels) -> (Element, Shape, Option<YuvFormat>) {
    let format = match pixels {
        Pixels::Image(_) | Pixels::Jpeg(_) => None,
        Pixels::Yuv(image) => Some(image.format),
    };
    let first = &planes(pixels)[0];
    (first.element(), first.shape(), format)
}

fn stack(mut frames: Vec<Pixels>, reader: &Reader) -> Result<Pixels, Problem> {
    if frames.len() < 2 {
        return frames.pop().ok_or(Problem::NoFrames);
    }
    if frames.iter().any(|frame| form(frame) != form(&frames[0])) {
        return Err(Problem::UnlikeFrames);
    }
    let stacked = (0..planes(&frames[0]).len()).map(|plane| {
        let tensors: Vec<_> = frames.iter().map(|frame| &planes(frame)[plane]).collect();
        batch_of(&tensors, reader)
    });
    let mut stacked = stacked.collect::<Result<Vec<_>, _>>()?;
    let other = other_reading(&frames, reader)?;
    let mut batch = frames.swap_remove(0);
    match &mut batch {
        Pixels::Image(image) => (image.tensor, image.other) = (stacked.remove(0), other),
        Pixels::Yuv(image) => image.planes = stacked,
        Pixels::Jpeg(_) => unreachable!("such a file has one frame"),
    }
    Ok(batch)
}

/// The second reading of a batch, if all of its frames have the same one.
fn other_reading(frames: &[Pixels], reader: &Reader) -> Result<Option<(Reading, Tensor)>, Problem> {
    let others = frames.iter().map_while(|frame| match frame {
        Pixels::Image(image) => image.other.as_ref().map(|(reading, it)| (*reading, it)),
        Pixels::Yuv(_) | Pixels::Jpeg(_) => None,
    });
    let (readings, tensors): (Vec<_>, Vec<_>) = others.unzip();
    if readings.len() < frames.len() || readings.iter().any(|&it| it != readings[0]) {
        return Ok(None);
    }
    Ok(Some((readings[0], batch_of(&tensors, reader)?)))
}

fn batch_of(pictures: &[&Tensor], reader: &Reader) -> Result<Tensor, Problem> {
    let (element, shape) = (pictures[0].element(), pictures[0].shape());
    let mut batch = reader.room(element, shape.with_batch(pictures.len()))?;
    let places = batch
        .bytes_mut()
        .chunks_exact_mut(pictures[0].bytes().len());
    for (place, picture) in places.zip(pictures) {
        if (picture.element(), picture.shape()) != (element, shape) {
            return Err(Problem::UnlikeFrames);
        }
        place.copy_from_slice(picture.bytes());
    }
    Ok(batch)
}
