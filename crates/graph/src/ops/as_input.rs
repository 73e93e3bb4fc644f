use super::prelude::*;
use crate::{ColorMode, Input, advice::holds, field::Anything, stages::picture};

operator! {
    /// Another name for any result. With the fields of an input's `Image(..)`, it converts an image as that would
    /// a picture, but gives no warnings, and refuses labels whose type has values that `dtype` lacks.
    As in Color {
        /// An image or a list.
        input: Anything,
    } with {
        /// The channels.
        color: ColorMode,
        /// The element type. Between U8 and U16 the brightness is kept, and else the value.
        dtype: Element,
        /// How many low bits the samples use. Their range is scaled to that of the type.
        bits: Count,
    }
}

fn lower(Fields { input, color, dtype, bits }: Fields, cx: &mut Context) -> Lower<Data> {
    let declared = color.map_or(Input::image(), |color| Input::image().color(color));
    let declared = dtype.map_or(declared, |dtype| declared.dtype(dtype));
    let declared = bits.map_or(declared, |bits| declared.bits(bits.try_into().unwrap_or(u32::MAX)));
    match input {
        Data::Pyramid(_) => Err(Problem::conflict("`input` is a pyramid; name one level, such as its port `level1`"))?,
        any if declared == Input::image() => Ok(any),
        Data::Image(image) if color == Some(ColorMode::Labels) && image.planes.len() > 1 => {
            Err(Problem::wrong_channels("labels have one channel; put `Channel` before it"))?
        }
        Data::Image(Image { element, .. })
            if color == Some(ColorMode::Labels) && dtype.is_some_and(|dtype| !holds(dtype, element)) =>
        {
            Err(Problem::wrong_type(format_args!(
                "`dtype` cannot hold every label of {element}; put `Convert` before it, if yours are small enough"
            )))?
        }
        Data::Image(image) => {
            picture::require_meaningful(declared, Some(image.planes.len()))?;
            Ok(Data::Image(picture::converted(cx, image, declared)))
        }
        _ => Err(Problem::conflict("only an image that is not planar can be converted"))?,
    }
}

const SAMPLES: &[&str] = &[r#"As(input: "a")"#, r#"As(input: "a", color: Rgb, dtype: U16)"#];
const CASES: &[Case] = &[
    Case::new("a_name_alone", SAMPLES[0], &["I8: -3 4"], "I8: -3 4"),
    Case::new("the_brightness_is_kept", SAMPLES[1], &["U8: 1 255"], "U16: 257,257,257 65535,65535,65535"),
];
