//! Lists as JSON lines and CSV.

use std::fmt::Write as _;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Seek, Write};
use std::path::{Path, PathBuf};

use pixgraph_ir::{ColumnType, List};

use crate::error::with_path;
use crate::format::extension;
use crate::{Error, Problem, WholeFile};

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
    fn text(self, label: Label<'_>, list: &List, first: bool) -> String {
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
                    .flat_map(|column| [",", column.name()]),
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
    fn start(self, frame: u64, source: &str) -> String {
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

    /// The frame of a whole record, if it is the one that a run on these sources would write.
    fn frame_of(self, record: &[u8], source_of: &SourceOf<'_>) -> Option<u64> {
        let digits = record.iter().skip_while(|byte| !byte.is_ascii_digit());
        let digits: Vec<u8> = digits
            .take_while(|byte| byte.is_ascii_digit())
            .copied()
            .collect();
        let frame = str::from_utf8(&digits).ok()?.parse().ok()?;
        let start = self.start(frame, &source_of(frame)?) + ",";
        (record.starts_with(start.as_bytes()) && record.ends_with(b"\n")).then_some(frame)
    }

    /// Reads the next record, which in CSV may have line breaks between quotes.
    fn read_record(self, text: &mut dyn BufRead) -> io::Result<Vec<u8>> {
        let mut record = Vec::new();
        while text.read_until(b'\n', &mut record)? > 0 {
            let quotes = record.iter().filter(|&&byte| byte == b'"').count();
            if self == Self::JsonLines || quotes % 2 == 0 {
                break;
            }
        }
        Ok(record)
    }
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

/// Writes one list to a file, whole or not at all, in the format that its name says.
pub fn write_list(path: &Path, label: Label<'_>, list: &List) -> Result<(), Error> {
    with_path(path, || {
        let format = ListFormat::of_name(path).ok_or(Problem::ListExtension)?;
        let mut file = WholeFile::create(path)?;
        file.write_all(format.text(label, list, true).as_bytes())?;
        Ok(file.commit()?)
    })
}

/// Gives the name of the input of a frame, if there is such a frame.
type SourceOf<'a> = dyn Fn(u64) -> Option<String> + 'a;

/// Writes the lists of a stream to one file that can be followed as it grows.
///
/// Each frame is one write, with no buffering, and a failed write is taken back.
#[derive(Debug)]
pub struct ListWriter {
    path: PathBuf,
    format: ListFormat,
    /// Standard output has none.
    file: Option<File>,
    len: u64,
    /// How many more pictures than frames there have been.
    batched: u64,
}

impl ListWriter {
    /// Starts an empty file, in the format that its name says.
    pub fn create(path: &Path) -> Result<Self, Error> {
        Self::open(
            path,
            File::options().write(true).create(true).truncate(true),
        )
    }

    /// Writes JSON lines to standard output.
    pub fn stdout() -> Self {
        Self {
            path: "standard output".into(),
            format: ListFormat::JsonLines,
            file: None,
            len: 0,
            batched: 0,
        }
    }

    /// Goes on with the file of an earlier run, and says how many frames that one finished.
    ///
    /// The file is kept for as long as its records name the same inputs as `source_of` does.
    pub fn resume(path: &Path, source_of: &SourceOf<'_>) -> Result<(Self, u64), Error> {
        let mut writer = Self::open(path, File::options().read(true).write(true).create(true))?;
        let mut file = writer.file.as_ref().expect("it was opened just now");
        let (len, frames) = with_path(path, || {
            if !file.metadata()?.is_file() {
                return Ok((0, 0));
            }
            let (len, frames) = finished(writer.format, &mut BufReader::new(file), source_of)?;
            file.set_len(len)?;
            file.seek(io::SeekFrom::Start(len))?;
            Ok((len, frames))
        })?;
        writer.len = len;
        Ok((writer, frames))
    }

    fn open(path: &Path, options: &std::fs::OpenOptions) -> Result<Self, Error> {
        with_path(path, || {
            Ok(Self {
                path: path.into(),
                format: ListFormat::of_name(path).ok_or(Problem::ListExtension)?,
                file: Some(options.open(path)?),
                ..Self::stdout()
            })
        })
    }

    /// The file.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Adds the list of one frame.
    pub fn write(&mut self, mut label: Label<'_>, list: &List) -> Result<(), Error> {
        label.frame += self.batched;
        self.batched += list.batch().saturating_sub(1) as u64;
        let text = self.format.text(label, list, self.len == 0);
        let written = match &mut self.file {
            Some(file) => file.write_all(text.as_bytes()).inspect_err(|_| {
                // A pipe cannot be cut back, and the first error is the one to report.
                let _ = file.set_len(self.len);
            }),
            None => io::stdout().write_all(text.as_bytes()),
        };
        self.len += text.len() as u64;
        written.map_err(|error| Problem::from(error).at(&self.path))
    }
}

/// The bytes and the frames at the start of a file that are known to be complete.
fn finished(
    format: ListFormat,
    text: &mut dyn BufRead,
    source_of: &SourceOf<'_>,
) -> io::Result<(u64, u64)> {
    let (mut at, mut kept, mut frames) = (0, 0, 0);
    if format == ListFormat::Csv {
        at = format.read_record(text)?.len() as u64;
    }
    loop {
        let record = format.read_record(text)?;
        let end = at + record.len() as u64;
        (kept, frames) = match (format, format.frame_of(&record, source_of)) {
            // A gap is a file that was skipped, which gets another try.
            (ListFormat::JsonLines, Some(frame)) if frame == frames => (end, frame + 1),
            // Only a row of a later frame proves that a frame has all its rows.
            (ListFormat::Csv, Some(frame)) if frame > frames => (at, frame),
            (ListFormat::Csv, Some(frame)) if frame == frames => (kept, frames),
            _ => return Ok((kept, frames)),
        };
        at = end;
    }
}
