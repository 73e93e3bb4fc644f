//! The byte orders of cameras, which are rearranged as they are read.

use std::io::{self, Read};

use pixgraph_ir::Tensor;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Packing {
    /// Blue comes first, and red third.
    Bgr,
    /// Four bytes for two pixels: Y, U, Y, V.
    Yuyv,
    /// Four bytes for two pixels: U, Y, V, Y.
    Uyvy,
}

impl Packing {
    /// ffmpeg's name for each, and for the layout that it becomes.
    pub const NAMED: &[(&str, Self, &str)] = &[
        ("bgr24", Self::Bgr, "rgb24"),
        ("bgra", Self::Bgr, "rgba"),
        ("yuyv422", Self::Yuyv, "yuv422p"),
        ("uyvy422", Self::Uyvy, "yuv422p"),
    ];

    /// The bytes of a row that belong to no pixel: an odd width leaves half a pair.
    pub fn row_padding(self, width: usize) -> usize {
        match self {
            Self::Bgr => 0,
            Self::Yuyv | Self::Uyvy => width % 2,
        }
    }

    /// Reads one frame into the planes of the layout that it becomes.
    pub fn read(self, bytes: &mut dyn Read, planes: &mut [Tensor]) -> io::Result<()> {
        match self {
            Self::Bgr => {
                let (channels, samples) = (planes[0].shape().channels(), planes[0].bytes_mut());
                bytes.read_exact(samples)?;
                (samples.chunks_exact_mut(channels)).for_each(|pixel| pixel.swap(0, 2));
                Ok(())
            }
            Self::Yuyv => read_pairs(bytes, planes, |pair| pair),
            Self::Uyvy => read_pairs(bytes, planes, |[u, left, v, right]| [left, u, right, v]),
        }
    }
}

/// Splits packed 4:2:2 into its three planes. `to_yuyv` puts the bytes of a pair in that order.
fn read_pairs(
    bytes: &mut dyn Read,
    planes: &mut [Tensor],
    to_yuyv: impl Fn([u8; 4]) -> [u8; 4],
) -> io::Result<()> {
    let [y, u, v] = planes else {
        unreachable!("4:2:2 has three planes")
    };
    let (width, pairs) = (y.shape().width(), u.shape().width());
    let (mut packed, mut luma) = (vec![[0; 4]; pairs], vec![[0; 2]; pairs]);
    let chroma = (u.bytes_mut().chunks_exact_mut(pairs)).zip(v.bytes_mut().chunks_exact_mut(pairs));
    for (y, (u, v)) in y.bytes_mut().chunks_exact_mut(width).zip(chroma) {
        bytes.read_exact(packed.as_flattened_mut())?;
        for ((&pair, [left, right]), (u, v)) in
            (packed.iter().zip(&mut luma)).zip(u.iter_mut().zip(v))
        {
            [*left, *u, *right, *v] = to_yuyv(pair);
        }
        y.copy_from_slice(&luma.as_flattened()[..width]);
    }
    Ok(())
}
