//! The value of one entry of `inputs`, `params` or `nodes`.
//!
//! Each function gives something even after a mistake, so that the rest of the file is checked too.

use pixgraph_ir::{Column, ColumnType, Element};

use crate::{
    ColorMode, Input, Node, ParamValue, Problem, catalogue,
    error::{Mistake, Offset},
    field::{Count, Field, Scope},
    stages::columns::require_columns,
    syntax::{Entry, Kind, Tree, arrange, same_word},
};

pub(super) fn input(tree: Tree, mistakes: &mut Vec<Mistake>) -> Input {
    match tree.as_record() {
        Some((name, entries)) if same_word(name, "Image") => image(entries, mistakes),
        Some((name, entries)) if same_word(name, "List") => {
            list(entries, mistakes).unwrap_or_else(|mistake| {
                mistakes.push(Mistake {
                    at: mistake.at.or(tree.at),
                    ..mistake
                });
                Input::list(["x", "y", "width", "height"])
            })
        }
        _ => {
            let wanted = "`Image()`, or such as `Image(color: Gray, dtype: U8)` or `List(columns: [\"x\", \"y\"])`";
            mistakes.push(Problem::wrong("it", &tree, wanted).at(tree.at));
            Input::image()
        }
    }
}

fn image(entries: &[Entry], mistakes: &mut Vec<Mistake>) -> Input {
    let (input, given) = (
        Input::image(),
        arrange(
            entries,
            &["color", "dtype", "bits", "channels", "planar", "draft"],
            mistakes,
        ),
    );
    let input = field::<ColorMode>("color", given[0], mistakes).map_or(input, |c| input.color(c));
    let input = field::<Element>("dtype", given[1], mistakes).map_or(input, |e| input.dtype(e));
    let bits = field::<Count>("bits", given[2], mistakes);
    let input = bits.map_or(input, |bits| {
        input.bits(bits.try_into().unwrap_or(u32::MAX))
    });
    let input = field::<Count>("channels", given[3], mistakes).map_or(input, |n| input.channels(n));
    let input = field::<Count>("draft", given[5], mistakes).map_or(input, |side| input.draft(side));
    input.planar(field::<bool>("planar", given[4], mistakes).unwrap_or_default())
}

fn list(entries: &[Entry], mistakes: &mut Vec<Mistake>) -> Result<Input, Mistake> {
    let given = arrange(entries, &["columns", "ints", "doubles"], mistakes);
    let wanted = "names in double quotes, as in [\"x\", \"y\"]";
    let names = |entry: Option<&Entry>| -> Result<Vec<(String, Offset)>, Mistake> {
        let Some(Entry { key, value, .. }) = entry else {
            return Ok(Vec::new());
        };
        let name = |tree: &Tree| Some((tree.as_text()?.to_owned(), tree.at));
        let names = value
            .items()
            .and_then(|items| items.into_iter().map(name).collect());
        let place = if key.is_empty() { "columns" } else { key };
        names.ok_or_else(|| Problem::wrong(format_args!("`{place}`"), value, wanted).at(value.at))
    };
    let missing = || Problem::MissingField {
        owner: "List",
        field: "columns",
        wanted: wanted.to_owned(),
    };
    let declared = names(Some(given[0].ok_or_else(missing)?))?;
    let declared = Vec::from_iter(declared.iter().map(|(name, _)| name.as_str()));
    require_columns(&declared)?;
    let mut columns = Vec::from_iter(
        declared
            .iter()
            .map(|name| Column::named(name, ColumnType::F32)),
    );
    for (entry, ty) in [(given[1], ColumnType::Int), (given[2], ColumnType::F64)] {
        for (name, at) in names(entry)? {
            let unknown = || Problem::unknown("column", &name, declared.iter().copied()).at(at);
            let column = columns
                .iter_mut()
                .find(|column| column.name() == name)
                .ok_or_else(unknown)?;
            if column.ty() != ColumnType::F32 {
                return Err(Problem::repeated("column", &name).at(at));
            }
            *column = Column::new(column.name(), ty);
        }
    }
    Ok(Input::image().with_columns(&columns))
}

fn field<F: Field>(
    field: &'static str,
    entry: Option<&Entry>,
    mistakes: &mut Vec<Mistake>,
) -> Option<F::Plain> {
    let tree = &entry?.value;
    let read = Scope::empty(field, |scope| F::read(tree, scope));
    read.map_err(|mistake| mistakes.extend(mistake)).ok()
}

pub(super) fn param(tree: Tree, mistakes: &mut Vec<Mistake>) -> ParamValue {
    // `Order` refuses lists of the wrong shape, as it does for a graph that is built in code.
    ParamValue::read(&tree).unwrap_or_else(|mistake| {
        mistakes.push(mistake);
        1.into()
    })
}

pub(super) fn node(tree: Tree, mistakes: &mut Vec<Mistake>) -> Option<Node> {
    let Kind::Record(name, entries) = tree.kind else {
        let wanted = "an operator, such as `Gray(input: \"photo\")`";
        mistakes.push(Problem::wrong("it", &tree, wanted).at(tree.at));
        return None;
    };
    let found = catalogue::find(&name.0);
    let operator = found
        .map_err(|problem| mistakes.push(problem.at(tree.at)))
        .ok()?;
    let keys: Vec<&str> = operator.fields.iter().map(|field| field.name).collect();
    let given = arrange(entries, &keys, mistakes).into_iter();
    let mut fields: Vec<_> = given.map(|entry| Some(entry?.value)).collect();
    fields.shrink_to_fit();
    // A misspelt field is also a missing one, and once is enough to say so.
    if mistakes.is_empty() {
        for (field, value) in operator.fields.iter().zip(&fields) {
            if field.required && value.is_none() {
                let (owner, field, wanted) = (operator.name, field.name, field.ty.wanted());
                mistakes.push(
                    Problem::MissingField {
                        owner,
                        field,
                        wanted,
                    }
                    .at(tree.at),
                );
            }
        }
    }
    Some(Node { operator, fields })
}
