//! Whether two paths lead to one file, which need not exist yet.

use std::{
    ffi::OsStr,
    fs, io,
    path::{Component, Path, PathBuf},
};

use file_id::FileId;
use unicode_normalization::UnicodeNormalization;

/// Where a path leads.
pub struct Place {
    /// With no links and no `..` in it.
    path: PathBuf,
    /// What the system calls the file, if it exists. Hard links share it.
    pub identity: Option<FileId>,
}

impl Place {
    /// A text that is the same for all paths that any disk could take for one.
    pub fn loose_name(&self) -> String {
        let names: Vec<_> = self.path.iter().map(loosen).collect();
        names.join("/")
    }

    pub fn is(&self, other: &Self) -> bool {
        self.identity.is_some() && self.identity == other.identity
            || is_one_path(&self.path, &other.path, disk_confuses)
    }
}

/// Drops letter case, the way accents are composed, and the dots and spaces that Windows trims.
fn loosen(name: &OsStr) -> String {
    let name = name.to_string_lossy();
    let letters = name.trim_end_matches(['.', ' ']).nfd();
    // Neither case alone joins all the forms of a letter, such as those of sigma and of sharp s.
    let upper = letters
        .flat_map(char::to_lowercase)
        .flat_map(char::to_uppercase);
    upper.nfd().collect()
}

/// Compares name by name, since each folder may have its own rule. `confuses` asks a folder for that.
fn is_one_path(a: &Path, b: &Path, confuses: impl Fn(&Path, [&OsStr; 2]) -> bool) -> bool {
    let mut folder = PathBuf::new();
    a.iter().count() == b.iter().count()
        && a.iter().zip(b).all(|(a, b)| {
            let is_same = a == b || loosen(a) == loosen(b) && confuses(&folder, [a, b]);
            folder.push(a);
            is_same
        })
}

/// Whether the disk takes two names in this folder for one. Only trying tells: some disks ignore
/// letter case, some the composition of accents, and some give one file a new identity under each name.
fn disk_confuses(folder: &Path, [a, b]: [&OsStr; 2]) -> bool {
    let exists = [a, b].map(|name| fs::symlink_metadata(folder.join(name)).is_ok());
    // A new folder has the rule of the one that it is made in.
    let nearest = folder.ancestors().find(|folder| folder.is_dir());
    let trial = |nearest| {
        let scratch = tempfile::Builder::new()
            .prefix(".pixgraph-")
            .tempdir_in(nearest)?;
        fs::File::create(scratch.path().join(a))?;
        io::Result::Ok(scratch.path().join(b).exists())
    };
    // Where nothing can be written, nothing can be replaced.
    exists[0] == exists[1] && nearest.is_some_and(|nearest| trial(nearest).unwrap_or(false))
}

/// Finds places, and remembers the last folder, which most paths of a run share.
#[derive(Default)]
pub struct Resolver {
    /// As it was written, and as it is.
    folder: Option<(PathBuf, PathBuf)>,
}

impl Resolver {
    /// Gives nothing for a device or a pipe, which any number of outputs may share.
    pub fn resolve(&mut self, path: &Path) -> Option<Place> {
        /// As many as Linux follows.
        const MAX_LINKS: usize = 40;
        let identity = match fs::metadata(path) {
            Ok(found) if !found.is_file() => return None,
            Ok(_) => file_id::get_file_id(path).ok(),
            Err(_) => None,
        };
        // A link may lead to a file that is yet to be written.
        let mut path = path.to_owned();
        for _ in 0..MAX_LINKS {
            let Ok(target) = fs::read_link(&path) else {
                break;
            };
            path = path.parent()?.join(target);
        }
        let folder = path.parent()?;
        self.folder.take_if(|(written, _)| written != folder);
        let (_, real) = (self.folder).get_or_insert_with(|| (folder.into(), real_folder(folder)));
        let path = real.join(path.file_name()?);
        Some(Place { path, identity })
    }
}

fn real_folder(folder: &Path) -> PathBuf {
    let start = fs::canonicalize(".").unwrap_or_default();
    folder.components().fold(start, |mut real, part| {
        match part {
            Component::ParentDir => _ = real.pop(),
            part => real.push(part),
        }
        fs::canonicalize(&real).unwrap_or(real)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_are_one_only_in_the_folders_that_confuse_them() {
        // As if a camera's card, which ignores case and composition, were mounted at /card.
        let card = |folder: &Path, _: [&OsStr; 2]| folder.starts_with("/card");
        for (a, b, is_one) in [
            ("/card/IMG_1.JPG", "/card/IMG_1.jpg", true),
            ("/card/DCIM/a.png", "/card/dcim/A.png", true),
            ("/card/caf\u{e9}.png", "/card/CAFE\u{301}.png", true),
            ("/card/\u{3c3}\u{df}.png", "/card/\u{3c2}\u{1e9e}.png", true),
            ("/card/cafe.png", "/card/caf\u{e9}.png", false),
            ("/card/a.png", "/card/a.png/b", false),
            ("/card/a.png", "/CARD/a.png", false),
            ("/home/IMG_1.JPG", "/home/IMG_1.jpg", false),
        ] {
            assert_eq!(is_one_path(a.as_ref(), b.as_ref(), card), is_one, "{a} {b}");
        }
    }
}
