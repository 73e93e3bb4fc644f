//! `NAME=PATH` arguments, matched to the inputs or the outputs of a graph.

use std::{
    ffi::{OsStr, OsString},
    path::{self, Path, PathBuf},
};

use clap_lex::OsStrExt;
use pixgraph::Graph;
use pixgraph_graph::Problem;

use crate::failure::Usage;

/// An input or an output, and its path.
pub struct Binding {
    pub name: String,
    pub path: PathBuf,
}

/// A path for each input of the graph, in the graph's order.
pub fn inputs(graph: &Graph, arguments: &[OsString]) -> Result<Vec<Binding>, Usage> {
    let names: Vec<&str> = graph.inputs().map(|(name, _)| name).collect();
    let bindings = bind_all("input", &names, arguments)?;
    let is_bound = |name: &str| bindings.iter().any(|binding| binding.name == name);
    match names.iter().find(|name| !is_bound(name)) {
        Some(name) => Err(Usage(format!(
            "the input `{name}` has no file; add --input {name}=PATH"
        ))),
        None => Ok(bindings),
    }
}

/// A path for some outputs of the graph, in the graph's order.
pub fn outputs(graph: &Graph, arguments: &[OsString]) -> Result<Vec<Binding>, Usage> {
    bind_all("output", &graph.outputs().collect::<Vec<_>>(), arguments)
}

fn bind_all(
    role: &'static str,
    names: &[&str],
    arguments: &[OsString],
) -> Result<Vec<Binding>, Usage> {
    let mut paths = vec![None; names.len()];
    for argument in arguments {
        let (position, path) = bind(role, names, argument)?;
        let name = names[position];
        if path.is_empty() {
            return Err(Usage(format!("the {role} `{name}` has an empty path")));
        }
        if paths[position].replace(path).is_some() {
            return Err(Usage(format!(
                "the {role} `{name}` is given twice; it takes one path, so put a glob in quotes"
            )));
        }
    }
    let binding = |(name, path): (&&str, Option<&OsStr>)| {
        let (name, path) = ((*name).to_owned(), path?.into());
        Some(Binding { name, path })
    };
    Ok(names.iter().zip(paths).filter_map(binding).collect())
}

/// The position among `names` that an argument is for, and its path.
fn bind<'a>(
    role: &'static str,
    names: &[&str],
    argument: &'a OsStr,
) -> Result<(usize, &'a OsStr), Usage> {
    let after = |name: &str| argument.strip_prefix(name)?.strip_prefix("=");
    let named = (0..names.len()).filter_map(|position| Some((position, after(names[position])?)));
    // A name may itself hold `=`, so the longest one wins.
    if let Some(found) = named.min_by_key(|(_, path)| path.len()) {
        return Ok(found);
    }
    let name = argument
        .split_once("=")
        .map(|(name, _)| name.to_string_lossy());
    match name.filter(|name| !name.contains(path::is_separator) && !Path::new(argument).exists()) {
        Some(name) => Err(Usage(
            Problem::unknown(role, &name, names.iter().copied()).to_string(),
        )),
        None if names.len() == 1 => Ok((0, argument)),
        None => Err(Usage(format!(
            "the graph has the {role}s {}; say which one is meant, as in --{role} {}={}",
            names.join(", "),
            names[0],
            argument.display()
        ))),
    }
}
