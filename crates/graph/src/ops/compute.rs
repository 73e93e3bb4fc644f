use pixgraph_ir::ListId;

use super::prelude::*;
use crate::{formula::Assignments, stages::columns::Columns};

operator! {
    /// Gives the items of a list new columns, or new values in old ones.
    ///
    /// Each step `name = formula` makes a column, unless its name starts with `_`. Formulas have the operators and
    /// functions of `Expr`, and are computed in F32. They read columns, earlier steps, parameters, and `index`, which
    /// counts a picture's items from 0. A step that is `int(..)` gives whole numbers, and one that only names a column
    /// copies it exactly.
    Compute in Lists {
        /// The list.
        items: Items,
        /// Such as `"area = width * height; class = int(class + 1)"`.
        formula: Assignments,
    } with {
        /// Images of one channel. A value serves every item. Any other is read at the pixel nearest to the item's `x` and
        /// `y`, or at an offset from there, with a replicated border.
        inputs: NamedImages,
        /// Whether the other columns pass through.
        keep: bool = "true",
    }
}

fn lower(Fields { items, formula, inputs, keep }: Fields, cx: &mut Context) -> Lower<ListId> {
    let mut columns = Columns::of(cx, items);
    let sources = columns.sources(&formula, &inputs.unwrap_or_default())?;
    let is_column = |name: &&String| !name.starts_with('_');
    let names = Vec::from_iter(formula.steps.iter().filter(is_column).map(String::as_str));
    Ok(columns.finish_named(cx, &names, keep, |e| {
        let values = formula.values(e, |leaf| e.constant(sources[leaf]));
        formula.steps.iter().zip(values).filter(|(name, _)| is_column(name)).map(|(_, value)| value).collect()
    })?)
}

const SAMPLES: &[&str] = &[
    r#"Compute(items: "a", formula: "width = 3 + x % 7; height = 2.5 + sqrt(y); score = sin(x * y); class = int(index % 3)")"#,
    r#"Compute(items: "a", formula: "_d = p[1, 0] - p; x = x + tanh(_d); slope = _d / (y - 2)", inputs: {"p": "b"})"#,
    r#"Compute(items: "a", formula: "x0 = x; y0 = y; x1 = x + 9; y1 = y - 1; x2 = x + 7; y2 = y + 6; x3 = x - 1; y3 = y + 4")"#,
];
const CASES: &[Case] = &[
    Case::new(
        "adds_and_replaces",
        r#"Compute(items: "a", formula: "_half = w / 2; x = x + _half; n = index; far = x > 2")"#,
        &["x w: 1 1; 2 4"],
        "list: 1.5 1 0 0; 4 4 1 1",
    ),
    Case::new(
        "int_goes_towards_zero",
        r#"Compute(items: "a", formula: "n = int(v);", keep: false)"#,
        &["v: 2.9; -2.9; NaN; 1e30"],
        "list: 2; -2; 0; 2147483647",
    ),
    Case::new(
        "a_copy_is_exact",
        r#""points": Points(input: "a"), "out": Compute(items: "points", formula: "id = score; near = score + 0", keep: false)"#,
        &["U32: 0 16777217"],
        "list: 16777217 16777216",
    ),
    Case::new(
        "reads_values_and_pixels",
        r#"Compute(items: "a", formula: "v = p[1, 0] * gain", inputs: {"p": "b", "gain": "c"})"#,
        &["x y: 0 0; 5 NaN", "I8: 1 -2 -3; 7 8 9", "F16: 0.5"],
        "list: 0 0 -1; 5 NaN -1.5",
    ),
];
