//! One run of the command: the device, the peers, and the results so far.

use std::{
    cell::{Cell, RefCell},
    fs,
    io::{Write, stdout},
};

use anyhow::{Result, ensure};
use pixgraph::Device;
use pixgraph_gpu::DeviceKind;

use crate::{
    entrants::{
        ours::{Engine, Ours},
        python::{Invitations, Peers},
    },
    race::{Entrant, race},
    results::{Absence, Machine, Results, Row, Timing},
    settings::Settings,
    workload::Workload,
};

/// One frame fits a GPU's cache, and would measure the launch.
const GPU_BATCH: usize = 32;

/// What a suite works with.
pub struct Bench {
    /// The flags.
    pub settings: Settings,
    /// The back end that they name.
    pub engine: Engine,
    /// What that is.
    pub machine: Machine,
    peers: Peers,
    suite: Cell<&'static str>,
    rows: RefCell<Vec<Row>>,
}

impl Bench {
    /// Opens the device.
    pub fn new(settings: Settings) -> Result<Self> {
        let (engine, info) = Engine::open(&settings)?;
        let on_gpu = (info.as_ref()).is_some_and(|info| info.kind != DeviceKind::Cpu);
        let device = match info {
            Some(info) => format!("{} through {} {}", info.name, info.api, info.driver),
            None => format!("{} with {}", processor(), settings.isa()),
        };
        let batch = (settings.batch).map_or(if on_gpu { GPU_BATCH } else { 1 }, usize::from);
        let is_gpu = engine.device != Device::Cpu;
        ensure!(
            is_gpu || batch == 1,
            "the CPU's peers take one frame a run; drop --batch"
        );
        Ok(Self {
            machine: Machine {
                is_gpu,
                device,
                threads: settings.threads(),
                batch,
            },
            peers: Peers::new(&settings, batch, on_gpu),
            suite: Cell::default(),
            rows: RefCell::default(),
            engine,
            settings,
        })
    }

    /// Runs one suite, under its heading. A failure is recorded.
    pub fn run_suite(&self, name: &'static str, run: fn(&Self) -> Result<()>) -> Result<()> {
        self.suite.set(name);
        writeln!(
            stdout(),
            "\n{:<48} {:>8} {:>8} {:>7}",
            format!("== {name}"),
            "ms",
            "min",
            "ratio"
        )?;
        if let Err(error) = run(self) {
            self.fail(name, &error)?;
        }
        self.peers.dismiss();
        Ok(())
    }

    /// All that has been measured.
    pub fn rows(&self) -> Vec<Row> {
        self.rows.borrow().clone()
    }

    /// Does the work of one row, if the filter wants it. A failure is recorded, and the suite goes on.
    pub fn attempt(&self, workload: &str, work: impl FnOnce() -> Result<()>) -> Result<()> {
        match self.settings.wants(workload).then(work) {
            Some(Err(error)) => self.fail(workload, &error),
            _ => Ok(()),
        }
    }

    /// Readies a workload on an engine, and prints what the flags ask for.
    pub fn ready<'a>(&self, engine: &Engine, workload: &'a Workload) -> Result<Ours<'a>> {
        let ours = engine.ready(workload)?;
        if self.settings.explain {
            let (graph, plan) = (workload.graph.to_ron(), ours.explanation()?);
            writeln!(stdout(), "{graph}\n{plan}")?;
        }
        if self.settings.profile {
            writeln!(stdout(), "{}", ours.profile()?)?;
        }
        Ok(ours)
    }

    /// Asks those of these peers that the filter wants to get ready for their `recipe`.
    pub fn invite(&self, peers: &[&str], recipe: &str, workload: &Workload) -> Result<Invitations> {
        let wanted = peers
            .iter()
            .copied()
            .filter(|peer| self.settings.wants_peer(peer));
        self.peers
            .invite(&wanted.collect::<Vec<_>>(), recipe, workload)
    }

    /// Times entrants in turns, and records the row. The first is what the others are compared with.
    pub fn race(
        &self,
        workload: &str,
        entrants: Vec<Entrant<'_>>,
        mut absent: Vec<Absence>,
    ) -> Result<Row> {
        let (timings, dropped_out) = race(entrants, self.settings.runs.get())?;
        absent.extend(dropped_out);
        self.record(workload, timings, absent)
    }

    /// Times named workloads in turns, to compare their times for each byte that they move.
    pub fn race_per_byte(&self, row: &str, workloads: &[(String, Workload)]) -> Result<()> {
        let ready = (workloads.iter()).map(|(_, workload)| self.ready(&self.engine, workload));
        let mut ready: Vec<_> = ready.collect::<Result<_>>()?;
        let mut entrants = Vec::new();
        for (ours, (name, _)) in ready.iter_mut().zip(workloads) {
            let bytes = ours.moved_bytes();
            entrants.push(ours.entrant(name)?.work(bytes));
        }
        self.race(row, entrants, Vec::new()).map(drop)
    }

    /// Prints a row and saves it, so that a later crash cannot lose it.
    pub fn record(
        &self,
        workload: &str,
        timings: Vec<Timing>,
        absent: Vec<Absence>,
    ) -> Result<Row> {
        let (suite, workload) = (self.suite.get().to_owned(), workload.to_owned());
        let row = Row {
            suite,
            workload,
            timings,
            absent,
        };
        self.rows.borrow_mut().push(row.clone());
        if let Some(path) = &self.settings.json {
            Results {
                machine: self.machine.clone(),
                rows: self.rows(),
            }
            .save(path)?;
        }
        write!(stdout(), "{row}")?;
        Ok(row)
    }

    fn fail(&self, workload: &str, error: &anyhow::Error) -> Result<()> {
        self.record(
            workload,
            Vec::new(),
            vec![Absence::failure("pixgraph", error)],
        )
        .map(drop)
    }
}

fn processor() -> String {
    let about = fs::read_to_string("/proc/cpuinfo").unwrap_or_default();
    let name = |line: &str| {
        Some(
            line.strip_prefix("model name")?
                .split_once(':')?
                .1
                .trim()
                .to_owned(),
        )
    };
    (about.lines().find_map(name)).unwrap_or_else(|| std::env::consts::ARCH.to_owned())
}
