//! The tables of the tasks that read their rows at mapped columns, for one strip.

use std::sync::Arc;

use foldhash::HashMap;
use pixgraph_ir::{Element, Index, Map, Span, TapsId};

use super::{
    Setting,
    flow::{Flow, Line, Loop, Picking, Task, Work},
};
use crate::{
    lanes::{Finish, Kernel, LaneCode, Lanes, Picks},
    routines::{Columns, Sources, Weighing},
};

pub(super) enum Tables {
    None,
    Columns(Arc<Columns>),
    /// With the form of the task's loop that follows them.
    Picks(Arc<Kernel>, Arc<Picks>),
}

impl Tables {
    /// The form of a loop's kernel that runs in this strip, and the table that it follows.
    #[inline(always)]
    pub(super) fn for_loop<'a>(&'a self, kernel: &'a Kernel) -> (&'a Kernel, Option<&'a Picks>) {
        match self {
            Self::Picks(own, picks) => (own, Some(picks)),
            Self::None | Self::Columns(_) => (kernel, None),
        }
    }
}

/// The channels of an image are resampled alike, so they share their tables.
pub(super) struct TableMaker<'a> {
    flow: &'a Flow,
    setting: Setting<'a>,
    columns: HashMap<(Picking, Span, Element), Arc<Columns>>,
    picks: HashMap<(Picking, Span), Arc<Picks>>,
}

impl<'a> TableMaker<'a> {
    pub(super) fn new(flow: &'a Flow, setting: Setting<'a>) -> Self {
        let (columns, picks) = Default::default();
        Self {
            flow,
            setting,
            columns,
            picks,
        }
    }

    pub(super) fn of(&mut self, task: &Task, span: Span) -> Tables {
        match task.work {
            Work::ResampleX(taps) => self.columns(task, span, taps),
            // Machine code follows a table only if a pick is left in it.
            Work::Loop(Loop {
                ref kernel,
                picking: Some(picking),
                ..
            }) if kernel.code.picks() => self.picks(task, span, kernel, picking),
            _ => Tables::None,
        }
    }

    fn columns(&mut self, task: &Task, span: Span, taps: Option<(TapsId, Finish)>) -> Tables {
        let (input, setting) = (task.inputs[0], self.setting);
        let Line {
            element, channels, ..
        } = self.flow.lines[input.line];
        let picking = Picking {
            map: input.x.map,
            taps,
        };
        let make = || {
            let firsts = &firsts(picking.map, span, channels, setting);
            let sources = Sources {
                firsts,
                channels,
                element,
            };
            Arc::new(Columns::new(
                sources,
                weighing(picking, span, setting),
                setting.isa,
            ))
        };
        let columns = self
            .columns
            .entry((picking, span, element))
            .or_insert_with(make);
        Tables::Columns(Arc::clone(columns))
    }

    fn picks(&mut self, task: &Task, span: Span, kernel: &Arc<Kernel>, picking: Picking) -> Tables {
        let (channels, setting) = (self.flow.lanes_per_pixel(task), self.setting);
        let make = || {
            let weights = weighing(picking, span, setting)
                .into_iter()
                .flat_map(|weighing| {
                    (0..span.len() * channels).map(move |lane| weighing.byte_pairs(lane / channels))
                });
            let lanes = Lanes {
                firsts: &firsts(picking.map, span, channels, setting),
                apart: channels,
                weights: &weights.collect::<Vec<_>>(),
            };
            Arc::new(Picks::new(&lanes, setting.isa.generated_bytes()))
        };
        let picks = Arc::clone(self.picks.entry((picking, span)).or_insert_with(make));
        let code = LaneCode {
            reach: picks.is_whole.then_some(picks.reach),
            ..kernel.code.clone()
        };
        Tables::Picks(setting.kernels.get(code, setting.isa), picks)
    }
}

/// The element that each lane reads first, from the start of the footprint.
fn firsts(map: Map, span: Span, channels: usize, setting: Setting<'_>) -> Vec<usize> {
    let (index, program) = (Index::from(map), setting.plan.program());
    let left = index.footprint(span, program).start;
    let pixels = span
        .iter()
        .map(|x| (index.apply(x, program) - left) as usize);
    pixels
        .flat_map(|x| x * channels..(x + 1) * channels)
        .collect()
}

fn weighing(picking: Picking, span: Span, setting: Setting<'_>) -> Option<Weighing<'_>> {
    picking.taps.map(|(taps, finish)| Weighing {
        table: &setting.plan.program().taps[taps],
        first: span.start as usize,
        finish,
    })
}
