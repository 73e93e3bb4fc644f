//! What a read sees outside its plane, on the edge path.
//!
//! A fused plane's border is made of that plane's own values. Where the block's base is inside the plane,
//! each of those is a near neighbour that is in a register anyway, so a few selects pick it. Elsewhere
//! the coordinate is resolved first, and the plane is evaluated there.

use pixgraph_ir::{Axis, Border, Gather, PlaneId, Read, ReadBorder, Scalar, Type};

use super::{
    arithmetic::Typed,
    block::{Builder, Path},
    coords::{At, Coord, Located},
    dag::Node,
    operation::Operation,
};

/// Selects serve reads at offsets up to this. Their number grows with its square.
pub(crate) const MAX_REACH: i64 = 8;

/// A place in a plane that is extended by selects.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Extended {
    plane: PlaneId,
    border: ReadBorder,
    at: At,
    /// For each axis that is still to be extended, how far backwards and forwards.
    reach: [Option<[i64; 2]>; 2],
}

impl Builder<'_, '_> {
    /// The value of a read that lands at `place`.
    pub fn read(&mut self, read: &Read, place: [Located; 2], ty: Type) -> Node {
        let (plane, border, mut at) = (read.plane, read.border, place.map(|place| place.at));
        if self.path == Path::Interior || border == Border::Inside {
            let sample = self.sample(plane, at);
            return self.dag.resize(sample, ty);
        }
        let mut reach = Axis::BOTH.map(|axis| {
            place[axis as usize]
                .anchored
                .then(|| self.group.reach(read, axis))
        });
        if border.is_filled() {
            let [x, y] = Axis::BOTH
                .map(|axis| self.inside_test(at[axis as usize], reach[axis as usize], plane, axis));
            let (inside, sample) = (self.dag.both(x, y), self.sample(plane, at));
            return self.or_fill(inside, sample, plane, border, ty);
        }
        for (n, axis) in Axis::BOTH.into_iter().enumerate() {
            // Selects pay only for neighbours that are in registers: those of a fused plane, and columns that are
            // loaded together. Any other is simply loaded from its resolved place.
            let in_registers = self.group.computes(plane) || (axis == Axis::X && at[n].run > 1);
            // A reflection that reaches past the block takes many selects, and as many registers. They pay only
            // if they save evaluating one window again for each tap of another.
            let most = match border == Border::Replicate || self.group.nests[n] {
                true => MAX_REACH,
                false => MAX_REACH.min(at[n].run.into()),
            };
            let near = |reach: &[i64; 2]| reach.iter().all(|&far| far <= most);
            let needs_none = reach[n] == Some([0, 0]);
            reach[n] =
                reach[n].filter(|reach| in_registers && border != Border::Wrap && near(reach));
            if reach[n].is_none() && !needs_none && !self.is_inside(at[n], plane, axis) {
                at[n] = self.resolved(at[n], plane, border, axis);
            }
        }
        self.extend(Extended {
            plane,
            border,
            at,
            reach,
        })
    }

    /// The value of a gather. Its coordinates come from the data, so both paths check them.
    pub fn gather(&mut self, gather: &Gather, place: [Node; 2], ty: Type) -> Node {
        let (plane, border) = (gather.plane, gather.border);
        let (mut at, mut inside) = (place.map(Coord::lone), None);
        for (n, axis) in Axis::BOTH.into_iter().enumerate() {
            at[n].offset = gather.offset[n].into();
            if (self.dag.bits_of(place[n]), at[n].offset) == (Some(0), 0) {
                self.note_inside(at[n], plane, axis);
                continue;
            }
            let test = self.is_within(at[n], plane, axis);
            inside = self.dag.both(inside, Some(test));
            at[n] = self.resolved(at[n], plane, border, axis);
        }
        let sample = self.sample(plane, at);
        self.or_fill(inside, sample, plane, border, ty)
    }

    fn or_fill(
        &mut self,
        inside: Option<Node>,
        sample: Typed,
        plane: PlaneId,
        border: ReadBorder,
        ty: Type,
    ) -> Node {
        let sample = self.dag.resize(sample, ty);
        let fill = match (inside, border) {
            (Some(_), Border::Constant(fill)) => self.uniform(fill, ty),
            (Some(_), Border::Undefined) => {
                let element = self.group.program.planes[plane].element;
                self.dag.scalar(Scalar::nearest(0.0, element), ty)
            }
            _ => return sample,
        };
        inside.map_or(sample, |inside| self.dag.select(inside, sample, fill))
    }

    pub fn is_within(&mut self, at: Coord, plane: PlaneId, axis: Axis) -> Node {
        let (position, length) = (self.position(at), self.length(plane, axis));
        self.dag.below(position, length)
    }

    /// The test of whether a coordinate is inside. There is none if it is sure to be, wherever the value is used.
    fn inside_test(
        &mut self,
        at: Coord,
        reach: Option<[i64; 2]>,
        plane: PlaneId,
        axis: Axis,
    ) -> Option<Node> {
        let may_leave =
            reach.is_none_or(|reach| at.offset != 0 && reach[usize::from(at.offset > 0)] > 0);
        may_leave.then(|| self.is_within(at, plane, axis))
    }

