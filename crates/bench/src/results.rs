//! What a run measured, as it is saved in JSON.

use std::{fmt, fs, path::Path};

use anyhow::{Context, Result};
use pixgraph_io::WholeFile;
use serde::{Deserialize, Serialize};

use crate::{agreement::Agreement, settings::is_of};

/// All that one command measured.
#[derive(Deserialize, Serialize)]
pub struct Results {
    /// Where.
    pub machine: Machine,
    /// A row for each workload.
    pub rows: Vec<Row>,
}

/// Where figures come from.
#[derive(Clone, Deserialize, Serialize)]
pub struct Machine {
    /// Whether pixgraph ran through OpenCL or CUDA.
    pub is_gpu: bool,
    /// The processor and instruction set, or the GPU and its driver.
    pub device: String,
    /// The CPU threads of each entrant.
    pub threads: usize,
    /// The frames of one run.
    pub batch: usize,
}

/// One workload.
#[derive(Clone, Deserialize, Serialize)]
pub struct Row {
    /// The suite that it is in.
    pub suite: String,
    /// Its name.
    pub workload: String,
    /// The first is what the others are compared with. A peer has one for each of its forms.
    pub timings: Vec<Timing>,
    /// Entrants that did not run.
    pub absent: Vec<Absence>,
}

/// One entrant's times.
#[derive(Clone, Default, Deserialize, Serialize)]
pub struct Timing {
    /// Whose they are.
    pub name: String,
    /// The version, and the way that it did the job.
    pub form: String,
    /// The median time of a run.
    pub median_ms: f64,
    /// The shortest, which noise disturbs less.
    pub min_ms: f64,
    /// The median of each of its turns in a race.
    #[serde(default)]
    pub turns_ms: Vec<f64>,
    /// How many runs were timed.
    pub runs: usize,
    /// The time to get ready, which is in no run.
    pub compile_ms: f64,
    /// The bytes, pixels or nodes of a run, where the entrants of a row differ in them.
    pub work: Option<f64>,
    /// How many kernels it compiled, where that is the question.
    pub kernels_built: Option<usize>,
    /// How its results compare with those of the first, if it computes the same thing.
    pub agreement: Option<Agreement>,
}

/// An entrant that did not run.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Absence {
    /// Who.
    pub name: String,
    /// Why.
    pub reason: String,
    /// Whether it broke. Otherwise it is not installed, or does not apply.
    pub failed: bool,
}

impl Results {
    /// Reads saved results.
    pub fn load(path: &Path) -> Result<Self> {
        let read = || -> Result<Self> { Ok(serde_json::from_slice(&fs::read(path)?)?) };
        read().with_context(|| path.display().to_string())
    }

    /// Replaces the file, whole or not at all.
    pub fn save(&self, path: &Path) -> Result<()> {
        let write = || -> Result<()> {
            let mut file = WholeFile::create(path)?;
            serde_json::to_writer_pretty(&mut file, self)?;
            Ok(file.commit()?)
        };
        write().with_context(|| path.display().to_string())
    }
}

impl Timing {
    /// The figures of some runs, of which there is at least one.
    pub fn of(name: &str, seconds: Vec<f64>) -> Self {
        let about = Self {
            name: name.to_owned(),
            ..Self::default()
        };
        about.with_turns(vec![seconds])
    }

    /// The same entrant, with the figures of the seconds of each turn's runs.
    pub fn with_turns(self, turns: Vec<Vec<f64>>) -> Self {
        let all = turns.concat();
        Self {
            runs: all.len(),
            min_ms: 1e3 * all.iter().copied().fold(f64::INFINITY, f64::min),
            median_ms: 1e3 * median(all),
            turns_ms: turns.into_iter().map(|turn| 1e3 * median(turn)).collect(),
            ..self
        }
    }

    /// Whether its results are wrong, so that its time does not count.
    pub fn disagrees(&self) -> bool {
        (self.agreement.as_ref()).is_some_and(|agreement| !agreement.holds)
    }

    /// Its time over that of another, for the same work. Where the two took turns, it is the median of the
    /// rounds' ratios, which a change in the machine's speed leaves alone.
    pub fn over(&self, other: &Self) -> f64 {
        let rounds = self.turns_ms.iter().zip(&other.turns_ms);
        let ratio = match rounds.len() {
            0 | 1 => self.median_ms / other.median_ms,
            _ => median(rounds.map(|(own, theirs)| own / theirs).collect()),
        };
        ratio * other.work.unwrap_or(1.0) / self.work.unwrap_or(1.0)
    }
}

