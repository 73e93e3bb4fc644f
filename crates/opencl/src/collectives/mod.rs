//! The steps that are not per-element. Each launches kernels of a file in `kernels/`.

use pixgraph_ir::{Collective, List, ListDef, PlaneId};

use crate::{
    fault::{Fault, Result},
    run::Run,
};

/// Computes the plane `result`.
pub(crate) fn plane(_run: &mut Run, collective: &Collective, _result: PlaneId) -> Result<()> {
    Err(missing(collective))
}

/// Computes a list, with a picture for each of [`Run::batch`].
pub(crate) fn list(run: &mut Run, definition: &ListDef) -> Result<List> {
    let Collective::Literal(items) = &definition.source else {
        return Err(missing(&definition.source));
    };
    let mut list = List::default();
    list.reset(definition.columns);
    for _ in 0..run.batch() {
        list.start_picture();
        items.items_of(0).for_each(|item| list.push(item));
    }
    Ok(list)
}

fn missing(collective: &Collective) -> Fault {
    Fault::Refused(format!("it has no kernel for `{}`", collective.name()))
}
