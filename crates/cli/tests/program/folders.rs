//! Folders and globs, and the files that they lead to.

use std::fs;

use pixgraph::{Element, Shape, Tensor};

use crate::sandbox::{Ran, Sandbox};

pub const INVERT: &str = r#""out": Not(input: "a")"#;
pub const PREVIOUS: &str = r#""out": Previous(input: "a")"#;

/// With a graph, and a folder `in` of these pictures.
pub fn with_folder(nodes: &str, pictures: &[(&str, &str)]) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.graph(nodes, &["out"]);
    for (name, samples) in pictures {
        let name = format!("in/{name}");
        fs::create_dir_all(sandbox.path(&name).parent().unwrap()).unwrap();
        sandbox.image(&name, samples);
    }
    sandbox
}

/// The names in a folder, hidden ones too, in order.
pub fn names(sandbox: &Sandbox, folder: &str) -> Vec<String> {
    let entries = fs::read_dir(sandbox.path(folder)).into_iter().flatten();
    let mut names: Vec<_> = entries
        .map(|entry| entry.unwrap().file_name().into_string().unwrap())
        .collect();
    names.sort();
    names
}

#[test]
fn a_broken_file_is_named_and_the_rest_are_done() {
    let sandbox = with_folder(
        INVERT,
        &[
            ("a.png", "U8: 1 2"),
            ("c.tif", "F32: 1"),
            ("d.bmp", "U8: 3; 4"),
            (".e.png", "U8: 5"),
        ],
    );
    fs::write(sandbox.path("in/b.jpg"), b"\xff\xd8\xff\xe0").unwrap();
    fs::write(sandbox.path("in/notes.txt"), "words").unwrap();
    let ran = sandbox
        .run("run graph.ron -i in -o out/{stem}.png")
        .with_slashes();
    assert!(
        ran.stderr
            .contains("skipped in/b.jpg: this JPEG file is damaged"),
        "{ran:?}"
    );
    assert!(ran.stderr.contains("skipped in/c.tif: "), "{ran:?}");
    ran.fails(1, "2 of 4 files failed");
    assert_eq!(names(&sandbox, "out"), ["a.png", "d.png"]);
    assert_eq!(sandbox.read("out/d.png").bytes(), [252, 251]);
}

#[test]
fn state_follows_the_natural_order_past_a_skipped_file_and_restarts_at_a_new_size() {
    let pictures = [
        ("1.png", "U8: 1"),
        ("2.png", "U8: 2"),
        ("10.png", "U8: 10"),
        ("11.png", "U8: 7 8"),
    ];
    let sandbox = with_folder(PREVIOUS, &pictures);
    fs::write(sandbox.path("in/3.png"), "broken").unwrap();
    sandbox
        .run("run graph.ron -i in -o {frame:02}.png")
        .fails(1, "warning: the size has changed from 1x1 to 2x1");
    let found =
        ["00", "01", "03", "04"].map(|name| sandbox.read(&format!("{name}.png")).bytes().to_vec());
    assert_eq!(found, [vec![1], vec![1], vec![2], vec![7, 8]]);
}

#[test]
fn a_picture_beside_a_stream_serves_every_frame_and_two_folders_are_paired() {
    let sandbox = with_folder(
        INVERT,
        &[
            ("x/1.png", "U8: 1"),
            ("x/2.png", "U8: 5"),
            ("y/1.png", "U8: 30"),
            ("y/2.png", "U8: 50"),
        ],
    );
    let graph = r#"Pipeline(inputs: {"a": Image(), "b": Image()}, nodes: {"d": AbsDiff(a: "a", b: "b")}, outputs: ["d"])"#;
    fs::write(sandbox.path("graph.ron"), graph).unwrap();
    for (a, expected) in [("in/x/1.png", [29, 49]), ("in/x", [29, 45])] {
        sandbox
            .run(&format!("run graph.ron -i a={a} b=in/y -o stack.npy"))
            .done();
        let stack = sandbox.read("stack.npy");
        assert_eq!(
            (stack.shape().dims(), stack.bytes()),
            (vec![2, 1, 1, 1], &expected[..])
        );
    }
    let ran = sandbox.run("run graph.ron -i a=in/x b=in/*/*.png -o stack.npy");
    ran.fails(1, "in/x has 2 pictures, but in/*/*.png has 4");
}

