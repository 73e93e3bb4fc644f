//! Choosing a device, and doing without a driver.

use std::fs;

use crate::sandbox::{MOTION, Ran, Sandbox};

fn has_opencl(sandbox: &Sandbox) -> bool {
    let found = sandbox.run("devices").done().contains("opencl:0");
    if !found {
        pixgraph_tests::skip("there is no OpenCL device");
    }
    found
}

fn motion_file(sandbox: &Sandbox, flags: &str) -> Vec<u8> {
    sandbox
        .run(&format!("run {MOTION} -o out.png {flags}"))
        .done();
    fs::read(sandbox.path("out.png")).unwrap()
}

#[test]
fn the_built_in_devices_write_the_same_file() {
    let sandbox = Sandbox::with_motion();
    let expected = motion_file(&sandbox, "--device reference");
    for flags in [
        "",
        "--device CPU --threads 1",
        "--device cpu --threads 5 --no-fuse",
    ] {
        assert!(motion_file(&sandbox, flags) == expected, "{flags}");
    }
}

#[test]
fn opencl_writes_the_same_file_and_shows_its_source_and_transfers() {
    let sandbox = Sandbox::with_motion();
    if has_opencl(&sandbox) {
        assert!(motion_file(&sandbox, "--device opencl") == motion_file(&sandbox, "--device cpu"));
        let source = sandbox
            .run(&format!("explain {MOTION} --source --device opencl:0"))
            .done();
        assert!(source.contains("kernel "));
        let profile = sandbox
            .run(&format!(
                "run {MOTION} -o out.png --device opencl --profile"
            ))
            .stderr;
        assert!(
            ["(upload)", "(download)", "(wait)"]
                .iter()
                .all(|row| profile.contains(row)),
            "{profile}"
        );
        sandbox
            .run(&format!("run {MOTION} -o out.png --device opencl:99"))
            .fails(1, "99");
    }
}

#[cfg(target_os = "linux")]
#[test]
fn with_no_driver_auto_uses_the_cpu_and_a_gpu_says_what_to_install() {
    let sandbox = Sandbox::with_motion();
    fs::create_dir(sandbox.path("empty")).unwrap();
    // A loader that finds no platform, and a library that is no loader.
    for (variable, value) in [
        ("OCL_ICD_VENDORS", sandbox.path("empty")),
        ("OPENCL_DYLIB_PATH", "libc.so.6".into()),
    ] {
        let run = |arguments: &str| {
            Ran::of(
                sandbox
                    .command(arguments)
                    .env_remove("OCL_ICD_FILENAMES")
                    .env("CUDA_VISIBLE_DEVICES", "")
                    .env(variable, &value),
            )
        };
        assert_eq!(
            run(&format!("explain {MOTION} --json")).json()["device"],
            "cpu"
        );
        run(&format!("run {MOTION} -o out.png")).done();
        run(&format!("run {MOTION} -o out.png --device opencl")).fails(1, "nstall");
        run(&format!("run {MOTION} -o out.png --device cuda")).fails(1, "NVIDIA's driver");
        let devices = run("devices --json").json();
        let names: Vec<_> = devices
            .as_array()
            .unwrap()
            .iter()
            .map(|info| &info["device"])
            .collect();
        assert_eq!(names, ["cpu", "reference"]);
    }
}

#[cfg(all(target_os = "linux", target_env = "gnu"))]
#[test]
fn auto_does_not_look_for_a_driver_for_a_small_job() {
    let sandbox = Sandbox::with_motion();
    let looks = |arguments: &str| {
        Ran::of(sandbox.command(arguments).env("LD_DEBUG", "libs"))
            .stderr
            .contains("libOpenCL")
    };
    assert!(looks("devices") && !looks(&format!("run {MOTION} -o out.png")));
}
