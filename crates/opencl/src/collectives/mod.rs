//! The steps that are not per-element. Each launches kernels of a file in `kernels/`.
//!
//! A whole batch is one launch, and only counts and items are read back.

mod kernels;
mod labels;
mod paint;
mod points;
mod sums;

use pixgraph_ir::{
    Collective, List, ListDef, PlaneId,
    collective::{equalize_table, join_levels},
};

use crate::{fault::Result, run::Run};

/// Computes the plane `result`.
pub(crate) fn plane(run: &mut Run, collective: &Collective, result: PlaneId) -> Result<()> {
    let result = &run.plane(result);
    if let Collective::Mark(list, marker) = *collective {
        return paint::marks(run, list, marker, result);
    }
    let input = &run.plane(collective.planes()[0]);
    match collective {
        Collective::Histogram(_) => sums::histogram(run, input, result),
        Collective::EqualizeTable(_) => paint::from_histogram(run, input, result, equalize_table),
        Collective::OtsuLevel(_) => sums::otsu(run, input, result),
        Collective::Integral(_) => sums::integral(run, input, result),
        Collective::Hysteresis(_) => labels::hysteresis(run, input, result),
        _ => unreachable!("`{}` gives a list", collective.name()),
    }
}

/// Computes a list, with a picture for each of [`Run::batch`].
pub(crate) fn list(run: &mut Run, definition: &ListDef, list: &mut List) -> Result<()> {
    list.reset(definition.columns);
    match &definition.source {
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
            sums::stats(run, planes, list)?;
        }
        Collective::Points(plane, selection) => {
            points::find(run, &run.plane(*plane), selection, list)?
        }
        &Collective::Components {
            plane,
            diagonal,
            min_area,
        } => {
            labels::components(run, &run.plane(plane), diagonal, min_area, list)?;
        }
        Collective::JoinLevels { levels, limit } => {
            let ((host, batch), lists) = (run.host(), run.lists());
            let items = levels.iter().map(|level| lists[level.points].items().len());
            host.fill(list, batch, items.sum(), &run.budget, |picture, _, list| {
                join_levels(levels, *limit, |id| &lists[id], picture, list, &run.budget)
            })?;
        }
        other => unreachable!("`{}` gives a plane", other.name()),
    }
    Ok(())
}
