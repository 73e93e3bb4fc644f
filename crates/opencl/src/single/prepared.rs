//! What a plan needs to run alone, in one session. It is made at the plan's first run.

use std::{collections::HashMap, sync::Arc};

use pixgraph_ir::{Budget, IdVec, PlaneId};
use pixgraph_scheduler::{BufferId, Home};

use crate::{
    binding::Binding,
    codegen::Form,
    constants::Constants,
    fault::Result,
    layout::Layout,
    pool::Buffer,
    run::{MAX_PICTURES, Run},
    session::Session,
    template::Kernels,
};

pub(crate) struct Prepared {
    pub binding: Arc<Binding>,
    pub session: Arc<Session>,
    pub kernels: Kernels,
    /// For each step, the arguments that follow its kernel's buffers.
    pub words: Vec<Vec<u32>>,
    pub constants: Buffer,
    /// Where each plane that is a table starts in `constants`, in words.
    pub table_planes: HashMap<PlaneId, usize>,
    /// The layout of each input that is read.
    pub inputs: Vec<Option<Layout>>,
    pub outputs: Vec<Layout>,
    /// The bytes of each scratch buffer for one picture.
    pub scratch: IdVec<BufferId, usize>,
    pub states: Vec<Layout>,
}

impl Prepared {
    pub fn new(session: &Arc<Session>, binding: &Arc<Binding>) -> Result<Self> {
        let (plan, program) = (&binding.plan, binding.plan.program());
        let mut constants = Constants::default();
        let words = (0..plan.steps().len()).map(|step| arguments(binding, step, &mut constants));
        let words = words.collect();
        let table_planes = binding.table_planes.iter();
        let table_planes = table_planes
            .map(|(plane, row)| (*plane, constants.shared(row)))
            .collect();
        let run = Run::new(session, false, Budget::default(), 1)?;
        let on_device = run.buffer(constants.bytes())?;
        constants.upload(&run, &on_device)?;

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
            words,
            constants: on_device,
            table_planes,
            inputs,
            outputs: outputs
                .map(|output| *binding.layout(output.planes[0]))
                .collect(),
            scratch,
            states: states.map(|state| *binding.layout(state.next)).collect(),
        })
    }

    /// How many pictures to give the device at once: the whole batch, if it fits.
    pub fn pictures_at_once(&self) -> usize {
        let (pool, batch) = (&self.session.pool, self.binding.pictures);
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
                .try_fold(self.constants.len(), |sum, bytes| sum.checked_add(bytes?))
                .is_some_and(|total| total <= pool.budget_bytes)
        };
        let mut pictures = batch.min(MAX_PICTURES);
        while pictures > 1 && !fits(pictures) {
            pictures = pictures.div_ceil(2);
        }
        pictures
    }
}

/// The words that a step's kernel takes. Those that it has no room for are added to the constants.
fn arguments<'a>(binding: &'a Binding, step: usize, constants: &mut Constants<'a>) -> Vec<u32> {
    let (Some(group), Some(launch)) = (&binding.template.groups[step], &binding.launches[step])
    else {
        return Vec::new();
    };
    let mut words: Vec<_> = group
        .recipe
        .link(launch, &binding.plan, constants)
        .collect();
    if words.len() > group.recipe.most_arguments {
        let surplus = words.split_off(group.recipe.most_arguments);
        words.push(constants.add(surplus) as u32);
    }
    words
}