#[test]
fn clashes_are_refused_before_anything_is_written() {
    let sandbox = with_folder(
        INVERT,
        &[
            ("a.png", "U8: 1"),
            ("a.bmp", "U8: 2"),
            ("sub/a.png", "U8: 3"),
        ],
    );
    let pages = Tensor::zeros(Element::U8, Shape::new(1, 1, 1).with_batch(9)).unwrap();
    pixgraph::write_image(sandbox.path("7.tif"), &pages).unwrap();
    let cases = [
        (
            "-i in -o out/{stem}.png",
            "a.bmp and a.png would both write out/a.png",
        ),
        (
            "-i in/**/*.png -o out/{stem}.png",
            "a.png and sub/a.png would both write",
        ),
        (
            "-i in/*.png -o new/../in/{stem}.png",
            "would replace the input in/a.png",
        ),
        (
            "-i in/a.png -o ./in/a.png",
            "would replace the input in/a.png",
        ),
        ("-i 7.tif -o {frame}.tif", "would replace the input 7.tif"),
        (
            "-i in/a.png -o b.png --trace b.png",
            "two outputs would both write b.png",
        ),
        ("-i in -o out.png", "put {frame} in the name"),
    ];
    for (arguments, words) in cases {
        sandbox
            .run(&format!("run graph.ron {arguments}"))
            .with_slashes()
            .fails(1, words);
    }
    assert_eq!(
        (names(&sandbox, "out"), sandbox.read("in/a.png").bytes()),
        (vec![], &[1][..])
    );
    sandbox
        .run("run graph.ron -i in/** -o out/{dir}/{name}.png")
        .done();
    assert_eq!(names(&sandbox, "out"), ["a.bmp.png", "a.png.png", "sub"]);
}

