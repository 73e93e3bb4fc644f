//! What a run is given.

mod run;

use std::{ffi::c_void, mem::MaybeUninit, ops::Range};

use pixgraph::{
    Column, DeviceQueue, Frame, FrameView, Input, ParamValue, Pipeline, internal::position_of,
};

use crate::{
    boundary::{
        Failure, Result, array, free, given, guarded, making, pixgraph_status, pixgraph_text,
    },
    pipeline::{pixgraph_pipeline, pixgraph_state},
    results::pixgraph_results,
    tensor::{Described, Lent, Place, pixgraph_tensor},
};

/// The inputs, parameters and outputs for runs of a pipeline. Each stays until it is given again.
pub struct pixgraph_call {
    pipeline: Pipeline,
    inputs: Vec<(String, Data)>,
    params: Vec<(String, ParamValue)>,
    outputs: Vec<(String, Option<Described>)>,
    queue: Option<DeviceQueue>,
}

/// What the samples of an input mean.
#[repr(C)]
pub enum pixgraph_kind {
    /// They have the type and the channels that the input declares.
    PIXGRAPH_ARRAY = 0,
    /// Grey, grey and alpha, RGB or RGBA. The run converts them to what the input declares.
    PIXGRAPH_PICTURE = 1,
    /// Likewise grey, or BGR as OpenCV has it. The graph sees that as RGB.
    PIXGRAPH_PICTURE_BGR = 2,
}
use pixgraph_kind::*;

enum Data {
    Array(Lent),
    Picture(Lent),
    Owned(Frame),
}

impl Data {
    fn view(&self) -> FrameView<'_> {
        match self {
            Self::Array(Lent::Host(samples)) => samples.view().into(),
            Self::Array(Lent::Device(tensor)) => tensor.into(),
            Self::Picture(Lent::Host(samples)) => FrameView::picture(samples.view()),
            Self::Picture(Lent::Device(tensor)) => FrameView::picture_on_device(tensor),
            Self::Owned(frame) => frame.view(),
        }
    }

    fn addresses(&self) -> Option<Range<usize>> {
        match self {
            Self::Array(Lent::Host(samples)) | Self::Picture(Lent::Host(samples)) => {
                Some(samples.addresses())
            }
            _ => None,
        }
    }
}

#[unsafe(no_mangle)]
pub extern "C" fn pixgraph_call_new(
    pipeline: Option<&pixgraph_pipeline>,
    call: Option<&mut MaybeUninit<*mut pixgraph_call>>,
) -> pixgraph_status {
    making(call, "call", || {
        let pipeline = given(pipeline, "pipeline")?.0.clone();
        Ok(pixgraph_call {
            pipeline,
            inputs: Vec::new(),
            params: Vec::new(),
            outputs: Vec::new(),
            queue: None,
        })
    })
}

/// Lends an input some samples, of a `pixgraph_kind`. Only their description is copied. Each run reads them, and they must
/// not change until its work has ended. If this or the next two functions refuse some data, the input is left with none.
#[unsafe(no_mangle)]
pub extern "C" fn pixgraph_call_input(
    call: Option<&mut pixgraph_call>,
    name: pixgraph_text,
    tensor: Option<&pixgraph_tensor>,
    kind: i32,
) -> pixgraph_status {
    set_input(call, &name, |_, _, input| {
        let tensor = Described::new(tensor)?;
        let is_bgr = kind == PIXGRAPH_PICTURE_BGR as i32;
        if kind == PIXGRAPH_ARRAY as i32 {
            tensor.lend(input.is_planar(), false).map(Data::Array)
        } else if kind == PIXGRAPH_PICTURE as i32 || is_bgr {
            tensor.lend(false, is_bgr).map(Data::Picture)
        } else {
            Err(Failure::argument(format!("{kind} is no `pixgraph_kind`")))
        }
    })
}

/// Gives an input a copy of a list. Each of its `items` has a number for each of the `columns` that the input declares, in
/// their order. With no items, `numbers` may be NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pixgraph_call_input_list(
    call: Option<&mut pixgraph_call>,
    name: pixgraph_text,
    numbers: *const f64,
    items: usize,
    columns: usize,
) -> pixgraph_status {
    set_input(call, &name, |_, _, input| {
        let declared = input
            .declared_columns()
            .ok_or_else(|| Failure::input("it is an image, and takes no list".to_owned()))?;
        let names = Vec::from_iter(declared.iter().map(Column::name));
        if columns != names.len() {
            return Err(Failure::input(format!(
                "it has the columns {}, but is given {columns}",
                names.join(", ")
            )));
        }
        // SAFETY: C gives so many.
        Ok(Data::Owned(Frame::list(&names, unsafe {
            array(numbers, [items, columns], "numbers")
        }?)?))
    })
}

/// Gives an input the picture, the array or the list that a file has now. A GPU may leave its decoding to the run.
#[unsafe(no_mangle)]
pub extern "C" fn pixgraph_call_input_file(
    call: Option<&mut pixgraph_call>,
    name: pixgraph_text,
    path: pixgraph_text,
) -> pixgraph_status {
    set_input(call, &name, |pipeline, name, _| {
        Ok(Data::Owned(
            pipeline.open_input(name, path.read("path")?.as_ref())?,
        ))
    })
}

