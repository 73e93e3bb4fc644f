//! Built programs, kept between processes.
//!
//! An entry is a checksum, the key's length, the whole key and the binary. Drivers crash on a damaged
//! binary, so all of that is checked first. Any trouble here only means that the program is built again.

use std::{
    env, fs,
    hash::{DefaultHasher, Hasher},
    io::{self, Write},
    path::{Path, PathBuf},
    time::SystemTime,
};

use crate::Api;

/// The folder is trimmed to this size, oldest use first.
const MAX_BYTES: u64 = 256 << 20;
/// The start of every file name, so that trimming touches nothing else. The number is the format's.
const PREFIX: &str = "kernels1-";

/// `$PIXGRAPH_CACHE_DIR`, or a folder in the user's own cache. An empty variable turns the cache off.
pub fn default_dir() -> Option<PathBuf> {
    if let Some(dir) = env::var_os("PIXGRAPH_CACHE_DIR") {
        return (!dir.is_empty()).then(|| dir.into());
    }
    let absolute = |name| {
        env::var_os(name)
            .map(PathBuf::from)
            .filter(|dir| dir.is_absolute())
    };
    let in_home = if cfg!(target_os = "macos") {
        "Library/Caches"
    } else {
        ".cache"
    };
    let caches = (absolute("XDG_CACHE_HOME").or_else(|| absolute("LOCALAPPDATA")))
        .or_else(|| Some(absolute("HOME")?.join(in_home)));
    Some(caches?.join("pixgraph"))
}

/// A checksum or a name. Every process must get the same one, so it cannot come from the seeded hasher of our maps.
/// It may change with a Rust release, which only empties the cache.
pub(crate) fn digest(bytes: &[u8]) -> u64 {
    let mut hasher = DefaultHasher::new();
    hasher.write(bytes);
    hasher.finish()
}

pub(crate) struct DiskCache {
    dir: PathBuf,
    max_bytes: u64,
}

impl DiskCache {
    /// The cache in a private folder under `parent`, if there can be one.
    pub fn open(parent: &Path, api: Api) -> Option<Self> {
        let dir = parent.join(api.to_string());
        let made = make_private(&dir);
        made.inspect_err(|error| tracing::debug!(%error, ?dir, "kernels are not cached"))
            .ok()?;
        Some(Self {
            dir,
            max_bytes: MAX_BYTES,
        })
    }

    fn path(&self, key: &str) -> PathBuf {
        self.dir
            .join(format!("{PREFIX}{:016x}", digest(key.as_bytes())))
    }

    pub fn load(&self, key: &str) -> Option<Vec<u8>> {
        let path = self.path(key);
        fs::metadata(&path)
            .ok()
            .filter(|file| file.is_file() && file.len() <= self.max_bytes)?;
        let entry = fs::read(&path).ok()?;
        let (checksum, rest) = entry.split_first_chunk()?;
        let rest = (u64::from_le_bytes(*checksum) == digest(rest)).then_some(rest)?;
        let binary = rest
            .strip_prefix(&key.len().to_le_bytes())?
            .strip_prefix(key.as_bytes())?;
        let _ = set_last_use(&path, SystemTime::now());
        Some(binary.to_vec())
    }

    pub fn store(&self, key: &str, binary: &[u8]) {
        if let Err(error) = self.write(key, binary).and_then(|()| self.trim()) {
            tracing::debug!(%error, dir = ?self.dir, "a kernel was not cached");
        }
    }

    /// The entry appears whole or not at all, so processes may race.
    fn write(&self, key: &str, binary: &[u8]) -> io::Result<()> {
        let rest = [&key.len().to_le_bytes(), key.as_bytes(), binary].concat();
        let mut file = tempfile::NamedTempFile::with_prefix_in(PREFIX, &self.dir)?;
        file.write_all(&digest(&rest).to_le_bytes())?;
        file.write_all(&rest)?;
        file.persist(self.path(key))?;
        Ok(())
    }

    fn trim(&self) -> io::Result<()> {
        let ours = fs::read_dir(&self.dir)?.flatten().filter_map(|entry| {
            let file = entry.metadata().ok()?;
            entry.file_name().to_str()?.strip_prefix(PREFIX)?;
            Some((file.modified().ok()?, file.len(), entry.path()))
        });
        let mut files: Vec<_> = ours.collect();
        files.sort_unstable();
        let mut kept_bytes = 0;
        for (_, len, path) in files.into_iter().rev() {
            kept_bytes += len;
            if kept_bytes > self.max_bytes {
                // Another process may be trimming too.
                let _ = fs::remove_file(path);
            }
        }
        Ok(())
    }
}

