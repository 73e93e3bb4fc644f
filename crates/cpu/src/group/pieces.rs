//! Cuts a band into pieces, so that a thread which is done early can take some from another.
//!
//! A thread that has just run the piece before has every row that the next one reads, and repeats nothing.
//! Any other first runs the earlier commands that made those rows. They use the band's own slots: leaving
//! commands out only leaves a slot alone for longer.

use pixgraph_ir::IdVec;

use super::{
    bands::{Band, Command, Script},
    flow::TaskId,
};

#[derive(Default)]
pub(super) struct Piece {
    pub catch_up: Script,
    pub own: Script,
}

/// Exactly `count` pieces, of which any at the end may be empty. `work` is that of one row of each task.
pub(super) fn cut(band: &Band, count: usize, work: &IdVec<TaskId, usize>) -> Vec<Piece> {
    let commands = &band.script.commands;
    let start = |piece: usize| match (band.turn_ends.len() * piece / count).checked_sub(1) {
        Some(turn) => band.turn_ends[turn],
        None => 0,
    };
    let mut starts = vec![(0, Vec::new())];
    for number in 1..count {
        let (own, earlier) = (
            start(number)..start(number + 1),
            earlier(band, start(number)),
        );
        let work_at = |position: usize| work[commands[position].task];
        // Rows that are read out of order, as beside a flip, can be more than a piece is worth.
        if earlier.iter().copied().map(work_at).sum::<usize>() < own.clone().map(work_at).sum() {
            starts.push((own.start, earlier));
        }
    }
    let ends = starts.iter().skip(1).map(|&(start, _)| start);
    let mut ahead = band.script.ahead.iter().copied();
    let mut pieces = Vec::new();
    for ((start, earlier), end) in starts.iter().zip(ends.chain([commands.len()])) {
        let mut piece = Piece {
            catch_up: extract(band, earlier.iter().copied()),
            own: extract(band, *start..end),
        };
        let prefetches = piece.own.commands.iter().map(|c| usize::from(c.prefetches));
        piece.own.ahead = ahead.by_ref().take(prefetches.sum()).collect();
        let no_prefetch = |command: &mut Command| command.prefetches = 0;
        piece.catch_up.commands.iter_mut().for_each(no_prefetch);
        pieces.push(piece);
    }
    pieces.resize_with(count, Piece::default);
    pieces
}

/// The commands before `start` that those from there on depend on, in order.
fn earlier(band: &Band, start: usize) -> Vec<usize> {
    let mut is_needed: Vec<_> = (band.last_readers[..start].iter())
        .map(|&reader| reader as usize >= start)
        .collect();
    for position in (0..start).rev() {
        if is_needed[position] {
            band.makers_of(position)
                .for_each(|maker| is_needed[maker] = true);
        }
    }
    (0..start).filter(|&position| is_needed[position]).collect()
}

fn extract(band: &Band, positions: impl Iterator<Item = usize>) -> Script {
    let mut script = Script::default();
    for position in positions {
        script.commands.push(band.script.commands[position]);
        (script.sources).extend(&band.script.sources[band.sources_of(position)]);
    }
    script
}

#[cfg(test)]
mod tests {
    use std::{
        collections::HashMap,
        hash::{BuildHasher, BuildHasherDefault, DefaultHasher},
    };

    use pixgraph_ir::{Border, Element, Extent, Index, Map, Program, Range};
    use pixgraph_scheduler::{Fusion, Step, Target, schedule};

    use super::*;
    use crate::{
        Isa,
        group::{RowStreaming, Setting, bands, build, flow::Flow},
        lanes::Kernels,
    };

    /// For each row that the scripts store, a hash of all the rows that went into it.
    fn stored<'a>(scripts: impl IntoIterator<Item = &'a Script>, flow: &Flow) -> Vec<u64> {
        let (mut slots, mut stored) = (HashMap::new(), Vec::new());
        for script in scripts {
            let mut sources = script.sources.iter();
            for command in &script.commands {
                let task = &flow.tasks[command.task];
                let read = task
                    .inputs
                    .iter()
                    .zip(&mut sources)
                    .map(|(input, &source)| {
                        let maker = flow.maker(input.line);
                        maker.map_or(source.into(), |maker| slots[&(maker, source)])
                    });
                let made = (command.task, command.y, read.collect::<Vec<u64>>());
                let hash = BuildHasherDefault::<DefaultHasher>::new().hash_one(made);
                match task.region {
                    Some(_) => stored.push(hash),
                    None => _ = slots.insert((command.task, command.target), hash),
                }
            }
        }
        stored
    }

    /// Cuts a band of three stages into six. Each reads the one before at its own row and at `other`.
    fn pieces_of(other: fn(&mut Program) -> Index) -> usize {
        let (mut program, extent) = (Program::new(1), Extent::new(64, 120));
        let mut plane = program.add_input(extent, Element::F32, 1)[0];
        let other = other(&mut program);
        for _ in 0..3 {
            plane = program.stage(extent, |e| {
                let far = e.read_at(plane, Index::near(1), other, Border::Reflect101);
                (0..9).fold(far, |all, _| all.sqrt() + e.read(plane))
            });
        }
        program.add_output(&[plane]);
        let target = Target {
            cost_model: &RowStreaming,
            fusion: Fusion::AcrossNodes,
        };
        let plan = &schedule(program, &target);
        let [Step::Group(stages)] = plan.steps() else {
            panic!("{plan}");
        };
        let setting = Setting {
            plan,
            isa: Isa::best(),
            threads: 1,
            kernels: &Kernels::default(),
            packed_inputs: true,
        };
        let flow = &build::flow(stages, setting);
        let mut slots = flow.tasks.map(|_| 0);
        let band = bands::schedule(flow, 1, &mut slots, plan.program()).next();
        let band = band.unwrap();
        let pieces = cut(&band, 6, &flow.tasks.map(|_| 1));
        let whole = stored([&band.script], flow);
        assert_eq!(stored(pieces.iter().map(|piece| &piece.own), flow), whole);
        for first in 0..pieces.len() {
            let rest = pieces[first..].iter().map(|piece| &piece.own);
            let found = stored([&pieces[first].catch_up].into_iter().chain(rest), flow);
            assert_eq!(found, whole[whole.len() - found.len()..], "from {first}");
        }
        let has_commands = |piece: &&Piece| !piece.own.commands.is_empty();
        pieces.iter().filter(has_commands).count()
    }

    #[test]
    fn a_thread_can_start_at_any_piece() {
        assert_eq!(pieces_of(|_| Index::near(-2)), 6);
        assert_eq!(pieces_of(|_| Index::near(3)), 6);
    }

    #[test]
    fn a_piece_is_not_cut_off_where_catching_up_would_cost_more() {
        let flipped = |program: &mut Program| {
            let origin = program.int_uniform(119, Range::of(Element::I32));
            let reversed = true;
            Map::Shifted { origin, reversed }.into()
        };
        assert!(pieces_of(flipped) < 6);
    }
}
