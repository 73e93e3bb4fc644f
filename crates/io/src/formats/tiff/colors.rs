//! From the samples that a TIFF page stores to grey, RGB or bands.

use oxiarc_tiff::{ExtraSamples, ImageInfo, PhotometricInterpretation as Photometric};
use pixgraph_ir::{Element, Range, Scalar, Shape, Tensor};

use super::NAME;
use crate::formats::{palette, remapped, stretch, stretched};
use crate::{Image, Kind, Problem, Reader, Reading};

/// What the samples of a page stand for.
#[derive(Clone, Copy, PartialEq)]
enum Model {
    /// Grey or RGB.
    Plain,
    WhiteIsZero,
    Palette,
    Cmyk,
    YCbCr,
    Bands,
}

/// How to read the samples of a page.
pub struct Colors {
    model: Model,
    /// Whether the last channel is alpha that the others were multiplied by.
    is_premultiplied: bool,
    /// Whether a palette or an inversion only says how to show measurements, as in a microscope's file.
    is_for_display: bool,
}

impl Colors {
    /// Refuses what cannot be read, before any sample is.
    pub fn of(page: &ImageInfo, is_for_display: bool) -> Result<Self, Problem> {
        let (channels, extra) = (page.samples_per_pixel, page.extra_samples.last());
        let is_premultiplied = extra == Some(&ExtraSamples::AssociatedAlpha);
        let has_alpha = is_premultiplied || extra == Some(&ExtraSamples::UnassociatedAlpha);
        let refuse = |feature| Err(Problem::unsupported(NAME, feature));
        let model = match (page.photometric, channels) {
            (Photometric::Separated, 4) => Model::Cmyk,
            (_, 1025..) => return refuse(format!("{channels} channels")),
            (Photometric::BlackIsZero, 1) | (Photometric::Rgb, 1 | 3 | 4) => Model::Plain,
            (Photometric::BlackIsZero, 2) if has_alpha => Model::Plain,
            (Photometric::WhiteIsZero, 1) => Model::WhiteIsZero,
            (Photometric::BlackIsZero | Photometric::Rgb, _) => Model::Bands,
            (Photometric::WhiteIsZero, _) if !has_alpha => Model::Bands,
            (Photometric::Palette, 1) => Model::Palette,
            (Photometric::YCbCr, 3) => Model::YCbCr,
            (other, 1) => return refuse(format!("{other} colours")),
            (other, _) => return refuse(format!("{other} colours in {channels} channels")),
        };
        Ok(Self {
            model,
            is_premultiplied: is_premultiplied && model == Model::Plain && channels % 2 == 0,
            is_for_display,
        })
    }

    /// Takes the channels for bands, whatever the tags call them.
    pub fn into_bands(self) -> Self {
        let model = Model::Bands;
        Self { model, ..self }
    }

    pub fn is_cmyk(&self) -> bool {
        self.model == Model::Cmyk
    }

    pub fn resolve(
        &self,
        mut stored: Tensor,
        page: &ImageInfo,
        reader: &Reader,
    ) -> Result<Image, Problem> {
        let (element, bits) = (stored.element(), page.bits_per_sample[0]);
        let refuse = |name| {
            let feature = format!("{name} in {element} samples of {bits} bits");
            Err(Problem::unsupported(NAME, feature))
        };
        if self.is_premultiplied {
            divide_by_alpha(&mut stored, bits);
        }
        let is_short = matches!(element, Element::U8 | Element::U16);
        match self.model {
            Model::Bands => Ok(Image::new(Kind::Bands, stored)),
            Model::WhiteIsZero if !self.is_for_display && !element.is_signed() => {
                inverted(stored, bits, reader)
            }
            Model::Plain | Model::WhiteIsZero if bits < 8 => {
                stretched(stored, (1 << bits) - 1, reader)
            }
            Model::Plain | Model::WhiteIsZero => Ok(Image::picture(stored)),
            Model::Palette if !is_short => refuse("a palette"),
            Model::Palette => {
                let image = palette::look_up(stored, &entries(page)?, 3, reader)?;
                Ok(match (image.other, self.is_for_display) {
                    (Some((_, data)), true) => {
                        Image::picture(data).with(Reading::Display, image.tensor)
                    }
                    (other, _) => Image { other, ..image },
                })
            }
            Model::Cmyk if (element, bits) == (Element::U8, 8) => to_rgb(&stored, reader, |inks| {
                [0, 1, 2].map(|ink| stretch((!inks[ink]).into(), 255, (!inks[3]).into()) as u8)
            }),
            Model::Cmyk => refuse("CMYK"),
            Model::YCbCr if (element, bits) == (Element::U8, 8) => {
                to_rgb(&stored, reader, from_ycbcr(page))
            }
            Model::YCbCr => refuse("YCbCr"),
        }
    }
}

