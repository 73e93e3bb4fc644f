//! Telling what an earlier run has finished.
//!
//! That a file exists does not say what it was made from. So each run notes in a journal a stamp of the
//! pipeline and the inputs behind each result, and `--resume` keeps the results whose stamps are still
//! the same. Where the journal knows nothing, as on another machine, the times of the files decide.

mod journal;
mod stamps;

use std::{
    fs,
    hash::{DefaultHasher, Hash, Hasher},
    path::Path,
    sync::Arc,
    time::{SystemTime, UNIX_EPOCH},
};

use pixgraph_io::ListFormat;

use self::journal::Journal;
pub use self::stamps::Stamps;

/// It need not outlast a Rust release: a change only empties the journals.
fn digest(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

/// What is finished of one output.
pub struct Record {
    journal: Journal,
    stamps: Arc<Stamps>,
    /// A digest of the pipeline, the output's name and the flags that shape its bytes.
    recipe: u64,
}

impl Record {
    /// `path` is the output as the user wrote it, if it is to have a journal.
    pub fn open(path: Option<&Path>, recipe: impl Hash, stamps: Arc<Stamps>, resume: bool) -> Self {
        Self {
            journal: path.map_or_else(Journal::default, |path| Journal::open(path, resume)),
            stamps,
            recipe: digest(recipe),
        }
    }

    /// Whether this is the finished file of a frame. `is_numbered` says that its name has the frame's number.
    pub fn has_file(&self, path: &Path, frame: u64, is_numbered: bool) -> bool {
        let Some(written) = written(path) else {
            return false;
        };
        let (key, stamp) = self.file_entry(path, frame);
        self.journal.has(key, stamp).unwrap_or_else(|| {
            let is_numbered = is_numbered || ListFormat::of_name(path).is_some();
            is_up_to_date(written, self.stamps.changed(frame, is_numbered))
        })
    }

    pub fn add_file(&self, path: &Path, frame: u64) {
        let (key, stamp) = self.file_entry(path, frame);
        self.journal.add(key, stamp);
    }

    fn file_entry(&self, path: &Path, frame: u64) -> (u64, u64) {
        // A list states its frame's number. A picture stays right when that moves, unless its name does.
        let number = ListFormat::of_name(path).map(|_| frame);
        let file = length_and_time(path);
        let path = std::path::absolute(path).unwrap_or_else(|_| path.into());
        (
            digest(path),
            digest((self.recipe, self.stamps.of(frame), number, file)),
        )
    }

    /// How many frames at the start of a list are still right, if the file has them.
    pub fn frames_in_list(&self, path: &Path) -> u64 {
        let written = written(path);
        let is_right = |frame| {
            let (key, stamp) = self.list_entry(frame);
            let is_newer = || {
                written
                    .is_some_and(|written| is_up_to_date(written, self.stamps.files_changed(frame)))
            };
            self.journal.has(key, stamp).unwrap_or_else(is_newer)
        };
        match self.stamps.files() {
            0 if is_right(0) => u64::MAX,
            files => (0..files).find(|&frame| !is_right(frame)).unwrap_or(files),
        }
    }

    /// Notes a frame of a list. The frames of a video share one stamp, which goes with the first that is written.
    pub fn add_to_list(&self, frame: u64, is_first: bool) {
        if is_first || self.stamps.files() > 0 {
            let (key, stamp) = self.list_entry(frame);
            self.journal.add(key, stamp);
        }
    }

    fn list_entry(&self, frame: u64) -> (u64, u64) {
        let key = if self.stamps.files() > 0 { frame } else { 0 };
        (digest(key), digest((self.recipe, self.stamps.of(frame))))
    }

    /// Whether this video or stack has every frame. Only the journal can tell.
    pub fn has_sequence(&self, path: &Path) -> bool {
        let entry = self.sequence_entry(path);
        entry.and_then(|(key, stamp)| self.journal.has(key, stamp)) == Some(true)
    }

    pub fn add_sequence(&self, path: &Path) {
        if let Some((key, stamp)) = self.sequence_entry(path) {
            self.journal.add(key, stamp);
        }
    }

    fn sequence_entry(&self, path: &Path) -> Option<(u64, u64)> {
        let stamp = (self.recipe, self.stamps.of_all(), length_and_time(path)?);
        Some((digest(()), digest(stamp)))
    }
}

/// What changes if a result is replaced or cut after its run.
fn length_and_time(path: &Path) -> Option<(u64, SystemTime)> {
    let file = fs::metadata(path).ok()?;
    Some((file.len(), file.modified().ok()?))
}

/// When a file was written. No result is empty, though a power cut can leave one so.
fn written(path: &Path) -> Option<SystemTime> {
    let file = fs::metadata(path).ok();
    file.filter(|file| file.is_file() && file.len() > 0)?
        .modified()
        .ok()
}

/// Equal times are too close to call on a disk that counts whole seconds.
fn is_up_to_date(written: SystemTime, changed: SystemTime) -> bool {
    let has_fraction =
        (written.duration_since(UNIX_EPOCH)).is_ok_and(|time| time.subsec_nanos() > 0);
    written > changed || written == changed && has_fraction
}
