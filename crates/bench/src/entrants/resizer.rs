//! The `fast_image_resize` crate, on its own pool of threads.

use anyhow::{Result, bail};
use fast_image_resize::{
    FilterType, PixelTrait, ResizeAlg, ResizeOptions, Resizer,
    images::{TypedImage, TypedImageRef},
    pixels::{U8, U8x3},
};
use pixgraph::{Element, Shape, Tensor};
use rayon::ThreadPoolBuilder;

use crate::{
    agreement::{Agreement, Answer, Answers, Leeway},
    race::{self, Entrant},
};

/// It has weights of its own precision, and an order of passes that clips overshoots elsewhere.
const LEEWAY: Leeway = Leeway {
    levels: 2.0,
    outliers: 0.001,
};

/// A U8 resize to the size of our result, `"out"`.
pub fn entrant<'a>(
    name: &str,
    recipe: &str,
    source: &'a Tensor,
    ours: &Answers,
    threads: usize,
) -> Result<Entrant<'a>> {
    let Some(Answer::Image(expected)) = ours.get("out") else {
        bail!("there is no image to match")
    };
    let resize = match source.shape().channels() {
        1 => resize::<U8>,
        3 => resize::<U8x3>,
        channels => bail!("{channels} channels are not timed"),
    };
    let options = ResizeOptions::new().resize_alg(algorithm(recipe)?);
    let mut out = pixgraph_cpu::image_zeros(Element::U8, expected.shape())?;
    let mut resizer = Resizer::new();
    let pool = ThreadPoolBuilder::new().num_threads(threads).build()?;
    pool.install(|| resize(&mut resizer, source, &mut out, &options))?;
    let theirs = Answers::from([("out".to_owned(), Answer::Image(out.view().to_tensor()?))]);
    let turn = move |runs| {
        pool.install(|| race::time(runs, || resize(&mut resizer, source, &mut out, &options)))
    };
    Ok(Entrant::self_timed(name, turn)
        .form("fast_image_resize 6.2.0")
        .agreement(Agreement::between(ours, &theirs, LEEWAY)))
}

fn algorithm(recipe: &str) -> Result<ResizeAlg> {
    Ok(match recipe.rsplit_once('/').unwrap_or_default().0 {
        "scale/nearest" => ResizeAlg::Nearest,
        "scale/bilinear" => ResizeAlg::Interpolation(FilterType::Bilinear),
        "antialias/bilinear" => ResizeAlg::Convolution(FilterType::Bilinear),
        "antialias/bicubic" => ResizeAlg::Convolution(FilterType::CatmullRom),
        "antialias/lanczos" => ResizeAlg::Convolution(FilterType::Lanczos3),
        _ => bail!("it has no filter for `{recipe}`"),
    })
}

fn resize<P: PixelTrait>(
    resizer: &mut Resizer,
    source: &Tensor,
    out: &mut Tensor,
    options: &ResizeOptions,
) -> Result<()> {
    let size = |shape: Shape| (shape.width() as u32, shape.height() as u32);
    let (from, to) = (size(source.shape()), size(out.shape()));
    let source = TypedImageRef::<P>::from_buffer(from.0, from.1, source.bytes())?;
    let mut out = TypedImage::<P>::from_buffer(to.0, to.1, out.bytes_mut())?;
    Ok(resizer.resize_typed(&source, &mut out, options)?)
}
