//! A pipeline file to a [`Graph`], and back.

use std::sync::Arc;

use pixgraph_ir::Element;

use crate::{
    ColorMode, Graph, GraphError, Input, Limits, Node, Problem, catalogue,
    check::check_into,
    error::{Faults, Mistake},
    field::{Field, Scope, Written, arrange},
    graph::Named,
    limits::within,
    syntax::{self, Entry, Kind, Source, Tree, same_word},
};

const SECTIONS: [&str; 5] = ["inputs", "nodes", "outputs", "params", "version"];

pub(crate) fn read(
    bytes: &[u8],
    path: Option<String>,
    limits: Limits,
) -> Result<Graph, GraphError> {
    let _span = tracing::info_span!("parse").entered();
    let mut source = Source {
        path,
        text: String::new(),
    };
    let text = match bytes.len() {
        size if size <= limits.graph_bytes => syntax::decode(bytes),
        _ => Err(Problem::syntax(format_args!(
            "the file is larger than the limit `graph_bytes`, which is {}",
            limits.graph_bytes
        ))),
    };
    let text = text.map_err(|problem| Mistake::from(problem).alone(&source))?;
    source.text = text.trim_start_matches('\u{FEFF}').replace("\r\n", "\n");
    let tree = syntax::read(&source.text, &limits).map_err(|mistake| mistake.alone(&source))?;
    let entries = pipeline(&tree).map_err(|mistake| mistake.alone(&source))?;

    let mut reader = FileReader {
        source: Arc::new(source),
        faults: Faults::default(),
    };
    let mut graph = Graph::new();
    graph.limits = limits;
    let read = reader.sections(&tree, entries, &mut graph);
    drop(tree);
    if read.is_some() {
        check_into(&graph, &mut reader.faults);
    }
    reader.faults.finish()?;
    graph.passed = ().into();
    Ok(graph)
}

/// The fields of the outermost record. A newer file is refused before any of them can puzzle us.
fn pipeline(tree: &Tree) -> Result<&[Entry], Mistake> {
    let entries = match tree.as_record() {
        Some((name, entries)) if name.is_empty() || same_word(name, "Pipeline") => entries,
        _ => {
            let wanted = "`Pipeline(inputs: {..}, nodes: {..}, outputs: [..])`";
            return Err(Problem::wrong("the file", tree, wanted).at(tree.at));
        }
    };
    let Some(Entry { value, .. }) = entries
        .iter()
        .find(|entry| same_word(&entry.key, "version"))
    else {
        return Ok(entries);
    };
    match &value.kind {
        Kind::Number(n) if n.to_i128() == Some(1) => Ok(entries),
        Kind::Number(n) if n.floor() > 1 => {
            Err(Problem::NewerVersion { found: n.floor() }.at(value.at))
        }
        _ => Err(Problem::wrong("`version`", value, 1).at(value.at)),
    }
}

struct FileReader {
    source: Arc<Source>,
    faults: Faults,
}

impl FileReader {
    /// Fills `graph`. Gives `None` if so much is missing that a check would only add noise.
    fn sections(&mut self, tree: &Tree, entries: &[Entry], graph: &mut Graph) -> Option<()> {
        let mut mistakes = Vec::new();
        let sections = arrange(entries, &SECTIONS, &mut mistakes);
        if mistakes.is_empty() {
            for (index, wanted) in [(0, "{\"name\": Image()}"), (2, "[\"name\"]")] {
                if sections[index].is_none() {
                    let (field, wanted) = (SECTIONS[index], wanted.to_owned());
                    let missing = Problem::MissingField {
                        owner: "Pipeline",
                        field,
                        wanted,
                    };
                    mistakes.push(missing.at(tree.at));
                }
            }
        }
        let whole = mistakes.is_empty();
        mistakes
            .into_iter()
            .for_each(|mistake| self.report(mistake));
        let inputs = self.map(sections[0], "input", input);
        let params = self.map(sections[3], "parameter", |tree, mistakes| match tree.kind {
            Kind::Number(number) => number,
            _ => {
                mistakes.push(Problem::wrong("the value", tree, "a number").at(tree.at));
                1.into()
            }
        });
        let nodes = self.map(sections[1], "node", node);
        graph.outputs = self.outputs(sections[2]?)?;
        (graph.inputs, graph.params, graph.nodes) = (inputs?, params?, nodes?);
        whole.then_some(())
    }

    fn report(&mut self, mistake: Mistake) {
        self.faults.push(mistake, &self.source, None);
    }

    fn named<T>(&self, name: &str, at: syntax::Offset, item: T) -> Named<T> {
        Named {
            name: name.to_owned(),
            item,
            at,
            source: Some(self.source.clone()),
        }
    }

    fn map<T>(
        &mut self,
        section: Option<&Tree>,
        what: &'static str,
        read: impl Fn(&Tree, &mut Vec<Mistake>) -> T,
    ) -> Option<Vec<Named<T>>> {
        let entries = match section {
            None => &[][..],
            Some(Tree {
                kind: Kind::Map(entries),
                ..
            }) => entries,
            Some(tree) => {
                let place = format_args!("the section of {what}s");
                self.report(Problem::wrong(place, tree, "a map, as in {\"name\": ..}").at(tree.at));
                return None;
            }
        };
        let mut items = Vec::new();
        for entry in entries {
            let mut mistakes = Vec::new();
            let item = self.named(&entry.key, entry.at, read(&entry.value, &mut mistakes));
            for mistake in mistakes {
                item.blame(what, mistake, &mut self.faults);
            }
            if self.faults.is_full() {
                return None;
            }
            items.push(item);
        }
        Some(items)
    }

