//! Frames from files.

use std::{fs, thread};

use pixgraph::{Error, Options, Pipeline, read_frames, write_image};
use pixgraph_graph::cases::image;
use tempfile::TempDir;

use crate::{graph, pipeline};

/// A picture of one pixel, a broken file, and a picture of two pixels.
fn folder() -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    write_image(folder.path().join("1.png"), &image("U8: 1")).unwrap();
    fs::write(folder.path().join("2.png"), "no picture").unwrap();
    write_image(folder.path().join("3.png"), &image("U8: 3 4")).unwrap();
    folder
}

#[test]
fn a_broken_file_is_an_error_in_its_place_among_the_results() {
    let (folder, pipeline) = (folder(), pipeline(&[("out", r#"Not(input: "a")"#)]));
    let frames = read_frames(folder.path()).unwrap();
    let stream = pipeline.call().stream().unwrap();
    // The frames do not borrow their path.
    let results = thread::spawn(|| Vec::from_iter(stream.run(frames)));
    let [Ok(first), Err(Error::File(broken)), Ok(last)] = &results.join().unwrap()[..] else {
        panic!("only the second frame fails");
    };
    assert_eq!(first.tensor("out").unwrap(), &image("U8: 254"));
    assert!(broken.path().ends_with("2.png"));
    assert_eq!(last.tensor("out").unwrap(), &image("U8: 252 251"));
}

#[test]
fn a_pipeline_reads_frames_under_its_own_limits() {
    let (folder, mut graph) = (folder(), graph(&[("out", r#"Not(input: "a")"#)]));
    let mut limits = graph.limits();
    limits.pixels = 1;
    graph.set_limits(limits);
    let pipeline = Pipeline::new(graph, Options::new()).unwrap();
    let frames = Vec::from_iter(pipeline.read_frames("a", folder.path()).unwrap());
    let refusal = frames[2].as_ref().unwrap_err().to_string();
    assert!(
        frames[0].is_ok() && refusal.contains("limit of 1"),
        "{refusal}"
    );
}
