//! The ways in which samples lie in memory: row lengths, strides, padding and planes.

use pixgraph::{
    Chroma, ColorMode, Element, Error, FrameView, Graph, Input, Output, Shape, Tensor, View,
    ViewMut, YuvFormat, YuvMatrix, YuvRange,
};
use pixgraph_tests::{Workload, random_image};

use crate::{
    compare::{agree_on, in_each, same},
    random::{seeds, small},
    subjects::{Form, Subject, check_all},
};

const PEAKS: &str = r#""d": AbsDiff(a: "a", b: "b"), "s": Scale(input: "d", size: Factor(0.5)),
    "out": Nms(input: "s")"#;
const HARRIS: &str = r#""d": AbsDiff(a: "a", b: "b"), "out": HarrisResponse(input: "d")"#;
const GROWN: &str = r#""s": Scale(input: "a", size: Factor(1.7), border: Reflect),
    "out": Nms(input: "s", window: 5, border: Constant(3))"#;

/// A few graphs of two inputs, each on a type and a channel count.
pub fn fixed_workloads(width: usize, height: usize) -> Vec<Workload> {
    let kinds = [
        (PEAKS, Element::U8, 1),
        (HARRIS, Element::U8, 1),
        (PEAKS, Element::U8, 3),
        (GROWN, Element::F32, 2),
        (PEAKS, Element::I16, 4),
        (GROWN, Element::F16, 1),
    ];
    let workload = |(nodes, element, channels)| {
        let inputs = r#""a": Image(), "b": Image()"#;
        let text =
            format!("Pipeline(inputs: {{{inputs}}}, nodes: {{{nodes}}}, outputs: [\"out\"])");
        let (graph, shape) = (
            Graph::parse(&text).unwrap(),
            Shape::new(width, height, channels),
        );
        Workload::on_random_images("a fixed graph".into(), graph, 1, (element, shape), true)
    };
    kinds.map(workload).into()
}

pub fn every_width_to_70_agrees(subject: &Subject) {
    check_all(
        &subject.sample(fixed_workloads(1, 1), 6, 3),
        |number, workload| {
            let (element, channels) = (
                workload.inputs[0].element(),
                workload.inputs[0].shape().channels(),
            );
            // Run n is at width n / 3 + 1 and height n % 3 + 1.
            let shapes = (1..=70)
                .flat_map(|width| (1..=3).map(move |height| Shape::new(width, height, channels)));
            agree_on(subject.forms(number), workload, |pipeline| {
                let run = |(shape, seed): (Shape, u64)| {
                    let [a, b] = [seed, !seed].map(|seed| random_image(seed, element, shape, true));
                    pipeline.call().input("a", &a).input("b", &b).run()
                };
                shapes.clone().zip(0..).map(run).collect()
            })
        },
    );
}

/// How the axes (picture, row, column, channel) lie in memory.
#[derive(Clone, Copy, Debug)]
struct Layout {
    /// The axes, from the one whose samples lie closest.
    order: [usize; 4],
    /// The unused samples after each step along an axis.
    gaps: [usize; 4],
    flipped: [bool; 4],
}

const PACKED: Layout = Layout {
    order: [3, 2, 1, 0],
    gaps: [0; 4],
    flipped: [false; 4],
};
const LAYOUTS: [Layout; 8] = [
    Layout {
        gaps: [5, 3, 0, 0],
        ..PACKED
    },
    Layout {
        gaps: [0, 0, 1, 0],
        ..PACKED
    },
    Layout {
        flipped: [false, true, false, false],
        ..PACKED
    },
    Layout {
        flipped: [false, false, true, false],
        ..PACKED
    },
    Layout {
        flipped: [false, false, false, true],
        ..PACKED
    },
    Layout {
        order: [0, 1, 2, 3],
        ..PACKED
    },
    Layout {
        order: [2, 1, 3, 0],
        ..PACKED
    },
    Layout {
        order: [1, 3, 0, 2],
        gaps: [1, 2, 3, 4],
        flipped: [true; 4],
    },
];
const FILLER: u8 = 0xa5;

/// A copy of a tensor in another layout, in memory that ends with its last sample.
struct Scattered<'a> {
    of: &'a Tensor,
    memory: Tensor,
    start: usize,
    strides: [isize; 4],
}

