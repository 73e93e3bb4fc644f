//! What a graph declares of an input.

use pixgraph_ir::Element;

use crate::{
    catalogue::FieldType,
    field::{Field, Written},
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
}

impl Input {
    /// An image that is taken as it is.
    pub fn image() -> Self {
        Self {
            color: None,
            dtype: None,
            bits: None,
        }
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

    /// What it declares, as the fields of an `Image(..)`.
    pub(crate) fn fields(self) -> impl Iterator<Item = (&'static str, Tree)> {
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
