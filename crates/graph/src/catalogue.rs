//! Every operator and its fields, as data: for `pixgraph ops`, the reference page and Python.

use crate::{
    Problem,
    cases::Case,
    field::FieldReader,
    lower::{Context, Results},
    syntax::same_word,
    wording::one_of,
};

/// Every operator, family by family.
pub fn operators() -> &'static [&'static Operator] {
    crate::ops::ALL
}

/// What other libraries call some of the operators.
const ELSEWHERE: &[(&str, &str)] = &[
    ("AddWeighted", "Blend"),
    ("Blur", "Gaussian"),
    ("BatchedNms", "BoxNms"),
    ("BoxFilter", "Box"),
    ("CvtColor", "Color"),
    ("EqualizeHist", "Equalize"),
    ("Filter2D", "Convolve"),
    ("GaussianBlur", "Gaussian"),
    ("Grayscale", "Gray"),
    ("Invert", "Not"),
    ("MedianBlur", "Median"),
    ("RandomErasing", "Erase"),
    ("RandomGrayscale", "Desaturate"),
    ("RandomHorizontalFlip", "Flip"),
    ("Resize", "Scale"),
    ("RoiAlign", "CropItems"),
];

/// The first node of a graph that remembers earlier frames.
pub fn stateful_node(graph: &crate::Graph) -> Option<&str> {
    let remembers = |name| find(name).is_ok_and(|operator| operator.family == Family::Time);
    let mut nodes = graph.nodes();
    nodes.find_map(|(name, node)| remembers(node.operator()).then_some(name))
}

/// The first node of a graph that joins the pictures of a batch.
pub fn joining_node(graph: &crate::Graph) -> Option<&str> {
    graph
        .nodes()
        .find_map(|(name, node)| (node.operator() == "Project").then_some(name))
}

/// The first node of a graph that draws random numbers.
pub fn drawing_node(graph: &crate::Graph) -> Option<&str> {
    graph
        .nodes()
        .find_map(|(name, node)| node.draws().then_some(name))
}

/// Whether the items of a graph may differ in which steps they take.
pub fn has_branches(graph: &crate::Graph) -> bool {
    (graph.nodes())
        .any(|(_, node)| node.draws() || node.is_choice() || node.field("when").is_some())
}

/// The operator of this name, in any letter case.
pub fn find(name: &str) -> Result<&'static Operator, Problem> {
    let mut all = operators().iter().copied();
    all.find(|operator| same_word(operator.name, name))
        .ok_or_else(|| {
            let mut problem =
                Problem::unknown("operator", name, operators().iter().map(|op| op.name));
            if let Problem::Unknown { hint, .. } = &mut problem {
                match ELSEWHERE.iter().find(|(theirs, _)| same_word(theirs, name)) {
                    Some((_, ours)) => *hint = format!("; did you mean `{ours}`?"),
                    None if same_word(name, "Use") => {
                        *hint = "; only a pipeline file can use another".to_owned()
                    }
                    None if hint.is_empty() => *hint = "; `pixgraph ops` lists them".to_owned(),
                    None => {}
                }
            }
            problem
        })
}

/// A kind of computation.
#[derive(Debug)]
pub struct Operator {
    /// Its name in a pipeline file.
    pub name: &'static str,
    /// Its group in the reference.
    pub family: Family,
    pub(crate) doc_lines: &'static [&'static str],
    /// Its fields, the required ones first.
    pub fields: &'static [Field],
    /// The results that it has beside its main one, each named `node.port`.
    pub ports: &'static [&'static str],
    /// Small inputs with results that were worked out by hand.
    pub cases: &'static [Case],
    /// Nodes for random graphs. They read `"a"`, `"b"` and `"c"`, and may refuse some types or sizes.
    pub samples: &'static [&'static str],
    pub(crate) lower: fn(&mut FieldReader, &mut Context) -> Option<Results>,
}

impl PartialEq for Operator {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name
    }
}

impl Operator {
    /// What it does, in Markdown.
    pub fn doc(&self) -> String {
        unindented(self.doc_lines).join("\n")
    }

    /// The first paragraph of [`Operator::doc`], on one line.
    pub fn summary(&self) -> String {
        let first = self.doc_lines.split(|line| line.is_empty()).next();
        unindented(first.unwrap_or_default()).join(" ")
    }

    /// A node as a file has it, with each default: `Nms(input, window: 3, border?)`.
    pub fn signature(&self) -> String {
        let field = |field: &Field| match (field.required, field.default) {
            (_, Some(default)) => format!("{}: {default}", field.name),
            (true, _) => field.name.to_owned(),
            (false, _) => format!("{}?", field.name),
        };
        let fields: Vec<String> = self.fields.iter().map(field).collect();
        format!("{}({})", self.name, fields.join(", "))
    }
}

