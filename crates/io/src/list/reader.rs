//! Reading the items of a list from CSV or JSON lines.

use std::collections::BTreeMap;
use std::fs::File;
use std::path::Path;

use csv::{ByteRecord, ReaderBuilder, Trim};
use pixgraph_ir::{Column, ColumnType, Element, Shape, collective::Rows};
use serde_json::Value;

use super::ListFormat;
use crate::decode::head;
use crate::{Image, Kind, Problem, Reader};

/// A header is looked for among so many rows, since a title may stand above it.
const MOST_TITLE_ROWS: usize = 20;

/// The columns that an input declares, from a file that may have others too.
#[derive(Debug)]
pub struct ListFile {
    columns: &'static [Column],
    /// The numbers of each frame's items. Items that name no frame are under `None`.
    frames: BTreeMap<Option<u64>, Vec<f64>>,
    /// Whether the file says which frame its items belong to, as those do that pixgraph writes.
    pub(crate) has_frames: bool,
}

impl ListFile {
    /// Reads a file in the format that its name says.
    pub fn read(path: &Path, columns: &'static [Column], reader: &Reader) -> Result<Self, Problem> {
        let format = ListFormat::of_name(path).ok_or(Problem::ListExtension)?;
        let mut file = File::open(path)?;
        let (len, head) = (file.metadata()?.len(), head(&mut file)?);
        let bytes = reader.all_bytes(file, len, head)?;
        Self::decode(&bytes, format, columns)
    }

    /// Reads a file that is in memory.
    pub fn decode(
        bytes: &[u8],
        format: ListFormat,
        columns: &'static [Column],
    ) -> Result<Self, Problem> {
        if bytes.iter().take(8).any(|&byte| byte == 0) {
            return Err(at_line(
                1,
                "this is not UTF-8 text, but perhaps UTF-16 or a workbook; save it as UTF-8",
            ));
        }
        let bytes = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes);
        let mut list = Self {
            columns,
            frames: BTreeMap::new(),
            has_frames: false,
        };
        match format {
            ListFormat::Csv => list.add_rows(bytes),
            ListFormat::JsonLines => {
                (1..)
                    .zip(bytes.split(|&byte| byte == b'\n'))
                    .try_for_each(|(line, text)| {
                        list.add_record(text)
                            .map_err(|detail| at_line(line, detail))
                    })
            }
        }?;
        Ok(list)
    }

    /// Its one list, or a batch with a list for each frame up to the last, if it has items of several.
    pub fn whole(&self, reader: &Reader) -> Result<Image, Problem> {
        if self.frames.len() <= 1 {
            return self.frame(self.frames.keys().next().copied().flatten());
        }
        let (count, longest) = (
            self.frame_count() as usize,
            self.frames.values().map(Vec::len).max(),
        );
        reader.limits.check(
            Element::U64,
            Shape::new(
                self.columns.len(),
                32.max(longest.unwrap_or(0) / self.columns.len()),
                1,
            )
            .with_batch(count),
        )?;
        let pictures = Vec::from_iter((0..count as u64).map(|frame| self.numbers(Some(frame))));
        Ok(Image::new(
            Kind::List(self.columns),
            Rows::pack(self.columns.len(), &pictures)?,
        ))
    }

    /// The list of one frame, which is empty if the file does not name it.
    pub(crate) fn frame(&self, frame: Option<u64>) -> Result<Image, Problem> {
        Ok(Image::new(
            Kind::List(self.columns),
            Rows::pack_one(self.columns.len(), self.numbers(frame))?,
        ))
    }

    /// One more than the last frame that it names.
    pub(crate) fn frame_count(&self) -> u64 {
        self.frames
            .keys()
            .next_back()
            .copied()
            .flatten()
            .map_or(0, |last| last + 1)
    }

    pub(crate) fn has_several_frames(&self) -> bool {
        self.frames.len() > 1
    }

    fn numbers(&self, frame: Option<u64>) -> &[f64] {
        self.frames.get(&frame).map_or(&[], Vec::as_slice)
    }

    fn add_rows(&mut self, bytes: &[u8]) -> Result<(), Problem> {
        let records = |delimiter| {
            let mut builder = ReaderBuilder::new();
            builder
                .delimiter(delimiter)
                .has_headers(false)
                .flexible(true)
                .trim(Trim::All);
            let all = builder.from_reader(bytes).into_byte_records();
            // With rows of any length and no UTF-8 to check, reading from memory cannot fail.
            all.map_while(Result::ok)
                .filter(|record| record.iter().any(|field| !field.is_empty()))
        };
        let line_of = |record: &ByteRecord| record.position().map_or(1, csv::Position::line);
        let rows = b",;\t".iter().flat_map(|&delimiter| {
            records(delimiter)
                .take(MOST_TITLE_ROWS)
                .enumerate()
                .map(move |row| (delimiter, row))
        });
        let found = |header: &ByteRecord| {
            self.columns
                .iter()
                .filter(|column| !places(header, column.name()).is_empty())
                .count()
        };
        // The first of the rows that name the most columns.
        let (delimiter, (titles, header)) = rows
            .min_by_key(|(_, (_, row))| usize::MAX - found(row))
            .ok_or(Problem::Empty)?;
        let place = |column: &Column| match places(&header, column.name())[..] {
            [place] => Ok(place),
            [] => Err(format!(
                "the header has no column `{}`; it must name {}",
                column.name(),
                self.names()
            )),
            _ => Err(format!(
                "the header has the column `{}` twice; remove or rename one",
                column.name()
            )),
        };
        let picks = self
            .columns
            .iter()
            .map(place)
            .collect::<Result<Vec<_>, _>>()
            .map_err(|detail| at_line(line_of(&header), detail))?;
        let frame = header
            .iter()
            .position(|name| name.eq_ignore_ascii_case(b"frame"))
            .filter(|place| !picks.contains(place));
        self.has_frames = frame.is_some();
        for record in records(delimiter).skip(titles + 1) {
            let mut add = || {
                if record
                    .iter()
                    .skip(header.len())
                    .any(|field| !field.is_empty())
                {
                    return Err(format!(
                        "it has {} fields, but the header has {}; if numbers have decimal commas, write points",
                        record.len(),
                        header.len()
                    ));
                }
                let field = |place: usize, column: &Column| {
                    number(
                        &String::from_utf8_lossy(record.get(place).unwrap_or_default()),
                        column,
                    )
                };
                let frame = frame
                    .map(|place| frame_number(field(place, &FRAME)?))
                    .transpose()?;
                let numbers = self.frames.entry(frame).or_default();
                picks
                    .iter()
                    .zip(self.columns)
                    .try_for_each(|(&place, column)| {
                        field(place, column).map(|number| numbers.push(number))
                    })
            };
            add().map_err(|detail| at_line(line_of(&record), detail))?;
        }
        Ok(())
    }

    /// A line is one item, or a frame with its `items`.
    fn add_record(&mut self, line: &[u8]) -> Result<(), String> {
        if line.trim_ascii().is_empty() {
            return Ok(());
        }
        let record: Value = serde_json::from_slice(line).map_err(|error| {
            let text = error.to_string();
            let cause = text.split(" at line").next().unwrap_or_default();
            format!(
                "it is not JSON at character {}: {cause}; each line must be one whole object",
                error.column()
            )
        })?;
        let items = member(&record, "items").and_then(Value::as_array);
        let is_own = items.is_none()
            && self
                .columns
                .iter()
                .any(|column| column.name().eq_ignore_ascii_case("frame"));
        let frame = member(&record, "frame").filter(|_| !is_own);
        let frame = frame
            .map(|frame| frame_number(json_number(frame, &FRAME)?))
            .transpose()?;
        if !self.frames.is_empty() && self.has_frames != frame.is_some() {
            return Err("some lines have a `frame`, and some do not".to_owned());
        }
        self.has_frames = frame.is_some();
        let (names, numbers) = (self.names(), self.frames.entry(frame).or_default());
        for item in items.map_or(std::slice::from_ref(&record), Vec::as_slice) {
            for (position, column) in self.columns.iter().enumerate() {
                let field = match item {
                    Value::Array(fields) if fields.len() == self.columns.len() => &fields[position],
                    Value::Object(_) => member(item, column.name())
                        .ok_or_else(|| format!("an item has no `{}`", column.name()))?,
                    _ => {
                        return Err(format!(
                            "an item must be an object with {names}, on a line of its own"
                        ));
                    }
                };
                numbers.push(json_number(field, column)?);
            }
        }
        Ok(())
    }

    fn names(&self) -> String {
        Vec::from_iter(self.columns.iter().map(Column::name)).join(", ")
    }
}

