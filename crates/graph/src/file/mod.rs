//! A pipeline file to a [`Graph`], and back.

mod copier;
mod deserialize;
mod entries;
mod read;
mod uses;
mod write;

use std::{fmt, path::Path, str::FromStr};

use crate::{Graph, GraphError, Limits, Node};

impl Graph {
    /// Reads and checks the text of a pipeline file.
    pub fn parse(text: &str) -> Result<Self, GraphError> {
        Self::parse_with_limits(text, Limits::default())
    }

    /// [`Graph::parse`], under other limits. The graph keeps them.
    pub fn parse_with_limits(text: &str, limits: Limits) -> Result<Self, GraphError> {
        read::parse(text, None, limits)
    }

    /// [`Graph::parse_with_limits`], for text that may `Use` the files of a folder. Other text can use none.
    pub fn parse_in_folder(
        text: &str,
        folder: impl AsRef<Path>,
        limits: Limits,
    ) -> Result<Self, GraphError> {
        read::parse(text, Some(folder.as_ref()), limits)
    }

    /// Reads and checks a pipeline file, in UTF-8 or UTF-16. The nodes of the files that it uses become its own.
    pub fn load(path: impl AsRef<Path>) -> Result<Self, GraphError> {
        Self::load_with_limits(path, Limits::default())
    }

    /// [`Graph::load`], under other limits. The graph keeps them.
    pub fn load_with_limits(path: impl AsRef<Path>, limits: Limits) -> Result<Self, GraphError> {
        read::load(path.as_ref(), limits)
    }

    /// The text of a pipeline file that reads back as an equal graph.
    pub fn to_ron(&self) -> String {
        write::write(self)
    }
}

impl fmt::Debug for Graph {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.to_ron())
    }
}

/// Checks the names of the operator and its fields. The values are checked with the graph.
impl FromStr for Node {
    type Err = GraphError;

    fn from_str(text: &str) -> Result<Self, GraphError> {
        read::read_lone_node(text)
    }
}
