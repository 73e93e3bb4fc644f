//! A batch with a picture for each item of a list.

use pixgraph_ir::{Border, Collective, Element, Extent, ListId, Source};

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
    let fields = cx.add_plane(
        Extent::new(len, 1),
        Element::F32,
        Source::Collective(Collective::Fields(matrices)),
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

    let (extent, element) = (Extent::new(1, 1), Element::I32);
    let planes = vec![cx.add_plane(
        extent,
        element,
        Source::Collective(Collective::FrameNumber(matrices)),
    )];
    Ok(Results::new(
        Data::Image(crops),
        vec![(
            "frame".into(),
            Data::Image(Image {
                planes,
                extent,
                element,
            }),
        )],
    ))
}
