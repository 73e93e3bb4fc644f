//! The meaning of each collective, in the plainest code.

use pixgraph_ir::{Collective, List, ListDef, Plane};

use super::{Grid, Picture};

pub(super) fn plane(collective: &Collective, _plane: &Plane, _picture: &Picture<'_>) -> Grid {
    unimplemented!("{}", collective.name())
}

pub(super) fn list(list: &ListDef, _picture: &Picture<'_>) -> List {
    match &list.source {
        Collective::Literal(items) => items.clone(),
        other => unimplemented!("{}", other.name()),
    }
}
