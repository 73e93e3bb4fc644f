//! A graph, and the data to time it on.

use anyhow::Result;
use pixgraph::{Call, Graph, Pipeline, Tensor};

use crate::{inputs, settings::repository_file};

/// A graph, and the data to time it on.
pub struct Workload {
    /// The graph.
    pub graph: Graph,
    /// The data, in the order of the graph's inputs.
    pub inputs: Vec<Tensor>,
    /// The outputs to compute.
    pub outputs: Vec<String>,
}

impl Workload {
    /// Every output of a graph.
    pub fn new(graph: Graph, inputs: Vec<Tensor>) -> Self {
        let outputs = graph.outputs().map(str::to_owned).collect();
        Self {
            graph,
            inputs,
            outputs,
        }
    }

    /// Nodes as a pipeline file has them. They read `"a"`, `"b"` and `"c"`, and the result is `"out"`.
    pub fn of_nodes(nodes: &str, inputs: Vec<Tensor>) -> Result<Self> {
        let names = ('a'..).take(inputs.len());
        let declared: String = names.map(|name| format!("\"{name}\": Image(),")).collect();
        let text =
            format!("Pipeline(inputs: {{{declared}}}, nodes: {{{nodes}}}, outputs: [\"out\"])");
        Ok(Self::new(Graph::parse(&text)?, inputs))
    }

    /// Some outputs of a graph in `graphs/`.
    pub fn shipped(name: &str, outputs: &[&str], inputs: Vec<Tensor>) -> Result<Self> {
        let graph = Graph::load(repository_file(&format!("graphs/{name}.ron"))?)?;
        let outputs = outputs.iter().map(|&name| name.to_owned()).collect();
        Ok(Self {
            graph,
            inputs,
            outputs,
        })
    }

    /// The same on a batch of copies of each frame.
    pub fn batched(&self, batch: usize) -> Result<Self> {
        let inputs = (self.inputs.iter()).map(|frame| inputs::stacked(frame, batch));
        Ok(Self {
            graph: self.graph.clone(),
            inputs: inputs.collect::<Result<_>>()?,
            outputs: self.outputs.clone(),
        })
    }

    /// A call with the inputs given, and the outputs asked for.
    pub fn call<'a>(&'a self, pipeline: &'a Pipeline) -> Call<'a> {
        let mut call = pipeline.call();
        for ((name, _), input) in self.graph.inputs().zip(&self.inputs) {
            call.input(name, input);
        }
        for name in &self.outputs {
            call.output(name);
        }
        call
    }
}
