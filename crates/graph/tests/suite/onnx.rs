//! `Scale` against the conformance cases of ONNX's `Resize`.

use pixgraph_ir::{Element, Shape};
use serde_json::Value;

use crate::interpret::{picture, run_node};

const ROOT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../..");

fn floats(list: &Value) -> Vec<f64> {
    list.as_array()
        .into_iter()
        .flatten()
        .map(|number| number.as_f64().unwrap())
        .collect()
}

/// The height and the width.
fn sides(tensor: &Value) -> [usize; 2] {
    [2, 3].map(|axis| floats(&tensor["shape"])[axis] as usize)
}

/// The fields of `Scale` that mean what the case's attributes mean, if there are any.
fn fields(case: &Value) -> Option<String> {
    let word = |key: &str| case["attributes"][key].to_string().replace('"', "");
    let (from, to) = (sides(&case["input"]), sides(&case["expected"]));
    if floats(&case["scales"])
        .iter()
        .any(|scale| scale.fract() != 0.0)
    {
        return None;
    }
    let sampling = match &*word("coordinate_transformation_mode") {
        "half_pixel" => "sampling: Center",
        "asymmetric" => "sampling: TopLeft",
        "align_corners" => "align_corners: true",
        _ => return None,
    };
    let has_tie =
        (0..2).any(|n| (0..to[n]).any(|at| ((2 * at + 1) * from[n]).is_multiple_of(2 * to[n])));
    let filter = match (
        &*word("mode"),
        &*word("antialias"),
        &*word("exclude_outside"),
    ) {
        ("nearest", ..) if word("nearest_mode") == "round_prefer_floor" && !has_tie => "Nearest",
        ("linear", "0", "0") => "Bilinear",
        ("cubic", "0", "0") if word("cubic_coeff_a") == "-0.75" => "Bicubic",
        // Pillow's cubic, which widens only when the image shrinks.
        ("cubic", _, "1") if word("cubic_coeff_a") == "-0.5" && to > from => {
            "Bicubic, antialias: true"
        }
        _ => return None,
    };
    Some(format!(
        "size: Exact({}, {}), {sampling}, interpolation: {filter}",
        to[1], to[0]
    ))
}

#[test]
fn each_case_passes_or_is_named_in_the_docs() {
    let Ok(text) = std::fs::read_to_string(format!("{ROOT}/../shared/data/onnx-resize/cases.json"))
    else {
        assert!(
            std::env::var_os("PIXGRAPH_NO_SKIP").is_none(),
            "the ONNX cases are missing"
        );
        return eprintln!("skipped: the ONNX cases are missing");
    };
    let docs = std::fs::read_to_string(format!("{ROOT}/docs/agreement.md")).unwrap();
    let mut passed = 0;
    for case in serde_json::from_str::<Vec<Value>>(&text).unwrap() {
        let name = case["name"].as_str().unwrap().trim_start_matches("resize_");
        let fields = fields(&case);
        assert_eq!(
            docs.contains(&format!("`{name}`")),
            fields.is_none(),
            "{name}"
        );
        let Some(fields) = fields else { continue };

        let (samples, [height, width]) = (floats(&case["input"]["data"]), sides(&case["input"]));
        let input = picture(Element::F32, Shape::new(width, height, 1), |n| samples[n]);
        let got = run_node(&format!("Scale(input: \"a\", {fields})"), input);
        // Far tighter than ONNX's own 1e-3, since both sides round only a few times.
        let near = |(got, expected): (&f64, f64)| (got - expected).abs() <= 1e-5 * expected.abs();
        assert!(
            got.iter().zip(floats(&case["expected"]["data"])).all(near),
            "{name}: {got:?}"
        );
        passed += 1;
    }
    assert!(
        docs.contains(&format!("each of the {passed} conformance cases")),
        "{passed} pass"
    );
}
