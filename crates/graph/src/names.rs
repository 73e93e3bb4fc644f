//! Finds the input or the node that a name stands for.

use std::collections::HashMap;

/// The *entry* of each name: its position among the inputs and then the nodes of a graph.
#[derive(Clone, Debug, Default)]
pub(crate) struct Names {
    entries: HashMap<String, usize>,
}

impl Names {
    /// A name that is repeated stands for its first entry.
    pub fn new<'n>(names: impl Iterator<Item = &'n String>) -> Self {
        let mut entries = HashMap::new();
        for (entry, name) in names.enumerate() {
            entries.entry(name.clone()).or_insert(entry);
        }
        Self { entries }
    }

    /// The entry and the port that `name` stands for. A node's own name may hold a dot.
    pub fn resolve<'n>(&self, name: &'n str) -> Option<(usize, Option<&'n str>)> {
        if let Some(&entry) = self.entries.get(name) {
            return Some((entry, None));
        }
        let (node, port) = name.rsplit_once('.')?;
        Some((*self.entries.get(node)?, Some(port)))
    }
}
