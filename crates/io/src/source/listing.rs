//! The pictures or the lists in a folder, or those that match a pattern.

use std::fs::{self, DirEntry, File};
use std::io;
use std::path::{Component, Path, PathBuf};

use glob::Pattern;

use super::{SourceOptions, natural_order, other_pictures};
use crate::decode::head;
use crate::names::is_motion_jpeg;
use crate::{Format, ListFormat, Problem};

pub(super) struct Listing {
    pub base: PathBuf,
    /// From `base` on, in natural order.
    pub names: Vec<Box<Path>>,
    is_wanted: fn(&DirEntry) -> bool,
}

/// One part of a pattern, between slashes.
enum Part {
    /// `**`: any number of folders.
    Folders,
    Name(Pattern),
}

impl Listing {
    pub fn folder(path: &Path, options: &SourceOptions) -> Result<Self, Problem> {
        Self::matching(path.into(), &[Part::parse("*")?], options)
    }

    pub fn glob(pattern: &Path, options: &SourceOptions) -> Result<Self, Problem> {
        let (mut base, mut parts) = (PathBuf::new(), Vec::new());
        for part in pattern.components() {
            let text = part.as_os_str().to_string_lossy();
            // Neither the `\\?\C:` of a Windows path nor a folder that is really called `[2024]` is a pattern.
            let is_fixed = || {
                matches!(part, Component::Prefix(_))
                    || !has_wildcards(&text)
                    || base.join(part).is_dir()
            };
            if parts.is_empty() && is_fixed() {
                base.push(part);
            } else {
                parts.push(Part::parse(&text)?);
            }
        }
        if let Some(Part::Folders) = parts.last() {
            parts.push(Part::parse("*")?);
        }
        Self::matching(base, &parts, options)
    }

    fn matching(base: PathBuf, parts: &[Part], options: &SourceOptions) -> Result<Self, Problem> {
        let mut listing = Self {
            base,
            names: Vec::new(),
            is_wanted: if options.columns.is_some() {
                is_list
            } else {
                is_picture
            },
        };
        listing.walk(Path::new(""), parts)?;
        listing
            .names
            .sort_unstable_by(|a, b| natural_order::compare(a, b));
        listing.names.dedup();
        listing.names.shrink_to_fit();
        match listing.names.is_empty() {
            true if options.columns.is_some() => Err(Problem::NoLists),
            true => Err(Problem::NoPictures),
            false => Ok(listing),
        }
    }

    fn walk(&mut self, folder: &Path, parts: &[Part]) -> io::Result<()> {
        let Some((part, rest)) = parts.split_first() else {
            return Ok(());
        };
        if let Part::Folders = part {
            self.walk(folder, rest)?;
        }
        let entries = fs::read_dir(Path::new(".").join(&self.base).join(folder));
        let in_folder = |error: io::Error| match folder.as_os_str().is_empty() {
            true => error,
            false => io::Error::new(error.kind(), format!("{}: {error}", folder.display())),
        };
        for entry in entries.map_err(in_folder)? {
            let entry = entry?;
            let (name, path) = (entry.file_name(), folder.join(entry.file_name()));
            match part {
                _ if !part.admits(&name.to_string_lossy()) => {}
                // Links are not followed here, since one may lead back up.
                Part::Folders if entry.file_type()?.is_dir() => self.walk(&path, parts)?,
                Part::Name(_) if rest.is_empty() && (self.is_wanted)(&entry) => {
                    self.names.push(path.into())
                }
                Part::Name(_) if !rest.is_empty() && entry.path().is_dir() => {
                    self.walk(&path, rest)?
                }
                _ => {}
            }
        }
        Ok(())
    }
}

impl Part {
    fn parse(text: &str) -> Result<Self, Problem> {
        match text {
            "**" => Ok(Self::Folders),
            _ => Pattern::new(text)
                .map(Self::Name)
                .map_err(|error| Problem::Pattern(error.msg)),
        }
    }

    /// Whether a name matches. A hidden one does only if the pattern spells out its dot.
    fn admits(&self, name: &str) -> bool {
        match self {
            Self::Folders => !name.starts_with('.'),
            Self::Name(pattern) => {
                (!name.starts_with('.') || pattern.as_str().starts_with('.'))
                    && pattern.matches(name)
            }
        }
    }
}

pub(super) fn has_wildcards(text: &str) -> bool {
    text.contains(['*', '?', '['])
}

fn is_list(entry: &DirEntry) -> bool {
    ListFormat::of_name(&entry.path()).is_some() && entry.path().is_file()
}

/// Whether a file is a picture by its name or else by its content.
///
/// One that only claims to be is broken, and is reported when it is read. Trusting names also spares
/// opening a million files before the first is run.
fn is_picture(entry: &DirEntry) -> bool {
    let path = entry.path();
    if is_motion_jpeg(&path) {
        return false;
    }
    let claims = Format::of_name(&path).is_some() || other_pictures::has_name(&path);
    let kind = match entry.file_type() {
        Ok(kind) if kind.is_symlink() => fs::metadata(&path).map(|found| found.file_type()),
        kind => kind,
    };
    let looks_like_one = || {
        let head = File::open(&path).and_then(|mut file| head(&mut file));
        head.is_ok_and(|head| {
            Format::of_content(&head).is_some() || other_pictures::has_signature(&head)
        })
    };
    kind.map_or(claims, |kind| {
        kind.is_file() && (claims || looks_like_one())
    })
}
