//! Makes a module and a test of each Rust example.

#[allow(dead_code, reason = "the tests use the rest")]
#[path = "../src/manual.rs"]
mod manual;

use std::{env, fs, io, path::Path};

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed=../../README.md");
    println!("cargo::rerun-if-changed=../../docs");
    let test = |example: &manual::Example| {
        let name = example
            .place
            .to_lowercase()
            .replace(|c: char| !c.is_alphanumeric(), "_");
        let text = &example.text;
        format!("mod {name} {{\n{text}\n#[test]\nfn runs() {{ crate::run(main) }}\n}}\n")
    };
    let examples = manual::examples(Path::new("../.."))?;
    let tests: String = examples
        .iter()
        .filter(|e| e.tag == "rust")
        .map(test)
        .collect();
    let folder = env::var_os("OUT_DIR").expect("cargo sets it");
    fs::write(Path::new(&folder).join("examples.rs"), tests)
}
