//! What `--resume` keeps, and what it does again.

use std::{
    fs,
    time::{Duration, SystemTime},
};

use crate::{
    folders::{INVERT, PREVIOUS, with_folder},
    sandbox::{Ran, Sandbox},
};

const POINTS: &str = r#""out": Points(input: "a")"#;
const TENS: &[(&str, &str)] = &[
    ("10.png", "U8: 10"),
    ("20.png", "U8: 20"),
    ("30.png", "U8: 30"),
];

/// Resumes a run on the folder `in`, and gives its messages.
#[track_caller]
fn resume(sandbox: &Sandbox, output: &str) -> String {
    let ran = sandbox.run(&format!("run graph.ron -i in -o {output} --resume"));
    assert_eq!(ran.status, Some(0), "{ran:?}");
    ran.stderr
}

fn numbered(sandbox: &Sandbox, count: usize) -> Vec<u8> {
    let first = |frame| sandbox.read(&format!("out/{frame}.png")).bytes()[0];
    (0..count).map(first).collect()
}

/// As after a run on another machine, or by a version that kept no journal.
fn lose_journals(sandbox: &Sandbox) {
    fs::remove_dir_all(sandbox.path(".cache")).unwrap();
}

/// Waits until the disk gives new files a later time than it gave any so far.
fn let_time_pass(sandbox: &Sandbox) {
    let now = || {
        fs::write(sandbox.path("clock"), "tick").unwrap();
        fs::metadata(sandbox.path("clock"))
            .unwrap()
            .modified()
            .unwrap()
    };
    let start = now() + Duration::from_millis(20);
    while now() <= start {
        std::thread::sleep(Duration::from_millis(5));
    }
}

#[test]
fn a_stack_that_lacks_a_mended_file_is_written_again() {
    for (name, has_journal) in [("a.npy", true), ("a.tif", true), ("a.npy", false)] {
        let sandbox = with_folder(INVERT, TENS);
        fs::write(sandbox.path("in/15.png"), b"\x89PNG").unwrap();
        let run = |flag| sandbox.run(&format!("run graph.ron -i in -o {name} {flag}"));
        run("").fails(1, "1 of 4 files failed");
        run("--resume").fails(1, "1 of 4 files failed");
        if !has_journal {
            lose_journals(&sandbox);
        }
        sandbox.image("in/15.png", "U8: 15");
        assert_eq!(resume(&sandbox, name), "");
        assert_eq!(sandbox.read(name).bytes(), [245, 240, 235, 225]);
        assert_eq!(resume(&sandbox, name), "4 frames were finished already\n");
        sandbox.image(name, "U8: 1");
        resume(&sandbox, name);
        assert_eq!(sandbox.read(name).bytes().len(), 4);
    }
}

#[test]
fn older_files_are_not_the_work_of_a_run_that_stopped_before_them() {
    let sandbox = with_folder(INVERT, TENS);
    fs::write(sandbox.path("v.y4m"), "older").unwrap();
    sandbox.image("in/20.png", "U8: 1 2");
    sandbox
        .run("run graph.ron -i in -o v.y4m")
        .fails(1, "began with 1x1");
    sandbox.image("in/20.png", "U8: 20");
    resume(&sandbox, "v.y4m");
    let video = fs::read(sandbox.path("v.y4m")).unwrap();
    assert!(video.ends_with(b"FRAME\n\xf5FRAME\n\xebFRAME\n\xe1"));

    sandbox.image("20.png", "U8: 99");
    fs::write(sandbox.path("in/20.png"), b"\x89PNG").unwrap();
    sandbox
        .run("run graph.ron -i in -o {stem}.png")
        .fails(1, "1 of 3");
    sandbox.image("in/20.png", "U8: 20");
    assert_eq!(
        resume(&sandbox, "{stem}.png"),
        "2 frames were finished already\n"
    );
    assert_eq!(sandbox.read("20.png").bytes(), [235]);
}

#[test]
fn frames_whose_numbers_have_moved_are_done_again() {
    for has_journal in [true, false] {
        let sandbox = with_folder(INVERT, TENS);
        let after = |change: &dyn Fn()| {
            if !has_journal {
                lose_journals(&sandbox);
                let_time_pass(&sandbox);
            }
            change();
            resume(&sandbox, "out/{frame}.png")
        };
        sandbox.image("5.png", "U8: 5");
        sandbox.run("run graph.ron -i in -o out/{frame}.png").done();
        let lose_one = || fs::remove_file(sandbox.path("out/2.png")).unwrap();
        assert_eq!(after(&lose_one), "2 frames were finished already\n");
        // A file that is moved in keeps its old time.
        after(&|| fs::rename(sandbox.path("5.png"), sandbox.path("in/5.png")).unwrap());
        assert_eq!(numbered(&sandbox, 4), [250, 245, 235, 225]);
        after(&|| fs::remove_file(sandbox.path("in/10.png")).unwrap());
        assert_eq!(numbered(&sandbox, 3), [250, 235, 225]);
    }
}

