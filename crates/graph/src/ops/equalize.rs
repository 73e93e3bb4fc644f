use pixgraph_ir::Collective;

use super::prelude::*;
use crate::stages::whole;

operator! {
    /// Spreads the values of each channel of a U8 image evenly over 0..255, as OpenCV's `equalizeHist` does.
    ///
    /// A flat image is unchanged.
    Equalize in Statistics {
        /// The image.
        input: Image,
    }
}

fn lower(Fields { input }: Fields, cx: &mut Context) -> Lower {
    input.require_element(&[Element::U8])?;
    let tables = whole::from_histograms(cx, &input, 256, Collective::EqualizeTable)?;
    let planes = (input.planes.iter().zip(tables.planes))
        .map(|(&plane, table)| cx.stage_as(input.extent, Element::U8, |e| e.look_up(table, e.read(plane))));
    Ok(input.with_planes(planes.collect::<Vec<_>>()))
}

const NODE: &str = r#"Equalize(input: "a")"#;
const SAMPLES: &[&str] = &[NODE];
const CASES: &[Case] = &[
    Case::new("the_lowest_becomes_zero", NODE, &["U8: 10 10 11; 12 12 40"], "U8: 0 0 64; 191 191 255"),
    Case::new("a_flat_channel_is_unchanged", NODE, &["U8: 7,1 7,2"], "U8: 7,0 7,255"),
];
