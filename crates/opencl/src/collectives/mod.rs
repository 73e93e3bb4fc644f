//! The steps that are not per-element. Each launches kernels of a file in `kernels/`.
//!
//! A whole batch is one launch, and only counts and items are read back.

mod kernels;
mod labels;
mod paint;
mod points;
mod sums;

use pixgraph_ir::{
    Collective, IdVec, List, ListId,
    collective::{equalize_table, join_levels},
};

use crate::{
    fault::Result,
    run::{DevicePlane, Run},
};

/// Computes the plane `result`. `inputs` are the collective's planes, and `lists` those of earlier steps.
pub(crate) fn plane(
    run: &mut Run,
    collective: &Collective,
    inputs: &[DevicePlane],
    lists: &IdVec<ListId, List>,
    result: &DevicePlane,
) -> Result<()> {
    if let Collective::Mark(list, marker) = *collective {
        return paint::marks(run, &lists[list], marker, result);
    }
    let input = &inputs[0];
    match collective {
        Collective::Histogram(_) => sums::histogram(run, input, result),
        Collective::EqualizeTable(_) => paint::from_histogram(run, input, result, equalize_table),
        Collective::OtsuLevel(_) => sums::otsu(run, input, result),
        Collective::Integral(_) => sums::integral(run, input, result),
        Collective::Hysteresis(_) => labels::hysteresis(run, input, result),
        _ => unreachable!("`{}` gives a list", collective.name()),
    }
}

/// Fills an empty list, with a picture for each of [`Run::batch`].
pub(crate) fn list(
    run: &mut Run,
    collective: &Collective,
    inputs: &[DevicePlane],
    lists: &IdVec<ListId, List>,
    list: &mut List,
) -> Result<()> {
    match collective {
        Collective::Literal(items) => {
            list.reserve(
                run.batch(),
                run.batch() * items.items_of(0).len(),
                &run.budget,
            )?;
            for _ in 0..run.batch() {
                list.start_picture();
                items.items_of(0).for_each(|item| list.push(item));
            }
        }
        Collective::Stats(planes) => {
            list.reserve(run.batch(), run.batch() * planes.len(), &run.budget)?;
            sums::stats(run, inputs, list)?;
        }
        Collective::Points(_, selection) => points::find(run, &inputs[0], selection, list)?,
        &Collective::Components {
            diagonal, min_area, ..
        } => {
            labels::components(run, &inputs[0], diagonal, min_area, list)?;
        }
        Collective::JoinLevels { levels, limit } => {
            let (host, batch) = run.host();
            let items = levels.iter().map(|level| lists[level.points].items().len());
            host.fill(list, batch, items.sum(), &run.budget, |picture, _, list| {
                join_levels(levels, *limit, |id| &lists[id], picture, list, &run.budget)
            })?;
        }
        other => unreachable!("`{}` gives a plane", other.name()),
    }
    Ok(())
}
