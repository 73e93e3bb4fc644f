//! Where planes lie in device buffers. Every row starts on a multiple of 16 bytes, for wide loads.

use pixgraph_ir::{Element, PlaneId, View};
use pixgraph_scheduler::{Home, Plan};

/// The widest load or store.
pub(crate) const ALIGNMENT: usize = 16;

/// The shape of the buffer that holds a plane, and the plane's place in it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Layout {
    pub element: Element,
    /// The bytes from one pixel to the next.
    pub pixel_bytes: usize,
    /// Where this plane's sample lies in an interleaved pixel.
    pub channel_bytes: usize,
    /// The bytes of the pixels of one row.
    pub row_bytes: usize,
    /// The bytes from one row to the next.
    pub pitch: usize,
    /// The rows of one picture: those of all channels, if they lie apart.
    pub rows: usize,
    /// The rows of the planar channels before this one.
    pub first_row: usize,
}

impl Layout {
    /// That of the first of so many `interleaved` channels, with the least padding.
    pub fn new(element: Element, interleaved: usize, width: usize, rows: usize) -> Self {
        let pixel_bytes = interleaved * element.size();
        let row_bytes = width * pixel_bytes;
        Self {
            element,
            pixel_bytes,
            channel_bytes: 0,
            row_bytes,
            pitch: row_bytes.next_multiple_of(ALIGNMENT),
            rows,
            first_row: 0,
        }
    }

    pub fn of(plan: &Plan, id: PlaneId) -> Self {
        let (program, home) = (plan.program(), plan.home(id));
        // Each is a count of channels, and this plane's position among them.
        let (interleaved, planar) = match home {
            Home::Input { input, channel } => match &program.inputs[input] {
                input if input.is_apart => ((1, 0), (input.channels, channel)),
                input => ((input.channels, channel), (1, 0)),
            },
            Home::Output { output, channel } => match &program.outputs[output] {
                output if output.is_apart() => ((1, 0), (output.planes.len(), channel)),
                output => ((output.planes.len(), channel), (1, 0)),
            },
            _ => ((1, 0), (1, 0)),
        };
        let (extent, element) = (program.planes[id].extent, program.planes[id].element);
        let rows = planar.0 * extent.height;
        let padded = Self::new(element, interleaved.0, extent.width, rows);
        Self {
            channel_bytes: interleaved.1 * element.size(),
            pitch: match home {
                Home::Scratch(_) => plan.pitch(id),
                _ => padded.pitch,
            },
            first_row: planar.1 * extent.height,
            ..padded
        }
    }

    /// That of the first channel of an input with this view.
    pub fn of_input(view: &View<'_>) -> Self {
        let (element, shape) = (view.element(), view.shape());
        let planes = if shape.has_channels_apart() {
            shape.channels()
        } else {
            1
        };
        Self::new(
            element,
            shape.channels() / planes,
            shape.width(),
            planes * shape.height(),
        )
    }

    /// The bytes of one picture, without the padding of its rows.
    pub fn packed_bytes(&self) -> usize {
        self.row_bytes * self.rows
    }

    /// Where this plane's first row starts in a picture.
    pub fn first_byte(&self) -> usize {
        self.first_row * self.pitch
    }

    /// The bytes from one picture to the next.
    pub fn picture_bytes(&self) -> usize {
        self.pitch.saturating_mul(self.rows)
    }
}
