use pixgraph_ir::MAX_CHANNELS;

use super::prelude::*;

operator! {
    /// The channels of several images, one after another, as one image of up to 1,024 channels.
    Merge in Color {
        /// The images, of one type and size.
        inputs: Images,
    }
}

fn lower(Fields { inputs }: Fields, _: &mut Context) -> Lower {
    let planes: Vec<_> = inputs.iter().flat_map(|image| image.planes.iter().copied()).collect();
    if planes.len() > MAX_CHANNELS {
        let found = planes.len();
        Err(Problem::wrong_channels(format_args!(
            "the inputs have {found} channels in all, but an image has at most {MAX_CHANNELS}; pick some with `Channel`"
        )))?;
    }
    for (index, image) in inputs.iter().enumerate().skip(1) {
        let names = ["inputs[0]", &format!("inputs[{index}]")];
        inputs[0].require_element_of(image, names)?;
        inputs[0].require_size_of(image, names)?;
    }
    Ok(inputs[0].with_planes(planes))
}

const NODE: &str = r#"Merge(inputs: ["a", "b"])"#;
const SAMPLES: &[&str] = &[NODE, r#"Merge(inputs: ["a", "b", "a"])"#];
const CASES: &[Case] = &[
    Case::new("in_order", NODE, &["I8: 1,2 3,4", "I8: 5 6"], "I8: 1,2,5 3,4,6"),
    Case::new("more_than_four", NODE, &["U16: 1,2,3 4,5,6", "U16: 7,8,9 10,11,12"], "U16: 1,2,3,7,8,9 4,5,6,10,11,12"),
];
