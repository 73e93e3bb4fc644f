//! The parameters of a kernel. They are numbered in order of use, so equal groups get equal text.

use foldhash::HashMap;
use pixgraph_ir::{Axis, BatchAxis, PlaneId, TableId, TapsId, UniformId};
use pixgraph_scheduler::Home;

use super::{Group, dag::Word, frame::Measure, print::LANES};
use crate::layout::ALIGNMENT;

/// Words past these, or past what the device takes, are read from the constants.
const MAX_WORDS: usize = 96;
/// The arguments that every kernel may need: the constants, and the word that says where the surplus words are.
const FIXED_BYTES: usize = 8 + 4;
/// A pointer and two `ulong`.
const BYTES_PER_BUFFER: usize = 24;

/// How many buffers a kernel can have, if its arguments may take so many bytes.
pub(crate) fn most_buffers(argument_bytes: usize) -> usize {
    argument_bytes.saturating_sub(FIXED_BYTES) / BYTES_PER_BUFFER
}

/// A number that a kernel is given at run time.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Quantity {
    Frame(Measure),
    Length(PlaneId, Axis),
    /// The pitch of the buffer with this number.
    Pitch(usize),
    /// The low (0) or high (1) word of a uniform.
    Uniform(UniformId, u32),
    Table(TableId),
    Weights(TapsId),
    TapCount(TapsId),
    /// 0, which the compiler must not know.
    Zero,
}

impl Quantity {
    fn label(self) -> &'static str {
        match self {
            Self::Frame(measure) => measure.label(),
            Self::Length(_, axis) => ["width", "height"][axis as usize],
            Self::Pitch(_) => "pitch",
            Self::Uniform(..) => "value",
            Self::Table(_) => "table",
            Self::Weights(_) => "weights",
            Self::TapCount(_) => "taps",
            Self::Zero => "zero",
        }
    }
}

/// What a kernel is given.
#[derive(Default)]
pub(super) struct Parameters {
    /// The first plane of each buffer, and whether it is written.
    buffers: Vec<(PlaneId, bool)>,
    /// For each buffer on a coarser batch axis than the group's, which of a picture's owners it is read for.
    owners: Vec<Option<usize>>,
    /// How many owners each picture has.
    depth: usize,
    pub words: Vec<Quantity>,
}

/// Collects the parameters while a kernel is built.
pub(super) struct Signature<'a> {
    group: &'a Group<'a>,
    known: HashMap<Quantity, Word>,
    parameters: Parameters,
}

impl<'a> Signature<'a> {
    pub fn new(group: &'a Group<'a>) -> Self {
        Self {
            group,
            known: HashMap::default(),
            parameters: Parameters::default(),
        }
    }

    /// The number of the buffer that holds a plane. Interleaved channels share one.
    pub fn buffer(&mut self, plane: PlaneId) -> usize {
        let (plan, buffers) = (self.group.plan, &mut self.parameters.buffers);
        let shares = |other: PlaneId| match (plan.home(plane), plan.home(other)) {
            (Home::Input { input: a, .. }, Home::Input { input: b, .. })
                if !plan.program().inputs[a].is_apart =>
            {
                a == b
            }
            (Home::Output { output: a, .. }, Home::Output { output: b, .. })
                if !plan.program().outputs[a].is_apart() =>
            {
                a == b
            }
            _ => plane == other,
        };
        buffers
            .iter()
            .position(|&(other, _)| shares(other))
            .unwrap_or_else(|| {
                buffers.push((plane, self.group.computes(plane)));
                buffers.len() - 1
            })
    }

    pub fn word(&mut self, quantity: Quantity) -> Word {
        let words = &mut self.parameters.words;
        *self.known.entry(quantity).or_insert_with(|| {
            words.push(quantity);
            Word(quantity.label(), words.len() - 1)
        })
    }

    pub fn finish(self) -> Parameters {
        let program = self.group.plan.program();
        let axis_of = |plane: PlaneId| program.planes[plane].batch_axis;
        // A joined plane needs no owner, since all its pictures lie in one place.
        let above = program
            .axes_from(axis_of(self.group.stages[0]))
            .skip(1)
            .filter(|&axis| axis != BatchAxis::Joined);
        let owner =
            |&(plane, _): &(PlaneId, _)| above.clone().position(|axis| axis == axis_of(plane));
        Parameters {
            owners: self.parameters.buffers.iter().map(owner).collect(),
            depth: above.clone().count(),
            ..self.parameters
        }
    }
}

