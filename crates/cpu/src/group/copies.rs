//! Lets a task write to the run's memory itself, where its rows would only be copied there.

use std::mem;

use pixgraph_ir::{Index, Rect};

use super::flow::{Flow, Input, LineId, Loop, Task, TaskId, Work};

/// The copies are left with the buffered lines, which nothing needs.
pub(super) fn skip(flow: &mut Flow) {
    let readers = flow.readers();
    for id in flow.tasks.ids() {
        let sole_copy = |&line: &LineId| match readers[line][..] {
            [reader] => Some((reader, copied(&flow.tasks[reader], &flow.tasks[id])?)),
            _ => None,
        };
        let copies: Option<Vec<(TaskId, _)>> =
            flow.tasks[id].outputs.iter().map(sole_copy).collect();
        let Some(copies @ &[(first, (read, region)), ..]) = copies.as_deref() else {
            continue;
        };
        if copies.iter().any(|&(_, (_, other))| other != region) {
            continue;
        }
        let extent = flow.tasks[first].extent;
        for (number, &(copy, _)) in copies.iter().enumerate() {
            let (buffered, copy) = (flow.tasks[id].outputs[number], &mut flow.tasks[copy]);
            copy.region = None;
            flow.tasks[id].outputs[number] = mem::replace(&mut copy.outputs[0], buffered);
        }
        let task = &mut flow.tasks[id];
        if !has_same_rows(read, region, task) {
            (task.inputs[0].y, task.inputs[0].border, task.extent) = (read.y, read.border, extent);
        }
        task.region = Some(region);
    }
}

/// Where every row that pointwise loops pass on is also copied to the run's memory, they pass it on there.
/// Those loops run in order on each row, so it has been written when it is read.
pub(super) fn read_back(flow: &mut Flow) {
    let Some(region) = flow.pointwise_region() else {
        return;
    };
    let (readers, mut copies) = (flow.readers(), Vec::new());
    for (id, task) in (flow.tasks.iter()).filter(|(_, task)| task.region.is_none()) {
        for (number, &line) in task.outputs.iter().enumerate() {
            let is_copy = |reader: &&TaskId| copied(&flow.tasks[**reader], task).is_some();
            let Some(&copy) = readers[line].iter().find(is_copy) else {
                return;
            };
            copies.push((id, number, copy));
        }
    }
    for (maker, number, copy) in copies {
        let buffered = flow.tasks[maker].outputs[number];
        let stored = mem::replace(&mut flow.tasks[copy].outputs[0], buffered);
        flow.tasks[maker].outputs[number] = stored;
        (flow.tasks[maker].region, flow.tasks[copy].region) = (Some(region), None);
        for &reader in &readers[buffered] {
            let inputs = flow.tasks[reader].inputs.iter_mut();
            (inputs.filter(|input| input.line == buffered)).for_each(|input| input.line = stored);
        }
    }
}

/// What a task reads and the region that it writes, if it is a copy that `maker` could do without.
fn copied(task: &Task, maker: &Task) -> Option<(Input, Rect)> {
    let (&[read], Some(region)) = (&task.inputs[..], task.region) else {
        return None;
    };
    let is_copy = match &task.work {
        Work::Loop(Loop { kernel, .. }) => kernel.code.is_copy(),
        work => matches!(work, Work::Copy),
    };
    let same_columns = read.x == Index::SAME && task.extent.width == maker.extent.width;
    // These two make each row from the same row of their input, so they can read it in any order.
    let any_rows = matches!(maker.work, Work::ResampleX(None) | Work::Reorder(_));
    (is_copy && same_columns && (any_rows || has_same_rows(read, region, maker)))
        .then_some((read, region))
}

fn has_same_rows(read: Input, region: Rect, maker: &Task) -> bool {
    read.y == Index::SAME && maker.extent.rect().y.contains(region.y)
}
