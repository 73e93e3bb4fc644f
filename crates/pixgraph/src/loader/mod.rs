//! Feeds a training run: files are decoded and augmented on threads, ahead of the loop that takes the batches.
//!
//! ```
//! use pixgraph::{Loader, Pipeline};
//!
//! # std::env::set_current_dir("../..")?;
//! let pipeline = Pipeline::load("graphs/train-imagenet.ron")?;
//! let files = ["graphs/samples/coffee.jpg"; 5];
//! let mut loader = Loader::new(&pipeline, 2).shuffle(true).seed(7);
//! for _ in 0..3 {
//!     for batch in loader.epoch(&files)? {
//!         let batch = batch?;
//!         assert_eq!(batch.outputs.tensor("tensor")?.shape().dims(), [batch.indices.len(), 3, 224, 224]);
//!     }
//! }
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod decode;
mod item;
pub(crate) mod pass;
mod run;
mod threads;

use std::{fmt, iter};

pub use item::{Data, Item};
use pass::Pass;
use pixgraph_graph::{DrawKey, Drawer, Generator};
use pixgraph_io::Pool;

use crate::{Error, Outputs, ParamValue, Pipeline};

/// Makes batches of a pipeline's results from a set of files. Each [epoch](Loader::epoch) has its own order and draws.
///
/// An item's bytes depend only on the seed, the epoch and its index. A wrong setting is reported when an epoch begins.
#[derive(Clone, Debug)]
pub struct Loader {
    pipeline: Pipeline,
    batch_size: usize,
    seed: u64,
    shuffle: bool,
    rank: usize,
    world_size: usize,
    drop_last: bool,
    skip_broken: bool,
    prefetch: usize,
    params: Vec<(String, ParamValue)>,
    outputs: Vec<String>,
    keeps_tensors: bool,
    /// Where the next epoch starts.
    position: Position,
    /// The memory of decoded pictures.
    pool: Pool,
}

/// A place in a training run, to save and to [resume](Loader::resume) from. It is the same on every rank.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Position {
    /// The epoch, from 0.
    pub epoch: u64,
    /// How many items of it all ranks together have had.
    pub items: u64,
}

/// The results of some items.
#[derive(Debug)]
#[non_exhaustive]
pub struct Batch {
    /// As those of a [batch of items](crate::Call::input_each). If the pipeline's options name a GPU, tensors are on that.
    pub outputs: Outputs,
    /// The index of each item in the data.
    pub indices: Vec<u64>,
    /// Where to resume once this batch has been used.
    pub position: Position,
}

impl Loader {
    /// A loader of batches of so many items, in their own order.
    pub fn new(pipeline: &Pipeline, batch_size: usize) -> Self {
        Self {
            pipeline: pipeline.clone(),
            batch_size,
            seed: 0,
            shuffle: false,
            rank: 0,
            world_size: 1,
            drop_last: false,
            skip_broken: false,
            prefetch: 3,
            params: Vec::new(),
            outputs: Vec::new(),
            keeps_tensors: true,
            position: Position::default(),
            pool: Pool::default(),
        }
    }

    /// What the order and all draws follow from. The default is 0. Give every rank the same.
    #[must_use]
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// Gives each epoch a random order.
    #[must_use]
    pub fn shuffle(self, shuffle: bool) -> Self {
        Self { shuffle, ..self }
    }

    /// Takes the share of one of so many processes. All get equally many items, so a few of the last batch may come twice.
    #[must_use]
    pub fn rank(self, rank: usize, world_size: usize) -> Self {
        Self {
            rank,
            world_size,
            ..self
        }
    }

    /// Leaves out a last batch that would not be full.
    #[must_use]
    pub fn drop_last(self, drop_last: bool) -> Self {
        Self { drop_last, ..self }
    }

    /// Leaves out an item whose file cannot be read, with a `tracing` warning. Its batch is then shorter. With several ranks
    /// it may even be empty, so that all still get equally many.
    #[must_use]
    pub fn skip_broken(self, skip_broken: bool) -> Self {
        Self {
            skip_broken,
            ..self
        }
    }

    /// How many batches may be in the making, or waiting. The default is 3.
    #[must_use]
    pub fn prefetch(self, prefetch: usize) -> Self {
        Self { prefetch, ..self }
    }

    /// Replaces the default of a parameter.
    #[must_use]
    pub fn param(mut self, name: &str, value: impl Into<ParamValue>) -> Self {
        self.params.push((name.to_owned(), value.into()));
        self
    }

    /// Asks for an output. Every output is computed, unless some are named.
    #[must_use]
    pub fn output(mut self, name: &str) -> Self {
        self.outputs.push(name.to_owned());
        self
    }

    /// For pixgraph's own Python package, which has no array for OpenCL's memory.
    #[doc(hidden)]
    #[must_use]
    pub fn results_on_host(self) -> Self {
        Self {
            keeps_tensors: false,
            ..self
        }
    }

    /// Makes the next epoch go on from a [batch's position](Batch::position). The batch size and the ranks may differ now.
    pub fn resume(&mut self, position: Position) {
        self.position = position;
    }

