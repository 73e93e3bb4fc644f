//! Masks and labels, as the collectives on objects take them.

use pixgraph_ir::{Collective, Element, PlaneId, Scalar};

use super::whole;
use crate::{
    Problem,
    emit::{Context, Image},
};

/// Whether the field `connectivity` joins pixels that touch at a corner.
pub(crate) fn is_diagonal(connectivity: usize) -> Result<bool, Problem> {
    match connectivity {
        4 | 8 => Ok(connectivity == 8),
        _ => Err(Problem::wrong("`connectivity`", connectivity, "4 or 8")),
    }
}

/// A U8 plane that is 0 where the one channel of `image` is.
pub(crate) fn mask(cx: &mut Context, image: &Image) -> Result<PlaneId, Problem> {
    whole::require_countable(image.extent)?;
    let (plane, zero) = (image.only_plane()?, Scalar::nearest(0.0, image.element));
    Ok(match image.element {
        Element::U8 => plane,
        _ => cx.stage_as(image.extent, Element::U8, |e| {
            e.read(plane).equal(zero).select(0, 255)
        }),
    })
}

/// The labels of this field as U32. A negative one is none.
pub(crate) fn labels(cx: &mut Context, image: &Image, field: &str) -> Result<PlaneId, Problem> {
    if image.element.is_float() {
        return Err(Problem::wrong_type(format_args!(
            "`{field}` is {}, but labels are integers; `Label` makes them from a mask",
            image.element
        )));
    }
    whole::require_countable(image.extent)?;
    let plane = image.plane_of_field(field)?;
    Ok(if image.element == Element::U32 {
        plane
    } else {
        cx.stage_as(image.extent, Element::U32, |e| e.read(plane))
    })
}

/// A U32 image of this size, which a collective makes.
pub(crate) fn numbers(cx: &mut Context, like: &Image, source: Collective) -> Image {
    let plane = cx.collective(like.extent, Element::U32, source);
    cx.image_of(plane)
}

/// Refuses an image with a side above `most`.
pub(crate) fn require_sides(image: &Image, most: usize) -> Result<(), Problem> {
    match image.extent.width.max(image.extent.height) <= most {
        true => Ok(()),
        false => Err(Problem::wrong_size(format_args!(
            "the input is {}, but this operator takes sides of at most {most}; `Crop` or `Scale` it",
            image.extent
        ))),
    }
}
