//! Gives each value that a loop loads a row to load it from.

use foldhash::HashMap;
use pixgraph_ir::{Axis, Body, Border, Element, Extent, Index, Map, Read, Taps, ValueId};

use super::{Builder, Input, LineId, Work, lines::Recipe};
use crate::{
    group::flow::Picking,
    lanes::{self, Access, Fetch, Finish, Leaf},
};

/// Every pixel reads column 0, or row 0.
const FIRST: Index = Index::scaled(0, 1, 0);

/// How a loop moves along an input.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Pace {
    Each,
    Once,
    /// Two elements for each pixel, of which it takes the second or the first.
    Pairs {
        second: bool,
    },
    /// A word for each pixel, of which it takes the element at this byte.
    Field {
        byte: usize,
        element: Element,
    },
    /// Two bytes at the columns that the loop picks, of which it takes the second or the first.
    Picked {
        second: bool,
    },
    /// The same two, times their weights: see [`Fetch::Weighed`].
    Weighed {
        shift: Option<u32>,
    },
}

/// What a loop loads.
pub(super) struct Fetches {
    pub inputs: Vec<Input>,
    pub fetches: HashMap<ValueId, Fetch>,
    pub lane_bytes: usize,
    pub picking: Option<Picking>,
}

/// The rows of one loop. Leaves that differ only in their column share a row.
#[derive(Default)]
struct Rows {
    inputs: Vec<Input>,
    numbers: HashMap<(LineId, Map, Index, Border, bool), usize>,
}

impl Rows {
    /// Widens a row to hold the input, and gives its number. Rows with another `border` stay apart.
    fn add(&mut self, input: Input, border: Border) -> usize {
        let key = (input.line, input.x.map, input.y, border, input.is_picked);
        let number = *self.numbers.entry(key).or_insert(self.inputs.len());
        if number == self.inputs.len() {
            self.inputs.push(input);
        }
        let row = &mut self.inputs[number];
        let end = |input: Input| input.x.offset + input.columns as i32;
        let (first, end) = (row.x.offset.min(input.x.offset), end(*row).max(end(input)));
        (row.x.offset, row.columns) = (first, (end - first) as usize);
        number
    }
}

