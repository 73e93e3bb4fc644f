//! Files as users have them, and files as they should not be.

mod concatenated;
mod damaged_videos;
mod faults;
mod lists;
mod quirks;
mod reports;
mod round_trips;
mod samples;
mod sinks;
mod sources;
mod tiffs;
mod videos;

use std::path::PathBuf;

/// Says that a test cannot run here, or fails it where every test must run.
fn skip(why: &str) {
    assert!(std::env::var_os("PIXGRAPH_NO_SKIP").is_none(), "{why}");
    eprintln!("skipped: {why}");
}

/// A folder of the test data that lies beside the repository.
fn data(folder: &str) -> Option<PathBuf> {
    let path = PathBuf::from(env!("CARGO_MANIFEST_DIR"))
        .join("../../../shared/data")
        .join(folder);
    if !path.is_dir() {
        skip(&format!("{} is missing", path.display()));
    }
    path.is_dir().then_some(path)
}

/// The names in a folder, hidden ones too, in order.
fn names_in(folder: &std::path::Path) -> Vec<String> {
    let entries = std::fs::read_dir(folder).unwrap();
    let mut names: Vec<_> = entries
        .map(|entry| entry.unwrap().file_name().into_string().unwrap())
        .collect();
    names.sort();
    names
}

/// A tensor whose bytes differ from their neighbours.
fn pattern(element: pixgraph_ir::Element, shape: pixgraph_ir::Shape) -> pixgraph_ir::Tensor {
    let mut tensor = pixgraph_ir::Tensor::zeros(element, shape).unwrap();
    for (n, byte) in tensor.bytes_mut().iter_mut().enumerate() {
        *byte = (n * 37 % 251) as u8;
    }
    tensor
}
