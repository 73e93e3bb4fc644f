//! The data of an input, once they are ready to be lent to a call.

use pixgraph::{DeviceTensor, Error, Frame, FrameView, View, YuvFormat, internal::Reading};
use pixgraph_gpu::Gpu;
use pyo3::prelude::*;

use crate::{
    buffers::Lent,
    errors::{self, InputError},
};

/// One array of an input.
pub enum Samples {
    Host(Lent),
    Device(DeviceTensor),
}

impl Samples {
    fn view(&self) -> View<'_> {
        match self {
            Self::Host(array) => array.view(),
            Self::Device(tensor) => tensor.view(),
        }
    }
}

/// The data of one input.
pub enum Data {
    Array(Samples),
    Picture(Samples),
    /// A picture, and another reading of it.
    PictureAnd(Reading, Box<[Samples; 2]>),
    Yuv(YuvFormat, Vec<Samples>),
    /// A file that has been read, or a list.
    Owned(Frame),
}

impl Data {
    pub fn view(&self) -> FrameView<'_> {
        match self {
            Self::Array(array) => array.view().into(),
            Self::Picture(array) => FrameView::picture(array.view()),
            Self::PictureAnd(reading, both) => {
                FrameView::picture_and(both[0].view(), *reading, both[1].view())
            }
            Self::Owned(frame) => frame.view(),
            Self::Yuv(format, planes) => {
                yuv_view(*format, planes).expect("checked when it was made")
            }
        }
    }

    /// A frame that no later change in Python can reach.
    pub fn into_frame(self) -> PyResult<Frame> {
        match self {
            Self::Owned(frame) => Ok(frame),
            lent if lent.gpu().is_some() => Err(on_gpu_in_map()),
            lent => lent.view().to_frame().map_err(errors::of_call),
        }
    }

    /// The back end of its samples, if they are on a GPU.
    pub fn gpu(&self) -> Option<&Gpu> {
        (self.samples().iter()).find_map(|samples| match samples {
            Samples::Host(_) => None,
            Samples::Device(tensor) => Some(Gpu::of(tensor.bytes())),
        })
    }

    /// Its arrays on the host.
    pub fn lent(&self) -> impl Iterator<Item = &Lent> {
        self.samples().iter().filter_map(|samples| match samples {
            Samples::Host(array) => Some(array),
            Samples::Device(_) => None,
        })
    }

    fn samples(&self) -> &[Samples] {
        match self {
            Self::Array(array) | Self::Picture(array) => std::slice::from_ref(array),
            Self::PictureAnd(_, both) => &both[..],
            Self::Yuv(_, planes) => planes,
            Self::Owned(_) => &[],
        }
    }
}

pub fn on_gpu_in_map() -> PyErr {
    InputError::new_err(
        "`map` is for frames on the host; for tensors on a GPU, call `run` in a loop, or that of \
         `pipeline.stream()` if the graph has state",
    )
}

pub(super) fn yuv_view(format: YuvFormat, planes: &[Samples]) -> Result<FrameView<'_>, Error> {
    FrameView::yuv(
        format,
        &planes.iter().map(Samples::view).collect::<Vec<_>>(),
    )
}
