//! NV12 and I420 frames as decoders pack them: one U8 plane, with the rows of chroma below the luma.

use pixgraph_ir::{
    Axis, Border, Chroma, Element, Extent, Index, Map, PlaneId, Table, YuvFormat, YuvMatrix,
    YuvRange,
};

use super::shift::{shifted, stacked};
use crate::{
    Problem,
    emit::{Context, Image},
};

/// The planes Y, U and V of a packed frame, with the extent of Y.
pub(crate) fn unpack(cx: &mut Context, packed: &Image, chroma: Chroma) -> Result<Image, Problem> {
    let [plane] = packed.planes[..] else {
        return Err(Problem::wrong_channels(format_args!(
            "a packed {chroma:?} frame has 1 channel, but the input has {}; pictures and video are RGB already",
            packed.planes.len()
        )));
    };
    let Extent {
        width,
        height: rows,
    } = packed.extent;
    if width % 2 == 1 || rows % 3 == 1 {
        return Err(Problem::wrong_size(format_args!(
            "the input is {}, but a packed frame has an even width, and half as many rows of chroma \
             below those of luma; give a frame of odd width its `chroma` apart",
            packed.extent
        )));
    }
    let extent = Extent::new(width, rows * 2 / 3);
    let half = Extent::new(width / 2, rows - extent.height);
    let luma = cx.stage(extent, |e| e.read(plane));
    let [u, v] = [0, 1].map(|n| match chroma {
        Chroma::Nv12 => {
            let below = shifted(cx, extent.height as i64, false);
            cx.stage(half, |e| {
                e.read_at(plane, Index::scaled(2, 1, n as i32), below, Border::Inside)
            })
        }
        _ => half_rows(cx, plane, half, 2 * extent.height + n * half.height),
    });
    Ok(Image {
        planes: vec![luma, u, v],
        extent,
        element: Element::U8,
    })
}

/// The planes Y, U and V of a frame with two channels: luma, and U and V in turn.
pub(crate) fn deinterleave(
    cx: &mut Context,
    frame: &Image,
    is_chroma_first: bool,
) -> Result<Image, Problem> {
    if frame.extent.width % 2 == 1 {
        return Err(Problem::wrong_size(format_args!(
            "the input is {}, but two pixels share their U and V, so its width must be even",
            frame.extent
        )));
    }
    let [luma, chroma] =
        [is_chroma_first, !is_chroma_first].map(|second| frame.planes[usize::from(second)]);
    let half = Extent::new(frame.extent.width / 2, frame.extent.height);
    let [u, v] = [0, 1].map(|n| {
        cx.stage(half, |e| {
            e.read_at(chroma, Index::scaled(2, 1, n), Index::SAME, Border::Inside)
        })
    });
    Ok(frame.with_planes([luma, u, v]))
}

/// A plane whose rows are the halves of rows of `packed`, from half number `first` on.
fn half_rows(cx: &mut Context, packed: PlaneId, extent: Extent, first: usize) -> PlaneId {
    let rows = (0..extent.height)
        .map(|y| ((first + y) / 2) as i32)
        .collect();
    let row = Map::Table(cx.tables.push(Table::indices(rows))).into();
    let is_right = cx.mask(extent.height, |y| (first + y) % 2 == 1);
    let right = shifted(cx, extent.width as i64, false);
    cx.stage(extent, |e| {
        let [left, right] = [Index::SAME, right].map(|x| e.read_at(packed, x, row, Border::Inside));
        e.along(Axis::Y, is_right).greater(0).select(right, left)
    })
}

