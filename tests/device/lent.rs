//! A caller's own OpenCL buffers and queues. A user event holds a queue back, to show the order of the work.
#![allow(unsafe_code, reason = "the caller here uses the driver itself")]

use std::{ptr, thread};

use opencl3::{
    command_queue::CommandQueue,
    context::Context,
    device::{CL_DEVICE_TYPE_ALL, Device as ClDevice, get_all_devices},
    event::{CL_COMPLETE, create_user_event, set_user_event_status},
    memory::{Buffer, CL_MEM_READ_WRITE, ClMem},
    types::{CL_BLOCKING, CL_NON_BLOCKING, cl_event},
};
use pixgraph::{
    Device, DeviceBuffer, DeviceQueue, DeviceTensor, Element, Graph, Options, Pipeline, Shape,
    State, Tensor,
};
use pixgraph_gpu::Gpu;

use crate::harness::skip;

const SHAPE: Shape = Shape::new(32, 8, 1);
const LEN: usize = 32 * 8;

struct Caller(Context);

struct Queue(CommandQueue);

impl Caller {
    fn new() -> Option<Self> {
        let best = pixgraph_opencl::device(0).map_err(skip).ok()?;
        let all = get_all_devices(CL_DEVICE_TYPE_ALL)
            .unwrap()
            .into_iter()
            .map(ClDevice::new);
        let device = { all }
            .find(|device| device.name().unwrap().trim() == best.name)
            .unwrap();
        Some(Self(Context::from_device(&device).unwrap()))
    }

    fn queue(&self) -> Queue {
        Queue(CommandQueue::create_default(&self.0, 0).unwrap())
    }

    /// The buffer is released here, so only pixgraph keeps it alive.
    fn tensor(&self, value: u8) -> DeviceTensor {
        // SAFETY: no host pointer is used, the write blocks, and the buffer is alive until the tensor has been made.
        unsafe {
            let mut buffer =
                Buffer::<u8>::create(&self.0, CL_MEM_READ_WRITE, LEN, ptr::null_mut()).unwrap();
            (self
                .queue()
                .0
                .enqueue_write_buffer(&mut buffer, CL_BLOCKING, 0, &[value; LEN], &[]))
            .unwrap();
            DeviceTensor::from_buffer(DeviceBuffer::opencl(buffer.get()), Element::U8, SHAPE)
                .unwrap()
        }
    }

    /// Has a queue fill a tensor, but only once the event that this gives is [`release`]d.
    fn fill_later(
        &self,
        queue: &Queue,
        tensor: &DeviceTensor,
        bytes: &'static [u8; LEN],
    ) -> cl_event {
        let gate = create_user_event(self.0.get()).unwrap();
        let mut buffer =
            std::mem::ManuallyDrop::new(Buffer::<u8>::new(tensor.opencl_buffer().unwrap().0));
        // SAFETY: the bytes are static, and fit the buffer.
        unsafe {
            queue
                .0
                .enqueue_write_buffer(&mut *buffer, CL_NON_BLOCKING, 0, bytes, &[gate])
        }
        .unwrap();
        gate
    }
}

impl Queue {
    fn lent(&self) -> DeviceQueue {
        // SAFETY: each test keeps its queues to its end.
        unsafe { DeviceQueue::opencl(self.0.get()) }
    }
}

fn release(gate: cl_event) {
    set_user_event_status(gate, CL_COMPLETE).unwrap();
}

