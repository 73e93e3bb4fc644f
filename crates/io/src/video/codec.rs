//! The codec of a written video, and what each of ffmpeg's encoders calls quality and speed.

use std::path::Path;

use pixgraph_ir::Shape;

/// The user's choices. What is left out is left to ffmpeg.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Encoding {
    /// ffmpeg's name for a codec or an encoder.
    pub codec: Option<String>,
    /// The constant rate factor, or the quantiser of a codec that has none. Lower is better.
    pub crf: Option<u8>,
    /// How much time is spent on making the file small.
    pub preset: Option<Preset>,
}

/// One of x264's presets.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Preset(usize);

impl Preset {
    /// From the fastest to the one with the smallest files.
    pub const NAMES: [&str; 9] = [
        "ultrafast",
        "superfast",
        "veryfast",
        "faster",
        "fast",
        "medium",
        "slow",
        "slower",
        "veryslow",
    ];

    /// The preset of this name.
    pub fn named(name: &str) -> Option<Self> {
        let is_meant = |known: &&str| known.eq_ignore_ascii_case(name);
        Self::NAMES.iter().position(is_meant).map(Self)
    }
}

/// Encoders that share their options.
#[derive(Clone, Copy, PartialEq)]
enum Family {
    X26x,
    Vpx,
    Aom,
    Svt,
    Nvenc,
    /// ffmpeg's own encoders of MPEG-1 to MPEG-4 and their kin.
    Mpeg,
    Other,
}

/// The encoder of one file.
pub struct Codec<'a> {
    choices: &'a Encoding,
    container: &'a str,
    /// Where the user names no encoder, this is the one that a usual build of ffmpeg takes.
    encoder: &'a str,
    family: Family,
}

impl<'a> Codec<'a> {
    /// `container` is the extension of the file.
    pub fn new(choices: &'a Encoding, container: &'a str) -> Self {
        let encoder = match (choices.codec.as_deref(), container) {
            (_, "gif") => "gif",
            (Some("h264"), _) | (None, "mp4" | "m4v" | "mov" | "mkv") => "libx264",
            (Some("hevc" | "h265"), _) => "libx265",
            (Some("vp8"), _) => "libvpx",
            (Some("vp9"), _) | (None, "webm") => "libvpx-vp9",
            (Some("av1"), _) => "libaom-av1",
            (Some(encoder), _) => encoder,
            (None, "mpg" | "mpeg") => "mpeg1video",
            (None, "ts") => "mpeg2video",
            (None, "flv") => "flv",
            (None, "wmv") => "msmpeg4",
            (None, "ogv") => "libtheora",
            (None, _) => "mpeg4",
        };
        let family = match encoder {
            "libx264" | "libx264rgb" | "libx265" => Family::X26x,
            "libvpx" | "libvpx-vp9" => Family::Vpx,
            "libaom-av1" => Family::Aom,
            "libsvtav1" => Family::Svt,
            "mpeg1video" | "mpeg2video" | "mpeg4" | "msmpeg4" | "wmv2" | "flv" | "mjpeg" => {
                Family::Mpeg
            }
            _ if encoder.ends_with("_nvenc") => Family::Nvenc,
            _ => Family::Other,
        };
        Self {
            choices,
            container,
            encoder,
            family,
        }
    }

    /// Whether frames may come at any time, and not only at multiples of a frame's length.
    pub fn takes_any_times(&self) -> bool {
        let counts_frames = matches!(self.container, "avi" | "ogv");
        // These encoders share out their bit rate by the time base, so that must be a frame's length.
        !counts_frames && self.family != Family::Mpeg
    }

    /// Whether only the rates of film and television are allowed.
    pub fn has_fixed_rates(&self) -> bool {
        matches!(self.encoder, "mpeg1video" | "mpeg2video")
    }

