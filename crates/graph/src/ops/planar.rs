use super::prelude::*;

operator! {
    /// Stores an output channel after channel, as (C,H,W) or (N,C,H,W). No node can read the result.
    Planar in Color {
        /// The image.
        input: Image,
    }
}

fn lower(Fields { input }: Fields, _: &mut Context) -> Lower<Data> {
    Ok(Data::Planar(input))
}

const NODE: &str = r#"Planar(input: "a")"#;
const SAMPLES: &[&str] = &[NODE];
const CASES: &[Case] = &[Case::new("keeps_each_pixel", NODE, &["U8: 1,2 3,4 5,6"], "U8: 1,2 3,4 5,6")];
