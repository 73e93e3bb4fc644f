//! A graph together with data for it.

use std::fmt;

use fastrand::Rng;
use pixgraph::{Call, Element, Graph, Pipeline, Shape, Tensor};

use crate::{Recipe, graphs::random_graph, random_image};

/// A graph, and an array for each of its inputs.
#[derive(Clone)]
pub struct Workload {
    /// What a report calls it.
    pub name: String,
    /// The graph.
    pub graph: Graph,
    /// The data, in the order of the graph's inputs.
    pub inputs: Vec<Tensor>,
}

impl Workload {
    /// A random graph on random images.
    pub fn random(seed: u64, recipe: &Recipe) -> Self {
        let graph = random_graph(&mut Rng::with_seed(seed), recipe);
        let name = format!("seed {seed}");
        Self::on_random_images(
            name,
            graph,
            seed,
            (recipe.element, recipe.shape),
            recipe.extremes,
        )
    }

    /// A given graph on random images of one type and shape.
    pub fn on_random_images(
        name: String,
        graph: Graph,
        seed: u64,
        (element, shape): (Element, Shape),
        extremes: bool,
    ) -> Self {
        let mut rng = Rng::with_seed(!seed);
        let image = |_| random_image(rng.u64(..), element, shape, extremes);
        let inputs = graph.inputs().map(image).collect();
        Self {
            name,
            graph,
            inputs,
        }
    }

    /// The same under another name.
    pub fn named(self, name: String) -> Self {
        Self { name, ..self }
    }

    /// A call of a pipeline of this graph, with the inputs given.
    pub fn call<'a>(&'a self, pipeline: &'a Pipeline) -> Call<'a> {
        let mut call = pipeline.call();
        for ((name, _), input) in self.graph.inputs().zip(&self.inputs) {
            call.input(name, input);
        }
        call
    }
}

impl fmt::Display for Workload {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let first = &self.inputs[0];
        writeln!(
            f,
            "{}, on {} {}:",
            self.name,
            first.element(),
            first.shape()
        )?;
        f.write_str(&self.graph.to_ron())
    }
}
