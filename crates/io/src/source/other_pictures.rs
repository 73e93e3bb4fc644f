//! The picture formats that are left to ffmpeg.

use std::path::Path;

use crate::names::extension;

/// Those that ffmpeg's `image2` reads.
const PLAIN: &[&str] = &[
    "tga", "jp2", "j2k", "j2c", "jpc", "jls", "jxl", "exr", "qoi", "pcx", "sgi", "ras", "dds",
    "dpx", "xbm", "xpm", "xwd", "wbmp",
];
const OTHERS: &[&str] = &["gif", "heic", "heif", "avif", "psd", "pbm", "ico", "fits"];

pub(super) fn has_name(path: &Path) -> bool {
    let extension = extension(path);
    PLAIN.iter().chain(OTHERS).any(|known| *known == extension)
}

/// Whether ffmpeg would take a file such as `my%20dog.tga` for a numbered series.
pub(super) fn looks_like_series(path: &Path) -> bool {
    PLAIN.contains(&extension(path).as_str()) && path.to_string_lossy().contains('%')
}

/// Whether a file starts as an animated AVIF or HEIC file does.
pub(super) fn is_image_sequence(head: &[u8]) -> bool {
    matches!(head.get(4..12), Some(b"ftypavis" | b"ftypmsf1"))
}

/// Whether a file starts as one of these does, for those that have a signature of some length.
pub(super) fn has_signature(head: &[u8]) -> bool {
    let signatures: [(usize, &[u8]); 10] = [
        (0, b"GIF87a"),
        (0, b"GIF89a"),
        (4, b"ftypavi"),
        (4, b"ftypheic"),
        (4, b"ftypmif1"),
        (4, b"jP  \r\n"),
        (4, b"JXL \r\n"),
        (0, b"\xff\x4f\xff\x51"),
        (0, b"qoif"),
        (0, b"8BPS"),
    ];
    let has =
        |&(at, signature): &(usize, &[u8])| head.get(at..at + signature.len()) == Some(signature);
    signatures.iter().any(has)
}