impl Parameters {
    /// A plane of each buffer.
    pub fn planes(&self) -> Vec<PlaneId> {
        self.buffers.iter().map(|&(plane, _)| plane).collect()
    }

    /// Whether the table of owners follows the constants among the arguments.
    pub fn takes_owners(&self) -> bool {
        self.owners.iter().any(Option::is_some)
    }

    /// How many words can be arguments, if all the arguments may take so many bytes.
    pub fn most_arguments(&self, argument_bytes: usize) -> usize {
        let taken_bytes = FIXED_BYTES
            + 8 * usize::from(self.takes_owners())
            + BYTES_PER_BUFFER * self.buffers.len();
        MAX_WORDS.min(argument_bytes.saturating_sub(taken_bytes) / 4)
    }

    fn names(&self) -> impl Iterator<Item = Word> {
        let numbered = self.words.iter().enumerate();
        numbered.map(|(number, quantity)| Word(quantity.label(), number))
    }

    /// The number and the type of each buffer.
    fn pointers(&self) -> impl Iterator<Item = (usize, &'static str)> {
        let pointer = |&(_, written): &(PlaneId, bool)| match written {
            true => "global uchar *",
            false => "global const uchar *",
        };
        self.buffers.iter().map(pointer).enumerate()
    }

    /// The text up to the first statement of a kernel for one plan, whose words are arguments.
    pub fn header_for_plan(&self, most_arguments: usize) -> String {
        let mut list = "(\n    global const uchar *restrict constants".to_owned();
        if self.takes_owners() {
            list += ", global const uint *restrict owners";
        }
        let mut locals = String::new();
        for (n, pointer) in self.pointers() {
            let picture = match self.owners[n] {
                Some(level) => format!("owners[SLICED_ID(2) * {} + {level}]", self.depth),
                None => "SLICED_ID(2)".to_owned(),
            };
            list +=
                &format!(",\n    {pointer}restrict buffer{n}, ulong start{n}, ulong picture{n}");
            locals += &format!(
                "    {pointer}const b{n} = buffer{n} + start{n} + {picture} * picture{n};\n"
            );
        }
        let surplus = Word("surplus", most_arguments);
        let arguments = (self.names().take(most_arguments))
            .chain((self.words.len() > most_arguments).then_some(surplus));
        for word in arguments {
            let gap = if word.1 % 6 == 0 { "\n    " } else { " " };
            list += &format!(",{gap}uint {word}");
        }
        for (n, name) in self.names().skip(most_arguments).enumerate() {
            locals += &format!(
                "    const uint {name} = ((global const uint *)constants)[{surplus} + {n}];\n"
            );
        }
        format!(
            "{list} SLICE)\n{{\n{locals}    uint column = get_global_id(0), row = SLICED_ID(1);\n"
        )
    }

    /// The same for a batch of unlike items, each of which has a record. `records.cl` describes it.
    pub fn header_for_items(&self) -> String {
        let field = |n: usize| format!("share.fields[{}].{}", n / 4, LANES[n % 4]);
        let mut list = "(\n    global const uint *restrict all_constants".to_owned();
        let mut locals = String::new();
        for (n, pointer) in self.pointers() {
            let (start, stride) = (field(2 * n), field(2 * n + 1));
            list += &format!(",\n    {pointer}restrict buffer{n}");
            locals += &format!(
                "    {pointer}const b{n} = buffer{n} + {ALIGNMENT} * (ulong)({start} + share.picture * {stride});\n"
            );
        }
        let first_word = 2 * self.buffers.len();
        for (n, name) in (first_word..).zip(self.names()) {
            locals += &format!("    const uint {name} = {};\n", field(n));
        }
        let vectors = 1 + (first_word + self.words.len()).div_ceil(4);
        format!(
            "{list},\n    uint records, uint guide, uint guide_shift, uint first_group)
{{
    const Share share = find_share(all_constants, records, {vectors}, guide, guide_shift, first_group);
    global const uchar *const constants = (global const uchar *)(all_constants + share.constants);
{locals}    uint column = share.column, row = share.row;\n"
        )
    }
}
