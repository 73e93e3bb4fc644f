//! Runs the items of a batch on one device, round after round.

use std::{ops::Range, sync::Arc, time::Instant};

use pixgraph_cpu::FloatMode;
use pixgraph_graph::catalogue;
use pixgraph_io::Pool;
use pixgraph_ir::{BatchAxis, Budget, Interrupt, Stop};
use pixgraph_scheduler::{Item, ItemError, RerunItems, Stack};

use super::{
    Items,
    results::{self, Home},
    round::Round,
    sizes::{self, Sizes},
};
use crate::{
    DeviceError, Error, List, Output, Outputs, Profile, ViewMut,
    backends::Opened,
    destination::Destination,
    jpegs::{Jpegs, Pictures},
    profile,
};

/// One run of a batch that has items.
pub(crate) struct Batch<'c> {
    items: &'c Items<'c>,
    opened: &'c Opened,
    interrupt: Option<&'c Interrupt>,
    profile: Option<&'c mut Profile>,
    /// If there is one, each item gets tensors of its own from it.
    pool: Option<&'c Pool>,
    /// For a benchmark, what runs the items on inputs that are already on the device.
    resident: Option<&'c RerunItems>,
    /// The pictures of this round's JPEG files, or in a benchmark of every item's.
    decoded: Arc<Pictures>,
    /// It is charged for the results so far.
    budget: Budget,
}

impl<'c> Batch<'c> {
    pub fn new(
        items: &'c Items<'c>,
        opened: &'c Opened,
        interrupt: Option<&'c Interrupt>,
        profile: Option<&'c mut Profile>,
    ) -> Self {
        Self {
            budget: Budget::new(items.pipeline.max_memory_bytes(), 0, interrupt.cloned()),
            items,
            opened,
            interrupt,
            profile,
            pool: None,
            resident: None,
            decoded: Arc::default(),
        }
    }

    /// Makes every tensor result an [`Output::Tensors`], in memory from this pool, if there is one.
    pub fn apart_in(self, pool: Option<&'c Pool>) -> Self {
        Self { pool, ..self }
    }

    /// For a benchmark: the JPEG files of all items are `decoded` already, and any `resident` runs the items.
    pub fn warm(self, resident: Option<&'c RerunItems>, decoded: Arc<Pictures>) -> Self {
        Self {
            resident,
            decoded,
            ..self
        }
    }

    /// `destinations` has an entry for each of the graph's outputs.
    pub fn run(mut self, destinations: &mut [Destination<'_>]) -> Result<Outputs, Error> {
        let _span = tracing::info_span!("batch", items = self.items.count).entered();
        let _floats = FloatMode::standard();
        let mut round = self.bind(0)?;
        let (first, sizes) = (round.prepared(0), self.sizes(&round)?);
        let names: Vec<_> = first.outputs.iter().map(|it| it.name.clone()).collect();
        let wanted = destinations.iter_mut().zip(&self.items.wanted);
        let wanted = wanted.filter_map(|(destination, &wanted)| wanted.then_some(destination));
        let homes = wanted.enumerate().map(|(output, destination)| {
            let stack = sizes.common[output].is_some() && self.pool.is_none();
            Home::new(destination, first, output, self.items, stack)
        });
        let mut homes = homes.collect::<Result<Vec<_>, _>>()?;
        loop {
            self.budget
                .take(sizes::tensor_bytes(&round))
                .map_err(Error::stopped)?;
            for (output, home) in homes.iter_mut().enumerate() {
                home.make_room(&round, output, self.pool, &self.items.site)?;
            }
            if self.resident.is_none() {
                self.decode(&round)?;
            }
            self.run_or_halve(&round, round.range.clone(), &mut homes)?;
            let next = round.range.end;
            drop(round);
            if next == self.items.count {
                break;
            }
            round = self.bind(next)?;
        }
        let named = names.into_iter().zip(homes);
        let named = named.filter_map(|(name, home)| {
            Some(home.finish(&self.items.site)?.map(|output| (name, output)))
        });
        Ok(Outputs {
            named: named.collect::<Result<_, _>>()?,
        })
    }

    fn bind(&mut self, start: usize) -> Result<Round<'c>, Error> {
        let began = Instant::now();
        let round = Round::bind(self.items, start, self.opened, &self.budget)?;
        if let Some(profile) = &mut self.profile {
            profile.add_preparation(began.elapsed(), round.plan_time());
        }
        if round.bindings().iter().any(|it| it.has_state()) {
            let node = catalogue::stateful_node(self.items.pipeline.graph());
            return Err(Error::batch(format!(
                "the node `{}` remembers earlier frames, but the items of a batch have no order in \
                 time; give them to a stream, or to `map` in Python",
                node.expect("only such a node makes a state")
            )));
        }
        let plan = round.bindings()[0].plan();
        if plan
            .steps()
            .iter()
            .any(|step| plan.batch_axis(step) == BatchAxis::Joined)
        {
            let node = catalogue::joining_node(self.items.pipeline.graph());
            return Err(Error::batch(format!(
                "the node `{}` joins the pictures of a batch, but these items run one by one; give them as one \
                 array, with one value for each parameter",
                node.expect("only such a node joins them")
            )));
        }
        Ok(round)
    }

