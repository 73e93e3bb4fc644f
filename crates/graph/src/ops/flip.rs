use super::prelude::*;
use crate::stages::shift;

operator! {
    /// Mirrors an image.
    Flip in Geometry {
        /// The image.
        input: Image,
    } with {
        /// `X` exchanges left and right, and `Y` top and bottom.
        axis: Axis = "X",
        /// With 0, the item skips this node.
        when: When,
    }
}

choice! {
    /// A direction in an image.
    Axis {
        /// Along a row.
        X,
        /// Down a column.
        Y,
    }
}

fn lower(Fields { input, axis, when }: Fields, cx: &mut Context) -> Lower {
    let is_reversed = [axis == Axis::X, axis == Axis::Y];
    optional::motion(cx, when, &input, |cx| {
        cx.note_motion(input.extent, input.extent, Way::Mirror(is_reversed));
        Ok(shift::mirrored(cx, &input, is_reversed))
    })
}

const SAMPLES: &[&str] = &[r#"Flip(input: "a")"#, r#"Flip(input: "a", axis: Y)"#];
const CASES: &[Case] = &[
    Case::new("left_and_right", SAMPLES[0], &["U8: 1 2; 3 4"], "U8: 2 1; 4 3"),
    Case::new(
        "a_mask_follows_a_skipped_flip",
        r#""flip": Flip(input: "a", when: 0), "out": Follow(items: "flip", node: "flip")"#,
        &["U8: 1 2"],
        "U8: 1 2",
    ),
    Case::new("top_and_bottom", SAMPLES[1], &["U8: 1 2; 3 4"], "U8: 3 4; 1 2"),
];
