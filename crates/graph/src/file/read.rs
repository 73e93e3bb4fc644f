//! The text of a pipeline file to a checked [`Graph`].
//!
//! Values are moved from the file's tree to the graph. A copy would double the memory of a huge file.

use std::{
    fs::File,
    io::{self, Read},
    path::Path,
    sync::Arc,
};

use super::{
    entries::{input, node, param},
    uses::{Files, Use, is_use},
};
use crate::{
    Graph, GraphError, Limits, Node, Problem,
    check::check_into,
    error::{Faults, Mistake, Offset, Source},
    graph::Named,
    limits::within,
    syntax::{self, Entry, Kind, Tree, arrange, same_word},
};

pub(super) const SECTIONS: [&str; 5] = ["inputs", "nodes", "outputs", "params", "version"];

/// With no `folder`, it may use no files.
pub(super) fn parse(
    text: &str,
    folder: Option<&Path>,
    limits: Limits,
) -> Result<Graph, GraphError> {
    read_with(text.as_bytes(), None, folder, &mut Files::new(limits, None))
}

pub(super) fn load(path: &Path, limits: Limits) -> Result<Graph, GraphError> {
    let bytes = contents(path, limits).map_err(|error| {
        let (path, cause) = (Some(path.display().to_string()), error.to_string());
        Mistake::from(Problem::Unreadable { cause }).alone(&Source {
            path,
            text: String::new(),
        })
    })?;
    read_with(
        &bytes,
        Some(path),
        path.parent(),
        &mut Files::new(limits, Some(path)),
    )
}

/// The bytes of a file, and at most one more than the limit.
pub(super) fn contents(path: &Path, limits: Limits) -> io::Result<Vec<u8>> {
    let (mut bytes, most) = (Vec::new(), (limits.graph_bytes as u64).saturating_add(1));
    File::open(path)?.take(most).read_to_end(&mut bytes)?;
    Ok(bytes)
}

