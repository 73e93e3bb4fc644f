//! Steps that an item may skip.

use crate::{
    Problem,
    emit::{Context, Image, Way},
    error::Mistake,
};

/// What `apply` makes, or with a `when` of false the input. Check the node's fields first, so that no draw hides a mistake.
pub(crate) fn step(
    cx: &mut Context,
    when: Option<bool>,
    input: &Image,
    apply: impl FnOnce(&mut Context) -> Result<Image, Problem>,
) -> Result<Image, Mistake> {
    let result = if when == Some(false) {
        input.clone()
    } else {
        apply(cx)?
    };
    if when.is_some() {
        mark_seam(cx, input);
        mark_seam(cx, &result);
    }
    Ok(result)
}

/// [`step`], for a node that moves pixels. If it is skipped, `Follow` leaves all where it is.
pub(crate) fn motion(
    cx: &mut Context,
    when: Option<bool>,
    input: &Image,
    apply: impl FnOnce(&mut Context) -> Result<Image, Problem>,
) -> Result<Image, Mistake> {
    if when == Some(false) {
        cx.note_motion(input.extent, input.extent, Way::Mirror([false; 2]));
    }
    step(cx, when, input, apply)
}

/// Keeps what made `image` out of the kernels that read it: see [`Plane::is_seam`](pixgraph_ir::Plane::is_seam).
pub(crate) fn mark_seam(cx: &mut Context, image: &Image) {
    image
        .planes
        .iter()
        .for_each(|&plane| cx.planes[plane].is_seam = true);
}
