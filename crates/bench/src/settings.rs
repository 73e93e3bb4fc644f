//! What to time, where, and beside whom.

use std::{
    env,
    ffi::OsString,
    num::NonZero,
    path::{Path, PathBuf},
    process::Command,
    thread,
};

use anyhow::{Context, Result};
use clap::Args;
use pixgraph::Device;
use pixgraph_cpu::Isa;

/// The flags of a run.
#[derive(Args)]
pub struct Settings {
    /// The suites to run. With none, all that suit the device.
    #[arg(value_name = "SUITE")]
    pub suites: Vec<String>,
    /// Only these workloads. `gaussian` also takes `gaussian/5/rgb`.
    #[arg(long, value_name = "NAME,..", value_delimiter = ',')]
    only: Vec<String>,
    /// cpu, opencl, opencl:N, cuda or cuda:N.
    #[arg(long, default_value = "cpu")]
    pub device: Device,
    /// The CPU threads of pixgraph, the floor and every peer [default: one for each core]
    #[arg(long)]
    threads: Option<NonZero<usize>>,
    /// pixgraph's instruction set: avx512, avx512bw, avx2, neon or baseline [default: the best]
    #[arg(long, value_parser = parse_isa)]
    isa: Option<Isa>,
    /// The frames of one run [default: 32 on a GPU, else 1]
    #[arg(long)]
    pub batch: Option<NonZero<usize>>,
    /// The least number of timed runs behind a median.
    #[arg(long, default_value = "20")]
    pub runs: NonZero<usize>,
    /// Only these peers. `halide` also takes `halide/adams2019`.
    #[arg(long, value_name = "NAME,..", value_delimiter = ',')]
    peers: Vec<String>,
    /// Times only pixgraph and the floor.
    #[arg(long, conflicts_with = "peers")]
    no_peers: bool,
    /// A Python with the packages of crates/bench/peers/requirements.txt.
    #[arg(long, default_value = "python3")]
    pub python: PathBuf,
    /// How long to wait for one answer from a peer.
    #[arg(long, value_name = "SECONDS", default_value = "120")]
    pub patience: u64,
    /// Saves the results here, after each workload.
    #[arg(long, value_name = "FILE")]
    pub json: Option<PathBuf>,
    /// Prints the time of each fused group.
    #[arg(long)]
    pub profile: bool,
    /// Prints each plan, and the code that runs it.
    #[arg(long)]
    pub explain: bool,
    /// Makes the `fusion` suite fill the kernel cache, and time nothing.
    #[arg(long, hide = true)]
    pub build_only: bool,
    /// As it was before OpenCL was loaded. Some loaders cut `OCL_ICD_FILENAMES` in place at its first
    /// colon, and a child that inherited that would see only the first driver.
    #[arg(skip = env::vars_os().collect::<Vec<_>>())]
    pub environment: Vec<(OsString, OsString)>,
}

impl Settings {
    /// The CPU threads that each entrant may use.
    pub fn threads(&self) -> usize {
        (self.threads.or(thread::available_parallelism().ok())).map_or(1, NonZero::get)
    }

    /// pixgraph's instruction set.
    pub fn isa(&self) -> Isa {
        self.isa.unwrap_or_else(Isa::best)
    }

    /// This program again, on the same device.
    pub fn own_command(&self, first: &str) -> Result<Command> {
        let mut command = Command::new(env::current_exe()?);
        command.envs(self.environment.clone());
        command
            .arg(first)
            .args(["--device", &self.device.to_string()]);
        command.args(["--threads", &self.threads().to_string()]);
        command.args(["--isa", &self.isa().to_string()]);
        Ok(command)
    }

    /// Whether the filter lets this workload through.
    pub fn wants(&self, workload: &str) -> bool {
        passes(&self.only, workload)
    }

    /// The names that `--only` gives.
    pub fn named(&self) -> &[String] {
        &self.only
    }

    /// Whether the filter lets this peer through.
    pub fn wants_peer(&self, peer: &str) -> bool {
        !self.no_peers && passes(&self.peers, peer)
    }
}

/// Whether `name` is `family`, or that with more after a slash.
pub fn is_of(name: &str, family: &str) -> bool {
    (name.strip_prefix(family)).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
}

fn passes(filter: &[String], name: &str) -> bool {
    filter.is_empty() || filter.iter().any(|family| is_of(name, family))
}

fn parse_isa(text: &str) -> Result<Isa, String> {
    let plain = |name: &str| name.replace('-', "").to_lowercase();
    let known = Isa::available();
    let names: Vec<_> = known.iter().map(|isa| plain(&isa.to_string())).collect();
    let position = names.iter().position(|name| *name == plain(text));
    (position.map(|at| known[at])).ok_or_else(|| format!("this processor has {}", names.join(", ")))
}

/// A file of the repository: the one around the working folder, or else the one that this was built in.
pub fn repository_file(path: &str) -> Result<PathBuf> {
    let working = env::current_dir()?;
    let built_in = Path::new(env!("CARGO_MANIFEST_DIR"));
    (working.ancestors().chain(built_in.ancestors()))
        .map(|folder| folder.join(path))
        .find(|file| file.exists())
        .with_context(|| format!("{path} was not found; run this in pixgraph's repository"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_filter_takes_whole_parts_of_a_name() {
        assert!(is_of("scale", "scale") && is_of("scale/0.5/rgb", "scale/0.5"));
        assert!(!is_of("peaks-small", "peaks") && !is_of("scale", "scale/0.5"));
    }
}
