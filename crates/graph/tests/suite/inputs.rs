//! Pictures and video frames become what an input declares.

use pixgraph_graph::{Graph, InputSpec, Request, cases::image, lower};
use pixgraph_ir::{Chroma, Element, Extent, Shape, Tensor, YuvFormat, YuvMatrix, YuvRange};
use pixgraph_scheduler::Carried;

use crate::interpret::{execute, noise, numbers, picture};

fn converted(declared: &str, spec: InputSpec, planes: &[Tensor]) -> Vec<f64> {
    let graph = Graph::parse(&format!(
        r#"(inputs: {{"a": Image({declared})}}, outputs: ["a"])"#
    ));
    let lowered = lower(&graph.unwrap(), &Request::new(&[spec])).unwrap();
    numbers(&execute(lowered, planes, &mut Carried::default()).0[0])
}

fn from_picture(declared: &str, picture: Tensor) -> Vec<f64> {
    converted(
        declared,
        InputSpec::Picture(picture.element(), picture.shape()),
        &[picture],
    )
}

#[test]
fn every_u16_becomes_the_nearest_u8() {
    let all = picture(Element::U16, Shape::new(256, 256, 1), |n| n as f64);
    let nearest: Vec<f64> = (0..65536).map(|n| (f64::from(n) / 257.0).round()).collect();
    assert_eq!(from_picture("dtype: U8", all), nearest);
}

#[test]
fn channels_and_depths_convert() {
    for (declared, given, expected) in [
        ("dtype: U16", "U8: 1 255", "U16: 257 65535"),
        ("dtype: F32", "U16: 1 65535", "F32: 1 65535"),
        ("color: Gray", "U8: 0,255,0,9", "U8: 150"),
        ("color: Rgb", "U8: 7,9", "U8: 7,7,7"),
        ("color: Rgba", "U8: 7,9", "U8: 7,7,7,9"),
        (
            "color: Rgba, dtype: U16",
            "U8: 1,2,3",
            "U16: 257,514,771,65535",
        ),
        ("", "U16: 7,9", "U16: 7,9"),
    ] {
        assert_eq!(
            from_picture(declared, image(given)),
            numbers(&image(expected)),
            "{declared}"
        );
    }
}

#[test]
fn every_limited_luma_is_stretched_to_the_nearest_grey() {
    let luma = picture(Element::U8, Shape::new(256, 1, 1), |n| n as f64);
    let format = YuvFormat::new(Chroma::Mono, YuvMatrix::Bt709, YuvRange::Limited);
    let grey = |n: i32| {
        (f64::from(n - 16) * 255.0 / 219.0)
            .round()
            .clamp(0.0, 255.0)
    };
    let got = converted("color: Gray", InputSpec::Yuv(format, luma.shape()), &[luma]);
    assert_eq!(got, (0..256).map(grey).collect::<Vec<_>>());
}

/// The textbook conversion, from the weights of red and blue.
fn rgb([y, u, v]: [f64; 3], format: YuvFormat) -> [f64; 3] {
    let (red, blue) = if format.matrix == YuvMatrix::Bt601 {
        (0.299, 0.114)
    } else {
        (0.2126, 0.0722)
    };
    let limited = format.range == YuvRange::Limited;
    let (y, gain) = if limited {
        ((y - 16.0) * 255.0 / 219.0, 255.0 / 224.0)
    } else {
        (y, 1.0)
    };
    let [r, b] =
        [(v, red), (u, blue)].map(|(c, weight)| y + 2.0 * (1.0 - weight) * (c - 128.0) * gain);
    [r, (y - red * r - blue * b) / (1.0 - red - blue), b].map(|value| value.clamp(0.0, 255.0))
}

#[test]
fn frames_of_odd_size_use_their_own_matrix_and_range() {
    let shape = Shape::new(5, 3, 1);
    let sample = |part: usize, n: usize| (16.0 + 219.0 * noise(1000 * part + n)).round();
    for chroma in [Chroma::I420, Chroma::Nv12, Chroma::I422, Chroma::I444] {
        let sizes = chroma.planes(Extent::new(5, 3));
        let planes = sizes.iter().enumerate().map(|(first, &(size, channels))| {
            let shape = Shape::new(size.width, size.height, channels);
            picture(Element::U8, shape, |n| {
                sample(first + n % channels, n / channels)
            })
        });
        let (planes, [across, down]) = (planes.collect::<Vec<_>>(), chroma.subsampling());
        for matrix in [YuvMatrix::Bt601, YuvMatrix::Bt709] {
            for format in [YuvRange::Limited, YuvRange::Full]
                .map(|range| YuvFormat::new(chroma, matrix, range))
            {
                for (n, got) in converted("", InputSpec::Yuv(format, shape), &planes)
                    .chunks(3)
                    .enumerate()
                {
                    let shared = n / 5 / down * sizes[1].0.width + n % 5 / across;
                    let exact = rgb([sample(0, n), sample(1, shared), sample(2, shared)], format);
                    // Half a level of rounding, and OpenCV's three decimals.
                    assert!(
                        got.iter().zip(exact).all(|(a, b)| (a - b).abs() < 0.7),
                        "{format:?} {got:?} {exact:?}"
                    );
                }
            }
        }
    }
}

#[test]
fn every_value_of_some_bits_is_scaled_to_the_nearest() {
    let all = picture(Element::U16, Shape::new(256, 256, 1), |n| n as f64);
    for bits in 1..=16 {
        for (dtype, to) in [("U8", 255.0), ("I16", 32767.0), ("U16", 65535.0)] {
            let from = f64::from((1 << bits) - 1);
            let nearest = (0..65536).map(|n| (f64::from(n).min(from) * to / from).round());
            let found = from_picture(&format!("dtype: {dtype}, bits: {bits}"), all.clone());
            assert!(found.into_iter().eq(nearest), "{bits} bits to {dtype}");
        }
    }
}

#[test]
fn bits_and_labels_convert() {
    for (declared, given, expected) in [
        ("bits: 12", "U16: 0 4095", "U16: 0 65535"),
        ("dtype: U8, bits: 12", "U8: 0 7 255", "U8: 0 7 255"),
        ("dtype: U8, bits: 12", "I32: -9 2048 9999", "U8: 0 128 255"),
        ("dtype: F32, bits: 2", "U16: 0 3 4", "F32: 0 1 1"),
        ("dtype: U8, bits: 1", "F32: -1 0.2 1 NaN", "U8: 0 51 255 0"),
        ("dtype: U64, bits: 32", "U32: 0 1", "U64: 0 4294967297"),
        (
            "color: Rgba, dtype: U8, bits: 10",
            "U16: 1023",
            "U8: 255,255,255,255",
        ),
        ("color: Labels, dtype: U8", "U16: 1 200", "U8: 1 200"),
        ("color: Labels, dtype: U16", "U8: 3,255", "U16: 3"),
    ] {
        let found = from_picture(declared, image(given));
        assert_eq!(found, numbers(&image(expected)), "{declared}");
    }
}

#[test]
fn a_declaration_that_means_nothing_is_refused() {
    for (declared, cause) in [
        ("bits: 0", "a whole number from 1"),
        ("bits: 33", "from 1 to 32"),
        ("color: Labels, bits: 4", "labels are never scaled"),
    ] {
        let text = format!(r#"(inputs: {{"a": Image({declared})}}, outputs: ["a"])"#);
        let refusal = Graph::parse(&text).unwrap_err().to_string();
        assert!(refusal.contains(cause), "{refusal}");
    }
}
