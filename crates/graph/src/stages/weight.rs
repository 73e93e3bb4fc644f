//! Weights of 0 on floats. A sample of weight 0 plays no part, even if it is NaN or infinite.

use pixgraph_ir::{Element, Operand, Type, Value};

use crate::{
    Problem,
    emit::{Context, Image, Setting},
    field::Amount,
};

/// A weight that is given at run time, and is the same for every pixel.
#[derive(Clone, Copy)]
pub(crate) struct Weight {
    setting: Setting,
    may_be_zero: bool,
}

impl Weight {
    pub fn new(cx: &mut Context, weight: f32) -> Self {
        Self {
            setting: Setting::Uniform(cx.float_uniform(weight)),
            may_be_zero: weight == 0.0,
        }
    }

    /// Those of a field, one for each channel of `image`.
    pub fn each(
        cx: &mut Context,
        amount: &Amount<f64>,
        image: &Image,
        field: &str,
    ) -> Result<Vec<Self>, Problem> {
        let may_be_zero = amount.known().is_none_or(|weight| weight as f32 == 0.0);
        let settings = amount.settings(cx, image, field)?.into_iter();
        Ok(settings
            .map(|setting| Self {
                setting,
                may_be_zero,
            })
            .collect())
    }

    /// `sample * weight`, in F32.
    pub fn times(self, sample: Value<'_>) -> Value<'_> {
        self.operand(sample) * self.setting
    }

    /// `sample * weight + addend`, in F32 and rounded once.
    pub fn fma<'e>(self, sample: Value<'e>, addend: impl Operand<'e>) -> Value<'e> {
        self.operand(sample).fma(self.setting, addend)
    }

    /// Only floats under a weight that may be 0 pay for a test, in a kernel of their own.
    fn operand(self, sample: Value<'_>) -> Value<'_> {
        match (self.may_be_zero && sample.ty() == Type::Float, self.setting) {
            (false, _) => sample.to_float(),
            (true, Setting::Uniform(_)) => is_finite(sample).select(sample, 0.0),
            (true, computed) => {
                let weight = is_finite(sample).select(1.0, computed);
                weight.equal(0.0).select(0.0, sample)
            }
        }
    }
}

/// 1 less a value that a node computes.
pub(crate) fn complement(cx: &mut Context, value: &Image) -> Amount<f64> {
    Amount::Computed(cx.map(value, Element::F32, |e, plane| {
        e.constant(1.0) - e.read(plane).to_float()
    }))
}

pub(crate) fn is_finite(value: Value<'_>) -> Value<'_> {
    value.abs().less(f32::INFINITY)
}

/// `sample * weight` for a weight that differs from pixel to pixel, and 0 where that weight is 0.
pub(crate) fn weighted<'e>(sample: Value<'e>, weight: Value<'e>) -> Value<'e> {
    weight.equal(0.0).select(0.0, sample * weight)
}
