//! Bounds inference: the part of each task that one strip of the image needs.

use pixgraph_ir::{Axis, IdVec, Program, ReadBorder, Rect, Span, TableId};
use pixgraph_scheduler::Plan;

use crate::{
    group::flow::{Flow, Layer, Line, LineId, Store, Task, TaskId},
    lanes::VECTOR_BYTES,
};

pub(super) struct Regions {
    /// What each task computes. The rows are exact for roots, and an estimate for the others.
    pub computed: IdVec<TaskId, Rect>,
    /// What is read of each line, its border included.
    pub read: IdVec<LineId, Rect>,
}

impl Regions {
    /// For strip `number` of `count`. It works back from the roots.
    pub(super) fn of(flow: &Flow, plan: &Plan, number: usize, count: usize) -> Self {
        let program = plan.program();
        let mut computed = flow.tasks.map(|_| Rect::default());
        let mut read = flow.lines.map(|_| Rect::default());
        for (id, task) in flow.tasks.iter().rev() {
            let own = match task.root {
                Some(layer) => {
                    let Rect { x, y } = written(flow, task, layer, plan);
                    let x = share(x, number, count, VECTOR_BYTES);
                    Rect { x, y }
                }
                None => (task.outputs.iter()).fold(Rect::default(), |all, &line| {
                    union(all, inside(&flow.lines[line], read[line], program))
                }),
            };
            for input in &task.inputs {
                let [x, y] =
                    Axis::BOTH.map(|axis| task.reads(input, axis, own.along(axis), program));
                read[input.line] = union(read[input.line], Rect { x, y });
            }
            computed[id] = own;
        }
        Self { computed, read }
    }
}

/// Unlike [`Rect::union`], it keeps the columns of a region that has no rows.
fn union(a: Rect, b: Rect) -> Rect {
    let (x, y) = (a.x.union(b.x), a.y.union(b.y));
    Rect { x, y }
}

/// What a root writes: all that later steps need of its outputs, within its layer.
fn written(flow: &Flow, task: &Task, layer: Layer, plan: &Plan) -> Rect {
    let stored = task
        .outputs
        .iter()
        .map(|&line| match flow.lines[line].store {
            Store::Plane(plane) => plan.stored(plane),
            _ => unreachable!("a root writes to planes"),
        });
    let Rect { x, y } = stored.fold(Rect::default(), Rect::union);
    let step = |table: Option<TableId>| Some(plan.program().tables[table?].step? as i64);
    let rows = Span::new(
        step(layer.top).unwrap_or(y.start),
        step(layer.bottom).unwrap_or(y.end),
    );
    let y = y.intersect(rows);
    Rect { x, y }
}

/// The pixels of a line that reads of this region take.
fn inside(line: &Line, read: Rect, program: &Program) -> Rect {
    Rect {
        x: side_border(line).resolve_span(read.x, line.size.width.of(program)),
        y: read.y.intersect(Span::of(line.size.height.of(program))),
    }
}

/// What lies to the left and right of a line's rows.
pub(super) fn side_border(line: &Line) -> ReadBorder {
    match line.store {
        Store::Ring {
            border: Some(border),
            ..
        } => border,
        _ => ReadBorder::Inside,
    }
}

/// Part `number` of `parts` of a span, cut at multiples of `grain` from its start.
pub(in crate::group) fn share(span: Span, number: usize, parts: usize, grain: usize) -> Span {
    if parts == 1 {
        return span;
    }
    let cut = |n: usize| {
        let len = (span.len() * n / parts).next_multiple_of(grain);
        span.start + len.min(span.len()) as i64
    };
    Span::new(cut(number), cut(number + 1))
}
