//! Whether two entrants computed the same thing. A fast wrong result is no result.

use std::collections::{BTreeMap, HashMap};

use anyhow::{Context, Result, ensure};
use pixgraph::{List, Output, Tensor};
use pixgraph_ir::Scalar;
use serde::{Deserialize, Serialize};

/// One result for one frame.
pub enum Answer {
    /// An image.
    Image(Tensor),
    /// A list.
    Items(Items),
}

/// The results of a run, by the name of the output.
pub type Answers = BTreeMap<String, Answer>;

/// A list, or some of its columns.
#[derive(Deserialize)]
pub struct Items {
    columns: Vec<String>,
    rows: Vec<Vec<f64>>,
}

/// How far a peer's arithmetic may take it from pixgraph's. The default is none.
#[derive(Clone, Copy, Default, Deserialize)]
pub struct Leeway {
    /// The most that a sample may differ by.
    pub levels: f64,
    /// The share of samples that may differ by more, or of items that only one side may have.
    pub outliers: f64,
}

/// What a comparison found.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Agreement {
    /// Whether it is within the leeway.
    pub holds: bool,
    /// How close it is, in words.
    pub detail: String,
}

const EQUAL: &str = "equal";

impl Answer {
    /// The last picture of a batch, which shows a fault of indexing better than the first.
    pub fn of_last_picture(output: &Output) -> Result<Self> {
        Ok(match output {
            Output::List(list) => Self::Items(Items::of_last_picture(list)),
            Output::Tensor(tensor) => {
                let last = tensor.view().picture(tensor.shape().batch() - 1);
                Self::Image(last.to_tensor()?)
            }
            _ => unreachable!("every kind of output is listed"),
        })
    }
}

impl Items {
    fn of_last_picture(list: &List) -> Self {
        Self {
            columns: (list.columns().iter().map(|c| c.name().to_owned())).collect(),
            rows: (list.items_of(list.batch() - 1).map(<[f64]>::to_vec)).collect(),
        }
    }
}

impl Agreement {
    /// Compares each of a peer's results with ours of that name.
    pub fn between(ours: &Answers, theirs: &Answers, leeway: Leeway) -> Self {
        let one = |(name, theirs): (&String, &Answer)| {
            let found = match (ours.get(name), theirs) {
                (Some(Answer::Image(ours)), Answer::Image(theirs)) => images(ours, theirs, leeway),
                (Some(Answer::Items(ours)), Answer::Items(theirs)) => items(ours, theirs, leeway),
                _ => Ok(Self::fails(format!(
                    "the graph has no such result as `{name}`"
                ))),
            };
            found.unwrap_or_else(|error| Self::fails(format!("`{name}`: {error}")))
        };
        let worst = (theirs.iter().map(one)).min_by_key(|a| (a.holds, a.detail == EQUAL));
        worst.unwrap_or_else(|| Self::fails("no result".to_owned()))
    }

    fn fails(detail: String) -> Self {
        Self {
            holds: false,
            detail,
        }
    }

    fn equal() -> Self {
        let detail = EQUAL.to_owned();
        Self {
            holds: true,
            detail,
        }
    }
}

fn numbers(tensor: &Tensor) -> impl ExactSizeIterator<Item = f64> {
    let element = tensor.element();
    let samples = tensor.bytes().chunks_exact(element.size());
    samples.map(move |bytes| Scalar::load(element, bytes).to_f64())
}

fn images(ours: &Tensor, theirs: &Tensor, leeway: Leeway) -> Result<Agreement> {
    let form = |tensor: &Tensor| (tensor.element(), tensor.shape().without_batch().dims());
    let (expected, found) = (form(ours), form(theirs));
    let count = numbers(ours).len();
    let same_form = expected.0 == found.0 && count == numbers(theirs).len();
    ensure!(same_form, "it is {found:?}, and not {expected:?}");
    if ours.bytes() == theirs.bytes() {
        return Ok(Agreement::equal());
    }
    let (mut largest, mut beyond) = (0f64, 0usize);
    for (ours, theirs) in numbers(ours).zip(numbers(theirs)) {
        let distance = (ours - theirs).abs();
        largest = largest.max(distance);
        beyond += usize::from(distance.is_nan() || distance > leeway.levels);
    }
    let share = beyond as f64 / count as f64;
    let detail = match (beyond, largest.fract() == 0.0) {
        (0, true) => format!("within {largest}"),
        (0, false) => format!("within {largest:.0e}"),
        _ => format!("{:.3}% differ", 100.0 * share),
    };
    let holds = share <= leeway.outliers;
    Ok(Agreement { holds, detail })
}