const FRAME: Column = Column::new("frame", ColumnType::Int);

fn at_line(line: u64, detail: impl Into<String>) -> Problem {
    let detail = detail.into();
    Problem::ListLine { line, detail }
}

/// Where a header has a column: as pixgraph's own files spell it, else as it is declared, else in any letter case.
fn places(header: &ByteRecord, name: &str) -> Vec<usize> {
    let own = super::format::csv_name(name);
    type Test<'a> = &'a dyn Fn(&[u8]) -> bool;
    let tests: [Test<'_>; 3] = [
        &|field| field == own.as_bytes(),
        &|field| field == name.as_bytes(),
        &|field| field.eq_ignore_ascii_case(name.as_bytes()),
    ];
    let mut found = tests
        .iter()
        .map(|is_it| Vec::from_iter((0..header.len()).filter(|&place| is_it(&header[place]))));
    found.find(|places| !places.is_empty()).unwrap_or_default()
}

fn member<'a>(object: &'a Value, name: &str) -> Option<&'a Value> {
    let in_any_case = || {
        object
            .as_object()?
            .iter()
            .find_map(|(key, value)| key.trim().eq_ignore_ascii_case(name).then_some(value))
    };
    object.get(name).or_else(in_any_case)
}

fn json_number(value: &Value, column: &Column) -> Result<f64, String> {
    match value {
        Value::Null => number("NaN", column),
        Value::String(text) => number(text.trim(), column),
        other => number(&other.to_string(), column),
    }
}

fn number(text: &str, column: &Column) -> Result<f64, String> {
    let wanted = match text.parse::<f64>() {
        Ok(number) if column.ty() != ColumnType::Int || column.ty().hold(number) == number => {
            return Ok(number);
        }
        Ok(_) => "a whole number",
        Err(_) if text.is_empty() => "a number; write NaN for one that is missing",
        Err(_) if text.contains(',') => "a number with a decimal point, and no commas",
        Err(_) => "a plain number",
    };
    Err(format!(
        "`{}` is {:?}, but must be {wanted}",
        column.name(),
        String::from_iter(text.chars().take(40))
    ))
}

fn frame_number(number: f64) -> Result<u64, String> {
    (number >= 0.0)
        .then_some(number as u64)
        .ok_or_else(|| format!("`frame` is {number}, but frames count from 0"))
}
