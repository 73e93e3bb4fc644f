//! What `operator!` records of one operator.

mod case;

pub use case::Case;

use crate::{
    emit::{Context, Results},
    field::FieldReader,
    schema::{Field, unindented},
};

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