    /// The batches of the next epoch. The first error ends it, and dropping it stops its threads.
    pub fn epoch<'a, T: Clone + Into<Item>>(&mut self, items: &'a [T]) -> Result<Epoch<'a>, Error> {
        let order = self.order(items.len()).into_iter();
        let order = order.map(|index| (index, &items[index as usize]));
        Ok(Epoch::new(
            self.begin(Some(items.len() as u64))?,
            order,
            |&item| item.clone().into(),
        ))
    }

    /// [`Loader::epoch`], for items that come one by one, and so cannot be shuffled. Give every rank all of them.
    pub fn epoch_from_iter<'a, T: Clone + Into<Item>>(
        &mut self,
        items: impl IntoIterator<Item = T, IntoIter: 'a>,
    ) -> Result<Epoch<'a>, Error> {
        Ok(Epoch::new(self.begin(None)?, (0..).zip(items), |item| {
            item.clone().into()
        }))
    }

    /// For pixgraph's own Python package too: the indices of so many items, in the order of the next epoch.
    #[doc(hidden)]
    pub fn order(&self, len: usize) -> Vec<u64> {
        let mut order = Vec::from_iter(0..len as u64);
        if self.shuffle {
            Generator::new(self.key(0), Drawer::Shuffle).shuffle(&mut order);
        }
        order
    }

    /// For pixgraph's own Python package too: starts the next epoch, over so many items if that is known.
    #[doc(hidden)]
    pub fn begin(&mut self, len: Option<u64>) -> Result<Pass, Error> {
        self.check(len)?;
        let pass = Pass::start(self.clone(), len)?;
        self.position = self.position.next_epoch();
        Ok(pass)
    }

    /// For pixgraph's own Python package too: refuses settings that no epoch over so many items could have.
    #[doc(hidden)]
    pub fn check(&self, len: Option<u64>) -> Result<(), Error> {
        let Self {
            rank,
            world_size,
            position,
            ..
        } = *self;
        let sizes = [
            ("batch_size", self.batch_size),
            ("world_size", world_size),
            ("prefetch", self.prefetch),
        ];
        let cause = match (
            sizes.iter().find(|&&(_, size)| !(1..=MOST).contains(&size)),
            len,
        ) {
            (Some((name, size)), _) => format!("`{name}` is {size}, but must be from 1 to {MOST}"),
            _ if rank >= world_size => {
                format!("`rank` is {rank}, but must be below `world_size`, which is {world_size}")
            }
            (_, None) if self.shuffle => {
                "an iterator cannot be shuffled; give a sequence, or leave out `shuffle`".to_owned()
            }
            (_, Some(len)) if position.items > len => {
                format!(
                    "the position to resume from is after {} items, but the data have only {len}",
                    position.items
                )
            }
            _ => return self.call().check_names(),
        };
        Err(Error::batch(cause))
    }

    fn key(&self, index: u64) -> DrawKey {
        DrawKey {
            seed: self.seed,
            epoch: self.position.epoch,
            index,
        }
    }

    /// A call with what all batches share.
    fn call(&self) -> crate::Call<'_> {
        let mut call = self.pipeline.call();
        self.params
            .iter()
            .for_each(|(name, value)| _ = call.param(name, value.clone()));
        self.outputs.iter().for_each(|name| _ = call.output(name));
        call
    }
}

/// No setting is meant to be larger, and products of two then fit a `usize`.
const MOST: usize = 1 << 24;

impl Position {
    fn next_epoch(self) -> Self {
        Self {
            epoch: self.epoch.wrapping_add(1),
            items: 0,
        }
    }
}

/// The batches of one pass over the data.
pub struct Epoch<'a> {
    pass: Pass,
    /// Hands the next batch's items to the pass.
    supply: Box<dyn FnMut(&mut Pass) + 'a>,
}

impl<'a> Epoch<'a> {
    fn new<T>(
        pass: Pass,
        order: impl Iterator<Item = (u64, T)> + 'a,
        item_of: impl Fn(&T) -> Item + 'a,
    ) -> Self {
        let mut order = order.skip(pass.first() as usize);
        let supply = move |pass: &mut Pass| {
            let group = Vec::from_iter(order.by_ref().take(pass.group_size()));
            let own = pass
                .share(group.len())
                .map(|at| (group[at].0, item_of(&group[at].1)));
            pass.submit(own.collect(), group.len());
        };
        Self {
            pass,
            supply: Box::new(supply),
        }
    }

    /// The indices of the items that it has [left out](Loader::skip_broken) so far.
    pub fn skipped(&self) -> &[u64] {
        self.pass.skipped()
    }
}

impl Iterator for Epoch<'_> {
    type Item = Result<Batch, Error>;

    fn next(&mut self) -> Option<Self::Item> {
        loop {
            while self.pass.has_room() {
                (self.supply)(&mut self.pass);
            }
            match self.pass.receive(&|| false) {
                None if self.pass.has_room() => {}
                received => return received,
            }
        }
    }
}

impl iter::FusedIterator for Epoch<'_> {}

impl fmt::Debug for Epoch<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Epoch").finish_non_exhaustive()
    }
}
