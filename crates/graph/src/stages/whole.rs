//! Hands planes to collectives.

use pixgraph_ir::{
    Border, Collective, Element, Emit, Extent, ListId, PlaneId, Range, Value,
    collective::{BlockSums, MAX_AREA},
};

use super::window::centred;
use crate::{
    Problem,
    emit::{Context, Image},
};

/// Refuses a size that the counts of a collective cannot hold.
pub(crate) fn require_countable(extent: Extent) -> Result<(), Problem> {
    if extent.area() <= MAX_AREA {
        return Ok(());
    }
    Err(Problem::wrong_size(format_args!(
        "the input is {extent}, but this operator takes at most {MAX_AREA} pixels; `Crop` or `Scale` it"
    )))
}

/// The image as F32 or as integers of up to 32 bits, which a list holds exactly.
pub(crate) fn listable(cx: &mut Context, image: &Image) -> Result<Image, Problem> {
    use Element::*;
    image.require_element(&[U8, I8, U16, I16, U32, I32, F16, F32])?;
    require_countable(image.extent)?;
    Ok(match image.element {
        F16 => cx.map(image, F32, |e, plane| e.read(plane)),
        _ => image.clone(),
    })
}

/// The counts of a plane whose values are all under `bins`.
pub(crate) fn histogram(cx: &mut Context, plane: PlaneId, bins: usize) -> PlaneId {
    cx.collective(
        Extent::new(bins, 1),
        Element::U32,
        Collective::Histogram(plane),
    )
}

/// For each channel of a U8 or U16 image, a row of `len` entries of that type that follows from its histogram.
pub(crate) fn from_histograms(
    cx: &mut Context,
    image: &Image,
    len: usize,
    collective: impl Fn(PlaneId) -> Collective,
) -> Result<Image, Problem> {
    require_countable(image.extent)?;
    let (extent, element) = (Extent::new(len, 1), image.element);
    let row = |&plane: &PlaneId| {
        let counts = histogram(cx, plane, 1 << (8 * element.size()));
        cx.collective(extent, element, collective(counts))
    };
    Ok(Image {
        planes: image.planes.iter().map(row).collect(),
        extent,
        element,
    })
}

/// The statistics of each channel of an image.
pub(crate) struct Measures {
    pub list: ListId,
    channels: usize,
}

/// The image is [`listable`].
pub(crate) fn measures(cx: &mut Context, image: &Image) -> Measures {
    let source = Collective::Stats(image.planes.clone());
    Measures {
        list: cx.add_list(BlockSums::columns(image.element), source),
        channels: image.planes.len(),
    }
}

impl Measures {
    /// The column of this name, as a value.
    pub fn port(&self, name: &str, cx: &mut Context) -> Image {
        let (list, extent, element) = (self.list, Extent::new(1, 1), Element::F32);
        let column = cx.lists[list]
            .columns
            .iter()
            .position(|it| it.name() == name);
        let column = column.expect("each port is a column");
        let plane = |item| cx.collective(extent, element, Collective::Field { list, item, column });
        Image {
            planes: (0..self.channels).map(plane).collect(),
            extent,
            element,
        }
    }
}

const SIGN: i64 = 1 << 31;

/// An unsigned integer that has the order of the samples.
pub(crate) fn key_of(sample: Value<'_>, element: Element) -> Value<'_> {
    match element.is_float() {
        true => sample.bits() ^ sample.bits().at_least(SIGN).select(2 * SIGN - 1, SIGN),
        false => sample - Range::of(element).min,
    }
}

/// The sample that has this [key](key_of).
pub(crate) fn sample_of(key: Value<'_>, element: Element) -> Value<'_> {
    match element.is_float() {
        true => (key ^ key.at_least(SIGN).select(SIGN, 2 * SIGN - 1)).float_of_bits(),
        false => key + Range::of(element).min,
    }
}

/// A plane whose windows of this size, for a collective, are those around each pixel of `plane`.
pub(crate) fn with_margin(
    cx: &mut Context,
    plane: PlaneId,
    [width, height]: [usize; 2],
    border: Border,
) -> Result<PlaneId, Problem> {
    let (extent, element) = (cx.planes[plane].extent, cx.planes[plane].element);
    let larger = cx.extent(extent.width + width - 1, extent.height + height - 1)?;
    require_countable(larger)?;
    let border = if border == Border::Undefined {
        Border::Replicate
    } else {
        border
    };
    Ok(cx.stage_as(larger, element, |e| {
        e.read_near(plane, centred(width).start, centred(height).start, border)
    }))
}

/// `value`, which a collective found from such a window. It also reads the window's corners, which changes nothing, but
/// shows `Undefined` borders and the planning of chunks how far the window reaches.
pub(crate) fn of_window<'e>(
    e: &'e Emit,
    value: Value<'e>,
    plane: PlaneId,
    size: [usize; 2],
    border: Border,
) -> Value<'e> {
    let [x, y] = size.map(centred);
    let first = e.read_near(plane, x.start, y.start, border);
    first
        .equal(e.read_near(plane, x.end - 1, y.end - 1, border))
        .select(value, value)
}