fn pipeline(nodes: &str, device: Device) -> Pipeline {
    let text = format!(r#"(inputs: {{"a": Image()}}, nodes: {{{nodes}}}, outputs: ["out"])"#);
    Pipeline::new(
        Graph::parse(&text).unwrap(),
        Options::new().device(device).fuse(false),
    )
    .unwrap()
}

/// Three steps, and so scratch buffers too, that give 255 less the input.
fn inverter() -> Pipeline {
    pipeline(
        r#""b": Not(input: "a"), "c": Not(input: "b"), "out": Not(input: "c")"#,
        Device::Auto,
    )
}

fn run(pipeline: &Pipeline, input: &DeviceTensor, queue: &Queue) -> DeviceTensor {
    let outputs = pipeline
        .call()
        .input("a", input)
        .queue(queue.lent())
        .run()
        .unwrap();
    outputs.device_tensor("out").unwrap().clone()
}

fn assert_all(tensor: &DeviceTensor, value: u8) {
    assert_eq!(tensor.download().unwrap().bytes(), [value; LEN]);
}

#[test]
fn a_call_on_a_queue_that_is_held_back_returns_and_its_work_keeps_its_order() {
    let Some(caller) = Caller::new() else { return };
    let (pipeline, [held, other]) = (inverter(), [caller.queue(), caller.queue()]);
    let (input, second) = (caller.tensor(1), caller.tensor(7));
    assert_all(&run(&pipeline, &input, &held), 254);

    let gate = caller.fill_later(&held, &input, &[100; LEN]);
    let late = run(&pipeline, &input, &held);
    drop(input);
    // Another queue is not held up, and gets none of the scratch buffers that the first is waiting to use.
    assert_all(&run(&pipeline, &second, &other), 248);
    let chained = run(&pipeline, &late, &other);
    release(gate);
    drop(pipeline);
    assert_all(&chained, 100);
    assert_all(&late, 155);
}

#[test]
fn a_state_follows_its_frames_from_queue_to_queue() {
    let Some(caller) = Caller::new() else { return };
    let pipeline = pipeline(r#""out": Previous(input: "a")"#, Device::Auto);
    let (queues, frames) = (
        [caller.queue(), caller.queue()],
        [1, 2, 3, 4].map(|value| caller.tensor(value)),
    );
    let mut state = State::new();
    let mut next = |n: usize| {
        let mut call = pipeline.call();
        let outputs = call
            .input("a", &frames[n])
            .state(&mut state)
            .queue(queues[n % 2].lent())
            .run();
        outputs.unwrap().device_tensor("out").unwrap().clone()
    };
    assert_all(&next(0), 1);
    assert_all(&next(1), 1);
    let gate = caller.fill_later(&queues[0], &frames[2], &[9; LEN]);
    let results = [next(2), next(3)];
    release(gate);
    assert_all(&results[1], 9);
    assert_all(&results[0], 2);
}

#[test]
fn eight_threads_with_a_queue_each_keep_memory_level_and_it_can_be_released() {
    let Some(caller) = Caller::new() else { return };
    let (pipeline, first) = (inverter(), caller.tensor(0));
    // Threads that began together would each make a plan.
    pipeline.call().input("a", &first).run().unwrap();
    thread::scope(|scope| {
        for value in 0..8 {
            let (pipeline, queue, input) = (&pipeline, caller.queue(), caller.tensor(value));
            scope.spawn(move || {
                let results = (0..41).fold(input, |input, _| run(pipeline, &input, &queue));
                assert_all(&results, 255 - value);
            });
        }
    });
    let gpu = Gpu::of(first.bytes());
    // Each thread needs two scratch buffers and two results.
    assert!(
        gpu.held_bytes() <= (8 * 4 + 8) * LEN,
        "{}",
        gpu.held_bytes()
    );
    pipeline.release_memory().unwrap();
    assert_eq!(gpu.held_bytes(), LEN, "only the plan's constants are left");
}

#[test]
fn a_tensor_in_the_wrong_place_is_named() {
    let Some(caller) = Caller::new() else { return };
    let (input, not) = (caller.tensor(1), r#""out": Not(input: "a")"#);
    let refusal = |call: &mut pixgraph::Call<'_>| call.run().unwrap_err().to_string();
    let on_cpu = pipeline(not, Device::Cpu);
    let error = refusal(on_cpu.call().input("a", &input));
    assert!(
        error.starts_with("the input `a` is on opencl:0, but the pipeline runs on cpu"),
        "{error}"
    );
    assert!(
        on_cpu
            .upload(&input.download().unwrap())
            .unwrap_err()
            .to_string()
            .contains("has no GPU")
    );

    let on_gpu = pipeline(not, Device::OpenCl);
    let error = refusal(
        on_gpu
            .call()
            .input("a", &input)
            .output_on_device("out", &input),
    );
    assert_eq!(
        error,
        "the tensor for the output `out` may share memory with that of `a`"
    );
    let ours = on_gpu
        .upload(&Tensor::zeros(Element::U8, SHAPE).unwrap())
        .unwrap();
    let error = refusal(
        on_gpu
            .call()
            .input("a", &input)
            .output_on_device("out", &ours),
    );
    assert!(error.contains("in another context"), "{error}");
    let queue = caller.queue();
    let error = refusal(on_gpu.call().input("a", &ours).queue(queue.lent()));
    assert!(
        error.contains("the context of the call's tensors"),
        "{error}"
    );
    assert_all(&run(&on_gpu, &input, &queue), 254);
}
