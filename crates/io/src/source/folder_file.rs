//! One file of a folder or a glob, which is read as it would be alone. Several frames become a batch.

use std::fs::File;
use std::path::Path;

use pixgraph_ir::{Element, Shape, Tensor, YuvFormat};

use super::{Source, SourceOptions, open};
use crate::error::with_path;
use crate::reader::head;
use crate::{Error, Format, Pixels, Problem, Reader};

pub(super) fn read(path: &Path, options: &SourceOptions, reader: &Reader) -> Result<Pixels, Error> {
    // `--raw` speaks of a file or a pipe beside the folder.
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
        return reader.read(path).map(Pixels::Image);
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
    }
}

/// What the frames of a batch must share.
fn form(pixels: &Pixels) -> (Element, Shape, Option<YuvFormat>) {
    let format = match pixels {
        Pixels::Image(_) => None,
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
    let mut stacked = Vec::new();
    for (n, plane) in planes(&frames[0]).iter().enumerate() {
        let mut batch = reader.room(plane.element(), plane.shape().with_batch(frames.len()))?;
        let places = batch.bytes_mut().chunks_exact_mut(plane.bytes().len());
        for (place, frame) in places.zip(&frames) {
            place.copy_from_slice(planes(frame)[n].bytes());
        }
        stacked.push(batch);
    }
    let mut batch = frames.swap_remove(0);
    match &mut batch {
        Pixels::Image(image) => image.tensor = stacked.remove(0),
        Pixels::Yuv(image) => image.planes = stacked,
    }
    Ok(batch)
}
