//! A plan's kernels and constants, in one session.

use std::{collections::HashMap, sync::Arc};

use pixgraph_ir::{IdVec, PlaneId};
use pixgraph_scheduler::{BufferId, Home, Plan, Step};

use crate::{
    codegen::{self, Launch},
    constants::Constants,
    driver::{Kernel, Rows},
    fault::{Fault, Result},
    layout::Layout,
    pool::Buffer,
    session::Session,
};

/// The third axis of a launch is the picture, and some drivers allow no more.
const MAX_PICTURES: usize = 65_535;

type BuiltGroup = (Arc<Kernel>, Launch);

pub(crate) struct Prepared {
    pub plan: Arc<Plan>,
    pub session: Arc<Session>,
    /// For each step that is a group, its kernel.
    pub groups: Vec<Option<BuiltGroup>>,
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
    pub fn new(session: &Arc<Session>, plan: Arc<Plan>) -> Result<Self> {
        let program = plan.program();
        let mut constants = Constants::new(&plan);
        let groups = build_groups(session, &plan, &mut constants)?;
        let (mut inputs, mut scratch) =
            (vec![None; program.inputs.len()], plan.buffers().map(|_| 0));
        for plane in plan.steps().iter().flat_map(|step| plan.reads(step)) {
            let layout = Layout::of(&plan, plane);
            match plan.home(plane) {
                Home::Input { input, .. } => inputs[input] = Some(layout),
                Home::Scratch(buffer) => {
                    scratch[buffer] = layout.picture_bytes().max(scratch[buffer])
                }
                _ => {}
            }
        }
        Ok(Self {
            session: session.clone(),
            groups,
            constants: upload(session, &constants.words)?,
            table_planes: constants.planes,
            inputs,
            outputs: program
                .outputs
                .iter()
                .map(|output| Layout::of(&plan, output.planes[0]))
                .collect(),
            scratch,
            states: program
                .states
                .values()
                .iter()
                .map(|state| Layout::of(&plan, state.next))
                .collect(),
            plan,
        })
    }

    /// How many pictures to give the device at once: the whole batch, if it fits.
    pub fn pictures_at_once(&self) -> usize {
        let (pool, batch) = (&self.session.pool, self.plan.program().batch);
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

fn build_groups(
    session: &Session,
    plan: &Plan,
    constants: &mut Constants,
) -> Result<Vec<Option<BuiltGroup>>> {
    let dialect = &session.kernels.compiler.dialect;
    let generated: Vec<_> = tracing::info_span!("generate").in_scope(|| {
        let generate = |step| {
            matches!(step, &Step::Group(_))
                .then(|| codegen::generate(plan, step, dialect, constants))
        };
        plan.steps().iter().map(generate).collect()
    });
    let most = codegen::most_buffers(dialect.argument_bytes);
    if let Some(group) = generated
        .iter()
        .flatten()
        .find(|group| group.launch.planes.len() > most)
    {
        return Err(Fault::Refused(format!(
            "its kernels take {} bytes of arguments, which is enough for {most} images, but {} reads and \
             writes {}; split that into smaller nodes, or use another device",
            dialect.argument_bytes,
            group.function.nodes,
            group.launch.planes.len()
        )));
    }
    let functions: Vec<_> = generated
        .iter()
        .flatten()
        .map(|group| &group.function)
        .collect();
    let mut kernels = session
        .kernels
        .generated(&session.context, &functions)?
        .into_iter();
    Ok(generated
        .into_iter()
        .map(|group| group.and_then(|group| Some((kernels.next()?, group.launch))))
        .collect())
}

fn upload(session: &Arc<Session>, words: &[u32]) -> Result<Buffer> {
    if i32::try_from(size_of_val(words)).is_err() {
        return Err(Fault::Refused(
            "the graph's tables take more than 2 GiB".to_owned(),
        ));
    }
    let (queue, bytes) = (
        session.queue(false)?,
        bytemuck::cast_slice::<u32, u8>(words),
    );
    let buffer = session.pool.take(bytes.len(), &session.context, &queue)?;
    if !bytes.is_empty() {
        queue.write(&buffer, Rows::flat(bytes.len()), bytes)?;
    }
    Ok(buffer)
}
