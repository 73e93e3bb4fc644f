//! Layouts and sizes that the random programs reach seldom or never.

use fastrand::Rng;
use pixgraph_cpu::Reference;
use pixgraph_graph::{Graph, Input, InputSpec, Node, Request, lower};
use pixgraph_ir::{Axis, Border, Element, Extent, Index, PlaneId, Program, Shape, Tensor};
use pixgraph_scheduler::Fusion;

use crate::layouts::{Case, Strided};

fn noise(element: Element, shape: Shape) -> Tensor {
    let mut tensor = Tensor::zeros(element, shape).unwrap();
    Rng::with_seed(1).fill(tensor.bytes_mut());
    tensor
}

/// A program that does the same to each channel of its input.
fn per_channel(like: &Tensor, stages: impl Fn(&mut Program, PlaneId) -> PlaneId) -> Program {
    let (shape, mut program) = (like.shape(), Program::new(like.shape().batch()));
    let extent = Extent::new(shape.width(), shape.height());
    let inputs = program.add_input(extent, like.element(), shape.channels());
    program.begin_node("out");
    let results: Vec<_> = inputs.iter().map(|&p| stages(&mut program, p)).collect();
    program.add_output(&results);
    program
}

/// Nodes that read the inputs `a` and `b`, as far as they name them. The result is `out`.
fn of_nodes(like: &Tensor, nodes: &[(&str, &str)]) -> Program {
    let (mut graph, mut specs) = (Graph::new(), Vec::new());
    for input in ["a", "b"] {
        if nodes
            .iter()
            .any(|(_, node)| node.contains(&format!("{input:?}")))
        {
            graph.input(input, Input::image());
            specs.push(InputSpec::Array(like.element(), like.shape()));
        }
    }
    for (name, node) in nodes {
        graph.node(*name, node.parse::<Node>().unwrap());
    }
    graph.output("out");
    lower(&graph, &Request::new(&specs)).unwrap().program
}

fn inverted(program: &mut Program, plane: PlaneId) -> PlaneId {
    program.stage(program.planes[plane].extent, |e| e.read(plane) ^ 255)
}

/// Checks the output of every instruction set.
fn assert_gives(case: &Case, threads: usize, expected: &[u8], name: &str) {
    for (isa, cpu) in crate::backends(threads) {
        let (found, _) = case.run(&cpu, Fusion::AcrossNodes);
        assert!(found[0].bytes() == expected, "{name}, {isa}");
    }
}

fn assert_matches_reference(case: &Case, threads: usize, name: &str) {
    let (expected, _) = case.run(&Reference, Fusion::AcrossNodes);
    assert_gives(case, threads, expected[0].bytes(), name);
}

/// A column of a transposed array has rows as far apart as its columns would be.
#[test]
fn rows_of_one_pixel_with_gaps_are_not_run_as_one() {
    let column = noise(Element::U8, Shape::new(1, 200, 1));
    let case = Case {
        program: per_channel(&column, inverted),
        inputs: vec![Strided::new(&column, [0, 3, 3, 1])],
        padding: 0,
    };
    let expected: Vec<_> = column.bytes().iter().map(|byte| !byte).collect();
    assert_gives(&case, 1, &expected, "inverted");
}

#[test]
fn the_column_stride_of_a_single_column_is_never_followed() {
    let column = noise(Element::U8, Shape::new(1, 200, 3));
    let stretched = |program: &mut Program, plane| {
        program.stage(Extent::new(2, 200), |e| {
            e.read_at(plane, Index::scaled(1, 2, 0), Index::SAME, Border::Inside)
        })
    };
    let pixels = column.bytes().chunks(3);
    let expected: Vec<_> = pixels.flat_map(|pixel| pixel.repeat(2)).collect();
    for stride in [0, -3, 1, 1 << 30] {
        let case = Case {
            program: per_channel(&column, stretched),
            inputs: vec![Strided::new(&column, [0, 3, stride, 1])],
            padding: 0,
        };
        assert_gives(&case, 1, &expected, &format!("stride {stride}"));
    }
}

