//! Telling what a path stands for.

use std::ffi::OsString;
use std::fs::{self, File};
use std::io::{self, BufReader, Cursor, Read, Seek};
use std::path::Path;
use std::sync::Arc;

use pixgraph_ir::Memory;

use super::concatenated::Concatenated;
use super::listing::{Listing, has_wildcards};
use super::uncompressed::Uncompressed;
use super::{Origin, SourceOptions, other_pictures};
use crate::decode::{contained, head};
use crate::formats::tiff::Pages;
use crate::names::is_standard_stream;
use crate::video::decoder::{Decoder, Input};
use crate::video::{ffmpeg, y4m};
use crate::{Format, JpegFile, ListFile, Problem, Reader};

/// Where the frames of a path come from, and whether that is live.
pub(super) fn origin(
    path: &Path,
    options: &SourceOptions,
    reader: &Reader,
) -> Result<(Origin, bool), Problem> {
    if is_standard_stream(path) {
        ffmpeg::widen(io::stdin());
        let frames = Uncompressed::open(Box::new(io::stdin()), None, options.raw, reader)?;
        return Ok((Origin::Uncompressed(frames), true));
    }
    let text = path.to_string_lossy();
    match fs::metadata(path) {
        Ok(found) if found.is_dir() => Ok((Origin::Files(Listing::folder(path, options)?), false)),
        Ok(found) if is_camera(&found) && options.raw.is_none() => {
            Ok((live(path, &ffmpeg::file_argument(path), options)?, true))
        }
        Ok(found) => Ok((
            file(
                path,
                found.is_file().then_some(found.len()),
                options,
                reader,
            )?,
            !found.is_file(),
        )),
        // On Windows, `C://photos/*.jpg` starts with a drive and not with a scheme.
        Err(_) if is_url(&text) && !path.is_absolute() => Ok((live(path, path, options)?, true)),
        Err(_) if has_wildcards(&text) => Ok((Origin::Files(Listing::glob(path, options)?), false)),
        Err(error) => Err(error.into()),
    }
}

fn is_url(text: &str) -> bool {
    text.split_once("://").is_some_and(|(scheme, _)| {
        scheme.starts_with(|c: char| c.is_ascii_alphabetic())
            && scheme
                .chars()
                .all(|c| c.is_ascii_alphanumeric() || c == '+')
    })
}

#[cfg(unix)]
fn is_camera(found: &fs::Metadata) -> bool {
    std::os::unix::fs::FileTypeExt::is_char_device(&found.file_type())
}

#[cfg(not(unix))]
fn is_camera(_: &fs::Metadata) -> bool {
    false
}

/// Opens a camera or a URL, which ffmpeg knows as `argument`.
fn live(path: &Path, argument: &Path, options: &SourceOptions) -> Result<Origin, Problem> {
    let input = Input {
        name: path.into(),
        arguments: vec!["-i".into(), argument.into()],
        is_file: false,
        is_image_sequence: false,
    };
    let decoder = Decoder::open(&input, options.keeps_depth())?;
    Ok(Origin::Ffmpeg(Box::new(decoder)))
}

/// Has ffmpeg open a file that starts with `head`.
fn ffmpeg_file(
    path: &Path,
    head: &[u8],
    options: &SourceOptions,
    reader: &Reader,
) -> Result<Origin, Problem> {
    let mut arguments = Vec::new();
    if other_pictures::looks_like_series(path) {
        arguments.extend(["-f", "image2", "-pattern_type", "none"].map(OsString::from));
    }
    arguments.extend(["-i".into(), ffmpeg::file_argument(path).into()]);
    let input = Input {
        name: path.into(),
        arguments,
        is_file: true,
        is_image_sequence: other_pictures::is_image_sequence(head),
    };
    let has_signature = other_pictures::has_signature(head);
    let mut decoder = Decoder::open(&input, options.keeps_depth()).map_err(|problem| {
        match Format::of_name(path) {
            // Its name says that it was meant as a picture, and advice about video would mislead.
            Some(_) if !has_signature => Problem::Unrecognised,
            _ => problem,
        }
    })?;
    if has_signature || other_pictures::has_name(path) {
        decoder.look_ahead(reader)?;
    }
    Ok(Origin::Ffmpeg(Box::new(decoder)))
}

/// Opens a file of `len` bytes, or a pipe, which has no length.
pub(super) fn file(
    path: &Path,
    len: Option<u64>,
    options: &SourceOptions,
    reader: &Reader,
) -> Result<Origin, Problem> {
    if let Some(columns) = options
        .columns
        .filter(|_| Format::of_name(path) != Some(Format::Npy))
    {
        let lists = ListFile::read(path, columns, reader)?;
        return Ok(if lists.has_frames {
            Origin::Lists(lists)
        } else {
            Origin::Single(Some(lists.whole(reader)?))
        });
    }
    let reader = &options.reader(reader);
    let mut file = File::open(path)?;
    let mut head = head(&mut file)?;
    // Raw frames can start with any bytes. So if a raw format is stated, a picture must also be named as one.
    let format = Format::of_content(&head)
        .filter(|_| options.raw.is_none() || Format::of_name(path).is_some());
    if format == Some(Format::Tiff) && len.is_some() && !options.pages_are_batch {
        file.rewind()?;
        let mut pages = contained(Format::Tiff, || {
            Pages::open(BufReader::new(file), reader.channels)
        })?;
        return Ok(match pages.count() {
            1 => Origin::Single(Some(contained(Format::Tiff, || pages.read(0, reader))?)),
            _ => Origin::Pages(Box::new(pages)),
        });
    }
    if let Some(format @ (Format::Jpeg | Format::Png | Format::Netpbm)) = format {
        let mut pictures = Concatenated::new(format, head, file, reader.limits);
        if pictures.is_stream(path) {
            return Ok(Origin::Concatenated(Box::new(pictures)));
        }
        let (head, file) = pictures.into_parts()?;
        if format == Format::Jpeg && options.keeps_jpegs {
            let bytes =
                Arc::new(reader.all_bytes(file, len.unwrap_or(0), head)?) as Arc<dyn Memory>;
            return Ok(match JpegFile::new(&bytes, Some(path), reader) {
                Some(file) => Origin::Jpeg(Some(file.for_gpu())),
                None => Origin::Single(Some(reader.decode(bytes.bytes())?)),
            });
        }
        return Ok(Origin::Single(Some(reader.read_rest(file, head)?)));
    }
    if head.starts_with(b"--") && options.raw.is_none() {
        let mut pictures = Concatenated::new(Format::Jpeg, head.clone(), file, reader.limits);
        if pictures.is_multipart() {
            return Ok(Origin::Concatenated(Box::new(pictures)));
        }
        (head, file) = pictures.into_parts()?;
    }
    if format.is_some() || head.is_empty() {
        return Ok(Origin::Single(Some(reader.read_rest(file, head)?)));
    }
    ffmpeg::widen(&file);
    let is_y4m = head.starts_with(y4m::MAGIC);
    let bytes = Box::new(Cursor::new(head.clone()).chain(file));
    if is_y4m || options.raw.is_some() {
        match Uncompressed::open(bytes, len, options.raw.filter(|_| !is_y4m), reader) {
            Err(Problem::Unsupported { .. }) if len.is_some() => {}
            frames => return frames.map(Origin::Uncompressed),
        }
    } else if len.is_none() {
        return Ok(Origin::Ffmpeg(Box::new(Decoder::feed(
            path,
            bytes,
            options.keeps_depth(),
        )?)));
    }
    ffmpeg_file(path, &head, options, reader)
}
