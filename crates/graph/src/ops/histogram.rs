use pixgraph_ir::{Extent, Range};

use super::prelude::*;
use crate::stages::whole;

operator! {
    /// Counts the values of each channel of a U8 or U16 image, as one U32 row with a column for each bin.
    Histogram in Statistics {
        /// The image.
        input: Image,
    } with {
        /// How many equal bins the type's range is cut into. If left out, each value has its own.
        bins: Count,
    }
}

fn lower(Fields { input, bins }: Fields, cx: &mut Context) -> Lower {
    input.require_element(&[Element::U8, Element::U16])?;
    whole::require_countable(input.extent)?;
    let bits = 8 * input.element.size() as u32;
    let (values, bins) = (1 << bits, bins.unwrap_or(1 << bits));
    if bins > values {
        let found = input.element;
        Err(Problem::wrong_type(format_args!("`bins` is {bins}, but must be at most {values} for {found}")))?;
    }
    let binned = if bins == values {
        input
    } else {
        let factor = cx.int_uniform(bins as i128, Range::of(input.element));
        cx.map(&input, input.element, |e, plane| (e.read(plane) * factor) >> bits)
    };
    let planes = binned.planes.iter().map(|&plane| whole::histogram(cx, plane, bins)).collect();
    Ok(Image { planes, extent: Extent::new(bins, 1), element: Element::U32 })
}

const SAMPLES: &[&str] = &[r#"Histogram(input: "a")"#, r#"Histogram(input: "a", bins: 10)"#];
const CASES: &[Case] = &[
    Case::new("bins_are_equal", r#"Histogram(input: "a", bins: 4)"#, &["U8: 0 63 64; 255 192 200"], "U32: 2 1 0 3"),
    Case::new(
        "each_channel_alone",
        r#"Histogram(input: "a", bins: 3)"#,
        &["U16: 21845,65535 21846,43691"],
        "U32: 1,0 1,0 0,2",
    ),
];
