use pixgraph_ir::{self as ir, Collective, PlaneId, Value};

use super::prelude::*;
use crate::stages::{whole, window::centred};

operator! {
    /// The median of a window. Where a window holds NaN, the result is one of its values.
    Median in Filters {
        /// The image.
        input: Image,
        /// The sides of the window. Only U8 goes above 15 x 15, or 31 x 7 either way round.
        size: Rectangle,
    } with {
        /// What lies outside.
        border: Border = "Replicate",
    }
}

/// A network for 15 x 15 has about 4,000 steps, and they grow faster than the window's area.
fn fits_a_network([width, height]: [usize; 2]) -> bool {
    matches!((width.max(height), width.min(height)), (..=15, _) | (..=31, ..=7))
}

fn lower(Fields { input, size, border }: Fields, cx: &mut Context) -> Lower {
    if !fits_a_network(size) && input.element != Element::U8 {
        Err(Problem::wrong_type(format_args!(
            "`size` is {} x {}, but on {} it goes up to 15 x 15, or 31 x 7; `Scale` the image down, or \
             `Convert` it to U8 with a `scale` that fits its values to 0..255",
            size[0], size[1], input.element
        )))?;
    }
    let border = border.of(input.element);
    let planes = input.planes.iter().map(|&plane| match fits_a_network(size) {
        true => Ok(by_sorting(cx, plane, size, border)),
        false => by_histograms(cx, plane, size, border),
    });
    Ok(input.with_planes(planes.collect::<Result<Vec<_>, _>>()?))
}

fn by_histograms(cx: &mut Context, plane: PlaneId, size: [usize; 2], border: ir::Border) -> Result<PlaneId, Problem> {
    let (extent, larger) = (cx.planes[plane].extent, whole::with_margin(cx, plane, size, border)?);
    let medians = cx.collective(extent, Element::U8, Collective::Median(larger));
    Ok(cx.stage(extent, |e| whole::of_window(e, e.read(medians), plane, size, border)))
}

fn by_sorting(cx: &mut Context, plane: PlaneId, [width, height]: [usize; 2], border: ir::Border) -> PlaneId {
    let (extent, element) = (cx.planes[plane].extent, cx.planes[plane].element);
    // Each column is sorted once, and serves every window that holds it.
    let ranks = (0..height).map(|rank| {
        cx.stage_as(extent, element, |e| {
            let column = centred(height).map(|dy| vec![e.read_near(plane, 0, dy, border)]);
            merged(&column.collect::<Vec<_>>())[rank]
        })
    });
    let ranks: Vec<_> = ranks.collect();
    cx.stage_as(extent, element, |e| {
        let column = |dx| ranks.iter().map(|&rank| e.read_near(rank, dx, 0, border)).collect();
        median(&centred(width).map(column).collect::<Vec<_>>())
    })
}

/// The median of a rectangle of values, whose columns are sorted.
fn median<'e>(columns: &[Vec<Value<'e>>]) -> Value<'e> {
    let middle = |a: Value<'e>, b: Value<'e>, c: Value<'e>| a.min(b).max(a.max(b).min(c));
    match columns {
        [only] => only[only.len() / 2],
        [a, b, c] if a.len() == 3 => {
            middle(a[0].max(b[0]).max(c[0]), middle(a[1], b[1], c[1]), a[2].min(b[2]).min(c[2]))
        }
        [rest @ .., last] => {
            // Of the lowest half, some number come from the last column. Steps that this never looks
            // at are dropped from the stage.
            let (rest, rank) = (merged(rest), columns.len() * last.len() / 2);
            let splits = last.iter().enumerate().map(|(n, &value)| value.max(rest[rank - n - 1]));
            splits.fold(rest[rank], Value::min)
        }
        [] => unreachable!("a window is not empty"),
    }
}

/// Sorted runs as one.
fn merged<'e>(runs: &[Vec<Value<'e>>]) -> Vec<Value<'e>> {
    match runs.split_at(runs.len() / 2) {
        ([], [only]) => only.clone(),
        (left, right) => merge(&merged(left), &merged(right)),
    }
}

/// Batcher's odd-even merge.
fn merge<'e>(a: &[Value<'e>], b: &[Value<'e>]) -> Vec<Value<'e>> {
    match (a, b) {
        ([], only) | (only, []) => return only.to_vec(),
        (&[a], &[b]) => return vec![a.min(b), a.max(b)],
        _ => {}
    }
    let [even, odd] = [0, 1].map(|first| {
        let [a, b] = [a, b].map(|run| run.iter().copied().skip(first).step_by(2).collect::<Vec<_>>());
        merge(&a, &b)
    });
    let pairs = odd.len().min(even.len() - 1);
    let sorted = (0..pairs).flat_map(|n| [odd[n].min(even[n + 1]), odd[n].max(even[n + 1])]);
    let rest = odd[pairs..].iter().chain(&even[pairs + 1..]).copied();
    [even[0]].into_iter().chain(sorted).chain(rest).collect()
}

const SAMPLES: &[&str] = &[
    r#"Median(input: "a", size: 3)"#,
    r#"Median(input: "a", size: 5, border: Constant(128))"#,
    r#"Median(input: "a", size: [3, 7])"#,
];
const CASES: &[Case] = &[
    Case::new("a_speck_goes", SAMPLES[0], &["U8: 1 1 1; 1 200 1; 1 1 1"], "U8: 1 1 1; 1 1 1; 1 1 1"),
    Case::new("a_step_stays", r#"Median(input: "a", size: 5)"#, &["I16: -4 9 -4 -4 7 7 7"], "I16: -4 -4 -4 7 7 7 7"),
];
