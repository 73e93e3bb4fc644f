//! `Use`: the nodes of another pipeline file, copied into this one under a prefix.
//!
//! That happens while a file is read, so a graph never depends on other files afterwards.

use std::{
    collections::{BTreeMap, BTreeSet, HashMap, HashSet},
    fs,
    path::{Path, PathBuf},
};

use super::{
    copier::Copier,
    read::{contents, read_with},
};
use crate::{
    Graph, GraphError, Limits, Node, Problem,
    error::{Faults, Mistake},
    graph::Named,
    limits::within,
    ops,
    syntax::{Entry, Kind, Tree, arrange, same_word},
    wording::shortened,
};

/// The files that are being read.
pub(super) struct Files {
    limits: Limits,
    /// The path of each as messages show it, and its canonical path. The outermost is first.
    chain: Vec<(PathBuf, PathBuf)>,
    /// The size of all files that have been read for a `Use`, and of all nodes that have been copied.
    bytes: usize,
}

/// A node of a file that is a `Use`.
pub(super) type Use = Named<Vec<Entry>>;

/// A mistake in a `Use`, or the errors of its file.
enum Failure {
    Here(Mistake),
    There(GraphError),
}

impl<T: Into<Mistake>> From<T> for Failure {
    fn from(mistake: T) -> Self {
        Self::Here(mistake.into())
    }
}

pub(super) fn is_use(tree: &Tree) -> bool {
    tree.as_record()
        .is_some_and(|(name, _)| same_word(name, "Use"))
}

impl Files {
    /// `outermost` is the file that is read first, if the text is that of one.
    pub fn new(limits: Limits, outermost: Option<&Path>) -> Self {
        let both = |path: &Path| (path.into(), fs::canonicalize(path).unwrap_or(path.into()));
        Self {
            limits,
            chain: Vec::from_iter(outermost.map(both)),
            bytes: 0,
        }
    }

    pub(super) fn limits(&self) -> Limits {
        self.limits
    }

    /// Adds the nodes of each use to a graph, whose files lie in `folder`. It says whether all went well.
    pub(super) fn inline(
        &mut self,
        uses: &[Use],
        folder: Option<&Path>,
        graph: &mut Graph,
        faults: &mut Faults,
    ) -> bool {
        if uses.is_empty() {
            return true;
        }
        let (own_nodes, mut ports) = (graph.nodes.len(), HashMap::new());
        let params = BTreeSet::from_iter(graph.params.iter().map(|param| param.name.clone()));
        for named in uses {
            match self.add(named, folder, &params, graph) {
                Ok(outputs) => _ = ports.insert(&*named.name, outputs),
                Err(Failure::Here(mistake)) => named.blame("node", mistake, faults),
                Err(Failure::There(error)) => faults.take_from(error),
            }
            // Past the limit, each further use would only repeat the message.
            if self.bytes > self.limits.graph_bytes {
                return false;
            }
        }
        if uses.iter().any(|named| !ports.contains_key(&*named.name)) {
            return false;
        }
        refuse_inner_names(graph, own_nodes, uses, &ports, faults);
        true
    }

    fn charge(&mut self, bytes: usize) -> Result<(), Problem> {
        self.bytes += bytes;
        let what = "the size in bytes of the used files and their copies";
        within(what, self.bytes, ("graph_bytes", self.limits.graph_bytes))
    }

