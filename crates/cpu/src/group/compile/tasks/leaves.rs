//! Gives each leaf of a loop, which is a value that it loads, an input row to load it from.

use foldhash::HashMap;
use pixgraph_ir::{Axis, Body, Element, Index, Map, Read, ReadBorder, Taps, ValueId};

use super::{Builder, lines::Recipe};
use crate::{
    group::flow::{Input, LineId, Size, Work},
    lanes::{self, Access, Fetch, Finish, Leaf},
};

/// Every pixel reads column 0, or row 0.
const FIRST: Index = Index::scaled(0, 1, 0);

/// How a loop takes its values from an input row.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Load {
    /// One element for each pixel.
    Each,
    /// One element for the whole row.
    Once,
    /// Two elements for each pixel, of which it keeps the second or the first.
    Pair { second: bool },
    /// A 32-bit word for each pixel, of which it keeps the element at this byte.
    Field { byte: usize, element: Element },
}

/// All that a loop loads.
pub(super) struct Loads {
    pub inputs: Vec<Input>,
    pub fetches: HashMap<ValueId, Fetch>,
    pub lane_bytes: usize,
}

/// The inputs of one loop. Leaves that differ only in their column share one.
#[derive(Default)]
struct SharedInputs {
    inputs: Vec<Input>,
    numbers: HashMap<(LineId, Map, Index, ReadBorder), usize>,
}

impl SharedInputs {
    /// Widens an input to hold this one, and gives its number. Those with another `border` stay apart.
    fn add(&mut self, input: Input, border: ReadBorder) -> usize {
        let key = (input.line, input.x.map, input.y, border);
        let number = *self.numbers.entry(key).or_insert(self.inputs.len());
        if number == self.inputs.len() {
            self.inputs.push(input);
        }
        let shared = &mut self.inputs[number];
        let end = |input: Input| input.x.offset + input.columns as i32;
        let first = shared.x.offset.min(input.x.offset);
        let end = end(*shared).max(end(input));
        (shared.x.offset, shared.columns) = (first, (end - first) as usize);
        number
    }
}

impl Builder<'_> {
    /// The inputs of a loop that computes `values`, in lanes of `least_lane_bytes` or more.
    pub(super) fn loads(
        &mut self,
        body: &Body,
        size: Size,
        values: &[ValueId],
        least_lane_bytes: usize,
    ) -> Loads {
        let leaves = values
            .iter()
            .filter_map(|&v| Some((v, lanes::leaf(body, v)?)));
        let found = leaves.map(|(value, leaf)| (value, self.input_for(leaf, body, size)));
        let found: Vec<_> = found.collect();
        let has_words = (found.iter()).any(|(_, (_, load))| matches!(load, Load::Field { .. }));
        let (mut shared, mut leaves) = (SharedInputs::default(), Vec::new());
        for (value, (mut input, load)) in found {
            // If a line was copied to get a border, the leaves that need none read the copy too.
            let copy = self.made.get(&Recipe::Copy(input.line, None));
            input.line = *copy.unwrap_or(&input.line);
            let height = self.flow.lines[input.line].size.height;
            let border = match input.y {
                Index::SAME if self.cx.stays_inside(input.y, size.height, height) => {
                    ReadBorder::Inside
                }
                _ => input.border,
            };
            leaves.push((value, shared.add(input, border), input.x.offset, load));
        }
        let fetch = |(value, number, column, load)| {
            (value, self.fetch(&shared.inputs, number, column, load))
        };
        Loads {
            fetches: leaves.into_iter().map(fetch).collect(),
            inputs: shared.inputs,
            lane_bytes: least_lane_bytes.max(if has_words { 4 } else { 1 }),
        }
    }

    fn fetch(&self, inputs: &[Input], row: usize, column: i32, load: Load) -> Fetch {
        let line = &self.flow.lines[inputs[row].line];
        let access = Access {
            row,
            element: line.element,
            offset_bytes: (column - inputs[row].x.offset) as usize * line.pixel_bytes(),
        };
        match load {
            Load::Each => Fetch::Each(access),
            Load::Once => Fetch::Once(access),
            Load::Pair { second } => {
                let element = match line.element {
                    Element::U8 => Element::U16,
                    _ => Element::U32,
                };
                let pairs = Access { element, ..access };
                Fetch::OfPair { pairs, second }
            }
            Load::Field { byte, element } => Fetch::OfWord {
                words: access,
                byte,
                element,
            },
        }
    }

    /// The input for a leaf of a loop of this size. It adds the tasks that the input needs.
    pub(super) fn input_for(&mut self, leaf: Leaf, body: &Body, size: Size) -> (Input, Load) {
        let (axis, table) = match leaf {
            Leaf::Read(read) => return self.read(read, size),
            Leaf::Taps(taps, finish) => {
                let recipe = Recipe::Taps(taps, finish, size);
                let line = self.once(recipe, |builder| builder.resample(taps, finish, size));
                return (Input::pointwise(line), Load::Each);
            }
            Leaf::Gather(gather) => {
                let (line, load) = self.gather(gather, body, size);
                return (Input::pointwise(line), load);
            }
            Leaf::Position(axis) => (axis, None),
            Leaf::Along(axis, table) => (axis, Some(table)),
        };
        let input = Input::pointwise(self.table_line(axis, table, size));
        match axis {
            Axis::X => (Input { y: FIRST, ..input }, Load::Each),
            Axis::Y => (Input { x: FIRST, ..input }, Load::Once),
        }
    }

    fn read(&mut self, read: Read, size: Size) -> (Input, Load) {
        let mut input = input_of(self.line_of(read.plane), read);
        let load = match read.x.map {
            Map::SAME
            | Map::Shifted {
                reversed: false, ..
            } => Load::Each,
            Map::Scaled { times: 0, .. } if self.channels == 1 => Load::Once,
            _ if self.channels == 1 && lanes::is_paired(&read, self.cx.program) => {
                (input.x.offset, input.columns) = (read.x.offset & !1, 2);
                let second = read.x.offset & 1 == 1;
                Load::Pair { second }
            }
            _ => {
                let recipe = Recipe::Columns(input.line, read.x, size.width, read.border);
                input.line = self.once(recipe, |builder| builder.fetch_columns(input, size));
                input.x = Index::SAME;
                Load::Each
            }
        };
        (self.bordered(input, None, size.width), load)
    }

    /// A line with the columns that an input reads. It keeps the rows of its source, so that a row which
    /// is read many times is fetched once.
    fn fetch_columns(&mut self, input: Input, reader: Size) -> LineId {
        let source = &self.flow.lines[input.line];
        let (height, element, y) = (source.size.height, source.element, Index::SAME);
        let inputs = vec![self.bordered(Input { y, ..input }, None, reader.width)];
        let size = Size { height, ..reader };
        self.add_task(Work::ResampleX(None), size, inputs, &[element])[0]
    }

    fn resample(&mut self, taps: Taps, finish: Finish, size: Size) -> LineId {
        let input = input_of(self.resampling_source(taps.first.plane), taps.first);
        let (work, along_row) = match taps.axis {
            Axis::X => (Work::ResampleX(Some((taps.weights, finish))), true),
            Axis::Y => (Work::ResampleY(taps.weights, finish), false),
        };
        let input = self.bordered(input, along_row.then_some(taps.weights), size.width);
        self.add_task(work, size, vec![input], &[finish.element])[0]
    }
}

fn input_of(line: LineId, Read { x, y, border, .. }: Read) -> Input {
    Input {
        line,
        x,
        columns: 1,
        y,
        border,
        crop: None,
    }
}
