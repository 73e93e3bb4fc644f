//! JPEG files that a GPU decodes have the pixels, or the error, that they have on the CPU.

use fastrand::Rng;
use jpeg_encoder::{ColorType, Encoder, SamplingFactor};
use pixgraph::{Error, Graph, Outputs, Pipeline, Profile};

use crate::{
    compare::same,
    subjects::{Form, Subject, first_seed},
};

pub const WHOLE: &str =
    r#"(inputs: {"a": Image()}, nodes: {"out": Not(input: "a")}, outputs: ["out"])"#;
const PART: &str = r#"(inputs: {"a": Image()}, params: {"x": 0, "y": 0, "w": 1, "h": 1},
    nodes: {"out": Crop(input: "a", x: "$x", y: "$y", width: "$w", height: "$h")}, outputs: ["out"])"#;

/// Waves and noise, in any baseline form. `noise` is the most that is added to a sample.
pub fn file(
    rng: &mut Rng,
    [width, height]: [usize; 2],
    noise: u8,
    restart_interval: u16,
) -> Vec<u8> {
    let (color, channels) = if rng.u8(..5) == 0 {
        (ColorType::Luma, 1)
    } else {
        (ColorType::Rgb, 3)
    };
    let slopes = [(); 6].map(|()| if noise == 0 { 0 } else { rng.usize(..12) });
    let sample = |n: usize| {
        let (channel, x, y) = (n % channels, n / channels % width, n / channels / width);
        ((70 * channel + slopes[channel] * x + slopes[3 + channel] * y) as u8)
            .wrapping_add(rng.u8(..=noise))
    };
    let (samples, mut bytes) = (
        Vec::from_iter((0..width * height * channels).map(sample)),
        Vec::new(),
    );
    let mut encoder = Encoder::new(&mut bytes, if noise == 255 { 100 } else { rng.u8(1..=100) });
    let samplings = [
        SamplingFactor::F_1_1,
        SamplingFactor::F_2_1,
        SamplingFactor::F_1_2,
        SamplingFactor::F_2_2,
    ];
    encoder.set_sampling_factor(samplings[rng.usize(..4)]);
    encoder.set_restart_interval(restart_interval);
    let exif = [
        b"Exif\0\0II*\0\x08\0\0\0\x01\0\x12\x01\x03\0\x01\0\0\0",
        &[rng.u8(1..=8)][..],
        &[0; 7],
    ];
    encoder.add_app_segment(1, exif.concat()).unwrap();
    encoder
        .encode(&samples, width as u16, height as u16, color)
        .unwrap();
    bytes
}

/// Most are small. Every eighth has more codes than one work item takes.
fn files(rng: &mut Rng, count: usize) -> Vec<Vec<u8>> {
    let one = |n: usize| match n % 8 {
        7 => {
            let (size, interval) = (
                [rng.usize(50..70), rng.usize(50..60)],
                [0, 0, 40][rng.usize(..3)],
            );
            file(rng, size, 255, interval)
        }
        _ => {
            let (size, noise) = (
                [(); 2].map(|()| 1 + rng.usize(..6) * rng.usize(..8)),
                [0, 3, 60][rng.usize(..3)],
            );
            let interval = [0, 0, 1, 3][rng.usize(..4)];
            file(rng, size, noise, interval)
        }
    };
    (0..count).map(one).collect()
}

/// The results of a batch, and how many files the GPU decoded. `parts` seeds a crop of each picture.
fn run(
    pipeline: &Pipeline,
    files: &[Vec<u8>],
    parts: Option<u64>,
) -> Result<(Outputs, u64), Error> {
    let open = |(n, file): (usize, &Vec<u8>)| {
        pipeline
            .open_input_bytes("a", file)
            .map_err(|error| error.of_item(n))
    };
    let (frames, mut profile) = (
        files
            .iter()
            .enumerate()
            .map(open)
            .collect::<Result<Vec<_>, _>>()?,
        Profile::new(),
    );
    let mut call = pipeline.call();
    if let Some(mut rng) = parts.map(Rng::with_seed) {
        for (start, len, is_x) in [("x", "w", true), ("y", "h", false)] {
            let span = |shape: pixgraph::Shape| {
                let side = if is_x { shape.width() } else { shape.height() } as i32;
                let start = rng.i32(0..side);
                (start, rng.i32(1..=side - start))
            };
            let (starts, lens): (Vec<_>, Vec<_>) = frames
                .iter()
                .map(|frame| frame.view().shape())
                .map(span)
                .unzip();
            call.param_each(start, starts).param_each(len, lens);
        }
    }
    let outputs = call.input_each("a", &frames).profile(&mut profile).run()?;
    let on_gpu = profile
        .rows()
        .iter()
        .find(|row| row.name == "(JPEG on the GPU)");
    Ok((outputs, on_gpu.map_or(0, |row| row.files)))
}