    fn load(&mut self, file: &Tree, folder: Option<&Path>) -> Result<Graph, Failure> {
        let Kind::Text(name) = &file.kind else {
            return Err(Problem::wrong(
                "`file`",
                file,
                "the path of a pipeline file, in double quotes",
            )
            .at(file.at)
            .into());
        };
        let refusal = |cause: &dyn std::fmt::Display| Problem::conflict(cause).at(file.at);
        let path = folder.map(|folder| folder.join(name)).ok_or_else(|| {
            refusal(&"text that came from no file can use none; load it from a file, or name a folder when you parse it")
        })?;
        let names = self.chain.iter().map(|(shown, _)| shown).chain([&path]);
        let chain = Vec::from_iter(names.map(|name| name.display().to_string())).join(" -> ");
        let unreadable = |cause: &dyn std::fmt::Display| {
            refusal(&format_args!("cannot read the last of {chain}: {cause}"))
        };
        let real = fs::canonicalize(&path).map_err(|cause| unreadable(&cause))?;
        if self.chain.iter().any(|(_, known)| *known == real) {
            return Err(refusal(&format_args!(
                "these files use each other in a cycle: {chain}"
            ))
            .into());
        }
        // A pipe could keep us waiting for ever.
        if !real.is_file() {
            return Err(unreadable(&"it is not a file").into());
        }
        within(
            "the depth of files in files",
            self.chain.len(),
            ("nesting", self.limits.depth()),
        )?;
        let bytes = contents(&real, self.limits).map_err(|cause| unreadable(&cause))?;
        self.charge(bytes.len())?;
        let is_ron = real
            .extension()
            .is_some_and(|it| it.eq_ignore_ascii_case("ron"));
        self.chain.push((path.clone(), real));
        let graph = read_with(&bytes, Some(&path), path.parent(), self);
        self.chain.pop();
        // An error quotes its line, which in any other kind of file could be a secret.
        graph.map_err(|error| match is_ron {
            true => Failure::There(error),
            false => unreadable(&"it is no valid pipeline; check it by itself to see why").into(),
        })
    }

    /// Adds the nodes of one use, and gives the outputs of its file.
    fn add(
        &mut self,
        named: &Use,
        folder: Option<&Path>,
        own_params: &BTreeSet<String>,
        graph: &mut Graph,
    ) -> Result<Vec<String>, Failure> {
        let mut mistakes = Vec::new();
        let fields = arrange(&named.item, &["file", "inputs", "params"], &mut mistakes);
        mistakes.into_iter().next().map_or(Ok(()), Err)?;
        let [file, inputs, params] = [0, 1, 2].map(|n| fields[n].map(|entry| &entry.value));
        let missing = |field, wanted: String| Problem::MissingField {
            owner: "Use",
            field,
            wanted,
        };
        let used = self.load(
            file.ok_or_else(|| missing("file", "the path of a pipeline file".into()))?,
            folder,
        )?;
        let inputs = given(inputs, "input", used.inputs().map(|(name, _)| name))?;
        let params = given(
            params,
            "parameter",
            used.param_values().map(|(name, _)| name),
        )?;
        params
            .values()
            .try_for_each(|value| require_value(value, own_params))?;
        let defaults = used.params.iter().map(|param| {
            if !param.item.is_drawn() || params.contains_key(&*param.name) {
                return (&*param.name, param.item.tree());
            }
            // It is drawn once for all nodes that read it, so it stays a parameter. A formula can spell this name.
            let name = format!("{}_{}", named.name, param.name)
                .replace(|it: char| !it.is_alphanumeric(), "_");
            let reference = Tree::text(format!("${name}"));
            graph.params.push(Named {
                name,
                ..param.clone()
            });
            (&*param.name, reference)
        });
        let mut copier = Copier {
            prefix: format!("{}.", named.name),
            defaults: defaults.collect(),
            given: params,
            given_at: None,
        };

        let own = |name: String, node: Node| Named {
            name,
            item: Some(node),
            at: named.at,
            source: named.source.clone(),
        };
        for (name, input) in used.inputs() {
            let wanted = || {
                missing(
                    "inputs",
                    format!("one for each of the file's, such as `{}`", shortened(name)),
                )
            };
            let source = *inputs.get(name).ok_or_else(wanted)?;
            let mut node = Node::from(ops::As::new("")).with("input", source.clone());
            for (field, value) in input.conversions() {
                node = node.with(field, value);
            }
            self.push(own(copier.name(name), node), graph)?;
        }
        let outputs = Vec::from_iter(used.outputs().map(str::to_owned));
        let first = ops::As::new(copier.name(&outputs[0]));
        self.push(own(named.name.clone(), first.into()), graph)?;
        for inner in &used.nodes {
            let mut node = inner.item.clone().expect("the file has no mistake");
            copier.adapt(&mut node, &mut |bytes| self.charge(bytes))?;
            // The used file is right with its defaults, so a value that was given is to blame for any error.
            let (at, source) = match copier.given_at.take() {
                Some(at) => {
                    for field in node.fields.iter_mut().flatten() {
                        *field = field.placed_at(at);
                    }
                    (at, &named.source)
                }
                None => (inner.at, &inner.source),
            };
            let copy = Named {
                name: copier.name(&inner.name),
                item: Some(node),
                at,
                source: source.clone(),
            };
            self.push(copy, graph)?;
        }
        Ok(outputs)
    }

