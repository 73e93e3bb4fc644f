//! The fuzzer's properties, on seeded bytes.

use std::{fs, path::Path};

use fastrand::Rng;
use pixgraph_tests::fuzz;

/// Tries damaged copies of the fuzzer's first inputs. Some must be accepted, and some refused.
fn holds_near_its_seeds(name: &str, property: fn(&[u8]) -> bool, tries: u64) {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("../fuzz/seeds")
        .join(name);
    let mut paths: Vec<_> = fs::read_dir(folder)
        .unwrap()
        .map(|entry| entry.unwrap().path())
        .collect();
    paths.sort();
    let files: Vec<_> = paths.iter().map(|path| fs::read(path).unwrap()).collect();
    holds(property, tries, |rng| {
        let mut bytes = rng.choice(&files).unwrap().clone();
        for _ in 0..rng.u8(..3) {
            let (at, from) = (rng.usize(..bytes.len()), rng.usize(..bytes.len()));
            match rng.u8(..4) {
                0 => bytes[at] = rng.u8(..),
                1 => bytes[at] = bytes[from],
                2 => bytes.insert(at, bytes[from]),
                _ => bytes.truncate(at + 1),
            }
        }
        bytes
    });
}

fn holds(property: fn(&[u8]) -> bool, tries: u64, draw: impl Fn(&mut Rng) -> Vec<u8>) {
    let is_accepted = |&seed: &u64| {
        let bytes = draw(&mut Rng::with_seed(seed));
        let accepted = std::panic::catch_unwind(|| property(&bytes));
        accepted.unwrap_or_else(|_| panic!("seed {seed}: {}", bytes.escape_ascii()))
    };
    let accepted = (0..tries).filter(is_accepted).count() as u64;
    assert!(
        (tries / 20..tries).contains(&accepted),
        "{accepted} of {tries} were accepted"
    );
}

#[test]
fn pipeline_files_are_refused_or_run() {
    holds_near_its_seeds("pipeline_file", fuzz::pipeline_file, 400);
}

#[test]
fn formulas_are_refused_or_run() {
    holds_near_its_seeds("formula", fuzz::formula, 600);
}

#[test]
fn pictures_are_refused_or_read() {
    holds_near_its_seeds("picture", fuzz::picture, 10_000);
}

#[test]
fn list_files_are_refused_or_read() {
    holds_near_its_seeds("list_file", fuzz::list_file, 5000);
}

#[test]
fn y4m_streams_are_refused_or_read() {
    holds_near_its_seeds("y4m", fuzz::y4m, 5000);
}

#[test]
fn graphs_with_extreme_fields_are_refused_or_run() {
    holds(fuzz::graph, 4000, |rng| {
        (0..200).map(|_| rng.u8(..)).collect()
    });
}
