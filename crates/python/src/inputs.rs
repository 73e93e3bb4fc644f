//! The data of an input: an array, a picture, a YUV frame, a list or a file.

use std::{
    path::PathBuf,
    sync::{Arc, OnceLock},
};

use pixgraph::{
    Chroma, Column, DeviceTensor, Error, Frame, FrameView, Input, Pipeline, View, YuvFormat,
    YuvMatrix, YuvRange, internal::Reading, loader,
};
use pixgraph_gpu::Gpu;
use pyo3::{
    buffer::PyBuffer,
    prelude::*,
    pybacked::PyBackedBytes,
    sync::PyOnceLock,
    types::{PyList, PyTuple},
};

use crate::{
    buffers::Lent,
    device::Lender,
    errors::{self, InputError},
    results, signals,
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

/// What Python gave, before any file is read.
enum Source {
    Data(Data),
    File(File),
}

enum File {
    Path(PathBuf),
    Content(PyBackedBytes),
}

impl File {
    fn read(&self, pipeline: &Pipeline, input: &str) -> Result<Frame, Error> {
        match self {
            Self::Path(path) => pipeline.open_input(input, path),
            Self::Content(bytes) => pipeline.open_input_bytes(input, bytes),
        }
    }
}

impl Source {
    /// A good numpy array or a tensor on a GPU is lent at once. Anything else goes to `pixgraph._inputs`, which refuses it or
    /// gives an array, or a tuple that starts with `"picture"`, `"readings"`, `"yuv"`, `"bytes"` or `"file"`.
    fn new<'py>(
        pipeline: &Pipeline,
        name: &str,
        value: &Bound<'py, PyAny>,
        lender: &mut Lender<'py>,
    ) -> PyResult<Self> {
        static SORT: PyOnceLock<Py<PyAny>> = PyOnceLock::new();

        let (py, declared) = (value.py(), declared(pipeline, name));
        let (what, planar) = (|| format!("the input `{name}`"), declared.is_planar());
        if let Some(columns) = declared.declared_columns() {
            return Self::list(name, columns, value, lender);
        }
        if value.get_type().is(results::ndarray(py)?) {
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
        let sorted = SORT
            .import(py, "pixgraph._inputs", "native_input")?
            .call1((name, value))?;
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
        static SORT: PyOnceLock<Py<PyAny>> = PyOnceLock::new();

        let (py, names) = (value.py(), Vec::from_iter(columns.iter().map(Column::name)));
        let sorted = SORT
            .import(py, "pixgraph._lists", "native_list")?
            .call1((name, &names, value))?;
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
fn declared(pipeline: &Pipeline, name: &str) -> Input {
    let mut inputs = pipeline.graph().inputs();
    inputs
        .find(|(known, _)| *known == name)
        .map_or(Input::image(), |(_, input)| input)
}

/// Whether a value holds the items of a batch, each to be taken by itself.
pub fn is_batch(pipeline: &Pipeline, name: &str, value: &Bound<'_, PyAny>) -> PyResult<bool> {
    static ASK: PyOnceLock<Py<PyAny>> = PyOnceLock::new();

    match (
        value.is_instance_of::<PyList>(),
        declared(pipeline, name).declared_columns(),
    ) {
        (true, Some(_)) => ASK
            .import(value.py(), "pixgraph._lists", "has_items_apart")?
            .call1((value,))?
            .extract(),
        (is_list, _) => Ok(is_list),
    }
}

/// What a loader takes for an input. Files are still to be read, and arrays are copied.
pub fn for_loader(
    pipeline: &Pipeline,
    name: &str,
    value: &Bound<'_, PyAny>,
) -> PyResult<loader::Data> {
    Ok(
        match Source::new(pipeline, name, value, &mut Lender::default())? {
            Source::File(File::Path(path)) => path.into(),
            Source::File(File::Content(bytes)) => bytes[..].into(),
            Source::Data(data) if data.gpu().is_some() => {
                return Err(InputError::new_err(
                    "a loader is for data on the host; give a list of tensors on a GPU to `run`",
                ));
            }
            Source::Data(data) => data.into_frame()?.into(),
        },
    )
}

impl Data {
    pub fn new<'py>(
        pipeline: &Pipeline,
        name: &str,
        value: &Bound<'py, PyAny>,
        lender: &mut Lender<'py>,
    ) -> PyResult<Self> {
        match Source::new(pipeline, name, value, lender)? {
            Source::Data(data) => Ok(data),
            Source::File(file) => {
                let read = value.py().detach(|| file.read(pipeline, name));
                read.map(Self::Owned).map_err(errors::of_call)
            }
        }
    }

    /// The items of a batch. Its files are read on the pipeline's threads.
    pub fn of_items<'py>(
        pipeline: &Pipeline,
        name: &str,
        items: &Bound<'py, PyAny>,
        lender: &mut Lender<'py>,
    ) -> PyResult<Vec<Self>> {
        let (py, mut sources) = (items.py(), Vec::with_capacity(items.len()?));
        for (position, item) in items.try_iter()?.enumerate() {
            py.check_signals()?;
            let source = Source::new(pipeline, name, &item?, lender);
            sources.push(source.map_err(|error| errors::of_item(py, error, position))?);
        }
        let files = sources.iter().filter_map(|source| match source {
            Source::Data(_) => None,
            Source::File(file) => Some((file, OnceLock::new())),
        });
        let files: Vec<_> = files.collect();
        if !files.is_empty() {
            let read = |n: usize| {
                files[n]
                    .1
                    .get_or_init(|| files[n].0.read(pipeline, name))
                    .is_ok()
            };
            let interrupt = Arc::new(signals::is_raised);
            signals::detach(py, || pipeline.share_out(files.len(), interrupt, &read))?;
        }
        let mut frames = Vec::from_iter(files.into_iter().map(|(_, frame)| frame)).into_iter();
        let data = |(position, source)| match source {
            Source::Data(data) => Ok(data),
            Source::File(_) => (frames.next().and_then(OnceLock::into_inner))
                .expect("all up to the first failure were read")
                .map(Self::Owned)
                .map_err(|error| errors::of_call(error.of_item(position))),
        };
        sources.into_iter().enumerate().map(data).collect()
    }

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

fn yuv_view(format: YuvFormat, planes: &[Samples]) -> Result<FrameView<'_>, Error> {
    FrameView::yuv(
        format,
        &planes.iter().map(Samples::view).collect::<Vec<_>>(),
    )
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
