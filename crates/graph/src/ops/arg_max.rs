use super::prelude::*;
use crate::stages::arg_max::first_greatest;

operator! {
    /// The first greatest channel of each pixel: U8 for up to 256 channels, and else U16.
    ///
    /// Unlike in NumPy, a NaN is never the greatest. A pixel with nothing above minus infinity gives 0.
    ArgMax in Statistics {
        /// The image.
        input: Image,
    }
}

fn lower(Fields { input }: Fields, cx: &mut Context) -> Lower {
    let Image { planes, extent, element } = input;
    let [_, position] = first_greatest(cx, (extent, element), planes.len(), |e, channel| e.read(planes[channel]))?;
    Ok(cx.image_of(position))
}

const NODE: &str = r#"ArgMax(input: "a")"#;
const SAMPLES: &[&str] = &[NODE];
const CASES: &[Case] = &[
    Case::new("the_first_of_equals", NODE, &["I8: 1,5,5 -128,-128,-128 -3,-9,-1"], "U8: 1 0 2"),
    Case::new("nan_never_wins", NODE, &["F32: NaN,-7,NaN NaN,NaN,NaN NaN,-inf,-inf -0.0,0,-1"], "U8: 1 0 0 0"),
    Case::new("many_channels", NODE, &["U16: 0,1,2,3,4,5,6,9,8,9,7 0,1,2,3,4,5,6,7,8,9,9"], "U8: 7 9"),
    Case::new("one_channel", NODE, &["U64: 7 0"], "U8: 0 0"),
];