#[test]
fn only_what_a_change_reaches_is_done_again() {
    let sandbox = with_folder(INVERT, TENS);
    resume(&sandbox, "{stem}.png");
    sandbox
        .image("in/5.png", "U8: 5")
        .image("in/20.png", "U8: 21 22");
    fs::write(sandbox.path("30.png"), "").unwrap();
    assert_eq!(
        resume(&sandbox, "{stem}.png"),
        "1 frames were finished already\n"
    );
    let first = |name| sandbox.read(name).bytes()[0];
    assert_eq!(
        ["5.png", "10.png", "20.png", "30.png"].map(first),
        [250, 245, 234, 225]
    );

    sandbox.graph(r#""out": Convert(input: "a", dtype: U8)"#, &["out"]);
    assert_eq!(resume(&sandbox, "{stem}.png"), "");
    assert_eq!(first("10.png"), 10);
}

#[test]
fn with_state_a_new_file_changes_the_results_after_it() {
    for has_journal in [true, false] {
        let sandbox = with_folder(PREVIOUS, TENS);
        resume(&sandbox, "{stem}.png");
        if !has_journal {
            lose_journals(&sandbox);
            let_time_pass(&sandbox);
        }
        sandbox.image("in/15.png", "U8: 15");
        resume(&sandbox, "{stem}.png");
        let found = ["15.png", "20.png", "30.png"].map(|name| sandbox.read(name).bytes()[0]);
        assert_eq!(found, [10, 15, 20]);
    }
}

#[test]
fn lists_resume_to_what_a_fresh_run_writes() {
    let changes: [&dyn Fn(&Sandbox); 3] = [
        &|sandbox| _ = sandbox.image("in/5.png", "U8: 0 5"),
        // A CSV file has no row for a frame with no items.
        &|sandbox| _ = sandbox.image("in/15.png", "U8: 0 0 7"),
        &|sandbox| fs::remove_file(sandbox.path("in/10.png")).unwrap(),
    ];
    for (output, name) in [
        ("a.csv", "a.csv"),
        ("a.jsonl", "a.jsonl"),
        ("{stem}.csv", "30.csv"),
    ] {
        for has_journal in [true, false] {
            let sandbox = with_folder(POINTS, TENS);
            sandbox.image("in/15.png", "U8: 0");
            resume(&sandbox, output);
            assert!(resume(&sandbox, output).contains("finished already"));
            for change in changes {
                if !has_journal {
                    lose_journals(&sandbox);
                    let_time_pass(&sandbox);
                }
                change(&sandbox);
                resume(&sandbox, output);
                sandbox
                    .run(&format!("run graph.ron -i in -o fresh-{output}"))
                    .done();
                let text = |name: &str| fs::read_to_string(sandbox.path(name)).unwrap();
                assert_eq!(text(name), text(&format!("fresh-{name}")));
            }
        }
    }
}

#[test]
fn one_picture_is_done_again_if_it_is_newer_than_its_result() {
    let sandbox = with_folder(INVERT, TENS);
    sandbox.image("a.png", "U8: 99");
    let result = || {
        sandbox
            .run("run graph.ron -i in/10.png -o a.png --resume")
            .done();
        sandbox.read("a.png").bytes()[0]
    };
    assert_eq!(result(), 99);
    let file = fs::File::options().write(true).open(sandbox.path("a.png"));
    let earlier = SystemTime::now() - Duration::from_secs(3600);
    file.unwrap().set_modified(earlier).unwrap();
    assert_eq!(result(), 245);
}

#[test]
fn a_recording_of_a_pipe_is_neither_called_finished_nor_replaced() {
    let sandbox = with_folder(INVERT, &[]);
    fs::write(sandbox.path("in.y4m"), "YUV4MPEG2 W1 H1 Cmono\nFRAME\na").unwrap();
    fs::write(sandbox.path("a.y4m"), "yesterday").unwrap();
    let mut command = sandbox.command("run graph.ron -i - -o a.y4m --resume");
    command.stdin(fs::File::open(sandbox.path("in.y4m")).unwrap());
    Ran::of(&mut command).fails(1, "a.y4m cannot be continued");
    assert_eq!(fs::read(sandbox.path("a.y4m")).unwrap(), b"yesterday");
}

#[test]
fn a_file_that_was_replaced_or_cut_since_its_run_is_written_again() {
    let sandbox = with_folder(INVERT, TENS);
    resume(&sandbox, "out/{frame}.png");
    let_time_pass(&sandbox);
    sandbox.image("out/0.png", "U8: 99");
    fs::write(sandbox.path("out/1.png"), b"\x89PNG").unwrap();
    assert!(resume(&sandbox, "out/{frame}.png").contains("1 frames were finished"));
    assert_eq!(numbered(&sandbox, 3), [245, 235, 225]);
}
