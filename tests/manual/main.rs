//! Runs each Rust example of the README and the docs, which is a whole program.
#![forbid(unsafe_code)]

use std::{env, fmt::Debug, path::Path, sync::Mutex};

include!(concat!(env!("OUT_DIR"), "/examples.rs"));

fn run<E: Debug>(main: fn() -> Result<(), E>) {
    // A process has one current folder.
    static TURN: Mutex<()> = Mutex::new(());
    let _turn = TURN.lock();
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..");
    let folder = tempfile::tempdir().unwrap();
    pixgraph_tests::manual::furnish(&root, folder.path()).unwrap();
    env::set_current_dir(&folder).unwrap();
    main().unwrap();
}
