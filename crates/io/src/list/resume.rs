//! How much of an earlier run's list file can be kept.

use std::io::{self, BufRead};

use super::ListFormat;

/// Gives the name of the input of a frame, if there is such a frame.
pub type SourceOf<'a> = dyn Fn(u64) -> Option<String> + 'a;

/// The start of a file, as far as it is known to be complete.
#[derive(Clone, Copy, Default)]
pub(super) struct Finished {
    pub bytes: u64,
    pub frames: u64,
    /// How many more pictures than frames there are.
    pub batched: u64,
}

impl Finished {
    /// A frame counts as finished only once a record of a later frame follows it. Until then, some of its rows or
    /// pictures may be missing.
    pub fn find(
        format: ListFormat,
        text: &mut dyn BufRead,
        source_of: &SourceOf<'_>,
    ) -> io::Result<Self> {
        let is_csv = format == ListFormat::Csv;
        // `batched` also counts those of the frame that is not finished.
        let (mut finished, mut batched, mut at) = (Self::default(), 0, 0);
        if is_csv {
            at = read_record(format, text)?.len() as u64;
        }
        for line in 0.. {
            let record = read_record(format, text)?;
            // JSON has a line for each picture. A gap is a skipped file, which gets another try.
            let Some(number) = number_of(&record).filter(|&number| is_csv || number == line) else {
                break;
            };
            let is_of = |frame| {
                let start = source_of(frame).map(|source| format.start(number, &source) + ",");
                start.is_some_and(|start| record.starts_with(start.as_bytes()))
            };
            match number - batched {
                frames if frames > finished.frames && is_of(frames) => {
                    finished = Self {
                        bytes: at,
                        frames,
                        batched,
                    }
                }
                frames if frames == finished.frames && is_of(frames) => {}
                // CSV does not show a picture with no items, so its batches cannot be counted.
                _ if !is_csv && is_of(finished.frames) => batched += 1,
                _ => break,
            }
            at += record.len() as u64;
        }
        Ok(finished)
    }
}

/// The number of the picture of a record, if the record is whole.
fn number_of(record: &[u8]) -> Option<u64> {
    let mut words = record
        .strip_suffix(b"\n")?
        .split(|byte| !byte.is_ascii_digit());
    let digits = words.find(|digits| !digits.is_empty())?;
    str::from_utf8(digits).ok()?.parse().ok()
}

/// Reads the next record, which in CSV may have line breaks between quotes.
fn read_record(format: ListFormat, text: &mut dyn BufRead) -> io::Result<Vec<u8>> {
    let mut record = Vec::new();
    while text.read_until(b'\n', &mut record)? > 0 {
        let quotes = record.iter().filter(|&&byte| byte == b'"').count();
        if format == ListFormat::JsonLines || quotes % 2 == 0 {
            break;
        }
    }
    Ok(record)
}
