//! The `pixgraph` program.
#![forbid(unsafe_code)]

mod bindings;
mod commands;
mod console;
mod encoding_flags;
mod events;
mod failure;
mod job;
mod limits;
mod video_flags;

use std::{panic, process::ExitCode};

use clap::{CommandFactory, Parser, Subcommand};
use commands::{bench, check, devices, explain, ops, run};

const EXAMPLES: &str = "\
Examples:
  pixgraph run graphs/motion.ron --input before=a.png --input after=b.png --output motion.png
  pixgraph check graphs/motion.ron
  pixgraph explain graphs/motion.ron --input before=a.png --input after=b.png --device opencl
  pixgraph ops Scale

Exit status: 0 done, 1 failed, 2 wrong usage, 130 after Ctrl-C.";

/// Runs image pipelines, fused, on the CPU or a GPU, with the same bytes on each.
#[derive(Parser)]
#[command(name = "pixgraph", version, after_help = EXAMPLES)]
struct Program {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Run a pipeline on files
    Run(run::Args),
    /// Report a pipeline's errors, or each node's type and shape
    Check(check::Args),
    /// Show how a pipeline would run: fused groups, border fills and memory
    Explain(explain::Args),
    /// Time a pipeline on data that is already on the device
    Bench(bench::Args),
    /// List the devices of this machine
    Devices(devices::Args),
    /// List the operators, or describe one
    Ops(ops::Args),
    /// Print a script that completes this program's commands and flags
    #[command(after_help = "Example:\n  source <(pixgraph completions bash)")]
    Completions {
        /// The shell that will read it
        shell: clap_complete::Shell,
    },
}

impl Command {
    fn execute(self) -> anyhow::Result<()> {
        match self {
            Self::Run(args) => run::execute(&args),
            Self::Check(args) => check::execute(&args),
            Self::Explain(args) => explain::execute(&args),
            Self::Bench(args) => bench::execute(&args),
            Self::Devices(args) => devices::execute(&args),
            Self::Ops(args) => ops::execute(&args),
            Self::Completions { shell } => {
                let mut script = Vec::new();
                clap_complete::generate(shell, &mut Program::command(), "pixgraph", &mut script);
                console::print(String::from_utf8_lossy(&script))
            }
        }
    }
}

fn main() -> ExitCode {
    let command = Program::parse().command;
    let trace = match &command {
        Command::Run(args) => args.trace.as_deref(),
        _ => None,
    };
    let trace = trace.map(std::path::Path::to_owned);
    failure::hold_panics();
    match panic::catch_unwind(|| events::during(trace.as_deref(), || command.execute())) {
        Ok(Ok(())) => ExitCode::SUCCESS,
        Ok(Err(error)) => failure::report(&error),
        Err(_) => failure::report_bug(),
    }
}
