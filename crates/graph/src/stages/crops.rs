//! A batch with a picture for each item of a list.

use pixgraph_ir::{Border, Collective, Element, Extent, ListId};

use super::{Interpolation, warp};
use crate::{
    Problem,
    emit::{Context, Data, Entry, Image, Results, Setting, Transform},
};

/// Samples an image by each of a list of matrices, and gives the port `frame` too.
///
/// An item has two or three rows of three, which take the result to the image.
pub(crate) fn sample_each(
    cx: &mut Context,
    image: &Image,
    (matrices, to): (ListId, Extent),
    interpolation: Interpolation,
    border: Border,
) -> Result<Results, Problem> {
    let axis = cx.axis_of_items(matrices);
    if cx.finer_axis(axis, image.batch_axis(cx)) != Some(axis) {
        return Err(Problem::conflict(
            "`input` has several pictures for each list of `items`; find the items in that batch, or `Project` it too",
        ));
    }
    cx.move_to_axis(axis);
    let len = cx.lists[matrices].columns.len();
    let fields = cx.collective(
        Extent::new(len, 1),
        Element::F32,
        Collective::Fields(matrices),
    );
    let entries = Vec::from_iter(
        (0..len as i32).map(|column| Entry::Computed(Setting::Field(fields, column))),
    );
    let crops = warp::by_matrix(
        cx,
        image,
        (Transform::new(entries.as_chunks().0, true), to),
        interpolation,
        border,
        false,
    )?;

    let frames = cx.collective(
        Extent::new(1, 1),
        Element::I32,
        Collective::FrameNumber(matrices),
    );
    let ports = vec![("frame".into(), Data::Image(cx.image_of(frames)))];
    Ok(Results::new(Data::Image(crops), ports))
}
