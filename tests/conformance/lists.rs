//! Lists that feed nodes, the batches of crops that they make, and images of many channels.

use fastrand::Rng;
use pixgraph::{Element, Frame, Graph, Output, Outputs, Shape, State, Tensor};
use pixgraph_tests::{Workload, random_image};

use crate::{
    compare::{agree, agree_on, in_each},
    subjects::{Form, Subject, check_all},
};

const COLUMNS: [&str; 7] = ["x", "y", "width", "height", "score", "class", "time"];

/// The inputs are an image `a` and boxes `b`.
fn workload(nodes: &str, outputs: &[&str], image: Tensor) -> Workload {
    let boxes = format!(r#"List(columns: {COLUMNS:?}, ints: ["class"], doubles: ["time"])"#);
    let text = format!(
        r#"(inputs: {{"a": Image(), "b": {boxes}}}, nodes: {{{nodes}}}, outputs: {outputs:?})"#
    );
    let graph = Graph::parse(&text).unwrap_or_else(|error| panic!("{error}"));
    Workload {
        name: "boxes".to_owned(),
        graph,
        inputs: vec![image],
    }
}

/// Boxes in and around a field of this side, with many equal scores. One number in 40 is odd.
fn boxes(seed: u64, count: usize, side: f64) -> Vec<f64> {
    let mut rng = Rng::with_seed(seed);
    let item = |_| {
        let [x, y] = [(); 2].map(|()| rng.f64() * side - 6.0);
        let plain = [
            x,
            y,
            rng.f64() * 19.0,
            rng.f64() * 13.0,
            f64::from(rng.u8(..20)) / 19.0,
        ];
        let odd = [f64::NAN, f64::INFINITY, 0.0, -3.0, 1e30];
        let numbers = plain.map(|number| *odd.get(rng.usize(..200)).unwrap_or(&number));
        numbers
            .into_iter()
            .chain([f64::from(rng.i32(-1..3)), 1.7e9 + rng.f64()])
    };
    (0..count).flat_map(item).collect()
}

fn lists_of(seed: u64, counts: &[usize]) -> Frame {
    let lists = Vec::from_iter(
        (seed..)
            .zip(counts)
            .map(|(seed, &count)| boxes(seed, count, 40.0)),
    );
    Frame::lists(&COLUMNS, &Vec::from_iter(lists.iter().map(Vec::as_slice))).unwrap()
}

const GRAPHS: &[(&str, &[&str])] = &[
    (
        r#""best": BoxNms(items: "b", overlap: 0.2), "big": Filter(items: "best", formula: "width * height > 20"),
           "drawn": Draw(input: "a", items: "big"), "small": Letterbox(input: "a", width: 16, height: 16),
           "moved": Follow(items: "big", node: "small")"#,
        &["best", "drawn", "moved"],
    ),
    (
        r#""crops": CropItems(input: "a", items: "b", size: Exact(12, 7)), "soft": Gaussian(input: "crops", size: 3),
           "all": Stats(input: "a"), "own": Stats(input: "soft"),
           "normal": Normalize(input: "soft", mean: "all.mean", std: "own.max"), "out": Planar(input: "normal")"#,
        &["out", "own", "crops", "crops.frame"],
    ),
    (
        r#""crops": CropItems(input: "a", items: "b", size: Exact(9, 8)), "first": Channel(input: "crops", index: 0),
           "spots": Points(input: "first", limit: 2), "around": Compute(items: "spots", formula: "width = 3; height = 2"),
           "inner": CropItems(input: "crops", items: "around", size: Exact(3, 3), border: Reflect),
           "all": Stats(input: "a"), "out": Threshold(input: "inner", value: "all.mean"),
           "back": Follow(items: "spots", node: "crops", inverse: true)"#,
        &["out", "inner.frame", "back"],
    ),
    (
        r#""old": Previous(input: "next", first: "b"), "aged": Compute(items: "old", formula: "x = x + 3; class = int(class + 1)"),
           "next": Filter(items: "aged", formula: "x < 30"), "before": Previous(input: "b"),
           "crops": CropItems(input: "a", items: "before", size: Exact(4, 4))"#,
        &["next", "crops"],
    ),
    (
        r#""first": Channel(input: "a", index: 0), "level": Stats(input: "first"),
           "share": Expr(inputs: {"m": "level.mean", "t": "level.max"}, formula: "m / t / 2"),
           "best": BoxNms(items: "b", overlap: "share", by_class: false, limit: 9),
           "out": Compute(items: "best", formula: "under = p - m", inputs: {"p": "first", "m": "level.mean"})"#,
        &["out"],
    ),
];

/// The lengths change from run to run, and some lists are empty.
pub fn lists_and_their_crops_agree(subject: &Subject) {
    let types = [(Element::U8, 3), (Element::F32, 1)];
    let cases = Vec::from_iter(GRAPHS.iter().flat_map(|graph| types.map(|ty| (graph, ty))));
    check_all(
        &cases,
        |number, &(&(nodes, outputs), (element, channels))| {
            let image = random_image(
                1,
                element,
                Shape::new(37, 29, channels).with_batch(3),
                false,
            );
            let workload = workload(nodes, outputs, image);
            agree_on(subject.forms(number), &workload, |pipeline| {
                let mut state = State::new();
                let run = |(seed, counts): (u64, [usize; 3])| {
                    let lists = lists_of(seed, &counts);
                    workload
                        .call(pipeline)
                        .input("b", &lists)
                        .state(&mut state)
                        .run()
                };
                (0..)
                    .zip([[5, 0, 9], [0, 0, 0], [70, 1, 300], [2, 3, 0]])
                    .map(run)
                    .collect()
            })
        },
    );
}

/// The pictures of a result, or of its items, one after another.
fn bytes_of(outputs: &Outputs, name: &str) -> Vec<u8> {
    match outputs.iter().find(|(known, _)| *known == name).unwrap().1 {
        Output::Tensor(tensor) => tensor.bytes().to_vec(),
        Output::DeviceTensor(tensor) => tensor.download().unwrap().bytes().to_vec(),
        other => panic!("{other:?}"),
    }
}

/// Crops are one batch in the order of their frames, whether those are alike or not, and on the host or not.
pub fn the_crops_of_a_batch_are_those_of_its_frames(subject: &Subject) {
    let nodes = r#""crops": CropItems(input: "a", items: "b", size: Exact(6, 5)), "out": Planar(input: "crops")"#;
    let counts = [3, 0, 7, 1];
    let lists = Vec::from_iter(
        (0..)
            .zip(counts)
            .map(|(seed, count)| Frame::list(&COLUMNS, &boxes(seed, count, 30.0)).unwrap()),
    );
    let frames: Vec<u8> = (0i32..)
        .zip(counts)
        .flat_map(|(frame, count)| frame.to_ne_bytes().repeat(count))
        .collect();
    for widths in [[20; 4], [20, 31, 8, 20]] {
        let images = widths
            .map(|width| random_image(width as u64, Element::U8, Shape::new(width, 24, 3), false));
        let workload = workload(nodes, &["out", "crops.frame"], images[0].clone());
        let reference = Form::reference().pipeline(&workload.graph);
        let alone = |(image, list)| {
            bytes_of(
                &reference
                    .call()
                    .input("a", image)
                    .input("b", list)
                    .run()
                    .unwrap(),
                "out",
            )
        };
        let expected: Vec<u8> = images.iter().zip(&lists).flat_map(alone).collect();
        let checked = in_each(subject.forms(0), &workload, |form| {
            let pipeline = form.pipeline(&workload.graph);
            let mut results = vec![
                pipeline
                    .call()
                    .input_each("a", &images)
                    .input_each("b", &lists)
                    .run()
                    .unwrap(),
            ];
            if let Ok(images) = images
                .iter()
                .map(|image| pipeline.upload(image))
                .collect::<Result<Vec<_>, _>>()
            {
                results.push(
                    pipeline
                        .call()
                        .input_each("a", &images)
                        .input_each("b", &lists)
                        .run()
                        .unwrap(),
                );
            }
            let is_right = |it: &Outputs| {
                bytes_of(it, "out") == expected && bytes_of(it, "crops.frame") == frames
            };
            results
                .iter()
                .all(is_right)
                .then_some(())
                .ok_or(format!("widths of {widths:?} give other crops"))
        });
        checked.unwrap_or_else(|report| panic!("{report}"));
    }
}

/// The boxes lie in clumps on a grid, so the best of each clump is kept, and no other.
pub fn a_hundred_thousand_boxes_are_all_seen(subject: &Subject) {
    let nodes = r#""best": BoxNms(items: "b"), "kept": Filter(items: "b", formula: "index >= 0"),
        "crops": CropItems(input: "a", items: "kept", size: Exact(2, 1), interpolation: Nearest)"#;
    let (count, clumps) = (100_000, 1000);
    let item = |n: usize| {
        [
            (n % clumps % 50 * 4) as f64,
            (n % clumps / 50 * 4) as f64,
            2.0,
            1.0,
            n as f64,
            0.0,
            0.0,
        ]
    };
    let all = Vec::from_iter((0..count).map(item));
    let image = random_image(2, Element::U8, Shape::new(200, 80, 1), false);
    let crop = |item: &[f64; 7]| &image.bytes()[item[1] as usize * 200 + item[0] as usize..][..2];
    let crops: Vec<u8> = all.iter().flat_map(crop).copied().collect();
    let (workload, list) = (
        workload(nodes, &["best", "kept", "crops"], image),
        Frame::list(&COLUMNS, all.as_flattened()).unwrap(),
    );
    let checked = in_each(subject.forms(0), &workload, |form| {
        let outputs = workload
            .call(&form.pipeline(&workload.graph))
            .input("b", &list)
            .run();
        let outputs = outputs.map_err(|error| error.to_string())?;
        let items = |name| outputs.list(name).unwrap().items();
        let rights = [
            items("best").eq(all.iter().rev().take(clumps)),
            items("kept").eq(&all),
            bytes_of(&outputs, "crops") == crops,
        ];
        (rights == [true; 3])
            .then_some(())
            .ok_or(format!("of the three outputs, these are right: {rights:?}"))
    });
    checked.unwrap_or_else(|report| panic!("{report}"));
}

pub fn a_batch_is_projected_alike(subject: &Subject) {
    let nodes = r#""max": Project(input: "a"), "min": Project(input: "a", by: Min), "mean": Project(input: "a", by: Mean),
        "sum": Project(input: "a", by: Sum), "rest": Sub(a: "a", b: "min"), "soft": Box(input: "max", size: 3), "stats": Stats(input: "sum")"#;
    let text = format!(
        r#"(inputs: {{"a": Image()}}, nodes: {{{nodes}}}, outputs: ["soft", "mean", "sum", "rest", "stats"])"#
    );
    let workloads = [
        (Element::U8, 3, 5),
        (Element::I16, 1, 300),
        (Element::F32, 2, 7),
    ]
    .map(|(element, channels, depth)| {
        let images = (element, Shape::new(35, 9, channels).with_batch(depth));
        Workload::on_random_images(
            "a stack".to_owned(),
            Graph::parse(&text).unwrap(),
            3,
            images,
            true,
        )
    });
    check_all(&workloads, |number, workload| {
        agree(subject.forms(number), workload)
    });
}

/// Planar or interleaved, in and out.
pub fn many_channels_agree(subject: &Subject) {
    let nodes = r#""big": Scale(input: "a", size: Factor(1.7)), "class": ArgMax(input: "big"), "soft": Erode(input: "a", size: 3),
        "planes": Planar(input: "soft"), "stats": Stats(input: "a"), "over": Threshold(input: "a", value: "stats.mean"),
        "best": Points(input: "a", per_channel: 1), "local": Nms(input: "a"), "peaks": Points(input: "local", limit: 20)"#;
    let outputs = ["class", "planes", "stats", "over", "best", "peaks"];
    let cases = [
        (Element::F32, 21, true),
        (Element::U8, 5, false),
        (Element::U16, 13, false),
        (Element::F16, 3, true),
    ];
    check_all(&cases, |number, &(element, channels, planar)| {
        let input = format!("Image(channels: {channels}, planar: {planar})");
        let graph = Graph::parse(&format!(
            r#"(inputs: {{"a": {input}}}, nodes: {{{nodes}}}, outputs: {outputs:?})"#
        ))
        .unwrap();
        let shape = Shape::new(33, 10, channels).with_batch(2);
        let images = (element, if planar { shape.planar() } else { shape });
        let workload = Workload::on_random_images("bands".to_owned(), graph, 4, images, true);
        agree(subject.forms(number), &workload)
    });
}
