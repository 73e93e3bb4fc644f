//! Where a call runs and where its results go, as far as its data decide that.

use std::sync::Arc;

use pixgraph_gpu::Gpu;
use pixgraph_ir::DeviceBytes;
use pixgraph_scheduler::Residence;

use crate::{
    Device, DeviceQueue, DeviceTensor, Element, Error, Pipeline, Shape, View, backends::Opened,
    device_tensor::queue_handle,
};

/// Tensors that share a buffer each start on a multiple of this, as those of CUDA's own allocator do.
const TENSOR_ALIGNMENT: usize = 256;

/// The default is that of a call with all its data on the host.
#[derive(Clone, Default)]
pub(crate) struct Site {
    /// The back end that the call must run on.
    pub gpu: Option<Opened>,
    pub residence: Residence,
}

/// A view on a GPU, and the name of the input or output that it is for.
pub(crate) type Named<'a> = (&'a str, View<'a>);

fn bytes_of<'a>(view: &View<'a>) -> &'a DeviceBytes {
    view.device().expect("the view is on a GPU")
}

impl Site {
    /// For a call with these inputs and outputs on a GPU, and the queue that it was given.
    pub fn new(
        pipeline: &Pipeline,
        [inputs, outputs]: [&[Named<'_>]; 2],
        queue: Option<DeviceQueue>,
    ) -> Result<Self, Error> {
        let roles = [("input", inputs), ("output", outputs)].into_iter();
        let mut all = roles.flat_map(|(role, views)| {
            (views.iter()).map(move |(name, view)| (role, name, Gpu::of(bytes_of(view))))
        });
        let Some((role, name, gpu)) = all.next() else {
            return Ok(Self::default());
        };
        let (opened, own) = (Opened::of(gpu), pipeline.opened());
        if !(pipeline.follows_data() || own.device == opened.device || own.is_same(&opened)) {
            return Err(Error::placement(format!(
                "the {role} `{name}` is on {}, but the pipeline runs on {}; move the tensor, or use the \
                 device `auto`, which follows the data",
                opened.device, own.device
            )));
        }
        let is_elsewhere = |(.., other): &(_, _, &Gpu)| Device::of(other.info()) != opened.device;
        if let Some((other_role, other_name, other)) = all.find(is_elsewhere) {
            return Err(Error::placement(format!(
                "the {role} `{name}` is on {}, but the {other_role} `{other_name}` is on {}; all tensors \
                 of a call must be on one GPU",
                opened.device,
                Device::of(other.info())
            )));
        }
        check_apart(inputs, outputs)?;
        let queue = queue.map(|queue| queue_handle(queue, gpu)).transpose()?;
        Ok(Self {
            gpu: Some(opened),
            residence: Residence {
                queue,
                keeps_tensors: !inputs.is_empty(),
                keeps_lists: false,
            },
        })
    }

    /// For inputs on the host, whose results stay on the pipeline's GPU if its options name one.
    pub fn keeping_tensors(pipeline: &Pipeline) -> Self {
        let gpu = Some(pipeline.opened())
            .filter(|opened| opened.gpu().is_some())
            .cloned();
        let residence = Residence {
            keeps_tensors: gpu.is_some(),
            ..Residence::default()
        };
        Self { gpu, residence }
    }

    /// New tensors on the GPU, in one buffer.
    pub fn new_tensors(
        &self,
        types: impl Iterator<Item = (Element, Shape)> + Clone,
    ) -> Result<impl Iterator<Item = DeviceTensor>, Error> {
        let lengths = types
            .clone()
            .map(|(element, shape)| shape.packed_bytes(element));
        let (mut starts, mut end) = (Vec::new(), 0usize);
        for len in lengths {
            starts.push(end);
            end = end.saturating_add(len?.next_multiple_of(TENSOR_ALIGNMENT));
        }
        let gpu = (self.gpu.as_ref().and_then(Opened::gpu)).expect("tensors are kept on a GPU");
        let bytes = Arc::new(gpu.allocate(end, self.residence.queue)?);
        let tensor = move |((element, shape), start)| {
            DeviceTensor::packed(bytes.clone(), start, element, shape)
        };
        Ok(types.zip(starts).map(tensor))
    }

    pub fn new_tensor(&self, element: Element, shape: Shape) -> Result<DeviceTensor, Error> {
        let tensor = self.new_tensors(std::iter::once((element, shape)))?.next();
        Ok(tensor.expect("one was asked for"))
    }

    /// The same GPU, for work that the host waits for and whose results it does not keep. It first waits for the
    /// caller's queue.
    pub fn for_timing(self) -> Result<Self, Error> {
        if let Some((gpu, queue)) =
            (self.gpu.as_ref().and_then(Opened::gpu)).zip(self.residence.queue)
        {
            gpu.finish(queue)?;
        }
        Ok(Self {
            gpu: self.gpu,
            ..Self::default()
        })
    }
}

/// Kernels write their outputs while they read, and in any order.
fn check_apart(inputs: &[Named<'_>], outputs: &[Named<'_>]) -> Result<(), Error> {
    for (position, (name, view)) in outputs.iter().enumerate() {
        let meets = |(_, other): &&Named<'_>| {
            Gpu::overlap([view, other].map(|it| (bytes_of(it), it.span())))
        };
        let cause = match inputs.iter().chain(&outputs[..position]).find(meets) {
            Some((other, _)) => format!("may share memory with that of `{other}`"),
            None if view.may_overlap_itself() => {
                "has strides that may put two of its samples in one place".to_owned()
            }
            None => continue,
        };
        return Err(Error::placement(format!(
            "the tensor for the output `{name}` {cause}"
        )));
    }
    Ok(())
}
