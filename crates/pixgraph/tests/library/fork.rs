//! Streams in a forked child. The Python package's tests fork while threads run a pipeline.
#![cfg(unix)]
#![allow(unsafe_code, reason = "there is no safe way to run code after a fork")]

use std::{io, os::unix::process::CommandExt, process::Command};

use pixgraph_graph::cases::image;

use crate::pipeline;

#[test]
fn a_stream_gives_errors_in_a_forked_child_and_can_be_dropped_there() {
    let mut stream = pipeline(&[("out", r#"Not(input: "a")"#)])
        .call()
        .stream()
        .ok();
    assert!(stream.as_mut().unwrap().push(image("U8: 1"))[0].is_ok());
    let in_child = move || {
        let mut stream = stream.take().expect("a child runs this once");
        let results = [stream.push(image("U8: 2")), stream.flush()];
        let is_clear = |results: &Vec<Result<_, pixgraph::Error>>| matches!(&results[..], [Err(error)] if error.to_string().contains("forked"));
        results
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
