//! Times entrants in turns, so that a busy moment of the machine costs them all alike.

use std::{
    thread,
    time::{Duration, Instant},
};

use anyhow::Result;

use crate::{
    agreement::Agreement,
    results::{Absence, Timing},
};

const LEAST_ROUNDS: usize = 5;
/// More runs mean more turns, not longer ones, since a busy moment can outlast a turn.
const RUNS_IN_TURN: usize = 4;
/// Quick work gets more runs than were asked for, enough to fill a turn of this length.
const TURN_SECONDS: f64 = 0.01;
const MAX_RUNS_IN_TURN: usize = 1000;
/// A shared cache takes several runs to drop the last entrant's data. This is how long they may take.
const WARMING_SECONDS: f64 = 0.005;
/// Long enough for pixgraph's threads to stop spinning. A Python peer waits for its own.
const REST: Duration = Duration::from_millis(1);

/// Makes this many runs, one after another, and gives the seconds of each.
type Turn<'a> = Box<dyn FnMut(usize) -> Result<Vec<f64>> + 'a>;

/// One way to do a workload.
pub struct Entrant<'a> {
    /// What is known of it before the race.
    about: Timing,
    turn: Turn<'a>,
}

impl<'a> Entrant<'a> {
    /// One that is timed from here.
    pub fn new(name: &str, mut run: impl FnMut() -> Result<()> + 'a) -> Self {
        Self::self_timed(name, move |runs| time(runs, &mut run))
    }

    /// One that is given a number of runs, and answers with the seconds of each.
    pub fn self_timed(name: &str, turn: impl FnMut(usize) -> Result<Vec<f64>> + 'a) -> Self {
        let about = Timing {
            name: name.to_owned(),
            ..Timing::default()
        };
        Self {
            about,
            turn: Box::new(turn),
        }
    }

    /// Says how it does the job.
    pub fn form(mut self, form: impl Into<String>) -> Self {
        self.about.form = form.into();
        self
    }

    /// Says how long it took to get ready.
    pub fn compiled_in(mut self, seconds: f64) -> Self {
        self.about.compile_ms = 1e3 * seconds;
        self
    }

    /// Says how much work a run is, where the others of the race do more or less.
    pub fn work(mut self, work: usize) -> Self {
        self.about.work = Some(work as f64);
        self
    }

    /// Says how its results compare with those of the first entrant.
    pub fn agreement(mut self, agreement: Agreement) -> Self {
        self.about.agreement = Some(agreement);
        self
    }

    /// Adds a turn's times. Its first runs only fill the caches and wake the threads.
    fn take_turn(&mut self, least_runs: usize, turns: &mut Vec<Vec<f64>>) -> Result<()> {
        thread::sleep(REST);
        let quickest = (turns.iter().flatten().copied()).fold(f64::INFINITY, f64::min);
        let runs_in = |seconds: f64| ((seconds / quickest) as usize).min(MAX_RUNS_IN_TURN);
        let (warming, runs) = (1 + runs_in(WARMING_SECONDS), runs_in(TURN_SECONDS));
        turns.push((self.turn)(warming + runs.max(least_runs))?.split_off(warming));
        Ok(())
    }
}

/// The seconds of each of some runs.
pub fn time(runs: usize, mut run: impl FnMut() -> Result<()>) -> Result<Vec<f64>> {
    let once = |_| {
        let start = Instant::now();
        run().map(|()| start.elapsed().as_secs_f64())
    };
    (0..runs).map(once).collect()
}

/// Times at least `runs` runs of each. One that fails drops out, unless it is the first.
pub fn race(entrants: Vec<Entrant<'_>>, runs: usize) -> Result<(Vec<Timing>, Vec<Absence>)> {
    let mut lanes: Vec<_> = (entrants.into_iter())
        .map(|entrant| (entrant, Ok(Vec::new())))
        .collect();
    let rounds = (runs / RUNS_IN_TURN).max(LEAST_ROUNDS).min(runs);
    for round in 0..rounds {
        let mut order: Vec<_> = lanes.iter_mut().collect();
        if round % 2 == 1 {
            order.reverse();
        }
        for (entrant, outcome) in order {
            if let Ok(turns) = outcome
                && let Err(error) = entrant.take_turn(runs.div_ceil(rounds), turns)
            {
                *outcome = Err(error);
            }
        }
    }
    let (mut timings, mut absent) = (Vec::new(), Vec::new());
    for (Entrant { about, .. }, outcome) in lanes {
        match outcome {
            Ok(turns) => timings.push(about.with_turns(turns)),
            Err(error) if timings.is_empty() => return Err(error),
            Err(error) => absent.push(Absence::failure(&about.name, &error)),
        }
    }
    Ok((timings, absent))
}

#[cfg(test)]
mod tests {
    use std::cell::RefCell;

    use anyhow::bail;

    use super::*;

    #[test]
    fn entrants_alternate_and_the_first_run_of_a_turn_does_not_count() {
        let order = RefCell::new(String::new());
        let entrant = |name: &'static str| {
            let order = &order;
            Entrant::self_timed(name, move |runs| {
                order.borrow_mut().push_str(name);
                Ok((0..runs)
                    .map(|run| if run == 0 { 0.5 } else { 1.0 })
                    .collect())
            })
        };
        let (timings, _) = race(vec![entrant("a"), entrant("b")], 20).unwrap();
        assert_eq!(*order.borrow(), "abbaabbaab");
        assert_eq!((timings[1].runs, timings[1].min_ms), (20, 1000.0));
    }

    #[test]
    fn a_ratio_is_that_of_a_typical_round() {
        let entrant = |name, turns: [f64; 5]| {
            let mut turns = turns.into_iter();
            Entrant::self_timed(name, move |runs| Ok(vec![turns.next().unwrap(); runs]))
        };
        // The machine slows to a third between the two turns of the middle round.
        let a = entrant("a", [1.0, 1.0, 1.0, 3.0, 3.0]);
        let b = entrant("b", [2.0, 2.0, 6.0, 6.0, 6.0]);
        let (timings, _) = race(vec![a, b], 20).unwrap();
        assert_eq!(timings[1].over(&timings[0]), 2.0);
    }

    #[test]
    fn a_peer_that_fails_does_not_take_the_others_with_it() {
        let (good, bad) = (
            || Entrant::new("good", || Ok(())),
            || Entrant::new("bad", || bail!("lost")),
        );
        let (timings, absent) = race(vec![good(), bad(), good()], 1).unwrap();
        assert_eq!((timings.len(), absent[0].reason.as_str()), (2, "lost"));
        assert!(race(vec![bad(), good()], 1).is_err());
    }
}
