//! Finds collectives that can write an output themselves, with no buffer between.

use pixgraph_ir::{Collective, PlaneId};
use pixgraph_scheduler::{Home, Plan, Step};

/// For the step at `position`: the output that the next step would only copy its result to, if nothing
/// else reads that result. The collective must write each row's own bytes and no more.
pub(super) fn output_of(plan: &Plan, position: usize) -> Option<PlaneId> {
    let [ref step @ Step::Plane(result), Step::Group(ref stages), ..] = plan.steps()[position..]
    else {
        return None;
    };
    let (&[copy], Collective::Integral(_)) = (&stages[..], plan.collective(step)?) else {
        return None;
    };
    let planes = &plan.program().planes;
    let read = planes[copy].body()?.sole_read()?;
    let is_copy = read.is_pointwise() && read.plane == result;
    let is_alike = (planes[copy].extent, planes[copy].element)
        == (planes[result].extent, planes[result].element);
    let mut later = plan.steps()[position + 2..].iter();
    let is_output = matches!(plan.home(copy), Home::Output { .. });
    (is_copy && is_alike && is_output && !later.any(|step| plan.reads(step).contains(&result)))
        .then_some(copy)
}