/// A graph on the device and on the reference.
fn pipelines(subject: &Subject, graph: &str) -> [Pipeline; 2] {
    [&subject.forms(0)[0], &Form::reference()]
        .map(|form| form.pipeline(&Graph::parse(graph).unwrap()))
}

/// How many files the GPU decoded, if the batch has results.
fn agree(pipelines: &[Pipeline; 2], files: &[Vec<u8>], parts: Option<u64>) -> Option<u64> {
    match pipelines
        .each_ref()
        .map(|pipeline| run(pipeline, files, parts))
    {
        [Ok((found, on_gpu)), Ok((expected, _))] => {
            same(&found, &expected).unwrap();
            Some(on_gpu)
        }
        both => {
            let [found, expected] = both.map(|ran| ran.err().map(|error| error.to_string()));
            assert_eq!(found, expected);
            None
        }
    }
}

pub fn jpeg_files_and_their_parts_have_the_cpus_pixels(subject: &Subject) {
    let files = files(
        &mut Rng::with_seed(first_seed()),
        subject.count(0, 24).max(8),
    );
    for (graph, parts) in [(WHOLE, None), (PART, Some(1))] {
        assert_eq!(
            agree(&pipelines(subject, graph), &files, parts),
            Some(files.len() as u64)
        );
    }
}

pub fn damaged_jpeg_files_have_the_cpus_pixels_or_error(subject: &Subject) {
    let (mut rng, pipelines) = (Rng::with_seed(first_seed()), pipelines(subject, WHOLE));
    let (sound, mut outcomes) = (file(&mut rng, [1, 1], 0, 0), Vec::new());
    for mut file in files(&mut rng, subject.count(0, 64).max(64)) {
        // Most of a small file is its headers.
        let scan = file
            .windows(2)
            .position(|pair| pair == [0xff, 0xda])
            .unwrap()
            + 10;
        let first = if rng.u8(..3) == 0 { 2 } else { scan };
        let at = rng.usize(first..file.len() - 2);
        match rng.u8(..6) {
            0 => _ = file.remove(at),
            1 => file.insert(at, rng.u8(..)),
            2 => file[at] = [0, 0xff, 0x7f][rng.usize(..3)],
            _ => file[at] ^= 1 << rng.u8(..8),
        }
        outcomes.push(agree(&pipelines, &[sound.clone(), file], None));
    }
    assert!(
        outcomes.contains(&Some(2)) && outcomes.contains(&None),
        "{outcomes:?}"
    );
}

/// Every piece of a flat picture's codes looks the same, so no guess falls into step.
pub fn long_scans_have_the_cpus_pixels(subject: &Subject) {
    let mut rng = Rng::with_seed(first_seed());
    let forms = [
        ([1500, 700], 0, 0),
        ([900, 1100], 0, 0),
        ([700, 500], 255, 0),
        ([3000, 90], 40, 1),
        ([900, 600], 40, 300),
    ];
    let files = forms.map(|(size, noise, interval)| file(&mut rng, size, noise, interval));
    let pipelines = pipelines(subject, PART);
    assert_eq!(agree(&pipelines, &files, Some(2)), Some(5));
    // Alone, only a large file is worth the GPU's while.
    assert_eq!(
        [0, 2].map(|n| agree(&pipelines, &files[n..=n], Some(3))),
        [Some(0), Some(1)]
    );
}
