//! The fast versions of the collectives. Threads take bands of rows, and one joins what they find.

mod bands;
mod boxes;
mod components;
mod correlate;
mod distance;
mod histogram;
mod hysteresis;
mod integral;
mod median;
mod points;
mod project;
mod radix;
mod regions;
mod stats;
mod survey;
mod vectors;
mod votes;
mod watershed;

use std::mem;

use pixgraph_ir::{
    BatchAxis, Budget, Collective, Id, IdVec, List, ListDef, PlaneId, Reused, Scalar, Stop,
    ValueId,
    collective::{Flow, bin_of_rank, equalize_table, join_levels},
};
use pixgraph_scheduler::Step;

use crate::memory::Memory;
use bands::Canvas;
pub(crate) use bands::Workers;

/// Memory that is kept from run to run.
#[derive(Default)]
pub(crate) struct Workspace {
    /// For each plane that a collective reads at once, a copy if its elements are not side by side.
    packed: [Reused<u64>; MOST_PLANES],
    values: IdVec<ValueId, Scalar>,
    boxes: boxes::Suppressor,
    components: components::Labeller,
    histogram: histogram::Counter,
    hysteresis: hysteresis::Tracer,
    integral: integral::Summer,
    points: points::Finder,
    stats: stats::Measurer,
    correlate: correlate::Correlator,
    distance: distance::Ranger,
    median: median::Ranker,
    sorter: radix::Sorter,
    votes: votes::Teller,
    watershed: watershed::Flooder,
}

/// Optical flow reads the most at once.
const MOST_PLANES: usize = 2 * Flow::MOST_LEVELS;

/// What a run knows beside its inputs.
#[derive(Clone, Copy)]
pub(crate) struct Setting<'a> {
    /// Those that the run before left.
    pub earlier_lists: &'a [List],
    /// See [`Job::first_picture`](pixgraph_scheduler::Job::first_picture).
    pub first_picture: usize,
}

/// Runs a step that is not a group. `lists` has an entry for each list of the program. A plane
/// goes to `output` if that is given, and else to its own place.
pub(crate) fn run(
    step: &Step,
    output: Option<PlaneId>,
    memory: &mut Memory<'_>,
    lists: &mut [List],
    setting: Setting<'_>,
    workers: Workers<'_>,
    workspace: &mut Workspace,
) -> Result<(), Stop> {
    let (plan, budget) = (memory.plan(), workers.budget);
    let program = plan.program();
    if let Step::List(id) = *step {
        let (definition, mut list) = (&program.lists[id], mem::take(&mut lists[id.index()]));
        list.reset(definition.columns);
        for picture in 0..memory.pictures() {
            budget.check()?;
            workspace.list(
                definition,
                Source {
                    memory,
                    lists,
                    setting,
                    picture,
                    budget,
                },
                workers,
                &mut list,
            )?;
        }
        lists[id.index()] = list;
        return Ok(());
    }
    let collective = plan.collective(step).expect("this step is no group");
    let result = output.unwrap_or(plan.computes(step)[0]);
    let pixgraph_ir::Plane {
        extent, element, ..
    } = program.planes[result];
    (0..memory.pictures()).try_for_each(|picture| {
        budget.check()?;
        memory.fill(result, picture, |memory, bytes, pitch| {
            let canvas = Canvas {
                bytes,
                pitch,
                extent,
                element,
            };
            workspace.plane(
                collective,
                Source {
                    memory,
                    lists,
                    setting,
                    picture,
                    budget,
                },
                workers,
                canvas,
            )
        })
    })
}

/// What earlier steps made of one picture.
#[derive(Clone, Copy)]
struct Source<'a> {
    memory: &'a Memory<'a>,
    lists: &'a [List],
    setting: Setting<'a>,
    picture: usize,
    budget: &'a Budget,
}

