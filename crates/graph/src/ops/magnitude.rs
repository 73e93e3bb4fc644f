use super::prelude::*;

operator! {
    /// The length of the vector `(x, y)`, as F32.
    Magnitude in Arithmetic {
        /// The first component, such as a gradient along x.
        x: Image,
        /// The second, of the same type and shape.
        y: Image,
    }
}

fn lower(Fields { x, y }: Fields, cx: &mut Context) -> Lower {
    Ok(cx.zip_by_channel([&x, &y], ["x", "y"], Element::F32, |_, _, x, y| {
        let (x, y) = (x.to_float(), y.to_float());
        x.fma(x, y * y).sqrt()
    })?)
}

const NODE: &str = r#"Magnitude(x: "a", y: "b")"#;
const SAMPLES: &[&str] = &[NODE];
const CASES: &[Case] = &[Case::new("triples", NODE, &["I16: 3 -5 0", "I16: 4 12 0"], "F32: 5 13 0")];
