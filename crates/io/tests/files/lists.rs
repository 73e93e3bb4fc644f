//! JSON lines and CSV.

use std::fs;

use pixgraph_io::{Label, ListWriter, write_list};
use pixgraph_ir::{Column, ColumnType, List};

const COLUMNS: &[Column] = &[
    Column::new("x", ColumnType::Int),
    Column::new("score", ColumnType::F32),
];

fn list(items: &[[f64; 2]]) -> List {
    let mut list = List::default();
    list.reset(COLUMNS);
    list.start_picture();
    items.iter().for_each(|item| list.push(item));
    list
}

fn text(name: &str, source: &str, time: Option<f64>, items: &[[f64; 2]]) -> String {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join(name);
    write_list(
        &path,
        Label {
            frame: 7,
            source,
            time,
        },
        &list(items),
    )
    .unwrap();
    fs::read_to_string(path).unwrap()
}

#[test]
fn a_frame_is_a_line_of_json_and_an_item_is_a_row_of_csv() {
    let items = [[3.0, 0.1f32.into()], [4.0, f64::NAN]];
    assert_eq!(
        text("a.jsonl", "a.png", None, &items),
        "{\"frame\": 7, \"source\": \"a.png\", \"items\": [{\"x\": 3, \"score\": 0.1}, {\"x\": 4, \"score\": null}]}\n"
    );
    assert_eq!(
        text("a.csv", "a.mp4", Some(0.56), &items),
        "frame,source,time,x,score\n7,a.mp4,0.56,3,0.1\n7,a.mp4,0.56,4,NaN\n"
    );
}

#[test]
fn file_names_stay_text() {
    let name = "=a\"b\\,\n\u{1}é.png";
    let line: serde_json::Value = serde_json::from_str(&text("a.jsonl", name, None, &[])).unwrap();
    assert_eq!(line["source"], name);
    for (name, field) in [
        ("=1+1.png", "'=1+1.png"),
        ("-a.png", "'-a.png"),
        ("@a,\"b", "\"'@a,\"\"b\""),
        ("a;=b", "\"a;=b\""),
    ] {
        assert_eq!(
            text("a.csv", name, None, &[[1.0, 2.0]]),
            format!("frame,source,x,score\n7,{field},1,2.0\n")
        );
    }
}

#[test]
fn a_list_cut_anywhere_resumes_to_the_same_file() {
    let folder = tempfile::tempdir().unwrap();
    let source_of = |frame: u64| Some(format!("{frame}\n.png"));
    let write_from = |writer: &mut ListWriter, first: u64, batch: u64| {
        for frame in first..5 {
            let label = Label {
                frame,
                source: &source_of(frame).unwrap(),
                time: None,
            };
            let mut list = list(&vec![[1.0, 2.0]; frame as usize % 3]);
            // As from a TIFF file of three pages in a folder.
            for _ in 0..if frame == batch { 2 } else { 0 } {
                list.start_picture();
                list.push(&[3.0, 4.0]);
            }
            writer.write(label, &list).unwrap();
        }
    };
    // Each case has the frame that is a batch, if any, and how many frames a whole file proves finished.
    for (name, batch, proved) in [
        ("a.jsonl", 9, 4),
        ("a.csv", 9, 4),
        ("a.jsonl", 1, 4),
        ("a.csv", 1, 1),
    ] {
        let path = folder.path().join(name);
        write_from(&mut ListWriter::create(&path).unwrap(), 0, batch);
        let whole = fs::read(&path).unwrap();
        for len in 0..=whole.len() {
            fs::write(&path, &whole[..len]).unwrap();
            let (mut writer, finished) = ListWriter::resume(&path, &source_of).unwrap();
            assert!(len < whole.len() || finished == proved);
            write_from(&mut writer, finished, batch);
            assert_eq!(fs::read(&path).unwrap(), whole, "{name} cut to {len}");
        }
        let other_files = |_| Some("other.png".into());
        assert_eq!(ListWriter::resume(&path, &other_files).unwrap().1, 0);
    }
}
