use super::prelude::*;
use crate::{
    emit::Motion,
    field::{Anything, Mover, Outside},
    stages::follow,
};

operator! {
    /// Moves points, boxes or a mask as a geometric node moves its image, or back. That node is not computed for this.
    ///
    /// Points and boxes come out in F32, and `ClipItems` clips them. A box becomes the upright one around its moved corners. An
    /// image is moved by `Nearest`, and has the size of the node's input, or with `inverse` that of its result.
    Follow in Lists {
        /// A list with `x` and `y`, or an image.
        items: Anything,
        /// A `Scale`, `Crop`, `CenterCrop`, `Pad`, `Flip`, `Rotate90`, `Letterbox`, `PyrDown`, a warp by a matrix, a
        /// random crop or warp, or the crops of a list.
        node: Mover,
    } with {
        /// Goes from the node's result to its input.
        inverse: bool = "false",
        /// What an image holds where the node has a constant border, or on the way back has no pixel.
        fill: Float = "0",
    }
}

fn lower(Fields { items, node: mut motions, inverse, fill }: Fields, cx: &mut Context) -> Lower<Data> {
    if inverse {
        motions = motions.into_iter().rev().map(Motion::reversed).collect();
    }
    match items {
        Data::List(list) => Ok(Data::List(follow::move_items(cx, list, &motions)?)),
        Data::Image(image) if image.extent == motions[0].from => {
            let fill = Outside::Constant(fill).of(image.element);
            Ok(Data::Image(motions.iter().try_fold(image, |image, motion| motion.move_image(cx, &image, fill))?))
        }
        Data::Image(image) => Err(Problem::wrong_size(format_args!(
            "`items` is {}, but the {} of `node` is {}; they must have one size",
            image.extent,
            if inverse { "result" } else { "input" },
            motions[0].from
        )))?,
        Data::Planar(_) | Data::Pyramid(_) => {
            Err(Problem::conflict("`items` must be a list, or one image that is not planar"))?
        }
    }
}

const SAMPLES: &[&str] =
    &[r#"Follow(items: "a", node: "b")"#, r#"Follow(items: "a", node: "b", inverse: true, fill: 9)"#];
const WIDE: &str = "U8: 1 2 3 4; 5 6 7 8";
const CASES: &[Case] = &[
    Case::new(
        "boxes_come_back_from_a_letterbox",
        r#""box": Letterbox(input: "a", width: 8, height: 8), "out": Follow(items: "b", node: "box", inverse: true)"#,
        &[WIDE, "x y width height id: 0 2 8 4 7; 1 3 2 0 8"],
        "list: 0 0 4 2 7; 0.5 0.5 1 0 8",
    ),
    Case::new(
        "points_are_centres",
        r#""big": Scale(input: "a", size: Factor(2)), "out": Follow(items: "b", node: "big")"#,
        &[WIDE, "x y: 0 1"],
        "list: 0.5 2.5",
    ),
    Case::new(
        "a_flipped_box_starts_at_its_other_edge",
        r#""flip": Flip(input: "a"), "out": Follow(items: "b", node: "flip")"#,
        &[WIDE, "x y width height: 0 0 1 2"],
        "list: 3 0 1 2",
    ),
    Case::new(
        "a_turned_box_exchanges_its_sides",
        r#""turn": Rotate90(input: "a"), "out": Follow(items: "b", node: "turn")"#,
        &[WIDE, "x y width height: 0 0 3 1"],
        "list: 1 0 1 3",
    ),
    Case::new(
        "a_perspective_moves_each_corner",
        r#""warp": WarpPerspective(input: "a", matrix: [[1, 0, 0], [0, 1, 0], [1, 0, 1]]), "out": Follow(items: "b", node: "warp")"#,
        &[WIDE, "x y width height: 0.5 0.5 1 2"],
        "list: 0.5 0.5 0.5 2",
    ),
    Case::new(
        "a_mask_is_never_blended",
        r#""box": Letterbox(input: "a", width: 4, height: 3), "out": Follow(items: "b", node: "box", fill: 255)"#,
        &["U8: 0 0", "U8: 1 9"],
        "U8: 1 1 9 9; 1 1 9 9; 255 255 255 255",
    ),
    Case::new(
        "a_mask_comes_back_from_a_crop",
        r#""part": Crop(input: "a", x: 1, y: 1, width: 2, height: 1), "out": Follow(items: "part", node: "part", inverse: true)"#,
        &[WIDE],
        "U8: 0 0 0 0; 0 6 7 0",
    ),
    Case::new(
        "points_come_back_from_crops",
        r#""crops": CropItems(input: "a", items: "b", size: Exact(2, 1)), "best": Points(input: "crops", limit: 1),
           "out": Follow(items: "best", node: "crops", inverse: true)"#,
        &[WIDE, "x y width height: 0 0 2 1; 2 1 2 1"],
        "list: 1 0 2; 3 1 8",
    ),
];