impl<'a> Scattered<'a> {
    fn new(of: &'a Tensor, layout: Layout) -> Self {
        let (shape, size) = (of.shape(), of.element().size());
        let lengths = [
            shape.batch(),
            shape.height(),
            shape.width(),
            shape.channels(),
        ];
        let (mut strides, mut start, mut span) = ([0; 4], 0, size);
        for axis in layout.order {
            let stride = span + layout.gaps[axis] * size;
            let reach = stride * (lengths[axis] - 1);
            strides[axis] = stride as isize * if layout.flipped[axis] { -1 } else { 1 };
            start += reach * usize::from(layout.flipped[axis]);
            span += reach;
        }
        let mut memory = Tensor::zeros(of.element(), Shape::new(span / size, 1, 1)).unwrap();
        memory.bytes_mut().fill(FILLER);
        for (mut index, sample) in of.bytes().chunks(size).enumerate() {
            let mut at = start as isize;
            for axis in PACKED.order {
                at += (index % lengths[axis]) as isize * strides[axis];
                index /= lengths[axis];
            }
            memory.bytes_mut()[at as usize..][..size].copy_from_slice(sample);
        }
        Self {
            of,
            memory,
            start,
            strides,
        }
    }

    fn view(&self) -> View<'_> {
        let (element, shape) = (self.of.element(), self.of.shape());
        View::from_strided_bytes(
            self.memory.bytes(),
            element,
            shape,
            self.start,
            self.strides,
        )
        .unwrap()
    }
}

/// The graphs whose kernels other checks build too.
fn mixed_workloads(subject: &Subject) -> Vec<(usize, Workload)> {
    let fixed = subject
        .sample(fixed_workloads(301, 43), 6, 3)
        .into_iter()
        .enumerate();
    let random = seeds(subject.count(150, 12))
        .into_iter()
        .map(small)
        .enumerate();
    fixed.chain(random).collect()
}

pub fn strided_inputs_equal_packed_ones(subject: &Subject) {
    check_all(&mixed_workloads(subject), |_, (number, workload)| {
        let expected = workload
            .call(&Form::reference().pipeline(&workload.graph))
            .run()
            .unwrap();
        in_each(subject.forms(*number), workload, |form| {
            let pipeline = form.pipeline(&workload.graph);
            LAYOUTS.iter().try_for_each(|&layout| {
                let copies: Vec<_> = workload
                    .inputs
                    .iter()
                    .map(|t| Scattered::new(t, layout))
                    .collect();
                let pipeline = pipeline.seeded(0, 0, 0);
                let mut call = pipeline.call();
                for ((name, _), copy) in workload.graph.inputs().zip(&copies) {
                    call.input(name, copy.view());
                }
                let found = call.run().map_err(|error| error.to_string())?;
                same(&found, &expected).map_err(|difference| format!("{layout:?}: {difference}"))
            })
        })
    });
}

/// Memory for a result, with three samples after each stored row.
struct Padded {
    memory: Tensor,
    row_bytes: usize,
    stride_bytes: usize,
}

impl Padded {
    fn like(result: &Tensor) -> Self {
        let (shape, size) = (result.shape(), result.element().size());
        let row = shape.width()
            * if shape.is_planar() {
                1
            } else {
                shape.channels()
            };
        let rows = result.bytes().len() / size / row;
        let mut memory = Tensor::zeros(result.element(), Shape::new(row + 3, rows, 1)).unwrap();
        memory.bytes_mut().fill(FILLER);
        Self {
            memory,
            row_bytes: row * size,
            stride_bytes: (row + 3) * size,
        }
    }

    fn view(&mut self, like: &Tensor) -> ViewMut<'_> {
        ViewMut::from_padded_bytes(
            self.memory.bytes_mut(),
            like.element(),
            like.shape(),
            self.stride_bytes,
        )
        .unwrap()
    }

    fn holds_only(&self, expected: &Tensor) -> bool {
        let (mut found, rows) = (
            expected.clone(),
            self.memory.bytes().chunks(self.stride_bytes),
        );
        for (to, row) in found
            .bytes_mut()
            .chunks_mut(self.row_bytes)
            .zip(rows.clone())
        {
            to.copy_from_slice(&row[..self.row_bytes]);
        }
        found == *expected
            && rows
                .flat_map(|row| &row[self.row_bytes..])
                .all(|&byte| byte == FILLER)
    }
}