/// Windows changes the times of a file only through a handle that may write.
fn set_last_use(path: &Path, time: SystemTime) -> io::Result<()> {
    fs::File::options()
        .write(true)
        .open(path)?
        .set_modified(time)
}

/// Entries are code that will run, so nobody else may be able to put one there.
#[cfg(unix)]
fn make_private(dir: &Path) -> io::Result<()> {
    use std::os::unix::fs::{DirBuilderExt, MetadataExt};

    fs::DirBuilder::new()
        .recursive(true)
        .mode(0o700)
        .create(dir)?;
    let found = fs::symlink_metadata(dir)?;
    let is_ours = found.uid() == rustix::process::geteuid().as_raw();
    match found.is_dir() && is_ours && found.mode() & 0o077 == 0 {
        true => Ok(()),
        false => Err(io::Error::other("the folder is not private to this user")),
    }
}

/// A folder in the user's profile inherits its owner's rights.
#[cfg(not(unix))]
fn make_private(dir: &Path) -> io::Result<()> {
    fs::create_dir_all(dir)
}

#[cfg(test)]
mod tests {
    use std::{thread, time::Duration};

    use super::*;

    fn cache() -> (tempfile::TempDir, DiskCache) {
        let home = tempfile::tempdir().unwrap();
        let cache = DiskCache::open(home.path(), Api::OpenCl).unwrap();
        (home, cache)
    }

    #[test]
    fn no_cut_or_changed_entry_is_loaded() {
        let (_home, cache) = cache();
        cache.store("key", b"binary");
        assert_eq!(cache.load("key").unwrap(), b"binary");
        let whole = fs::read(cache.path("key")).unwrap();
        for at in 0..whole.len() {
            let mut changed = whole.clone();
            changed[at] ^= 1;
            for damaged in [&whole[..at], &changed] {
                fs::write(cache.path("key"), damaged).unwrap();
                assert_eq!(cache.load("key"), None, "byte {at}");
            }
        }
    }

    #[test]
    fn an_entry_of_another_driver_is_not_loaded() {
        let (_home, cache) = cache();
        cache.store("driver 1", b"binary");
        fs::rename(cache.path("driver 1"), cache.path("driver 2")).unwrap();
        assert_eq!(cache.load("driver 2"), None);
    }

    #[test]
    fn racing_writers_leave_only_whole_entries() {
        let (_home, cache) = cache();
        thread::scope(|scope| {
            for byte in 0..4 {
                let cache = &cache;
                scope.spawn(move || {
                    for _ in 0..20 {
                        cache.store("key", &[byte; 10_000]);
                        let binary = cache.load("key").unwrap();
                        assert_eq!(binary, [binary[0]; 10_000]);
                    }
                });
            }
        });
    }

    #[test]
    fn the_longest_unused_entry_goes_first() {
        let (_home, mut cache) = cache();
        cache.max_bytes = 2500;
        for (key, age) in [("used", 20), ("unused", 10)] {
            cache.store(key, &[0; 1000]);
            let then = SystemTime::now() - Duration::from_secs(age);
            set_last_use(&cache.path(key), then).unwrap();
        }
        cache.load("used").unwrap();
        cache.store("new", &[0; 1000]);
        assert_eq!(
            ["used", "unused", "new"].map(|key| cache.load(key).is_some()),
            [true, false, true]
        );
    }

    #[test]
    fn a_home_that_cannot_be_written_means_no_cache() {
        let not_a_folder = tempfile::NamedTempFile::new().unwrap();
        assert!(DiskCache::open(not_a_folder.path(), Api::OpenCl).is_none());
    }

    #[cfg(unix)]
    #[test]
    fn a_folder_that_others_can_write_is_not_used() {
        use std::os::unix::fs::PermissionsExt;

        let (home, cache) = cache();
        assert_eq!(
            fs::metadata(&cache.dir).unwrap().permissions().mode() & 0o777,
            0o700
        );
        fs::set_permissions(&cache.dir, fs::Permissions::from_mode(0o777)).unwrap();
        assert!(DiskCache::open(home.path(), Api::OpenCl).is_none());
    }
}
