//! Where the planes of one run lie.

use std::{ops::Range, sync::Arc};

use pixgraph_ir::{BatchAxis, Budget, Id, IdVec, PlaneId, Tensor, View, ViewMut};
use pixgraph_scheduler::{BufferId, Home, Stack};

use super::Prepared;
use crate::{
    fault::Result,
    layout::Layout,
    memory::Buffer,
    run::{DevicePlane, Run, Temporary},
    transfer::{self, Paired},
};

pub(super) struct Places {
    pub prepared: Arc<Prepared>,
    /// How many pictures the run's own buffers have room for.
    pub capacity: usize,
    /// The pictures of the batch that are being computed.
    pub pictures: Range<usize>,
    /// An input that no step reads has none.
    inputs: Vec<Option<Place>>,
    outputs: Vec<Place>,
    /// The outputs that have a picture for each item of a list, each with the number of its pictures. They get their
    /// memory once the length of that list is known, as do the scratch buffers on its axis.
    stacks: Vec<Option<(Temporary, usize)>>,
    scratch: IdVec<BufferId, Option<Temporary>>,
    /// What the run before left, and what this one leaves. Both hold the whole batch.
    pub states: [Vec<Buffer>; 2],
}

/// The pictures of an input or an output.
struct Place {
    buffer: Buffer,
    start: usize,
    picture_bytes: usize,
    /// Whether this is the caller's own tensor, and not a copy.
    is_callers: bool,
}

impl Place {
    /// The buffer of one of its planes, where that starts, and the bytes from one picture to the next.
    fn of_plane(&self, layout: &Layout) -> (&Buffer, usize, usize) {
        (
            &self.buffer,
            self.start + layout.first_byte(),
            self.picture_bytes,
        )
    }
}

impl Places {
    pub fn new(run: &Run, prepared: Arc<Prepared>, capacity: usize) -> Result<Self> {
        let plan = &prepared.binding.plan;
        let scratch = prepared.scratch.iter().map(|(buffer, each)| {
            let pictures = match plan.buffer_axis(buffer) {
                BatchAxis::Given => capacity,
                BatchAxis::Joined => 1,
                BatchAxis::Items(_) => return Ok(None),
            };
            // The plan has been charged for it.
            Ok(Some(Temporary::free_of_charge(
                run.buffer(each.saturating_mul(pictures))?,
            )))
        });
        Ok(Self {
            capacity,
            pictures: 0..0,
            inputs: Vec::new(),
            outputs: Vec::new(),
            stacks: Vec::from_iter(plan.no_stacks().into_iter().map(|_| None)),
            scratch: scratch.collect::<Result<_>>()?,
            states: Default::default(),
            prepared,
        })
    }

    /// Frees all that has a picture for each item of a list.
    pub fn close_axes(&mut self) {
        self.stacks.fill_with(|| None);
        let plan = &self.prepared.binding.plan;
        (plan
            .buffers()
            .ids()
            .filter(|&buffer| plan.buffer_axis(buffer).is_of_items()))
        .for_each(|buffer| self.scratch[buffer] = None);
    }

    /// Allocates the planes of an axis of so many items.
    pub fn open_axis(&mut self, run: &Run, axis: BatchAxis, count: usize) -> Result<()> {
        let (prepared, plan) = (&self.prepared, &self.prepared.binding.plan);
        for (buffer, each) in prepared
            .scratch
            .iter()
            .filter(|&(buffer, _)| plan.buffer_axis(buffer) == axis)
        {
            self.scratch[buffer] = Some(run.temporary(each.saturating_mul(count))?);
        }
        let stacks = (plan.program().sized_outputs()..).zip(&mut self.stacks);
        for (output, stack) in
            stacks.filter(|&(output, _)| plan.program().axis_of_output(output) == axis)
        {
            *stack = Some((
                run.temporary(
                    prepared.outputs[output]
                        .picture_bytes()
                        .saturating_mul(count),
                )?,
                count,
            ));
        }
        Ok(())
    }

    /// The pictures of an output that are being computed.
    fn pictures_of(&self, output: usize, given: &Range<usize>) -> Range<usize> {
        match self.prepared.binding.plan.program().axis_of_output(output) {
            BatchAxis::Joined => 0..1,
            _ => given.clone(),
        }
    }

    /// The caller's tensor if kernels can use it as it is, and else a buffer of the run's own.
    fn place(
        &self,
        run: &Run,
        view: Option<View<'_>>,
        layout: &Layout,
        is_output: bool,
    ) -> Result<Place> {
        let view = view.filter(|view| transfer::in_place(view, layout, is_output));
        let Some((view, device)) = view.and_then(|view| Some((view, view.device()?))) else {
            let picture_bytes = layout.picture_bytes();
            let buffer = run.buffer(picture_bytes.saturating_mul(self.capacity))?;
            return Ok(Place {
                buffer,
                start: 0,
                picture_bytes,
                is_callers: false,
            });
        };
        Ok(Place {
            buffer: if is_output {
                run.writes(device)?
            } else {
                run.reads(device)?
            }
            .clone(),
            start: view.offset([0; 4]),
            picture_bytes: view.strides()[0].unsigned_abs(),
            is_callers: true,
        })
    }

