//! Where the planes of one run lie.

use std::{ops::Range, sync::Arc};

use pixgraph_ir::{Id, IdVec, PlaneId, View, ViewMut};
use pixgraph_scheduler::{BufferId, Home};

use super::Prepared;
use crate::{
    fault::Result,
    layout::Layout,
    memory::Buffer,
    run::{DevicePlane, Run},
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
    scratch: IdVec<BufferId, Buffer>,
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

impl Places {
    pub fn new(run: &Run, prepared: Arc<Prepared>, capacity: usize) -> Result<Self> {
        let scratch = (prepared.scratch.values().iter())
            .map(|each| run.buffer(each.saturating_mul(capacity)));
        Ok(Self {
            capacity,
            pictures: 0..0,
            inputs: Vec::new(),
            outputs: Vec::new(),
            scratch: scratch.collect::<Result<_>>()?,
            states: Default::default(),
            prepared,
        })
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
        for (position, layout) in self.prepared.outputs.iter().enumerate() {
            let view = outputs.get(position).and_then(ViewMut::on_device);
            let view = view.map(|view| view.pictures(pictures.clone()));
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
                transfer::upload(
                    run,
                    &place.buffer,
                    vec![Paired {
                        view,
                        start: 0,
                        layout,
                    }],
                )?;
                bytes += layout.row_bytes * layout.rows * pictures.len();
            }
            self.inputs.push(Some(place));
        }
        self.pictures = pictures;
        Ok(bytes)
    }

    /// Copies the outputs that need it, and says how many bytes that was.
    pub fn empty(&self, run: &Run, outputs: &mut [ViewMut<'_>]) -> Result<usize> {
        let mut bytes = 0;
        for ((view, place), &layout) in outputs
            .iter_mut()
            .zip(&self.outputs)
            .zip(&self.prepared.outputs)
        {
            if !place.is_callers {
                let view = view.pictures(self.pictures.clone());
                transfer::download(
                    run,
                    &place.buffer,
                    vec![Paired {
                        view,
                        start: 0,
                        layout,
                    }],
                )?;
                bytes += layout.row_bytes * layout.rows * self.pictures.len();
            }
        }
        Ok(bytes)
    }

    /// Where a stored plane lies, for the pictures that are being computed.
    pub fn plane(&self, id: PlaneId) -> DevicePlane {
        let binding = &self.prepared.binding;
        let (layout, home) = (*binding.layout(id), binding.plan.home(id));
        let (buffer, start, picture_bytes) = match home {
            Home::Input { input, .. } => {
                let place = self.inputs[input]
                    .as_ref()
                    .expect("a step reads this input");
                (&place.buffer, place.start, place.picture_bytes)
            }
            Home::Output { output, .. } => {
                let place = &self.outputs[output];
                (
                    &place.buffer,
                    place.start + layout.first_row * layout.pitch,
                    place.picture_bytes,
                )
            }
            Home::Scratch(buffer) => (&self.scratch[buffer], 0, layout.picture_bytes()),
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
        let (buffer, extent) = (buffer.clone(), binding.plan.program().planes[id].extent);
        DevicePlane {
            buffer,
            start,
            picture_bytes,
            layout,
            extent,
        }
    }
}
