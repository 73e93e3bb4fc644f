use super::prelude::*;
use crate::stages::weight::{Weight, complement};

operator! {
    /// An average over runs, as F32: `average * (1 - alpha) + input * alpha`.
    ///
    /// It starts from the first frame, and includes this one. Each batch item has its own state.
    RunningAverage in Time {
        /// The image.
        input: Image,
        /// The weight of the newest frame, from 0 to 1.
        alpha: FloatOrValue,
    }
}

fn lower(Fields { input, alpha }: Fields, cx: &mut Context) -> Lower {
    cx.require_lasting_pictures()?;
    let rest = match &alpha {
        Amount::Known(alpha @ 0.0..=1.0) => Amount::Known((1.0 - *alpha as f32).into()),
        Amount::Known(alpha) => Err(Problem::wrong("`alpha`", alpha, "from 0 to 1"))?,
        Amount::Computed(alpha) => complement(cx, alpha),
    };
    let (new, old) = (Weight::each(cx, &alpha, &input, "alpha")?, Weight::each(cx, &rest, &input, "alpha")?);
    let planes = input.planes.iter().zip(new.into_iter().zip(old)).map(|(&plane, (new, old))| {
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
