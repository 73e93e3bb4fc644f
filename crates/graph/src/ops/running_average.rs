use super::prelude::*;
use crate::stages::weight::Weight;

operator! {
    /// An average over runs, as F32: `average * (1 - alpha) + input * alpha`.
    ///
    /// It starts from the first frame, and includes this one. Each batch item has its own state.
    RunningAverage in Time {
        /// The image.
        input: Image,
        /// The weight of the newest frame, from 0 to 1.
        alpha: Float,
    }
}

fn lower(Fields { input, alpha }: Fields, cx: &mut Context) -> Lower {
    if !(0.0..=1.0).contains(&alpha) {
        Err(Problem::wrong("`alpha`", alpha, "from 0 to 1"))?;
    }
    let (new, old) = (Weight::new(cx, alpha as f32), Weight::new(cx, 1.0 - alpha as f32));
    let planes = input.planes.iter().map(|&plane| {
        let before = cx.state(input.extent, Element::F32);
        let average = cx.stage(input.extent, |e| {
            let frame = e.read(plane);
            before.map_or(frame.to_float(), |before| old.fma(e.read(before), new.times(frame)))
        });
        cx.add_state(average);
        average
    });
    Ok(Image { planes: planes.collect(), extent: input.extent, element: Element::F32 })
}

const SAMPLES: &[&str] = &[r#"RunningAverage(input: "a", alpha: 0.1)"#];
const CASES: &[Case] = &[Case::new("starts_from_the_first_frame", SAMPLES[0], &["U8: 1 200"], "F32: 1 200")];
