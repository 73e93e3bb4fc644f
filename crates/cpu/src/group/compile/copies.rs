//! Removes the tasks that only copy rows. Each pass leaves the copy with an output that nothing reads, and
//! [`Flow::without_unread`] then drops it.

use std::mem;

use pixgraph_ir::{Index, Map};

use super::Compiler;
use crate::group::flow::{Crop, Flow, Input, Layer, LineId, Store, Task, TaskId, Work};

/// Lets the readers of a crop read the line that it is cut from, if they need no border beside its rows.
pub(super) fn read_in_place(flow: &mut Flow, cx: &Compiler<'_>) {
    let readers = flow.readers();
    for id in flow.tasks.ids() {
        let task = &flow.tasks[id];
        let (&[read], &[copy], Some(own)) = (&task.inputs[..], &task.outputs[..], task.as_loop())
        else {
            continue;
        };
        let source = &flow.lines[read.line];
        let is_shift = |index: Index| {
            matches!(
                index.map,
                Map::SAME
                    | Map::Shifted {
                        reversed: false,
                        ..
                    }
            )
        };
        if own.code.is_copy()
            && matches!(flow.lines[copy].store, Store::Ring { border: None, .. })
            && !matches!(source.store, Store::Table(..))
            && (is_shift(read.x) && is_shift(read.y) && read.crop.is_none())
            && cx.stays_inside(read.y, task.size.height, source.size.height)
        {
            let crop = Some(Crop {
                origin: [read.x, read.y],
                height: task.size.height,
            });
            for &reader in &readers[copy] {
                for input in flow.tasks[reader]
                    .inputs
                    .iter_mut()
                    .filter(|input| input.line == copy)
                {
                    (input.line, input.crop) = (read.line, crop);
                }
            }
        }
    }
}

/// Lets a task write to planes itself, if each of its outputs is only copied there.
pub(super) fn write_in_place(flow: &mut Flow, cx: &Compiler<'_>) {
    let readers = flow.readers();
    for id in flow.tasks.ids() {
        let sole_copy = |&line: &LineId| match readers[line][..] {
            [reader] if is_needless_copy(&flow.tasks[reader], &flow.tasks[id], cx) => Some(reader),
            _ => None,
        };
        let copies: Option<Vec<_>> = flow.tasks[id].outputs.iter().map(sole_copy).collect();
        let Some(copies @ &[first, ..]) = copies.as_deref() else {
            continue;
        };
        let (read, Task { size, root, .. }) = (flow.tasks[first].inputs[0], &flow.tasks[first]);
        let (size, root) = (*size, *root);
        if copies.iter().any(|&copy| flow.tasks[copy].root != root) {
            continue;
        }
        if !copies_same_rows(&flow.tasks[first], &flow.tasks[id], cx) {
            let maker = &mut flow.tasks[id];
            (maker.inputs[0].y, maker.inputs[0].border, maker.size) = (read.y, read.border, size);
        }
        for (number, &copy) in copies.iter().enumerate() {
            swap_outputs(flow, id, number, copy);
        }
    }
}

/// In a group of pointwise loops whose every row is also copied to a plane, the loops pass their rows on
/// through those planes. They run in order on the same rows, so a row is written before it is read.
pub(super) fn read_back(flow: &mut Flow, cx: &Compiler<'_>) {
    let (readers, mut copies) = (flow.readers(), Vec::new());
    for (id, task) in flow.tasks.iter().filter(|(_, task)| task.root.is_none()) {
        for (number, &line) in task.outputs.iter().enumerate() {
            let is_copy = |reader: &&TaskId| is_needless_copy(&flow.tasks[**reader], task, cx);
            let Some(&copy) = readers[line].iter().find(is_copy) else {
                return;
            };
            copies.push((id, number, copy));
        }
    }
    if copies.is_empty() || !is_pointwise_on_whole_planes(flow, cx) {
        return;
    }
    for (maker, number, copy) in copies {
        let in_ring = flow.tasks[maker].outputs[number];
        swap_outputs(flow, maker, number, copy);
        let in_plane = flow.tasks[maker].outputs[number];
        for &reader in &readers[in_ring] {
            let inputs = flow.tasks[reader].inputs.iter_mut();
            (inputs.filter(|input| input.line == in_ring)).for_each(|input| input.line = in_plane);
        }
    }
}

/// Gives the plane to the maker, and the ring buffer to the copy.
fn swap_outputs(flow: &mut Flow, maker: TaskId, number: usize, copy: TaskId) {
    let in_ring = flow.tasks[maker].outputs[number];
    flow.tasks[maker].outputs[number] = mem::replace(&mut flow.tasks[copy].outputs[0], in_ring);
    flow.tasks[maker].root = flow.tasks[copy].root.take();
}

/// Whether all tasks are loops of one size that read only their own pixels, and all roots write every pixel.
fn is_pointwise_on_whole_planes(flow: &Flow, cx: &Compiler<'_>) -> bool {
    let size = flow.tasks.values()[0].size;
    let is_pointwise = |input: &Input| {
        let line = &flow.lines[input.line];
        input.is_pointwise() && line.size == size && !matches!(line.store, Store::Table(..))
    };
    let is_whole = |&line: &LineId| match flow.lines[line].store {
        Store::Plane(plane) => cx.guards.ask_plan(cx.plan, plane, |plan, plane| {
            plan.stored(plane) == plan.program().planes[plane].extent.rect()
        }),
        _ => true,
    };
    flow.tasks.values().iter().all(|task| {
        matches!(task.work, Work::Loop(..))
            && task.size == size
            && task.root.is_none_or(|layer| layer == Layer::default())
            && task.inputs.iter().all(is_pointwise)
            && task.outputs.iter().all(is_whole)
    })
}

/// Whether `task` is a root that copies an output of `maker`, which could write there itself.
fn is_needless_copy(task: &Task, maker: &Task, cx: &Compiler<'_>) -> bool {
    let (&[read], Some(_)) = (&task.inputs[..], task.root) else {
        return false;
    };
    let is_copy = match &task.work {
        Work::Loop(own) => own.code.is_copy(),
        work => matches!(work, Work::Copy),
    };
    let same_columns =
        (read.x, read.crop) == (Index::SAME, None) && task.size.width == maker.size.width;
    // These two make each row from the same row of their one input, so they can take over any row index.
    let any_rows = matches!(maker.work, Work::ResampleX(None) | Work::Reorder(_));
    is_copy && same_columns && (any_rows || copies_same_rows(task, maker, cx))
}

/// Whether each row of `copy` is the row of that number that `maker` makes.
fn copies_same_rows(copy: &Task, maker: &Task, cx: &Compiler<'_>) -> bool {
    let is_upper_layer = |layer: Layer| {
        let subject = (layer.bottom, maker.size.height);
        cx.guards
            .ask(cx.program, subject, |program, (bottom, height)| {
                let end = bottom.and_then(|table| program.tables[table].step);
                end.is_some_and(|end| end <= height.of(program))
            })
    };
    copy.inputs[0].y == Index::SAME
        && (cx.stays_inside(Index::SAME, copy.size.height, maker.size.height)
            || copy.root.is_some_and(is_upper_layer))
}
