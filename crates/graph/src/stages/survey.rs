//! Lists that get columns from a look at a patch, or at another list.
//!
//! Those columns have names that start with two underscores, and an operator drops them when it is done.

use pixgraph_ir::{
    Collective, Column, ColumnType, Element, ListId, PlaneId,
    collective::{Finding, Survey},
};

use super::columns::Columns;
use crate::{
    Problem,
    emit::{Context, Image},
};

/// The words of a descriptor.
pub(crate) const WORDS: [&str; 8] = ["d0", "d1", "d2", "d3", "d4", "d5", "d6", "d7"];

/// The one channel of an image, in a type that surveys read.
pub(crate) fn plane(cx: &mut Context, image: &Image) -> Result<PlaneId, Problem> {
    image.require_element(Image::EXACT_IN_F32)?;
    let plane = image.only_plane()?;
    Ok(match image.element {
        Element::U8 | Element::U16 | Element::F32 => plane,
        _ => cx.stage_as(image.extent, Element::F32, |e| e.read(plane)),
    })
}

/// Refuses two lists that are not of the same pictures.
pub(crate) fn require_one_axis(cx: &Context, [a, b]: [ListId; 2]) -> Result<(), Problem> {
    match cx.lists[a].batch_axis == cx.lists[b].batch_axis {
        true => Ok(()),
        false => Err(Problem::conflict(
            "`a` and `b` must be lists of the same pictures, and not of a frame and of its crops",
        )),
    }
}

/// Surveys a list whose last columns are the operands. The results get these names and this type.
pub(crate) fn add(
    cx: &mut Context,
    survey: Survey,
    names: &[&str],
    ty: ColumnType,
) -> Result<ListId, Problem> {
    if !cx.serve_list(&survey.planes, survey.list) {
        return Err(Problem::conflict(
            "it reads an image that has several pictures for each list of `items`",
        ));
    }
    let results = names.iter().map(|name| Column::named(name, ty));
    let columns = Vec::from_iter(cx.lists[survey.list].columns.iter().copied().chain(results));
    Ok(cx.add_list(
        Column::interned(&columns),
        Collective::Survey(Box::new(survey)),
    ))
}

/// Surveys some planes at the places that two columns hold. The results are F32.
pub(crate) fn at_places(
    cx: &mut Context,
    (list, place): (ListId, [&str; 2]),
    planes: Vec<PlaneId>,
    finding: Finding,
    names: &[&str],
) -> Result<ListId, Problem> {
    let mut columns = Columns::of(cx, list);
    let place = columns.named(place)?;
    let list = columns.finish_unnamed(cx, true, |e| place.map(|at| e.uniform(at)).into())?;
    add(
        cx,
        Survey {
            list,
            other: None,
            planes,
            finding,
        },
        names,
        ColumnType::F32,
    )
}