fn unindented(lines: &[&'static str]) -> Vec<&'static str> {
    lines
        .iter()
        .map(|line| line.strip_prefix(' ').unwrap_or(line))
        .collect()
}

/// A group of operators.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Family {
    /// Pixel by pixel.
    Arithmetic,
    /// Channels and their order.
    Color,
    /// Sizes and positions.
    Geometry,
    /// Windows.
    Filters,
    /// Whole pictures.
    Statistics,
    /// Points, edges and boxes.
    Features,
    /// Labels, and what makes and measures them.
    Objects,
    /// Lists that are made of others, and crops.
    Lists,
    /// Changes of tone with Pillow's bytes, for training.
    Tone,
    /// Operators that draw random numbers.
    Random,
    /// State from run to run.
    Time,
}

impl Family {
    /// A heading.
    pub fn title(self) -> &'static str {
        match self {
            Self::Arithmetic => "Arithmetic",
            Self::Color => "Colour and layout",
            Self::Geometry => "Geometry",
            Self::Filters => "Filters",
            Self::Statistics => "Statistics",
            Self::Features => "Features",
            Self::Objects => "Objects",
            Self::Lists => "Lists",
            Self::Tone => "Tone",
            Self::Random => "Random augmentations",
            Self::Time => "Across frames",
        }
    }
}

/// A field of an operator.
#[derive(Debug)]
pub struct Field {
    /// Its name.
    pub name: &'static str,
    pub(crate) doc_lines: &'static [&'static str],
    /// What it takes.
    pub ty: FieldType,
    /// Whether every node must give it.
    pub required: bool,
    /// What stands for it when it is left out, as RON.
    pub default: Option<&'static str>,
}

impl Field {
    /// What it means, on one line.
    pub fn doc(&self) -> String {
        unindented(self.doc_lines).join(" ")
    }
}

/// What a field takes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct FieldType {
    /// How it is written.
    pub kind: FieldKind,
    /// The name of a choice, or else words such as "an odd number".
    pub name: &'static str,
    /// For a choice, each variant as it is written, such as `Constant(value)`, and what it means.
    pub variants: &'static [(&'static str, &'static str)],
    /// Whether the name of a value may stand in place of its numbers.
    pub takes_value: bool,
}

impl FieldType {
    pub(crate) const fn new(kind: FieldKind, name: &'static str) -> Self {
        Self {
            kind,
            name,
            variants: &[],
            takes_value: false,
        }
    }

    pub(crate) const fn or_value(self) -> Self {
        Self {
            takes_value: true,
            ..self
        }
    }

    /// The name of each variant, and those of the values in its brackets.
    pub(crate) fn forms(&self) -> impl Iterator<Item = (&'static str, Vec<&'static str>)> + use<> {
        self.variants.iter().map(|(form, _)| {
            let mut words = form
                .split(['(', ',', ')', ' '])
                .filter(|word| !word.is_empty());
            (words.next().unwrap_or_default(), words.collect())
        })
    }

    pub(crate) const fn choice(
        name: &'static str,
        variants: &'static [(&'static str, &'static str)],
    ) -> Self {
        Self {
            kind: FieldKind::Choice,
            name,
            variants,
            takes_value: false,
        }
    }

    /// Words that complete "it must be".
    pub fn wanted(&self) -> String {
        let quoted = self.variants.iter().map(|(form, _)| format!("`{form}`"));
        match self.kind {
            FieldKind::Choice => one_of(&quoted.collect::<Vec<_>>()),
            _ => self.name.to_owned(),
        }
    }
}

/// How a field is written. Wherever a number stands, `"$name"` may.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FieldKind {
    /// The name of an input or a node, in quotes.
    Input,
    /// A list of such names.
    Inputs,
    /// A map from new names to such names.
    NamedInputs,
    /// A whole number.
    Integer,
    /// A whole number, or a list of a width and a height.
    Sides,
    /// Any number.
    Number,
    /// A list of numbers.
    Numbers,
    /// A list of lists of numbers.
    Matrix,
    /// `true` or `false`.
    Bool,
    /// Text in quotes.
    Text,
    /// One of [`FieldType::variants`], with no quotes.
    Choice,
}

impl FieldKind {
    /// Whether every text in such a field is the name of an input or a node.
    pub(crate) fn names_nodes(self) -> bool {
        matches!(self, Self::Input | Self::Inputs | Self::NamedInputs)
    }
}
