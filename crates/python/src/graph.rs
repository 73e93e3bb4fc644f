//! Graphs. Nodes cross from Python as their text in a pipeline file.

use std::{collections::BTreeMap, path::PathBuf};

use pixgraph::{ColorMode, ColumnType, Element, Input, Limits, Node};
use pixgraph_graph::catalogue;
use pyo3::prelude::*;

use crate::{
    choice::choice,
    errors::{self, InputError},
    params,
};

#[pyclass(eq, module = "pixgraph._native")]
#[derive(PartialEq)]
pub struct Graph(pub pixgraph::Graph);

type LimitMap<'py> = BTreeMap<String, Bound<'py, PyAny>>;

fn fields(limits: &mut Limits) -> [(&'static str, &mut usize); 7] {
    [
        ("pixels", &mut limits.pixels),
        ("nodes", &mut limits.nodes),
        ("nesting", &mut limits.nesting),
        ("formula_bytes", &mut limits.formula_bytes),
        ("window", &mut limits.window),
        ("graph_bytes", &mut limits.graph_bytes),
        ("program_bytes", &mut limits.program_bytes),
    ]
}

fn limits(mut given: LimitMap<'_>) -> PyResult<Limits> {
    let mut limits = Limits::default();
    for (name, field) in fields(&mut limits) {
        if let Some(value) = given.remove(name) {
            *field = value.extract().map_err(|_| {
                InputError::new_err(format!(
                    "the limit `{name}` is {value:?}, but must be an int of 0 or more"
                ))
            })?;
        }
    }
    let Some(unknown) = given.keys().next() else {
        return Ok(limits);
    };
    let known = fields(&mut limits).map(|(name, _)| name).join(", ");
    Err(InputError::new_err(format!(
        "unknown limit `{unknown}`; the limits are {known}"
    )))
}

/// An input or a node: its name, its operator, its type if that is known, and what it reads.
type Entry = (String, &'static str, Option<String>, Vec<String>);

#[pymethods]
impl Graph {
    #[new]
    fn new(given: LimitMap<'_>) -> PyResult<Self> {
        let mut graph = pixgraph::Graph::new();
        graph.set_limits(limits(given)?);
        Ok(Self(graph))
    }

    #[staticmethod]
    fn load(py: Python<'_>, path: PathBuf, given: LimitMap<'_>) -> PyResult<Self> {
        let limits = limits(given)?;
        let loaded = py.detach(|| pixgraph::Graph::load_with_limits(path, limits));
        loaded.map(Self).map_err(errors::of_graph)
    }

    #[staticmethod]
    fn parse(
        py: Python<'_>,
        text: &str,
        given: LimitMap<'_>,
        folder: Option<PathBuf>,
    ) -> PyResult<Self> {
        let limits = limits(given)?;
        let parsed = py.detach(|| match folder {
            Some(folder) => pixgraph::Graph::parse_in_folder(text, folder, limits),
            None => pixgraph::Graph::parse_with_limits(text, limits),
        });
        parsed.map(Self).map_err(errors::of_graph)
    }

    fn input(
        &mut self,
        name: &str,
        color: Option<&str>,
        dtype: Option<&str>,
        bits: Option<u32>,
        channels: Option<usize>,
        planar_and_draft: (bool, Option<usize>),
    ) -> PyResult<()> {
        let (planar, draft) = planar_and_draft;
        let mut input = bits.map_or(Input::image(), |bits| Input::image().bits(bits));
        input = channels
            .map_or(input, |channels| input.channels(channels))
            .planar(planar);
        input = draft.map_or(input, |side| input.draft(side));
        if let Some(color) = color {
            input = input.color(choice(
                color,
                &[
                    ColorMode::Gray,
                    ColorMode::Rgb,
                    ColorMode::Rgba,
                    ColorMode::Labels,
                ],
            )?);
        }
        if let Some(dtype) = dtype {
            input = input.dtype(choice(dtype, Element::ALL)?);
        }
        self.0.input(name, input);
        Ok(())
    }

    fn param(&mut self, name: &str, value: Bound<'_, PyAny>) -> PyResult<()> {
        self.0.param(name, params::value(name, &value)?);
        Ok(())
    }

    fn node(&mut self, name: &str, text: &str) -> PyResult<()> {
        self.0
            .node(name, text.parse::<Node>().map_err(errors::of_graph)?);
        Ok(())
    }

    fn to_json(&self) -> String {
        serde_json::to_string(&self.0).expect("a graph's keys are text")
    }

    fn node_text(&self, name: &str) -> Option<String> {
        let found = self.0.nodes().find(|&(known, _)| known == name);
        found.map(|(_, node)| node.to_string())
    }

    fn output(&mut self, name: &str) {
        self.0.output(name);
    }

    fn copy(&self) -> Self {
        Self(self.0.clone())
    }

    fn to_ron(&self) -> String {
        self.0.to_ron()
    }

    fn limits(&self) -> BTreeMap<&'static str, usize> {
        fields(&mut self.0.limits())
            .map(|(name, field)| (name, *field))
            .into()
    }

    /// Each column has the name of its numpy type.
    fn list_input(&mut self, name: &str, columns: Vec<(String, String)>) {
        let add = |input: Input, (name, dtype): &(String, String)| match &**dtype {
            "int64" => input.column(name, ColumnType::Int),
            "float64" => input.column(name, ColumnType::F64),
            _ => input,
        };
        self.0.input(
            name,
            columns
                .iter()
                .fold(Input::list(columns.iter().map(|(name, _)| name)), add),
        );
    }

    /// The first input that is a list or is planar, and which of the two.
    fn unusual_input(&self) -> Option<(&str, &str)> {
        self.0
            .inputs()
            .find_map(|(name, input)| match input.declared_columns() {
                Some(_) => Some((name, "a list")),
                None => input.is_planar().then_some((name, "planar")),
            })
    }

    fn inputs(&self) -> Vec<&str> {
        self.0.inputs().map(|(name, _)| name).collect()
    }

    fn outputs(&self) -> Vec<&str> {
        self.0.outputs().collect()
    }

    fn params(&self, py: Python<'_>) -> PyResult<Vec<(&str, Py<PyAny>)>> {
        let params = self.0.param_values();
        params
            .map(|(name, value)| Ok((name, params::object(py, value)?)))
            .collect()
    }

    /// The first node that remembers earlier frames.
    fn stateful_node(&self) -> Option<&str> {
        catalogue::stateful_node(&self.0)
    }

    /// Checks it, and gives each input and node after those that it reads.
    fn entries(&self) -> PyResult<Vec<Entry>> {
        let nodes: BTreeMap<&str, &Node> = self.0.nodes().collect();
        let entry = |checked: pixgraph_graph::NodeType| {
            let reads = nodes
                .get(&*checked.name)
                .into_iter()
                .flat_map(|node| node.inputs());
            let reads = reads.map(str::to_owned).collect();
            (checked.name, checked.operator, checked.result, reads)
        };
        let checked = pixgraph_graph::check(&self.0).map_err(errors::of_graph)?;
        Ok(checked.into_iter().map(entry).collect())
    }
}

/// Refuses text that is not one node, and gives it as a node prints.
#[pyfunction]
pub fn check_node(text: &str) -> PyResult<String> {
    let node = text.parse::<Node>().map_err(errors::of_graph)?;
    Ok(node.to_string())
}
