//! What must be true of a frame's samples, for it to become what its input declares.
//!
//! The conversion itself is part of the fused run, which sees only types and sizes. These checks see the values.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use pixgraph_ir::{MAX_INTERLEAVED, Range, Scalar};

use crate::{
    ColorMode, Element, Error, FrameView, Input, View, device_tensor::to_host, frame::Kind,
};

/// A first look at a picture takes about this many of its rows and of its columns.
const GLANCE: usize = 48;

/// One input of a pipeline.
pub(crate) struct Admission {
    name: String,
    pub input: Input,
    /// A folder or a video would give the same warning for each frame.
    has_warned: AtomicBool,
}

impl Admission {
    pub fn new(name: &str, input: Input) -> Self {
        Self {
            name: name.to_owned(),
            input,
            has_warned: AtomicBool::new(false),
        }
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    /// Refuses samples that the declaration would misread, and warns once of any that it would wipe out.
    pub fn check(&self, frame: &FrameView<'_>) -> Result<(), Error> {
        let (samples, color) = (frame.first(), self.input.declared_color());
        let refusal = match (frame.kind(), color) {
            // Lowering says what is wrong with a list for an image, or the reverse.
            (Kind::List(_), _) => return Ok(()),
            (Kind::Picture, _) if samples.shape().channels() > MAX_INTERLEAVED => Some(format!(
                "a picture has at most 4 channels, but this has {}; if its channels come first, move them last",
                samples.shape().channels()
            )),
            (Kind::Array, _) if self.input.declared_bits().is_none() => return Ok(()),
            (Kind::Bands, Some(color)) => Some(format!(
                "its {} channels are bands, and cannot become {color:?}; leave out `color`, and pick \
                 one with a `Channel` node",
                samples.shape().channels()
            )),
            (Kind::PaletteColors, Some(ColorMode::Labels)) => Some(
                "ffmpeg gives only the colours of its palette, and not the indices; save it as PNG, \
                 TIFF or BMP"
                    .to_owned(),
            ),
            (Kind::Array | Kind::Yuv(_), Some(ColorMode::Labels)) => None,
            (_, Some(ColorMode::Labels)) if samples.device().is_some() => {
                why_not_labels(to_host(samples)?.view(), self.input.declared_dtype())
            }
            (_, Some(ColorMode::Labels)) => why_not_labels(samples, self.input.declared_dtype()),
            // A warning is not worth a wait for the GPU.
            _ if samples.device().is_some() => None,
            _ => {
                self.warn_of_loss(frame);
                None
            }
        };
        refusal.map_or(Ok(()), |cause| Err(self.refuse(cause)))
    }

    pub fn refuse(&self, cause: String) -> Error {
        let name = self.name.clone();
        Error::InputSamples { name, cause }
    }

    fn warn_of_loss(&self, frame: &FrameView<'_>) {
        let samples = frame.first();
        let (from, to) = (samples.element(), self.input.declared_dtype());
        let can_lose =
            self.input.declared_bits().is_some() || to.is_some_and(|to| !holds(to, from));
        if !can_lose || self.has_warned.load(Relaxed) {
            return;
        }
        let channels = match (frame.kind(), samples.shape().channels()) {
            (Kind::Bands | Kind::Array, all) => all,
            // An opaque alpha says nothing of the colours.
            (_, ..3) => 1,
            _ => 3,
        };
        // Most pictures are cleared by a glance, which costs far less than their run.
        let loss = |lines| loss(self.input, from, Extremes::of(samples, channels, lines));
        if let Some(loss) = loss(GLANCE).and_then(|_| loss(usize::MAX))
            && !self.has_warned.swap(true, Relaxed)
        {
            tracing::warn!("the input `{}` {loss}", self.name);
        }
    }
}

/// Whether a conversion between these types keeps every value, or about its size.
fn holds(to: Element, from: Element) -> bool {
    to.is_float() || (!from.is_float() && Range::of(from).fits(to))
}

/// What a picture of these extremes loses in its conversion, and the cure.
fn loss(input: Input, from: Element, Extremes { min, max }: Extremes) -> Option<String> {
    if let Some(bits) = input.declared_bits() {
        return (max >= 2f64.powi(bits as i32)).then(|| {
            format!("has values up to {max}, which `bits: {bits}` cannot hold, so they are clipped")
        });
    }
    let to = input.declared_dtype()?;
    let range = Range::of(to);
    if (from, to) == (Element::U16, Element::U8) {
        // Cameras have 10, 12 or 14 bits.
        let bits = [8, 10, 12, 14]
            .into_iter()
            .find(|&bits| max < f64::from(1 << bits));
        return bits.filter(|_| max > 0.0).map(|bits| {
            format!(
                "has 16 bits but no value above {max}, so as U8 it is nearly black; if it uses only \
                 {bits} bits, declare `bits: {bits}`, and if it holds classes, `color: Labels`"
            )
        });
    }
    // Sharpening or resampling takes such floats a little past 1.
    if from.is_float() && max > 0.0 && max < 2.0 {
        return Some(format!(
            "has floats of about 0 to 1, which as {to} are nearly black; declare `bits: 1` to scale them \
             to the whole range, or `dtype: F32` to keep them"
        ));
    }
    (min.round() < range.min as f64 || max.round() > range.max as f64).then(|| {
        format!(
            "has values from {min} to {max}, which {to} cannot hold, so they are clipped; declare \
             `bits` to scale them, or a `dtype` that holds them"
        )
    })
}

fn why_not_labels(samples: View<'_>, dtype: Option<Element>) -> Option<String> {
    let (element, shape) = (samples.element(), samples.shape());
    let narrower =
        dtype.filter(|&dtype| dtype != element && (dtype.is_float() || !holds(dtype, element)));
    // WebP has no grey, and many programs save a mask as RGB.
    let is_rgb = shape.channels() > 2;
    if !is_rgb && narrower.is_none() {
        return None;
    }
    pixels(samples, usize::MAX).find_map(|[picture, y, x]| {
        let sample = |channel| sample(samples, [picture, y, x, channel]);
        let label = sample(0);
        if is_rgb && [sample(1), sample(2)] != [label; 2] {
            return Some(format!(
                "it has a colour at ({x}, {y}), but `color: Labels` takes a palette's indices or grey \
                 samples"
            ));
        }
        let dtype = narrower?;
        // Bytes of the type, since a float is rounded only when it is stored.
        let mut kept = [0; 8];
        Scalar::nearest(label.to_f64(), dtype).store(dtype, &mut kept[..dtype.size()]);
        (Scalar::load(dtype, &kept[..dtype.size()]).to_f64() != label.to_f64()).then(|| {
            format!("it has the label {label} at ({x}, {y}), which {dtype} cannot hold; change `dtype`")
        })
    })
}

/// The least and the greatest sample that is a number.
#[derive(Clone, Copy)]
struct Extremes {
    min: f64,
    max: f64,
}

impl Extremes {
    /// Among the first `channels`, on about `lines` rows and columns that are evenly spaced.
    fn of(samples: View<'_>, channels: usize, lines: usize) -> Self {
        let (mut min, mut max) = (f64::INFINITY, f64::NEG_INFINITY);
        for [picture, y, x] in pixels(samples, lines) {
            for channel in 0..channels {
                let value = sample(samples, [picture, y, x, channel]).to_f64();
                (min, max) = (min.min(value), max.max(value));
            }
        }
        Self { min, max }
    }
}

/// The picture, row and column of each pixel, on about `lines` of each of those axes.
fn pixels(samples: View<'_>, lines: usize) -> impl Iterator<Item = [usize; 3]> {
    let shape = samples.shape();
    let along = move |len: usize| (0..len).step_by((len / lines).max(1));
    let rows = along(shape.batch()).flat_map(move |n| along(shape.height()).map(move |y| (n, y)));
    rows.flat_map(move |(n, y)| along(shape.width()).map(move |x| [n, y, x]))
}

fn sample(samples: View<'_>, at: [usize; 4]) -> Scalar {
    let element = samples.element();
    Scalar::load(
        element,
        &samples.bytes()[samples.offset(at)..][..element.size()],
    )
}
