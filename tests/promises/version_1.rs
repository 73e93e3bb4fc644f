//! Pipeline files of version 1 give the same results for ever.
//!
//! Beside each file in `version-1/` is a record of its results on the two pictures there. With
//! `UPDATE_EXPECT` set, a missing record is written. One that exists never changes.

use std::{fs, path::PathBuf};

use pixgraph::{Device, Graph, Options, Output, Pipeline, State, Tensor, read_image};
use pixgraph_graph::catalogue::{self, Field};

const FOLDER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/promises/version-1");

fn files() -> impl Iterator<Item = PathBuf> {
    let paths = fs::read_dir(FOLDER)
        .unwrap()
        .map(|entry| entry.unwrap().path());
    paths.filter(|path| path.extension().is_some_and(|extension| extension == "ron"))
}

/// FNV-1a.
fn digest(bytes: impl Iterator<Item = u8>) -> u64 {
    let step = |hash: u64, byte| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3);
    bytes.fold(0xcbf2_9ce4_8422_2325, step)
}

fn describe(output: &Output) -> String {
    let is_flat = |tensor: &Tensor| tensor.bytes().iter().all(|&byte| byte == tensor.bytes()[0]);
    match output {
        Output::Tensor(tensor) => {
            assert!(
                tensor.bytes().len() < 9 || !is_flat(tensor),
                "a flat result shows nothing"
            );
            let digest = digest(tensor.bytes().iter().copied());
            format!(
                "{} {:?} {digest:016x}",
                tensor.element(),
                tensor.shape().dims()
            )
        }
        Output::List(list) => {
            let columns: Vec<_> = list.columns().iter().map(|column| column.name()).collect();
            let digest = digest(list.items().flatten().flat_map(|value| value.to_le_bytes()));
            format!(
                "{} of ({}) {digest:016x}",
                list.items().len(),
                columns.join(", ")
            )
        }
        _ => unreachable!("every kind of output is listed"),
    }
}

/// The results of the second of two runs, between which the pictures change places.
fn record(graph: Graph, device: Device) -> String {
    let pictures = ["a.png", "b.png"].map(|name| read_image(format!("{FOLDER}/{name}")).unwrap());
    let (pipeline, mut state) = (
        Pipeline::new(graph, Options::new().device(device)).unwrap(),
        State::new(),
    );
    let [_, outputs] = [1, 0].map(|first| {
        let mut call = pipeline.call();
        for (number, (name, _)) in (first..).zip(pipeline.graph().inputs()) {
            call.input(name, &pictures[number % 2]);
        }
        call.state(&mut state).run().unwrap()
    });
    outputs
        .iter()
        .map(|(name, output)| format!("{name}: {}\n", describe(output)))
        .collect()
}

#[test]
fn each_file_gives_its_recorded_results() {
    for path in files() {
        let (graph, expected) = (Graph::load(&path).unwrap(), path.with_extension("txt"));
        if !expected.exists() && std::env::var_os("UPDATE_EXPECT").is_some() {
            fs::write(&expected, record(graph.clone(), Device::Reference)).unwrap();
        }
        let (found, expected) = (
            record(graph, Device::Cpu),
            fs::read_to_string(expected).unwrap(),
        );
        assert_eq!(found.lines().count(), expected.lines().count());
        for (found, expected) in found.lines().zip(expected.lines()) {
            assert_eq!(found, expected, "{}", path.display());
        }
    }
}

#[test]
fn the_files_have_every_operator_field_and_choice() {
    let text: String = files()
        .map(|path| Graph::load(path).unwrap().to_ron())
        .collect();
    let mut missing = Vec::new();
    for operator in catalogue::operators() {
        let call = format!(": {}(", operator.name);
        let nodes: String = text.lines().filter(|line| line.contains(&call)).collect();
        for Field { name, ty, .. } in operator.fields {
            if !["(", " "]
                .iter()
                .any(|before| nodes.contains(&format!("{before}{name}: ")))
            {
                missing.push(format!("{}.{name}", operator.name));
            }
            let words = ty
                .variants
                .iter()
                .filter_map(|(form, _)| form.split('(').next());
            let is_used = |word: &&str| {
                ["(", ")", ","]
                    .iter()
                    .any(|end| text.contains(&format!(": {word}{end}")))
            };
            missing.extend(words.filter(|word| !is_used(word)).map(String::from));
        }
    }
    assert_eq!(missing, [""; 0]);
}

/// A file may give fields by position and rely on defaults, so new fields can come only at the end.
#[test]
fn fields_keep_their_order_and_their_defaults() {
    let promised = fs::read_to_string(format!("{FOLDER}/signatures.txt")).unwrap();
    for operator in catalogue::operators() {
        let (found, call) = (operator.signature(), format!("{}(", operator.name));
        let line = promised.lines().find(|line| line.starts_with(&call));
        assert_eq!(line, Some(&*found), "see signatures.txt");
    }
}
