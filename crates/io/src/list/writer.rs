//! Writing one list, or those of a stream.

use std::fs::File;
use std::io::{self, BufReader, Seek, Write};
use std::path::{Path, PathBuf};

use pixgraph_ir::List;

use super::resume::{Finished, SourceOf};
use super::{Label, ListFormat};
use crate::error::with_path;
use crate::{Error, Problem, WholeFile};

/// Writes one list to a file, whole or not at all, in the format that its name says.
pub fn write_list(path: &Path, label: Label<'_>, list: &List) -> Result<(), Error> {
    with_path(path, || {
        let format = ListFormat::of_name(path).ok_or(Problem::ListExtension)?;
        let mut file = WholeFile::create(path)?;
        file.write_all(format.text(label, list, true).as_bytes())?;
        Ok(file.commit()?)
    })
}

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
        let finished = with_path(path, || {
            if !file.metadata()?.is_file() {
                return Ok(Finished::default());
            }
            let finished = Finished::find(writer.format, &mut BufReader::new(file), source_of)?;
            file.set_len(finished.bytes)?;
            file.seek(io::SeekFrom::Start(finished.bytes))?;
            Ok(finished)
        })?;
        (writer.len, writer.batched) = (finished.bytes, finished.batched);
        Ok((writer, finished.frames))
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
        if !list.batch_axis().is_of_items() {
            self.batched += list.batch().saturating_sub(1) as u64;
        }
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
