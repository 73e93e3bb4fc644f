//! The text of a list.

use std::fmt::Write;
use std::path::Path;

use pixgraph_ir::{Column, ColumnType, List};

use crate::names::extension;

/// Where a list comes from.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Label<'a> {
    /// The number of the frame, from 0. The pictures of a batch count on from it.
    pub frame: u64,
    /// The name of the input file.
    pub source: &'a str,
    /// Seconds from the start of the video, if there is one.
    pub time: Option<f64>,
}

/// How lists are written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ListFormat {
    /// One JSON object a frame, on one line.
    JsonLines,
    /// A header, then one row an item.
    Csv,
}

impl ListFormat {
    /// The format that a file of this name is written in.
    pub fn of_name(path: &Path) -> Option<Self> {
        match extension(path).as_str() {
            "jsonl" | "ndjson" => Some(Self::JsonLines),
            "csv" => Some(Self::Csv),
            _ => None,
        }
    }

    /// The text of one list, after a header if it is the first.
    pub(super) fn text(self, label: Label<'_>, list: &List, first: bool) -> String {
        if list.batch_axis().is_of_items() {
            return self.text(label, &of_all_crops(list), first);
        }
        let mut text = String::new();
        if first && self == Self::Csv {
            text += if label.time.is_some() {
                "frame,source,time"
            } else {
                "frame,source"
            };
            text.extend(
                list.columns()
                    .iter()
                    .flat_map(|column| [",".to_owned(), csv_name(column.name())]),
            );
            text.push('\n');
        }
        for picture in 0..list.batch() {
            let mut start = self.start(label.frame + picture as u64, label.source);
            if let Some(time) = label.time {
                start += if self == Self::Csv {
                    ","
                } else {
                    ", \"time\": "
                };
                self.number(&mut start, (time * 1e6).round() / 1e6, ColumnType::F64);
            }
            match self {
                Self::JsonLines => self.json_line(&mut text, &start, list, picture),
                Self::Csv => self.csv_rows(&mut text, &start, list, picture),
            }
        }
        text
    }

    /// How every record of a frame starts.
    pub(super) fn start(self, frame: u64, source: &str) -> String {
        match self {
            Self::JsonLines => {
                let source = serde_json::Value::from(source);
                format!("{{\"frame\": {frame}, \"source\": {source}")
            }
            Self::Csv => format!("{frame},{}", csv_text(source)),
        }
    }

    fn json_line(self, text: &mut String, start: &str, list: &List, picture: usize) {
        text.extend([start, ", \"items\": ["]);
        for (n, item) in list.items_of(picture).enumerate() {
            text.push_str(if n == 0 { "{" } else { ", {" });
            for (n, (column, &value)) in list.columns().iter().zip(item).enumerate() {
                text.extend([if n == 0 { "\"" } else { ", \"" }, column.name(), "\": "]);
                self.number(text, value, column.ty());
            }
            text.push('}');
        }
        text.push_str("]}\n");
    }

    fn csv_rows(self, text: &mut String, start: &str, list: &List, picture: usize) {
        for item in list.items_of(picture) {
            text.push_str(start);
            for (column, &value) in list.columns().iter().zip(item) {
                text.push(',');
                self.number(text, value, column.ty());
            }
            text.push('\n');
        }
    }

    /// The shortest text that reads back as the same number.
    fn number(self, text: &mut String, value: f64, ty: ColumnType) {
        match ty {
            _ if !value.is_finite() && self == Self::JsonLines => write!(text, "null"),
            ColumnType::Int => write!(text, "{value}"),
            ColumnType::F32 => write!(text, "{:?}", value as f32),
            _ => write!(text, "{value:?}"),
        }
        .expect("a string takes any text");
    }
}

/// The lists of a frame's crops as one, with a first column that says which crop an item is of.
fn of_all_crops(lists: &List) -> List {
    let name = if lists.column_index("crop").is_some() {
        "crop_number"
    } else {
        "crop"
    };
    let mut all = List::default();
    all.reset(Column::interned(
        &[&[Column::new(name, ColumnType::Int)], lists.columns()].concat(),
    ));
    all.start_picture();
    for crop in 0..lists.batch() {
        lists
            .items_of(crop)
            .for_each(|item| all.push(&[&[crop as f64], item].concat()));
    }
    all
}

/// A column's name in a header, where the first few are taken.
pub(super) fn csv_name(name: &str) -> String {
    let prefix = if matches!(name, "frame" | "source" | "time") {
        "item_"
    } else {
        ""
    };
    format!("{prefix}{name}")
}

/// A CSV field that a spreadsheet shows as text, and never runs as a formula.
fn csv_text(text: &str) -> String {
    let formula =
        text.trim_start().starts_with(['=', '+', '-', '@']) || text.starts_with(['\t', '\r']);
    let guard = if formula { "'" } else { "" };
    match text.contains(['"', ',', ';', '\t', '\r', '\n']) {
        true => format!("\"{guard}{}\"", text.replace('"', "\"\"")),
        false => format!("{guard}{text}"),
    }
}
