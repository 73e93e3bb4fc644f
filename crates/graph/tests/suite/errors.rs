//! The full text of each error.

use expect_test::{Expect, expect};
use pixgraph_graph::{Graph, GraphError, Input, ops};
use pixgraph_ir::{
    Element::{self, F32, U8},
    Shape,
};

use crate::interpret::lower_for;

fn file(text: &str) -> GraphError {
    Graph::parse(text).unwrap_err()
}

/// A file whose line 4 is the node `out`.
fn around(inputs: &str, node: &str) -> String {
    format!(
        "Pipeline(\ninputs: {{{inputs}}},\nparams: {{\"floor\": 2.5}}, nodes: {{\n\"out\": {node}\n}}, outputs: [\"out\"])"
    )
}

fn node(node: &str) -> GraphError {
    let inputs =
        r#""a": Image(), "b": Image(), "float": Image(dtype: F32), "rgb": Image(color: Rgb)"#;
    file(&around(inputs, node))
}

fn with_data(node: &str, data: &[(Element, Shape)]) -> GraphError {
    let inputs = [r#""a": Image()"#, r#""b": Image()"#][..data.len()].join(",");
    lower_for(&Graph::parse(&around(&inputs, node)).unwrap(), data).unwrap_err()
}

fn says(error: GraphError, text: Expect) {
    text.assert_eq(&error.to_string());
}

#[test]
fn an_empty_file() {
    says(
        file(r#""#),
        expect!["line 1, column 1: expected a value, but the text ends here"],
    );
}

#[test]
fn another_kind_of_file() {
    says(
        file(r#"{"inputs": 1}"#),
        expect![[r#"
        line 1, column 1: the file is {"inputs": 1}, but must be `Pipeline(inputs: {..}, nodes: {..}, outputs: [..])`
            {"inputs": 1}
            ^"#]],
    );
}

#[test]
fn a_newer_version() {
    says(
        file(r#"Pipeline(version: 2, streams: [])"#),
        expect![[r#"
        line 1, column 19: the file is of version 2, but this pixgraph reads only version 1; upgrade pixgraph
            Pipeline(version: 2, streams: [])
                              ^"#]],
    );
}

#[test]
fn a_newer_version_with_syntax_that_is_not_known_yet() {
    says(
        file("// Needs version 2, or later.\nPipeline(version: 2, nodes: {\"a\" => <b>})"),
        expect![[r#"
        line 2, column 19: the file is of version 2, but this pixgraph reads only version 1; upgrade pixgraph
            Pipeline(version: 2, nodes: {"a" => <b>})
                              ^"#]],
    );
}

#[test]
fn a_misspelt_section() {
    says(
        file(r#"Pipeline(input: {}, outputs: [])"#),
        expect![[r#"
        line 1, column 10: unknown field `input`; did you mean `inputs`?
            Pipeline(input: {}, outputs: [])
                     ^"#]],
    );
}

#[test]
fn a_missing_section() {
    says(
        file(r#"Pipeline(inputs: {"a": Image()})"#),
        expect![[r#"
        line 1, column 1: `Pipeline` needs the field `outputs`: ["name"]
            Pipeline(inputs: {"a": Image()})
            ^"#]],
    );
}

#[test]
fn a_section_that_is_no_map() {
    says(
        file(r#"Pipeline(inputs: ["a"], outputs: ["a"])"#),
        expect![[r#"
            line 1, column 18: the section of inputs is ["a"], but must be a map, as in {"name": ..}
                Pipeline(inputs: ["a"], outputs: ["a"])
                                 ^"#]],
    );
}

#[test]
fn no_outputs() {
    says(
        file(r#"Pipeline(inputs: {"a": Image()}, outputs: [])"#),
        expect!["the graph has no outputs; name a node in `outputs`"],
    );
}

#[test]
fn an_unknown_output() {
    says(
        file(r#"Pipeline(inputs: {"photo": Image()}, outputs: ["foto"])"#),
        expect![[r#"
            line 1, column 48: unknown input or node `foto`; use `photo`
                Pipeline(inputs: {"photo": Image()}, outputs: ["foto"])
                                                               ^"#]],
    );
}

#[test]
fn an_unknown_colour() {
    says(
        file(r#"Pipeline(inputs: {"a": Image(color: Grey)}, outputs: ["a"])"#),
        expect![[r#"
            line 1, column 37: input `a`: unknown color `Grey`; did you mean `Gray`?
                Pipeline(inputs: {"a": Image(color: Grey)}, outputs: ["a"])
                                                    ^"#]],
    );
}

#[test]
fn a_matrix_parameter_with_rows_of_two_lengths() {
    says(
        file(r#"Pipeline(inputs: {"a": Image()}, params: {"m": [[1, 0], [1]]}, outputs: ["a"])"#),
        expect![[r#"
            line 1, column 43: parameter `m`: the value is [[1, 0], [1]], but must be a number, a list of numbers or a list of rows of equal length
                Pipeline(inputs: {"a": Image()}, params: {"m": [[1, 0], [1]]}, outputs: ["a"])
                                                          ^"#]],
    );
}

#[test]
fn a_parameter_that_is_no_number() {
    says(
        file(r#"Pipeline(inputs: {"a": Image()}, params: {"n": "3"}, outputs: ["a"])"#),
        expect![[r#"
            line 1, column 48: parameter `n`: the value is "3", but must be a number, a list of numbers or a list of rows of equal length
                Pipeline(inputs: {"a": Image()}, params: {"n": "3"}, outputs: ["a"])
                                                               ^"#]],
    );
}

#[test]
fn an_unclosed_bracket() {
    says(
        file(r#"Pipeline(inputs: {"a": Image()}"#),
        expect![[r#"
        line 1, column 9: this bracket has no closing `)`
            Pipeline(inputs: {"a": Image()}
                    ^"#]],
    );
}

#[test]
fn an_unclosed_text() {
    says(
        node(r#"Not(input: "a)"#),
        expect![[r#"
        line 4, column 19: this text has no closing quote
            "out": Not(input: "a)
                              ^"#]],
    );
}

#[test]
fn an_unclosed_comment() {
    says(
        node(r#"/* Not(input: "a")"#),
        expect![[r#"
        line 4, column 8: this comment has no closing `*/`
            "out": /* Not(input: "a")
                   ^"#]],
    );
}

#[test]
fn a_missing_comma() {
    says(
        node(r#"Nms(input: "a" window: 3)"#),
        expect![[r#"
        line 4, column 23: expected `,` or `)`, but found 'w'
            "out": Nms(input: "a" window: 3)
                                  ^"#]],
    );
}

#[test]
fn an_equals_sign() {
    says(
        node(r#"Nms(input = "a")"#),
        expect![[r#"
        line 4, column 18: a field takes `:` before its value, not `=`
            "out": Nms(input = "a")
                             ^"#]],
    );
}

#[test]
fn curly_quotes() {
    says(
        node(r#"Not(input: “a”)"#),
        expect![[r#"
        line 4, column 19: “ is a curly quote; use the straight quote "
            "out": Not(input: “a”)
                              ^"#]],
    );
}

#[test]
fn a_curly_closing_quote() {
    says(
        node(r#"Not(input: "a”)"#),
        expect![[r#"
        line 4, column 19: this text ends in a curly quote; use the straight quote "
            "out": Not(input: "a”)
                              ^"#]],
    );
}

#[test]
fn single_quotes() {
    says(
        node(r#"Not(input: 'a')"#),
        expect![[r#"
        line 4, column 19: names take double quotes, not single ones
            "out": Not(input: 'a')
                              ^"#]],
    );
}

#[test]
fn a_decimal_comma() {
    says(
        node(r#"Gaussian(input: "a", sigma: 1,5)"#),
        expect![[r#"
        line 4, column 37: this looks like a decimal comma; write a point, as in 0.5
            "out": Gaussian(input: "a", sigma: 1,5)
                                                ^"#]],
    );
}

#[test]
fn a_decimal_comma_in_brackets() {
    says(
        node(r#"Scale(input: "a", size: Factor(0,5))"#),
        expect![[r#"
        line 4, column 32: node `out`: `size` is Factor(0, 5), but must be `Factor(factor)`, with a decimal point and not a comma
            "out": Scale(input: "a", size: Factor(0,5))
                                           ^"#]],
    );
}

#[test]
fn decimal_commas_in_a_list() {
    says(
        node(r#"Convolve(input: "a", kernel: [[0,25, 0,5, 0,25]])"#),
        expect![[r#"
            line 4, column 38: these look like decimal commas; write points, as in 0.5, or a space after each comma
                "out": Convolve(input: "a", kernel: [[0,25, 0,5, 0,25]])
                                                     ^"#]],
    );
}

#[test]
fn a_malformed_number() {
    says(
        node(r#"Gaussian(input: "a", sigma: 1.5px)"#),
        expect![[r#"
        line 4, column 36: this is `1.5px`, but must be a number
            "out": Gaussian(input: "a", sigma: 1.5px)
                                               ^"#]],
    );
}

#[test]
fn an_unknown_operator() {
    says(
        node(r#"Gausian(input: "a")"#),
        expect![[r#"
        line 4, column 8: node `out`: unknown operator `Gausian`; did you mean `Gaussian`?
            "out": Gausian(input: "a")
                   ^"#]],
    );
}

#[test]
fn an_operator_like_none() {
    says(
        node(r#"Sharpen(input: "a")"#),
        expect![[r#"
        line 4, column 8: node `out`: unknown operator `Sharpen`; `pixgraph ops` lists them
            "out": Sharpen(input: "a")
                   ^"#]],
    );
}

#[test]
fn an_unknown_field() {
    says(
        node(r#"Nms(input: "a", windw: 5)"#),
        expect![[r#"
        line 4, column 24: node `out`: unknown field `windw`; did you mean `window`?
            "out": Nms(input: "a", windw: 5)
                                   ^"#]],
    );
}

#[test]
fn a_repeated_field() {
    says(
        node(r#"Nms(input: "a", window: 3, window: 5)"#),
        expect![[r#"
            line 4, column 35: node `out`: the field `window` appears twice; remove or rename one
                "out": Nms(input: "a", window: 3, window: 5)
                                                  ^"#]],
    );
}

#[test]
fn a_missing_field() {
    says(
        node(r#"Scale(input: "a")"#),
        expect![[r#"
            line 4, column 8: node `out`: `Scale` needs the field `size`: `Exact(width, height)`, `Factor(factor)`, `ShorterSide(length)`, `LongerSide(length)` or `Like(node)`
                "out": Scale(input: "a")
                       ^"#]],
    );
}

#[test]
fn an_unknown_variant() {
    says(
        node(r#"Scale(input: "a", size: Factor(2), interpolation: Linear)"#),
        expect![[r#"
            line 4, column 58: node `out`: unknown interpolation `Linear`; did you mean `Bilinear`?
                "out": Scale(input: "a", size: Factor(2), interpolation: Linear)
                                                                         ^"#]],
    );
}

#[test]
fn a_type_that_does_not_exist() {
    says(
        node(r#"Convert(input: "a", dtype: F64)"#),
        expect![[r#"
        line 4, column 35: node `out`: unknown dtype `F64`; use `U8`, `I8`, `U16`, `I16`, `U32`, `I32`, `U64`, `I64`, `F16` or `F32`
            "out": Convert(input: "a", dtype: F64)
                                              ^"#]],
    );
}

#[test]
fn turns_in_degrees() {
    says(
        node(r#"Rotate90(input: "a", turns: 90)"#),
        expect![[r#"
        line 4, column 36: node `out`: `turns` is 90, but must be 0 to 3 quarter turns
            "out": Rotate90(input: "a", turns: 90)
                                               ^"#]],
    );
}

#[test]
fn a_quoted_variant() {
    says(
        node(r#"Nms(input: "a", ties: "Drop")"#),
        expect![[r#"
        line 4, column 30: node `out`: `ties` is "Drop", but must be `Last`, `Drop` or `Keep`, with no quotes
            "out": Nms(input: "a", ties: "Drop")
                                         ^"#]],
    );
}

#[test]
fn a_variant_without_its_value() {
    says(
        node(r#"Nms(input: "a", border: Constant)"#),
        expect![[r#"
        line 4, column 32: node `out`: `border` is Constant, but must be `Constant(value)`
            "out": Nms(input: "a", border: Constant)
                                           ^"#]],
    );
}

#[test]
fn a_name_without_quotes() {
    says(
        node(r#"Not(input: a)"#),
        expect![[r#"
        line 4, column 19: node `out`: `input` is a, but must be the name of an input or a node, in double quotes
            "out": Not(input: a)
                              ^"#]],
    );
}

#[test]
fn an_unknown_name() {
    says(
        node(r#"Not(input: "fload")"#),
        expect![[r#"
        line 4, column 19: node `out`: unknown input or node `fload`; did you mean `float`?
            "out": Not(input: "fload")
                              ^"#]],
    );
}

#[test]
fn a_repeated_name() {
    says(
        node(r#"Not(input: "a"), "a": Not(input: "b")"#),
        expect![[r#"
            line 4, column 25: the name `a` appears twice; remove or rename one
                "out": Not(input: "a"), "a": Not(input: "b")
                                        ^"#]],
    );
}

#[test]
fn an_unknown_parameter() {
    says(
        node(r#"Threshold(input: "a", value: "$flor")"#),
        expect![[r#"
            line 4, column 37: node `out`: unknown parameter `flor`; did you mean `floor`?
                "out": Threshold(input: "a", value: "$flor")
                                                    ^"#]],
    );
}

#[test]
fn a_parameter_without_its_sign() {
    says(
        node(r#"Threshold(input: "a", value: "floor")"#),
        expect![[r#"
            line 4, column 37: node `out`: `value` is "floor", but must be a number, or a parameter as "$name"
                "out": Threshold(input: "a", value: "floor")
                                                    ^"#]],
    );
}

#[test]
fn a_parameter_that_does_not_suit() {
    says(
        node(r#"Box(input: "a", size: "$floor")"#),
        expect![[r#"
        line 4, column 30: node `out`: `size` is 2.5 (from "$floor"), but must be an odd number from 1
            "out": Box(input: "a", size: "$floor")
                                         ^"#]],
    );
}

#[test]
fn an_even_window() {
    says(
        node(r#"Median(input: "a", size: 4)"#),
        expect![[r#"
        line 4, column 33: node `out`: `size` is 4, but must be an odd number from 1
            "out": Median(input: "a", size: 4)
                                            ^"#]],
    );
}

#[test]
fn a_window_that_one_operator_refuses() {
    says(
        node(r#"Sobel(input: "a", size: 9)"#),
        expect![[r#"
        line 4, column 32: node `out`: `size` is 9, but must be 1, 3, 5 or 7
            "out": Sobel(input: "a", size: 9)
                                           ^"#]],
    );
}

#[test]
fn a_huge_window() {
    says(
        node(r#"Gaussian(input: "a", sigma: 1000)"#),
        expect![[r#"
            line 4, column 1: node `out`: the window's side is 6001, but the limit `window` is 2047
                "out": Gaussian(input: "a", sigma: 1000)
                ^"#]],
    );
}

#[test]
fn a_cycle() {
    says(
        node(r#"Add(a: "a", b: "old"), "old": Previous(input: "out")"#),
        expect![[r#"
            line 4, column 1: node `out`: these nodes read each other in a cycle: `out`, `old`; only `Previous` with a `first` can close one
                "out": Add(a: "a", b: "old"), "old": Previous(input: "out")
                ^"#]],
    );
}

#[test]
fn fields_that_clash() {
    says(
        node(r#"Scale(input: "a", size: Factor(2), antialias: true, border: Wrap)"#),
        expect![[r#"
            line 4, column 1: node `out`: `antialias` cannot go with `border`; leave one of them out
                "out": Scale(input: "a", size: Factor(2), antialias: true, border: Wrap)
                ^"#]],
    );
}

#[test]
fn a_gaussian_with_no_width() {
    says(
        node(r#"Gaussian(input: "a")"#),
        expect![[r#"
        line 4, column 1: node `out`: `Gaussian` needs `size`, or a `sigma` above 0, or both
            "out": Gaussian(input: "a")
            ^"#]],
    );
}

#[test]
fn a_ragged_kernel() {
    says(
        node(r#"Convolve(input: "a", kernel: [[1, 2], [3]])"#),
        expect![[r#"
            line 4, column 37: node `out`: `kernel` is [[1, 2], [3]], but must be a list of rows of equal length, as in [[1, 0], [0, 1]]
                "out": Convolve(input: "a", kernel: [[1, 2], [3]])
                                                    ^"#]],
    );
}

#[test]
fn a_flat_matrix() {
    says(
        node(r#"WarpAffine(input: "a", matrix: [[1, 2, 0], [2, 4, 0]])"#),
        expect![[r#"
            line 4, column 1: node `out`: `matrix` flattens the image, so it has no inverse
                "out": WarpAffine(input: "a", matrix: [[1, 2, 0], [2, 4, 0]])
                ^"#]],
    );
}

#[test]
fn a_declared_type_that_does_not_suit() {
    says(
        node(r#"Not(input: "float")"#),
        expect![[r#"
            line 4, column 1: node `out`: the input is F32, but must be U8, I8, U16, I16, U32, I32, U64 or I64; a `Convert` before it rounds and saturates, so give that a `scale` and an `offset` that fit the values to the new type
                "out": Not(input: "float")
                ^"#]],
    );
}

#[test]
fn declared_channels_that_do_not_suit() {
    says(
        node(r#"Channel(input: "rgb", index: 3)"#),
        expect![[r#"
        line 4, column 1: node `out`: `index` is 3, but the last channel is 2
            "out": Channel(input: "rgb", index: 3)
            ^"#]],
    );
}

#[test]
fn reading_a_planar_result() {
    says(
        node(r#"Not(input: "p"), "p": Planar(input: "a")"#),
        expect![[r#"
            line 4, column 19: node `out`: `input` takes an image, but "p" is planar, and so can only be an output
                "out": Not(input: "p"), "p": Planar(input: "a")
                                  ^"#]],
    );
}

#[test]
fn an_unknown_port() {
    says(
        node(r#"Not(input: "p.level2"), "p": Pyramid(input: "a", levels: 2)"#),
        expect![[r#"
            line 4, column 19: node `out`: unknown port `level2`; use `level0` or `level1`
                "out": Not(input: "p.level2"), "p": Pyramid(input: "a", levels: 2)
                                  ^"#]],
    );
}

#[test]
fn a_pyramid_as_an_output() {
    says(
        node(r#"Pyramid(input: "a", levels: 2)"#),
        expect![[r#"
        line 5, column 14: output `out`: a pyramid cannot be an output; name one level, as in "out.level1"
            }, outputs: ["out"])
                         ^"#]],
    );
}

#[test]
fn every_error_is_reported() {
    says(
        node(
            r#"Nms(input: "z", window: 2, ties: First),
"more": Blur()"#,
        ),
        expect![[r#"
            line 4, column 19: node `out`: unknown input or node `z`; use `a`, `b`, `float`, `rgb` or `more`
                "out": Nms(input: "z", window: 2, ties: First),
                                  ^
            line 4, column 32: node `out`: `window` is 2, but must be an odd number from 1
                "out": Nms(input: "z", window: 2, ties: First),
                                               ^
            line 4, column 41: node `out`: unknown ties `First`; use `Last`, `Drop` or `Keep`
                "out": Nms(input: "z", window: 2, ties: First),
                                                        ^
            line 5, column 9: node `more`: unknown operator `Blur`; did you mean `Gaussian`?
                "more": Blur()
                        ^"#]],
    );
}

#[test]
fn an_unknown_name_in_a_formula() {
    says(
        node(r#"Expr(inputs: {"p": "a"}, formula: "p + q[1, 0]")"#),
        expect![[r#"
            line 4, column 47: node `out`: at character 5 of the formula, `q[1, 0]`: unknown input `q`; use `p`
                "out": Expr(inputs: {"p": "a"}, formula: "p + q[1, 0]")
                                                              ^"#]],
    );
}

#[test]
fn an_unknown_function() {
    says(
        node(r#"Expr(inputs: {"p": "a"}, formula: "1 + sqr(p)")"#),
        expect![[r#"
            line 4, column 47: node `out`: at character 5 of the formula, `sqr(p)`: unknown function `sqr`; did you mean `sqrt`?
                "out": Expr(inputs: {"p": "a"}, formula: "1 + sqr(p)")
                                                              ^"#]],
    );
}

#[test]
fn too_few_values_for_a_function() {
    says(
        node(r#"Expr(inputs: {"p": "a"}, formula: "clamp(p, 1)")"#),
        expect![[r#"
            line 4, column 43: node `out`: at character 1 of the formula, `clamp(p, 1)`: `clamp` takes 3 values, but has 2
                "out": Expr(inputs: {"p": "a"}, formula: "clamp(p, 1)")
                                                          ^"#]],
    );
}

#[test]
fn a_formula_that_ends_early() {
    says(
        node(r#"Expr(inputs: {"p": "a"}, formula: "(p + 1")"#),
        expect![[r#"
            line 4, column 49: node `out`: at the end of the formula: expected `)`
                "out": Expr(inputs: {"p": "a"}, formula: "(p + 1")
                                                                ^"#]],
    );
}

#[test]
fn a_power_in_a_formula() {
    says(
        node(r#"Expr(inputs: {"p": "a"}, formula: "p ^ 2")"#),
        expect![[r#"
            line 4, column 45: node `out`: at character 3 of the formula, `^ 2`: a power is `pow(a, b)`
                "out": Expr(inputs: {"p": "a"}, formula: "p ^ 2")
                                                            ^"#]],
    );
}

#[test]
fn a_dash_in_a_formula() {
    says(
        node(r#"Expr(inputs: {"p": "a"}, formula: "p − 1")"#),
        expect![[r#"
            line 4, column 45: node `out`: at character 3 of the formula, `− 1`: this is a typographic dash; use the plain minus sign -
                "out": Expr(inputs: {"p": "a"}, formula: "p − 1")
                                                            ^"#]],
    );
}

#[test]
fn a_fractional_offset() {
    says(
        node(r#"Expr(inputs: {"p": "a"}, formula: "p[0.5, 0]")"#),
        expect![[r#"
            line 4, column 45: node `out`: at character 3 of the formula, `0.5, 0]`: an offset is a whole number, as in `a[-1, 0]`
                "out": Expr(inputs: {"p": "a"}, formula: "p[0.5, 0]")
                                                            ^"#]],
    );
}

#[test]
fn an_unknown_parameter_in_a_formula() {
    says(
        node(r#"Expr(inputs: {"p": "a"}, formula: "p * $gain")"#),
        expect![[r#"
            line 4, column 47: node `out`: at character 5 of the formula, `$gain`: unknown parameter `gain`; use `floor`
                "out": Expr(inputs: {"p": "a"}, formula: "p * $gain")
                                                              ^"#]],
    );
}

#[test]
fn mixed_types() {
    says(
        with_data(
            r#"Add(a: "a", b: "b")"#,
            &[(U8, Shape::new(64, 48, 1)), (F32, Shape::new(64, 48, 1))],
        ),
        expect![[r#"
            line 4, column 1: node `out`: `a` is U8 and `b` is F32, but they must have one type; `Convert` `a` to F32, with a `scale` if their ranges differ
                "out": Add(a: "a", b: "b")
                ^"#]],
    );
}

#[test]
fn mixed_channels() {
    says(
        with_data(
            r#"Add(a: "a", b: "b")"#,
            &[(U8, Shape::new(64, 48, 1)), (U8, Shape::new(64, 48, 3))],
        ),
        expect![[r#"
            line 4, column 1: node `out`: `a` and `b` have 1 and 3 channels, but must have as many; use `Gray`, `Channel` or `Merge`
                "out": Add(a: "a", b: "b")
                ^"#]],
    );
}

#[test]
fn mixed_sizes() {
    says(
        with_data(
            r#"Add(a: "a", b: "b")"#,
            &[(U8, Shape::new(64, 48, 1)), (U8, Shape::new(48, 64, 1))],
        ),
        expect![[r#"
            line 4, column 1: node `out`: `a` is 64x48 and `b` is 48x64, but they must have one size; `Crop` one, or `Scale` it to a size `Like` the other
                "out": Add(a: "a", b: "b")
                ^"#]],
    );
}

#[test]
fn a_crop_outside() {
    says(
        with_data(
            r#"Crop(input: "a", x: 60, y: 0, width: 8, height: 8)"#,
            &[(U8, Shape::new(64, 48, 1))],
        ),
        expect![[r#"
            line 4, column 1: node `out`: a crop of 8x8 at (60, 0) needs an input of 68x8, but it is 64x48; make the crop smaller, or `Pad` the input
                "out": Crop(input: "a", x: 60, y: 0, width: 8, height: 8)
                ^"#]],
    );
}

#[test]
fn a_centre_crop_too_large() {
    says(
        with_data(
            r#"CenterCrop(input: "a", width: 224, height: 224)"#,
            &[(U8, Shape::new(64, 48, 1))],
        ),
        expect![[r#"
            line 4, column 1: node `out`: the crop is 224x224, but the input is only 64x48; `Scale` or `Pad` it first
                "out": CenterCrop(input: "a", width: 224, height: 224)
                ^"#]],
    );
}

#[test]
fn a_huge_factor() {
    says(
        with_data(
            r#"Scale(input: "a", size: Factor(1e9))"#,
            &[(U8, Shape::new(64, 48, 1))],
        ),
        expect![[r#"
            line 4, column 1: node `out`: the image would be 64000000000x48000000000, but no side can be above 16777216
                "out": Scale(input: "a", size: Factor(1e9))
                ^"#]],
    );
}

#[test]
fn too_many_pixels() {
    says(
        with_data(
            r#"Scale(input: "a", size: Factor(1000))"#,
            &[(U8, Shape::new(64, 48, 1))],
        ),
        expect![[r#"
            line 4, column 1: node `out`: the number of pixels is 3072000000, but the limit `pixels` is 2147483648
                "out": Scale(input: "a", size: Factor(1000))
                ^"#]],
    );
}

#[test]
fn too_many_means() {
    says(
        with_data(
            r#"Normalize(input: "a", mean: [1, 2, 3], std: [1])"#,
            &[(U8, Shape::new(64, 48, 1))],
        ),
        expect![[r#"
            line 4, column 1: node `out`: `mean` has 3 numbers, but must have one, or one for each channel, of which the input has 1; declare the input's `color` to have pictures converted
                "out": Normalize(input: "a", mean: [1, 2, 3], std: [1])
                ^"#]],
    );
}

#[test]
fn a_short_table() {
    says(
        with_data(
            r#"Lut(input: "a", table: [1, 2, 3])"#,
            &[(U8, Shape::new(64, 48, 1))],
        ),
        expect![[r#"
            line 4, column 1: node `out`: `table` has 3 entries, but U8 needs 256
                "out": Lut(input: "a", table: [1, 2, 3])
                ^"#]],
    );
}

#[test]
fn grey_taken_for_colour() {
    says(
        with_data(
            r#"Color(input: "a", from: Rgb, to: Hsv)"#,
            &[(U8, Shape::new(64, 48, 1))],
        ),
        expect![[r#"
            line 4, column 1: node `out`: `from` is Rgb, which has 3 channels, but the input has 1; change `from`, or declare the input's `color`
                "out": Color(input: "a", from: Rgb, to: Hsv)
                ^"#]],
    );
}

#[test]
fn a_frame_that_is_not_packed() {
    says(
        with_data(
            r#"Color(input: "a", from: Nv12, to: Rgb)"#,
            &[(U8, Shape::new(63, 48, 1))],
        ),
        expect![[r#"
            line 4, column 1: node `out`: the input is 63x48, but a packed frame has an even width, and half as many rows of chroma below those of luma; give a frame of odd width its `chroma` apart
                "out": Color(input: "a", from: Nv12, to: Rgb)
                ^"#]],
    );
}

#[test]
fn batches_that_differ() {
    says(
        with_data(
            r#"Add(a: "a", b: "b")"#,
            &[2, 3].map(|n| (U8, Shape::new(4, 4, 1).with_batch(n))),
        ),
        expect![[r#"
            line 2, column 10: input `a`: it is a batch of 2, but another input is a batch of 3; give as many pictures, or one
                inputs: {"a": Image(),"b": Image()},
                         ^"#]],
    );
}

#[test]
fn an_array_of_another_type() {
    let graph = Graph::parse(r#"(inputs: {"a": Image(dtype: U8)}, outputs: ["a"])"#).unwrap();
    says(
        lower_for(&graph, &[(F32, Shape::new(4, 4, 1))]).unwrap_err(),
        expect![[r#"
            line 1, column 11: input `a`: the array is F32, but the graph declares U8; arrays are never converted, so convert it first or change `dtype`
                (inputs: {"a": Image(dtype: U8)}, outputs: ["a"])
                          ^"#]],
    );
}

#[test]
fn a_graph_built_in_code() {
    says(
        Graph::new()
            .input("a", Input::image())
            .node("out", ops::Box::new("a", 2))
            .output("out")
            .check()
            .unwrap_err(),
        expect!["node `out`: `size` is 2, but must be an odd number from 1"],
    );
}

#[test]
fn a_file_too_large() {
    says(
        file(&" ".repeat(3 << 20)),
        expect!["the file is larger than the limit `graph_bytes`, which is 2097152"],
    );
}

#[test]
fn a_file_is_named_and_so_is_a_wrong_encoding() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("job.ron");
    let error = |bytes: &[u8]| {
        std::fs::write(&path, bytes).unwrap();
        Graph::load(&path)
            .unwrap_err()
            .to_string()
            .replace(path.to_str().unwrap(), "job.ron")
    };
    expect![[r#"
        job.ron:2:2: a comment starts with `//`, not with `#`
            # café
            ^"#]]
    .assert_eq(&error(b"Pipeline(\r\n\t# caf\xC3\xA9\r\n)"));
    expect!["job.ron: line 2 is not UTF-8 text; if this is a pipeline file, save it as UTF-8"]
        .assert_eq(&error(b"Pipeline(\n// caf\xE9\n)"));
    assert!(
        Graph::load(folder.path())
            .unwrap_err()
            .to_string()
            .contains("cannot read the pipeline file")
    );
}

#[test]
fn components_of_what_is_no_mask() {
    says(
        with_data(r#"Components(input: "a")"#, &[(F32, Shape::new(4, 4, 1))]),
        expect![[r#"
            line 4, column 1: node `out`: the input is F32, but must be a U8 mask; put a `Threshold` before it
                "out": Components(input: "a")
                ^"#]],
    );
}

#[test]
fn a_connectivity_that_does_not_exist() {
    says(
        node(r#"Components(input: "a", connectivity: 6)"#),
        expect![[r#"
            line 4, column 45: node `out`: `connectivity` is 6, but must be 4 or 8
                "out": Components(input: "a", connectivity: 6)
                                                            ^"#]],
    );
}

#[test]
fn corners_of_a_colour_image() {
    says(
        node(r#"FastCorners(input: "rgb")"#),
        expect![[r#"
        line 4, column 1: node `out`: the input has 3 channels, but must have 1; put `Gray` or `Channel` before it
            "out": FastCorners(input: "rgb")
            ^"#]],
    );
}

#[test]
fn a_negative_distance() {
    says(
        node(r#"Points(input: "a", min_distance: -1)"#),
        expect![[r#"
            line 4, column 41: node `out`: `min_distance` is -1, but must be 0 or more
                "out": Points(input: "a", min_distance: -1)
                                                        ^"#]],
    );
}

#[test]
fn more_bins_than_values() {
    says(
        with_data(
            r#"Histogram(input: "a", bins: 257)"#,
            &[(U8, Shape::new(4, 4, 1))],
        ),
        expect![[r#"
            line 4, column 1: node `out`: `bins` is 257, but must be at most 256 for U8
                "out": Histogram(input: "a", bins: 257)
                ^"#]],
    );
}

#[test]
fn an_integral_that_could_overflow() {
    says(
        with_data(
            r#"Integral(input: "a")"#,
            &[(U8, Shape::new(5000, 4000, 1))],
        ),
        expect![[r#"
            line 4, column 1: node `out`: the sums of 5000x4000 pixels of U8 may not fit U32; give `dtype: U64`
                "out": Integral(input: "a")
                ^"#]],
    );
}

#[test]
fn drawing_a_list_that_has_no_places() {
    says(
        node(r#"Draw(input: "a", items: "stats"), "stats": Stats(input: "a")"#),
        expect![[r#"
            line 4, column 1: node `out`: `items` is a list with no `x` and `y`; give it points or boxes, as from `Points` or `Components`
                "out": Draw(input: "a", items: "stats"), "stats": Stats(input: "a")
                ^"#]],
    );
}

#[test]
fn a_size_like_an_unknown_node() {
    says(
        node(r#"Scale(input: "a", size: Like("floar"))"#),
        expect![[r#"
            line 4, column 37: node `out`: unknown input or node `floar`; did you mean `float`?
                "out": Scale(input: "a", size: Like("floar"))
                                                    ^"#]],
    );
}

#[test]
fn a_size_like_a_number() {
    says(
        node(r#"Scale(input: "a", size: Like(2))"#),
        expect![[r#"
        line 4, column 37: node `out`: `size` is 2, but must be the name of an input or a node, in double quotes
            "out": Scale(input: "a", size: Like(2))
                                                ^"#]],
    );
}

#[test]
fn a_size_like_a_list() {
    says(
        node(r#"Scale(input: "a", size: Like("stats")), "stats": Stats(input: "a")"#),
        expect![[r#"
            line 4, column 37: node `out`: `size` takes an image, but "stats" is a list
                "out": Scale(input: "a", size: Like("stats")), "stats": Stats(input: "a")
                                                    ^"#]],
    );
}

#[test]
fn a_size_that_closes_a_cycle() {
    says(
        node(r#"Scale(input: "a", size: Like("next")), "next": Not(input: "out")"#),
        expect![[r#"
            line 4, column 1: node `out`: these nodes read each other in a cycle: `out`, `next`; only `Previous` with a `first` can close one
                "out": Scale(input: "a", size: Like("next")), "next": Not(input: "out")
                ^"#]],
    );
}

#[test]
fn an_operator_that_is_no_near_miss() {
    says(
        node(r#"Sift(input: "a")"#),
        expect![[r#"
        line 4, column 8: node `out`: unknown operator `Sift`; `pixgraph ops` lists them
            "out": Sift(input: "a")
                   ^"#]],
    );
}

#[test]
fn a_type_that_a_wider_one_holds() {
    says(
        with_data(
            r#"Color(input: "a", from: Rgb, to: Hsv)"#,
            &[(Element::U16, Shape::new(4, 4, 3))],
        ),
        expect![[r#"
            line 4, column 1: node `out`: the input is U16, but must be U8, F16 or F32; put a `Convert` to F32 before it
                "out": Color(input: "a", from: Rgb, to: Hsv)
                ^"#]],
    );
}

#[test]
fn a_type_that_f32_would_round() {
    says(
        with_data(
            r#"Box(input: "a", size: 3)"#,
            &[(Element::I32, Shape::new(4, 4, 1))],
        ),
        expect![[r#"
            line 4, column 1: node `out`: the input is I32, but must be U8, I8, U16, I16, F16 or F32; put a `Convert` to F32 before it, which rounds integers above 2^24
                "out": Box(input: "a", size: 3)
                ^"#]],
    );
}

#[test]
fn a_type_that_would_saturate() {
    says(
        with_data(
            r#"Equalize(input: "a")"#,
            &[(Element::U16, Shape::new(4, 4, 1))],
        ),
        expect![[r#"
            line 4, column 1: node `out`: the input is U16, but must be U8; a `Convert` before it rounds and saturates, so give that a `scale` and an `offset` that fit the values to the new type
                "out": Equalize(input: "a")
                ^"#]],
    );
}

#[test]
fn two_types_that_no_third_holds() {
    says(
        with_data(
            r#"Add(a: "a", b: "b")"#,
            &[
                (Element::I32, Shape::new(4, 4, 1)),
                (F32, Shape::new(4, 4, 1)),
            ],
        ),
        expect![[r#"
            line 4, column 1: node `out`: `a` is I32 and `b` is F32, but they must have one type; `Convert` one, which rounds and saturates what the other's type cannot hold
                "out": Add(a: "a", b: "b")
                ^"#]],
    );
}
