use pixgraph_ir::{BatchAxis, Collective, PlaneId, collective};

use super::prelude::*;
use crate::stages::whole;

operator! {
    /// Joins a batch, such as a z-stack, into one picture. Later nodes may combine that with each picture of the batch.
    ///
    /// It takes the types of up to 32 bits. A NaN spreads, and floats are added in F32, in the batch's order.
    Project in Statistics {
        /// The batch. Its pictures have one size, and are no crops.
        input: Image,
    } with {
        /// What is taken of the samples at each place.
        by: Projection = "Max",
    }
}

choice! {
    /// How [`Project`] joins the samples at one place.
    Projection {
        /// The greatest, in the same type.
        Max,
        /// The least, in the same type.
        Min,
        /// Their mean, as F32.
        Mean,
        /// Their sum: F32 for floats, U32 or I32 for integers of up to 16 bits, and else I64.
        Sum,
    }
}

/// So many samples of 16 bits add up within 32.
const MOST_SUMMED: usize = 1 << 16;

fn lower(Fields { input, by }: Fields, cx: &mut Context) -> Lower {
    use Element::{F32, I32, I64, U32};
    let (axis, element) = (input.batch_axis(cx), input.element);
    if axis.is_of_items() {
        Err(Problem::conflict(
            "`input` is a batch of crops, which may be empty; only the pictures of the inputs can be joined",
        ))?;
    }
    let (input, count) = (whole::listable(cx, &input)?, cx.planned_pictures(axis));
    let total = if element.is_float() { F32 } else { I64 };
    let (projection, joined_type, result_type) = match by {
        Projection::Max => (collective::Projection::Max, input.element, element),
        Projection::Min => (collective::Projection::Min, input.element, element),
        Projection::Mean => (collective::Projection::Sum, total, F32),
        Projection::Sum if element.is_float() || element.size() == 4 => (collective::Projection::Sum, total, total),
        Projection::Sum if element.size() == 2 && count > MOST_SUMMED => Err(Problem::wrong_size(format_args!(
            "the sum of {count} pictures of {element} may not fit 32 bits; `Convert` them to 32 bits first"
        )))?,
        Projection::Sum => (collective::Projection::Sum, total, if element.is_signed() { I32 } else { U32 }),
    };
    cx.move_to_axis(BatchAxis::Joined);
    let join = |&plane: &PlaneId| match axis {
        BatchAxis::Joined => plane,
        _ => cx.collective(input.extent, joined_type, Collective::Project(plane, projection)),
    };
    let joined = input.with_planes(Vec::from_iter(input.planes.iter().map(join)));
    let divisor = (by == Projection::Mean).then(|| cx.float(count as f64));
    Ok(cx.map(&joined, result_type, |e, plane| divisor.map_or(e.read(plane), |count| e.read(plane).to_float() / count)))
}

const SAMPLES: &[&str] = &[
    r#"Project(input: "a")"#,
    r#"Project(input: "a", by: Min)"#,
    r#"Project(input: "a", by: Mean)"#,
    r#"Project(input: "a", by: Sum)"#,
];
const CASES: &[Case] = &[
    Case::new("one_picture_is_its_own_greatest", SAMPLES[0], &["F16: 1,NaN -2,3"], "F16: 1,NaN -2,3"),
    Case::new("a_mean_is_a_float", SAMPLES[2], &["I8: -3 4"], "F32: -3 4"),
    Case::new("a_sum_is_wider", SAMPLES[3], &["U8: 255 0"], "U32: 255 0"),
];
