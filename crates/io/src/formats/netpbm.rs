//! netpbm: P1 to P7 are read, and P5, P6 and P7 are written.
//!
//! The `image` crate's reader refuses or changes some ordinary files, which `tests/files/quirks.rs` has, and its
//! writer has no 16-bit P6.

use std::io::{self, Write};

use pixgraph_ir::{Element, Shape, Tensor};

use super::{Samples, palette, stretched, swap_bytes};
use crate::{Format, Image, Problem, Reader};

const NAME: &str = Format::Netpbm.name();

/// What is left of a file, as words between white space and comments.
struct Words<'a>(&'a [u8]);

impl<'a> Words<'a> {
    fn take_while(&mut self, keep: impl Fn(u8) -> bool) -> &'a [u8] {
        let len = self.0.iter().take_while(|&&byte| keep(byte)).count();
        let taken;
        (taken, self.0) = self.0.split_at(len);
        taken
    }

    fn rest_of_line(&mut self) -> &'a [u8] {
        self.take_while(|byte| !matches!(byte, b'\n' | b'\r'))
    }

    fn skip_blanks(&mut self) {
        self.0 = self.0.trim_ascii_start();
        while self.0.starts_with(b"#") {
            self.rest_of_line();
            self.0 = self.0.trim_ascii_start();
        }
    }

    fn word(&mut self) -> Result<&'a [u8], Problem> {
        self.skip_blanks();
        match self.take_while(|byte| !byte.is_ascii_whitespace() && byte != b'#') {
            [] => Err(Problem::cut_short(NAME)),
            word => Ok(word),
        }
    }

    fn number(&mut self) -> Result<usize, Problem> {
        let word = self.word()?;
        let number = str::from_utf8(word).ok().and_then(|word| word.parse().ok());
        number.ok_or_else(|| unexpected(word, "a number"))
    }

    /// The bits of P1 need nothing between them.
    fn bit(&mut self) -> Result<bool, Problem> {
        self.skip_blanks();
        match self.0.split_off_first() {
            Some(&digit @ (b'0' | b'1')) => Ok(digit == b'1'),
            Some(&other) => Err(unexpected(&[other], "0 or 1")),
            None => Err(Problem::cut_short(NAME)),
        }
    }

    /// The `len` bytes after the blank that ends the header.
    fn raster(mut self, len: usize) -> Result<&'a [u8], Problem> {
        if self.0.starts_with(b"#") {
            self.rest_of_line();
        }
        // A line feed after a carriage return is a sample, unless that leaves one byte over.
        let blank = if self.0.starts_with(b"\r\n") && self.0.len() == len + 2 {
            2
        } else {
            1
        };
        self.0
            .get(blank..blank + len)
            .ok_or(Problem::cut_short(NAME))
    }
}

fn unexpected(word: &[u8], wanted: &str) -> Problem {
    let word = word[..word.len().min(24)].escape_ascii();
    Problem::damaged(NAME, format!("it has `{word}` where {wanted} belongs"))
}

/// The shape and the value of white.
fn header(kind: u8, words: &mut Words<'_>) -> Result<(Shape, usize), Problem> {
    if kind != b'7' {
        let channels = if matches!(kind, b'3' | b'6') { 3 } else { 1 };
        let shape = Shape::new(words.number()?, words.number()?, channels);
        let bits = matches!(kind, b'1' | b'4');
        return Ok((shape, if bits { 1 } else { words.number()? }));
    }
    let [mut width, mut height, mut channels, mut white] = [0; 4];
    loop {
        match words.word()? {
            b"WIDTH" => width = words.number()?,
            b"HEIGHT" => height = words.number()?,
            b"DEPTH" => channels = words.number()?,
            b"MAXVAL" => white = words.number()?,
            b"TUPLTYPE" => {
                if words.rest_of_line().trim_ascii().starts_with(b"CMYK") {
                    return Err(Problem::unsupported(NAME, "CMYK colours"));
                }
            }
            b"ENDHDR" => return Ok((Shape::new(width, height, channels), white)),
            word => return Err(unexpected(word, "a keyword")),
        }
    }
}

/// Decodes a file that is known to start with a magic number.
pub fn decode(bytes: &[u8], reader: &Reader) -> Result<Image, Problem> {
    let (kind, mut words) = (bytes[1], Words(&bytes[2..]));
    let (shape, white) = header(kind, &mut words)?;
    let element = match white {
        1..=255 => Element::U8,
        256..=65535 => Element::U16,
        _ => {
            let detail = format!("its largest value is {white}, not 1 to 65535");
            return Err(Problem::damaged(NAME, detail));
        }
    };
    let mut tensor = reader.room(element, shape)?;
    let (samples, size) = (tensor.bytes_mut(), element.size());
    match kind {
        b'1' => (samples.iter_mut()).try_for_each(|to| words.bit().map(|bit| *to = bit.into()))?,
        b'2' | b'3' => samples.chunks_exact_mut(size).try_for_each(|to| {
            let value = at_most(white, words.number()?);
            value.map(|value| to.copy_from_slice(&value.to_le_bytes()[..size]))
        })?,
        b'4' => {
            let row_bytes = shape.width().div_ceil(8);
            let rows = words.raster(row_bytes * shape.height())?.chunks(row_bytes);
            for (packed, row) in rows.zip(samples.chunks_exact_mut(shape.width())) {
                palette::unpack(packed, 1, row);
            }
        }
        _ => {
            samples.copy_from_slice(words.raster(samples.len())?);
            swap_bytes(samples, size);
            if !matches!(white, 255 | 65535) {
                at_most(white, largest(&tensor))?;
            }
        }
    }
    // A set bit is black. Masks are saved as they look, so white is their class 1, as in Pillow.
    if matches!(kind, b'1' | b'4') {
        tensor.bytes_mut().iter_mut().for_each(|bit| *bit ^= 1);
    }
    stretched(tensor, white as u16, reader)
}

fn largest(tensor: &Tensor) -> usize {
    let largest = match tensor.samples::<u16>() {
        Some(wide) => wide.iter().copied().max(),
        None => tensor.bytes().iter().copied().max().map(u16::from),
    };
    largest.unwrap_or(0).into()
}

fn at_most(white: usize, value: usize) -> Result<usize, Problem> {
    let over = || Problem::damaged(NAME, format!("{value} is over its largest value, {white}"));
    (value <= white).then_some(value).ok_or_else(over)
}

pub fn encode(samples: Samples<'_>, out: &mut dyn Write) -> io::Result<()> {
    let (width, height) = (samples.shape.width(), samples.shape.height());
    let white = if samples.element == Element::U8 {
        255
    } else {
        65535
    };
    match samples.shape.channels() {
        1 => writeln!(out, "P5\n{width} {height}\n{white}")?,
        3 => writeln!(out, "P6\n{width} {height}\n{white}")?,
        depth => {
            let color = if depth == 2 { "GRAYSCALE" } else { "RGB" };
            writeln!(out, "P7\nWIDTH {width}\nHEIGHT {height}\nDEPTH {depth}")?;
            writeln!(out, "MAXVAL {white}\nTUPLTYPE {color}_ALPHA\nENDHDR")?;
        }
    }
    samples.write_big_endian(out)
}
