//! The sources of a run, read side by side.

use std::path::PathBuf;

use anyhow::bail;
use pixgraph::{Error, Frame, Graph};
use pixgraph_io::{Label, Pool, Reader, Source, Stopper, is_standard_stream};

use crate::{bindings, failure::Usage, job::JobFlags};

/// A source for each input, in the graph's order.
pub struct Inputs {
    sources: Vec<(String, Source)>,
    pub reader: Reader,
    count: u64,
}

/// One frame of each source.
pub struct Step {
    pub origin: Origin,
    pub frames: Vec<pixgraph_io::Frame>,
}

/// Which frame of the leading source a step is.
#[derive(Clone)]
pub struct Origin {
    pub number: u64,
    pub name: PathBuf,
    pub time: Option<f64>,
}

impl Origin {
    /// Lends the label of this frame's lists.
    pub fn labelled<T>(&self, with: impl FnOnce(Label<'_>) -> T) -> T {
        with(Label {
            frame: self.number,
            source: &self.name.to_string_lossy(),
            time: self.time,
        })
    }
}

impl Inputs {
    pub fn open(flags: &JobFlags, graph: &Graph) -> anyhow::Result<Self> {
        let bindings = bindings::inputs(graph, &flags.input)?;
        if bindings
            .iter()
            .filter(|input| is_standard_stream(&input.path))
            .count()
            > 1
        {
            bail!(Usage("only one input can read stdin".to_owned()));
        }
        let sources = bindings.into_iter().map(|input| {
            let source = flags.source(graph, &input)?;
            Ok((input.name, source))
        });
        let mut inputs = Self {
            sources: sources.collect::<Result<_, Error>>()?,
            reader: flags.reader(),
            count: 0,
        };
        if !inputs
            .sources()
            .any(|source| source.is_stream() && !source.has_lists_by_frame())
        {
            (inputs.sources.iter_mut())
                .try_for_each(|(_, source)| source.take_as_one_list(&inputs.reader))
                .map_err(Error::from)?;
        }
        inputs.check_counts().map(|()| inputs)
    }

    /// Folders are paired by position, so one file more would shift every pair after it.
    fn check_counts(&self) -> anyhow::Result<()> {
        let mut counts = self
            .sources()
            .filter_map(|source| Some((source.path().display(), source.files()?.1.len())));
        if let Some((first, count)) = counts.next()
            && let Some((other, found)) = counts.find(|(_, found)| *found != count)
        {
            bail!(
                "{first} has {count} pictures, but {other} has {found}; they are paired in order"
            );
        }
        Ok(())
    }

    pub fn sources(&self) -> impl Iterator<Item = &Source> {
        self.sources.iter().map(|(_, source)| source)
    }

    /// The source that names the frames: the first stream, or else the first picture.
    pub fn lead(&self) -> &Source {
        let lead = self
            .sources()
            .min_by_key(|source| (stillness(source), source.has_lists_by_frame()));
        lead.expect("a graph has an input")
    }

    pub fn has_files(&self) -> bool {
        self.sources().any(|source| source.files().is_some())
    }

    pub fn stoppers(&self) -> Vec<Stopper> {
        self.sources().map(Source::stopper).collect()
    }

    /// Takes out the single pictures beside a stream, which serve every frame of it.
    pub fn take_stills(&mut self) -> Result<Vec<(String, Frame)>, Error> {
        let of_lead = stillness(self.lead());
        let mut stills = Vec::new();
        for (name, mut source) in self
            .sources
            .extract_if(.., |(_, source)| stillness(source) > of_lead)
        {
            if let Some(frame) = source.next(&self.reader) {
                stills.push((name, Frame::from_pixels(frame?.load(&self.reader)?)));
            }
        }
        Ok(stills)
    }

    /// Reads the next frames into `pool`.
    pub fn next(&mut self, pool: Pool) -> anyhow::Result<Option<Step>> {
        self.reader.pool = pool;
        // A file of lists has an empty one for any frame that it does not name, so it ends with the other inputs.
        let has_items =
            |source: &&Source| source.has_lists_by_frame() && source.frames() > Some(self.count);
        let unfinished = self
            .sources()
            .find(has_items)
            .map(|source| source.path().to_owned());
        let only_lists = self.sources().all(Source::has_lists_by_frame);
        let (mut frames, mut ended, mut lead) = (Vec::new(), None, None);
        for (_, source) in &mut self.sources {
            match source.next(&self.reader) {
                Some(frame) => {
                    let leads = !source.has_lists_by_frame() || only_lists && unfinished.is_some();
                    lead = lead.or(leads.then_some(frames.len()));
                    frames.push(frame?);
                }
                None => ended = Some(source.path()),
            }
        }
        let lead = match (lead, unfinished) {
            (Some(lead), _) => &frames[lead],
            (None, None) => return Ok(None),
            (None, Some(path)) => bail!(
                "{} has lists for more frames than the {} of the other inputs",
                path.display(),
                self.count
            ),
        };
        if let Some(path) = ended {
            bail!(
                "{} ends after {} frames, but another input goes on",
                path.display(),
                self.count
            );
        }
        let origin = Origin {
            number: self.count,
            name: lead.name.clone(),
            time: lead.time,
        };
        self.count += 1;
        Ok(Some(Step { origin, frames }))
    }
}

/// A key that sorts streams first, then GIFs and the like of one frame, then pictures.
fn stillness(source: &Source) -> (bool, bool) {
    (!source.is_stream(), source.is_lone_frame())
}
