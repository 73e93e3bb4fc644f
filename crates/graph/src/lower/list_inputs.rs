//! The data that an input is given, as the list that the graph declares.

use pixgraph_ir::{Collective, Column, Element, ListId, collective::Rows};

use super::InputSpec;
use crate::{Input, Problem, emit::Context, stages::columns::require_columns};

pub(super) fn add(input: Input, spec: InputSpec, cx: &mut Context) -> Result<ListId, Problem> {
    let (columns, shape) = (input.declared_columns().unwrap_or_default(), spec.shape());
    let names = Vec::from_iter(columns.iter().map(Column::name));
    if input != Input::image().with_columns(columns) {
        return Err(Problem::conflict(
            "a list has only columns, and none of the settings of an image",
        ));
    }
    require_columns(&names)?;
    let extent = cx.extent(shape.width(), shape.height())?;
    let rows = match spec {
        InputSpec::List(given, _) => {
            let picks = names.iter().map(|name| position_of(name, given));
            Rows {
                picks: picks.collect::<Result<_, _>>()?,
                plane: cx.add_input(extent, Element::U64, 1)[0],
                is_packed: true,
            }
        }
        InputSpec::Array(element, _) if (shape.width(), shape.channels()) == (names.len(), 1) => {
            let (plane, wide) = (
                cx.add_input(extent, element, 1)[0],
                if element.is_float() {
                    Element::F32
                } else {
                    Element::I64
                },
            );
            let plane = if element == wide {
                plane
            } else {
                cx.stage_as(extent, wide, |e| e.read(plane))
            };
            Rows {
                picks: (0..names.len()).collect(),
                plane,
                is_packed: false,
            }
        }
        InputSpec::Array(..) => {
            return Err(Problem::wrong_type(format_args!(
                "the array is {:?}, but a list of {} is (n, {})",
                shape.dims(),
                names.join(", "),
                names.len()
            )));
        }
        InputSpec::Picture(..) | InputSpec::Part(..) | InputSpec::Yuv(..) => {
            return Err(Problem::wrong_type(
                "the data is a picture, but the graph declares a list",
            ));
        }
    };
    Ok(cx.add_list(columns, Collective::Rows(rows)))
}

/// A name in another letter case serves only if none is spelled exactly so.
fn position_of(name: &str, given: &[Column]) -> Result<usize, Problem> {
    let exact = given.iter().position(|column| column.name() == name);
    let near = || {
        given
            .iter()
            .position(|column| column.name().eq_ignore_ascii_case(name))
    };
    exact.or_else(near).ok_or_else(|| {
        let names = Vec::from_iter(given.iter().map(Column::name)).join(", ");
        Problem::wrong_type(format_args!(
            "the list has no column `{name}`, but only {}",
            crate::wording::shortened(&names)
        ))
    })
}
