//! Reads the files of one item. Of a JPEG file it decodes only as much as the item's draws need.

use std::{borrow::Cow, path::Path, sync::Arc};

use pixgraph_graph::InputSpec;
use pixgraph_io::Reader;
use pixgraph_ir::{Extent, Program, Rect, Source as PlaneSource};
use pixgraph_scheduler::Needs;

use super::{Item, Loader, item::Source};
use crate::{
    ColorMode, Element, Error, Frame, Input, ParamValue, Shape, files,
    frame::Kind,
    prepared::{Few, Signature},
};

/// An item that is ready to run. Both vectors are in the graph's order.
pub(super) struct Decoded {
    pub frames: Vec<Arc<Frame>>,
    pub params: Few<ParamValue>,
}

impl Decoded {
    pub fn bytes(&self) -> usize {
        let planes = self.frames.iter().flat_map(|frame| &frame.planes);
        planes.map(|plane| plane.bytes().len()).sum()
    }
}

enum Opened<'a> {
    Frame(Arc<Frame>),
    Jpeg(Jpeg<'a>),
}

/// A file of which only the headers have been looked at.
struct Jpeg<'a> {
    bytes: Cow<'a, [u8]>,
    path: Option<&'a Path>,
    shape: Shape,
    reader: Reader,
}

impl Loader {
    pub(super) fn decode(&self, index: u64, item: &Item) -> Result<Decoded, Error> {
        let graph = self.pipeline.graph();
        let mut params = Few::from_iter(graph.param_values().map(|(_, default)| default.clone()));
        for (name, value) in self.params.iter().chain(&item.params) {
            params[position(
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
                .map_or(Ok(0), |name| position("input", name, names.clone()))?;
            sources[at] = Some(&data.0);
        }
        let open = |((name, input), source): ((&str, Input), Option<_>)| {
            self.open(
                name,
                input,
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
            Opened::Jpeg(file) => file
                .decode(
                    needs
                        .as_ref()
                        .map(|(program, needs)| part_of(name, program, needs)),
                )
                .map(Arc::new),
        };
        let frames = names.zip(opened).map(frame).collect::<Result<_, _>>()?;
        Ok(Decoded { frames, params })
    }

    fn open<'a>(&self, name: &str, input: Input, source: &'a Source) -> Result<Opened<'a>, Error> {
        let reader = Reader {
            pool: self.pool.clone(),
            ..self.pipeline.reader_for(name)?
        };
        let (bytes, path) = match source {
            Source::Frame(frame) => return Ok(Opened::Frame(frame.clone())),
            Source::Bytes(bytes) => (Cow::Borrowed(&bytes[..]), None),
            Source::Path(path) => match reader.jpeg_bytes(path) {
                Some(bytes) => (Cow::Owned(bytes), Some(&**path)),
                None => return Ok(Opened::Frame(self.pipeline.read_input(name, path)?.into())),
            },
        };
        // Each sample of labels is checked.
        Ok(
            match reader
                .jpeg_shape(&bytes)
                .filter(|_| input.declared_color() != Some(ColorMode::Labels))
            {
                Some(shape) => Opened::Jpeg(Jpeg {
                    bytes,
                    path,
                    shape,
                    reader,
                }),
                None => Opened::Frame(files::decode_named(&bytes, path, &reader)?.into()),
            },
        )
    }

    fn program(
        &self,
        index: u64,
        opened: &[Opened<'_>],
        params: &Few<ParamValue>,
    ) -> Option<Program> {
        let spec = |(opened, (_, input)): (&Opened<'_>, _)| match opened {
            Opened::Frame(frame) => frame.view().read_as(input).spec(),
            Opened::Jpeg(file) => InputSpec::Picture(Element::U8, file.shape),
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
        Some(self.pipeline.lower(&signature, true).ok()?.program)
    }
}

fn position<'n>(
    what: &'static str,
    name: &str,
    known: impl Iterator<Item = &'n str> + Clone,
) -> Result<usize, Error> {
    (known.clone().position(|it| it == name)).ok_or_else(|| Error::unknown(what, name, known))
}

/// What the results need of an input. It is at least a pixel.
fn part_of(input: &str, program: &Program, needs: &Needs) -> Rect {
    let planes = (program.planes.iter())
        .filter(|(_, plane)| matches!(plane.source, PlaneSource::Input { .. }));
    let own = planes.filter(|(_, plane)| program.nodes[plane.node] == input);
    let parts = own
        .map(|(id, _)| needs.planes[id])
        .filter(|part| !part.is_empty());
    parts
        .reduce(Rect::union)
        .unwrap_or(Extent::new(1, 1).rect())
}

impl Jpeg<'_> {
    fn decode(&self, part: Option<Rect>) -> Result<Frame, Error> {
        let whole = Extent::new(self.shape.width(), self.shape.height());
        let part = part.filter(|&part| part != whole.rect()).and_then(|part| {
            // No side of a JPEG file is above 65,535.
            let kind = Kind::Part(
                [whole.width, whole.height].map(|n| n as u16),
                [part.x.start, part.y.start].map(|n| n as u16),
            );
            Some(Frame {
                kind,
                planes: vec![self.reader.decode_part(&self.bytes, part)?],
            })
        });
        part.map_or_else(
            || files::decode_named(&self.bytes, self.path, &self.reader),
            Ok,
        )
    }
}
