use pixgraph_ir::{self as ir, Collective, Emit, Extent, PlaneId, Range, Value, collective::CORRELATION_BITS};

use super::prelude::*;
use crate::{
    emit::read_value,
    stages::{fixed_point, whole, window::Reduce},
};

operator! {
    /// Compares a template with each place at which it fits within an image, as OpenCV's `matchTemplate` does.
    ///
    /// The result is F32, and a pixel of it is the template's top left corner. Sums are exact on U8. Other types are first rounded to 16
    /// bits of the greatest magnitude, or fewer for a template above 90 x 90, with 0 for NaN. Follow it with `Points(limit: 1)`.
    MatchTemplate in Features {
        /// The image, with up to 4 channels.
        input: Image,
        /// Of the same type and channels. A new size builds new kernels.
        template: Image,
    } with {
        /// What is found.
        method: Likeness = "Coefficient",
    }
}

choice! {
    /// How [`MatchTemplate`] compares. Where a window has nothing to compare, the result is 0, or 1 for `Difference`.
    Likeness {
        /// `TM_CCOEFF_NORMED`: from -1 to 1 for a perfect match, whatever the brightness and the contrast.
        Coefficient,
        /// `TM_CCORR_NORMED`: the same with no mean taken off.
        Correlation,
        /// `TM_SQDIFF_NORMED`: from 0 for a perfect match to 1.
        Difference,
    }
}

/// For each window of a plane: its mean rounded to an integer, and the sums of the differences from that and of their squares.
/// Floats made of these exact numbers lose little, even where the contrast is faint.
#[derive(Clone, Copy)]
struct Spread([PlaneId; 3]);

impl Spread {
    fn of(cx: &mut Context, plane: PlaneId, window: Extent, to: Extent, bound: Range) -> Self {
        let (extent, count, most) = (cx.planes[plane].extent, window.area() as i128, bound.max.max(-bound.min));
        let samples = cx.stage(extent, |e| e.read(plane).max(bound.min).min(bound.max));
        let squares =
            cx.stage(extent, |e| (e.read(samples) * e.read(samples)).known_within(Range::new(0, most * most)));
        let [sums, squares] = [samples, squares].map(|plane| {
            let sum = Reduce::Sum.rectangle(
                cx,
                plane,
                [0..window.width as i32, 0..window.height as i32],
                ir::Border::Replicate,
            );
            cx.stage(to, |e| sum.value(e))
        });
        let mean = cx.stage(to, |e| {
            (e.read(sums).to_float() * (1.0 / count as f32)).convert(Element::I32).max(bound.min).min(bound.max)
        });
        let rest = cx.stage(to, |e| (e.read(sums) - e.read(mean) * count).known_within(Range::new(-count, count)));
        let energy = cx.stage_as(to, Element::F32, |e| e.read(squares) - e.read(mean) * (e.read(sums) + e.read(rest)));
        Self([mean, rest, energy])
    }

    fn read<'e>(self, read: impl Fn(PlaneId) -> Value<'e>) -> [Value<'e>; 3] {
        self.0.map(|plane| read(plane).to_float())
    }
}