pub(super) fn read_with(
    bytes: &[u8],
    path: Option<&Path>,
    folder: Option<&Path>,
    files: &mut Files,
) -> Result<Graph, GraphError> {
    let (_span, limits) = (tracing::info_span!("parse").entered(), files.limits());
    let mut source = Source {
        path: path.map(|path| path.display().to_string()),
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
    source.text = text
        .trim_start_matches('\u{FEFF}')
        .replace("\r\n", "\n")
        .replace('\r', "\n");
    let tree = syntax::read(&source.text, &limits).map_err(|mistake| {
        newer_version(&source.text, &limits)
            .unwrap_or(mistake)
            .alone(&source)
    })?;
    checked(tree, source, folder, files)
}

/// A pipeline that came from no text.
pub(super) fn read_tree(tree: Tree) -> Result<Graph, GraphError> {
    checked(
        tree,
        Source::default(),
        None,
        &mut Files::new(Limits::default(), None),
    )
}

fn checked(
    tree: Tree,
    source: Source,
    folder: Option<&Path>,
    files: &mut Files,
) -> Result<Graph, GraphError> {
    let at = tree.at;
    let entries = pipeline(tree).map_err(|mistake| mistake.alone(&source))?;

    let mut reader = FileReader {
        source: Arc::new(source),
        faults: Faults::default(),
        uses: Vec::new(),
    };
    let mut graph = Graph::new();
    graph.limits = files.limits();
    if reader.sections(entries, at, &mut graph).is_some()
        && files.inline(&reader.uses, folder, &mut graph, &mut reader.faults)
    {
        check_into(&graph, &mut reader.faults);
    }
    reader.faults.finish()?;
    graph.passed = ().into();
    Ok(graph)
}

/// The fields of the outermost record. A newer file is refused before any of them can puzzle us.
fn pipeline(tree: Tree) -> Result<Vec<Entry>, Mistake> {
    let entries = match tree.kind {
        Kind::Record(name, entries) if name.0.is_empty() || same_word(&name.0, "Pipeline") => {
            entries
        }
        _ => {
            let wanted = "`Pipeline(inputs: {..}, nodes: {..}, outputs: [..])`";
            return Err(Problem::wrong("the file", &tree, wanted).at(tree.at));
        }
    };
    if let Some(version) = entries
        .iter()
        .find(|entry| same_word(&entry.key, "version"))
    {
        require_version_1(&version.value).map_err(|problem| problem.at(version.value.at))?;
    }
    Ok(entries)
}

/// A newer file may have syntax that this release cannot read. So this reads only as far as its version.
fn newer_version(text: &str, limits: &Limits) -> Option<Mistake> {
    let head = text.as_bytes()[..text.len().min(4096)].to_ascii_lowercase();
    let mut words = (0..head.len()).filter(|&at| head[at..].starts_with(b"version"));
    words.find_map(|at| {
        let end = at + head[at..].iter().position(|&byte| byte == b',')?;
        let mistake = pipeline(syntax::read(&format!("{})", &text[..end]), limits).ok()?).err()?;
        matches!(mistake.problem, Problem::NewerVersion { .. }).then_some(mistake)
    })
}

fn require_version_1(version: &Tree) -> Result<(), Problem> {
    match version.kind {
        Kind::Number(n) if n.to_i128() == Some(1) => Ok(()),
        Kind::Number(n) if n.floor() > 1 => Err(Problem::NewerVersion { found: n.floor() }),
        _ => Err(Problem::wrong("`version`", version, 1)),
    }
}

struct FileReader {
    source: Arc<Source>,
    faults: Faults,
    uses: Vec<Use>,
}

impl FileReader {
    /// Fills `graph`. Gives `None` if so much is missing that a check would only add noise.
    fn sections(&mut self, entries: Vec<Entry>, at: Offset, graph: &mut Graph) -> Option<()> {
        let mut mistakes = Vec::new();
        let mut sections = arrange(entries, &SECTIONS, &mut mistakes).into_iter();
        let [inputs, nodes, outputs, params] = [(); 4].map(|()| Some(sections.next()??.value));
        if mistakes.is_empty() {
            let required = [
                ("inputs", &inputs, "{\"name\": Image()}"),
                ("outputs", &outputs, "[\"name\"]"),
            ];
            for (field, _, wanted) in required.into_iter().filter(|(_, tree, _)| tree.is_none()) {
                let (owner, wanted) = ("Pipeline", wanted.to_owned());
                mistakes.push(
                    Problem::MissingField {
                        owner,
                        field,
                        wanted,
                    }
                    .at(at),
                );
            }
        }
        let whole = mistakes.is_empty();
        mistakes
            .into_iter()
            .for_each(|mistake| self.report(mistake));

        let inputs = self.map(inputs, "input", input);
        let params = self.map(params, "parameter", param);
        let nodes = nodes.map(|section| self.without_uses(section));
        let nodes = self.map(nodes, "node", node);
        graph.outputs = self.outputs(&outputs?)?;
        (graph.inputs, graph.params, graph.nodes) = (inputs?, params?, nodes?);
        whole.then_some(())
    }

    /// Moves each `Use` from the section of nodes to `uses`.
    fn without_uses(&mut self, mut section: Tree) -> Tree {
        if let Kind::Map(entries) = &mut section.kind {
            for Entry { key, at, value } in entries.extract_if(.., |entry| is_use(&entry.value)) {
                if let Kind::Record(_, fields) = value.kind {
                    self.uses.push(self.named(&key, at, fields));
                }
            }
        }
        section
    }

    fn report(&mut self, mistake: Mistake) {
        self.faults.push(mistake, &self.source, None);
    }

    fn named<T>(&self, name: &str, at: Offset, item: T) -> Named<T> {
        Named {
            name: name.to_owned(),
            item,
            at,
            source: Some(self.source.clone()),
        }
    }

    fn map<T>(
        &mut self,
        section: Option<Tree>,
        what: &'static str,
        read: impl Fn(Tree, &mut Vec<Mistake>) -> T,
    ) -> Option<Vec<Named<T>>> {
        let entries = match section {
            None => Vec::new(),
            Some(Tree {
                kind: Kind::Map(entries),
                ..
            }) => entries,
            Some(tree) => {
                let place = format_args!("the section of {what}s");
                self.report(
                    Problem::wrong(place, &tree, "a map, as in {\"name\": ..}").at(tree.at),
                );
                return None;
            }
        };
        let mut items = Vec::new();
        for entry in entries {
            let mut mistakes = Vec::new();
            let item = self.named(&entry.key, entry.at, read(entry.value, &mut mistakes));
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
        let name = |tree: &Tree| Some(self.named(tree.as_text()?, tree.at, ()));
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

pub(super) fn read_lone_node(text: &str) -> Result<Node, GraphError> {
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
    let node = node(tree, &mut mistakes);
    mistakes
        .into_iter()
        .for_each(|mistake| faults.push(mistake, &source, None));
    faults
        .finish()
        .map(|()| node.expect("a node with no mistake is read"))
}
