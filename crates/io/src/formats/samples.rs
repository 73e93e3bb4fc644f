//! What every encoder is given.

use std::io::{self, Write};
use std::slice::ChunksExact;

use pixgraph_ir::{Element, Shape, Tensor, View};

use super::swap_bytes;
use crate::Problem;

/// Packed samples, as the encoders take them.
#[derive(Clone, Copy)]
pub struct Samples<'a> {
    pub bytes: &'a [u8],
    pub element: Element,
    pub shape: Shape,
}

impl<'a> Samples<'a> {
    /// The samples of a view. `copy` holds them if the view is not packed.
    pub fn of(view: View<'a>, copy: &'a mut Option<Tensor>) -> Result<Self, Problem> {
        let (element, shape) = (view.element(), view.shape());
        let packed = View::from_bytes(view.bytes(), element, shape);
        let bytes = match packed.is_ok_and(|packed| packed.strides() == view.strides()) {
            true => view.bytes(),
            false => copy.insert(view.to_tensor()?).bytes(),
        };
        Ok(Self {
            bytes,
            element,
            shape,
        })
    }

    /// The bytes of each picture. The batch must not be empty.
    pub fn pictures(self) -> ChunksExact<'a, u8> {
        self.bytes
            .chunks_exact(self.bytes.len() / self.shape.batch())
    }

    fn rows(self) -> ChunksExact<'a, u8> {
        let row_bytes = self.shape.width() * self.shape.channels() * self.element.size();
        self.bytes.chunks_exact(row_bytes)
    }

    /// Writes the samples with their high bytes first.
    pub fn write_big_endian(self, out: &mut dyn Write) -> io::Result<()> {
        if self.element.size() == 1 {
            return out.write_all(self.bytes);
        }
        self.rows().try_for_each(|row| {
            let mut row = row.to_vec();
            swap_bytes(&mut row, self.element.size());
            out.write_all(&row)
        })
    }
}