    fn decode(&mut self, round: &Round<'_>) -> Result<(), Error> {
        let (mut jpegs, pipeline) = (Jpegs::default(), self.items.pipeline);
        for item in round.range.clone() {
            jpegs.add(
                item,
                self.items.frames(item),
                Some(round.prepared(item).plan()),
            );
        }
        // The last round's memory serves this one.
        self.decoded = Arc::default();
        let limit = pipeline.max_memory_bytes();
        let budget = Budget::new(
            limit,
            limit - self.budget.free_bytes() as u64,
            self.interrupt.cloned(),
        );
        self.decoded = jpegs
            .decode(pipeline, self.opened, budget, self.profile.as_deref_mut())?
            .into();
        Ok(())
    }

    /// Says which outputs to stack, from the first round. That is a guess, which a later round may correct.
    /// A guess that passes the memory limit is checked against every item before anything is allocated.
    fn sizes(&mut self, first: &Round<'_>) -> Result<Sizes, Error> {
        let (mut sizes, count) = (Sizes::of(first), self.items.count);
        let limit = self.items.pipeline.max_memory_bytes();
        while sizes.expected_bytes(count) as u64 > limit {
            if sizes.bytes as u64 > limit {
                let needed = sizes.bytes as u64;
                return Err(Error::MemoryLimit { needed, limit });
            }
            sizes.add(&self.bind(sizes.items)?);
        }
        Ok(sizes)
    }

