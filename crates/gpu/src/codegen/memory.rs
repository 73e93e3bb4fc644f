//! Loads and stores, each as wide as the alignment of its address allows.

use pixgraph_ir::{Axis, Element, PlaneId, Type};
use pixgraph_scheduler::Home;

use super::{
    arithmetic::Typed,
    block::{Builder, Path},
    coords::{At, Coord},
    dag::{Access, Node, Op},
    operation::{Operation, Sign, Ty},
    signature::Quantity,
};
use crate::layout::{ALIGNMENT, Layout};

/// One row of a buffer.
#[derive(Clone, Copy)]
struct Row {
    buffer: Option<usize>,
    pitch: Node,
    /// The offset of its first byte.
    start: Node,
}

/// The alignment of multiples of `bytes`, up to that of a row.
fn alignment(bytes: i64) -> i64 {
    (1 << bytes.trailing_zeros()).min(ALIGNMENT as i64)
}

impl Builder<'_, '_> {
    fn row(&mut self, plane: PlaneId, y: Node) -> Row {
        let buffer = self.signature.buffer(plane);
        let pitch = self.word(Quantity::Pitch(buffer));
        Row {
            buffer: Some(buffer),
            pitch,
            start: self.dag.apply(Operation::WideProduct, &[y, pitch]),
        }
    }

    /// The element of a stored plane. It is some element, or padding, if `at` is outside.
    pub fn load(&mut self, plane: PlaneId, [x, y]: At) -> Node {
        let layout = Layout::of(self.group.plan, plane);
        let y = self.confined(y, plane, Axis::Y);
        let y = self.position(y);
        let (row, size) = (self.row(plane, y), layout.element.size() as i64);
        let pixel = layout.pixel_bytes as i64;
        let (aligned, byte) = (
            alignment(i64::from(x.step) * pixel),
            x.offset * pixel + layout.channel_bytes as i64,
        );
        let column = self.dag.times(x.base, pixel);
        let bits = if aligned >= 4 {
            let start = byte - byte.rem_euclid(aligned);
            // The chunk is inside if any of its pixels is: rows are padded to whole chunks.
            let known = x.with_offset(if (0..pixel).contains(&start) {
                0
            } else {
                x.offset
            });
            let is_safe = self.is_inside(known, plane, Axis::X);
            let chunk = self.chunk(row, column, start, aligned, is_safe);
            self.part(chunk, aligned, byte - start, size)
        } else if x.run >= 4 {
            let word = self.unaligned_word(row, column, byte - byte.rem_euclid(4));
            self.part(word, 4, byte.rem_euclid(4), size)
        } else if let Some(&tapped) = self.tapped.get(&(x.base, x.offset))
            && pixel == 1
            && self.is_inside(x, plane, Axis::X)
        {
            // At the end of a row all four taps lie in the first word, and there may be no second.
            let [low, high] =
                [0, 4].map(|offset| self.chunk(row, tapped.column, offset, 4, offset == 0));
            let word = self
                .dag
                .apply(Operation::Permute, &[low, high, tapped.order]);
            self.part(word, 4, tapped.byte, 1)
        } else {
            let x = self.confined(x, plane, Axis::X);
            let column = self.dag.times(x.base, pixel);
            self.chunk(
                row,
                column,
                x.offset * pixel + layout.channel_bytes as i64,
                size,
                true,
            )
        };
        let value = self.decode(bits, layout.element);
        self.dag.resize(
            Typed(value, Type::of(layout.element)),
            self.group.program.planes[plane].ty,
        )
    }

    /// A number of a table in the constants. `at` is inside it.
    pub fn entry(&mut self, table: Quantity, at: Coord, is_float: bool) -> Node {
        let (table, aligned) = (self.word(table), alignment(4 * i64::from(at.step)));
        let (start, column) = (
            self.dag.apply_to(Operation::WideProduct, table, 4),
            self.dag.times(at.base, 4),
        );
        let within = (4 * at.offset).rem_euclid(aligned);
        let access = Access {
            buffer: None,
            offset: 4 * at.offset - within,
            bytes: aligned as u32,
        };
        let chunk = self.dag.push(Ty::U32, Op::Load(access), &[start, column]);
        let bits = self.part(chunk, aligned, within, 4);
        self.decode(bits, if is_float { Element::F32 } else { Element::I32 })
    }

    /// An aligned load, moved into the row unless it is known to be there.
    fn chunk(
        &mut self,
        row: Row,
        mut column: Node,
        mut offset: i64,
        bytes: i64,
        is_safe: bool,
    ) -> Node {
        if !is_safe {
            let operands = [
                self.dag.plus(column, offset),
                self.dag.plus(row.pitch, 1 - bytes),
            ];
            (column, offset) = (self.dag.apply(Operation::Replicate, &operands), 0);
        }
        let access = Access {
            buffer: row.buffer,
            offset,
            bytes: bytes as u32,
        };
        self.dag
            .push(Ty::U32, Op::Load(access), &[row.start, column])
    }

