use super::prelude::*;

operator! {
    /// The image of the run before. The first frame sees itself.
    ///
    /// Each batch item has its own state. It cannot close a cycle.
    Previous in Time {
        /// The image.
        input: Image,
    }
}

fn lower(Fields { input }: Fields, cx: &mut Context) -> Lower {
    let planes = input.planes.iter().map(|&plane| {
        let before = cx.state(input.extent, input.element);
        cx.add_state(plane);
        before.unwrap_or(plane)
    });
    Ok(input.with_planes(planes.collect::<Vec<_>>()))
}

const SAMPLES: &[&str] = &[r#"Previous(input: "a")"#];
const CASES: &[Case] = &[Case::new("the_first_frame_sees_itself", SAMPLES[0], &["U8: 1 2"], "U8: 1 2")];
