//! A small case of an operator, as its file writes it.

/// One node, its inputs, and a result that was worked out by hand.
///
/// An image is written as `"U8: 1 2 3; 4 5 6"`, with `;` between rows and `,` between the channels
/// of a pixel. A list is written as `"list: 3 4 9; 1 1 7"`, with `;` between items. As an input it
/// starts with its columns in place of `list`, and is given as an array.
#[derive(Clone, Copy, Debug)]
pub struct Case {
    /// What it shows.
    pub name: &'static str,
    /// A node that reads `"a"`, `"b"` and `"c"`, or the entries of a map of nodes that has an `"out"`.
    pub node: &'static str,
    /// The graph's only output.
    pub output: &'static str,
    pub(crate) inputs: &'static [&'static str],
    pub(crate) expected: &'static str,
    /// How far a number may be from the expected one.
    pub tolerance: f64,
    /// If the result has a picture for each item of a list, how many. They are written one below another.
    pub(crate) pictures: Option<usize>,
}

impl Case {
    pub(crate) const fn new(
        name: &'static str,
        node: &'static str,
        inputs: &'static [&'static str],
        expected: &'static str,
    ) -> Self {
        Self {
            name,
            node,
            output: "out",
            inputs,
            expected,
            tolerance: 0.0,
            pictures: None,
        }
    }

    pub(crate) const fn within(self, tolerance: f64) -> Self {
        Self { tolerance, ..self }
    }

    pub(crate) const fn of_items(self, pictures: usize) -> Self {
        Self {
            pictures: Some(pictures),
            ..self
        }
    }

    pub(crate) const fn of_output(self, output: &'static str) -> Self {
        Self { output, ..self }
    }
}