fn median(mut values: Vec<f64>) -> f64 {
    values.sort_by(f64::total_cmp);
    (values[(values.len() - 1) / 2] + values[values.len() / 2]) / 2.0
}

impl Absence {
    /// An entrant that broke.
    pub fn failure(name: &str, error: &anyhow::Error) -> Self {
        Self {
            name: name.to_owned(),
            reason: format!("{error:#}"),
            failed: true,
        }
    }
}

impl Row {
    /// The fastest agreeing form of any of these entrants.
    pub fn best(&self, families: &[&str]) -> Option<&Timing> {
        (self.timings.iter())
            .filter(|timing| families.iter().any(|family| is_of(&timing.name, family)))
            .filter(|timing| !timing.disagrees())
            .min_by(|a, b| a.median_ms.total_cmp(&b.median_ms))
    }

    /// The fastest entrant that computes the same thing as the first, and agrees with it.
    pub fn fastest_peer(&self) -> Option<&Timing> {
        let peers = (self.timings.iter()).filter(|timing| timing.agreement.is_some());
        self.best(&Vec::from_iter(peers.map(|timing| &*timing.name)))
    }

    /// How many times as fast as the best of these the first entrant is.
    pub fn lead_over(&self, families: &[&str]) -> Option<f64> {
        Some(self.best(families)?.over(self.timings.first()?))
    }

    /// Whether something broke, or a peer has no form that agrees.
    pub fn is_faulty(&self) -> bool {
        let lost = |timing: &Timing| self.best(&[&timing.name]).is_none();
        self.timings.iter().any(lost) || self.absent.iter().any(|absence| absence.failed)
    }
}

/// A number to three significant digits, or to the unit.
pub fn figure(value: f64) -> String {
    if value == 0.0 {
        return "0".to_owned();
    }
    let decimals = (2.0 - value.abs().log10().floor()).clamp(0.0, 5.0) as usize;
    format!("{value:.decimals$}")
}

impl fmt::Display for Machine {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.is_gpu, self.threads) {
            (true, _) => write!(f, "{}, a batch of {}", self.device, self.batch),
            (false, 1) => write!(f, "{}, 1 thread", self.device),
            (false, threads) => write!(f, "{}, {threads} threads", self.device),
        }
    }
}

impl fmt::Display for Row {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut title = self.workload.as_str();
        for timing in &self.timings {
            let (median, min) = (figure(timing.median_ms), figure(timing.min_ms));
            let ratio = timing.over(&self.timings[0]);
            write!(
                f,
                "{title:<26} {:<21} {median:>8} {min:>8} {ratio:>7.2}",
                timing.name
            )?;
            if let Some(Agreement { holds, detail }) = &timing.agreement {
                write!(f, "  [{}{detail}]", if *holds { "" } else { "DISAGREES: " })?;
            }
            writeln!(f, "  {}", timing.form)?;
            title = "";
        }
        for Absence {
            name,
            reason,
            failed,
        } in &self.absent
        {
            let verb = if *failed { "FAILED" } else { "skipped" };
            writeln!(f, "{title:<26} {name:<21} {verb}: {reason}")?;
            title = "";
        }
        Ok(())
    }
}

#[cfg(test)]
pub mod tests {
    use super::*;

    pub fn row(suite: &str, workload: &str, times_ms: &[(&str, f64)]) -> Row {
        let timing = |&(name, ms): &(&str, f64)| Timing::of(name, vec![ms / 1e3]);
        Row {
            suite: suite.to_owned(),
            workload: workload.to_owned(),
            timings: times_ms.iter().map(timing).collect(),
            absent: Vec::new(),
        }
    }

    #[test]
    fn the_median_of_an_even_count_lies_between_the_middle_two() {
        let timing = Timing::of("a", vec![8.0, 1.0, 2.0, 3.0]);
        assert_eq!((timing.median_ms, timing.min_ms), (2500.0, 1000.0));
    }

    #[test]
    fn a_form_that_disagrees_does_not_count() {
        let mut row = row(
            "jobs",
            "a",
            &[("pixgraph", 1.0), ("peer", 2.0), ("peer", 4.0)],
        );
        assert_eq!(row.lead_over(&["peer"]), Some(2.0));
        let wrong = Agreement {
            holds: false,
            detail: String::new(),
        };
        row.timings[1].agreement = Some(wrong.clone());
        assert_eq!(
            (row.lead_over(&["peer"]), row.is_faulty()),
            (Some(4.0), false)
        );
        row.timings[2].agreement = Some(wrong);
        assert_eq!((row.lead_over(&["peer"]), row.is_faulty()), (None, true));
    }
}
