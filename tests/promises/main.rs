//! What users may rely on from one version to the next, and on any input.
#![forbid(unsafe_code)]

mod any_bytes;
mod limits;
mod version_1;

#[test]
#[cfg(target_os = "linux")]
fn memory_stays_level_over_10_000_runs_200_compiles_and_20_000_changing_calls() {
    let mut soak = std::process::Command::new(env!("CARGO_BIN_EXE_pixgraph-soak"));
    soak.args(["--frames", "10000", "--runs", "10000", "--cycles", "200"]);
    soak.args(["--calls", "20000"]);
    let output = soak.output().unwrap();
    assert!(output.status.success(), "{output:?}");
}
