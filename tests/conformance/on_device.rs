//! Tensors that are on a GPU before a call, and stay there after it.

use pixgraph::{
    Chroma, DeviceTensor, Element, FrameView, Graph, Output, Outputs, Pipeline, Shape, Tensor,
    View, YuvFormat, YuvMatrix, YuvRange,
};
use pixgraph_tests::{Workload, random_image};

use crate::{
    compare::in_each,
    subjects::{Form, Subject, check_all},
};

fn graph(nodes: &str) -> Graph {
    let text = format!(
        r#"(inputs: {{"a": Image()}}, params: {{"x": 0}}, nodes: {{{nodes}}}, outputs: ["out"])"#
    );
    Graph::parse(&text).unwrap()
}

fn on_reference(graph: &Graph, input: View<'_>) -> Outputs {
    let pipeline = Form::reference().pipeline(graph);
    pipeline.call().input("a", input).run().unwrap()
}

fn expect<T: PartialEq>(found: T, expected: T, what: impl std::fmt::Debug) -> Result<(), String> {
    (found == expected)
        .then_some(())
        .ok_or_else(|| format!("{what:?} differs"))
}

/// The first sample and the strides, in samples, of several ways to lay out a shape in less than 64 KiB.
fn layouts(shape: Shape) -> [(usize, [isize; 4]); 6] {
    let [h, w, c] = [shape.height(), shape.width(), shape.channels()].map(|n| n as isize);
    [
        (0, [h * w * c, w * c, c, 1]),
        (0, [h * w * c, w, 1, h * w]),
        // A part of a larger image, at an odd place, and then at an even one.
        (7, [(h + 1) * (w + 3) * c, (w + 3) * c, c, 1]),
        (16, [h * w * c + 16, w * c, c, 1]),
        // Upside down and back to front, and then transposed.
        ((2 * h * w * c) as usize - 1, [-h * w * c, -w * c, -c, -1]),
        (0, [h * w * c, c, h * c, 1]),
    ]
}

/// Each layout serves as an input and as an output, and no byte around an output may change.
pub fn tensors_on_the_device_agree_with_any_strides(subject: &Subject) {
    let (blur, planar) = (
        r#""out": Box(input: "a", size: 3)"#,
        r#""out": Planar(input: "a")"#,
    );
    let cases = [
        (Element::U8, 48, 1, blur),
        (Element::U8, 21, 3, blur),
        (Element::U16, 8, 2, planar),
        (Element::F32, 5, 3, planar),
        (Element::U64, 3, 1, planar),
    ];
    check_all(&cases, |number, &(element, width, channels, nodes)| {
        let (graph, shape) = (graph(nodes), Shape::new(width, 5, channels).with_batch(2));
        let memory = |seed| random_image(seed, element, Shape::new(2048, 1, 1), false);
        let (source, filler, size) = (memory(1), memory(2), element.size());
        let workload = Workload {
            name: "strides".to_owned(),
            graph: graph.clone(),
            inputs: vec![source.clone()],
        };
        in_each(subject.forms(number), &workload, |form| {
            let pipeline = form.pipeline(&graph);
            let within = |all: &DeviceTensor, shape, start, strides| {
                DeviceTensor::within(all.bytes().clone(), element, shape, start, strides).unwrap()
            };
            layouts(shape)
                .into_iter()
                .try_for_each(|layout @ (start, strides)| {
                    let (start, strides) = (start * size, strides.map(|n| n * size as isize));
                    let host =
                        View::from_strided_bytes(source.bytes(), element, shape, start, strides)
                            .unwrap();
                    let expected = on_reference(&graph, host).take_tensor("out").unwrap();
                    let input = within(&pipeline.upload(&source).unwrap(), shape, start, strides);
                    let outputs = pipeline.call().input("a", &input).run().unwrap();
                    expect(
                        &outputs.device_tensor("out").unwrap().download().unwrap(),
                        &expected,
                        layout,
                    )?;

                    let all = pipeline.upload(&filler).unwrap();
                    let target = within(&all, expected.shape(), start, strides);
                    pipeline
                        .call()
                        .input("a", &input)
                        .output_on_device("out", &target)
                        .run()
                        .unwrap();
                    let mut wanted = filler.clone();
                    for n in 0..expected.bytes().len() / size {
                        let at = [
                            n / channels / width / 5,
                            n / channels / width % 5,
                            n / channels % width,
                            n % channels,
                        ];
                        let sample = &expected.bytes()[expected.view().offset(at)..][..size];
                        wanted.bytes_mut()[host.offset(at)..][..size].copy_from_slice(sample);
                    }
                    expect(all.download().unwrap(), wanted, ("the output with", layout))
                })
        })
    });
}

