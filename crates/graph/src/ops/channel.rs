use super::prelude::*;

operator! {
    /// One channel of an image.
    Channel in Color {
        /// The image.
        input: Image,
        /// The channel, from 0.
        index: Natural,
    }
}

fn lower(Fields { input, index }: Fields, _: &mut Context) -> Lower {
    let last = input.planes.len() - 1;
    let missing = || Problem::wrong_channels(format_args!("`index` is {index}, but the last channel is {last}"));
    Ok(input.with_planes([*input.planes.get(index).ok_or_else(missing)?]))
}

const NODE: &str = r#"Channel(input: "a", index: 1)"#;
const SAMPLES: &[&str] = &[NODE, r#"Channel(input: "a", index: 0)"#];
const CASES: &[Case] = &[Case::new("counts_from_zero", NODE, &["U8: 1,2,3 4,5,6"], "U8: 2 5")];