/// The order does not count, and neither do columns that the peer leaves out.
fn items(ours: &Items, theirs: &Items, leeway: Leeway) -> Result<Agreement> {
    let position = |name: &String| {
        let found = ours.columns.iter().position(|known| known == name);
        found.with_context(|| format!("the list has no column `{name}`"))
    };
    let columns: Vec<_> = theirs.columns.iter().map(position).collect::<Result<_>>()?;
    // Lists hold some columns as F32.
    let key = |value: f64| (value as f32).to_bits();
    let mut surplus = HashMap::<Vec<u32>, isize>::new();
    for row in &ours.rows {
        *surplus
            .entry(columns.iter().map(|&at| key(row[at])).collect())
            .or_default() += 1;
    }
    for row in &theirs.rows {
        *surplus
            .entry(row.iter().copied().map(key).collect())
            .or_default() -= 1;
    }
    let total = ours.rows.len() + theirs.rows.len();
    let unmatched: usize = surplus.values().map(|count| count.unsigned_abs()).sum();
    if unmatched == 0 {
        return Ok(Agreement::equal());
    }
    let share = unmatched as f64 / total as f64;
    Ok(Agreement {
        holds: share <= leeway.outliers,
        detail: format!("{:.2}% of {} items differ", 100.0 * share, ours.rows.len()),
    })
}

#[cfg(test)]
mod tests {
    use pixgraph::Shape;

    use super::*;

    fn image(samples: &[f32]) -> Answers {
        let tensor = Tensor::from_vec(samples.to_vec(), Shape::new(samples.len(), 1, 1));
        Answers::from([("out".to_owned(), Answer::Image(tensor.unwrap()))])
    }

    fn list(columns: &[&str], rows: &[&[f64]]) -> Answers {
        let columns = columns.iter().map(|&name| name.to_owned()).collect();
        let rows = rows.iter().map(|row| row.to_vec()).collect();
        Answers::from([("out".to_owned(), Answer::Items(Items { columns, rows }))])
    }

    fn holds(ours: &Answers, theirs: &Answers, levels: f64, outliers: f64) -> bool {
        Agreement::between(ours, theirs, Leeway { levels, outliers }).holds
    }

    #[test]
    fn images_agree_only_within_the_leeway() {
        let (ours, theirs) = (image(&[1.0, 2.0, 3.0, 4.0]), image(&[1.0, 3.0, 3.0, 9.0]));
        assert!(holds(&ours, &ours, 0.0, 0.0));
        assert!(holds(&ours, &theirs, 5.0, 0.0) && holds(&ours, &theirs, 1.0, 0.25));
        assert!(!holds(&ours, &theirs, 4.0, 0.0) && !holds(&ours, &theirs, 0.0, 0.25));
    }

    #[test]
    fn nan_a_short_image_and_no_result_never_agree() {
        for theirs in [image(&[1.0, f32::NAN]), image(&[1.0]), Answers::new()] {
            assert!(!holds(&image(&[1.0, 2.0]), &theirs, 100.0, 0.0));
        }
    }

    #[test]
    fn lists_agree_in_any_order_on_the_columns_of_the_peer() {
        let ours = list(&["x", "y"], &[&[1.0, 2.0], &[3.0, 4.0]]);
        assert!(holds(&ours, &list(&["y"], &[&[4.0], &[2.0]]), 0.0, 0.0));
        assert!(!holds(&ours, &list(&["y"], &[&[4.0]]), 0.0, 0.3));
        assert!(!holds(&ours, &list(&["x"], &[&[4.0], &[2.0]]), 0.0, 0.3));
    }
}
