//! Times pixgraph beside its peers and the memory floor, and writes the tables of the manual.
//!
//! **Internal to pixgraph.** A suite makes workloads. For each, the entrants give their results, which
//! must agree, and then take turns at being timed. `suites/mod.rs` says how to add a suite.
#![forbid(unsafe_code)]

mod agreement;
mod bench;
mod entrants;
mod inputs;
mod race;
mod report;
mod results;
mod settings;
mod suites;
mod targets;
mod workload;

use std::{
    io::{Write, stdout},
    path::PathBuf,
    process::ExitCode,
};

use anyhow::{Result, ensure};
use clap::{Parser, Subcommand};

use crate::{bench::Bench, settings::Settings};

/// Times pixgraph beside its peers and the memory floor.
#[derive(Parser)]
#[command(args_conflicts_with_subcommands = true, after_help = suites::help())]
struct Arguments {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    settings: Settings,
}

#[derive(Subcommand)]
enum Command {
    /// Writes the tables and the charts of docs/performance.md from saved results.
    Report {
        /// Files that --json wrote. Where two hold the same suite for a device, the later one counts.
        #[arg(required = true)]
        results: Vec<PathBuf>,
        /// The page to fill. The charts are written beside it.
        #[arg(long, default_value = "docs/performance.md")]
        page: PathBuf,
    },
    /// One run in a new process, for the `start-up` suite.
    #[command(hide = true)]
    FirstResult(suites::start_up::FirstResult),
}

/// Runs the suites, and prints the figures and the targets. A missed target is no error.
fn measure(bench: &Bench) -> Result<()> {
    let suites = suites::chosen(&bench.settings.suites, bench.machine.is_gpu)?;
    if cfg!(debug_assertions) {
        eprintln!("warning: this is a debug build, so its times mean nothing; use --release");
    }
    writeln!(stdout(), "{}", bench.machine)?;
    for suite in suites {
        bench.run_suite(suite.name, suite.run)?;
    }
    if bench.settings.build_only {
        return Ok(());
    }
    let rows = bench.rows();
    ensure!(
        !rows.is_empty(),
        "--only matches no workload of these suites"
    );
    writeln!(stdout(), "\n== targets")?;
    for verdict in targets::judge(&rows, bench.machine.is_gpu) {
        writeln!(stdout(), "{verdict}")?;
    }
    let faulty = rows.iter().filter(|row| row.is_faulty());
    let faulty: Vec<_> = faulty.map(|row| &*row.workload).collect();
    ensure!(
        faulty.is_empty(),
        "these failed or disagreed: {}",
        faulty.join(", ")
    );
    Ok(())
}

fn run(arguments: Arguments) -> Result<()> {
    match arguments.command {
        Some(Command::Report { results, page }) => report::write(&results, &page),
        Some(Command::FirstResult(run)) => run.print(),
        None => measure(&Bench::new(arguments.settings)?),
    }
}

fn main() -> ExitCode {
    match run(Arguments::parse()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        }
    }
}
