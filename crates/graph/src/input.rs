//! What a graph declares of an input.

use pixgraph_ir::{Column, ColumnType, Element};

use crate::{
    field::{Field, Written},
    schema::FieldType,
    syntax::{Tree, same_word},
};

choice! {
    /// The channels that an input has.
    ColorMode {
        /// One channel.
        Gray,
        /// Red, green and blue.
        Rgb,
        /// Red, green, blue and alpha.
        Rgba,
        /// One channel of stored values, such as the classes of a mask: a palette's indices, or grey samples.
        /// Nothing is scaled, and a value that the declared type cannot hold is an error.
        Labels,
    }
}

impl ColorMode {
    pub(crate) fn channels(self) -> usize {
        match self {
            Self::Gray | Self::Labels => 1,
            Self::Rgb => 3,
            Self::Rgba => 4,
        }
    }
}

/// What a graph expects of one input.
///
/// Pictures and video are converted to the declared colour and type. Arrays must already match them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[must_use]
pub struct Input {
    color: Option<ColorMode>,
    dtype: Option<Element>,
    bits: Option<u32>,
    channels: Option<usize>,
    planar: bool,
    draft: Option<usize>,
    columns: Option<&'static [Column]>,
}

impl Input {
    /// An image that is taken as it is.
    pub fn image() -> Self {
        Self {
            color: None,
            dtype: None,
            bits: None,
            channels: None,
            planar: false,
            draft: None,
            columns: None,
        }
    }

    /// A list with these columns, which are F32 unless [`Input::column`] says otherwise.
    ///
    /// A name has letters, digits and `_`, and does not start with a digit.
    pub fn list(columns: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        let columns = columns
            .into_iter()
            .map(|name| Column::named(name.as_ref(), ColumnType::F32));
        Self {
            columns: Some(Column::interned(&Vec::from_iter(columns))),
            ..Self::image()
        }
    }

    /// Declares the type of a list's column, which is added if it is not there yet.
    pub fn column(self, name: &str, ty: ColumnType) -> Self {
        let mut columns = self.columns.unwrap_or_default().to_vec();
        match columns.iter_mut().find(|column| column.name() == name) {
            Some(known) => *known = Column::named(name, ty),
            None => columns.push(Column::named(name, ty)),
        }
        self.with_columns(&columns)
    }

    pub(crate) fn with_columns(self, columns: &[Column]) -> Self {
        Self {
            columns: Some(Column::interned(columns)),
            ..self
        }
    }

    /// Declares how many channels it has, up to 1,024. An array may have more than 4 only if they are declared.
    pub fn channels(self, channels: usize) -> Self {
        Self {
            channels: Some(channels),
            ..self
        }
    }

    /// Declares that an array is (C,H,W) or (N,C,H,W), with any number of channels.
    ///
    /// That matters for `.npy` files and in Python. A [`Shape`](pixgraph_ir::Shape) knows the order of its own axes.
    pub fn planar(self, planar: bool) -> Self {
        Self { planar, ..self }
    }

    /// Lets a JPEG file be decoded at a half, a quarter or an eighth of its size, as long as both sides keep at least so
    /// many pixels. That is Pillow's `draft`. It is quicker, but the graph then sees a smaller picture.
    pub fn draft(self, least_side: usize) -> Self {
        Self {
            draft: Some(least_side),
            ..self
        }
    }

    /// The least side of a draft, if one is declared.
    pub fn declared_draft(&self) -> Option<usize> {
        self.draft
    }

    /// The number of channels, if it is declared as a number.
    pub fn declared_channels(&self) -> Option<usize> {
        self.channels
    }

    /// Whether its arrays are declared to be planar.
    pub fn is_planar(&self) -> bool {
        self.planar
    }

    /// The columns, if it is a list.
    pub fn declared_columns(&self) -> Option<&'static [Column]> {
        self.columns
    }

    /// Declares its channels.
    pub fn color(self, color: ColorMode) -> Self {
        Self {
            color: Some(color),
            ..self
        }
    }

    /// Declares its element type.
    pub fn dtype(self, dtype: Element) -> Self {
        Self {
            dtype: Some(dtype),
            ..self
        }
    }

    /// Declares that its samples use only so many low bits, from 1 to 32.
    ///
    /// Their range is scaled to that of the type, which for floats is 0 to 1. This holds for arrays too.
    pub fn bits(self, bits: u32) -> Self {
        Self {
            bits: Some(bits),
            ..self
        }
    }

    /// The channels, if they are declared.
    pub fn declared_color(&self) -> Option<ColorMode> {
        self.color
    }

    /// The element type, if it is declared.
    pub fn declared_dtype(&self) -> Option<Element> {
        self.dtype
    }

    /// The word that a file declares it with.
    pub(crate) fn kind(self) -> &'static str {
        if self.columns.is_some() {
            "List"
        } else {
            "Image"
        }
    }

    /// What it declares, as the fields of an `Image(..)` or a `List(..)`.
    pub(crate) fn fields(self) -> impl Iterator<Item = (&'static str, Tree)> {
        let names = |field, ty: Option<ColumnType>| {
            let columns = self
                .columns?
                .iter()
                .filter(|column| ty.is_none_or(|ty| column.ty() == ty));
            let names = Vec::from_iter(columns.map(|column| Tree::text(column.name())));
            (ty.is_none() || !names.is_empty()).then(|| (field, Tree::list(names)))
        };
        let layout = [
            self.channels
                .map(|channels| ("channels", Tree::number(channels))),
            self.planar.then(|| ("planar", bool::tree(true))),
            self.draft.map(|side| ("draft", Tree::number(side))),
            names("columns", None),
            names("ints", Some(ColumnType::Int)),
            names("doubles", Some(ColumnType::F64)),
        ];
        self.conversions().chain(layout.into_iter().flatten())
    }

    /// Those of its fields that say what a picture is converted to.
    pub(crate) fn conversions(self) -> impl Iterator<Item = (&'static str, Tree)> {
        let color = self.color.map(|color| ("color", ColorMode::tree(color)));
        let dtype = self.dtype.map(|dtype| ("dtype", Element::tree(dtype)));
        let bits = self.bits.map(|bits| ("bits", Tree::number(bits)));
        [color, dtype, bits].into_iter().flatten()
    }

    /// The type of such a field, if it is a choice.
    pub(crate) fn type_of(field: &str) -> Option<FieldType> {
        let choices = [("color", ColorMode::TYPE), ("dtype", Element::TYPE)];
        let found = choices.into_iter().find(|(name, _)| same_word(name, field));
        found.map(|(_, ty)| ty)
    }

    /// The bits in use, if they are declared.
    pub fn declared_bits(&self) -> Option<u32> {
        self.bits
    }
}
