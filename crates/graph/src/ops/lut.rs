use pixgraph_ir::{Extent, Range, Scalar, Source, Table};

use super::prelude::*;

operator! {
    /// Replaces each pixel of a U8 or U16 image by its entry in a table.
    Lut in Arithmetic {
        /// The image.
        input: Image,
        /// 256 entries for U8. For U16, any power of two up to 65,536; larger pixels take the last.
        table: Floats,
    } with {
        /// The type of the result, to which entries are rounded. It is the input's if left out.
        dtype: Element,
    }
}

fn lower(Fields { input, table, dtype }: Fields, cx: &mut Context) -> Lower {
    input.require_element(&[Element::U8, Element::U16])?;
    let (len, element) = (table.len(), dtype.unwrap_or(input.element));
    let (fits, wanted) = match input.element {
        Element::U8 => (len == 256, "256"),
        _ => (len.is_power_of_two() && len <= 1 << 16, "a power of two up to 65536"),
    };
    if !fits {
        let found = input.element;
        Err(Problem::wrong_type(format_args!("`table` has {len} entries, but {found} needs {wanted}")))?;
    }
    if !Image::EXACT_IN_F32.contains(&element) {
        Err(Problem::wrong("`dtype`", element, crate::wording::one_of(Image::EXACT_IN_F32)))?;
    }
    let entries = table.iter().map(|&entry| Scalar::nearest(entry, element).to_f64());
    let table = cx.tables.push(if element.is_float() {
        Table::floats(entries.map(|entry| entry as f32).collect())
    } else {
        Table::ints(entries.map(|entry| entry as i32).collect(), Range::of(element))
    });
    let table = cx.add_plane(Extent::new(len, 1), element, Source::Table(table));
    Ok(cx.map(&input, element, |e, plane| e.look_up(table, e.read(plane).min(len as i64 - 1))))
}

/// A table for U8 that repeats these 16 entries.
macro_rules! sixteen_times {
    ($row:literal) => {
        concat!($row, $row, $row, $row, $row, $row, $row, $row, $row, $row, $row, $row, $row, $row, $row, $row)
    };
}

const ON_U8: &str =
    concat!(r#"Lut(input: "a", table: ["#, sixteen_times!("9,200,3,77,0,255,31,8,150,2,64,99,1,180,45,12,"), "])");
const SAMPLES: &[&str] = &[ON_U8, r#"Lut(input: "a", table: [0.1, -7, 300, 2.5], dtype: F16)"#];
const CASES: &[Case] = &[
    Case::new("each_channel", ON_U8, &["U8: 0,1 17,255"], "U8: 9,200 200,12"),
    Case::new(
        "a_short_table_repeats_its_last",
        r#"Lut(input: "a", table: [0.5, -7], dtype: F32)"#,
        &["U16: 0 1 900"],
        "F32: 0.5 -7 -7",
    ),
];
