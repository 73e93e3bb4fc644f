use pixgraph_ir::Collective;

use super::prelude::*;
use crate::{emit::read_value, stages::whole};

operator! {
    /// A U8 mask of the pixels above Otsu's level, which best parts each channel of a U8 or U16 image in two.
    ///
    /// Of levels that are exactly as good, it takes the lowest. The port `level` holds it, as a 1x1 image
    /// of the input's type.
    Otsu in Statistics {
        /// The image.
        input: Image,
    }
    ports ["image", "level"]
}

fn lower(Fields { input }: Fields, cx: &mut Context) -> Lower<Results> {
    input.require_element(&[Element::U8, Element::U16])?;
    let levels = whole::from_histograms(cx, &input, 1, Collective::OtsuLevel)?;
    let mask = Data::Image(cx.map_by_channel(&input, Element::U8, |e, channel, plane| {
        e.read(plane).greater(read_value(e, levels.planes[channel])).select(255, 0)
    }));
    Ok(Results::new(mask.clone(), vec![("image".into(), mask), ("level".into(), Data::Image(levels))]))
}

const NODE: &str = r#"Otsu(input: "a")"#;
const SAMPLES: &[&str] = &[NODE];
const TWO_GROUPS: &[&str] = &["U8: 10 12 200; 30 190 210"];
const DEEP: &[&str] = &["U16: 1000,7 1200,300 60000,8; 3001,9 59000,301 65535,302"];
const CASES: &[Case] = &[
    Case::new("two_groups_part", NODE, TWO_GROUPS, "U8: 0 0 255; 0 255 255"),
    Case::new("the_level_is_the_lowest_that_serves", NODE, TWO_GROUPS, "U8: 30").of_output("out.level"),
    Case::new("a_tie_takes_the_first", NODE, &["U8: 1 2 3"], "U8: 0 255 255"),
    Case::new("a_flat_image_has_level_zero", NODE, &["U8: 9 9"], "U8: 255 255"),
    Case::new("sixteen_bits_part", NODE, DEEP, "U8: 0,0 0,255 255,0; 0,0 255,255 255,255"),
    Case::new("the_level_has_sixteen_bits", NODE, DEEP, "U16: 3001,9").of_output("out.level"),
];
