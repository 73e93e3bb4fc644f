//! Runs this binary again under Oclgrind, which reports stray accesses, races and unset values.
//!
//! Oclgrind exits with 0 whatever it finds, so anything on stderr is a failure.

use std::{env, io::ErrorKind, process::Command};

use pixgraph_gpu::Api;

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

/// Each check has a process of its own. Oclgrind's search for unset values crashes on any thread but the
/// one that opened the device, and the harness gives each test a new thread.
macro_rules! nothing_is_reported {
    ($($test:ident: $check:literal,)+) => {$(
        #[test]
        fn $test() {
            let reports = reports(&["--exact", concat!("opencl::", $check)]).unwrap_or_default();
            assert!(reports.is_empty(), "{reports:.4000}");
        }
    )+};
}

nothing_is_reported! {
    nothing_is_reported_of_cases: "cases_give_the_results_worked_out_by_hand",
    nothing_is_reported_of_samples: "samples_agree_on_each_type",
    nothing_is_reported_of_graphs: "small_graphs_agree",
    nothing_is_reported_of_widths: "every_width_to_70_agrees",
    nothing_is_reported_of_pictures: "pictures_and_yuv_frames_convert_alike",
    nothing_is_reported_of_strides: "tensors_on_the_device_agree_with_any_strides",
    nothing_is_reported_of_hard_masks: "hard_masks_agree",
    nothing_is_reported_of_jpegs: "jpeg_files_and_their_parts_have_the_cpus_pixels",
    nothing_is_reported_of_damaged_jpegs: "damaged_jpeg_files_have_the_cpus_pixels_or_error",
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
        open_device(Api::OpenCl, None)
            .unwrap()
            .run_source(source, 16)
            .unwrap();
    }
}
