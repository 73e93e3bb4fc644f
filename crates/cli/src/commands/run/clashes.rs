//! Refuses a run that would write one file twice, or replace what it reads, before it writes anything.

use std::{
    fs,
    hash::{BuildHasher, RandomState},
    path::{Component, Path, PathBuf},
};

use super::{
    inputs::Inputs,
    targets::{Target, is_stdout},
};

/// Two uses of one file that cannot both be had.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct Clash(String);

/// One use of a file. It is small, and makes its path again when asked, since there may be millions.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Use {
    Graph,
    Input { source: u16, frame: u64 },
    Output { target: u16, frame: u64 },
    Trace,
}

struct Run<'a> {
    targets: &'a [Target],
    inputs: &'a Inputs,
    graph: &'a Path,
    trace: Option<&'a Path>,
}

pub fn check(
    targets: &[Target],
    inputs: &Inputs,
    graph: &Path,
    trace: Option<&Path>,
) -> Result<(), Clash> {
    let (run, hasher, mut resolver) = (
        Run {
            targets,
            inputs,
            graph,
            trace,
        },
        RandomState::new(),
        Resolver::default(),
    );
    let mut place = |of: Use| {
        run.path(of)
            .filter(|path| !is_stdout(path))
            .and_then(|path| resolver.resolve(&path))
    };
    let mut uses: Vec<_> = run
        .uses()
        .filter_map(|of| Some((hasher.hash_one(place(of)?), of)))
        .collect();
    uses.sort_unstable();
    for pair in uses.windows(2) {
        let [(a, first), (b, second)] = [pair[0], pair[1]];
        if a == b
            && matches!(second, Use::Output { .. } | Use::Trace)
            && place(first) == place(second)
        {
            return Err(Clash(run.describe(first, second)));
        }
    }
    Ok(())
}

impl Run<'_> {
    fn reads(&self) -> impl Iterator<Item = Use> {
        let inputs = (0..)
            .zip(self.inputs.sources())
            .flat_map(|(source, opened)| {
                let count = opened.files().map_or(1, |(_, names)| names.len() as u64);
                (0..count).map(move |frame| Use::Input { source, frame })
            });
        inputs.chain([Use::Graph])
    }

    fn uses(&self) -> impl Iterator<Item = Use> {
        let writes = (0..).zip(self.targets).flat_map(|(target, kind)| {
            let (counted, named) = match (kind, self.inputs.lead().files()) {
                (Target::Each(_), Some((_, names))) => (names.len() as u64, Vec::new()),
                (Target::Each(_), None) if self.inputs.lead().is_stream() => {
                    (1, self.numbers_in_names())
                }
                _ => (1, Vec::new()),
            };
            (0..counted)
                .chain(named)
                .map(move |frame| Use::Output { target, frame })
        });
        self.reads().chain(writes).chain([Use::Trace])
    }

    /// The length of a video is not known, but only a frame whose number is in a name can replace that file.
    fn numbers_in_names(&self) -> Vec<u64> {
        let mut numbers = Vec::new();
        for path in self.reads().filter_map(|of| self.path(of)) {
            let text = fs::canonicalize(&path)
                .unwrap_or(path)
                .to_string_lossy()
                .into_owned();
            numbers.extend(
                text.split(|c: char| !c.is_ascii_digit())
                    .filter_map(|digits| digits.parse::<u64>().ok()),
            );
        }
        numbers.sort_unstable();
        numbers.dedup();
        numbers.retain(|&number| number > 0);
        numbers
    }

    fn path(&self, of: Use) -> Option<PathBuf> {
        Some(match of {
            Use::Graph => self.graph.into(),
            Use::Trace => self.trace?.into(),
            Use::Input { source, frame } => {
                let source = self.inputs.sources().nth(source.into())?;
                source.files().map_or_else(
                    || source.path().into(),
                    |(base, names)| base.join(&names[frame as usize]),
                )
            }
            Use::Output { target, frame } => match &self.targets[usize::from(target)] {
                Target::Each(template) => template.fill(self.inputs.lead().name_of(frame)?, frame),
                Target::All(path) => path.clone(),
            },
        })
    }

    fn describe(&self, first: Use, second: Use) -> String {
        let [first_path, path] = [first, second].map(|of| self.path(of).unwrap_or_default());
        let name = |frame| {
            self.inputs
                .lead()
                .name_of(frame)
                .unwrap_or("".as_ref())
                .display()
        };
        match (first, second) {
            (Use::Output { frame: a, .. }, Use::Output { frame: b, .. }) if a != b => format!(
                "{} and {} would both write {}; tell them apart with {{name}}, {{dir}} or {{frame}}",
                name(a),
                name(b),
                path.display()
            ),
            (Use::Output { .. }, _) => format!("two outputs would both write {}", path.display()),
            _ => format!(
                "the output {} would replace the input {}",
                path.display(),
                first_path.display()
            ),
        }
    }
}

/// Gives each file one path, however it is reached and whether or not it exists yet.
#[derive(Default)]
struct Resolver {
    /// The last folder, as it was written and as it is.
    folder: Option<(PathBuf, PathBuf)>,
}

impl Resolver {
    /// Gives nothing for a device, which any number of outputs may share.
    fn resolve(&mut self, path: &Path) -> Option<PathBuf> {
        if fs::symlink_metadata(path).is_ok_and(|found| !found.is_file()) {
            return fs::canonicalize(path).ok().filter(|path| path.is_file());
        }
        let folder = path.parent()?;
        self.folder.take_if(|(written, _)| written != folder);
        let (_, real) = self
            .folder
            .get_or_insert_with(|| (folder.into(), real_folder(folder)));
        Some(real.join(path.file_name()?))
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
