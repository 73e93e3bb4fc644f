//! Where the items of each picture start in a list, and how much room the list gets.
//!
//! Some lists have a bound, such as a few points for each cell. The length of any other follows from the pixels.
//! The first run waits for it. Later runs guess it from the runs before, go on, and check at their end. If a list
//! had too little room, the steps are run again with no guesses, so no result is ever cut short.

use std::rc::Rc;

use pixgraph_ir::ListId;

use super::Collector;
use crate::{
    fault::{Fault, Result},
    memory::Buffer,
    run::{Arg, Kernels, Run, Temporary, Work, kernel_file},
    template::DeviceTemplate,
};

pub(super) static SORTING: Kernels = Kernels::plain(kernel_file!("sort.cl" after "lists.cl"));

/// Kernels count the items of a batch in 32 bits.
const MOST_ITEMS: usize = 1 << 31;
/// No list takes more for each item, while it is made.
const MOST_BYTES_PER_ITEM: usize = 128;
/// A guess may take this share of the memory that is left, so that a wrong one hardly moves a run's limit.
const GUESSED_SHARE: usize = 64;
/// The `MOST_ITEMS` of `sort.cl`.
const SUMMING_ITEMS: usize = 64;

/// The `STARTS` of `lists.cl`.
#[derive(Clone)]
pub(super) struct Starts {
    pub buffer: Rc<Temporary>,
    pub pictures: usize,
    /// The items of all pictures that there is room for.
    pub capacity: usize,
    /// The most items of one picture.
    pub longest: usize,
}

/// A list whose length was guessed.
pub(super) struct Bet(ListId, Starts);

impl Starts {
    pub fn args(&self) -> [Arg<'_>; 2] {
        [Arg::Buffer(&self.buffer), Arg::U32(self.pictures as u32)]
    }

    /// Waits for the number of all items and the most of one picture, whether or not they had room.
    pub fn needs(&self, run: &Run) -> Result<[usize; 2]> {
        let mut words = [0u32; 2];
        run.read(&self.buffer, 4 * (self.pictures + 1), &mut words)?;
        Ok(words.map(|word| word as usize))
    }
}

impl Bet {
    /// Waits, and says whether the list had room.
    pub fn settle(self, run: &Run, template: &DeviceTemplate) -> Result<bool> {
        let Self(id, starts) = self;
        let [all, longest] = starts.needs(run)?;
        template.guesses[id].learn([all, longest], starts.pictures);
        Ok(all <= starts.capacity && longest <= starts.longest)
    }
}

fn too_many() -> Fault {
    Fault::Memory(format!("a list has more than {MOST_ITEMS} items"))
}

impl Collector<'_> {
    /// Each picture has `most` items, or its count where that is less.
    fn find_starts(&self, counts: Option<&Buffer>, most: usize, capacity: usize) -> Result<Starts> {
        if capacity > MOST_ITEMS {
            return Err(too_many());
        }
        let (buffer, longest) = (
            self.run.temporary(4 * (self.pictures + 3))?,
            most.min(MOST_ITEMS),
        );
        let (buffer, pictures) = (Rc::new(buffer), self.pictures);
        let starts = Starts {
            buffer,
            pictures,
            capacity,
            longest,
        };
        let numbers = [counts.is_some().into(), longest, capacity].map(|n| Arg::U32(n as u32));
        let counts = [Arg::Buffer(counts.unwrap_or(&starts.buffer))];
        let work = Work::Groups(1, 1, SUMMING_ITEMS);
        SORTING.launch(
            self.run,
            "find_starts",
            work,
            &[&counts, &numbers, &starts.args()],
        )?;
        Ok(starts)
    }

    /// For so many items in each picture.
    pub(super) fn even_starts(&self, each: usize) -> Result<Starts> {
        self.find_starts(None, each, each.saturating_mul(self.pictures))
    }

    /// For at most `most` of each picture's count, where all counts add up to no more than `total`.
    pub(super) fn bounded_starts(
        &self,
        counts: &Buffer,
        most: usize,
        total: usize,
    ) -> Result<Starts> {
        self.find_starts(
            Some(counts),
            most,
            total.min(most.saturating_mul(self.pictures)),
        )
    }

    /// For counts that nothing bounds, in the making of the list `id`.
    pub(super) fn unbounded_starts(&mut self, counts: &Buffer, id: ListId) -> Result<Starts> {
        let (run, guess) = (self.run, &self.template.guesses[id]);
        let free_bytes = run.budget.free_bytes().min(run.session.pool.budget_bytes);
        let affordable = (free_bytes / GUESSED_SHARE / MOST_BYTES_PER_ITEM).min(MOST_ITEMS);
        let room = (guess.room(self.pictures))
            .filter(|&[capacity, _]| self.lists.bets.is_some() && capacity <= affordable);
        if let Some([capacity, longest]) = room {
            let starts = Starts {
                longest,
                ..self.find_starts(Some(counts), MOST_ITEMS, capacity)?
            };
            self.lists
                .bets
                .get_or_insert_default()
                .push(Bet(id, starts.clone()));
            return Ok(starts);
        }
        let starts = self.find_starts(Some(counts), MOST_ITEMS, MOST_ITEMS)?;
        let [capacity, longest] = starts.needs(run)?;
        guess.learn([capacity, longest], self.pictures);
        match capacity <= MOST_ITEMS {
            true => Ok(Starts {
                capacity,
                longest,
                ..starts
            }),
            false => Err(too_many()),
        }
    }
}
