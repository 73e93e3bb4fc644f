//! How many strips and bands a group is cut into, and whether it is worth more than one thread.

use super::{
    Setting, bands,
    flow::{Flow, Work},
    strips,
};

pub(super) fn knob(name: &str, default: usize) -> usize {
    std::env::var(name)
        .ok()
        .and_then(|v| v.parse().ok())
        .unwrap_or(default)
}

pub(super) struct Tiling {
    pub strips: usize,
    pub bands: usize,
    pub threaded: bool,
    /// Whether the planes are too large to be in a core's own cache.
    pub prefetches: bool,
}

pub(super) fn choose(flow: &Flow, setting: Setting<'_>) -> Tiling {
    let program = setting.plan.program();
    let (widths, _) = strips::spans(flow, 0, 1, program);
    let rows = flow
        .roots()
        .map(|(_, region)| region.y.len())
        .max()
        .unwrap_or(1);
    let sample = bands::sample(flow, rows, program);

    // A rough count of vector operations for one picture.
    let mut work = 0;
    let mut buffer_bytes = 0;
    for (id, task) in flow.tasks.iter() {
        let pixel_bytes: usize = task
            .outputs
            .iter()
            .map(|&l| flow.lines[l].element.size())
            .sum();
        let weight = match &task.work {
            Work::Loop(kernel, _) => kernel.code.cost(),
            Work::Gather(..) | Work::LookUp(_) => 64 * task.outputs.len(),
            Work::Transpose(..) => 16 * pixel_bytes,
            _ => 8 * (task.inputs.len() + task.inputs[0].columns),
        };
        work += (widths[id].len() * weight / 64 + 32) * task.extent.height;
        buffer_bytes += widths[id].len() * pixel_bytes * sample.slots[id];
    }
    let threaded =
        setting.threads > 1 && work.saturating_mul(program.batch) > knob("PG_WORK", 60_000);

    let narrowest = flow
        .roots()
        .map(|(_, region)| region.x.len())
        .max()
        .unwrap_or(1);
    let strips = (buffer_bytes.div_ceil(knob("PG_BUF", 256) << 10))
        .min(narrowest / knob("PG_MINW", 512))
        .max(1);

    let wanted = if threaded {
        (setting.threads * knob("PG_TILES", 4)).div_ceil(program.batch * strips)
    } else {
        1
    };
    let least = if threaded {
        setting.threads.div_ceil(program.batch * strips)
    } else {
        1
    };
    let affordable = rows / (knob("PG_HALO", 16) * sample.repeated_rows).max(8);
    let bands = wanted
        .min(affordable)
        .max(least)
        .max(rows.div_ceil(512))
        .next_multiple_of(least)
        .min(rows);
    let in_memory = flow
        .lines
        .values()
        .iter()
        .filter(|line| line.is_in_memory());
    let bytes: usize = in_memory
        .map(|line| line.extent.area() * line.element.size())
        .sum();
    let prefetches =
        flow.tasks.len() > 1 && bytes.saturating_mul(program.batch) > knob("PG_PF", 1024) << 10;
    Tiling {
        strips,
        bands,
        threaded,
        prefetches,
    }
}
