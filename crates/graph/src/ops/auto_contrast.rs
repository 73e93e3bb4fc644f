use super::prelude::*;
use crate::{emit::read_value, stages::whole};

operator! {
    /// Stretches each channel so that it spans 0 to 255, as Pillow's `autocontrast` does. A flat channel is unchanged.
    ///
    /// Quotients are rounded down. Where one is whole, Pillow's doubles sometimes give a level less.
    AutoContrast in Tone {
        /// The image, in U8.
        input: Image,
    } with {
        /// With 0, the item skips this node.
        when: When,
    }
}

fn lower(Fields { input, when }: Fields, cx: &mut Context) -> Lower {
    input.require_element(&[Element::U8])?;
    whole::require_countable(input.extent)?;
    optional::step(cx, when, &input, |cx| {
        let measures = whole::measures(cx, &input);
        let ends = ["min", "max"].map(|name| measures.port(name, cx));
        Ok(cx.map_by_channel(&input, Element::U8, |e, c, plane| {
            let ([low, high], sample) = ([0, 1].map(|n| read_value(e, ends[n].planes[c])), e.read(plane).to_float());
            high.greater(low).select(((sample - low) * 255.0 / (high - low)).floor(), sample)
        }))
    })
}

const SAMPLES: &[&str] = &[r#"AutoContrast(input: "a")"#];
const CASES: &[Case] = &[Case::new("each_channel_alone", SAMPLES[0], &["U8: 10,7 20,7 50,7"], "U8: 0,7 63,7 255,7")];
