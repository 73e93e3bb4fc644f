//! What flows along the edges of a graph while it is lowered.

use pixgraph_ir::{BatchAxis, Element, Emit, Extent, ListId, PlaneId, Program, Range, Value};

use super::{Motion, read_value};
use crate::{Problem, syntax::same_word};

/// A result of a node.
#[derive(Clone, Debug)]
pub(crate) enum Data {
    Image(Image),
    /// An image that is stored channel after channel. No node can read it.
    Planar(Image),
    List(ListId),
    /// Images, largest first.
    Pyramid(Vec<Image>),
}

impl Data {
    pub fn batch_axis(&self, program: &Program) -> BatchAxis {
        match self {
            Self::Image(image) | Self::Planar(image) => image.batch_axis(program),
            Self::List(list) => program.lists[*list].batch_axis,
            Self::Pyramid(levels) => levels[0].batch_axis(program),
        }
    }
}

/// All the results of a node. `lower` returns this, or an image, a list or other [`Data`].
#[derive(Clone, Debug)]
pub(crate) struct Results {
    /// What the node's bare name stands for.
    pub main: Data,
    pub ports: Vec<(String, Data)>,
    /// For a geometric node, how it moves pixels. [`Context::note_motion`](super::Context::note_motion) sets it.
    pub motions: Vec<Motion>,
}

impl Results {
    pub fn new(main: Data, ports: Vec<(String, Data)>) -> Self {
        Self {
            main,
            ports,
            motions: Vec::new(),
        }
    }

    pub fn port(&self, port: Option<&str>) -> Result<&Data, Problem> {
        let Some(port) = port else {
            return Ok(&self.main);
        };
        let names = self.ports.iter().map(|(name, _)| name.as_str());
        match names.clone().position(|name| same_word(name, port)) {
            Some(found) => Ok(&self.ports[found].1),
            None => Err(Problem::unknown("port", port, names)),
        }
    }
}

impl From<Data> for Results {
    fn from(main: Data) -> Self {
        Self::new(main, Vec::new())
    }
}

impl From<Image> for Results {
    fn from(image: Image) -> Self {
        Data::Image(image).into()
    }
}

impl From<ListId> for Results {
    fn from(list: ListId) -> Self {
        Data::List(list).into()
    }
}

/// One plane for each channel. Each has this extent, is stored as this element, and lies on the same batch axis.
#[derive(Clone, Debug)]
pub(crate) struct Image {
    pub planes: Vec<PlaneId>,
    pub extent: Extent,
    pub element: Element,
}

impl Image {
    /// The types whose every value F32 holds exactly.
    pub const EXACT_IN_F32: &[Element] = &[
        Element::U8,
        Element::I8,
        Element::U16,
        Element::I16,
        Element::F16,
        Element::F32,
    ];

    pub const INTEGERS: &[Element] = Element::ALL.split_at(8).0;

    pub fn batch_axis(&self, program: &Program) -> BatchAxis {
        program.planes[self.planes[0]].batch_axis
    }

    /// Whether it is one pixel, which can serve every pixel of another image.
    pub fn is_value(&self) -> bool {
        self.extent.area() == 1
    }

    /// Makes a value pass for an image of this size, and repeats a lone channel. Other images stay as they are.
    ///
    /// The planes are still 1 x 1, so read them by [`Image::read_over`].
    pub fn spread(&self, extent: Extent, channels: usize) -> Self {
        match self.is_value() {
            true => Self {
                extent,
                planes: repeated(&self.planes, channels).unwrap_or(self.planes.clone()),
                element: self.element,
            },
            false => self.clone(),
        }
    }

