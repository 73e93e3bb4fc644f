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
        let pixel_bytes = interleaved.0 * element.size();
        let row_bytes = extent.width * pixel_bytes;
        Self {
            element,
            pixel_bytes,
            channel_bytes: interleaved.1 * element.size(),
            row_bytes,
            pitch: match home {
                Home::Scratch(_) => plan.pitch(id),
                _ => row_bytes.next_multiple_of(ALIGNMENT),
            },
            rows: planar.0 * extent.height,
            first_row: planar.1 * extent.height,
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
        let pixel_bytes = shape.channels() / planes * element.size();
        let row_bytes = shape.width() * pixel_bytes;
        Self {
            element,
            pixel_bytes,
            channel_bytes: 0,
            row_bytes,
            pitch: row_bytes.next_multiple_of(ALIGNMENT),
            rows: planes * shape.height(),
            first_row: 0,
        }
    }

    pub fn picture_bytes(&self) -> usize {
        self.pitch.saturating_mul(self.rows)
    }
}
