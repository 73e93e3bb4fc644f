//! The value of one entry of `inputs`, `params` or `nodes`.
//!
//! Each function gives something even after a mistake, so that the rest of the file is checked too.

use pixgraph_ir::Element;

use crate::{
    ColorMode, Input, Node, ParamValue, Problem, catalogue,
    error::Mistake,
    field::{Count, Field, Scope, arrange},
    syntax::{Entry, Kind, Tree, same_word},
};

pub(super) fn input(tree: Tree, mistakes: &mut Vec<Mistake>) -> Input {
    let input = Input::image();
    let Some((_, entries)) = tree
        .as_record()
        .filter(|(name, _)| same_word(name, "Image"))
    else {
        let wanted = "`Image()`, or such as `Image(color: Gray, dtype: U8)`";
        mistakes.push(Problem::wrong("it", &tree, wanted).at(tree.at));
        return input;
    };
    let given = arrange(entries, &["color", "dtype", "bits"], mistakes);
    let input = field::<ColorMode>("color", given[0], mistakes).map_or(input, |c| input.color(c));
    let input = field::<Element>("dtype", given[1], mistakes).map_or(input, |e| input.dtype(e));
    let bits = field::<Count>("bits", given[2], mistakes);
    bits.map_or(input, |bits| {
        input.bits(bits.try_into().unwrap_or(u32::MAX))
    })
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
    ParamValue::of(&tree).unwrap_or_else(|| {
        mistakes.push(Problem::wrong("the value", &tree, ParamValue::WANTED).at(tree.at));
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
