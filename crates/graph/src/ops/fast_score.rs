use super::prelude::*;
use crate::stages::fast;

operator! {
    /// The score of FAST 9 of 16 at each corner of a grey U8 or U16 image, and 0 elsewhere.
    ///
    /// A corner has an arc of 9 pixels, on the ring of radius 3, that are all brighter or all darker than
    /// it by more than `threshold`. Its score is the highest threshold that it passes, as in OpenCV. The
    /// outer 3 pixels give no corners.
    FastScore in Features {
        /// The image.
        input: Image,
    } with {
        /// The greatest difference that does not count. A value is rounded down.
        threshold: NaturalOrValue = "10",
    }
}

fn lower(Fields { input, threshold }: Fields, cx: &mut Context) -> Lower {
    Ok(input.with_planes([fast::score(cx, &input, &threshold)?]))
}

const SAMPLES: &[&str] = &[r#"FastScore(input: "a")"#, r#"FastScore(input: "a", threshold: 60)"#];
const NONE: &str =
    "U8: 0 0 0 0 0 0 0; 0 0 0 0 0 0 0; 0 0 0 0 0 0 0; 0 0 0 0 0 0 0; 0 0 0 0 0 0 0; 0 0 0 0 0 0 0; 0 0 0 0 0 0 0";
/// The arc from the top, round the right, to the bottom.
const NINE: &str =
    "U8: 0 0 0 9 9 0 0; 0 0 0 0 0 9 0; 0 0 0 0 0 0 7; 0 0 0 1 0 0 9; 0 0 0 0 0 0 9; 0 0 0 0 0 9 0; 0 0 0 9 9 0 0";
const CASES: &[Case] = &[
    Case::new(
        "the_weakest_of_the_arc_counts",
        r#"FastScore(input: "a", threshold: 5)"#,
        &[NINE],
        "U8: 0 0 0 0 0 0 0; 0 0 0 0 0 0 0; 0 0 0 0 0 0 0; 0 0 0 5 0 0 0; 0 0 0 0 0 0 0; 0 0 0 0 0 0 0; 0 0 0 0 0 0 0",
    ),
    Case::new(
        "a_value_is_rounded_down",
        r#"FastScore(input: "a", threshold: "b")"#,
        &[NINE, "F32: 5.9"],
        "U8: 0 0 0 0 0 0 0; 0 0 0 0 0 0 0; 0 0 0 0 0 0 0; 0 0 0 5 0 0 0; 0 0 0 0 0 0 0; 0 0 0 0 0 0 0; 0 0 0 0 0 0 0",
    ),
    Case::new("a_value_fails", r#"FastScore(input: "a", threshold: "b")"#, &[NINE, "U16: 6"], NONE),
    Case::new("the_threshold_fails", r#"FastScore(input: "a", threshold: 6)"#, &[NINE], NONE),
    Case::new(
        "eight_are_too_few",
        r#"FastScore(input: "a", threshold: 2)"#,
        &[
            "U8: 0 0 0 0 9 0 0; 0 0 0 0 0 9 0; 0 0 0 0 0 0 7; 0 0 0 1 0 0 9; 0 0 0 0 0 0 9; 0 0 0 0 0 9 0; 0 0 0 9 9 0 0",
        ],
        NONE,
    ),
];
