use pixgraph_ir::{Collective, collective::Equalizer};

use super::prelude::*;
use crate::stages::whole;

operator! {
    /// Spreads the values of each channel of a U8 image evenly over 0..255, as OpenCV's `equalizeHist` does.
    ///
    /// A flat image is unchanged.
    Equalize in Statistics {
        /// The image.
        input: Image,
    } with {
        /// Whose bytes it has.
        method: EqualizeMethod = "OpenCv",
        /// With 0, the item skips this node.
        when: When,
    }
}

choice! {
    /// A rule that equalises a histogram.
    EqualizeMethod {
        /// That of `equalizeHist`.
        OpenCv,
        /// That of `ImageOps.equalize`, which torchvision uses too.
        Pillow,
    }
}

fn lower(Fields { input, method, when }: Fields, cx: &mut Context) -> Lower {
    input.require_element(&[Element::U8])?;
    let rule = if method == EqualizeMethod::Pillow { Equalizer::Pillow } else { Equalizer::OpenCv };
    optional::step(cx, when, &input, |cx| {
        let tables = whole::from_histograms(cx, &input, 256, |counts| Collective::EqualizeTable(counts, rule))?;
        Ok(cx.map_by_channel(&input, Element::U8, |e, c, plane| e.look_up(tables.planes[c], e.read(plane))))
    })
}

const NODE: &str = r#"Equalize(input: "a")"#;
const PILLOW: &str = r#"Equalize(input: "a", method: Pillow)"#;
const SAMPLES: &[&str] = &[NODE, PILLOW];
const CASES: &[Case] = &[
    Case::new("the_lowest_becomes_zero", NODE, &["U8: 10 10 11; 12 12 40"], "U8: 0 0 64; 191 191 255"),
    Case::new("pillow_leaves_a_tiny_picture", PILLOW, &["U8: 10 11 40"], "U8: 10 11 40"),
    Case::new("a_flat_channel_is_unchanged", NODE, &["U8: 7,1 7,2"], "U8: 7,0 7,255"),
];