    /// Four bytes from anywhere, out of the two aligned words that hold them.
    fn unaligned_word(&mut self, row: Row, column: Node, offset: i64) -> Node {
        let [aligned, first] = [!3, 3].map(|mask| self.dag.apply_to(Operation::And, column, mask));
        let [low, high] =
            [offset, offset + 4].map(|offset| self.chunk(row, aligned, offset, 4, false));
        self.dag.apply(Operation::BytesFrom, &[low, high, first])
    }

    /// The `size` bytes from `byte` on, of a chunk.
    fn part(&mut self, chunk: Node, chunk_bytes: i64, byte: i64, size: i64) -> Node {
        let (lane, within) = (byte as u32 / 4, byte as u32 % 4);
        let mut word = |lane| {
            if chunk_bytes == 4 {
                chunk
            } else {
                self.dag.push(Ty::U32, Op::Lane(lane), &[chunk])
            }
        };
        let low = word(lane);
        match size {
            1 => self.dag.push(Ty::U32, Op::Byte(within), &[low]),
            2 => self.dag.push(Ty::U32, Op::Half(within / 2), &[low]),
            4 => low,
            _ => {
                let high = word(lane + 1);
                self.dag.apply(Operation::Concatenate, &[high, low])
            }
        }
    }

    #[deny(clippy::wildcard_enum_match_arm)]
    fn decode(&mut self, bits: Node, element: Element) -> Node {
        match element {
            Element::I8 => self.dag.apply(Operation::ExtendByte, &[bits]),
            Element::I16 => self.dag.apply(Operation::ExtendHalf, &[bits]),
            Element::F16 => self.dag.apply(Operation::FromHalf, &[bits]),
            Element::F32 => self.dag.apply(Operation::FloatOfBits, &[bits]),
            Element::U8
            | Element::U16
            | Element::U32
            | Element::I32
            | Element::U64
            | Element::I64 => bits,
            _ => unreachable!("every element type is listed"),
        }
    }

    /// The bits of a sample: one value of up to a word, or two words.
    fn encode(&mut self, value: Typed, element: Element) -> Vec<Node> {
        let value = self.dag.resize(value, Type::of(element));
        match element {
            Element::F16 => vec![self.dag.apply(Operation::ToHalf, &[value])],
            Element::F32 => vec![self.dag.apply(Operation::BitsOfFloat, &[value])],
            Element::U64 | Element::I64 => {
                let high = (self.dag).apply_to(Operation::ShiftRight(Sign::Unsigned), value, 32);
                Vec::from([value, high].map(|half| self.dag.apply(Operation::Narrow, &[half])))
            }
            _ => vec![value],
        }
    }

    /// Computes and stores one row of the block, for every stored plane.
    pub fn store_row(&mut self, at: At) {
        let group = self.group;
        for plane in &group.stored {
            match group.plan.home(*plane) {
                Home::Output { output, channel } if !group.program.outputs[output].is_apart() => {
                    if channel == 0 {
                        self.store(&group.program.outputs[output].planes, at);
                    }
                }
                _ => self.store(std::slice::from_ref(plane), at),
            }
        }
    }

    fn store(&mut self, channels: &[PlaneId], [x, y]: At) {
        let layout = Layout::of(self.group.plan, channels[0]);
        let mut pieces = Vec::new();
        for (column, &plane) in
            (0..x.run).flat_map(|column| channels.iter().map(move |plane| (column, plane)))
        {
            let value = self.sample(plane, [x.moved(column.into()), y]);
            pieces.extend(self.encode(value, layout.element));
        }
        let (pixel, piece) = (layout.pixel_bytes as i64, layout.element.size().min(4));
        let bytes = match alignment(i64::from(x.run) * pixel) {
            aligned @ 4.. => aligned as usize,
            _ => piece,
        };
        let position = self.position(y);
        let (row, column) = (
            self.row(channels[0], position),
            self.dag.times(x.base, pixel),
        );
        for (n, chunk) in pieces.chunks(bytes / piece).enumerate() {
            let offset = (n * bytes) as i64;
            let words = chunk
                .chunks(4 / piece)
                .map(|word| self.dag.pack(word, self.packs));
            let value = match words.collect::<Vec<_>>()[..] {
                [word] => word,
                ref words => self.dag.push(Ty::U32, Op::Vector, words),
            };
            let mut operands = vec![row.start, column, value];
            operands.extend(self.store_guard(channels[0], [x.moved(offset / pixel), y]));
            self.dag.push(
                Ty::U32,
                Op::Store(Access {
                    buffer: row.buffer,
                    offset,
                    bytes: bytes as u32,
                }),
                &operands,
            );
        }
    }

    /// Whether the first pixel of a chunk is inside. The rest then lies in the row or its padding.
    fn store_guard(&mut self, plane: PlaneId, at: [Coord; 2]) -> Option<Node> {
        let [x, y] = Axis::BOTH.map(|axis| {
            let at = at[axis as usize];
            (self.path == Path::Edge && at.offset != 0).then(|| self.is_within(at, plane, axis))
        });
        self.dag.both(x, y)
    }
}
