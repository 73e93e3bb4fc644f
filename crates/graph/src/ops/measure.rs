use pixgraph_ir::{Collective, ListId, collective::Region};

use super::prelude::*;
use crate::{
    formula::math,
    stages::{columns::Columns, fixed_point, objects, whole},
};

operator! {
    /// Lists each label but 0, lowest first, with measures like those of scikit-image's `regionprops`. Sides go up to 65,536.
    ///
    /// An item has `label`, the columns of `Components`, and the covariance of its pixels: `var_x`, `cov_xy`, `var_y`. The
    /// ellipse with that covariance has axes of the lengths `major` and `minor`, and lies `angle` degrees anticlockwise from
    /// the x axis. With `image`, an item also has `min`, `max`, `sum` and `mean`.
    Measure in Objects {
        /// Integers, as from `Label` or `Watershed`.
        labels: Image,
    } with {
        /// One channel of up to 32 bits. Floats are summed in steps of 2^-30 of the greatest, without NaN and infinity.
        image: Image,
    }
}

fn lower(Fields { labels, image }: Fields, cx: &mut Context) -> Lower<ListId> {
    objects::require_sides(&labels, Region::MOST_SIDE)?;
    let (mut planes, mut scale) = (vec![objects::labels(cx, &labels, "labels")?], None);
    let image = image.map(|image| whole::listable(cx, &image)).transpose()?;
    if let Some(image) = &image {
        labels.require_size_of(image, ["labels", "image"])?;
        let samples = image.plane_of_field("image")?;
        scale = image.element.is_float().then(|| fixed_point::scale(cx, &[samples], 30));
        planes.extend([samples, scale.map_or(samples, |scale| fixed_point::scaled(cx, samples, scale, Element::I32))]);
    }
    let regions = cx.add_list(Region::columns(image.as_ref().map(|image| image.element)), Collective::Regions(planes));

    let mut columns = Columns::of(cx, regions);
    let ([xx, xy, yy, area], sum) = (columns.named(["var_x", "cov_xy", "var_y", "area"])?, columns.find("sum"));
    let scale = scale.map(|scale| columns.setting(cx, scale));
    let names = &["sum", "mean", "major", "minor", "angle"][if sum.is_some() { 0 } else { 2 }..];
    Ok(columns.finish_named(cx, names, true, |e| {
        // The Python package has these steps too, for objects that span chunks. The last factor is 90 over pi.
        let [xx, xy, yy] = [xx, xy, yy].map(|it| e.uniform(it));
        let (middle, spread) = ((xx + yy) * 0.5, ((xx - yy) * (xx - yy) * 0.25 + xy * xy).sqrt());
        let axes = [middle + spread, middle - spread].map(|variance| variance.max(0.0).sqrt() * 4.0);
        let angle = math::atan2(e, e.constant(0.0) - xy * 2.0, xx - yy) * 28.647888;
        let sum = sum.map(|sum| scale.map_or(e.uniform(sum), |scale| e.uniform(sum) / scale));
        sum.into_iter().flat_map(|sum| [sum, sum / area]).chain(axes).chain([angle]).collect()
    })?)
}

const SAMPLES: &[&str] = &[r#"Measure(labels: "a", image: "b")"#];
const CASES: &[Case] = &[
    Case::new(
        "a_label_need_not_be_connected",
        SAMPLES[0],
        &["U32: 4000000000 0 4000000000 2", "I16: -3 99 8 5"],
        "list: 2 3 0 1 1 1 3 0 0 0 0 5 5 5 5 0 0 0; 4000000000 0 0 3 1 2 1 0 1 0 0 -3 8 5 2.5 4 0 0",
    ),
    Case::new(
        "it_rises_to_the_right",
        r#"Measure(labels: "a")"#,
        &["U8: 0 1; 1 0"],
        "list: 1 0 0 2 2 2 0.5 0.5 0.25 -0.25 0.25 2.828427 0 45",
    )
    .within(1e-4),
    Case::new(
        "floats_are_summed",
        SAMPLES[0],
        &["U8: 1 1", "F32: 0.25 -1e3"],
        "list: 1 0 0 2 1 2 0.5 0 0.25 0 0 -1000 0.25 -999.75 -499.875 2 0 0",
    ),
];
