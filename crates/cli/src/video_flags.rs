//! The flags that say what a stream cannot say for itself.

use clap::ValueEnum;
use pixgraph::{YuvMatrix, YuvRange};
use pixgraph_io::{Rate, RawFormat, SourceOptions};

#[derive(clap::Args, Debug)]
#[command(next_help_heading = "Video")]
pub struct VideoFlags {
    /// Read bare frames of this size and layout, as in 1920x1080:nv12
    #[arg(long, value_name = "WxH:LAYOUT")]
    raw: Option<RawFormat>,
    /// A steady rate for video output, and for frames with no times [default: the input's times, or 25]
    #[arg(long, value_name = "RATE", value_parser = rate)]
    pub fps: Option<Rate>,
    /// The matrix of YUV frames [default: the stream's own, or bt601]
    #[arg(long, value_name = "MATRIX", ignore_case = true)]
    yuv_matrix: Option<Matrix>,
    /// The range of YUV frames [default: the stream's own, or limited]
    #[arg(long, value_name = "RANGE", ignore_case = true)]
    yuv_range: Option<Range>,
}

#[derive(Clone, Copy, Debug, ValueEnum)]
enum Matrix {
    Bt601,
    Bt709,
}

#[derive(Clone, Copy, Debug, ValueEnum)]
enum Range {
    Limited,
    Full,
}

fn rate(text: &str) -> Result<Rate, &'static str> {
    Rate::parse(text).ok_or("write a rate above 0, as in 25, 12.5 or 30000/1001")
}

impl VideoFlags {
    pub fn options(&self) -> SourceOptions {
        SourceOptions {
            raw: self.raw,
            rate: self.fps,
            matrix: self.yuv_matrix.map(|matrix| match matrix {
                Matrix::Bt601 => YuvMatrix::Bt601,
                Matrix::Bt709 => YuvMatrix::Bt709,
            }),
            range: self.yuv_range.map(|range| match range {
                Range::Limited => YuvRange::Limited,
                Range::Full => YuvRange::Full,
            }),
            ..SourceOptions::default()
        }
    }
}
