//! What tells the runs that can share a plan from those that cannot.

use pixgraph_graph::{DrawKey, InputSpec};
use smallvec::SmallVec;

use crate::{Number, ParamValue, backends::Opened};

/// A vector with an item for each input, output or parameter. For most graphs it needs no allocation.
pub(crate) type Few<T> = SmallVec<[T; 8]>;

/// All that a plan depends on. Each vector is in the graph's order.
#[derive(Clone)]
pub(crate) struct Signature {
    pub inputs: Few<InputSpec>,
    pub params: Few<ParamValue>,
    /// What it draws by, if it draws.
    pub key: Option<DrawKey>,
    /// Which outputs are computed.
    pub wanted: Few<bool>,
    /// The back end that its data are on, if that is a GPU.
    pub gpu: Option<Opened>,
}

impl PartialEq for Signature {
    fn eq(&self, other: &Self) -> bool {
        (self.inputs == other.inputs && self.wanted == other.wanted && self.key == other.key)
            && match (&self.gpu, &other.gpu) {
                (Some(own), Some(other)) => own.is_same(other),
                (own, other) => own.is_none() && other.is_none(),
            }
            && (self.params.iter().zip(&other.params)).all(|(a, b)| is_same_value(a, b))
    }
}

/// Whether two values give the same bytes. As numbers 0.0 and -0.0 are equal, but their results may differ.
pub(crate) fn is_same_value(a: &ParamValue, b: &ParamValue) -> bool {
    let sign = |number: Number| number.to_f64().is_sign_negative();
    match (a.as_list(), b.as_list()) {
        (Some(a), Some(b)) => {
            a.len() == b.len() && a.iter().zip(b).all(|(a, b)| is_same_value(a, b))
        }
        _ => a == b && a.as_number().map(sign) == b.as_number().map(sign),
    }
}
