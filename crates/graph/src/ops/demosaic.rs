use pixgraph_ir::{self as ir, Axis, Value};

use super::prelude::*;

operator! {
    /// Makes RGB of a colour camera's raw picture. Each missing sample is the mean of the nearest of its colour.
    ///
    /// It is OpenCV's bilinear `demosaicing`, but for the outermost pixels, which here see a mirrored border.
    Demosaic in Color {
        /// The raw picture, with one channel.
        input: Image,
    } with {
        /// The colours of the first two pixels of its first two rows.
        pattern: Mosaic = "Rggb",
    }
}

choice! {
    /// The order of the filters on a sensor.
    Mosaic {
        /// Red is at the top left.
        Rggb,
        /// Red is in the second column.
        Grbg,
        /// Red is in the second row.
        Gbrg,
        /// Blue is at the top left.
        Bggr,
    }
}

fn lower(Fields { input, pattern }: Fields, cx: &mut Context) -> Lower {
    input.require_element(Image::EXACT_IN_F32)?;
    let (plane, Image { extent, element, .. }) = (input.only_plane()?, &input);
    let red_columns = cx.mask(extent.width, |x| x % 2 == pattern as usize % 2);
    let red_rows = cx.mask(extent.height, |y| y % 2 == pattern as usize / 2);
    Ok(cx.map_by_channel(&input.with_planes([plane; 3]), *element, |e, channel, _| {
        let mean = |offsets: &[(i32, i32)]| {
            let samples = offsets.iter().map(|&(dx, dy)| e.read_near(plane, dx, dy, ir::Border::Reflect101));
            let (sum, count) =
                (samples.reduce(|a: Value<'_>, b| a + b).expect("a mean has samples"), offsets.len() as i32);
            if element.is_float() { sum * (1.0 / count as f32) } else { (sum + count / 2) >> count.ilog2() }
        };
        let [in_column, in_row] = [(Axis::X, red_columns), (Axis::Y, red_rows)].map(|(axis, mask)| e.along(axis, mask));
        if channel == 1 {
            return in_column.equal(in_row).select(mean(&[(0, -1), (-1, 0), (1, 0), (0, 1)]), e.read(plane));
        }
        let [in_column, in_row] = [in_column, in_row].map(|mask| mask.equal(if channel == 0 { 255 } else { 0 }));
        let (beside, above, corners) =
            (mean(&[(-1, 0), (1, 0)]), mean(&[(0, -1), (0, 1)]), mean(&[(-1, -1), (1, -1), (-1, 1), (1, 1)]));
        in_row.select(in_column.select(e.read(plane), beside), in_column.select(above, corners))
    }))
}

const SAMPLES: &[&str] = &[r#"Demosaic(input: "a")"#];
const CASES: &[Case] = &[
    Case::new(
        "red_comes_first",
        SAMPLES[0],
        &["U8: 10 20 31; 40 50 60"],
        "U8: 10,30,50 21,20,50 31,40,50; 10,40,50 21,35,50 31,60,50",
    ),
    Case::new(
        "or_second",
        r#"Demosaic(input: "a", pattern: Grbg)"#,
        &["F32: 1 2; 3 5"],
        "F32: 2,1,3 2,3,3; 2,3,3 2,5,3",
    ),
];