    /// Reads one of its planes in a stage of this size, over which a value is [spread](Self::spread).
    pub fn read_over<'e>(&self, extent: Extent, e: &'e Emit, plane: PlaneId) -> Value<'e> {
        match self.extent == extent {
            true => e.read(plane),
            false => read_value(e, plane),
        }
    }

    /// An image of this size and type, with other channels.
    pub fn with_planes(&self, planes: impl Into<Vec<PlaneId>>) -> Self {
        Self {
            planes: planes.into(),
            ..*self
        }
    }

    pub fn require_element(&self, wanted: &'static [Element]) -> Result<(), Problem> {
        if wanted.contains(&self.element) {
            return Ok(());
        }
        Err(Problem::WrongElement {
            found: self.element,
            wanted,
        })
    }

    /// The plane of an image that must have one channel.
    pub fn only_plane(&self) -> Result<PlaneId, Problem> {
        match self.planes[..] {
            [plane] => Ok(plane),
            _ => Err(Problem::wrong_channels(format_args!(
                "the input has {} channels, but must have 1; put `Gray` or `Channel` before it",
                self.planes.len()
            ))),
        }
    }

    /// A plane for each of `channels`, from an image that has as many, or one for all.
    pub fn repeated_for(&self, channels: usize, field: &str) -> Result<Vec<PlaneId>, Problem> {
        repeated(&self.planes, channels).ok_or_else(|| {
            let or_more = if channels > 1 {
                format!(" or {channels}")
            } else {
                String::new()
            };
            Problem::wrong_channels(format_args!(
                "`{field}` has {} channels, but must have 1{or_more}; use `Gray` or `Channel`",
                self.planes.len()
            ))
        })
    }

    /// The plane of a field that must have one channel.
    pub fn plane_of_field(&self, field: &str) -> Result<PlaneId, Problem> {
        Ok(self.repeated_for(1, field)?[0])
    }

    /// Refuses bands, for an operator whose work on each channel reads all the others.
    pub fn require_few_channels(&self) -> Result<(), Problem> {
        if self.planes.len() <= 4 {
            return Ok(());
        }
        Err(Problem::wrong_channels(
            "the input has more than 4 channels; pick from them with `Channel`",
        ))
    }

    /// The sample that stands for white: the greatest integer of its type, or 1 in floats.
    pub fn white(&self) -> f64 {
        match self.element.is_float() {
            true => 1.0,
            false => Range::of(self.element).max as f64,
        }
    }

    /// A number for each channel, from a field that has as many, or one for all.
    pub fn per_channel<T: Copy>(&self, numbers: &[T], field: &str) -> Result<Vec<T>, Problem> {
        repeated(numbers, self.planes.len()).ok_or_else(|| {
            Problem::wrong_channels(format_args!(
                "`{field}` has {} numbers, but must have one, or one for each channel, of which the \
                 input has {}; declare the input's `color` to have pictures converted",
                numbers.len(),
                self.planes.len()
            ))
        })
    }

    /// Requires the size of `other`. `names` are those of the two fields.
    pub fn require_size_of(&self, other: &Self, [a, b]: [&str; 2]) -> Result<(), Problem> {
        if self.extent == other.extent {
            return Ok(());
        }
        Err(Problem::wrong_size(format_args!(
            "`{a}` is {} and `{b}` is {}, but they must have one size; `Crop` one, or \
             `Scale` it to a size `Like` the other",
            self.extent, other.extent
        )))
    }

    /// Requires the element type of `other`.
    pub fn require_element_of(&self, other: &Self, [a, b]: [&str; 2]) -> Result<(), Problem> {
        if self.element == other.element {
            return Ok(());
        }
        Err(Problem::MixedElements {
            fields: [a, b].map(str::to_owned),
            found: [self.element, other.element],
        })
    }

    /// Requires the type, channels and size of `other`.
    pub fn require_like(&self, other: &Self, names @ [a, b]: [&str; 2]) -> Result<(), Problem> {
        self.require_element_of(other, names)?;
        if self.planes.len() != other.planes.len() {
            return Err(Problem::wrong_channels(format_args!(
                "`{a}` and `{b}` have {} and {} channels, but must have as many; use `Gray`, \
                 `Channel` or `Merge`",
                self.planes.len(),
                other.planes.len()
            )));
        }
        self.require_size_of(other, names)
    }
}

fn repeated<T: Copy>(items: &[T], count: usize) -> Option<Vec<T>> {
    match *items {
        [one] => Some(vec![one; count]),
        _ => (items.len() == count).then(|| items.to_vec()),
    }
}
