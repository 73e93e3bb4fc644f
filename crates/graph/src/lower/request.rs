//! What a graph is lowered for.

use pixgraph_ir::{Column, Element, Rect, Shape, YuvFormat};

use crate::{DrawKey, ParamValue};

/// What one program is for. The limits are the graph's own.
#[derive(Clone, Copy, Debug)]
pub struct Request<'a> {
    /// What each of [`Graph::inputs`](crate::Graph::inputs) is given, in that order.
    pub inputs: &'a [InputSpec],
    /// Values that replace the defaults of parameters.
    pub params: &'a [(String, ParamValue)],
    /// The outputs to compute, in this order. `None` is all of [`Graph::outputs`](crate::Graph::outputs).
    pub outputs: Option<&'a [String]>,
    /// Whether there is no state yet from a run before.
    pub first_run: bool,
    /// What parameters and nodes draw by.
    pub key: DrawKey,
}

impl<'a> Request<'a> {
    /// A first run, for every output, with the default parameters.
    pub fn new(inputs: &'a [InputSpec]) -> Self {
        Self {
            inputs,
            params: &[],
            outputs: None,
            first_run: true,
            key: DrawKey::default(),
        }
    }
}

/// What one input is given.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum InputSpec {
    /// An array. It is never converted, so it must be what the input declares.
    Array(Element, Shape),
    /// A decoded picture: grey, grey and alpha, RGB or RGBA. It is converted as the input declares.
    Picture(Element, Shape),
    /// A U8 picture of this shape, of which the data hold only a part. That must cover all that the results need.
    Part(Shape, Rect),
    /// A frame in U8 planes, with the shape of its luma. It is RGB unless the input declares otherwise.
    Yuv(YuvFormat, Shape),
    /// A list with these columns, in a U64 tensor that is [packed](pixgraph_ir::collective::Rows::is_packed).
    List(&'static [Column], Shape),
}

impl InputSpec {
    /// Its size.
    pub fn shape(&self) -> Shape {
        *{ *self }.shape_mut()
    }

    /// Its size, to change it.
    pub fn shape_mut(&mut self) -> &mut Shape {
        let (Self::Array(_, shape)
        | Self::Picture(_, shape)
        | Self::Part(shape, _)
        | Self::Yuv(_, shape)
        | Self::List(_, shape)) = self;
        shape
    }
}