    /// Runs items together, or failing that, in two halves. A half needs less memory. Halving also makes the error
    /// that of the lowest bad item, and not of whichever one a thread met first.
    fn run_or_halve(
        &mut self,
        round: &Round<'_>,
        range: Range<usize>,
        homes: &mut [Home<'_>],
    ) -> Result<(), Error> {
        self.budget.check().map_err(Error::stopped)?;
        let ItemError { position, error } = match self.run_together(round, range.clone(), homes) {
            Ok((lists, stacks)) => {
                self.append_stacks(stacks, homes)?;
                return self.append_lists(range, lists, homes);
            }
            Err(failure) => failure,
        };
        match error {
            DeviceError::Stopped(Stop::Interrupted) => Err(error.into()),
            DeviceError::Failed { .. } => {
                self.opened.stop_sharing();
                Err(match position {
                    Some(position) => Error::from(error).of_item(range.start + position),
                    None => error.into(),
                })
            }
            _ if range.len() == 1 => Err(Error::from(error).of_item(range.start)),
            _ => {
                let middle = range.start.midpoint(range.end);
                self.run_or_halve(round, range.start..middle, homes)?;
                self.run_or_halve(round, middle..range.end, homes)
            }
        }
    }

    /// Writes the items' tensors, and gives their lists and their stacks, item after item.
    fn run_together(
        &mut self,
        round: &Round<'_>,
        range: Range<usize>,
        homes: &mut [Home<'_>],
    ) -> Result<(Vec<List>, Vec<Option<Stack>>), ItemError> {
        let budget = self.budget_of_each(round, range.clone());
        let budget = budget.map_err(|stop| of_no_item(DeviceError::stopped("cpu", stop)))?;
        let by_output = homes.iter_mut().filter_map(|it| it.views(range.clone()));
        let mut by_output: Vec<_> = by_output.map(Vec::into_iter).collect();
        let (tensor_count, first) = (
            by_output.len(),
            round.prepared(range.start).plan().program(),
        );
        let (list_count, stack_count) =
            (first.list_outputs.len(), first.outputs.len() - tensor_count);
        let mut stacks = Vec::from_iter((0..range.len() * stack_count).map(|_| None));
        let mut outputs: Vec<ViewMut<'_>> = Vec::with_capacity(range.len() * tensor_count);
        let mut inputs =
            Vec::with_capacity(range.len() * round.prepared(range.start).signature.inputs.len());
        for item in range.clone() {
            outputs.extend(by_output.iter_mut().filter_map(Iterator::next));
            inputs.extend(self.items.views(item, &self.decoded));
        }
        let mut lists = vec![List::default(); range.len() * list_count];
        let is_timed = self.profile.is_some() || profile::is_traced();
        let mut timings = vec![Vec::new(); if is_timed { range.len() } else { 0 }];

        // Each job takes its own part from the front of these.
        let (mut inputs, mut outputs) = (&inputs[..], &mut outputs[..]);
        let (mut later_lists, mut later_stacks) = (&mut lists[..], &mut stacks[..]);
        let mut later_timings = timings.iter_mut();
        let jobs = range.clone().map(|item| {
            let (prepared, enough) = (round.prepared(item), "each item added its own");
            let input_count = prepared.plan().program().inputs.len();
            Item {
                executable: &*prepared.executable,
                inputs: inputs.split_off(..input_count).expect(enough),
                outputs: outputs.split_off_mut(..tensor_count).expect(enough),
                lists: later_lists.split_off_mut(..list_count).expect(enough),
                stacks: later_stacks.split_off_mut(..stack_count).expect(enough),
                first_picture: item,
                most_threads: prepared.most_threads,
                profile: later_timings.next(),
                budget: budget.renewed(),
                residence: self.items.site.residence,
            }
        });
        let mut jobs = Vec::from_iter(jobs);
        match self.resident {
            Some(rerun) => rerun(&mut jobs).map_err(of_no_item),
            None => self.opened.backend.run_items(&mut jobs),
        }?;

        for (item, own) in range.clone().zip(lists.chunks_mut(list_count.max(1))) {
            round.prepared(item).note_axes(own);
        }
        for (item, timings) in range.zip(&timings) {
            profile::report(
                round.prepared(item).plan(),
                timings,
                self.profile.as_deref_mut(),
            );
        }
        Ok((lists, stacks))
    }

    /// Items that run together may all hold their intermediates at once. Each gets an equal share of the
    /// memory that is then left, for its lists.
    fn budget_of_each(&self, round: &Round<'_>, range: Range<usize>) -> Result<Budget, Stop> {
        let scratch = (range.clone()).map(|item| round.prepared(item).plan().scratch_bytes());
        let scratch = scratch.fold(0, usize::saturating_add);
        self.budget.take(scratch)?;
        let share = (self.budget.free_bytes() / range.len()) as u64;
        self.budget.release(scratch);
        let limit = self.items.pipeline.max_memory_bytes();
        Ok(Budget::new(limit, limit - share, self.interrupt.cloned()))
    }

    fn append_stacks(
        &self,
        stacks: Vec<Option<Stack>>,
        homes: &mut [Home<'_>],
    ) -> Result<(), Error> {
        let mut homes = Vec::from_iter(homes.iter_mut().filter_map(Home::stacks));
        for (stack, home) in stacks.into_iter().zip((0..homes.len()).cycle()) {
            homes[home]
                .add(Output::of_stack(stack), &self.budget)
                .map_err(Error::stopped)?;
        }
        Ok(())
    }

    fn append_lists(
        &self,
        range: Range<usize>,
        mut lists: Vec<List>,
        homes: &mut [Home<'_>],
    ) -> Result<(), Error> {
        let mut homes: Vec<_> = homes.iter_mut().filter_map(Home::list).collect();
        for (item, own) in range.zip(lists.chunks_mut(homes.len().max(1))) {
            for (all, next) in homes.iter_mut().zip(own) {
                results::append(all, next, &self.budget).map_err(|error| error.of_item(item))?;
            }
        }
        Ok(())
    }
}

/// A failure that no one item is to blame for.
fn of_no_item(error: DeviceError) -> ItemError {
    let position = None;
    ItemError { position, error }
}
