//! What needs a process of its own: the simulator, a machine with no driver, and a fork.

use std::{env, process::Command};

use crate::harness::{info, open, options, skip};

#[test]
fn oclgrind_finds_no_fault_in_blocked_kernels() {
    let tests = [
        // The simulator promises no exact division, so this also tests the one in integers.
        "every_operation_agrees",
        "every_type_is_loaded",
        "packed_kernels_agree",
        "any_strides",
        "a_batch_too_large",
        "items_of_one_size",
    ];
    let mut command = Command::new("oclgrind");
    command.args([
        "--data-races",
        "--uninitialized",
        "--build-options",
        "-cl-opt-disable",
    ]);
    command.arg(env::current_exe().unwrap()).args(tests);
    // The simulator is not safe on several threads.
    command.arg("--test-threads=1");
    command
        .env("OPENCL_DYLIB_PATH", "liboclgrind-rt.so")
        .env("PIXGRAPH_TEST_PLATFORM", "Oclgrind");
    let output = match command.env("PIXGRAPH_NO_SKIP", "1").output() {
        Ok(output) => output,
        Err(error) => return skip(format!("oclgrind: {error}")),
    };
    let [results, reports] =
        [&output.stdout, &output.stderr].map(|bytes| String::from_utf8_lossy(bytes));
    assert!(results.contains("ok. 6 passed"), "{results}{reports}");
    assert_eq!(reports, "");
}

#[test]
fn a_loader_with_no_driver_says_what_to_install() {
    let no_drivers = tempfile::tempdir().unwrap();
    let mut command = Command::new(env::current_exe().unwrap());
    command
        .args(["a_missing_device_lists", "--nocapture"])
        .env("OCL_ICD_VENDORS", no_drivers.path());
    let output = command
        .env_remove("OCL_ICD_FILENAMES")
        .env_remove("PIXGRAPH_NO_SKIP")
        .output()
        .unwrap();
    let said = String::from_utf8_lossy(&output.stdout);
    if !said.contains("skipped") {
        return skip("this loader does not take its drivers from `OCL_ICD_VENDORS`");
    }
    assert!(
        output.status.success() && said.contains("install your GPU's"),
        "{said}"
    );
}

#[cfg(unix)]
#[test]
#[allow(unsafe_code, reason = "there is no safe way to run code after a fork")]
fn a_forked_child_gets_an_error() {
    use std::{io, os::unix::process::CommandExt};

    use pixgraph_scheduler::Backend;

    let Some(device) = open(options(None)) else {
        return;
    };
    let mut device = Some(device);
    let in_child = move || {
        let device = device.take().expect("a child runs this once");
        let errors = [info(0).err(), device.host_memory(64).err()];
        let is_clear = |error: &Option<_>| {
            error
                .as_ref()
                .is_some_and(|e| ToString::to_string(e).contains("forked"))
        };
        errors
            .iter()
            .all(is_clear)
            .then_some(())
            .ok_or(io::ErrorKind::Other.into())
    };
    let mut command = Command::new("true");
    // SAFETY: the closure takes no lock but the allocator's, which the C library resets after a fork.
    unsafe { command.pre_exec(in_child) };
    assert!(command.status().unwrap().success());
}
