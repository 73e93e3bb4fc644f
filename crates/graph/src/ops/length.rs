use pixgraph_ir::{Collective, Extent};

use super::prelude::*;

operator! {
    /// The number of items in a list, as a U32 value.
    Length in Lists {
        /// The list.
        items: Items,
    }
}

fn lower(Fields { items }: Fields, cx: &mut Context) -> Lower {
    let length = cx.collective(Extent::new(1, 1), Element::U32, Collective::Length(items));
    Ok(cx.image_of(length))
}

const SAMPLES: &[&str] = &[r#"Length(items: "a")"#];
const CASES: &[Case] = &[Case::new("counts_the_items", SAMPLES[0], &["x y: 1 2; 3 4; 5 6"], "U32: 3")];
