//! Reads the files of one item. Of a JPEG file it decodes only as much as the item's draws need, or leaves that to a GPU.

use std::sync::Arc;

use pixgraph_graph::InputSpec;
use pixgraph_io::{JpegFile, Reader};
use pixgraph_ir::{Extent, Program, Rect, Source as PlaneSource};
use pixgraph_scheduler::Needs;

use super::{Item, Loader, item::Source};
use crate::{
    ColorMode, Element, Error, Frame, Input, ParamValue,
    error::position_of,
    frame::Kind,
    jpegs::covering,
    signature::{Few, Signature},
};

/// An item that is ready to run. Both vectors are in the graph's order.
pub(super) struct Decoded {
    pub frames: Vec<Arc<Frame>>,
    pub params: Few<ParamValue>,
}

impl Decoded {
    /// Whether any file is left for a GPU.
    pub fn has_files(&self) -> bool {
        self.frames
            .iter()
            .any(|frame| frame.view().jpeg().is_some())
    }

    pub fn bytes(&self) -> usize {
        let planes = self.frames.iter().flat_map(|frame| &frame.planes);
        // A file for a GPU is held twice: as it was read, and taken apart.
        let files = self.frames.iter().filter_map(|frame| frame.view().jpeg());
        (planes.map(|plane| plane.bytes().len()))
            .chain(files.map(|file| 2 * file.file_bytes()))
            .sum()
    }
}

enum Opened {
    Frame(Arc<Frame>),
    Jpeg(Box<JpegFile>),
}

impl Loader {
    /// Reads an item's files. Those that the pipeline's GPU can decode are left to it, unless `all` is set.
    pub(super) fn decode(&self, index: u64, item: &Item, all: bool) -> Result<Decoded, Error> {
        let graph = self.pipeline.graph();
        let mut params = Few::from_iter(graph.param_values().map(|(_, default)| default.clone()));
        for (name, value) in self.params.iter().chain(&item.params) {
            params[position_of(
                "parameter",
                name,
                graph.param_values().map(|(name, _)| name),
            )?] = value.clone();
        }
        let (names, mut sources) = (
            graph.inputs().map(|(name, _)| name),
            vec![None; graph.inputs().len()],
        );
        for (name, data) in &item.inputs {
            let at = name
                .as_ref()
                .map_or(Ok(0), |name| position_of("input", name, names.clone()))?;
            sources[at] = Some(&data.0);
        }
        let open = |((name, input), source): ((&str, Input), Option<_>)| {
            self.open(
                name,
                input,
                !all && self.pipeline.decodes_on_gpu(name),
                source.ok_or_else(|| Error::MissingInput {
                    name: name.to_owned(),
                })?,
            )
        };
        let opened = graph
            .inputs()
            .zip(sources)
            .map(open)
            .collect::<Result<Vec<_>, _>>()?;
        let has_jpeg = opened.iter().any(|it| matches!(it, Opened::Jpeg(_)));
        // If the graph refuses the item, the run says so.
        let program = has_jpeg
            .then(|| self.program(index, &opened, &params))
            .flatten();
        let needs = program
            .as_ref()
            .map(|program| (program, Needs::of(program)));
        let frame = |(name, opened)| match opened {
            Opened::Frame(frame) => Ok(frame),
            Opened::Jpeg(file) => decode_part(
                &file,
                needs
                    .as_ref()
                    .map(|(program, needs)| part_of(name, program, needs)),
            )
            .map(Arc::new),
        };
        let frames = names.zip(opened).map(frame).collect::<Result<_, _>>()?;
        Ok(Decoded { frames, params })
    }

    fn open(
        &self,
        name: &str,
        input: Input,
        for_gpu: bool,
        source: &Source,
    ) -> Result<Opened, Error> {
        let reader = Reader {
            pool: self.pool.clone(),
            ..self.pipeline.reader_for(name)?
        };
        let (bytes, path) = match source {
            Source::Frame(frame) => return Ok(Opened::Frame(frame.clone())),
            Source::Bytes(bytes) => (bytes.clone() as _, None),
            Source::Path(path) => match reader.jpeg_bytes(path) {
                Some(bytes) => (bytes, Some(&**path)),
                None => return Ok(Opened::Frame(self.pipeline.read_input(name, path)?.into())),
            },
        };
        // Each sample of labels is checked.
        let file = JpegFile::new(&bytes, path, &reader)
            .filter(|_| input.declared_color() != Some(ColorMode::Labels));
        Ok(
            match file.map(|file| if for_gpu { file.for_gpu() } else { file }) {
                Some(file) if file.baseline().is_some() => {
                    Opened::Frame(Frame::of_jpeg(file).into())
                }
                Some(file) => Opened::Jpeg(file.into()),
                None => {
                    Opened::Frame(Frame::decoded(reader.decode_named(bytes.bytes(), path)?).into())
                }
            },
        )
    }

    /// Lowers the item for its whole pictures, to learn which parts of them it needs. The run lowers it again, for
    /// just those parts.
    fn program(&self, index: u64, opened: &[Opened], params: &Few<ParamValue>) -> Option<Program> {
        let spec = |(opened, (_, input)): (&Opened, _)| match opened {
            Opened::Frame(frame) => frame.view().read_as(input).spec(),
            Opened::Jpeg(file) => InputSpec::Picture(Element::U8, file.shape()),
        };
        let signature = Signature {
            inputs: opened
                .iter()
                .zip(self.pipeline.graph().inputs())
                .map(spec)
                .collect(),
            params: params.clone(),
            key: Some(self.key(index)),
            wanted: self.call().wanted(),
            gpu: None,
        };
        Some(
            self.pipeline
                .planner()
                .lower(&signature, true)
                .ok()?
                .program,
        )
    }
}

/// What the results need of an input. It is at least a pixel.
fn part_of(input: &str, program: &Program, needs: &Needs) -> Rect {
    let planes = (program.planes.iter())
        .filter(|(_, plane)| matches!(plane.source, PlaneSource::Input { .. }));
    let own = planes.filter(|(_, plane)| program.nodes[plane.node] == input);
    covering(own.map(|(id, _)| needs.planes[id]))
}

fn decode_part(file: &JpegFile, part: Option<Rect>) -> Result<Frame, Error> {
    let whole = Extent::new(file.shape().width(), file.shape().height());
    let part = part.filter(|&part| part != whole.rect()).and_then(|part| {
        // No side of a JPEG file is above 65,535.
        let kind = Kind::Part(
            [whole.width, whole.height].map(|n| n as u16),
            [part.x.start, part.y.start].map(|n| n as u16),
        );
        Some(Frame::new(kind, vec![file.decode_part(part)?]))
    });
    part.map_or_else(|| Ok(Frame::decoded(file.decode()?)), Ok)
}
