use pixgraph_ir::Scalar;

use super::prelude::*;

operator! {
    /// Takes `a` where a mask is not 0, and `b` elsewhere.
    Select in Arithmetic {
        /// Of any type, with one channel or as many as `a`.
        mask: Image,
        /// One image.
        a: Image,
        /// Another, of the same type and shape.
        b: Image,
    }
}

fn lower(Fields { mask, a, b }: Fields, cx: &mut Context) -> Lower {
    let all = [&a, &b, &mask];
    let extent = all.iter().find(|image| !image.is_value()).unwrap_or(&&a).extent;
    let [wide_a, wide_b] = [a.spread(extent, b.planes.len()), b.spread(extent, a.planes.len())];
    wide_a.require_like(&wide_b, ["a", "b"])?;
    let masks = mask.repeated_for(wide_a.planes.len(), "mask")?;
    mask.spread(extent, 1).require_size_of(&wide_a, ["mask", "a"])?;
    let zero = Scalar::nearest(0.0, mask.element);
    Ok(cx.map_by_channel(&wide_a, a.element, |e, c, plane| {
        let sources = [(&mask, masks[c]), (&a, plane), (&b, wide_b.planes[c])];
        let [mask, a, b] = sources.map(|(image, plane)| image.read_over(extent, e, plane));
        mask.equal(zero).select(b, a)
    }))
}

const SAMPLES: &[&str] = &[r#"Select(mask: "a", a: "a", b: "b")"#, r#"Select(mask: "c", a: "a", b: "b")"#];
const CASES: &[Case] = &[
    Case::new(
        "one_mask_serves_all_channels",
        r#"Select(mask: "a", a: "b", b: "c")"#,
        &["U8: 0 1", "F32: 1,2 3,4", "F32: 5,6 7,8"],
        "F32: 5,6 3,4",
    ),
    Case::new(
        "a_value_serves_all_pixels",
        r#"Select(mask: "a", a: "b", b: "c")"#,
        &["U8: 0 1 0", "I16: 9", "I16: 1,2 3,4 5,6"],
        "I16: 1,2 9,9 5,6",
    ),
];
