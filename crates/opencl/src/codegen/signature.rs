//! The parameters of a kernel. They are numbered in order of use, so equal groups get equal text.

use rustc_hash::FxHashMap as HashMap;
use std::fmt;

use pixgraph_ir::{Axis, Element, PlaneId, Scalar, TableId, TapsId, UniformId};
use pixgraph_scheduler::Home;

use super::Group;
use crate::{constants::Constants, layout::Layout};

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

/// The name of a `uint` parameter.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Word(&'static str, usize);

impl fmt::Display for Word {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", self.0, self.1)
    }
}

/// The parameters, with the values that they take in one plan.
#[derive(Default)]
pub(super) struct Parameters {
    /// The first plane of each buffer, and whether it is written.
    buffers: Vec<(PlaneId, bool)>,
    words: Vec<(Word, u32)>,
}

/// Collects the parameters while a kernel is built.
pub(super) struct Signature<'a> {
    group: &'a Group<'a>,
    constants: &'a Constants,
    known: HashMap<Quantity, Word>,
    parameters: Parameters,
}

impl<'a> Signature<'a> {
    pub fn new(group: &'a Group<'a>, constants: &'a Constants) -> Self {
        Self {
            group,
            constants,
            known: HashMap::default(),
            parameters: Parameters::default(),
        }
    }

    /// The number of the buffer that holds a plane. Interleaved channels share one.
    pub fn buffer(&mut self, plane: PlaneId) -> usize {
        let (plan, buffers) = (self.group.plan, &mut self.parameters.buffers);
        let shares = |other: PlaneId| match (plan.home(plane), plan.home(other)) {
            (Home::Input { input: a, .. }, Home::Input { input: b, .. }) => a == b,
            (Home::Output { output: a, .. }, Home::Output { output: b, .. })
                if !plan.program().outputs[a].planar =>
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
        if let Some(&word) = self.known.get(&quantity) {
            return word;
        }
        let (group, program) = (self.group, self.group.program);
        let (label, value) = match quantity {
            Quantity::Length(plane, axis) => (
                ["width", "height"][axis as usize],
                group.length(plane, axis) as u64,
            ),
            Quantity::Pitch(buffer) => (
                "pitch",
                Layout::of(group.plan, self.parameters.buffers[buffer].0).pitch as u64,
            ),
            Quantity::Uniform(id, half) => (
                "value",
                Scalar::bits(program.uniforms[id].value, Element::F32) >> (32 * half),
            ),
            Quantity::Zero => ("zero", 0),
            Quantity::Table(table) => ("table", self.constants.tables[table] as u64),
            Quantity::Weights(taps) => ("weights", self.constants.taps[taps] as u64),
            Quantity::TapCount(taps) => ("taps", program.taps[taps].count as u64),
        };
        let word = self.fresh(label, value as u32);
        self.known.insert(quantity, word);
        word
    }

    /// A parameter that nothing else shares.
    pub fn fresh(&mut self, label: &'static str, value: u32) -> Word {
        let word = Word(label, self.parameters.words.len());
        self.parameters.words.push((word, value));
        word
    }

    pub fn finish(self) -> Parameters {
        self.parameters
    }
}

impl Parameters {
    /// The kernel's text up to its first statement, and the planes and words to launch it with.
    pub fn declare(
        mut self,
        constants: &mut Constants,
        argument_bytes: usize,
    ) -> (String, Vec<PlaneId>, Vec<u32>) {
        let (mut list, mut locals) = (
            "(\n    global const uchar *restrict constants".to_owned(),
            String::new(),
        );
        for (n, &(_, written)) in self.buffers.iter().enumerate() {
            let pointer = if written {
                "global uchar *"
            } else {
                "global const uchar *"
            };
            list +=
                &format!(",\n    {pointer}restrict buffer{n}, ulong start{n}, ulong picture{n}");
            locals += &format!(
                "    {pointer}const b{n} = buffer{n} + start{n} + get_global_id(2) * picture{n};\n"
            );
        }
        let taken_bytes = FIXED_BYTES + BYTES_PER_BUFFER * self.buffers.len();
        let most_words = MAX_WORDS.min(argument_bytes.saturating_sub(taken_bytes) / 4);
        if self.words.len() > most_words {
            let (names, values): (Vec<_>, Vec<_>) = self.words.drain(most_words..).unzip();
            let surplus = Word("surplus", most_words);
            self.words.push((surplus, constants.add(&values) as u32));
            for (n, name) in names.iter().enumerate() {
                locals += &format!(
                    "    const uint {name} = ((global const uint *)constants)[{surplus} + {n}];\n"
                );
            }
        }
        for (word, _) in &self.words {
            list += &format!(
                ",{}uint {word}",
                if word.1 % 6 == 0 { "\n    " } else { " " }
            );
        }
        let planes = self.buffers.iter().map(|&(plane, _)| plane).collect();
        (
            format!("{list})\n{{\n{locals}"),
            planes,
            self.words.iter().map(|&(_, value)| value).collect(),
        )
    }
}
