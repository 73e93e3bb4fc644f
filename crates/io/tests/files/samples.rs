//! Public sample files, against what libpng, tifffile and Pillow read from them.

use pixgraph_io::Reader;
use pixgraph_ir::Tensor;
use serde_json::Value;

fn check_page(name: &str, page: &Tensor, picture: usize, expected: &Value) {
    let shape = page.shape();
    let found = [shape.width(), shape.height(), shape.channels()].map(Value::from);
    assert_eq!(
        found,
        ["width", "height", "channels"].map(|key| expected[key].clone()),
        "{name}"
    );
    assert_eq!(
        page.element().to_string().to_lowercase(),
        expected["type"],
        "{name}"
    );
    if let Some(hash) = expected["sha256"].as_str() {
        let bytes = page
            .bytes()
            .chunks(page.bytes().len() / shape.batch())
            .nth(picture);
        let found = hmac_sha256::Hash::hash(bytes.unwrap()).map(|byte| format!("{byte:02x}"));
        assert_eq!(found.concat(), hash, "{name}");
    }
}

fn mean_distance(a: &Tensor, b: &Tensor) -> f64 {
    let distances = a
        .bytes()
        .iter()
        .zip(b.bytes())
        .map(|(a, b)| f64::from(a.abs_diff(*b)));
    distances.sum::<f64>() / a.bytes().len() as f64
}

#[test]
fn every_sample_file_decodes_as_expected() {
    let Some(folder) = crate::data("formats") else {
        return;
    };
    let expected: Value =
        serde_json::from_slice(&std::fs::read(folder.join("expected.json")).unwrap()).unwrap();
    let reader = Reader::default();
    let read = |name: &str| reader.read(&folder.join(name)).unwrap().tensor;
    let files = expected.as_object().unwrap();
    assert!(files.len() > 150);
    for (name, expected) in files {
        let tensor = read(name);
        let further = expected["further_pages"].as_array().into_iter().flatten();
        let pages: Vec<_> = [expected].into_iter().chain(further).collect();
        assert_eq!(tensor.shape().batch(), pages.len(), "{name}");
        for (picture, page) in pages.into_iter().enumerate() {
            check_page(name, &tensor, picture, page);
        }
        if let Some(other) = expected["compare_with"].as_str() {
            // The turned pictures differ in label and tone. Elsewhere only rounding may differ.
            let allowed = if name.contains("Landscape") {
                16.0
            } else {
                0.5
            };
            let distance = mean_distance(&tensor, &read(other));
            assert!(distance < allowed, "{name} is {distance} from {other}");
        }
    }
}

#[test]
fn a_sample_file_that_is_cut_short_is_refused() {
    let Some(folder) = crate::data("formats") else {
        return;
    };
    let names = [
        "jpeg/cat.jpg",
        "jpeg/Landscape_6.jpg",
        "jpeg/hopper_gray.jpg",
        "png/basn2c16.png",
        "pnm/hopper.ppm",
        "pnm/hopper_8bit_plain.pgm",
        "tiff/tiled-rgb-u8.tif",
    ];
    for name in names {
        let bytes = std::fs::read(folder.join(name)).unwrap();
        for tenths in 1..10 {
            let result = Reader::default().decode(&bytes[..bytes.len() * tenths / 10]);
            assert!(
                result.unwrap_err().to_string().contains("damaged"),
                "{name}, {tenths}"
            );
        }
    }
}