/// A packed frame. Chroma is that of the top left pixel of each four, as in OpenCV.
pub(crate) fn pack(cx: &mut Context, rgb: &Image, format: YuvFormat) -> Result<Image, Problem> {
    let Extent { width, height } = rgb.extent;
    if width % 2 == 1 || height % 2 == 1 {
        let found = rgb.extent;
        return Err(Problem::wrong_size(format_args!(
            "the input is {found}, but a packed frame has even sides; `Crop` or `Pad` it"
        )));
    }
    let extent = cx.extent(width, height / 2 * 3)?;
    let black = if format.range == YuvRange::Limited {
        16
    } else {
        0
    };
    let [luma, u, v] = [(0, 1, black), (1, 2, 128), (2, 2, 128)].map(|(row, step, zero)| {
        let at = Index::scaled(step as u32, 1, 0);
        cx.stage_as(Extent::new(width / step, height / step), Element::U8, |e| {
            let terms = rgb.planes.iter().zip(weights(format)[row]);
            let bias = e.constant((zero << 20) + (1 << 19));
            terms.fold(bias, |sum, (&plane, w)| {
                sum + e.read_at(plane, at, at, Border::Inside) * w
            }) >> 20
        })
    });

    let mut parts = vec![luma];
    if format.chroma == Chroma::Nv12 {
        let is_v = cx.mask(width, |x| x % 2 == 1);
        parts.push(cx.stage(Extent::new(width, height / 2), |e| {
            let [u, v] = [u, v]
                .map(|plane| e.read_at(plane, Index::scaled(1, 2, 0), Index::SAME, Border::Inside));
            e.along(Axis::X, is_v).greater(0).select(v, u)
        }));
    } else {
        // Two rows of chroma fill one of the frame. With an odd number, the last of U is beside the first of V.
        let (pairs, odd) = (height / 4, height / 2 % 2);
        let every_other = |plane, first| [0, 1].map(|n| (plane, Index::scaled(2, 1, first + n)));
        let last = shifted(cx, height as i64 / 2 - 1, false);
        for (halves, rows) in [
            (every_other(u, 0), pairs),
            ([(u, last), (v, Index::SAME)], odd),
            (every_other(v, odd as i32), pairs),
        ] {
            parts.extend((rows > 0).then(|| side_by_side(cx, halves, Extent::new(width, rows))));
        }
    }
    let plane = stacked(cx, &parts);
    Ok(Image {
        planes: vec![plane],
        extent,
        element: Element::U8,
    })
}

/// A plane whose left and right halves are these rows of two planes.
fn side_by_side(cx: &mut Context, halves: [(PlaneId, Index); 2], extent: Extent) -> PlaneId {
    let seam = extent.width / 2;
    let is_left = cx.mask(extent.width, |x| x < seam);
    let columns = [Index::SAME, shifted(cx, -(seam as i64), false)];
    cx.stage(extent, |e| {
        let [left, right] =
            [0, 1].map(|n| e.read_at(halves[n].0, columns[n], halves[n].1, Border::Replicate));
        e.along(Axis::X, is_left).greater(0).select(left, right)
    })
}

/// The weights of R, G and B in Y, U and V, in units of 2^-20.
fn weights(format: YuvFormat) -> [[i32; 3]; 3] {
    let (red, blue, luma, chroma) = match (format.matrix, format.range) {
        // OpenCV's own, which come from three decimals.
        (YuvMatrix::Bt601, YuvRange::Limited) => {
            return [
                [269484, 528482, 102760],
                [-155188, -305135, 460324],
                [460324, -385875, -74448],
            ];
        }
        (YuvMatrix::Bt601, _) => (0.299, 0.114, 255.0, 255.0),
        (_, YuvRange::Limited) => (0.2126, 0.0722, 219.0, 224.0),
        _ => (0.2126, 0.0722, 255.0, 255.0),
    };
    let green: f64 = 1.0 - red - blue;
    let row = |weights: [f64; 3], gain: f64| {
        weights.map(|w| (w * gain / 255.0 * 1048576.0).round() as i32)
    };
    [
        row([red, green, blue], luma),
        row([-red, -green, 1.0 - blue], chroma / (2.0 - 2.0 * blue)),
        row([1.0 - red, -green, -blue], chroma / (2.0 - 2.0 * red)),
    ]
}