    /// Finds places for some pictures, copies the inputs that need it, and says how many bytes that was.
    pub fn fill(
        &mut self,
        run: &Run,
        inputs: &[View<'_>],
        outputs: &[ViewMut<'_>],
        pictures: Range<usize>,
    ) -> Result<usize> {
        self.inputs.clear();
        self.outputs.clear();
        let sized = self.prepared.outputs.len() - self.stacks.len();
        for (position, layout) in self.prepared.outputs[..sized].iter().enumerate() {
            let view = outputs.get(position).and_then(ViewMut::on_device);
            let view = view.map(|view| view.pictures(self.pictures_of(position, &pictures)));
            self.outputs.push(self.place(run, view, layout, true)?);
        }
        let mut bytes = 0;
        for (view, &layout) in inputs.iter().zip(&self.prepared.inputs) {
            let (Some(layout), view) = (layout, view.pictures(pictures.clone())) else {
                self.inputs.push(None);
                continue;
            };
            let place = self.place(run, Some(view), &layout, false)?;
            if !place.is_callers {
                transfer::upload(run, &place.buffer, Paired::alone(view, layout))?;
                bytes += layout.packed_bytes() * pictures.len();
            }
            self.inputs.push(Some(place));
        }
        self.pictures = pictures;
        Ok(bytes)
    }

    /// Copies the outputs that need it, and says how many bytes that was.
    pub fn empty(&self, run: &Run, outputs: &mut [ViewMut<'_>]) -> Result<usize> {
        let mut bytes = 0;
        for (output, (view, place)) in outputs.iter_mut().zip(&self.outputs).enumerate() {
            if !place.is_callers {
                let (layout, pictures) = (
                    self.prepared.outputs[output],
                    self.pictures_of(output, &self.pictures),
                );
                let view = view.pictures(pictures.clone());
                transfer::download(run, &place.buffer, Paired::alone(view, layout))?;
                bytes += layout.packed_bytes() * pictures.len();
            }
        }
        Ok(bytes)
    }

    /// Makes a tensor of each stack, and says how many bytes went to the host.
    pub fn empty_stacks(
        &self,
        run: &Run,
        stacks: &mut [Option<Stack>],
        keeps: bool,
    ) -> Result<usize> {
        let (binding, mut bytes) = (&self.prepared.binding, 0);
        for ((output, own), stack) in (self.outputs.len()..).zip(&self.stacks).zip(stacks) {
            let ((buffer, count), layout) = (
                own.as_ref().expect("each axis was opened"),
                self.prepared.outputs[output],
            );
            // The buffer has been charged for it.
            let (element, shape) = binding
                .plan
                .stack_type(output, *count, &Budget::default())?;
            *stack = Some(if keeps {
                Stack::Device(
                    binding
                        .template
                        .device
                        .packed(run, buffer, layout, (element, shape))?,
                    element,
                    shape,
                )
            } else {
                let mut tensor = Tensor::zeros(element, shape)?;
                if *count > 0 {
                    transfer::download(run, buffer, Paired::alone(tensor.view_mut(), layout))?;
                }
                bytes += tensor.bytes().len();
                Stack::Host(tensor)
            });
        }
        Ok(bytes)
    }

    /// Where a stored plane lies, for the pictures that are being computed.
    pub fn plane(&self, id: PlaneId) -> DevicePlane {
        let binding = &self.prepared.binding;
        let (layout, home) = (*binding.layout(id), binding.plan.home(id));
        let (buffer, start, picture_bytes) = match home {
            Home::Input { input, .. } => {
                let place = self.inputs[input].as_ref();
                place.expect("a step reads this input").of_plane(&layout)
            }
            Home::Output { output, .. } if output >= self.outputs.len() => {
                let stack = self.stacks[output - self.outputs.len()].as_ref();
                let (buffer, _) = stack.expect("its axis is open");
                (&**buffer, layout.first_byte(), layout.picture_bytes())
            }
            Home::Output { output, .. } => self.outputs[output].of_plane(&layout),
            Home::Scratch(buffer) => (
                self.scratch[buffer].as_deref().expect("its axis is open"),
                0,
                layout.picture_bytes(),
            ),
            Home::Table(_) => (
                &self.prepared.constants,
                binding.constants.planes[&id] * 4,
                0,
            ),
            Home::State(state) | Home::NextState(state) => (
                &self.states[usize::from(home == Home::NextState(state))][state.index()],
                self.pictures.start * layout.picture_bytes(),
                layout.picture_bytes(),
            ),
            Home::Fused | Home::Unused => panic!("{id} is not stored"),
        };
        let plane = &binding.plan.program().planes[id];
        DevicePlane {
            buffer: buffer.clone(),
            start,
            picture_bytes: if plane.batch_axis == BatchAxis::Joined {
                0
            } else {
                picture_bytes
            },
            layout,
            extent: plane.extent,
        }
    }
}