    /// The coordinate inside the plane that stands for `at`.
    fn resolved(&mut self, at: Coord, plane: PlaneId, border: ReadBorder, axis: Axis) -> Coord {
        let operation = match border {
            Border::Reflect => Operation::Reflect,
            Border::Reflect101 => Operation::Reflect101,
            Border::Wrap => Operation::Wrap,
            Border::Inside | Border::Replicate | Border::Constant(_) | Border::Undefined => {
                Operation::Replicate
            }
        };
        let operands = [self.position(at), self.length(plane, axis)];
        let resolved = Coord::lone(self.dag.apply(operation, &operands));
        self.note_inside(resolved, plane, axis);
        resolved
    }

    fn extend(&mut self, place: Extended) -> Node {
        if let Some(&node) = self.extended.get(&place) {
            return node;
        }
        let node = match place.reach {
            [_, Some(reach)] => self.extend_along(place, Axis::Y, reach),
            [Some(reach), None] => self.extend_along(place, Axis::X, reach),
            [None, None] => self.sample(place.plane, place.at).0,
        };
        self.extended.insert(place, node);
        node
    }

    fn extend_along(&mut self, place: Extended, axis: Axis, reach: [i64; 2]) -> Node {
        let (n, Extended { plane, border, .. }) = (axis as usize, place);
        let at = place.at[n];
        let neighbour = |offset, extended: bool| {
            let mut other = place;
            (other.at[n].offset, other.reach[n]) = (offset, extended.then_some(reach));
            other
        };
        let mut value = self.extend(neighbour(at.offset, false));
        let stand_ins = stand_ins(at, border, reach);
        if border == Border::Replicate && !stand_ins.is_empty() && at.offset.abs() <= 8 * MAX_REACH
        {
            // The next one inwards has been replicated already.
            let inner = self.extend(neighbour(at.offset - at.offset.signum(), true));
            let inside = self.is_within(at, plane, axis);
            return self.select_along(axis, inside, value, inner);
        }
        for offset in stand_ins {
            // A stand-in is inside, where extending changes nothing. Taking the extended value where
            // that makes no cycle keeps one copy of each in registers.
            let extended =
                (0..=8 * MAX_REACH).contains(&offset) && (at.offset < 0 || offset < at.offset);
            let other = self.extend(neighbour(offset, extended));
            let operands = [
                self.resolved(at, plane, border, axis).base,
                self.position(at.with_offset(offset)),
            ];
            let is_it = self.dag.apply(Operation::Equal, &operands);
            value = self.select_along(axis, is_it, other, value);
        }
        value
    }

    fn select_along(&mut self, axis: Axis, condition: Node, yes: Node, no: Node) -> Node {
        match axis {
            Axis::X => self.dag.select(condition, yes, no),
            Axis::Y => self.dag.select_in_row(condition, yes, no),
        }
    }
}

/// Every other offset that can stand for `at`, for any length of the plane and any base inside it.
fn stand_ins(at: Coord, border: ReadBorder, [before, after]: [i64; 2]) -> Vec<i64> {
    let mut found = Vec::new();
    let outside = if at.offset < 0 { 1..=before } else { 1..=after };
    // Past twice the reach, a longer plane gives nothing new.
    let spare = 0..=2 * before.max(after);
    for (distance, spare) in
        outside.flat_map(|distance| spare.clone().map(move |spare| (distance, spare)))
    {
        let (base, len) = match at.offset < 0 {
            true => (-distance - at.offset, -distance - at.offset + 1 + spare),
            false => (spare, spare + at.offset + 1 - distance),
        };
        if (0..len).contains(&base) && base % i64::from(at.step) == 0 {
            found.extend(
                border
                    .resolve(base + at.offset, len as usize)
                    .map(|inside| inside as i64 - base),
            );
        }
        // A far base stands for every multiple of the step.
        if at.offset >= distance {
            let far = 2 * MAX_REACH;
            let len = (far + at.offset + 1 - distance) as usize;
            found.extend(
                border
                    .resolve(far + at.offset, len)
                    .map(|inside| inside as i64 - far),
            );
        }
    }
    found.sort_unstable();
    found.dedup();
    found
}

#[cfg(test)]
mod tests {
    use pixgraph_ir::Id;

    use super::*;

    #[test]
    fn stand_ins_cover_every_length_and_base() {
        let borders = [Border::Replicate, Border::Reflect, Border::Reflect101];
        let reaches = [[1, 1], [0, 2], [3, 1], [MAX_REACH; 2]];
        for (border, reach) in borders.into_iter().flat_map(|b| reaches.map(|r| (b, r))) {
            for (step, offset) in [1, 2, 3, 16]
                .into_iter()
                .flat_map(|s| (-20..20).map(move |o| (s, o)))
            {
                let at = Coord {
                    base: Node::from_index(0),
                    offset,
                    step,
                    run: step,
                };
                let known = stand_ins(at, border, reach);
                for (len, base) in
                    (1..70).flat_map(|len| (0..len).step_by(step as usize).map(move |b| (len, b)))
                {
                    if (-reach[0]..len + reach[1]).contains(&(base + offset)) {
                        let needed =
                            border.resolve(base + offset, len as usize).unwrap() as i64 - base;
                        assert!(
                            needed == offset || known.contains(&needed),
                            "{border} {base}+{offset} of {len}"
                        );
                    }
                }
            }
        }
    }
}