fn lower(Fields { input, template, method }: Fields, cx: &mut Context) -> Lower {
    input.require_like(&Image { extent: input.extent, ..template.clone() }, ["input", "template"])?;
    let (extent, window) = (input.extent, template.extent);
    if window.width > extent.width || window.height > extent.height {
        Err(Problem::wrong_size(format_args!(
            "`template` is {window}, but must fit within `input`, which is {extent}"
        )))?;
    }
    input.require_few_channels()?;
    whole::require_countable(extent)?;
    cx.limits.require_window(window.width.max(window.height))?;
    let to = Extent::new(extent.width - window.width + 1, extent.height - window.height + 1);
    let bits = ((CORRELATION_BITS - window.area().next_power_of_two().ilog2()) / 2).min(16);
    let is_exact = input.element == Element::U8 && bits >= 8 || input.element == Element::U16 && bits == 16;
    let scale = (!is_exact).then(|| fixed_point::scale(cx, &[&input.planes[..], &template.planes].concat(), bits));
    let bound = if is_exact { Range::of(input.element) } else { Range::new(-(1 << bits), 1 << bits) };

    let channels = input.planes.iter().zip(&template.planes).map(|(&image, &template)| {
        let [image, template] = [image, template]
            .map(|plane| scale.map_or(plane, |scale| fixed_point::scaled(cx, plane, scale, Element::I32)));
        let (own, its) =
            (Spread::of(cx, image, window, to, bound), Spread::of(cx, template, window, Extent::new(1, 1), bound));
        let samples = cx.stage_as(extent, Element::I32, |e| e.read(image));
        let weights = cx.stage_as(window, Element::I32, |e| {
            e.read(template).max(bound.min).min(bound.max) - read_value(e, its.0[0])
        });
        (own, its, cx.collective(to, Element::F32, Collective::Correlate([samples, weights])))
    });
    let channels = Vec::from_iter(channels);
    let plane = cx.stage(to, |e| {
        let each = channels.iter().map(|&(own, its, products)| {
            sums(
                method,
                window.area() as f32,
                [own.read(|it| e.read(it)), its.read(|it| read_value(e, it))],
                e.read(products),
            )
        });
        likeness(e, method, each.reduce(|a, b| [0, 1, 2].map(|n| a[n] + b[n])).expect("there are channels"))
    });
    Ok(Image { planes: vec![plane], extent: to, element: Element::F32 })
}

/// The sum of the products of a window and the template, and those of their squares. `products` lacks the template's rounded mean.
fn sums<'e>(
    method: Likeness,
    count: f32,
    both @ [[mean, rest, _], [its_mean, its_rest, _]]: [[Value<'e>; 3]; 2],
    products: Value<'e>,
) -> [Value<'e>; 3] {
    let [own, its] = both.map(|[mean, rest, energy]| match method {
        Likeness::Coefficient => (rest * rest).fma(-1.0 / count, energy),
        _ => mean.fma(mean.fma(count, rest * 2.0), energy),
    });
    match method {
        Likeness::Coefficient => [(-its_rest).fma(rest.fma(1.0 / count, mean), products), own, its],
        _ => [its_mean.fma(mean.fma(count, rest), products), own, its],
    }
}

fn likeness<'e>(e: &'e Emit, method: Likeness, [products, own, its]: [Value<'e>; 3]) -> Value<'e> {
    let norm = (own * its).sqrt();
    match method {
        Likeness::Difference => norm.greater(0.0).select((products.fma(-2.0, own + its) / norm).max(0.0).min(1.0), 1.0),
        _ => norm.greater(0.0).select((products / norm).max(-1.0).min(1.0), e.constant(0.0)),
    }
}

const NODE: &str = r#"MatchTemplate(input: "a", template: "b")"#;
const SAMPLES: &[&str] = &[NODE];
const CASES: &[Case] = &[
    Case::new("brightness_and_contrast_do_not_count", NODE, &["U8: 10 30 10 10 10", "U8: 1 2 1"], "F32: 1 -0.5 0")
        .within(1e-6),
    Case::new("floats_too", NODE, &["F32: 0.5 -1; 2 0.25; 0 1", "F32: 4 1"], "F32: 1; 1; -1").within(1e-6),
    // The sums of the products are 24 and 25, and those of the squares all 25.
    Case::new(
        "a_correlation",
        r#"MatchTemplate(input: "a", template: "b", method: Correlation)"#,
        &["U16: 4 3 4", "U16: 3 4"],
        "F32: 0.96 1",
    )
    .within(1e-6),
    Case::new(
        "a_difference",
        r#"MatchTemplate(input: "a", template: "b", method: Difference)"#,
        &["U16: 4 3 4", "U16: 3 4"],
        "F32: 0.08 0",
    )
    .within(1e-6),
];
