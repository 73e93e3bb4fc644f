//! The flags that say how video is written.

use clap::builder::{PossibleValuesParser, TypedValueParser};
use pixgraph_io::{Encoding, PixelAspect, Preset, Source, VideoOptions};

#[derive(clap::Args)]
#[command(next_help_heading = "Video output")]
pub struct EncodingFlags {
    /// h264, hevc, vp9, av1, ffv1, or another of `ffmpeg -encoders` [default: ffmpeg's for the container]
    #[arg(long, value_name = "NAME")]
    codec: Option<String>,
    /// The quality, on the codec's own scale; lower is better [default: the codec's, 23 for h264]
    #[arg(long, value_name = "N")]
    crf: Option<u8>,
    /// The speed of encoding; slower gives smaller files [default: the codec's, medium for h264]
    #[arg(long, value_name = "SPEED", ignore_case = true, value_parser = preset())]
    preset: Option<Preset>,
    /// The width of a pixel over its height, as in 16:15 [default: the input's, or 1:1]
    #[arg(long, value_name = "W:H", value_parser = pixel_aspect)]
    pixel_aspect: Option<PixelAspect>,
}

fn preset() -> impl TypedValueParser<Value = Preset> {
    PossibleValuesParser::new(Preset::NAMES)
        .try_map(|name| Preset::named(&name).ok_or("no such preset"))
}

fn pixel_aspect(text: &str) -> Result<PixelAspect, &'static str> {
    PixelAspect::parse(text).ok_or("write a ratio above 0, as in 1:1 or 16:15")
}

impl EncodingFlags {
    /// How to write a video of the frames of `lead`.
    pub fn options(&self, lead: &Source) -> VideoOptions {
        VideoOptions {
            rate: lead.rate().unwrap_or_default(),
            pixel_aspect: (self.pixel_aspect.or(lead.pixel_aspect())).unwrap_or_default(),
            encoding: Encoding {
                codec: self.codec.clone(),
                crf: self.crf,
                preset: self.preset,
            },
        }
    }
}
