use super::prelude::*;
use crate::field::Branches;

operator! {
    /// Takes one of several branches. An item pays only for the one that it takes.
    ///
    /// Masks and boxes take the same branch through a `Choose` of their own, with the same `index`.
    Choose in Arithmetic {
        /// The last node of each branch. They may differ in size and type.
        inputs: Branches,
        /// The position of the one to take, from 0. Name a parameter such as `UniformInt(0, 2)`.
        index: Natural,
    }
}

fn lower(Fields { inputs, index }: Fields, cx: &mut Context) -> Lower<Data> {
    let count = inputs.len();
    let Some(taken) = inputs.into_iter().nth(index) else {
        return Err(Problem::wrong("`index`", index, format_args!("below {count}, the number of `inputs`")).into());
    };
    let taken = taken.expect("only other branches are skipped");
    if let Data::Image(image) = &taken {
        optional::mark_seam(cx, image);
    }
    Ok(taken)
}

const SAMPLES: &[&str] = &[r#"Choose(inputs: ["a", "b"], index: 1)"#];
const CASES: &[Case] = &[
    Case::new("positions_count_from_zero", SAMPLES[0], &["U8: 1", "I16: 2 3"], "I16: 2 3"),
    Case::new(
        "a_branch_is_a_chain",
        r#""dark": Not(input: "a"), "other": Flip(input: "a"), "both": Flip(input: "dark"),
        "out": Choose(inputs: ["both", "other"], index: 0)"#,
        &["U8: 0 55"],
        "U8: 200 255",
    ),
];