/// After an error the input has no data, so that no run takes the earlier ones for the new.
fn set_input(
    call: Option<&mut pixgraph_call>,
    name: &pixgraph_text,
    data: impl FnOnce(&Pipeline, &str, Input) -> Result<Data>,
) -> pixgraph_status {
    guarded(|| {
        let (call, name) = (given(call, "call")?, name.read("name")?);
        let mut inputs = call.pipeline.graph().inputs();
        let position = position_of("input", name, inputs.clone().map(|(known, _)| known))?;
        let (_, input) = inputs.nth(position).expect("it has been found");
        call.inputs.retain(|(known, _)| known != name);
        let data =
            data(&call.pipeline, name, input).map_err(|failure| of("input", name, failure))?;
        call.inputs.push((name.to_owned(), data));
        Ok(())
    })
}

/// Replaces the default of a parameter.
#[unsafe(no_mangle)]
pub extern "C" fn pixgraph_call_param(
    call: Option<&mut pixgraph_call>,
    name: pixgraph_text,
    value: f64,
) -> pixgraph_status {
    guarded(|| given(call, "call")?.set_param(name.read("name")?, value.into()))
}

/// `pixgraph_call_param`, for a list of numbers.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pixgraph_call_param_list(
    call: Option<&mut pixgraph_call>,
    name: pixgraph_text,
    values: *const f64,
    count: usize,
) -> pixgraph_status {
    guarded(|| {
        // SAFETY: C gives so many.
        let values = unsafe { array(values, [count, 1], "values") }?;
        given(call, "call")?.set_param(name.read("name")?, values.into())
    })
}

/// `pixgraph_call_param`, for a matrix, row by row.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pixgraph_call_param_matrix(
    call: Option<&mut pixgraph_call>,
    name: pixgraph_text,
    values: *const f64,
    rows: usize,
    columns: usize,
) -> pixgraph_status {
    guarded(|| {
        // SAFETY: C gives so many.
        let values = unsafe { array(values, [rows, columns], "values") }?;
        given(call, "call")?.set_param(name.read("name")?, values.chunks(columns.max(1)).collect())
    })
}

/// Asks for an output. Every output is computed, unless some are asked for.
///
/// With a `tensor` of its type and shape, each run writes it there, and not to its results. With NULL, it is among those.
#[unsafe(no_mangle)]
pub extern "C" fn pixgraph_call_output(
    call: Option<&mut pixgraph_call>,
    name: pixgraph_text,
    tensor: Option<&pixgraph_tensor>,
) -> pixgraph_status {
    guarded(|| {
        let (call, name) = (given(call, "call")?, name.read("name")?);
        position_of("output", name, call.pipeline.graph().outputs())?;
        call.outputs.retain(|(known, _)| known != name);
        // After an error the output is still asked for, but no run writes to the earlier tensor.
        let (target, outcome) = match tensor.map(|_| Described::new(tensor)).transpose() {
            Ok(target) => (target, Ok(())),
            Err(failure) => (None, Err(of("output", name, failure))),
        };
        call.outputs.push((name.to_owned(), target));
        outcome
    })
}

/// Puts the work of runs with tensors on a GPU on your own `cudaStream_t` or `cl_command_queue`. They then return before
/// it has ended, unless a result goes to the host. CUDA's default stream is NULL. With PIXGRAPH_CPU, runs wait again.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pixgraph_call_queue(
    call: Option<&mut pixgraph_call>,
    device_type: i32,
    queue: *mut c_void,
) -> pixgraph_status {
    guarded(|| {
        given(call, "call")?.queue = match Place::of(device_type)? {
            Place::Host => None,
            // SAFETY: C keeps it alive during each run.
            Place::Cuda => Some(unsafe { DeviceQueue::cuda(queue) }),
            // SAFETY: likewise.
            Place::OpenCl => Some(given(
                (!queue.is_null()).then(|| unsafe { DeviceQueue::opencl(queue) }),
                "queue",
            )?),
        };
        Ok(())
    })
}

/// Runs it. With a `state` this is the next frame of that sequence, and with NULL a first frame. `results` may be NULL if
/// every output goes to a tensor of yours.
#[unsafe(no_mangle)]
pub extern "C" fn pixgraph_call_run(
    call: Option<&mut pixgraph_call>,
    state: Option<&mut pixgraph_state>,
    results: Option<&mut MaybeUninit<*mut pixgraph_results>>,
) -> pixgraph_status {
    match results {
        Some(_) => making(results, "results", || {
            given(call, "call")?.run(state).map(pixgraph_results::new)
        }),
        None => guarded(|| {
            let call = given(call, "call")?;
            let all_are_lent =
                !call.outputs.is_empty() && call.outputs.iter().all(|(_, target)| target.is_some());
            given(all_are_lent.then_some(()), "results")?;
            call.run(state).map(drop)
        }),
    }
}

#[unsafe(no_mangle)]
pub extern "C" fn pixgraph_call_free(call: Option<Box<pixgraph_call>>) {
    free(call);
}

impl pixgraph_call {
    fn set_param(&mut self, name: &str, value: ParamValue) -> Result<()> {
        position_of(
            "parameter",
            name,
            self.pipeline.graph().param_values().map(|(known, _)| known),
        )?;
        self.params.retain(|(known, _)| known != name);
        self.params.push((name.to_owned(), value));
        Ok(())
    }
}

fn of(role: &str, name: &str, Failure(status, message): Failure) -> Failure {
    Failure(status, format!("the {role} `{name}`: {message}"))
}
