//! Writes `docs/operators.md` from the catalogue, and holds the guide's example to its source.

use std::collections::BTreeMap;

use pixgraph_graph::catalogue::{Field, FieldKind, FieldType, Operator, operators};

const HEAD: &str = "\
# Operators

This page is made from the operators' own documentation, which `pixgraph ops NAME` and the Rust docs also
show. `UPDATE_EXPECT=1 cargo test -p pixgraph-graph` rewrites it.

A field with a `?` may be left out, and so may one with a default. Wherever a number stands, `\"$name\"`
stands for a parameter. See [pipeline files](pipeline-files.md) for the syntax, and
[agreement](agreement.md) for how the results compare with OpenCV's and Pillow's.
";

fn link(name: &str) -> String {
    format!("[`{name}`](#{})", name.to_lowercase())
}

fn cell(text: &str) -> String {
    text.trim().replace('|', "\\|")
}

/// A choice with no words on its variants is spelled out where it is used.
fn is_described(ty: &FieldType) -> bool {
    ty.kind == FieldKind::Choice && !ty.variants[0].1.is_empty()
}

fn row(field: &Field) -> String {
    let takes = match field.ty.name {
        name if is_described(&field.ty) => link(name),
        "Element" => "an element type".to_owned(),
        _ => field.ty.wanted(),
    };
    format!("| `{}` | {takes} | {} |\n", field.name, cell(&field.doc()))
}

fn section(operator: &Operator) -> String {
    let rows: String = operator.fields.iter().map(row).collect();
    let (name, signature, doc) = (operator.name, operator.signature(), operator.doc());
    format!(
        "\n### {name}\n\n`{signature}`\n\n{doc}\n\n| field | takes | meaning |\n| --- | --- | --- |\n{rows}"
    )
}

fn choices() -> String {
    let types = operators()
        .iter()
        .flat_map(|operator| operator.fields)
        .map(|field| field.ty);
    let types: BTreeMap<_, _> = types
        .filter(is_described)
        .map(|ty| (ty.name, ty.variants))
        .collect();
    let table = |(name, variants): (&str, &[(&str, &str)])| {
        let rows = variants
            .iter()
            .map(|(form, meaning)| format!("| `{form}` | {} |\n", cell(meaning)));
        format!(
            "\n### {name}\n\n| value | meaning |\n| --- | --- |\n{}",
            rows.collect::<String>()
        )
    };
    types.into_iter().map(table).collect()
}

#[test]
fn the_page_is_up_to_date() {
    let (mut index, mut body) = (String::new(), String::new());
    let mut all = operators().to_vec();
    all.sort_by_key(|operator| operator.family);
    for family in all.chunk_by(|a, b| a.family == b.family) {
        let title = family[0].family.title();
        let links: Vec<String> = family.iter().map(|operator| link(operator.name)).collect();
        index += &format!("| {title} | {} |\n", links.join(", "));
        body += &format!("\n## {title}\n");
        body.extend(family.iter().copied().map(section));
    }
    let page = format!(
        "{HEAD}\n| family | operators |\n| --- | --- |\n{index}{body}\n## Choices\n{}",
        choices()
    );
    expect_test::expect_file!["../../../../docs/operators.md"].assert_eq(&page);
}

#[test]
fn the_guide_shows_an_operator_as_it_is() {
    let guide = include_str!("../../../../docs/adding-an-operator.md");
    assert!(guide.contains(include_str!("../../src/ops/center_crop.rs")));
}
