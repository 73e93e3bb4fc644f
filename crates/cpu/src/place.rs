//! How a stored plane lies in memory: its strides, and the planes that it is interleaved with.

use pixgraph_ir::{Id, PlaneId, Program, Source};

/// One picture of one plane: its first element, and the bytes to the next row and the next column.
/// In an input either may be 0 or negative.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Place {
    pub start: *mut u8,
    pub row: isize,
    pub column: isize,
}

/// The planes that lie interleaved with this one, itself included.
pub(crate) fn channels_with(
    plane: PlaneId,
    program: &Program,
) -> impl Iterator<Item = PlaneId> + Clone + use<> {
    let (channel, count) = match program.planes[plane].source {
        Source::Input { input, channel } if !program.inputs[input].is_apart => {
            (channel, program.inputs[input].channels)
        }
        _ => (0, 1),
    };
    (0..count).map(move |other| PlaneId::from_index(plane.index() - channel + other))
}