/// Odd rows start at every place in a cache line.
#[test]
fn a_result_that_bypasses_the_cache_is_whole_and_keeps_its_padding() {
    let image = noise(Element::U8, Shape::new(1367, 5701, 3));
    let expected: Vec<_> = image.bytes().iter().map(|byte| !byte).collect();
    let mut case = Case {
        program: per_channel(&image, inverted),
        inputs: vec![Strided::packed(&image)],
        padding: 0,
    };
    for padding in [0, 2] {
        case.padding = padding;
        assert_gives(&case, 3, &expected, &format!("padding {padding}"));
    }
}

/// The loops differ in lane width, and one reads what the other stores. Without padding, a call takes many
/// rows, and a band several calls.
#[test]
fn pointwise_loops_on_many_rows_at_once_write_every_result() {
    let image = noise(Element::U8, Shape::new(2111, 1001, 1).with_batch(2));
    let text = r#"Pipeline(inputs: {"a": Image()}, outputs: ["square", "float"], nodes: {
        "square": Mul(a: "a", b: "a"), "float": Convert(input: "square", dtype: F32)})"#;
    let specs = [InputSpec::Array(image.element(), image.shape())];
    let lowered = lower(&Graph::parse(text).unwrap(), &Request::new(&specs));
    let mut case = Case {
        program: lowered.unwrap().program,
        inputs: vec![Strided::packed(&image)],
        padding: 0,
    };
    let squares: Vec<_> = image.bytes().iter().map(|&v| v.saturating_mul(v)).collect();
    let floats = squares.iter().flat_map(|&v| f32::from(v).to_ne_bytes());
    let floats: Vec<_> = floats.collect();
    for (padding, threads) in [(0, 1), (0, 3), (5, 3)] {
        case.padding = padding;
        for (isa, cpu) in crate::backends(threads) {
            let (found, _) = case.run(&cpu, Fusion::AcrossNodes);
            let is_right = found[0].bytes() == squares && found[1].bytes() == floats;
            assert!(is_right, "padding {padding}, {threads} threads, {isa}");
        }
    }
}

#[test]
fn an_integral_in_several_bands_writes_a_padded_output_itself() {
    let (width, height) = (451, 449);
    let image = noise(Element::U8, Shape::new(width, height, 1).with_batch(2));
    let case = Case {
        program: of_nodes(&image, &[("out", "Integral(input: \"a\")")]),
        inputs: vec![Strided::packed(&image)],
        padding: 3,
    };
    assert_matches_reference(&case, 3, "integral");
}

/// A tall window over a wide image is cut both ways.
#[test]
fn many_threads_share_the_strips_and_bands_of_a_batch() {
    let image = noise(Element::U32, Shape::new(3400, 24, 3).with_batch(2));
    let window = |program: &mut Program, plane: PlaneId| {
        program.stage(program.planes[plane].extent, |e| {
            let taps = [(-9, -5), (0, 0), (70, 5)];
            let [a, b, c] = taps.map(|(dx, dy)| e.read_near(plane, dx, dy, Border::Reflect101));
            a ^ b ^ c
        })
    };
    let row = 3400 * 3 + 5;
    let case = Case {
        program: per_channel(&image, window),
        inputs: vec![Strided::new(&image, [24 * row, -row, 3, 1])],
        padding: 1,
    };
    assert_matches_reference(&case, 16, "window");
}

/// Among them are ties, and numbers that two roundings would get wrong.
#[test]
fn an_unsigned_word_becomes_the_nearest_float() {
    let near = [0, 1 << 24, 1 << 31, 0xffff_fd00].map(|first: u32| first..=first + 0x2ff);
    let words: Vec<u32> = near.into_iter().flatten().collect();
    let expected: Vec<_> = words
        .iter()
        .flat_map(|&w| (w as f32).to_le_bytes())
        .collect();
    let image = Tensor::from_vec(words, Shape::new(0x300, 4, 1)).unwrap();
    let floats = |program: &mut Program, plane: PlaneId| {
        program.stage(program.planes[plane].extent, |e| e.read(plane).to_float())
    };
    let case = Case {
        program: per_channel(&image, floats),
        inputs: vec![Strided::packed(&image)],
        padding: 0,
    };
    assert_gives(&case, 1, &expected, "floats");
}

