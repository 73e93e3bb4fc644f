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
    a.require_like(&b, ["a", "b"])?;
    let masks = mask.repeated_for(a.planes.len(), "mask")?;
    mask.require_size_of(&a, ["mask", "a"])?;
    let zero = Scalar::nearest(0.0, mask.element);
    let planes = (0..masks.len()).map(|c| {
        cx.stage_as(a.extent, a.element, |e| {
            e.read(masks[c]).equal(zero).select(e.read(b.planes[c]), e.read(a.planes[c]))
        })
    });
    Ok(a.with_planes(planes.collect::<Vec<_>>()))
}

const SAMPLES: &[&str] = &[r#"Select(mask: "a", a: "a", b: "b")"#, r#"Select(mask: "c", a: "a", b: "b")"#];
const CASES: &[Case] = &[Case::new(
    "one_mask_serves_all_channels",
    r#"Select(mask: "a", a: "b", b: "c")"#,
    &["U8: 0 1", "F32: 1,2 3,4", "F32: 5,6 7,8"],
    "F32: 5,6 3,4",
)];
