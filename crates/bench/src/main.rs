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

use std::{path::PathBuf, process::ExitCode};

use anyhow::Result;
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

fn run(arguments: Arguments) -> Result<()> {
    match arguments.command {
        Some(Command::Report { results, page }) => report::write(&results, &page),
        Some(Command::FirstResult(run)) => run.print(),
        None => Bench::new(arguments.settings)?.run(),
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
