//! The shipped graphs, and Harris's corners against the Khronos goldens.

use std::{collections::HashSet, fs, path::Path};

use pixgraph::{
    Device, Element, Graph, Input, Options, Output, Pipeline, Shape, Tensor, ops, read_image,
};
use pixgraph_scheduler::Home;
use pixgraph_tests::Workload;

use crate::{
    compare::{agree, in_each},
    fusion::plan_on_cpu,
    subjects::{Subject, check_all},
};

macro_rules! job {
    ($name:literal) => {
        Graph::parse(include_str!(concat!("../../graphs/", $name, ".ron"))).unwrap()
    };
}

pub fn jobs_agree_and_find_nothing_in_a_blank(subject: &Subject) {
    // The last says whether its lists hold what it found in the picture.
    let jobs = [
        (job!("motion-boxes"), Element::U8, 3, true),
        (job!("slam-features"), Element::U8, 1, true),
        (job!("detector-input"), Element::U8, 3, false),
        (job!("imagenet"), Element::U8, 3, false),
        (job!("clip"), Element::U8, 3, false),
        (job!("spots"), Element::U16, 1, true),
        (job!("corners"), Element::U8, 1, true),
        (job!("edges"), Element::U8, 1, false),
    ];
    check_all(
        &jobs,
        |number, &(ref graph, element, channels, searches)| {
            let (forms, shape) = (subject.forms(number), Shape::new(157, 94, channels));
            let workload = Workload::on_random_images(
                "a job".to_owned(),
                graph.clone(),
                4,
                (element, shape),
                false,
            );
            agree(forms, &workload)?;
            if !searches {
                return Ok(());
            }
            let inputs = vec![Tensor::zeros(element, shape).unwrap(); workload.inputs.len()];
            let blank = Workload { inputs, ..workload };
            in_each(forms, &blank, |form| {
                let outputs = blank
                    .call(&form.pipeline(graph))
                    .run()
                    .map_err(|error| error.to_string())?;
                match outputs.iter().next() {
                    Some((_, Output::List(list)))
                        if (list.batch(), list.items().len()) == (1, 0) =>
                    {
                        Ok(())
                    }
                    other => Err(format!("a blank gives {other:?}")),
                }
            })
        },
    );
}

#[test]
fn a_pyramid_reuses_its_memory() {
    let plan = plan_on_cpu(&job!("slam-features"), Shape::new(1920, 1080, 1));
    // The levels after the first are 2.1 frames, and the scores of all 3.1.
    assert!(plan.scratch_bytes_unshared() > 5 * 1920 * 1080);
    assert!(plan.scratch_bytes() < 3 * 1920 * 1080, "{plan}");
}

#[test]
fn imagenet_reads_only_what_its_crop_needs() {
    let plan = plan_on_cpu(&job!("imagenet"), Shape::new(1600, 1200, 3));
    let mut inputs = plan
        .program()
        .planes
        .ids()
        .filter(|&plane| matches!(plan.home(plane), Home::Input { .. }));
    let read = plan.needed(inputs.next().unwrap());
    // 224 of 256 are 1050 of 1200, and the filter reaches a few pixels further.
    assert!(
        [read.x, read.y]
            .iter()
            .all(|span| (1050..1062).contains(&span.len())),
        "{read}"
    );
}

#[test]
fn harris_corners_are_the_khronos_goldens_at_the_same_pixel() {
    let data = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../shared/data/openvx-cts");
    let Ok(files) = fs::read_dir(data.join("harris")) else {
        return pixgraph_tests::skip(format_args!("there is no {}", data.display()));
    };
    let images =
        ["fsc", "msc"].map(|name| read_image(data.join(format!("hc_{name}.png"))).unwrap());
    let mut graph = Graph::new();
    let corners = ops::HarrisCorners::new("image")
        .block("$block")
        .gradient("$gradient")
        .k("$k");
    graph.input("image", Input::image()).output("corners");
    graph.node(
        "corners",
        corners.threshold("$threshold").min_distance("$distance"),
    );
    let names = ["distance", "k", "gradient", "block", "threshold"];
    names.iter().for_each(|&name| _ = graph.param(name, 3));
    let pipeline = Pipeline::new(graph, Options::new().device(Device::Cpu)).unwrap();

    let (mut goldens, mut points, mut missed, mut extra) = (0, 0, 0, 0);
    for path in files.map(|file| file.unwrap().path()) {
        let stem: Vec<&str> = path
            .file_stem()
            .unwrap()
            .to_str()
            .unwrap()
            .split('_')
            .collect();
        let [distance, k, gradient, block] =
            std::array::from_fn(|n| stem[stem.len() - 4 + n].parse::<f64>().unwrap());
        let text = fs::read_to_string(&path).unwrap();
        let numbers: Vec<f64> = text
            .split_whitespace()
            .skip(1)
            .map(|n| n.parse().unwrap())
            .collect();
        // The weakest strength in our units, less a margin for its six digits.
        let threshold = numbers[numbers.len() - 1]
            / ((gradient - 1.0).exp2() * block * 255.0).powi(4)
            * (1.0 - 1e-4);
        let mut call = pipeline.call();
        call.input("image", &images[usize::from(stem.contains(&"msc"))]);
        names
            .iter()
            .zip([distance, k, gradient, block, threshold])
            .for_each(|(name, value)| _ = call.param(name, value));
        let outputs = call.run().unwrap();

        let pixel = |point: &[f64]| (point[0] as u32, point[1] as u32);
        let golden: HashSet<_> = numbers.chunks(3).map(pixel).collect();
        let found: HashSet<_> = outputs
            .list("corners")
            .unwrap()
            .items()
            .map(pixel)
            .collect();
        let wrong = [
            golden.difference(&found).count(),
            found.difference(&golden).count(),
        ];
        assert!(
            wrong.iter().all(|&count| 100 * count <= golden.len()),
            "{}: {wrong:?} missed and extra",
            path.display()
        );
        (goldens, points, missed, extra) = (
            goldens + 1,
            points + golden.len(),
            missed + wrong[0],
            extra + wrong[1],
        );
    }
    assert_eq!((goldens, points), (144, 92_770));
    println!("{missed} missed and {extra} extra, of {points}");
}
