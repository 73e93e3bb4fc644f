//! Each operator alone, at 1080p.

use anyhow::Result;
use pixgraph::{Pipeline, Shape, Tensor};

use crate::{
    agreement::Answers,
    bench::Bench,
    entrants::ours::PIXGRAPH,
    inputs::{GREY_1080, RGB_1080, photo, photos},
    race::Entrant,
    results::Absence,
    settings::is_of,
    workload::Workload,
};

/// What a node's `"a"`, `"b"` and `"c"` are.
#[derive(Clone, Copy)]
enum Data {
    Grey,
    Rgb,
    /// F32, from -128 to 127.
    Float,
    /// A frame, a mask of scattered points, and a mask of blobs.
    Mask,
    /// A frame of one and a half times the height, which serves as NV12.
    Yuv,
    /// A frame, and the columns and rows of a ripple.
    Maps,
}
use Data::{Float, Grey, Maps, Mask, Rgb, Yuv};

const RESIZER: &str = "fast_image_resize";
/// The filters that it has too.
const RESIZES: &[&str] = &["scale/nearest", "scale/bilinear", "antialias"];

const BOTH: &[Data] = &[Grey, Rgb];

/// A name that the peers know, a node, and what it is timed on.
#[rustfmt::skip]
const OPERATORS: &[(&str, &str, &[Data])] = &[
    ("abs-diff", r#"AbsDiff(a: "a", b: "b")"#, BOTH),
    ("add", r#"Add(a: "a", b: "b")"#, &[Grey, Rgb, Float]),
    ("sub", r#"Sub(a: "a", b: "b")"#, &[Grey]),
    ("mul", r#"Mul(a: "a", b: "b")"#, &[Grey, Float]),
    ("min", r#"Min(a: "a", b: "b")"#, &[Grey]),
    ("max", r#"Max(a: "a", b: "b")"#, &[Grey]),
    ("and", r#"And(a: "a", b: "b")"#, &[Grey]),
    ("or", r#"Or(a: "a", b: "b")"#, &[Grey]),
    ("xor", r#"Xor(a: "a", b: "b")"#, &[Grey]),
    ("not", r#"Not(input: "a")"#, BOTH),
    ("blend", r#"Blend(a: "a", b: "b", alpha: 0.25)"#, BOTH),
    ("select", r#"Select(mask: "c", a: "a", b: "b")"#, &[Mask]),
    ("threshold", r#"Threshold(input: "a", value: 100)"#, &[Grey]),
    ("convert", r#"Convert(input: "a", dtype: F32, scale: 0.00390625)"#, BOTH),
    ("normalize", r#"Normalize(input: "a", mean: [120, 110, 100], std: [58, 57, 56])"#, &[Rgb]),
    ("magnitude", r#"Magnitude(x: "a", y: "b")"#, &[Float]),
    ("phase", r#"Phase(x: "a", y: "b")"#, &[Float]),
    ("lut", r#"Lut(input: "a", table: SQUARES)"#, BOTH),
    ("gray", r#"Gray(input: "a")"#, &[Rgb]),
    ("color/to-bgr", r#"Color(input: "a", from: Rgb, to: Bgr)"#, &[Rgb]),
    ("color/to-hsv", r#"Color(input: "a", from: Rgb, to: Hsv)"#, &[Rgb]),
    ("color/to-i420", r#"Color(input: "a", from: Rgb, to: I420)"#, &[Rgb]),
    ("color/to-rgb", r#"Color(input: "a", from: Nv12, to: Rgb)"#, &[Yuv]),
    ("channel", r#"Channel(input: "a", index: 1)"#, &[Rgb]),
    ("merge", r#"Merge(inputs: ["a", "b", "c"])"#, &[Grey]),
    ("planar", r#"Planar(input: "a")"#, &[Rgb]),
    ("scale/nearest/0.4", r#"Scale(input: "a", size: Factor(0.4), interpolation: Nearest)"#, BOTH),
    ("scale/bilinear/0.5", r#"Scale(input: "a", size: Factor(0.5))"#, BOTH),
    ("scale/bilinear/0.4", r#"Scale(input: "a", size: Factor(0.4))"#, BOTH),
    ("scale/bilinear/1.5", r#"Scale(input: "a", size: Factor(1.5))"#, BOTH),
    ("scale/area/0.4", r#"Scale(input: "a", size: Factor(0.4), interpolation: Area)"#, BOTH),
    ("scale/bicubic/0.4", r#"Scale(input: "a", size: Factor(0.4), interpolation: Bicubic)"#, BOTH),
    ("antialias/bilinear/0.4", r#"Scale(input: "a", size: Factor(0.4), antialias: true)"#, BOTH),
    ("antialias/bicubic/0.125", r#"Scale(input: "a", size: Factor(0.125), interpolation: Bicubic, antialias: true)"#, BOTH),
    ("antialias/lanczos/0.4", r#"Scale(input: "a", size: Factor(0.4), interpolation: Lanczos3, antialias: true)"#, BOTH),
    ("crop", r#"Crop(input: "a", x: 321, y: 180, width: 1280, height: 720)"#, BOTH),
    ("pad", r#"Pad(input: "a", left: 16, top: 16, right: 16, bottom: 16, border: Reflect101)"#, BOTH),
    ("flip", r#"Flip(input: "a")"#, BOTH),
    ("rotate90", r#"Rotate90(input: "a")"#, BOTH),
    ("letterbox", r#"Letterbox(input: "a", width: 640, height: 640)"#, &[Rgb]),
    ("warp-affine", r#"WarpAffine(input: "a", matrix: [[0.95, 0.17, -40], [-0.17, 0.95, 190]])"#, BOTH),
    ("warp-affine/steep", r#"WarpAffine(input: "a", matrix: [[0.8, 0.6, -130], [-0.6, 0.8, 680]], border: Reflect101)"#, BOTH),
    ("warp-perspective", r#"WarpPerspective(input: "a", matrix: [[1, 0.1, -20], [0.02, 1.1, -30], [0.00002, 0.00008, 1]])"#, BOTH),
    ("remap", r#"Remap(input: "a", x: "b", y: "c")"#, &[Maps]),
    ("pyr-down", r#"PyrDown(input: "a")"#, BOTH),
    ("gaussian/3", r#"Gaussian(input: "a", size: 3)"#, &[Grey]),
    ("gaussian/5", r#"Gaussian(input: "a", size: 5)"#, &[Grey, Rgb, Float]),
    ("gaussian/19", r#"Gaussian(input: "a", size: 19, sigma: 3)"#, &[Grey, Rgb, Float]),
    ("box/3", r#"Box(input: "a", size: 3)"#, BOTH),
    ("box/15", r#"Box(input: "a", size: 15)"#, &[Grey]),
    ("median/3", r#"Median(input: "a", size: 3)"#, BOTH),
    ("median/5", r#"Median(input: "a", size: 5)"#, &[Grey]),
    ("sobel/3", r#"Sobel(input: "a")"#, &[Grey]),
    ("sobel/5", r#"Sobel(input: "a", size: 5)"#, &[Grey]),
    ("convolve", r#"Convolve(input: "a", kernel: [[0, -1, 0], [-1, 5, -1], [0, -1, 0]])"#, BOTH),
    ("erode/3", r#"Erode(input: "a", size: 3)"#, BOTH),
    ("dilate/3", r#"Dilate(input: "a", size: 3)"#, &[Grey]),
    ("dilate/15", r#"Dilate(input: "a", size: 15)"#, &[Grey]),
    ("histogram", r#"Histogram(input: "a")"#, &[Grey]),
    ("equalize", r#"Equalize(input: "a")"#, &[Grey]),
    ("otsu", r#"Otsu(input: "a")"#, &[Grey]),
    ("stats", r#"Stats(input: "a")"#, &[Grey]),
    ("integral", r#"Integral(input: "a")"#, &[Grey]),
    ("nms", r#"Nms(input: "a", ties: Keep)"#, &[Grey]),
    ("harris-response", r#"HarrisResponse(input: "a")"#, &[Grey]),
    ("harris-corners", r#"HarrisCorners(input: "a", threshold: 0.0003, min_distance: 5)"#, &[Grey]),
    ("fast-corners", r#"FastCorners(input: "a", threshold: 30)"#, &[Grey]),
    ("canny", r#"Canny(input: "a", low: 50, high: 150)"#, &[Grey]),
    ("points", r#"Points(input: "b")"#, &[Mask]),
    ("components", r#"Components(input: "c")"#, &[Mask]),
];

/// Times each operator on each kind of data.
pub fn run(bench: &Bench) -> Result<()> {
    let squares: Vec<_> = (0..256).map(|level| level * level / 255).collect();
    for (recipe, node, kinds) in OPERATORS {
        let node = node.replace("SQUARES", &format!("{squares:?}"));
        for data in *kinds {
            let name = format!("{recipe}/{}", data.name());
            bench.attempt(&name, || time(bench, &name, recipe, &node, *data))?;
        }
    }
    Ok(())
}

fn time(bench: &Bench, name: &str, recipe: &str, node: &str, data: Data) -> Result<()> {
    let count = ["\"a\"", "\"b\"", "\"c\""]
        .iter()
        .rposition(|input| node.contains(input));
    let inputs = data.frames(count.unwrap_or(0) + 1)?;
    let workload = Workload::of_nodes(&format!("\"out\": {node}"), inputs)?;
    let mut ours = bench.ready(&bench.engine, &workload)?;
    let peer = if recipe.starts_with("antialias") {
        "pillow"
    } else {
        "opencv"
    };
    let guests = bench.invite(&[peer], recipe, &workload)?.wait();
    let (mut peers, mut absent) = guests.compared_with(ours.answers());
    if bench.settings.wants_peer(RESIZER) && RESIZES.iter().any(|family| is_of(recipe, family)) {
        match resizer(
            recipe,
            &workload.inputs[0],
            ours.answers(),
            bench.machine.threads,
        ) {
            Ok(entrant) => peers.push(entrant),
            Err(absence) => absent.push(absence),
        }
    }
    let entrants = [ours.entrant(PIXGRAPH)?].into_iter().chain(peers);
    bench.race(name, entrants.collect(), absent).map(drop)
}

#[cfg(feature = "fast_image_resize")]
fn resizer<'a>(
    recipe: &str,
    source: &'a Tensor,
    ours: &Answers,
    threads: usize,
) -> Result<Entrant<'a>, Absence> {
    crate::entrants::resizer::entrant(RESIZER, recipe, source, ours, threads)
        .map_err(|error| Absence::failure(RESIZER, &error))
}

#[cfg(not(feature = "fast_image_resize"))]
fn resizer<'a>(_: &str, _: &'a Tensor, _: &Answers, _: usize) -> Result<Entrant<'a>, Absence> {
    let reason = format!("build with --features {RESIZER}");
    Err(Absence {
        name: RESIZER.to_owned(),
        reason,
        failed: false,
    })
}

impl Data {
    fn name(self) -> &'static str {
        match self {
            Grey | Maps => "grey",
            Rgb => "rgb",
            Float => "f32",
            Mask => "mask",
            Yuv => "nv12",
        }
    }

    fn frames(self, count: usize) -> Result<Vec<Tensor>> {
        let grey = |number| photo(GREY_1080, number);
        let mut frames = match self {
            Grey => photos(GREY_1080, count)?,
            Rgb => photos(RGB_1080, count)?,
            Yuv => photos(Shape::new(1920, 1620, 1), count)?,
            Float => {
                let centred = r#""out": Convert(input: "a", dtype: F32, offset: -128)"#;
                (0..count)
                    .map(|number| made(centred, grey(number)?))
                    .collect::<Result<_>>()?
            }
            Mask => {
                let sparse = r#""top": Nms(input: "a", window: 9), "out": Threshold(input: "top", value: 100)"#;
                let blobs = r#""soft": Gaussian(input: "a", size: 5), "out": Threshold(input: "soft", value: 170)"#;
                vec![grey(0)?, made(sparse, grey(0)?)?, made(blobs, grey(0)?)?]
            }
            Maps => {
                let ripple = |along: fn(f32, f32) -> f32| {
                    let places = (0..1080u16)
                        .flat_map(|y| (0..1920u16).map(move |x| along(x.into(), y.into())));
                    Tensor::from_vec(places.collect(), GREY_1080)
                };
                vec![
                    grey(0)?,
                    ripple(|x, y| x + 9.0 * (y / 70.0).sin())?,
                    ripple(|x, y| y + 9.0 * (x / 70.0).sin())?,
                ]
            }
        };
        frames.truncate(count);
        Ok(frames)
    }
}

/// The result of some nodes on a frame.
fn made(nodes: &str, frame: Tensor) -> Result<Tensor> {
    let workload = Workload::of_nodes(nodes, vec![frame])?;
    let pipeline = Pipeline::new(workload.graph.clone(), Default::default())?;
    Ok(workload.call(&pipeline).run()?.take_tensor("out")?)
}
