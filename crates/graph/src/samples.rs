//! Fits the sample nodes of the catalogue into graphs, for tests.

/// The names that samples read.
pub const OPERANDS: [&str; 3] = ["a", "b", "c"];

const POINTS: &str = r#"Points(input: "a", limit: 40)"#;
const BOXES: &str = r#"Compute(items: "n0", formula: "x = x - 1.5; width = 3 + x % 7; height = 2.5 + y; score = sin(x * y); class = int(index % 3)")"#;
const CORNERS: &str = r#"Compute(items: "n0", formula: "x0 = x; y0 = y; x1 = x + 9; y1 = y - 1; x2 = x + 7; y2 = y + 6; x3 = x - 1; y3 = y + 4")"#;
const LETTERBOX: &str = r#"Letterbox(input: "a", width: 20, height: 14)"#;
const FEATURES: &str = r#"Orb(input: "a", limit: 20, levels: 1, margin: 0)"#;
const OTHER_FEATURES: &str = r#"Orb(input: "b", limit: 30, levels: 1, margin: 0)"#;
/// The nodes `n0`, `n1` and so on that may come before a sample, with what it then reads as `a` and `b`.
const SOURCES: [(&[&str], [&str; 2]); 9] = [
    (&[], ["a", "b"]),
    (&[POINTS], ["a", "n0"]),
    (&[POINTS], ["n0", "b"]),
    (&[POINTS, BOXES], ["a", "n1"]),
    (&[POINTS, BOXES], ["n1", "b"]),
    (&[POINTS, CORNERS], ["a", "n1"]),
    (&[POINTS, LETTERBOX], ["n0", "n1"]),
    (&[POINTS, BOXES], ["n1", "n0"]),
    (&[FEATURES, OTHER_FEATURES], ["n0", "n1"]),
];

/// Chains of nodes, named `n0`, `n1` and so on, that end with the sample. The first is the sample alone. The others
/// are for one that reads a list, or the geometry of a node.
pub fn after_sources(sample: &str) -> impl Iterator<Item = Vec<String>> {
    SOURCES.into_iter().map(move |(sources, [a, b])| {
        let sources = sources.iter().map(|&source| source.to_owned());
        sources
            .chain([with_operands(sample, [a, b, "c"])])
            .collect()
    })
}

/// The text of a sample, with these names in place of `a`, `b` and `c`.
pub fn with_operands(sample: &str, operands: [&str; 3]) -> String {
    // Split at quotes, every second piece is a string. Keys and formulas name no node.
    let mut pieces: Vec<&str> = sample.split('"').collect();
    for at in (1..pieces.len() - 1).step_by(2) {
        let names_a_node =
            !pieces[at + 1].starts_with(':') && !pieces[at - 1].ends_with("formula: ");
        match OPERANDS.iter().position(|&name| name == pieces[at]) {
            Some(operand) if names_a_node => pieces[at] = operands[operand],
            _ => {}
        }
    }
    pieces.join("\"")
}
