//! The header is what cbindgen makes of the source, and keeps every declaration that has been released.
//!
//! With `UPDATE_EXPECT` set, the header and the record are rewritten.

use std::{env, fs, path::Path};

fn check(path: &Path, text: &str) {
    if env::var_os("UPDATE_EXPECT").is_some() {
        fs::write(path, text).unwrap();
    }
    let known = fs::read_to_string(path).unwrap().replace("\r\n", "\n");
    assert!(
        known == text,
        "{} differs; run this test with UPDATE_EXPECT=1, and read the change",
        path.display()
    );
}

#[test]
fn the_header_and_its_record_are_current() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR"));
    let config = cbindgen::Config::from_file(folder.join("cbindgen.toml")).unwrap();
    let (builder, mut header) = (cbindgen::Builder::new().with_config(config), Vec::new());
    builder
        .with_src(folder.join("src/lib.rs"))
        .generate()
        .unwrap()
        .write(&mut header);
    let header = String::from_utf8(header).unwrap();
    check(&folder.join("include/pixgraph.h"), &header);

    // A line for each declaration, field and choice.
    let code = header.lines().filter(|line| {
        !["//", "#", "extern", "}  //"]
            .iter()
            .any(|start| line.trim().starts_with(start))
    });
    let words = Vec::from_iter(code.flat_map(str::split_whitespace)).join(" ");
    let record = words
        .replace("; ", ";\n")
        .replace("{ ", "{\n")
        .replace(", PIXGRAPH", ",\nPIXGRAPH")
        .replace(", }", ",\n}");
    check(
        &folder.join("../../tests/promises/c-api.txt"),
        &(record + "\n"),
    );
}