impl Builder<'_> {
    /// The rows that a loop reads, and where in them each leaf lies. Its lanes have at least so many bytes.
    pub(super) fn fetches(
        &mut self,
        body: &Body,
        extent: Extent,
        values: &[ValueId],
        least_lane: usize,
    ) -> Fetches {
        let leaves = values
            .iter()
            .filter_map(|&v| Some((v, lanes::leaf(body, v)?)));
        let found: Vec<_> = leaves
            .map(|(v, leaf)| (v, self.input_for(leaf, body, extent)))
            .collect();
        let has_words = found
            .iter()
            .any(|(_, (_, pace))| matches!(pace, Pace::Field { .. }));
        let lane_bytes = least_lane.max(if has_words { 4 } else { 1 });
        let (mut rows, mut leaves, mut picking) = (Rows::default(), Vec::new(), None);
        for (value, (mut input, mut pace)) in found {
            // A loop follows one table.
            if (lane_bytes, pace) == (2, Pace::Each)
                && let Some((source, picked, table)) = self.picked(input, extent)
                && *picking.get_or_insert(table) == table
            {
                (input, pace) = (source, picked);
            }
            // Where a copy was made for the columns around, the middle one comes from it too.
            input.line = *self
                .made
                .get(&Recipe::Copy(input.line, None))
                .unwrap_or(&input.line);
            // Beside a row, the border is part of the line. Above and below, it is part of the input.
            let has_all_rows = input.y == Index::SAME
                && self.flow.lines[input.line].extent.height >= extent.height;
            let row = rows.add(
                input,
                if has_all_rows {
                    Border::Inside
                } else {
                    input.border
                },
            );
            leaves.push((value, row, input.x.offset, pace));
        }
        let fetches = leaves
            .into_iter()
            .map(|(value, row, column, pace)| (value, self.fetch(&rows, row, column, pace)));
        Fetches {
            fetches: fetches.collect(),
            inputs: rows.inputs,
            lane_bytes,
            picking,
        }
    }

    fn fetch(&self, rows: &Rows, row: usize, column: i32, pace: Pace) -> Fetch {
        let (input, lines) = (rows.inputs[row], &self.flow.lines);
        let (element, pixel_bytes) = (lines[input.line].element, lines[input.line].pixel_bytes());
        let access = Access {
            row,
            element,
            offset_bytes: (column - input.x.offset) as usize * pixel_bytes,
        };
        match pace {
            Pace::Each => Fetch::Each(access),
            Pace::Once => Fetch::Once(access),
            Pace::Pairs { second } => {
                let element = if element == Element::U8 {
                    Element::U16
                } else {
                    Element::U32
                };
                Fetch::OfPair {
                    pairs: Access { element, ..access },
                    second,
                }
            }
            Pace::Field { byte, element } => Fetch::OfWord {
                words: access,
                byte,
                element,
            },
            Pace::Picked { second } => Fetch::OfPick {
                taps: access,
                second,
            },
            Pace::Weighed { shift } => Fetch::Weighed {
                taps: access,
                shift,
            },
        }
    }

    pub(super) fn input_for(&mut self, leaf: Leaf, body: &Body, extent: Extent) -> (Input, Pace) {
        let (axis, table) = match leaf {
            Leaf::Read(read) => return self.read(read, extent),
            Leaf::Taps(taps, finish) => {
                return (
                    Input::pointwise(self.taps(taps, finish, extent)),
                    Pace::Each,
                );
            }
            Leaf::Gather(gather) => {
                let (line, pace) = self.gather(gather, body, extent);
                return (Input::pointwise(line), pace);
            }
            Leaf::Position(axis) => (axis, None),
            Leaf::Along(axis, table) => (axis, Some(table)),
        };
        let input = Input::pointwise(self.table(axis, table, extent.along(axis)));
        match axis {
            Axis::X => (Input { y: FIRST, ..input }, Pace::Each),
            Axis::Y => (Input { x: FIRST, ..input }, Pace::Once),
        }
    }

    fn read(&mut self, read: Read, extent: Extent) -> (Input, Pace) {
        let Read {
            plane,
            x,
            y,
            border,
        } = read;
        let border = border.bound(self.setting.plan.program());
        let line = self.line_of(plane);
        let mut input = Input {
            line,
            x,
            columns: 1,
            y,
            border,
            is_picked: false,
        };
        let pace = match x.map {
            Map::SAME
            | Map::Shifted {
                reversed: false, ..
            } => Pace::Each,
            Map::Scaled { times: 0, .. } if self.channels == 1 => Pace::Once,
            _ if self.channels == 1 && lanes::is_paired(&read, self.setting.plan.program()) => {
                (input.x.offset, input.columns) = (x.offset & !1, 2);
                Pace::Pairs {
                    second: x.offset & 1 == 1,
                }
            }
            _ => {
                // The fetched line keeps its source's rows, so that a row which repeats is fetched once.
                let fetched =
                    self.once(Recipe::Columns(line, x, extent.width, border), |builder| {
                        let source = &builder.flow.lines[line];
                        let (extent, element) = (
                            Extent::new(extent.width, source.extent.height),
                            source.element,
                        );
                        let row = builder.bordered(
                            Input {
                                y: Index::SAME,
                                ..input
                            },
                            extent,
                        );
                        builder.add(Work::ResampleX(None), extent, vec![row], &[element])[0]
                    });
                (input.line, input.x) = (fetched, Index::SAME);
                Pace::Each
            }
        };
        (self.bordered(input, extent), pace)
    }

    fn taps(&mut self, taps: Taps, finish: Finish, extent: Extent) -> LineId {
        self.once(Recipe::Taps(taps, finish, extent), |builder| {
            let Read {
                plane,
                x,
                y,
                border,
            } = taps.first;
            let (line, border) =
                builder.weighable(plane, border.bound(builder.setting.plan.program()));
            let count = builder.setting.plan.program().taps[taps.weights].count;
            let columns = if taps.axis == Axis::X { count } else { 1 };
            let first = builder.bordered(
                Input {
                    line,
                    x,
                    columns,
                    y,
                    border,
                    is_picked: false,
                },
                extent,
            );
            let (work, inputs) = match taps.axis {
                Axis::X => (Work::ResampleX(Some((taps.weights, finish))), vec![first]),
                Axis::Y => {
                    let row = |tap| Input {
                        y: Index {
                            offset: y.offset + tap as i32,
                            ..y
                        },
                        ..first
                    };
                    (
                        Work::ResampleY(taps.weights, finish),
                        (0..count).map(row).collect(),
                    )
                }
            };
            builder.add(work, extent, inputs, &[finish.element])[0]
        })
    }
}
