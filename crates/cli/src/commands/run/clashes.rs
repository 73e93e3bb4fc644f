//! Refuses a run that would write one file twice, or replace what it reads, before it writes anything.

use std::{
    collections::BTreeSet,
    fs,
    hash::{BuildHasher, RandomState},
    path::{Path, PathBuf},
};

use pixgraph_io::is_standard_stream;

use super::{inputs::Inputs, same_file::Resolver, targets::Target};
use crate::failure::Clash;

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
        // A shell may have redirected stdin or stdout to a file.
        resolver.resolve(&match (run.path(of)?, of) {
            (path, Use::Input { .. }) if is_standard_stream(&path) => "/dev/stdin".into(),
            (path, _) if is_standard_stream(&path) => "/dev/stdout".into(),
            (path, _) => path,
        })
    };
    // Sorting brings together the uses that may be of one file, and only those are compared.
    let mut uses = Vec::new();
    for of in run.uses() {
        if let Some(place) = place(of) {
            uses.push((hasher.hash_one(place.loose_name()), of));
            uses.extend(
                place
                    .identity
                    .map(|identity| (hasher.hash_one(identity), of)),
            );
        }
    }
    uses.sort_unstable();
    for suspects in uses.chunk_by(|a, b| a.0 == b.0) {
        // Writes sort after reads.
        let mut pairs = (suspects.iter().enumerate())
            .filter(|(_, (_, of))| matches!(of, Use::Output { .. } | Use::Trace))
            .flat_map(|(n, &(_, write))| {
                suspects[..n].iter().map(move |&(_, other)| (other, write))
            });
        let is_clash = |&(first, second): &(Use, Use)| {
            place(first)
                .zip(place(second))
                .is_some_and(|(first, second)| first.is(&second))
        };
        if let Some((first, second)) = pairs.find(is_clash) {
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
        let is_video = self.inputs.lead().is_stream() && !self.inputs.lead().is_lone_frame();
        let writes = (0..).zip(self.targets).flat_map(move |(target, kind)| {
            let (counted, named) = match (kind, self.inputs.lead().files()) {
                (Target::Each(_), Some((_, names))) => (names.len() as u64, Vec::new()),
                (Target::Each(_), None) if is_video => (1, self.numbers_in_names()),
                _ => (1, Vec::new()),
            };
            (0..counted)
                .chain(named)
                .map(move |frame| Use::Output { target, frame })
        });
        self.reads().chain(writes).chain([Use::Trace])
    }

    /// The frames of a video to test for clashes, besides the first.
    ///
    /// The length of a video is not known, so not every frame can be tested. A frame can replace another file only
    /// if its number appears in that file's path. The powers of ten are tested too, since a padded number and a
    /// plain one become equal there.
    fn numbers_in_names(&self) -> Vec<u64> {
        let mut numbers: BTreeSet<_> = (0..10).map(|power| 10u64.pow(power)).collect();
        let targets = (0..)
            .zip(self.targets)
            .map(|(target, _)| Use::Output { target, frame: 0 });
        let others = self.reads().chain(targets).chain([Use::Trace]);
        for path in others.filter_map(|of| self.path(of)) {
            let path = fs::canonicalize(&path).unwrap_or(path);
            for digits in path.to_string_lossy().split(|c: char| !c.is_ascii_digit()) {
                // A template may have digits of its own on either side of the number.
                let parts = (0..digits.len()).flat_map(|start| {
                    (start..digits.len().min(start + 10)).map(move |last| &digits[start..=last])
                });
                numbers.extend(parts.filter_map(|part| part.parse::<u64>().ok()));
            }
        }
        numbers.remove(&0);
        numbers.into_iter().collect()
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
            (Use::Output { frame: a, .. }, Use::Output { frame: b, .. })
                if name(a).to_string() != name(b).to_string() =>
            {
                format!(
                    "{} and {} would both write {}; tell them apart with {{name}}, {{dir}} or {{frame}}",
                    name(a),
                    name(b),
                    path.display()
                )
            }
            (Use::Output { .. }, _) => format!("two outputs would both write {}", path.display()),
            _ => format!(
                "the output {} would replace the input {}",
                path.display(),
                first_path.display()
            ),
        }
    }
}
