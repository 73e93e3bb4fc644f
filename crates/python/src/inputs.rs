//! The arguments of a call, as `pixgraph._inputs` has sorted them.

use std::path::PathBuf;

use pixgraph::{
    Call, Chroma, Frame, FrameView, Number, ParamValue, Pipeline, YuvFormat, YuvMatrix, YuvRange,
    internal::Reading,
};
use pyo3::{
    prelude::*,
    types::{PyBytes, PyTuple},
};

use crate::{
    buffers::Lent,
    errors::{self, InputError},
};

/// The data of one input.
pub enum Data {
    Array(Lent),
    Picture(Lent),
    /// A picture, and another reading of it.
    PictureAnd(Reading, Box<[Lent; 2]>),
    Yuv(YuvFormat, Vec<Lent>),
    File(Frame),
}

impl Data {
    /// From an array, or a tuple that starts with `"picture"`, `"readings"`, `"yuv"`, `"bytes"` or `"file"`.
    pub fn new(pipeline: &Pipeline, name: &str, value: &Bound<'_, PyAny>) -> PyResult<Self> {
        let lend = |array: &Bound<'_, PyAny>| Lent::new(array, &|| format!("the input `{name}`"));
        let Ok(tagged) = value.cast::<PyTuple>() else {
            return lend(value).map(Self::Array);
        };
        let content = tagged.get_item(1)?;
        match &*tagged.get_item(0)?.extract::<String>()? {
            "picture" => lend(&content).map(Self::Picture),
            "readings" => {
                let all = [Reading::Indices, Reading::Unscaled, Reading::Display];
                let reading = choice(&tagged.get_item(2)?.extract::<String>()?, &all)?;
                let both = [lend(&content)?, lend(&tagged.get_item(3)?)?];
                Ok(Self::PictureAnd(reading, both.into()))
            }
            "bytes" => {
                let file = content.cast::<PyBytes>()?.as_bytes();
                let decoded = value.py().detach(|| pipeline.decode_image(file));
                decoded.map(Self::File).map_err(errors::of_call)
            }
            "yuv" => {
                let planes = content.try_iter()?.map(|plane| lend(&plane?));
                let planes = planes.collect::<PyResult<_>>()?;
                Ok(Self::Yuv(
                    yuv_format(tagged.get_item(2)?.extract()?)?,
                    planes,
                ))
            }
            _ => {
                let path: PathBuf = content.extract()?;
                let read = value.py().detach(|| pipeline.read_image(path));
                read.map(Self::File).map_err(errors::of_call)
            }
        }
    }

    pub fn view(&self) -> PyResult<FrameView<'_>> {
        Ok(match self {
            Self::Array(array) => array.view().into(),
            Self::Picture(array) => FrameView::picture(array.view()),
            Self::PictureAnd(reading, both) => {
                FrameView::picture_and(both[0].view(), *reading, both[1].view())
            }
            Self::File(frame) => frame.view(),
            Self::Yuv(format, planes) => {
                let planes: Vec<_> = planes.iter().map(Lent::view).collect();
                FrameView::yuv(*format, &planes).map_err(errors::of_call)?
            }
        })
    }

    /// A frame that no later change in Python can reach.
    pub fn into_frame(self) -> PyResult<Frame> {
        match self {
            Self::File(frame) => Ok(frame),
            lent => lent.view()?.to_frame().map_err(errors::of_call),
        }
    }

    fn lent(&self) -> &[Lent] {
        match self {
            Self::Array(array) | Self::Picture(array) => std::slice::from_ref(array),
            Self::PictureAnd(_, both) => &both[..],
            Self::Yuv(_, planes) => planes,
            Self::File(_) => &[],
        }
    }
}

fn yuv_format((layout, matrix, range): (String, String, String)) -> PyResult<YuvFormat> {
    use Chroma::*;
    Ok(YuvFormat::new(
        choice(&layout, &[Nv12, I420, I422, I444, Mono])?,
        choice(&matrix, &[YuvMatrix::Bt601, YuvMatrix::Bt709])?,
        choice(&range, &[YuvRange::Limited, YuvRange::Full])?,
    ))
}

/// The variant of this name, in any letter case.
pub fn choice<T: Copy + std::fmt::Debug>(name: &str, all: &[T]) -> PyResult<T> {
    let found = all
        .iter()
        .find(|variant| format!("{variant:?}").eq_ignore_ascii_case(name));
    found
        .copied()
        .ok_or_else(|| InputError::new_err(format!("`{name}` is not one of {all:?}")))
}

/// A parameter's value. Integers stay exact.
pub fn number(name: &str, value: &Bound<'_, PyAny>) -> PyResult<Number> {
    let whole = value.extract::<i128>().map(Number::from);
    whole
        .or_else(|_| value.extract::<f64>().map(Number::from))
        .map_err(|_| {
            InputError::new_err(format!(
                "the parameter `{name}` is {value:?}, but must be a number"
            ))
        })
}

pub type Named<'py> = Vec<(String, Bound<'py, PyAny>)>;
/// Inputs, parameters, and the names of the outputs that are wanted.
pub type Request<'py> = (Named<'py>, Named<'py>, Vec<String>);

pub fn numbers(params: Named<'_>) -> PyResult<Vec<(String, ParamValue)>> {
    let named =
        |(name, value): (String, _)| number(&name, &value).map(|number| (name, number.into()));
    params.into_iter().map(named).collect()
}

/// All that a call borrows.
pub struct Arguments {
    inputs: Vec<(String, Data)>,
    params: Vec<(String, ParamValue)>,
    outputs: Vec<String>,
}

impl Arguments {
    pub fn new(pipeline: &Pipeline, (inputs, params, outputs): Request<'_>) -> PyResult<Self> {
        let named = |(name, value): (String, _)| {
            Data::new(pipeline, &name, &value).map(|data| (name, data))
        };
        Ok(Self {
            inputs: inputs.into_iter().map(named).collect::<PyResult<_>>()?,
            params: numbers(params)?,
            outputs,
        })
    }

    pub fn call<'a>(&'a self, pipeline: &'a Pipeline) -> PyResult<Call<'a>> {
        let mut call = pipeline.call();
        for (name, data) in &self.inputs {
            call.input(name, data.view()?);
        }
        for (name, value) in &self.params {
            call.param(name, value.clone());
        }
        for name in &self.outputs {
            call.output(name);
        }
        Ok(call)
    }

    pub fn lent(&self) -> impl Iterator<Item = &Lent> {
        self.inputs.iter().flat_map(|(_, data)| data.lent())
    }

    pub fn is_batched(&self) -> bool {
        let mut frames = self.inputs.iter().filter_map(|(_, data)| data.view().ok());
        frames.any(|frame| frame.shape().is_batched())
    }
}
