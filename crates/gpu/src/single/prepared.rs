//! What a plan needs to run alone, in one session. It is made at the plan's first run.

use std::sync::Arc;

use pixgraph_ir::IdVec;
use pixgraph_scheduler::{BufferId, Home};

use crate::{
    binding::Binding,
    codegen::Form,
    fault::{Fault, Result},
    layout::Layout,
    memory::Buffer,
    run::{MAX_PICTURES, Run, Terms},
    session::Session,
    template::StepKernels,
    transfer::staging,
};

pub(crate) struct Prepared {
    pub binding: Arc<Binding>,
    pub session: Arc<Session>,
    pub kernels: StepKernels,
    pub constants: Buffer,
    /// The layout of each input that is read.
    pub inputs: Vec<Option<Layout>>,
    pub outputs: Vec<Layout>,
    /// The bytes of each scratch buffer for one picture.
    pub scratch: IdVec<BufferId, usize>,
    pub states: Vec<Layout>,
}

impl Prepared {
    /// Its constants are uploaded on the caller's `queue`, if there is one.
    pub fn new(
        session: &Arc<Session>,
        binding: &Arc<Binding>,
        queue: Option<usize>,
    ) -> Result<Self> {
        let (plan, program) = (&binding.plan, binding.plan.program());
        let (mut inputs, mut scratch) =
            (vec![None; program.inputs.len()], plan.buffers().map(|_| 0));
        for (home, layout) in binding.stored() {
            match home {
                Home::Input { input, .. } => inputs[input] = Some(*layout),
                Home::Scratch(buffer) => {
                    scratch[buffer] = layout.picture_bytes().max(scratch[buffer])
                }
                _ => {}
            }
        }
        let (outputs, states) = (program.outputs.iter(), program.states.values().iter());
        Ok(Self {
            binding: binding.clone(),
            session: session.clone(),
            kernels: binding.template.kernels(session, Form::Plan)?,
            constants: upload(session, &binding.constants.words, queue)?,
            inputs,
            outputs: outputs
                .map(|output| *binding.layout(output.planes[0]))
                .collect(),
            scratch,
            states: states.map(|state| *binding.layout(state.next)).collect(),
        })
    }

    /// Whether its batch can run in parts.
    pub fn can_be_cut(&self) -> bool {
        self.binding.plan.has_one_axis() && self.binding.plan.program().list_states.is_empty()
    }

    /// How many pictures to give the device at once: the whole batch, if it fits.
    pub fn pictures_at_once(&self) -> usize {
        let (pool, batch) = (&self.session.pool, self.binding.pictures);
        if batch == 1 || !self.can_be_cut() {
            return batch;
        }
        let bytes_for = |each: usize, pictures| pool.cost_of(each.saturating_mul(pictures));
        let fits = |pictures: usize| {
            let ends = self
                .inputs
                .iter()
                .flatten()
                .chain(&self.outputs)
                .map(Layout::picture_bytes);
            let passing = ends.chain(self.scratch.values().iter().copied());
            // State is kept for the whole batch, both as it was and as it will be.
            let states = self
                .states
                .iter()
                .flat_map(|state| [bytes_for(state.picture_bytes(), batch); 2]);
            (passing.map(|each| bytes_for(each, pictures)).chain(states))
                .try_fold(self.constants.len, |sum, bytes| sum.checked_add(bytes?))
                .is_some_and(|total| total <= pool.budget_bytes)
        };
        let mut pictures = batch.min(MAX_PICTURES);
        while pictures > 1 && !fits(pictures) {
            pictures = pictures.div_ceil(2);
        }
        pictures
    }
}

fn upload(session: &Arc<Session>, words: &[u32], queue: Option<usize>) -> Result<Buffer> {
    if i32::try_from(size_of_val(words)).is_err() {
        return Err(Fault::Refused(
            "the graph's tables take more than 2 GiB".to_owned(),
        ));
    }
    let run = Run::new(session, Terms::on(queue))?;
    let buffer = staging::new_buffer(&run, bytemuck::cast_slice(words))?;
    run.publish(&buffer);
    run.finish().map(|()| buffer)
}