/// A rotation in 16ths, which leaves the image on every side.
#[test]
fn a_turned_image_has_its_border_at_every_slope() {
    let borders = [
        Border::Replicate,
        Border::Reflect,
        Border::Reflect101,
        Border::Wrap,
    ];
    for (element, channels) in [(Element::U8, 1), (Element::U8, 3), (Element::U32, 3)] {
        let image = noise(element, Shape::new(130, 70, channels));
        for (border, [cos, sin]) in
            borders
                .into_iter()
                .zip([[16, 3], [11, -11], [1, 16], [-30, 22]])
        {
            let turned = |program: &mut Program, plane: PlaneId| {
                program.stage(Extent::new(200, 40), |e| {
                    let (x, y) = (e.position(Axis::X) - 70, e.position(Axis::Y) - 20);
                    let at = [
                        ((x * cos - y * sin) >> 4) + 65,
                        ((x * sin + y * cos) >> 4) + 35,
                    ];
                    let taps =
                        (0..4).map(|n| e.gather(plane, at, [n % 2, n / 2], border) >> n as u32);
                    taps.reduce(|a, b| a ^ b).unwrap()
                })
            };
            let case = Case {
                program: per_channel(&image, turned),
                inputs: vec![Strided::packed(&image)],
                padding: 0,
            };
            let name = format!("{element} x {channels}, {border:?}");
            assert_matches_reference(&case, 1, &name);
        }
    }
}

/// Near a half the taps need no shuffle. At 0.7 the first node keeps its own loop.
#[test]
fn work_on_bytes_gives_the_same_when_it_is_fused_with_scaling() {
    let firsts = [
        r#"AbsDiff(a: "a", b: "b")"#,
        r#"Sub(a: "b", b: "a")"#,
        r#"Threshold(input: "a", value: 99)"#,
        r#"Not(input: "b")"#,
        r#"Threshold(input: "a", value: -1)"#,
    ];
    for (width, channels, factor) in [(301, 1, 0.5), (300, 1, 0.4), (99, 3, 0.3), (90, 1, 0.7)] {
        let image = noise(Element::U8, Shape::new(width, 21, channels));
        let mut other = Tensor::zeros(Element::U8, image.shape()).unwrap();
        Rng::with_seed(2).fill(other.bytes_mut());
        let scale = format!(r#"Scale(input: "first", size: Factor({factor}))"#);
        for first in firsts {
            let program = of_nodes(&image, &[("first", first), ("out", &scale)]);
            let inputs = [&image, &other].map(Strided::packed).into_iter();
            let case = Case {
                inputs: inputs.take(program.inputs.len()).collect(),
                program,
                padding: 0,
            };
            assert_matches_reference(&case, 1, &format!("{first} at {factor}"));
        }
    }
}

#[test]
fn a_constant_is_the_same_wherever_it_is_sampled() {
    let image = noise(Element::U8, Shape::new(300, 20, 3));
    let sampled = |program: &mut Program, plane: PlaneId| {
        let flat = program.stage_as(program.planes[plane].extent, Element::U8, |e| {
            e.constant(77)
        });
        program.stage_as(Extent::new(150, 8), Element::U8, |e| {
            let [a, b] = [0, 1].map(|offset| {
                e.read_at(
                    flat,
                    Index::scaled(2, 1, offset),
                    Index::scaled(5, 2, 0),
                    Border::Replicate,
                )
            });
            a.max(b)
        })
    };
    let case = Case {
        program: per_channel(&image, sampled),
        inputs: vec![Strided::packed(&image)],
        padding: 0,
    };
    assert_gives(&case, 1, &[77; 150 * 8 * 3], "constant");
}

/// Rows end at every place in a vector, and the shortest are left to the tape.
#[test]
fn loops_split_and_join_channels_at_every_width() {
    let nodes = [
        (3, r#"Gray(input: "a")"#),
        (4, r#"Gray(input: "a")"#),
        (3, r#"Color(input: "a", from: Rgb, to: I420)"#),
        (3, r#"Color(input: "a", from: Rgb, to: Hsv)"#),
        (1, r#"Color(input: "a", from: Nv12, to: Rgb)"#),
    ];
    for (channels, node) in nodes {
        for width in (2..80).step_by(2) {
            let image = noise(Element::U8, Shape::new(width, 12, channels));
            let case = Case {
                program: of_nodes(&image, &[("out", node)]),
                inputs: vec![Strided::packed(&image)],
                padding: 1,
            };
            assert_matches_reference(&case, 1, &format!("{node}, {width} wide"));
        }
    }
}
