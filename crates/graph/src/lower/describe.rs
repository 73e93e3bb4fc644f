//! What a finished walk says of each node and output.

use pixgraph_ir::{BatchAxis, Program, Shape};

use super::{LoweredOutput, Lowering, NodeReport, OutputSlot, ResultType};
use crate::{
    Problem, ValidRegion,
    emit::{Data, Image, Masks},
};

impl<'g> Lowering<'g> {
    pub(super) fn add_outputs(&mut self, names: &[&str]) -> Result<Vec<LoweredOutput>, Problem> {
        let (mut outputs, mut stacks) = (Vec::with_capacity(names.len()), Vec::new());
        for &name in names {
            let data = self.data(name).expect("outputs were checked")?.clone();
            let planar = matches!(data, Data::Planar(_));
            let slot = match (data.batch_axis(&self.cx), data) {
                (axis, Data::Image(image) | Data::Planar(image)) => {
                    let (element, shape) = (image.element, self.shape(&image, planar));
                    if axis.is_of_items() {
                        stacks.push((image.planes, planar));
                        OutputSlot::Stack {
                            index: stacks.len() - 1,
                            element,
                            shape,
                        }
                    } else {
                        self.cx.add_output(&image.planes).planar = planar;
                        OutputSlot::Tensor {
                            index: self.cx.outputs.len() - 1,
                            element,
                            shape,
                        }
                    }
                }
                (_, Data::List(list)) => {
                    self.cx.list_outputs.push(list);
                    OutputSlot::List {
                        index: self.cx.list_outputs.len() - 1,
                    }
                }
                (_, Data::Pyramid(_)) => unreachable!("outputs were checked"),
            };
            outputs.push(LoweredOutput {
                name: name.to_owned(),
                slot,
            });
        }
        for (planes, planar) in stacks {
            self.cx.add_output(&planes).planar = planar;
        }
        Ok(outputs)
    }

    fn shape(&self, image: &Image, planar: bool) -> Shape {
        let shape = Shape::new(image.extent.width, image.extent.height, image.planes.len());
        let shape = match image.batch_axis(&self.cx) {
            BatchAxis::Given if self.batched => shape.with_batch(self.cx.batch),
            BatchAxis::Given | BatchAxis::Joined => shape,
            BatchAxis::Items(_) => shape.with_batch(0),
        };
        if planar { shape.planar() } else { shape }
    }

    fn result_type(&self, data: &Data, program: &Program) -> ResultType {
        match data {
            Data::Image(image) => ResultType::Image(image.element, self.shape(image, false)),
            Data::Planar(image) => ResultType::Image(image.element, self.shape(image, true)),
            Data::List(list) => ResultType::List(program.lists[*list].columns),
            Data::Pyramid(levels) => {
                let shapes = levels.iter().map(|level| self.shape(level, false));
                ResultType::Pyramid(levels[0].element, shapes.collect())
            }
        }
    }

    /// Each input, and then each node in an order of computing: its entry, name and operator.
    fn entries(&self) -> impl Iterator<Item = (usize, &'g str, &'static str)> + use<'g> {
        let graph = self.graph;
        let inputs = graph
            .inputs()
            .enumerate()
            .map(|(entry, (name, input))| (entry, name, input.kind()));
        inputs.chain(graph.order().sequence.iter().filter_map(move |&position| {
            let node = &graph.nodes[position];
            Some((
                graph.inputs.len() + position,
                node.name.as_str(),
                node.item.as_ref()?.operator(),
            ))
        }))
    }

    pub fn known_types(&self) -> impl Iterator<Item = (&'g str, &'static str, Option<ResultType>)> {
        self.entries().map(|(entry, name, operator)| {
            let known = self.knowledge[entry].element && self.knowledge[entry].channels;
            let results = self.results[entry].as_ref().filter(|_| known);
            (
                name,
                operator,
                results.map(|results| self.result_type(&results.main, &self.cx)),
            )
        })
    }

    pub(super) fn reports(&self) -> Vec<NodeReport> {
        let regions = self.cx.has_undefined.then(|| Masks::of_program(&self.cx));
        let report = |(entry, name, operator): (usize, &str, _)| {
            let data = &self.results[entry].as_ref().expect("no node failed").main;
            let valid = match (&regions, data) {
                (Some(masks), Data::Image(image) | Data::Planar(image)) => masks.region(image),
                _ => ValidRegion::Whole,
            };
            let result = self.result_type(data, &self.cx);
            NodeReport {
                name: name.to_owned(),
                operator,
                result,
                valid,
            }
        };
        self.entries().map(report).collect()
    }
}
