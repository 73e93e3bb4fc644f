//! `pixgraph ops`

use pixgraph_graph::catalogue::{self, Field, Operator};

use crate::{console, failure::Usage};

#[derive(clap::Args)]
#[command(after_help = "Examples:\n  pixgraph ops\n  pixgraph ops Scale")]
pub struct Args {
    /// The operator to describe
    name: Option<String>,
}

pub fn execute(args: &Args) -> anyhow::Result<()> {
    console::print(match args.name.as_deref().map(catalogue::find) {
        Some(found) => description(found.map_err(|problem| Usage(problem.to_string()))?),
        None => overview(),
    })
}

fn overview() -> String {
    let mut operators = catalogue::operators().to_vec();
    operators.sort_by_key(|operator| operator.family);
    let family = |members: &[&Operator]| {
        let line =
            |operator: &&Operator| format!("  {:<16} {}\n", operator.name, operator.summary());
        let lines: String = members.iter().map(line).collect();
        format!("{}\n{lines}\n", members[0].family.title())
    };
    let families: String = (operators.chunk_by(|a, b| a.family == b.family))
        .map(family)
        .collect();
    families + "`pixgraph ops NAME` describes one."
}

fn description(operator: &Operator) -> String {
    let fields: String = operator.fields.iter().map(field).collect();
    let ports = match operator.ports {
        [] => String::new(),
        ports => format!("\nPorts: {}", ports.join(", ")),
    };
    format!(
        "{}\n\n{}\n\n{fields}{ports}",
        operator.signature(),
        operator.doc()
    )
}

fn field(field: &Field) -> String {
    let mut text = format!(
        "  {}: {}\n      {}\n",
        field.name,
        field.ty.name,
        field.doc()
    );
    let variants = field.ty.variants.iter();
    let rows =
        variants.map(|&(form, meaning)| [format!("        {form}"), meaning.trim().to_owned()]);
    text += &console::table(rows.collect());
    text
}