impl<'a> Source<'a> {
    fn rows(
        self,
        plane: PlaneId,
        packed: &'a mut Reused<u64>,
    ) -> Result<crate::memory::Picture<'a>, Stop> {
        self.memory.rows(plane, self.picture, packed, self.budget)
    }

    /// Calls `work` with the rows of several planes.
    fn with_rows(
        self,
        planes: &[PlaneId],
        packed: &'a mut [Reused<u64>],
        work: impl FnOnce(&[crate::memory::Picture<'a>]) -> Result<(), Stop>,
    ) -> Result<(), Stop> {
        let mut each = planes
            .iter()
            .zip(packed)
            .map(|(&plane, packed)| self.rows(plane, packed));
        let Some(first) = each.next() else {
            return work(&[]);
        };
        let mut all = [first?; MOST_PLANES];
        for (slot, rows) in all[1..].iter_mut().zip(each) {
            *slot = rows?;
        }
        work(&all[..planes.len()])
    }
}

impl Workspace {
    fn plane(
        &mut self,
        collective: &Collective,
        source: Source<'_>,
        workers: Workers<'_>,
        canvas: Canvas<'_>,
    ) -> Result<(), Stop> {
        if let Collective::Mark(list, marker) = *collective {
            canvas.bytes.fill(0);
            return marker.rectangles(
                &source.lists[list.index()],
                source.picture,
                canvas.extent,
                workers.budget,
                |rect| {
                    for y in rect.y.iter() {
                        canvas.bytes[y as usize * canvas.pitch + rect.x.start as usize..]
                            [..rect.x.len()]
                            .fill(255);
                    }
                    Ok(())
                },
            );
        }
        if let Collective::Field { list, item, column } = *collective {
            let value = source.lists[list.index()].field(source.picture, item, column);
            Scalar::Float(value).store(canvas.element, canvas.bytes);
            return Ok(());
        }
        if let Collective::Fields(list) = *collective {
            let item = source.lists[list.index()].item(source.picture);
            for (bytes, &field) in canvas.bytes.as_chunks_mut().0.iter_mut().zip(item) {
                *bytes = (field as f32).to_le_bytes();
            }
            return Ok(());
        }
        if let Collective::Length(list) = *collective {
            let len = source.lists[list.index()].items_of(source.picture).len();
            Scalar::Int(len as i128).store(canvas.element, canvas.bytes);
            return Ok(());
        }
        if let Collective::FrameNumber(_) = *collective {
            let number = source.setting.first_picture
                + source.memory.owner(source.picture, BatchAxis::Given);
            Scalar::Int(number as i128).store(canvas.element, canvas.bytes);
            return Ok(());
        }
        if let Collective::Project(plane, projection) = *collective {
            return project::join(
                source.memory,
                plane,
                projection,
                &mut self.packed[0],
                workers,
                canvas,
            );
        }
        source.with_rows(collective.planes(), &mut self.packed, |planes| {
            let (rows, both) = (planes[0], || [planes[0], planes[1]]);
            match *collective {
                Collective::Rank(_) => {
                    let found = bin_of_rank(rows.row(0), planes[1].row::<u32>(0)[1]);
                    canvas.bytes[..8].copy_from_slice(bytemuck::cast_slice(&found));
                }
                Collective::Histogram(_) => self.histogram.count(rows, workers, canvas),
                Collective::EqualizeTable(_, rule) => {
                    canvas.bytes[..256].copy_from_slice(&equalize_table(rows.row(0), rule))
                }
                Collective::OtsuLevel(_) => histogram::write_otsu_level(rows, canvas),
                Collective::TileTables(_, tiles) => {
                    histogram::write_tile_tables(rows, tiles, workers, canvas)
                }
                Collective::Integral(_) => self.integral.sum(rows, workers, canvas)?,
                Collective::Hysteresis(_) => self.hysteresis.trace(rows, workers, canvas)?,
                Collective::Label { diagonal, .. } => {
                    self.components.number(rows, diagonal, workers, canvas)?
                }
                Collective::Distance(_) => self.distance.measure(rows, workers, canvas)?,
                Collective::Watershed { diagonal, .. } => self.watershed.flood(
                    both(),
                    diagonal,
                    &mut self.sorter,
                    workers.budget,
                    canvas,
                )?,
                Collective::Median(_) => self.median.filter(rows, workers, canvas)?,
                Collective::Correlate(_) => self.correlate.correlate(both(), workers, canvas)?,
                Collective::Votes(_) => self.votes.count(both(), workers, canvas)?,
                _ => unreachable!("`{}` gives a list", collective.name()),
            }
            Ok(())
        })
    }

    /// Adds one picture to `list`.
    fn list(
        &mut self,
        definition: &ListDef,
        source: Source<'_>,
        workers: Workers<'_>,
        list: &mut List,
    ) -> Result<(), Stop> {
        let (
            budget,
            Source {
                memory, picture, ..
            },
        ) = (workers.budget, source);
        let mut copy = |from: &List, picture| {
            list.try_start_picture(from.items_of(picture).len(), budget)?;
            from.items_of(picture)
                .try_for_each(|item| list.try_push(item, budget))
        };
        match &definition.source {
            Collective::Literal(items) => copy(items, 0),
            &Collective::Previous(state) => copy(&source.setting.earlier_lists[state], picture),
            Collective::Rows(rows) => {
                let element = |x, y| memory.sample(rows.plane, picture, [x as i64, y as i64]);
                rows.read(
                    element,
                    memory.plan().program().planes[rows.plane].extent.height,
                    list,
                    budget,
                )
            }
            Collective::Compute(formulas) => {
                let items = source.lists[formulas.list.index()].items_of(picture);
                formulas.apply(
                    items,
                    |plane, at| memory.sample(plane, picture, at),
                    &mut self.values,
                    list,
                    budget,
                )
            }
            Collective::Regions(planes) => source.with_rows(planes, &mut self.packed, |planes| {
                regions::measure(planes, &mut self.sorter, list, budget)
            }),
            Collective::Survey(survey) => {
                let lists = [survey.list, survey.other.unwrap_or(survey.list)]
                    .map(|id| &source.lists[id.index()]);
                source.with_rows(&survey.planes, &mut self.packed, |planes| {
                    survey::run(survey.finding, (lists, picture), planes, workers, list)
                })
            }
            Collective::Concat(lists, limit) => {
                let all = lists
                    .iter()
                    .flat_map(|id| source.lists[id.index()].items_of(picture));
                list.try_start_picture(0, budget)?;
                all.take(limit.unwrap_or(usize::MAX))
                    .try_for_each(|item| list.try_push(item, budget))
            }
            &Collective::Keep(from, limit) => {
                let items = source.lists[from.index()]
                    .items_of(picture)
                    .filter_map(<[f64]>::split_last);
                let mut kept = items
                    .filter(|&(&flag, _)| flag != 0.0)
                    .take(limit.unwrap_or(usize::MAX));
                list.try_start_picture(0, budget)?;
                kept.try_for_each(|(_, item)| list.try_push(item, budget))
            }
            &Collective::Suppress(from, limit) => {
                self.boxes
                    .suppress(&source.lists[from.index()], picture, limit, workers, list)
            }
            Collective::ChannelPoints {
                planes,
                each,
                limit,
            } => {
                self.points.begin_channels();
                for (channel, &plane) in planes.iter().enumerate() {
                    let rows = source.rows(plane, &mut self.packed[0])?;
                    self.points
                        .add_channel(rows, channel, (each, *limit), workers)?;
                }
                self.points.finish_channels(*limit, list, budget)
            }
            Collective::Stats(planes) => {
                list.try_start_picture(planes.len(), budget)?;
                planes.iter().enumerate().try_for_each(|(channel, &plane)| {
                    let rows = source.rows(plane, &mut self.packed[0])?;
                    list.try_push(&self.stats.measure(rows, channel, workers)?, budget)
                })
            }
            Collective::Points(plane, selection) => {
                let rows = source.rows(*plane, &mut self.packed[0])?;
                self.points.find(rows, selection, None, workers, list)
            }
            &Collective::Components {
                plane,
                diagonal,
                min_area,
            } => {
                let rows = source.rows(plane, &mut self.packed[0])?;
                let blobs = self.components.measure(rows, diagonal, workers)?;
                let mut large = blobs.filter(|blob| u64::from(blob.area) >= min_area);
                list.try_start_picture(large.clone().count(), budget)?;
                large.try_for_each(|blob| list.try_push(&blob.item(), budget))
            }
            Collective::JoinLevels { levels, limit } => {
                let level = |id: pixgraph_ir::ListId| &source.lists[id.index()];
                join_levels(levels, *limit, level, source.picture, list, budget)
            }
            other => unreachable!("`{}` gives a plane", other.name()),
        }
    }
}
