//! What a loader is given for one item.

use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

use crate::{Frame, ParamValue, Tensor};

/// The data for one input: the path of a file, the bytes of one, or a [`Frame`]. Each converts to it.
#[derive(Clone, Debug)]
pub struct Data(pub(super) Source);

#[derive(Clone, Debug)]
pub(super) enum Source {
    Path(PathBuf),
    Bytes(Arc<Vec<u8>>),
    Frame(Arc<Frame>),
}

macro_rules! data_from {
    ($($ty:ty => |$value:ident| $source:expr;)*) => {$(
        impl From<$ty> for Data {
            fn from($value: $ty) -> Self {
                Self($source)
            }
        }
    )*};
}

data_from! {
    PathBuf => |path| Source::Path(path);
    &Path => |path| Source::Path(path.into());
    String => |path| Source::Path(path.into());
    &str => |path| Source::Path(path.into());
    Vec<u8> => |bytes| Source::Bytes(bytes.into());
    &[u8] => |bytes| Source::Bytes(bytes.to_vec().into());
    Frame => |frame| Source::Frame(frame.into());
    Tensor => |array| Source::Frame(Frame::from(array).into());
}

/// The inputs of one item, and any parameters of its own. [`Data`] converts to one, for a graph with one input.
#[derive(Clone, Debug, Default)]
pub struct Item {
    /// With no name, it is for the graph's first input.
    pub(super) inputs: Vec<(Option<String>, Data)>,
    pub(super) params: Vec<(String, ParamValue)>,
}

impl Item {
    /// An item with nothing in it.
    pub fn new() -> Self {
        Self::default()
    }

    /// Gives an input its data.
    #[must_use]
    pub fn input(mut self, name: &str, data: impl Into<Data>) -> Self {
        self.inputs.push((Some(name.to_owned()), data.into()));
        self
    }

    /// Replaces a parameter for this item.
    #[must_use]
    pub fn param(mut self, name: &str, value: impl Into<ParamValue>) -> Self {
        self.params.push((name.to_owned(), value.into()));
        self
    }

    /// That of its first file.
    pub(super) fn path(&self) -> Option<PathBuf> {
        self.inputs.iter().find_map(|(_, data)| match &data.0 {
            Source::Path(path) => Some(path.clone()),
            Source::Bytes(_) | Source::Frame(_) => None,
        })
    }
}

impl<T: Into<Data>> From<T> for Item {
    fn from(data: T) -> Self {
        Self {
            inputs: vec![(None, data.into())],
            params: Vec::new(),
        }
    }
}