/// The disk decides what is right. Set `TMPDIR` to a folder on exFAT to see the other half on Linux.
#[test]
fn two_spellings_clash_exactly_where_the_disk_takes_them_for_one_name() {
    for (name, other) in [
        ("IMG_1.PNG", "IMG_1.png"),
        ("caf\u{e9}.png", "cafe\u{301}.png"),
    ] {
        let sandbox = with_folder(INVERT, &[(name, "U8: 1")]);
        let is_one = sandbox.path(&format!("in/{other}")).exists();
        sandbox.graph(
            &format!(r#"{INVERT}, "copy": Not(input: "out")"#),
            &["out", "copy"],
        );
        for (outputs, words) in [
            (format!("out=in/{other}"), "would replace the input"),
            (format!("out={name} copy={other}"), "would both write"),
            (
                format!("out={name}s/{{frame}}.png copy={other}s/{{frame}}.png"),
                "would both write",
            ),
        ] {
            // The second time, the files exist.
            for _ in 0..2 {
                let ran = sandbox.run(&format!("run graph.ron -i in/{name} -o {outputs}"));
                match is_one {
                    true => ran.fails(1, words),
                    false => drop(ran.done()),
                }
            }
        }
        assert_eq!(sandbox.read(&format!("in/{name}")).bytes(), [1]);
        assert_eq!(names(&sandbox, "in").len(), if is_one { 1 } else { 2 });
    }
}

#[cfg(unix)]
#[test]
fn links_redirections_and_digits_do_not_hide_a_clash() {
    let sandbox = with_folder(INVERT, &[("a.png", "U8: 1")]);
    sandbox.graph(
        &format!(r#"{INVERT}, "copy": Not(input: "out")"#),
        &["out", "copy"],
    );
    let video = format!("YUV4MPEG2 W1 H1 Cmono\n{}", "FRAME\na".repeat(12));
    for name in ["v.y4m", "17.y4m"] {
        fs::write(sandbox.path(name), &video).unwrap();
    }
    fs::hard_link(sandbox.path("in/a.png"), sandbox.path("hard.png")).unwrap();
    std::os::unix::fs::symlink("new.png", sandbox.path("link.png")).unwrap();
    for (arguments, words) in [
        (
            "-i in -o out=in/{stem}.png",
            "would replace the input in/a.png",
        ),
        (
            "-i in/a.png -o out=hard.png",
            "would replace the input in/a.png",
        ),
        (
            "-i in/a.png -o out=link.png copy=new.png",
            "would both write",
        ),
        (
            "-i 17.y4m -o out=1{frame}.y4m",
            "would replace the input 17.y4m",
        ),
        (
            "-i v.y4m -o out={frame}.png copy={frame:02}.png",
            "would both write",
        ),
        (
            "-i v.y4m -o out={frame}.npy copy=3.npy",
            "would both write 3.npy",
        ),
        (
            "-i - -o out=v.y4m",
            "the output v.y4m would replace the input",
        ),
    ] {
        let mut command = sandbox.command(&format!("run graph.ron {arguments}"));
        command.stdin(fs::File::open(sandbox.path("v.y4m")).unwrap());
        Ran::of(&mut command).fails(1, words);
    }
}

#[test]
fn a_batch_with_state_warns_that_its_pictures_do_not_see_each_other() {
    let sandbox = with_folder(PREVIOUS, &[]);
    fs::create_dir(sandbox.path("in")).unwrap();
    let pages = Tensor::from_vec(vec![1u8, 2, 3], Shape::new(1, 1, 1).with_batch(3)).unwrap();
    for name in ["in/a.tif", "a.npy"] {
        pixgraph::write_image(sandbox.path(name), &pages).unwrap();
    }
    for (input, expected, warns) in [
        ("in/a.tif", [1, 1, 2], false),
        ("in", [1, 2, 3], true),
        ("a.npy", [1, 2, 3], true),
    ] {
        let ran = sandbox.run(&format!("run graph.ron -i {input} -o out.npy"));
        assert_eq!(
            ran.stderr.contains("is one batch of 3 pictures"),
            warns,
            "{ran:?}"
        );
        assert_eq!(sandbox.read("out.npy").bytes(), expected);
    }
}

#[test]
fn a_trace_never_replaces_an_input() {
    let sandbox = with_folder(INVERT, &[("a.png", "U8: 1")]);
    sandbox
        .run("run graph.ron -i in/a.png -o b.png --trace in/a.png")
        .fails(1, "would replace the input");
    assert_eq!(sandbox.read("in/a.png").bytes(), [1]);
}

#[test]
fn resume_does_only_what_is_missing() {
    // With state the finished frames are computed again, or the third would see itself.
    for (nodes, third) in [(INVERT, 252), (PREVIOUS, 2)] {
        let sandbox = with_folder(
            nodes,
            &[("1.png", "U8: 1"), ("2.png", "U8: 2"), ("3.png", "U8: 3")],
        );
        sandbox.image("1.png", "U8: 99").image("2.png", "U8: 99");
        if nodes == INVERT {
            fs::write(sandbox.path("in/1.png"), "not read again").unwrap();
        }
        sandbox
            .run("run graph.ron -i in -o {stem}.png --resume")
            .done();
        let found = ["1.png", "2.png", "3.png"].map(|name| sandbox.read(name).bytes()[0]);
        assert_eq!(found, [99, 99, third]);
    }
}

#[test]
fn the_profile_names_a_bottleneck_and_the_trace_has_each_stage() {
    let sandbox = with_folder(INVERT, &[("1.png", "U8: 1"), ("2.png", "U8: 2")]);
    let ran = sandbox.run("run graph.ron -i in -o {stem}.png --profile --trace trace.json");
    let bottleneck = ran.stderr.split("bottleneck: ").nth(1).unwrap().trim();
    assert!(
        ["decode", "compute", "encode", "write"].contains(&bottleneck),
        "{ran:?}"
    );
    let trace: serde_json::Value =
        serde_json::from_slice(&fs::read(sandbox.path("trace.json")).unwrap()).unwrap();
    for stage in ["decode", "run", "encode"] {
        let events = trace["traceEvents"].as_array().unwrap().iter();
        assert_eq!(
            events.filter(|event| event["name"] == stage).count(),
            2,
            "{stage}"
        );
    }
}
