//! numpy's `.npy` arrays.
//!
//! The header's reader is our own, since `npyz` refuses the shapes that Python 2 wrote.

use std::io::{self, Read, Seek, SeekFrom, Write};

use pixgraph_ir::{Element, Shape, Tensor, View};

use super::{Samples, narrow_floats, swap_bytes};
use crate::{Format, Image, Kind, Problem, Reader};

const NAME: &str = Format::Npy.name();

/// numpy's own limit is 10,000.
const MAX_HEADER_BYTES: usize = 1 << 16;

/// How the samples lie in the file.
struct Header {
    /// numpy's name of the type, such as `u2`.
    code: String,
    big_endian: bool,
    fortran_order: bool,
    shape: Shape,
}

/// numpy's name of an element type.
fn code(element: Element) -> String {
    let kind = match (element.is_float(), element.is_signed()) {
        (true, _) => 'f',
        (false, true) => 'i',
        (false, false) => 'u',
    };
    format!("{kind}{}", element.size())
}

/// The text from the value of `key` on, in a Python dictionary.
fn value<'a>(text: &'a str, key: &str) -> Option<&'a str> {
    let (_, rest) = text.split_once(key)?;
    let rest = rest.strip_prefix(['\'', '"'])?.trim_start();
    Some(rest.strip_prefix(':')?.trim_start())
}

fn dims(text: &str) -> Option<Vec<usize>> {
    let (dims, _) = value(text, "shape")?.strip_prefix('(')?.split_once(')')?;
    let dims = dims.split(',').map(str::trim).filter(|dim| !dim.is_empty());
    // Python 2 wrote an L after long numbers.
    dims.map(|dim| dim.trim_end_matches('L').parse().ok())
        .collect()
}

fn parse(text: &str, planar: bool) -> Result<Header, Problem> {
    let lacks = |key| Problem::damaged(NAME, format!("its header has no readable `{key}`"));
    let descr = value(text, "descr").ok_or_else(|| lacks("descr"))?;
    if descr.starts_with('[') {
        return Err(Problem::unsupported(NAME, "a structured dtype"));
    }
    let descr = descr
        .split(['\'', '"'])
        .nth(1)
        .ok_or_else(|| lacks("descr"))?;
    let fortran_order = match value(text, "fortran_order") {
        Some(order) if order.starts_with("True") => true,
        Some(order) if order.starts_with("False") => false,
        _ => return Err(lacks("fortran_order")),
    };
    let shape_of = if planar {
        Shape::from_planar_dims
    } else {
        Shape::from_dims
    };
    Ok(Header {
        code: descr.trim_start_matches(['<', '>', '|', '=']).into(),
        big_endian: descr.starts_with('>'),
        fortran_order,
        shape: shape_of(&dims(text).ok_or_else(|| lacks("shape"))?)?,
    })
}

fn fill(content: &mut impl Read, bytes: &mut [u8]) -> Result<(), Problem> {
    content
        .read_exact(bytes)
        .map_err(|error| Problem::reading(NAME, error))
}

fn read_header(content: &mut impl Read, planar: bool) -> Result<Header, Problem> {
    let (mut magic, mut len) = ([0; 8], [0; 4]);
    fill(content, &mut magic)?;
    match magic[6] {
        1 => fill(content, &mut len[..2])?,
        2 | 3 => fill(content, &mut len)?,
        version => return Err(Problem::unsupported(NAME, format!("version {version}"))),
    }
    let len = u32::from_le_bytes(len) as usize;
    if len > MAX_HEADER_BYTES {
        return Err(Problem::damaged(
            NAME,
            format!("its header claims {len} bytes"),
        ));
    }
    let mut text = vec![0; len];
    fill(content, &mut text)?;
    parse(&String::from_utf8_lossy(&text), planar)
}

pub fn decode(content: &mut (impl Read + Seek), reader: &Reader) -> Result<Image, Problem> {
    let header = read_header(content, reader.planar)?;
    let (element, stored_size) = match header.code.as_str() {
        "b1" => (Element::U8, 1),
        "f8" => (Element::F32, 8),
        name => match Element::ALL.iter().find(|&&element| code(element) == name) {
            Some(&element) => (element, element.size()),
            None => return Err(Problem::unsupported(NAME, format!("the dtype {name:.24?}"))),
        },
    };
    reader.limits.check(element, header.shape)?;
    let (count, start) = (
        header.shape.packed_bytes(Element::U8)?,
        content.stream_position()?,
    );
    if (content.seek(SeekFrom::End(0))? - start) / (stored_size as u64) < count as u64 {
        return Err(Problem::cut_short(NAME));
    }
    content.seek(SeekFrom::Start(start))?;

    let mut tensor = reader.room(element, header.shape)?;
    let mut read = |bytes: &mut [u8]| {
        fill(content, bytes)
            .map(|()| swap_bytes(bytes, if header.big_endian { stored_size } else { 1 }))
    };
    if stored_size == element.size() {
        read(tensor.bytes_mut())?;
    } else {
        let mut wide = vec![0; 1 << 16];
        for narrow in tensor.bytes_mut().chunks_mut(wide.len() / 2) {
            read(&mut wide[..2 * narrow.len()])?;
            narrow_floats(&wide, narrow);
        }
    }
    if header.fortran_order {
        tensor = from_fortran_order(&tensor)?;
    }
    Ok(Image::new(Kind::Array, tensor))
}

fn from_fortran_order(stored: &Tensor) -> Result<Tensor, Problem> {
    let (element, shape) = (stored.element(), stored.shape());
    let (size, second) = (element.size(), element.size() * shape.batch());
    let row = second
        * if shape.is_planar() {
            shape.channels()
        } else {
            1
        };
    let column = row * shape.height();
    let channel = if shape.is_planar() {
        second
    } else {
        column * shape.width()
    };
    let strides = [size, row, column, channel].map(|bytes| bytes as isize);
    Ok(View::from_strided_bytes(stored.bytes(), element, shape, 0, strides)?.to_tensor()?)
}

/// A header of a fixed length, so that a stack can write it again with its final count.
pub fn header(element: Element, dims: &[usize]) -> Vec<u8> {
    const TEXT_BYTES: usize = 118;
    let order = if element.size() == 1 { '|' } else { '<' };
    let dims: Vec<String> = dims.iter().map(usize::to_string).collect();
    let (code, dims) = (code(element), dims.join(", "));
    let text = format!("{{'descr': '{order}{code}', 'fortran_order': False, 'shape': ({dims}), }}");
    let text = format!("{text:<0$}\n", TEXT_BYTES - 1);
    [
        b"\x93NUMPY\x01\x00",
        &(TEXT_BYTES as u16).to_le_bytes()[..],
        text.as_bytes(),
    ]
    .concat()
}

pub fn encode(samples: Samples<'_>, out: &mut dyn Write) -> io::Result<()> {
    out.write_all(&header(samples.element, &samples.shape.dims()))?;
    out.write_all(samples.bytes)
}
