//! Batches of unlike items on a GPU, beside torchvision. Every run has new crops, and is timed as a user's
//! call: with all lowering and binding, and with the pictures on the device already.

use std::{
    cell::RefCell,
    io::{Write, stdout},
    iter,
    sync::Arc,
};

use anyhow::Result;
use fastrand::Rng;
use pixgraph::{Call, Graph, Options, Output, Pipeline, Profile, Shape, Tensor};

use crate::{
    agreement::{Answer, Answers},
    bench::Bench,
    entrants::{ours::PIXGRAPH, resident::Resident},
    inputs::{RGB_1080, photo},
    race::Entrant,
    workload::Workload,
};

/// The parameters of the graph: a crop's place and size.
const FIELDS: [&str; 4] = ["x", "y", "width", "height"];
type Crop = [u32; 4];
/// The crop of the last item, in the run whose result is compared with the peer's.
const CHECKED: Crop = [31, 17, 290, 260];
/// Enough runs to meet the rarer templates, so that their kernels are built before the race.
const WARMING_RUNS: usize = 20;

/// Crops of some pictures, each scaled to one size.
struct Job {
    name: &'static str,
    /// The nodes from `"crop"` to `"out"`.
    nodes: &'static str,
    /// How many pictures there are for each frame of `--batch`.
    pictures: usize,
    shape: fn(&mut Rng) -> Shape,
    crops_of_each: usize,
    /// Draws the width and the height of a crop. `peers/torchvision_peer.py` draws likewise.
    sides: fn(&mut Rng, Shape) -> [usize; 2],
}

const JOBS: &[Job] = &[
    Job {
        name: "ragged",
        nodes: r#""small": Scale(input: "crop", size: Exact(224, 224), antialias: true),
            "floats": Normalize(input: "small", scale: 0.00392156862745098,
                mean: [0.485, 0.456, 0.406], std: [0.229, 0.224, 0.225]),
            "out": Planar(input: "floats")"#,
        pictures: 8,
        shape: |rng| Shape::new(rng.usize(400..600), rng.usize(300..460), 3),
        crops_of_each: 1,
        sides: training_crop,
    },
    Job {
        name: "boxes",
        nodes: r#""small": Scale(input: "crop", size: Exact(64, 128)),
            "floats": Convert(input: "small", dtype: F32),
            "out": Planar(input: "floats")"#,
        pictures: 1,
        shape: |_| RGB_1080,
        crops_of_each: 100,
        sides: |rng, _| [rng.usize(40..400), rng.usize(40..400)],
    },
];

/// From 8% to all of the area, with sides in a ratio from 3:4 to 4:3, and cut to fit.
fn training_crop(rng: &mut Rng, picture: Shape) -> [usize; 2] {
    let area = (picture.width() * picture.height()) as f64 * (0.08 + 0.92 * rng.f64());
    let ratio = (4.0_f64 / 3.0).powf(2.0 * rng.f64() - 1.0);
    let [width, height] = [area * ratio, area / ratio].map(|square| square.sqrt() as usize);
    [width.min(picture.width()), height.min(picture.height())]
}

/// Times each job.
pub fn run(bench: &Bench) -> Result<()> {
    (JOBS.iter()).try_for_each(|job| bench.attempt(job.name, || job.race(bench)))
}

impl Job {
    fn workload(&self, batch: usize) -> Result<Workload> {
        let [x, y, width, height] = CHECKED;
        let text = format!(
            r#"Pipeline(inputs: {{"a": Image()}},
                params: {{"x": {x}, "y": {y}, "width": {width}, "height": {height}}},
                nodes: {{"crop": Crop(input: "a", x: "$x", y: "$y", width: "$width", height: "$height"), {}}},
                outputs: ["out"])"#,
            self.nodes
        );
        let mut rng = Rng::with_seed(0);
        let pictures = (0..self.pictures * batch).map(|n| photo((self.shape)(&mut rng), n % 8));
        Ok(Workload::new(
            Graph::parse(&text)?,
            pictures.collect::<Result<_>>()?,
        ))
    }

    /// The picture of each item.
    fn items<'a>(&self, pictures: &'a [Tensor]) -> impl Iterator<Item = &'a Tensor> {
        (pictures.iter()).flat_map(|picture| iter::repeat_n(picture, self.crops_of_each))
    }

    /// A new crop for each item.
    fn draw(&self, pictures: &[Tensor], rng: &mut Rng) -> Vec<Crop> {
        let crops = self.items(pictures).map(Tensor::shape).map(|shape| {
            let [width, height] = (self.sides)(rng, shape);
            let (x, y) = (
                rng.usize(..=shape.width() - width),
                rng.usize(..=shape.height() - height),
            );
            [x, y, width, height].map(|number| number as u32)
        });
        crops.collect()
    }

    fn call<'a>(&self, pipeline: &'a Pipeline, pictures: &'a [Tensor], crops: &[Crop]) -> Call<'a> {
        let mut call = pipeline.call();
        call.input_each("a", self.items(pictures));
        for (field, name) in FIELDS.into_iter().enumerate() {
            call.param_each(name, crops.iter().map(|crop| crop[field]));
        }
        call
    }

    fn race(&self, bench: &Bench) -> Result<()> {
        let (workload, mut rng) = (self.workload(bench.machine.batch)?, Rng::with_seed(1));
        let invitations = bench.invite(&["torchvision"], self.name, &workload)?;
        let (engine, pictures) = (&bench.engine, &workload.inputs[..]);
        let options = Options::new()
            .device(engine.device)
            .threads(bench.machine.threads);
        let on = |backend| Pipeline::with_backend(workload.graph.clone(), options.clone(), backend);
        let from_host = on(engine.backend.clone());
        let resident = on(Arc::new(Resident::new(engine.backend.clone(), pictures)?));

        let mut crops = self.draw(pictures, &mut rng);
        crops.pop();
        crops.push(CHECKED);
        let (name, output) = (self
            .call(&from_host, pictures, &crops)
            .run()?
            .into_iter()
            .next())
        .expect("the graph has an output");
        let answers = Answers::from([(name, Answer::of_last_picture(&output)?)]);
        let Output::Tensor(out) = output else {
            unreachable!("all items have one size")
        };
        let state = RefCell::new((out, rng));
        let run = |pipeline: &Pipeline, profile: Option<&mut Profile>| {
            let (out, rng) = &mut *state.borrow_mut();
            let mut call = self.call(pipeline, pictures, &self.draw(pictures, rng));
            if let Some(profile) = profile {
                call.profile(profile);
            }
            call.output_into("out", out.view_mut()).run()?;
            Ok(())
        };
        (0..WARMING_RUNS).try_for_each(|_| run(&resident, None))?;
        let (peers, absent) = invitations.wait().compared_with(&answers);
        if bench.settings.profile {
            let mut profile = Profile::new();
            run(&resident, Some(&mut profile))?;
            writeln!(stdout(), "{profile}")?;
        }
        let ours = [
            Entrant::new(PIXGRAPH, || run(&resident, None)),
            Entrant::new("with transfers", || run(&from_host, None)),
        ];
        bench
            .race(self.name, ours.into_iter().chain(peers).collect(), absent)
            .map(drop)
    }
}
