//! Y4M: a line of text, then uncompressed frames.

use std::io::{self, BufRead, Read, Write};

use pixgraph_ir::{Element, Shape, YuvRange};

use super::{Layout, PixelAspect, Rate, RawFormat, VideoOptions};
use crate::Problem;
use crate::formats::Samples;

pub const NAME: &str = "Y4M";
pub const MAGIC: &[u8] = b"YUV4MPEG2";
pub const FRAME_MARK: &[u8] = b"FRAME\n";

/// Real lines are under 100 bytes.
const MAX_LINE_BYTES: u64 = 4096;

/// The next line, with its end if it has one.
fn line(bytes: &mut dyn BufRead) -> io::Result<Vec<u8>> {
    let mut line = Vec::new();
    bytes.take(MAX_LINE_BYTES).read_until(b'\n', &mut line)?;
    Ok(line)
}

/// What the first line says.
pub struct Header {
    pub format: RawFormat,
    pub rate: Option<Rate>,
    pub pixel_aspect: Option<PixelAspect>,
}

pub fn read_header(bytes: &mut dyn BufRead) -> Result<Header, Problem> {
    let line = line(bytes)?;
    let fields = line.strip_prefix(MAGIC).ok_or(Problem::NotY4m)?;
    let fields = fields
        .strip_suffix(b"\n")
        .ok_or_else(|| Problem::damaged(NAME, "its header has no end"))?;
    let fields = String::from_utf8_lossy(fields);
    let field = |tag: &str| {
        fields
            .split_ascii_whitespace()
            .find_map(|field| field.strip_prefix(tag))
    };
    let side = |tag, name| {
        let side = field(tag).and_then(|text| text.parse().ok());
        side.ok_or_else(|| Problem::damaged(NAME, format!("its header has no {name}")))
    };
    let layout = match field("C").unwrap_or("420") {
        "420" | "420jpeg" | "420mpeg2" | "420paldv" => "yuv420p",
        "422" => "yuv422p",
        "444" => "yuv444p",
        "mono" => "gray",
        "mono16" => "gray16le",
        other => {
            let feature = format!("the colour space {other:?}; give ffmpeg `-pix_fmt yuv420p`");
            return Err(Problem::unsupported(NAME, feature));
        }
    };
    let range = match field("XCOLORRANGE=") {
        Some("FULL") => Some(YuvRange::Full),
        Some("LIMITED") => Some(YuvRange::Limited),
        _ => None,
    };
    let layout = Layout::named(layout).expect("each name above has a layout");
    let (width, height) = (side("W", "width")?, side("H", "height")?);
    Ok(Header {
        format: RawFormat::new(width, height, layout.tagged(None, range)),
        rate: field("F").and_then(Rate::parse),
        pixel_aspect: field("A").and_then(PixelAspect::parse),
    })
}

/// Reads the line that comes before frame number `frame`.
pub fn read_frame_mark(bytes: &mut dyn BufRead, frame: u64) -> Result<(), Problem> {
    let line = line(bytes)?;
    if line.starts_with(b"FRAME") && line.ends_with(b"\n") {
        return Ok(());
    }
    let detail = "the next one does not start with a FRAME line".into();
    Err(Problem::CutShort {
        frames: frame,
        detail,
    })
}

pub fn header(element: Element, shape: Shape, options: &VideoOptions) -> Result<String, Problem> {
    let colors = match (element, shape.channels()) {
        (Element::U8, 1) => "mono XCOLORRANGE=FULL",
        (Element::U16, 1) => "mono16 XCOLORRANGE=FULL",
        _ => {
            check(NAME, element, shape)?;
            "444 XCOLORRANGE=LIMITED"
        }
    };
    let (width, height) = (shape.width(), shape.height());
    let (rate, pixel) = (options.rate, options.pixel_aspect);
    Ok(format!(
        "YUV4MPEG2 W{width} H{height} F{rate} Ip A{}:{} C{colors}\n",
        pixel.width, pixel.height
    ))
}

/// Whether frames are U8 grey or RGB, which every video can hold.
pub fn check(format: &'static str, element: Element, shape: Shape) -> Result<(), Problem> {
    if element != Element::U8 {
        return Err(Problem::Element {
            format,
            element,
            holds: "U8",
        });
    }
    if shape.is_planar() || !matches!(shape.channels(), 1 | 3) {
        let advice = "it takes grey or interleaved RGB; write .npy";
        return Err(Problem::Shape {
            format,
            shape,
            advice,
        });
    }
    Ok(())
}

/// Writes a frame for each picture. `planes` is scratch.
pub fn write_frames(
    samples: Samples<'_>,
    planes: &mut Vec<u8>,
    out: &mut dyn Write,
) -> io::Result<()> {
    for picture in samples.pictures() {
        out.write_all(FRAME_MARK)?;
        if samples.shape.channels() == 1 {
            out.write_all(picture)?;
        } else {
            planes.resize(picture.len(), 0);
            to_bt601(picture.as_chunks().0, planes);
            out.write_all(planes)?;
        }
    }
    out.flush()
}

/// Y4M cannot state a matrix, and its readers assume BT.601 with a limited range.
fn to_bt601(pixels: &[[u8; 3]], planes: &mut [u8]) {
    // The weights of red, green and blue, in 65,536ths, and the offset.
    const ROWS: [([i32; 3], i32); 3] = [
        ([16_829, 33_039, 6_416], 16),
        ([-9_714, -19_070, 28_784], 128),
        ([28_784, -24_103, -4_681], 128),
    ];
    for (plane, ([wr, wg, wb], offset)) in planes.chunks_exact_mut(pixels.len()).zip(ROWS) {
        for (sample, pixel) in plane.iter_mut().zip(pixels) {
            let [r, g, b] = pixel.map(i32::from);
            *sample = ((wr * r + wg * g + wb * b + (offset << 16) + (1 << 15)) >> 16) as u8;
        }
    }
}
