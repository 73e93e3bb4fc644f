//! netpbm: P1 to P7 are read, and P5, P6 and P7 are written.

use std::io::{self, Write};

use pixgraph_ir::{Element, Shape, Tensor};

use super::{stretch, swap_bytes};
use crate::writer::Samples;
use crate::{Format, Problem, Reader};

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

    fn skip_line(&mut self) {
        self.take_while(|byte| !matches!(byte, b'\n' | b'\r'));
    }

    fn skip_blanks(&mut self) {
        self.0 = self.0.trim_ascii_start();
        while self.0.starts_with(b"#") {
            self.skip_line();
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
            self.skip_line();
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
            b"TUPLTYPE" => words.skip_line(),
            b"ENDHDR" => return Ok((Shape::new(width, height, channels), white)),
            word => return Err(unexpected(word, "a keyword")),
        }
    }
}

/// Decodes a file that is known to start with a magic number.
pub fn decode(bytes: &[u8], reader: &Reader) -> Result<Tensor, Problem> {
    let (kind, mut words) = (bytes[1], Words(&bytes[2..]));
    let (shape, white) = header(kind, &mut words)?;
    let (element, full) = match white {
        1..=255 => (Element::U8, 255),
        256..=65535 => (Element::U16, 65535),
        _ => {
            return Err(Problem::damaged(
                NAME,
                format!("its largest value is {white}, not 1 to 65535"),
            ));
        }
    };
    let mut tensor = reader.room(element, shape)?;
    let (samples, size) = (tensor.bytes_mut(), element.size());
    let store = |sample: &mut [u8], value: usize| {
        if value > white {
            return Err(Problem::damaged(
                NAME,
                format!("{value} is over its largest value, {white}"),
            ));
        }
        sample.copy_from_slice(&stretch(value as u32, white as u32, full).to_le_bytes()[..size]);
        Ok(())
    };
    match kind {
        b'1' => samples
            .chunks_exact_mut(1)
            .try_for_each(|to| store(to, (!words.bit()?).into()))?,
        b'2' | b'3' => samples
            .chunks_exact_mut(size)
            .try_for_each(|to| store(to, words.number()?))?,
        b'4' => unpack_bits(words, shape, samples)?,
        _ if white == full as usize => {
            samples.copy_from_slice(words.raster(samples.len())?);
            swap_bytes(samples, size);
        }
        _ => {
            let stored = words.raster(samples.len())?.chunks_exact(size);
            for (from, to) in stored.zip(samples.chunks_exact_mut(size)) {
                store(
                    to,
                    from.iter()
                        .fold(0, |value, &byte| value << 8 | usize::from(byte)),
                )?;
            }
        }
    }
    Ok(tensor)
}

/// A set bit is black, and each row starts a new byte.
fn unpack_bits(words: Words<'_>, shape: Shape, samples: &mut [u8]) -> Result<(), Problem> {
    let row_bytes = shape.width().div_ceil(8);
    let rows = words
        .raster(row_bytes * shape.height())?
        .chunks_exact(row_bytes);
    for (bits, row) in rows.zip(samples.chunks_exact_mut(shape.width())) {
        for (x, sample) in row.iter_mut().enumerate() {
            *sample = if bits[x / 8] & (0x80 >> (x % 8)) == 0 {
                255
            } else {
                0
            };
        }
    }
    Ok(())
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
