//! Turns the cases of the operators into graphs and tensors, for the conformance suite to run.

use pixgraph_ir::{Element, Scalar, Shape, Tensor, View};

pub use crate::operator::Case;
use crate::{
    Graph,
    field::{Field, Scope},
    syntax::Tree,
};

/// What a case gives.
#[derive(Debug)]
pub enum Expected {
    /// An image. It is interleaved even if the output is planar.
    Image(Tensor),
    /// The items of a list.
    List(Vec<Vec<f64>>),
}

impl Case {
    /// A graph whose inputs are those of [`Case::inputs`], in order.
    pub fn graph(&self) -> Graph {
        let declare = |(name, text): (&str, &&str)| match columns_of(text) {
            Some((columns, _)) => format!(
                "{name:?}: List(columns: {:?}),",
                Vec::from_iter(columns.split(' '))
            ),
            None => match image(text).shape().channels() {
                ..=4 => format!("{name:?}: Image(),"),
                channels => format!("{name:?}: Image(channels: {channels}),"),
            },
        };
        let inputs: String = ["a", "b", "c", "d"]
            .into_iter()
            .zip(self.inputs)
            .map(declare)
            .collect();
        let key = if self.node.starts_with('"') {
            ""
        } else {
            "\"out\": "
        };
        let (node, output) = (self.node, self.output);
        let text = format!("(inputs: {{{inputs}}}, nodes: {{{key}{node}}}, outputs: [{output:?}])");
        Graph::parse(&text).unwrap_or_else(|error| panic!("case {}: {error}", self.name))
    }

    /// The inputs `a`, `b` and so on.
    pub fn inputs(&self) -> Vec<Tensor> {
        let tensor = |text: &&str| match columns_of(text) {
            Some((_, items)) => image(&format!("F32:{items}")),
            None => image(text),
        };
        self.inputs.iter().map(tensor).collect()
    }

    /// The right result.
    pub fn expected(&self) -> Expected {
        let Some(items) = self.expected.strip_prefix("list:") else {
            let all = image(self.expected);
            let Some(pictures) = self.pictures else {
                return Expected::Image(all);
            };
            let shape = Shape::new(
                all.shape().width(),
                all.shape().height() / pictures,
                all.shape().channels(),
            );
            let batch = View::from_bytes(all.bytes(), all.element(), shape.with_batch(pictures));
            return Expected::Image(
                batch
                    .and_then(|it| it.to_tensor())
                    .expect("the pictures are equally high"),
            );
        };
        let item = |item: &str| item.split_whitespace().map(float).collect::<Vec<_>>();
        Expected::List(
            items
                .split(';')
                .map(item)
                .filter(|item| !item.is_empty())
                .collect(),
        )
    }
}

/// The columns and the items of an input that is a list.
fn columns_of(input: &str) -> Option<(&str, &str)> {
    input
        .split_once(':')
        .filter(|_| input.starts_with(char::is_lowercase))
}

fn float(text: &str) -> f64 {
    text.parse().expect("a case holds numbers")
}

/// The image that is written as in a [`Case`]. Panics on a mistake.
pub fn image(text: &str) -> Tensor {
    let (element, rows) = text.split_once(':').expect("an image starts with its type");
    let element = Scope::empty("", |scope| Element::read(&Tree::word(element), scope));
    let element = element.expect("an image starts with its type");
    let pixels: Vec<&str> = rows
        .split([';', ' ', '\n'])
        .filter(|pixel| !pixel.is_empty())
        .collect();
    let height = rows.split(';').count();
    let shape = Shape::new(pixels.len() / height, height, pixels[0].split(',').count());
    let mut tensor = Tensor::zeros(element, shape).expect("a case is small");
    let samples: Vec<&str> = pixels.iter().flat_map(|pixel| pixel.split(',')).collect();
    assert_eq!(
        samples.len() * element.size(),
        tensor.bytes().len(),
        "ragged: {text}"
    );
    for (sample, bytes) in samples
        .iter()
        .zip(tensor.bytes_mut().chunks_mut(element.size()))
    {
        match sample.parse() {
            Ok(exact) if !element.is_float() => Scalar::Int(exact),
            _ => Scalar::nearest(float(sample), element),
        }
        .store(element, bytes);
    }
    tensor
}