    /// ffmpeg's options for frames of this shape. It warns of what will not be as the user expects.
    pub fn arguments(&self, path: &Path, shape: Shape) -> Vec<String> {
        let (encoder, shown) = (self.encoder, path.display());
        let mut options = self.colors(path, shape);
        // A setting means something only to the encoder that it was worked out for.
        if *self.choices != Encoding::default() {
            options.push(("-c:v", encoder.into()));
        }
        let settings = [
            ("quality", self.choices.crf.map(|crf| self.quality(crf))),
            (
                "speed",
                self.choices.preset.map(|preset| self.speed(preset)),
            ),
        ];
        for (setting, found) in settings {
            if found.as_ref().is_some_and(Vec::is_empty) {
                tracing::warn!(
                    "{shown}: the {setting} of {encoder} cannot be set, so it stays as it is"
                );
            }
            options.extend(found.into_iter().flatten());
        }
        if self.is_hevc() && matches!(self.container, "mp4" | "mov") {
            // Apple's players open HEVC only under this tag.
            options.push(("-tag:v", "hvc1".into()));
        }
        let pair = |(name, value): (&str, String)| [name.into(), value];
        options.into_iter().flat_map(pair).collect()
    }

    fn is_hevc(&self) -> bool {
        self.encoder == "libx265" || self.encoder.starts_with("hevc")
    }

    fn colors(&self, path: &Path, shape: Shape) -> Vec<(&'static str, String)> {
        // ffmpeg converts with this matrix; without the tag, players guess another for HD.
        let matrix = ("-colorspace", "smpte170m".into());
        let is_for_players = match (self.encoder, self.family) {
            ("libx264rgb" | "mjpeg", _) => false,
            (name, _) if name.starts_with("prores") => return vec![matrix],
            (name, Family::Other) => name.contains("264") || self.is_hevc() || name == "libtheora",
            _ => true,
        };
        // For the rest, ffmpeg takes the layout that loses least, which keeps FFV1 and PNG lossless.
        if !is_for_players {
            return Vec::new();
        }
        let (width, height) = (shape.width(), shape.height());
        let takes_odd_sides = matches!(self.family, Family::Mpeg | Family::Vpx | Family::Aom);
        let chroma = if takes_odd_sides || width % 2 == 0 && height % 2 == 0 {
            "yuv420p"
        } else {
            tracing::warn!(
                "{}: {width}x{height} has an odd side, so it is written as 4:4:4, which many players cannot show; crop or pad it to even sides for 4:2:0",
                path.display()
            );
            "yuv444p"
        };
        vec![
            ("-pix_fmt", chroma.into()),
            matrix,
            ("-color_range", "tv".into()),
        ]
    }

    fn quality(&self, crf: u8) -> Vec<(&'static str, String)> {
        let value = crf.to_string();
        match self.family {
            Family::X26x => vec![("-crf", value)],
            // ffmpeg 4.4 knows only the second, and later versions prefer the first.
            Family::Svt => vec![("-crf", value.clone()), ("-qp", value)],
            // VP8 has no mode of constant quality, only a ceiling on the bit rate, so that is set high.
            Family::Vpx if self.encoder == "libvpx" => {
                vec![("-crf", value), ("-b:v", "100M".into())]
            }
            Family::Vpx | Family::Aom => vec![("-crf", value), ("-b:v", "0".into())],
            Family::Nvenc => vec![("-cq", value), ("-b:v", "0".into())],
            Family::Mpeg => vec![("-q:v", value)],
            Family::Other => Vec::new(),
        }
    }

    /// Spreads the nine presets over the encoder's own scale.
    fn speed(&self, Preset(preset): Preset) -> Vec<(&'static str, String)> {
        let step = |scale: [u8; 9]| scale[preset].to_string();
        match self.family {
            Family::X26x => vec![("-preset", Preset::NAMES[preset].into())],
            Family::Vpx => vec![
                (
                    "-deadline",
                    if preset < 3 { "realtime" } else { "good" }.into(),
                ),
                ("-cpu-used", step([8, 7, 6, 5, 4, 3, 2, 1, 0])),
            ],
            Family::Aom => vec![("-cpu-used", step([8, 7, 6, 5, 4, 3, 2, 1, 0]))],
            Family::Svt => vec![("-preset", step([12, 11, 10, 9, 8, 7, 6, 4, 2]))],
            Family::Nvenc => vec![("-preset", format!("p{}", step([1, 1, 2, 3, 3, 4, 5, 6, 7])))],
            Family::Mpeg | Family::Other => Vec::new(),
        }
    }
}