    fn outputs(&mut self, section: &Tree) -> Option<Vec<Named<()>>> {
        let name = |tree: &Tree| match &tree.kind {
            Kind::Text(name) => Some(self.named(name, tree.at, ())),
            _ => None,
        };
        let names = section
            .items()
            .and_then(|items| items.into_iter().map(name).collect());
        if names.is_none() {
            let wanted = "a list of names, as in [\"result\"]";
            self.report(Problem::wrong("`outputs`", section, wanted).at(section.at));
        }
        names
    }
}

fn input(tree: &Tree, mistakes: &mut Vec<Mistake>) -> Input {
    fn choice<F: Field>(
        field: &'static str,
        tree: Option<&Tree>,
        mistakes: &mut Vec<Mistake>,
    ) -> Option<F::Plain> {
        let tree = tree?;
        let read = Scope::empty(field, |scope| F::read(tree, scope));
        read.map_err(|mistake| mistakes.extend(mistake)).ok()
    }
    let input = Input::image();
    let Some((_, entries)) = tree
        .as_record()
        .filter(|(name, _)| same_word(name, "Image"))
    else {
        let wanted = "`Image()`, or such as `Image(color: Gray, dtype: U8)`";
        mistakes.push(Problem::wrong("it", tree, wanted).at(tree.at));
        return input;
    };
    let values = arrange(entries, &["color", "dtype"], mistakes);
    let input = choice::<ColorMode>("color", values[0], mistakes).map_or(input, |c| input.color(c));
    choice::<Element>("dtype", values[1], mistakes).map_or(input, |dtype| input.dtype(dtype))
}

fn node(tree: &Tree, mistakes: &mut Vec<Mistake>) -> Option<Node> {
    let found = match tree.as_record() {
        Some((name, entries)) => catalogue::find(name).map(|operator| (operator, entries)),
        None => Err(Problem::wrong(
            "it",
            tree,
            "an operator, such as `Gray(input: \"photo\")`",
        )),
    };
    let (operator, entries) = found
        .map_err(|problem| mistakes.push(problem.at(tree.at)))
        .ok()?;
    let keys: Vec<&str> = operator.fields.iter().map(|field| field.name).collect();
    let values = arrange(entries, &keys, mistakes);
    // A misspelt field is also a missing one, and once is enough to say so.
    if mistakes.is_empty() {
        let absent = operator
            .fields
            .iter()
            .zip(&values)
            .filter(|(_, value)| value.is_none());
        mistakes.extend(
            absent
                .filter(|(field, _)| field.required)
                .map(|(field, _)| {
                    let (owner, wanted) = (operator.name, field.ty.wanted());
                    Problem::MissingField {
                        owner,
                        field: field.name,
                        wanted,
                    }
                    .at(tree.at)
                }),
        );
    }
    Some(Node {
        operator,
        fields: values.into_iter().map(Option::<&Tree>::cloned).collect(),
    })
}

pub(crate) fn read_lone_node(text: &str) -> Result<Node, GraphError> {
    let (limits, source) = (
        Limits::default(),
        Source {
            path: None,
            text: text.to_owned(),
        },
    );
    within(
        "the node's size in bytes",
        text.len(),
        ("graph_bytes", limits.graph_bytes),
    )?;
    let tree = syntax::read(text, &limits).map_err(|mistake| mistake.alone(&source))?;
    let (mut mistakes, mut faults) = (Vec::new(), Faults::default());
    let node = node(&tree, &mut mistakes);
    mistakes
        .into_iter()
        .for_each(|mistake| faults.push(mistake, &source, None));
    faults
        .finish()
        .map(|()| node.expect("a node with no mistake is read"))
}

pub(crate) fn write(graph: &Graph) -> String {
    fn section<'a>(title: &str, entries: impl Iterator<Item = (&'a str, String)>) -> String {
        let lines: String = entries
            .map(|(name, text)| format!("        {name:?}: {text},\n"))
            .collect();
        if lines.is_empty() && title != "inputs" {
            return lines;
        }
        format!("    {title}: {{\n{lines}    }},\n")
    }
    let image = |input: Input| {
        let color = input
            .declared_color()
            .map(|color| ("color", ColorMode::tree(color)));
        let dtype = input
            .declared_dtype()
            .map(|dtype| ("dtype", Element::tree(dtype)));
        format!("Image{}", Tree::record("", color.into_iter().chain(dtype)))
    };
    format!(
        "Pipeline(\n    version: 1,\n{}{}{}    outputs: {},\n)\n",
        section(
            "inputs",
            graph.inputs().map(|(name, input)| (name, image(input)))
        ),
        section(
            "params",
            graph
                .params()
                .map(|(name, value)| (name, value.to_string()))
        ),
        section(
            "nodes",
            graph.nodes().map(|(name, node)| (name, node.to_string()))
        ),
        Tree::list(graph.outputs().map(Tree::text)),
    )
}
