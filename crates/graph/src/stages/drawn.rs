//! What the operators that draw have in common: the ranges in their fields, and random boxes.

use std::ops::RangeInclusive;

use pixgraph_ir::{Column, ColumnType, Extent};

use crate::{
    Generator, Problem,
    emit::{Context, Data, Image, Results},
};

pub(crate) const POSITIVE: RangeInclusive<f64> = f64::MIN_POSITIVE..=f64::MAX;
pub(crate) const ANY: RangeInclusive<f64> = f64::MIN..=f64::MAX;

/// Reads a field that is `[low, high]`, with both ends in `allowed`.
///
/// With a `centre`, the field may also be one number `n`, which stands for `[centre - n, centre + n]`.
pub(crate) fn ends(
    field: &str,
    numbers: &[f64],
    centre: Option<f64>,
    allowed: RangeInclusive<f64>,
) -> Result<[f64; 2], Problem> {
    let ends = match (numbers, centre) {
        (&[low, high], _) => [low, high],
        (&[reach], Some(centre)) => [(centre - reach).max(*allowed.start()), centre + reach],
        _ => [f64::NAN; 2],
    };
    if ends[0] <= ends[1] && ends.iter().all(|end| allowed.contains(end)) {
        return Ok(ends);
    }
    let bounds = match allowed.clone().into_inner() {
        _ if allowed == ANY => String::new(),
        _ if allowed == POSITIVE => ", both above 0".to_owned(),
        (least, f64::MAX) => format!(", both from {least}"),
        (least, most) => format!(", both from {least} to {most}"),
    };
    let or_one = centre.map_or(String::new(), |centre| {
        format!("; or how far those lie from {centre}")
    });
    let wanted = format_args!("[low, high] with the lower first{bounds}{or_one}");
    Err(Problem::wrong(
        format_args!("`{field}`"),
        format_args!("{numbers:?}"),
        wanted,
    ))
}

/// Its first column and row, and its width and height.
pub(crate) type Box = [usize; 4];

/// As torchvision does, this tries ten times for a box of a random share of the area, and a random `ratio` of its first side
/// to its second. It leaves at least `spare` pixels of each of the `sides`.
pub(crate) fn box_within(
    generator: &mut Generator,
    sides: [usize; 2],
    [share, ratio]: [[f64; 2]; 2],
    spare: usize,
) -> Option<Box> {
    (0..10).find_map(|_| {
        let area = (sides[0] * sides[1]) as f64 * generator.uniform(share);
        let ratio = generator.log_uniform(ratio);
        let [a, b] =
            [area * ratio, area / ratio].map(|square| square.sqrt().round_ties_even() as usize);
        let fits = (1..=sides[0] - spare).contains(&a) && (1..=sides[1] - spare).contains(&b);
        fits.then(|| {
            [
                generator.below(sides[0] - a + 1),
                generator.below(sides[1] - b + 1),
                a,
                b,
            ]
        })
    })
}

pub(crate) fn extent_of([.., width, height]: Box) -> Extent {
    Extent::new(width, height)
}

/// An image with the port `box`, which is empty for none.
pub(crate) fn with_box(cx: &mut Context, image: Image, taken: Option<Box>) -> Results {
    const COLUMNS: &[Column] = &[
        Column::new("x", ColumnType::Int),
        Column::new("y", ColumnType::Int),
        Column::new("width", ColumnType::Int),
        Column::new("height", ColumnType::Int),
    ];
    if let Some(taken) = taken {
        cx.note_draw("box", taken);
    }
    let item = taken.map(|taken| taken.map(|number| number as f64));
    let port = Data::List(cx.literal_list(COLUMNS, item));
    Results::new(Data::Image(image), vec![("box".into(), port)])
}