pub fn padded_outputs_keep_their_padding(subject: &Subject) {
    check_all(&mixed_workloads(subject), |_, (number, workload)| {
        let expected = workload
            .call(&Form::reference().pipeline(&workload.graph))
            .run()
            .unwrap();
        in_each(subject.forms(*number), workload, |form| {
            let (pipeline, mut buffers) = (form.pipeline(&workload.graph), Vec::new());
            let mut call = workload.call(&pipeline);
            // The size of crops is not known before the run, so no memory can be lent for them.
            let has_crops = workload
                .graph
                .nodes()
                .any(|(_, node)| node.operator().ends_with("Items"));
            for (name, output) in expected.iter() {
                match output {
                    Output::Tensor(tensor) if !has_crops => {
                        buffers.push((name, tensor, Padded::like(tensor)))
                    }
                    _ => _ = call.output(name),
                }
            }
            for (name, tensor, buffer) in &mut buffers {
                call.output_into(name, buffer.view(tensor));
            }
            call.run().map_err(|error| error.to_string())?;
            match buffers
                .iter()
                .find(|(_, tensor, buffer)| !buffer.holds_only(tensor))
            {
                Some((name, ..)) => Err(format!("`{name}`, or its padding, is wrong")),
                None => Ok(()),
            }
        })
    });
}

/// What a decoder gives.
#[derive(Clone, Copy, Debug)]
enum Decoded {
    Picture(Element, usize),
    Yuv(YuvFormat),
}

impl Decoded {
    fn all() -> impl Iterator<Item = Self> {
        let pictures = [Element::U8, Element::U16]
            .into_iter()
            .flat_map(|element| (1..=4).map(move |channels| Self::Picture(element, channels)));
        let chromas = [
            Chroma::Mono,
            Chroma::I420,
            Chroma::Nv12,
            Chroma::I422,
            Chroma::I444,
        ];
        let colours = [
            (YuvMatrix::Bt601, YuvRange::Limited),
            (YuvMatrix::Bt709, YuvRange::Full),
        ];
        let formats = chromas.into_iter().flat_map(move |chroma| {
            colours.map(|(matrix, range)| Self::Yuv(YuvFormat::new(chroma, matrix, range)))
        });
        pictures.chain(formats)
    }

    fn planes(self, width: usize, height: usize) -> Vec<Tensor> {
        let image = |seed, element, shape| random_image(seed, element, shape, true);
        match self {
            Self::Picture(element, channels) => {
                vec![image(0, element, Shape::new(width, height, channels))]
            }
            Self::Yuv(format) => {
                let planes = format
                    .chroma
                    .planes(pixgraph_ir::Extent::new(width, height));
                let shapes = planes
                    .into_iter()
                    .map(|(size, count)| Shape::new(size.width, size.height, count));
                shapes
                    .zip(0..)
                    .map(|(shape, seed)| image(seed, Element::U8, shape))
                    .collect()
            }
        }
    }

    fn frame(self, planes: &[Tensor]) -> Result<FrameView<'_>, Error> {
        match self {
            Self::Picture(..) => Ok(FrameView::picture(&planes[0])),
            Self::Yuv(format) => {
                FrameView::yuv(format, &Vec::from_iter(planes.iter().map(Tensor::view)))
            }
        }
    }
}

pub fn pictures_and_yuv_frames_convert_alike(subject: &Subject) {
    let declare = |color, dtype| Input::image().color(color).dtype(dtype);
    let declared = [
        declare(ColorMode::Gray, Element::U8),
        declare(ColorMode::Rgb, Element::U8),
        declare(ColorMode::Rgba, Element::U16),
        declare(ColorMode::Rgb, Element::F32),
        declare(ColorMode::Rgb, Element::U8).bits(12),
        declare(ColorMode::Gray, Element::U16).bits(7),
        declare(ColorMode::Gray, Element::F32).bits(14),
    ];
    let pairs = Decoded::all().flat_map(|decoded| declared.map(|declared| (decoded, declared)));
    check_all(
        &subject.sample(pairs.collect(), 100, 11),
        |number, &(decoded, input)| {
            let mut graph = Graph::new();
            graph.input("a", input).output("a");
            graph
                .node("peaks", pixgraph::ops::Nms::new("a"))
                .output("peaks");
            let workload = Workload {
                name: format!("{decoded:?}"),
                graph,
                inputs: decoded.planes(1, 1),
            };
            agree_on(subject.forms(number), &workload, |pipeline| {
                let run = |(width, height)| {
                    pipeline
                        .call()
                        .input("a", decoded.frame(&decoded.planes(width, height))?)
                        .run()
                };
                [(1, 1), (131, 37), (64, 18)].into_iter().map(run).collect()
            })
        },
    );
}
