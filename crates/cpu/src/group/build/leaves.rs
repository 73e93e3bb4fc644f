//! Gives each value that a loop loads a row to load it from.

use std::collections::HashMap;

use pixgraph_ir::{Axis, Body, Border, Element, Extent, Index, Map, Read, Taps, ValueId};

use super::{Builder, Input, LineId, Work, lines::Recipe};
use crate::lanes::{self, Access, Fetch, Finish, Leaf};

/// Every pixel reads column 0, or row 0.
const FIRST: Index = Index::scaled(0, 1, 0);

/// How a loop moves along an input.
#[derive(Clone, Copy)]
pub(super) enum Pace {
    Each,
    Once,
    /// Two elements for each pixel, of which it takes the second or the first.
    Pairs {
        second: bool,
    },
}

impl Builder<'_> {
    /// The rows that a loop reads, and where in them each leaf lies. Leaves that differ only in their
    /// column share a row.
    pub(super) fn fetches(
        &mut self,
        body: &Body,
        extent: Extent,
        values: &[ValueId],
    ) -> (Vec<Input>, HashMap<ValueId, Fetch>) {
        let (mut rows, mut numbers, mut leaves) = (Vec::<Input>::new(), HashMap::new(), Vec::new());
        let found = values
            .iter()
            .filter_map(|&v| Some((v, lanes::leaf(body, v)?)));
        let found: Vec<_> = found
            .map(|(v, leaf)| (v, self.input_for(leaf, body, extent)))
            .collect();
        for (value, (mut input, pace)) in found {
            // Where a copy was made for the columns around, the middle one comes from it too.
            input.line = *self
                .made
                .get(&Recipe::Copy(input.line, None))
                .unwrap_or(&input.line);
            // Beside a row, the border is part of the line. Above and below, it is part of the input.
            let rows_read = input
                .y
                .footprint(extent.rect().y, self.setting.plan.program());
            let inside = self.flow.lines[input.line]
                .extent
                .rect()
                .y
                .contains(rows_read);
            let border = if inside && input.y == Index::SAME {
                Border::Inside
            } else {
                input.border
            };
            let row = *numbers
                .entry((input.line, input.x.map, input.y, border))
                .or_insert_with(|| {
                    rows.push(input);
                    rows.len() - 1
                });
            let end = |input: Input| input.x.offset + input.columns as i32;
            let (first, end) = (
                rows[row].x.offset.min(input.x.offset),
                end(rows[row]).max(end(input)),
            );
            (rows[row].x.offset, rows[row].columns) = (first, (end - first) as usize);
            leaves.push((value, row, input.x.offset, pace));
        }
        let fetches = leaves.into_iter().map(|(value, row, offset, pace)| {
            let element = self.flow.lines[rows[row].line].element;
            let offset_bytes = (offset - rows[row].x.offset) as usize * element.size();
            let access = Access {
                row,
                element,
                offset_bytes,
            };
            let element = if element == Element::U8 {
                Element::U16
            } else {
                Element::U32
            };
            (
                value,
                match pace {
                    Pace::Each => Fetch::Each(access),
                    Pace::Once => Fetch::Once(access),
                    Pace::Pairs { second } => Fetch::OfPair {
                        pairs: Access { element, ..access },
                        second,
                    },
                },
            )
        });
        let fetches = fetches.collect();
        (rows, fetches)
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
                return (
                    Input::pointwise(self.gather(gather, body, extent)),
                    Pace::Each,
                );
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
        let line = self.line_of(plane);
        let mut input = Input {
            line,
            x,
            columns: 1,
            y,
            border,
        };
        let pace = match x.map {
            Map::SAME
            | Map::Shifted {
                reversed: false, ..
            } => Pace::Each,
            Map::Scaled { times: 0, .. } => Pace::Once,
            _ if lanes::is_paired(&read, self.setting.plan.program()) => {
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
                            true,
                        );
                        builder.add(Work::ResampleX(None), extent, vec![row], &[element])[0]
                    });
                (input.line, input.x) = (fetched, Index::SAME);
                Pace::Each
            }
        };
        (self.bordered(input, extent, false), pace)
    }

    fn taps(&mut self, taps: Taps, finish: Finish, extent: Extent) -> LineId {
        self.once(Recipe::Taps(taps, finish, extent), |builder| {
            let Read {
                plane,
                x,
                y,
                border,
            } = taps.first;
            let (line, border) = builder.weighable(plane, border);
            let count = builder.setting.plan.program().taps[taps.weights].count;
            let columns = if taps.axis == Axis::X { count } else { 1 };
            let first = builder.bordered(
                Input {
                    line,
                    x,
                    columns,
                    y,
                    border,
                },
                extent,
                true,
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
