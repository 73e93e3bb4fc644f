//! Files that appear whole or not at all.

use std::fs::{self, File};
use std::io::{self, BufWriter, Seek, Write};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};

/// A file that is written under a hidden name, and takes its own only when it is committed.
///
/// Dropping it removes what was written. A device or a pipe is written in place.
#[derive(Debug)]
pub struct WholeFile {
    file: BufWriter<File>,
    draft: Draft,
}

impl WholeFile {
    /// Starts a file. One that is there already stays until the commit.
    pub fn create(path: &Path) -> io::Result<Self> {
        let (draft, file) = Draft::create(path)?;
        Ok(Self {
            file: BufWriter::with_capacity(1 << 16, file),
            draft,
        })
    }

    /// Gives the file its name.
    pub fn commit(mut self) -> io::Result<()> {
        self.file.flush()?;
        drop(self.file);
        self.draft.commit()
    }
}

impl Write for WholeFile {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.file.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.file.flush()
    }
}

impl Seek for WholeFile {
    fn seek(&mut self, to: io::SeekFrom) -> io::Result<u64> {
        self.file.seek(to)
    }
}

/// The hidden name of a file that is being written.
#[derive(Debug)]
pub(crate) struct Draft {
    path: PathBuf,
    /// The name to take, unless the file is written in place or has taken it already.
    target: Option<PathBuf>,
    /// Those of the file that it replaces.
    permissions: Option<fs::Permissions>,
}

impl Draft {
    pub fn create(target: &Path) -> io::Result<(Self, File)> {
        static COUNT: AtomicU64 = AtomicU64::new(0);
        let existing = fs::metadata(target).ok();
        if existing.as_ref().is_some_and(|found| !found.is_file()) {
            let draft = Self {
                path: target.into(),
                target: None,
                permissions: None,
            };
            return Ok((draft, File::create(target)?));
        }
        // Writing through a link must change the file that it leads to, and keep the link.
        let target = match existing {
            Some(_) => fs::canonicalize(target)?,
            None => target.into(),
        };
        loop {
            let count = COUNT.fetch_add(1, Ordering::Relaxed);
            let name = format!(".pixgraph-{}-{count}", std::process::id());
            // ffmpeg chooses a container by the extension.
            let extension = target.extension().unwrap_or_default();
            let path = target.with_file_name(name).with_extension(extension);
            let file = match File::create_new(&path) {
                Err(error) if error.kind() == io::ErrorKind::AlreadyExists => continue,
                opened => opened?,
            };
            // On Windows they are attributes such as "hidden", with which ffmpeg could not open the draft again.
            let permissions = existing
                .filter(|_| cfg!(unix))
                .map(|replaced| replaced.permissions());
            #[cfg(unix)]
            if let Some(permissions) = &permissions {
                use std::os::unix::fs::PermissionsExt;
                // The draft is as private as that file, but ffmpeg must be able to open it.
                let _ =
                    file.set_permissions(fs::Permissions::from_mode(permissions.mode() | 0o600));
            }
            let draft = Self {
                path,
                target: Some(target),
                permissions,
            };
            return Ok((draft, file));
        }
    }

    /// Where to write.
    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn commit(mut self) -> io::Result<()> {
        if let Some(permissions) = self.permissions.take() {
            // Some file systems have no permissions, and the content matters more.
            let _ = fs::set_permissions(&self.path, permissions);
        }
        if let Some(target) = &self.target {
            fs::rename(&self.path, target)?;
        }
        self.target = None;
        Ok(())
    }
}

impl Drop for Draft {
    fn drop(&mut self) {
        if self.target.is_some() {
            // The error that led here is the one to report.
            let _ = fs::remove_file(&self.path);
        }
    }
}

#[cfg(all(test, unix))]
mod tests {
    use std::os::unix::fs::PermissionsExt;

    use super::*;

    #[test]
    fn the_draft_of_a_read_only_file_is_writable_until_it_is_whole() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("a.mp4");
        let mode = |path: &Path| fs::metadata(path).unwrap().permissions().mode() & 0o777;
        fs::write(&path, "").unwrap();
        fs::set_permissions(&path, fs::Permissions::from_mode(0o440)).unwrap();
        let (draft, _) = Draft::create(&path).unwrap();
        assert_eq!(mode(draft.path()), 0o640);
        draft.commit().unwrap();
        assert_eq!(mode(&path), 0o440);
    }
}