/// The picture of unsigned samples in which 0 is white.
fn inverted(mut stored: Tensor, bits: u16, reader: &Reader) -> Result<Image, Problem> {
    if bits > 16 {
        (stored.bytes_mut().iter_mut()).for_each(|byte| *byte = !*byte);
        return Ok(Image::picture(stored));
    }
    let black = (1 << bits) - 1;
    let level = |value| stretch(black - value, black, black.max(255)) as u16;
    let levels: Vec<_> = (0..=black).map(level).collect();
    remapped(stored, &levels, Reading::Indices, reader)
}

fn entries(page: &ImageInfo) -> Result<Vec<[u8; 4]>, Problem> {
    let table = page.color_map.as_deref().unwrap_or_default();
    // All the reds come first, then the greens, then the blues.
    let count = table.len() / 3;
    if count < 1 << page.bits_per_sample[0].min(8) {
        return Err(Problem::damaged(NAME, "its palette has the wrong length"));
    }
    // Its values have 16 bits, but as in libtiff, a table that never passes 255 was written with 8.
    let has_16_bits = table.iter().any(|&value| value > 255);
    let level = |at: usize| (table[at] >> (8 * u8::from(has_16_bits))) as u8;
    let entry = |n| [level(n), level(count + n), level(2 * count + n), 255];
    Ok((0..count).map(entry).collect())
}

fn to_rgb(
    stored: &Tensor,
    reader: &Reader,
    color: impl Fn(&[u8]) -> [u8; 3],
) -> Result<Image, Problem> {
    let shape = stored.shape();
    let mut rgb = reader.room(Element::U8, Shape::new(shape.width(), shape.height(), 3))?;
    let pixels = stored.bytes().chunks_exact(shape.channels());
    (pixels.zip(rgb.bytes_mut().as_chunks_mut().0)).for_each(|(from, to)| *to = color(from));
    Ok(Image::picture(rgb))
}

/// The conversion of sections 20 and 21 of TIFF 6, with the page's own weights and ranges.
fn from_ycbcr(page: &ImageInfo) -> impl Fn(&[u8]) -> [u8; 3] {
    let [red, green, blue] = page.ycbcr_coefficients.map(|weight| weight as f32);
    let stated = page
        .reference_black_white
        .map(|levels| levels.map(|level| level.as_f64()));
    let level = |at: usize| {
        let full_range = [0.0, 255.0, 128.0, 255.0, 128.0, 255.0];
        stated
            .and_then(|levels| levels[at])
            .unwrap_or(full_range[at]) as f32
    };
    let zero = [0, 2, 4].map(level);
    let gain =
        [(0, 255.0), (2, 127.0), (4, 127.0)].map(|(at, to)| to / (level(at + 1) - level(at)));
    move |pixel| {
        let [y, cb, cr] = [0, 1, 2].map(|at| (f32::from(pixel[at]) - zero[at]) * gain[at]);
        let (r, b) = ((2.0 - 2.0 * red) * cr, (2.0 - 2.0 * blue) * cb);
        [r, -(red * r + blue * b) / green, b].map(|tint| (y + tint + 0.5) as u8)
    }
}

/// Makes the last channel a plain alpha. Integers are rounded down, as in Pillow.
fn divide_by_alpha(tensor: &mut Tensor, bits: u16) {
    let (element, channels) = (tensor.element(), tensor.shape().channels());
    let size = element.size();
    let opaque = match element.is_float() {
        true => 1.0,
        false => Range::of(element).max.min((1 << bits) - 1) as f64,
    };
    for pixel in tensor.bytes_mut().chunks_exact_mut(channels * size) {
        let (colors, alpha) = pixel.split_at_mut((channels - 1) * size);
        let alpha = Scalar::load(element, alpha).to_f64();
        if alpha == opaque {
            continue;
        }
        for sample in colors.chunks_exact_mut(size) {
            let plain = match Scalar::load(element, sample).to_f64() * opaque / alpha {
                _ if alpha == 0.0 => 0.0,
                plain if element.is_float() => plain,
                plain => plain.floor().min(opaque),
            };
            Scalar::nearest(plain, element).store(element, sample);
        }
    }
}