/// The second takes the planar result of the first, and both are gone before its own result is read.
pub fn pipelines_chain_on_the_device(subject: &Subject) {
    let first =
        graph(r#""half": Scale(input: "a", size: Factor(0.4)), "out": Planar(input: "half")"#);
    let second = graph(r#""out": Gaussian(input: "a", size: 3)"#);
    let photo = random_image(5, Element::U8, Shape::new(80, 45, 3), false);
    let middle = on_reference(&first, photo.view())
        .take_tensor("out")
        .unwrap();
    let expected = on_reference(&second, middle.view())
        .take_tensor("out")
        .unwrap();
    let form = &subject.forms(0)[0];
    let run = |pipeline: Pipeline, input: &DeviceTensor| {
        let outputs = pipeline.call().input("a", input).run().unwrap();
        assert!(
            outputs
                .tensor("out")
                .unwrap_err()
                .to_string()
                .contains("is on the GPU")
        );
        outputs.device_tensor("out").unwrap().clone()
    };
    let uploaded = form.pipeline(&first).upload(&photo).unwrap();
    let result = run(
        form.pipeline(&second),
        &run(form.pipeline(&first), &uploaded),
    );
    assert_eq!(result.download().unwrap(), expected);
}

/// Some of the items are on the host.
pub fn unlike_items_stay_on_the_device(subject: &Subject) {
    let sizes = [(33, 9), (16, 20), (33, 9), (50, 7), (8, 8)];
    let photos: Vec<Tensor> = (0..)
        .zip(sizes)
        .map(|(seed, (w, h))| random_image(seed, Element::U8, Shape::new(w, h, 3), false))
        .collect();
    let stacked = r#""small": Scale(input: "a", size: Exact(7, 5)), "out": Planar(input: "small")"#;
    for graph in [stacked, r#""out": Not(input: "a")"#].map(graph) {
        let pipeline = subject.forms(0)[0].pipeline(&graph);
        let uploaded: Vec<_> = photos
            .iter()
            .map(|photo| pipeline.upload(photo).unwrap())
            .collect();
        let items = (0..5).map(|n| {
            if n == 3 {
                photos[n].view()
            } else {
                uploaded[n].view()
            }
        });
        let outputs = pipeline.call().input_each("a", items).run().unwrap();
        let found: Vec<Tensor> = match outputs.iter().next().unwrap().1 {
            Output::DeviceTensors(each) => each.iter().map(|it| it.download().unwrap()).collect(),
            Output::DeviceTensor(all) => {
                let all = all.download().unwrap();
                (0..5)
                    .map(|n| all.view().picture(n).to_tensor().unwrap())
                    .collect()
            }
            other => panic!("{other:?} is on the host"),
        };
        let alone = |photo: &Tensor| {
            on_reference(&graph, photo.view())
                .take_tensor("out")
                .unwrap()
        };
        assert_eq!(found, photos.iter().map(alone).collect::<Vec<_>>());
    }
}

pub fn pictures_and_yuv_frames_convert_on_the_device(subject: &Subject) {
    let text =
        r#"(inputs: {"a": Image(color: Rgb)}, nodes: {"out": Not(input: "a")}, outputs: ["out"])"#;
    let graph = Graph::parse(text).unwrap();
    let (pipeline, reference) = (
        subject.forms(0)[0].pipeline(&graph),
        Form::reference().pipeline(&graph),
    );
    let planes = [Shape::new(38, 10, 1), Shape::new(19, 5, 2)]
        .map(|shape| random_image(3, Element::U8, shape, false));
    let uploaded = planes
        .each_ref()
        .map(|plane| pipeline.upload(plane).unwrap());
    let format = YuvFormat::new(Chroma::Nv12, YuvMatrix::Bt709, YuvRange::Limited);
    let pairs = [
        (
            FrameView::picture(&planes[1]),
            FrameView::picture_on_device(&uploaded[1]),
        ),
        (
            FrameView::yuv(format, &planes.each_ref().map(Tensor::view)).unwrap(),
            FrameView::yuv_on_device(format, &uploaded).unwrap(),
        ),
    ];
    for (on_host, on_device) in pairs {
        let expected = reference.call().input("a", on_host).run().unwrap();
        let found = pipeline.call().input("a", on_device).run().unwrap();
        let found = found.device_tensor("out").unwrap().download().unwrap();
        assert_eq!(&found, expected.tensor("out").unwrap());
    }
}
