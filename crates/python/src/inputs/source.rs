//! Finds out what a Python object is as an input.

use std::path::PathBuf;

use pixgraph::{
    Chroma, Column, Error, Frame, Input, Pipeline, YuvFormat, YuvMatrix, YuvRange,
    internal::Reading,
};
use pyo3::{buffer::PyBuffer, prelude::*, pybacked::PyBackedBytes, types::PyTuple};

use super::data::{Data, Samples, yuv_view};
use crate::{
    buffers::Lent, choice::choice, device::Lender, errors, lazy::Attribute, numpy::ndarray,
};

/// What Python gave, before any file is read.
pub(super) enum Source {
    Data(Data),
    File(File),
}

pub(super) enum File {
    Path(PathBuf),
    Content(PyBackedBytes),
}

impl File {
    pub(super) fn read(&self, pipeline: &Pipeline, input: &str) -> Result<Frame, Error> {
        match self {
            Self::Path(path) => pipeline.open_input(input, path),
            Self::Content(bytes) => pipeline.open_input_bytes(input, bytes),
        }
    }
}

impl Source {
    /// A good numpy array or a tensor on a GPU is lent at once. Anything else goes to `pixgraph._inputs`, which refuses it or
    /// gives an array, or a tuple that starts with `"picture"`, `"readings"`, `"yuv"`, `"bytes"` or `"file"`.
    pub(super) fn new<'py>(
        pipeline: &Pipeline,
        name: &str,
        value: &Bound<'py, PyAny>,
        lender: &mut Lender<'py>,
    ) -> PyResult<Self> {
        static SORT: Attribute = Attribute::new("pixgraph._inputs", "native_input");

        let (py, declared) = (value.py(), declared(pipeline, name));
        let (what, planar) = (|| format!("the input `{name}`"), declared.is_planar());
        if let Some(columns) = declared.declared_columns() {
            return Self::list(name, columns, value, lender);
        }
        if value.get_type().is(ndarray(py)?) {
            if let Ok(array) = Lent::new(value, planar, &what) {
                return Ok(Self::Data(Data::Array(Samples::Host(array))));
            }
        } else if let Some(array) = lender.array(value, &what)? {
            return Ok(Self::Data(Data::Array(Samples::Device(
                array.as_input(planar, &what)?,
            ))));
        }
        let mut lend = |array: &Bound<'py, PyAny>, planar| match lender.array(array, &what)? {
            Some(array) => array.as_input(planar, &what).map(Samples::Device),
            None => Lent::new(array, planar, &what).map(Samples::Host),
        };
        let sorted = SORT.get(py)?.call1((name, value))?;
        let Ok(tagged) = sorted.cast::<PyTuple>() else {
            return lend(&sorted, planar).map(Data::Array).map(Self::Data);
        };
        let content = tagged.get_item(1)?;
        let data = match &*tagged.get_item(0)?.extract::<String>()? {
            "picture" => Data::Picture(lend(&content, false)?),
            "readings" => {
                let all = [Reading::Indices, Reading::Unscaled, Reading::Display];
                let reading = choice(&tagged.get_item(2)?.extract::<String>()?, &all)?;
                let both = [lend(&content, false)?, lend(&tagged.get_item(3)?, false)?];
                Data::PictureAnd(reading, both.into())
            }
            "yuv" => {
                let planes = content.try_iter()?.map(|plane| lend(&plane?, false));
                let planes = planes.collect::<PyResult<Vec<_>>>()?;
                let format = yuv_format(tagged.get_item(2)?.extract()?)?;
                yuv_view(format, &planes).map_err(errors::of_call)?;
                Data::Yuv(format, planes)
            }
            "bytes" => return Ok(Self::File(File::Content(content.extract()?))),
            _ => return Ok(Self::File(File::Path(content.extract()?))),
        };
        Ok(Self::Data(data))
    }

    /// `pixgraph._lists` gives a tag, and a path, a tensor on a GPU, or the float64 numbers of each picture.
    fn list<'py>(
        name: &str,
        columns: &[Column],
        value: &Bound<'py, PyAny>,
        lender: &mut Lender<'py>,
    ) -> PyResult<Self> {
        static SORT: Attribute = Attribute::new("pixgraph._lists", "native_list");

        let (py, names) = (value.py(), Vec::from_iter(columns.iter().map(Column::name)));
        let sorted = SORT.get(py)?.call1((name, &names, value))?;
        let (tag, content): (String, Bound<'py, PyAny>) = sorted.extract()?;
        let numbers = |array: Bound<'py, PyAny>| PyBuffer::<f64>::get(&array)?.to_vec(py);
        let frame = match &*tag {
            "file" => return Ok(Self::File(File::Path(content.extract()?))),
            "device" => {
                let what = || format!("the input `{name}`");
                let array = lender.array(&content, &what)?.expect("it is on a GPU");
                return Ok(Self::Data(Data::Array(Samples::Device(
                    array.as_input(false, &what)?,
                ))));
            }
            "list" => Frame::list(&names, &numbers(content)?),
            _ => {
                let pictures = content
                    .try_iter()?
                    .map(|array| numbers(array?))
                    .collect::<PyResult<Vec<_>>>()?;
                Frame::lists(&names, &Vec::from_iter(pictures.iter().map(Vec::as_slice)))
            }
        };
        frame
            .map(Data::Owned)
            .map(Self::Data)
            .map_err(errors::of_call)
    }
}

/// What the graph declares. The call reports a name that it lacks.
pub(super) fn declared(pipeline: &Pipeline, name: &str) -> Input {
    let mut inputs = pipeline.graph().inputs();
    inputs
        .find(|(known, _)| *known == name)
        .map_or(Input::image(), |(_, input)| input)
}

fn yuv_format((layout, matrix, range): (String, String, String)) -> PyResult<YuvFormat> {
    use Chroma::*;
    Ok(YuvFormat::new(
        choice(&layout, &[Nv12, I420, I422, I444, Mono])?,
        choice(&matrix, &[YuvMatrix::Bt601, YuvMatrix::Bt709])?,
        choice(&range, &[YuvRange::Limited, YuvRange::Full])?,
    ))
}
