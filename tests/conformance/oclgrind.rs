//! Runs this binary again under Oclgrind, which reports stray accesses, races and unset values.
//!
//! Oclgrind exits with 0 whatever it finds, so anything on stderr is a failure.

use std::{env, io::ErrorKind, process::Command};

use crate::subjects::open_device;

/// What Oclgrind said of the tests that these arguments select.
fn reports(selection: &[&str]) -> Option<String> {
    let run = Command::new("oclgrind")
        .args([
            "--data-races",
            "--uninitialized",
            "--build-options",
            "-cl-opt-disable",
        ])
        .arg(env::current_exe().unwrap())
        .args(selection)
        // The wrapper alone does not reach a library that is opened by name.
        .env("OPENCL_DYLIB_PATH", "liboclgrind-rt.so")
        .env("PIXGRAPH_TEST_PLATFORM", "Oclgrind")
        .env_remove("PIXGRAPH_TEST_DEVICE")
        .env("RUST_TEST_THREADS", "1")
        .output();
    if run
        .as_ref()
        .is_err_and(|error| error.kind() == ErrorKind::NotFound)
    {
        pixgraph_tests::skip("oclgrind is not installed");
        return None;
    }
    let run = run.unwrap();
    let [log, reports] =
        [run.stdout, run.stderr].map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
    assert!(
        run.status.success() && !log.contains(" 0 passed"),
        "{log}\n{reports:.4000}"
    );
    Some(reports)
}

fn assert_silent(selection: &[&str]) {
    let reports = reports(selection).unwrap_or_default();
    assert!(reports.is_empty(), "{reports:.4000}");
}

#[test]
fn nothing_is_reported_of_operators() {
    assert_silent(&["opencl::cases", "opencl::samples"]);
}

#[test]
fn nothing_is_reported_of_graphs_and_layouts() {
    assert_silent(&["opencl::small", "opencl::every_width", "opencl::pictures"]);
}

#[test]
fn nothing_is_reported_of_hard_masks() {
    assert_silent(&["--exact", "opencl::hard_masks_agree"]);
}

#[test]
fn a_faulty_kernel_is_reported() {
    if let Some(reports) = reports(&["--ignored", "write_past_a_buffer"]) {
        assert!(reports.contains("Invalid write"), "{reports}");
    }
}

#[test]
#[ignore = "`a_faulty_kernel_is_reported` runs it, under Oclgrind"]
fn write_past_a_buffer() {
    // On a real driver the write would land somewhere.
    if env::var("PIXGRAPH_TEST_PLATFORM").is_ok_and(|platform| platform == "Oclgrind") {
        let source = "kernel void probe(global uchar *bytes) { bytes[1 << 24] = 1; }";
        open_device(None).unwrap().run_source(source, 16).unwrap();
    }
}
