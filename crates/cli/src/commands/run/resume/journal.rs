//! The stamps of an output's results, in a file of the user's cache folder.
//!
//! The file is a row of entries, each a key and a stamp of eight bytes. The last entry of a key holds.
//! It is a cache, so a failure to read or write it is no error: more is then done again.

use std::{
    collections::HashMap,
    fs::{self, File},
    io::{self, Read, Write},
    path::{self, Path, PathBuf},
    time::Duration,
};

use pixgraph_io::WholeFile;

use super::digest;

const ENTRY_BYTES: usize = 16;
/// The key that a run without `--resume` leaves. Files that were there before it are not its work.
const FRESH_START: u64 = 0;
/// A journal that has not grown for so long is removed.
const LIFETIME: Duration = Duration::from_secs(90 * 24 * 3600);

#[derive(Default)]
pub struct Journal {
    file: Option<File>,
    /// What earlier runs have noted, if this one resumes them.
    earlier: HashMap<u64, u64>,
}

impl Journal {
    pub fn open(output: &Path, resume: bool) -> Self {
        let opened = place(output).and_then(|path| Self::load(&path).ok());
        let mut journal = opened.unwrap_or_default();
        if !resume {
            journal.earlier = HashMap::new();
            journal.add(FRESH_START, 0);
        }
        journal
    }

    fn load(path: &Path) -> io::Result<Self> {
        let open = || {
            File::options()
                .read(true)
                .append(true)
                .create(true)
                .open(path)
        };
        let (mut file, mut bytes) = (open()?, Vec::new());
        file.read_to_end(&mut bytes)?;
        let entry = |bytes: &[u8; ENTRY_BYTES]| {
            let both = u128::from_le_bytes(*bytes);
            (both as u64, (both >> 64) as u64)
        };
        let (entries, torn) = bytes.as_chunks();
        let earlier: HashMap<_, _> = entries.iter().map(entry).collect();
        // Each run adds its entries again, and a full disk can leave a part of one.
        if entries.len() > 2 * earlier.len() || !torn.is_empty() {
            let mut compact = WholeFile::create(path)?;
            (earlier.iter())
                .try_for_each(|(&key, &stamp)| compact.write_all(&encode(key, stamp)))?;
            drop(file);
            compact.commit()?;
            file = open()?;
        }
        let file = Some(file);
        Ok(Self { file, earlier })
    }

    /// Whether an earlier run left this stamp under this key. Gives nothing if the journal cannot tell.
    pub fn has(&self, key: u64, stamp: u64) -> Option<bool> {
        match self.earlier.get(&key) {
            Some(&noted) => Some(noted == stamp),
            None => self.earlier.contains_key(&FRESH_START).then_some(false),
        }
    }

    /// Any thread may add an entry, since each is one write at the end of the file.
    pub fn add(&self, key: u64, stamp: u64) {
        if let Some(mut file) = self.file.as_ref() {
            let _ = file.write_all(&encode(key, stamp));
        }
    }
}

fn encode(key: u64, stamp: u64) -> [u8; ENTRY_BYTES] {
    (u128::from(stamp) << 64 | u128::from(key)).to_le_bytes()
}

/// The journal of an output, in a folder that exists.
fn place(output: &Path) -> Option<PathBuf> {
    let (folder, name) = (
        pixgraph::internal::cache_folder()?.join("runs"),
        digest(path::absolute(output).ok()?),
    );
    fs::create_dir_all(&folder).ok()?;
    let path = folder.join(format!("{name:016x}"));
    // A loop over many videos makes many journals, so only some new ones look through them all.
    if name % 32 == 0 && !path.exists() {
        for entry in fs::read_dir(&folder).ok()?.flatten() {
            let age = entry
                .metadata()
                .ok()
                .and_then(|file| file.modified().ok()?.elapsed().ok());
            if age > Some(LIFETIME) {
                let _ = fs::remove_file(entry.path());
            }
        }
    }
    Some(path)
}
