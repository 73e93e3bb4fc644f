//! Runs a call, and puts each result where the call wants it.

use std::{
    mem,
    sync::Arc,
    time::{Duration, Instant},
};

use pixgraph_graph::OutputSlot;
use pixgraph_scheduler::{Carried, Job};

use super::Call;
use crate::{
    Benchmark, Error, List, Output, Outputs, State, ViewMut, batch, destination::Destination,
    jpegs::Pictures, prepared::Prepared, signature::Few, site::Site,
};

impl Call<'_> {
    pub(super) fn run_batch(&mut self) -> Result<Outputs, Error> {
        let site = self.site()?;
        // The items borrow the rest of the call.
        let (wanted, mut profile) = (self.wanted(), self.profile.take());
        let mut destinations = mem::take(&mut self.outputs);
        let ran = self.items(site, true).and_then(|mut items| {
            items.wanted = wanted;
            batch::run(
                &items,
                &mut destinations,
                self.interrupt.as_ref(),
                profile.as_deref_mut(),
            )
            .map(|(outputs, _)| outputs)
        });
        (self.outputs, self.profile) = (destinations, profile);
        ran
    }

    /// Runs a call that needs only one plan, whatever the number of its pictures.
    pub(super) fn run_single(&mut self) -> Result<Outputs, Error> {
        let site = self.site()?;
        let mut signature = self.signature(&site)?;
        signature.key = signature
            .key
            .map(|_| self.pipeline.take_key(self.pictures().min().unwrap_or(1)));
        let first =
            self.pipeline
                .planner()
                .prepare(&signature, None, self.profile.as_deref_mut())?;
        // What can be refused is refused before the state is touched.
        let mut outputs = self.new_outputs(&first, &site)?;
        let inputs = self.inputs.iter().flatten().copied();
        let pictures = Pictures::of_run(
            self.pipeline,
            &first,
            inputs,
            self.interrupt.as_ref(),
            self.profile.as_deref_mut(),
        )?;
        let mut state = self.state.take();
        let ran = match state.as_deref_mut().filter(|_| first.has_state()) {
            Some(state) => self.run_next(first, &site, &pictures, state, &mut outputs),
            None => self.execute(
                &first,
                &site,
                &pictures,
                &mut Carried::default(),
                &mut outputs,
            ),
        };
        self.state = state;
        ran.map(|()| outputs)
    }

    pub(super) fn benchmark_single(
        &self,
        site: &Site,
        duration: Duration,
    ) -> Result<Benchmark, Error> {
        let start = Instant::now();
        let prepared = self
            .pipeline
            .planner()
            .prepare(&self.signature(site)?, None, None)?;
        let (device, compile) = (prepared.opened.device, start.elapsed());

        let frames = self.inputs.iter().flatten();
        let pictures = Pictures::of_run(
            self.pipeline,
            &prepared,
            frames.clone().copied(),
            self.interrupt.as_ref(),
            None,
        )?;
        let inputs = prepared.input_views(frames.map(|&frame| pictures.resolve(frame)));
        let budget = prepared.budget(self.interrupt.as_ref());
        let rerun = prepared
            .executable
            .resident_within(&inputs, Carried::default(), budget)?;
        Ok(Benchmark::measure(rerun, duration, device, compile)?)
    }

    /// Checks the memory that is lent, and allocates the rest.
    fn new_outputs(&self, prepared: &Prepared, site: &Site) -> Result<Outputs, Error> {
        let mut outputs = Outputs::default();
        for slot in &prepared.outputs {
            let destination = &self.outputs[slot.position];
            destination.check(slot, None)?;
            let output = match (destination, slot.slot) {
                (Destination::Tensor(_) | Destination::List(_), _) => continue,
                // The run allocates it.
                (_, OutputSlot::Stack { .. }) => Output::Tensors(Vec::new()),
                (_, OutputSlot::List { .. }) => Output::List(List::default()),
                (_, OutputSlot::Tensor { element, shape, .. }) if site.residence.keeps_tensors => {
                    Output::DeviceTensor(site.new_tensor(element, shape)?)
                }
                (_, OutputSlot::Tensor { element, shape, .. }) => {
                    Output::Tensor(self.pipeline.new_result(element, shape)?)
                }
            };
            outputs.named.push((slot.name.clone(), output));
        }
        Ok(outputs)
    }

    /// Runs the next frame of a sequence. `first` is the plan that it has if it starts the state.
    fn run_next(
        &mut self,
        first: Arc<Prepared>,
        site: &Site,
        pictures: &Pictures,
        state: &mut State,
        outputs: &mut Outputs,
    ) -> Result<(), Error> {
        let origin = state.continued(&first);
        let prepared = match &origin {
            Some(origin) => self.pipeline.planner().prepare(
                &first.signature,
                Some(origin),
                self.profile.as_deref_mut(),
            ),
            None => Ok(first),
        };
        let ran = prepared.and_then(|prepared| {
            self.execute(&prepared, site, pictures, &mut state.carried, outputs)
        });
        // A back end replaces the state only once it has computed all of it. So after an interrupt, the
        // sequence can go on from the frame before.
        if ran
            .as_ref()
            .is_err_and(|error| origin.is_none() || !error.is_interruption())
        {
            state.reset();
        }
        ran
    }

    fn execute(
        &mut self,
        prepared: &Prepared,
        site: &Site,
        pictures: &Pictures,
        carried: &mut Carried,
        outputs: &mut Outputs,
    ) -> Result<(), Error> {
        let (mut tensors, mut homes) = (Few::<ViewMut<'_>>::new(), Few::<&mut List>::new());
        let mut stacked = Few::<&mut Output>::new();
        let mut new = outputs.named.iter_mut().map(|(_, output)| output);
        let destinations = self.outputs.iter_mut().zip(&prepared.signature.wanted);
        for (destination, _) in destinations.filter(|&(_, &wanted)| wanted) {
            match destination {
                Destination::Tensor(view) => tensors.push(view.reborrow()),
                Destination::List(list) => homes.push(list),
                Destination::Unnamed | Destination::New => match new.next() {
                    Some(Output::Tensor(tensor)) => tensors.push(tensor.view_mut()),
                    Some(Output::List(list)) => homes.push(list),
                    Some(Output::DeviceTensor(tensor)) => {
                        tensors.push(ViewMut::of_device(tensor.view()))
                    }
                    Some(unmade @ Output::Tensors(_)) => stacked.push(unmade),
                    Some(Output::DeviceTensors(_)) | None => {
                        unreachable!("each output that is not lent was allocated")
                    }
                },
            }
        }
        // A job takes its lists side by side.
        let mut lists: Few<List> = homes.iter_mut().map(|list| mem::take(*list)).collect();
        let inputs = prepared.input_views(
            self.inputs
                .iter()
                .flatten()
                .map(|&frame| pictures.resolve(frame)),
        );
        let mut stacks = prepared.plan().no_stacks();
        let job = Job {
            stacks: &mut stacks,
            residence: site.residence,
            ..Job::new(&inputs, &mut tensors, &mut lists, carried)
        };
        let ran = prepared.run(job, self.profile.as_deref_mut(), self.interrupt.as_ref());
        for (home, list) in homes.into_iter().zip(lists) {
            *home = list;
        }
        ran?;
        (stacked.into_iter().zip(stacks))
            .for_each(|(output, stack)| *output = Output::of_stack(stack));
        Ok(())
    }
}
