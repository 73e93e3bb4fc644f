//! What must hold for any bytes at all. Each function panics if it does not.
//!
//! The targets in `fuzz/` call these with libFuzzer's bytes, and `tests/promises` with seeded ones.
//! Each tells whether the bytes were accepted.

mod graphs;

use std::hash::{DefaultHasher, Hash, Hasher};

use fastrand::Rng;
use pixgraph::{
    ColorMode, ColumnType, Device, Element, FrameView, Graph, Input, Limits, Options, Outputs,
    Pipeline, Shape, State, Tensor, ops,
};
use pixgraph_io::{Format, ListFile, ListFormat, Reader, Source};

use crate::random_image;

/// Limits under which the reference runs any graph in a moment.
fn small_limits() -> Limits {
    let mut limits = Limits::default();
    (limits.pixels, limits.window, limits.program_bytes) = (4096, 33, 1 << 20);
    limits
}

fn small_reader() -> Reader {
    Reader::new(pixgraph_io::Limits {
        max_pixels: 1 << 16,
        max_file_bytes: 1 << 20,
    })
}

/// A pipeline file is refused with a message, or else it reads back from its own text and runs.
pub fn pipeline_file(bytes: &[u8]) -> bool {
    let text = String::from_utf8_lossy(bytes);
    let mut hasher = DefaultHasher::new();
    text.hash(&mut hasher);
    match Graph::parse_with_limits(&text, small_limits()) {
        Ok(graph) => {
            let again = Graph::parse_with_limits(&graph.to_ron(), small_limits());
            assert_eq!(again.unwrap().to_ron(), graph.to_ron());
            runs_as_the_reference(&graph, hasher.finish())
        }
        Err(error) => {
            assert!(!error.to_string().is_empty());
            false
        }
    }
}

/// A formula is refused with a message, or else it runs.
pub fn formula(bytes: &[u8]) -> bool {
    let mut graph = Graph::new();
    let node = ops::Expr::new([("a", "a"), ("b", "a")], &*String::from_utf8_lossy(bytes));
    graph.input("a", Input::image()).param("p", 0.75);
    graph.node("out", node).output("out");
    pipeline_file(graph.to_ron().as_bytes())
}

/// The bytes choose operators, and values for their fields. That graph is refused, or else it runs.
pub fn graph(bytes: &[u8]) -> bool {
    pipeline_file(graphs::text_of(bytes).as_bytes())
}

/// A file of a format whose decoder is ours is read or refused, and the decoder never trips.
pub fn picture(bytes: &[u8]) -> bool {
    let is_ours = |format| matches!(format, Format::Bmp | Format::Netpbm | Format::Npy);
    Format::of_content(bytes).is_some_and(is_ours)
        && (small_reader().decode(bytes))
            .inspect_err(|problem| assert!(!problem.to_string().contains("cannot follow")))
            .is_ok()
}

/// A list's file is read or refused with a message, as JSON lines if it starts as those do, and else as CSV.
pub fn list_file(bytes: &[u8]) -> bool {
    let format = if bytes.starts_with(b"{") {
        ListFormat::JsonLines
    } else {
        ListFormat::Csv
    };
    let input = Input::list(["x", "y"]).column("class", ColumnType::Int);
    let list = ListFile::decode(
        bytes,
        format,
        input.declared_columns().expect("it is a list"),
    );
    let whole = list.and_then(|list| list.whole(&small_reader()));
    whole
        .inspect_err(|problem| assert!(!problem.to_string().is_empty()))
        .is_ok()
}

/// A Y4M stream is refused, or else it ends, with no more frames than it has room for.
pub fn y4m(bytes: &[u8]) -> bool {
    let reader = small_reader();
    let Ok(mut source) = Source::y4m(bytes.to_vec(), &reader) else {
        return false;
    };
    let most = source.frames().expect("its length is known");
    let frames = std::iter::from_fn(|| source.next(&reader)?.ok()).count();
    assert!(frames as u64 <= most);
    frames > 0
}

/// On two frames of noise, the CPU gives what the reference gives, or the same refusal.
fn runs_as_the_reference(graph: &Graph, seed: u64) -> bool {
    let rng = &mut Rng::with_seed(seed);
    let (width, height) = [(3, 3), (20, 14), (90, 6)][rng.usize(..3)];
    let (width, height) = (rng.usize(1..=width), rng.usize(1..=height));
    let element = [Element::U8, Element::ALL[rng.usize(..10)]][rng.usize(..2)];
    let channels = [1, 1, 1, 2, 3, 4][rng.usize(..6)];
    let mut image = |(_, input): (_, Input)| {
        if let Some(columns) = input.declared_columns() {
            let shape = Shape::new(columns.len(), rng.usize(1..9), 1);
            return random_image(
                rng.u64(..),
                [Element::I8, Element::F32][rng.usize(..2)],
                shape,
                true,
            );
        }
        let channels = match input.declared_color() {
            Some(ColorMode::Gray) => 1,
            Some(_) => 3,
            None => input.declared_channels().unwrap_or(channels),
        };
        let (element, shape) = (
            input.declared_dtype().unwrap_or(element),
            Shape::new(width, height, channels),
        );
        random_image(
            rng.u64(..),
            element,
            if input.is_planar() {
                shape.planar()
            } else {
                shape
            },
            true,
        )
    };
    let frames = [(); 2].map(|()| graph.inputs().map(&mut image).collect());
    let expected = run(graph, Options::new().device(Device::Reference), &frames);
    for fuse in [true, false] {
        let found = run(
            graph,
            Options::new().device(Device::Cpu).threads(1).fuse(fuse),
            &frames,
        );
        let input = &frames[0][0];
        assert_eq!(
            found,
            expected,
            "on {} {}, fuse {fuse}:\n{graph:?}",
            input.element(),
            input.shape()
        );
    }
    expected.is_ok()
}

fn run(graph: &Graph, options: Options, frames: &[Vec<Tensor>]) -> Result<Vec<Outputs>, String> {
    let pipeline = Pipeline::new(graph.clone(), options).expect("a graph that was read is checked");
    let mut state = State::new();
    let each = |inputs: &Vec<Tensor>| {
        let mut call = pipeline.call();
        for ((name, declared), input) in graph.inputs().zip(inputs) {
            let is_array = declared.is_planar()
                || declared.declared_columns().is_some()
                || input.shape().channels() > 4;
            call.input(
                name,
                if is_array {
                    input.into()
                } else {
                    FrameView::picture(input)
                },
            );
        }
        call.state(&mut state)
            .run()
            .map_err(|error| error.to_string())
    };
    frames.iter().map(each).collect()
}
