//! Weights of 0 on floats. A sample of weight 0 plays no part, even if it is NaN or infinite.

use pixgraph_ir::{Type, UniformId, Value};

use crate::lower::Context;

/// A weight that is given at run time, and is the same for every pixel.
#[derive(Clone, Copy)]
pub(crate) struct Weight {
    uniform: UniformId,
    is_zero: bool,
}

impl Weight {
    pub fn new(cx: &mut Context, weight: f32) -> Self {
        Self {
            uniform: cx.float_uniform(weight),
            is_zero: weight == 0.0,
        }
    }

    /// `sample * weight`, in F32.
    pub fn times(self, sample: Value<'_>) -> Value<'_> {
        self.operand(sample) * self.uniform
    }

    /// `sample * weight + addend`, in F32 and rounded once.
    pub fn fma<'e>(self, sample: Value<'e>, addend: Value<'e>) -> Value<'e> {
        self.operand(sample).fma(self.uniform, addend)
    }

    /// Only floats under a weight of 0 pay for a test, in a kernel of their own.
    fn operand(self, sample: Value<'_>) -> Value<'_> {
        if self.is_zero && sample.ty() == Type::Float {
            is_finite(sample).select(sample, 0.0)
        } else {
            sample.to_float()
        }
    }
}

pub(crate) fn is_finite(value: Value<'_>) -> Value<'_> {
    value.abs().less(f32::INFINITY)
}

/// `sample * weight` for a weight that differs from pixel to pixel, and 0 where that weight is 0.
pub(crate) fn weighted<'e>(sample: Value<'e>, weight: Value<'e>) -> Value<'e> {
    weight.equal(0.0).select(0.0, sample * weight)
}