    fn push(&mut self, node: Named<Option<Node>>, graph: &mut Graph) -> Result<(), Problem> {
        let text = node.item.as_ref().map(Node::to_string);
        self.charge(node.name.len() + text.map_or(0, |text| text.len()))?;
        graph.nodes.push(node);
        Ok(())
    }
}

/// Requires numbers, or one of these parameters, or the name of a value, which the check of the graph looks up.
fn require_value(value: &Tree, params: &BTreeSet<String>) -> Result<(), Mistake> {
    if let Some(items) = value.items() {
        return items
            .into_iter()
            .try_for_each(|item| require_value(item, params));
    }
    let problem = match &value.kind {
        Kind::Text(text) => match text.strip_prefix('$') {
            Some(name) if !params.contains(name) => {
                Problem::unknown("parameter", name, params.iter().map(String::as_str))
            }
            _ => return Ok(()),
        },
        Kind::Number(_) => return Ok(()),
        _ => Problem::wrong(
            "a parameter",
            value,
            "a number, a list of them, or \"$name\"",
        ),
    };
    Err(problem.at(value.at))
}

/// The entries of a map, whose keys must be among those that the used file declares.
fn given<'t, 'k>(
    map: Option<&'t Tree>,
    what: &'static str,
    known: impl Iterator<Item = &'k str> + Clone,
) -> Result<BTreeMap<&'t str, &'t Tree>, Mistake> {
    let entries = match map {
        None => &[][..],
        Some(Tree {
            kind: Kind::Map(entries),
            ..
        }) => entries,
        Some(other) => {
            let wanted = "a map, as in {\"name\": ..}";
            return Err(
                Problem::wrong(format_args!("the field of {what}s"), other, wanted).at(other.at),
            );
        }
    };
    let (declared, mut found) = (HashSet::<&str>::from_iter(known.clone()), BTreeMap::new());
    for Entry { key, at, value } in entries {
        if !declared.contains(&**key) {
            return Err(Problem::unknown(what, key, known).at(*at));
        }
        if found.insert(&**key, value).is_some() {
            return Err(Problem::repeated(what, key).at(*at));
        }
    }
    Ok(found)
}

/// Refuses each reference to a node of a used file that is not one of its outputs.
fn refuse_inner_names(
    graph: &Graph,
    own_nodes: usize,
    uses: &[Use],
    ports: &HashMap<&str, Vec<String>>,
    faults: &mut Faults,
) {
    let own_nodes = &graph.nodes[..own_nodes];
    let own_names = own_nodes
        .iter()
        .map(|node| &*node.name)
        .chain(graph.inputs().map(|(name, _)| name));
    let own_names: HashSet<&str> = own_names.chain(ports.keys().copied()).collect();
    let refusal = |name: &str| {
        let cuts = name
            .match_indices('.')
            .rev()
            .map(|(at, _)| (&name[..at], &name[at + 1..]));
        let (node, port) = cuts.clone().find(|(node, _)| own_names.contains(node))?;
        let outputs = ports
            .get(node)
            .filter(|outputs| !own_names.contains(name) && !outputs.iter().any(|it| it == port))?;
        Some(Problem::unknown(
            "port",
            port,
            outputs.iter().map(String::as_str),
        ))
    };
    for named in own_nodes {
        for (name, at) in named
            .item
            .iter()
            .flat_map(|node| node.references().chain(node.value_references()))
        {
            refusal(name)
                .into_iter()
                .for_each(|problem| named.blame("node", problem.at(at), faults));
        }
    }
    for named in uses {
        let maps = named
            .item
            .iter()
            .filter_map(|field| match &field.value.kind {
                Kind::Map(entries) => Some(entries),
                _ => None,
            });
        for Entry { value, .. } in maps.flatten() {
            let problem = value.as_value_name().and_then(refusal);
            problem
                .into_iter()
                .for_each(|problem| named.blame("node", problem.at(value.at), faults));
        }
    }
    for output in &graph.outputs {
        refusal(&output.name)
            .into_iter()
            .for_each(|problem| output.blame("output", problem, faults));
    }
}
