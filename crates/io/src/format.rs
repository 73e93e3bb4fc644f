//! The still formats: how each is recognised, and what each can hold.

use std::path::Path;

use pixgraph_ir::{Element, Shape};

use crate::Problem;
use crate::names::extension;

/// A format of pictures or arrays.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "the names are those of the formats")]
pub enum Format {
    Png,
    Jpeg,
    Tiff,
    WebP,
    Bmp,
    Netpbm,
    Npy,
}

impl Format {
    /// How much of a file's start [`Format::of_content`] looks at.
    pub(crate) const HEAD_BYTES: usize = 18;

    /// The format of a file that starts with these bytes.
    pub fn of_content(head: &[u8]) -> Option<Self> {
        Some(match head {
            [0x89, b'P', b'N', b'G', ..] => Self::Png,
            [0xff, 0xd8, 0xff, ..] => Self::Jpeg,
            [b'I', b'I', 42 | 43, 0, ..] | [b'M', b'M', 0, 42 | 43, ..] => Self::Tiff,
            [
                b'R',
                b'I',
                b'F',
                b'F',
                _,
                _,
                _,
                _,
                b'W',
                b'E',
                b'B',
                b'P',
                ..,
            ] => Self::WebP,
            // Text can start with "BM" too, but has no small header size after it.
            [b'B', b'M', ..] if head.get(15..18) == Some(&[0; 3]) => Self::Bmp,
            [
                b'P',
                b'1'..=b'7',
                b' ' | b'\t' | b'\r' | b'\n' | b'#',
                rest @ ..,
            ] if starts_netpbm(head[2], rest) => Self::Netpbm,
            [0x93, b'N', b'U', b'M', b'P', b'Y', ..] => Self::Npy,
            _ => return None,
        })
    }

    /// The format that a file of this name is written in.
    pub fn of_name(path: &Path) -> Option<Self> {
        Some(match extension(path).as_str() {
            "png" => Self::Png,
            "jpg" | "jpeg" => Self::Jpeg,
            "tif" | "tiff" => Self::Tiff,
            "webp" => Self::WebP,
            "bmp" => Self::Bmp,
            "pgm" | "ppm" | "pnm" | "pam" => Self::Netpbm,
            "npy" => Self::Npy,
            _ => return None,
        })
    }

    pub(crate) const fn name(self) -> &'static str {
        match self {
            Self::Png => "PNG",
            Self::Jpeg => "JPEG",
            Self::Tiff => "TIFF",
            Self::WebP => "WebP",
            Self::Bmp => "BMP",
            Self::Netpbm => "netpbm",
            Self::Npy => ".npy",
        }
    }

    /// Whether a result of this type and shape can be written with nothing left out.
    pub fn check(self, element: Element, shape: Shape) -> Result<(), Problem> {
        let format = self.name();
        let holds = match (self, element) {
            (Self::Npy | Self::Tiff, _) | (_, Element::U8) => None,
            (Self::Png | Self::Netpbm, Element::U16) => None,
            (Self::Png | Self::Netpbm, _) => Some("U8 and U16"),
            _ => Some("U8"),
        };
        if let Some(holds) = holds {
            return Err(Problem::Element {
                format,
                element,
                holds,
            });
        }
        let side = shape.width().max(shape.height());
        let advice = match (self, shape.channels()) {
            (Self::Npy, _) => return Ok(()),
            _ if shape.batch() == 0 => "it has no pictures; write an empty batch to .npy",
            _ if shape.is_planar() => "write planar results to .npy",
            (Self::Tiff, _) => return Ok(()),
            _ if shape.batch() > 1 => "write a batch to .npy or .tif",
            (_, 5..) => "it takes at most 4 channels; write bands to .tif or .npy",
            (Self::Jpeg, 2 | 4) => "it has no alpha; write .png",
            (Self::Bmp, 2) => "it takes 1, 3 or 4 channels; write .png",
            (Self::Jpeg, _) if side > 65_500 => "its sides end at 65,500; write .png",
            (Self::WebP, _) if side > 16_383 => "its sides end at 16,383; write .png",
            _ => return Ok(()),
        };
        Err(Problem::Shape {
            format,
            shape,
            advice,
        })
    }
}

/// Whether what follows a netpbm magic number is a header, and not a note that starts with "P1 ".
fn starts_netpbm(separator: u8, rest: &[u8]) -> bool {
    let rest = rest.trim_ascii_start();
    let keywords: [&[u8]; 6] = [b"#", b"WIDTH", b"HEIGHT", b"DEPTH", b"MAXVAL", b"TUPLTYPE"];
    separator == b'#'
        || rest.first().is_none_or(u8::is_ascii_digit)
        || keywords.iter().any(|keyword| rest.starts_with(keyword))
}
