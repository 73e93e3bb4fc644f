//! Which files each frame is made from, and when those last changed. No file is read for this.

use std::{
    fs::{self, Metadata},
    path::{self, Path},
    time::{SystemTime, UNIX_EPOCH},
};

use super::digest;
use crate::commands::run::inputs::Inputs;

pub struct Stamps {
    /// The inputs that are no folders or globs, and so serve every frame.
    shared: Stamp,
    /// For each frame, its files of the folders and globs. The time is the latest of any frame so far.
    files: Vec<Stamp>,
    /// When a file last came into or left the folder that numbers the frames.
    listing_changed: SystemTime,
    stateless: bool,
}

#[derive(Clone, Copy)]
struct Stamp {
    /// Of the names, sizes and modification times.
    digest: u64,
    changed: SystemTime,
}

impl Stamp {
    const NONE: Self = Self {
        digest: 0,
        changed: UNIX_EPOCH,
    };

    /// Adds a file. A pipe, a camera or a URL has only its name.
    fn add(&mut self, path: &Path, changed: fn(&Metadata) -> SystemTime) {
        let file = fs::metadata(path).ok().filter(Metadata::is_file);
        let content =
            (file.as_ref()).map(|file| (path::absolute(path).ok(), file.len(), modified(file)));
        self.digest = match content {
            Some(content) => digest((self.digest, content)),
            None => digest((self.digest, path)),
        };
        self.changed = self.changed.max(file.as_ref().map_or(UNIX_EPOCH, changed));
    }
}

impl Stamps {
    pub fn new(inputs: &Inputs, stateless: bool) -> Self {
        let mut shared = Stamp::NONE;
        for source in inputs.sources().filter(|source| source.files().is_none()) {
            shared.add(source.path(), modified);
        }
        let listings: Vec<_> = inputs
            .sources()
            .filter_map(|source| source.files())
            .collect();
        let mut stamp = Stamp::NONE;
        let stamp_of = |frame: usize| {
            // With state, a frame is made from all those before it too.
            if stateless {
                stamp.digest = 0;
            }
            for (base, names) in &listings {
                stamp.add(&base.join(&names[frame]), arrived);
            }
            stamp
        };
        let count = listings.first().map_or(0, |(_, names)| names.len());
        let folders =
            (listings.iter()).filter_map(|(base, _)| fs::metadata(Path::new(".").join(base)).ok());
        Self {
            shared,
            files: (0..count).map(stamp_of).collect(),
            listing_changed: folders
                .map(|folder| modified(&folder))
                .max()
                .unwrap_or(UNIX_EPOCH),
            stateless,
        }
    }

    /// How many frames come from files of their own.
    pub fn files(&self) -> u64 {
        self.files.len() as u64
    }

    fn of_files(&self, frame: u64) -> Stamp {
        *self.files.get(frame as usize).unwrap_or(&Stamp::NONE)
    }

    pub fn of(&self, frame: u64) -> u64 {
        digest((self.shared.digest, self.of_files(frame).digest))
    }

    pub fn of_all(&self) -> u64 {
        (self.files.iter()).fold(self.shared.digest, |all, file| digest((all, file.digest)))
    }

    /// When the inputs of this frame, or of one before it, last changed.
    pub fn files_changed(&self, frame: u64) -> SystemTime {
        self.shared.changed.max(self.of_files(frame).changed)
    }

    /// With no journal, a result of this frame is kept only if it is no older than this.
    ///
    /// A result that is named after its own input file, and depends on no other, is not compared with that file.
    /// Copying a folder gives all its files new times, and every result would then be made again.
    pub fn changed(&self, frame: u64, is_numbered: bool) -> SystemTime {
        match is_numbered || !self.stateless {
            true => self.files_changed(frame).max(self.listing_changed),
            false => self.shared.changed,
        }
    }
}

fn modified(file: &Metadata) -> SystemTime {
    file.modified().unwrap_or(UNIX_EPOCH)
}

/// When a file got its content or its name. A move or a copy can keep an old modification time.
#[cfg(unix)]
fn arrived(file: &Metadata) -> SystemTime {
    use std::os::unix::fs::MetadataExt;
    UNIX_EPOCH + std::time::Duration::new(file.ctime().max(0) as u64, file.ctime_nsec() as u32)
}

#[cfg(not(unix))]
fn arrived(file: &Metadata) -> SystemTime {
    modified(file).max(file.created().unwrap_or(UNIX_EPOCH))
}
