//! Nearest-neighbour sampling, in exact integers.

use pixgraph_ir::{Border, Extent, Index, Map, Table};

use super::{lengths, whole_ratio};
use crate::emit::{Context, Image, Mapping};

pub(super) fn apply(cx: &mut Context, image: &Image, to: Extent, mapping: Mapping) -> Image {
    let [x, y] = match (
        mapping,
        whole_ratio(image.extent, to),
        whole_ratio(to, image.extent),
    ) {
        (Mapping::Center, Some(k), _) => [Index::scaled(k, 1, k as i32 / 2); 2],
        (Mapping::TopLeft, Some(k), _) => [Index::scaled(k, 1, 0); 2],
        (Mapping::Center | Mapping::TopLeft, _, Some(k)) => [Index::scaled(1, k, 0); 2],
        _ => lengths(image.extent, to).map(|lens| {
            let nearest = |at| match mapping.position(at, lens) {
                (above, below) if mapping == Mapping::TopLeft => (above / below) as i32,
                (above, below) => ((2 * above + below) / (2 * below)) as i32,
            };
            Map::Table(
                cx.tables
                    .push(Table::indices((0..lens[1]).map(nearest).collect())),
            )
            .into()
        }),
    };
    cx.map_to(image, to, image.element, |e, plane| {
        e.read_at(plane, x, y, Border::Inside)
    })
}
