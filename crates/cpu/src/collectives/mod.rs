//! The fast versions of the collectives. Threads take bands of rows, and one joins what they find.

mod bands;
mod components;
mod histogram;
mod hysteresis;
mod integral;
mod points;
mod stats;
mod vectors;

use std::mem;

use pixgraph_ir::{
    AlignedBytes, Collective, Id, List, ListDef, PlaneId, TensorError,
    collective::{equalize_table, join_levels, otsu_level},
};
use pixgraph_scheduler::Step;

use crate::{Isa, memory::Memory, pool::Pool};
use bands::{Canvas, Workers};

/// Memory that is kept from run to run.
#[derive(Default)]
pub(crate) struct Workspace {
    packed: AlignedBytes,
    components: components::Labeller,
    histogram: histogram::Counter,
    hysteresis: hysteresis::Tracer,
    integral: integral::Summer,
    points: points::Finder,
    stats: stats::Measurer,
}

/// Runs a step that is not a group. `lists` has an entry for each list of the program. A plane
/// goes to `output` if that is given, and else to its own place.
pub(crate) fn run(
    step: &Step,
    output: Option<PlaneId>,
    memory: &mut Memory<'_>,
    lists: &mut [List],
    isa: Isa,
    pool: Option<&Pool>,
    workspace: &mut Workspace,
) -> Result<(), TensorError> {
    let (plan, workers) = (memory.plan(), Workers { isa, pool });
    let program = plan.program();
    if let Step::List(id) = *step {
        let (definition, mut list) = (&program.lists[id], mem::take(&mut lists[id.index()]));
        list.reset(definition.columns);
        for picture in 0..program.batch {
            workspace.list(
                definition,
                Source {
                    memory,
                    lists,
                    picture,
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
    (0..program.batch).try_for_each(|picture| {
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
                    picture,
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
    picture: usize,
}

impl<'a> Source<'a> {
    fn rows(
        self,
        plane: PlaneId,
        packed: &'a mut AlignedBytes,
    ) -> Result<crate::memory::Rows<'a>, TensorError> {
        self.memory.rows(plane, self.picture, packed)
    }
}

impl Workspace {
    fn plane(
        &mut self,
        collective: &Collective,
        source: Source<'_>,
        workers: Workers<'_>,
        canvas: Canvas<'_>,
    ) -> Result<(), TensorError> {
        if let Collective::Mark(list, marker) = *collective {
            canvas.bytes.fill(0);
            marker.rectangles(
                &source.lists[list.index()],
                source.picture,
                canvas.extent,
                |rect| {
                    for y in rect.y.iter() {
                        canvas.bytes[y as usize * canvas.pitch + rect.x.start as usize..]
                            [..rect.x.len()]
                            .fill(255);
                    }
                },
            );
            return Ok(());
        }
        let rows = source.rows(collective.planes()[0], &mut self.packed)?;
        match collective {
            Collective::Histogram(_) => self.histogram.count(rows, workers, canvas),
            Collective::EqualizeTable(_) => {
                canvas.bytes[..256].copy_from_slice(&equalize_table(rows.row(0)))
            }
            Collective::OtsuLevel(_) => canvas.bytes[0] = otsu_level(rows.row(0)),
            Collective::Integral(_) => self.integral.sum(rows, workers, canvas),
            Collective::Hysteresis(_) => self.hysteresis.trace(rows, workers, canvas),
            _ => unreachable!("`{}` gives a list", collective.name()),
        }
        Ok(())
    }

    /// Adds one picture to `list`.
    fn list(
        &mut self,
        definition: &ListDef,
        source: Source<'_>,
        workers: Workers<'_>,
        list: &mut List,
    ) -> Result<(), TensorError> {
        match &definition.source {
            Collective::Literal(items) => {
                list.start_picture();
                items.items_of(0).for_each(|item| list.push(item));
            }
            Collective::Stats(planes) => {
                list.start_picture();
                for (channel, &plane) in planes.iter().enumerate() {
                    list.push(&self.stats.measure(
                        source.rows(plane, &mut self.packed)?,
                        channel,
                        workers,
                    ));
                }
            }
            Collective::Points(plane, selection) => {
                self.points.find(
                    source.rows(*plane, &mut self.packed)?,
                    selection,
                    workers,
                    list,
                );
            }
            &Collective::Components {
                plane,
                diagonal,
                min_area,
            } => {
                let blobs =
                    self.components
                        .label(source.rows(plane, &mut self.packed)?, diagonal, workers);
                list.start_picture();
                blobs
                    .filter(|blob| u64::from(blob.area) >= min_area)
                    .for_each(|blob| list.push(&blob.item()));
            }
            Collective::JoinLevels { levels, limit } => {
                join_levels(
                    levels,
                    *limit,
                    |id| &source.lists[id.index()],
                    source.picture,
                    list,
                );
            }
            other => unreachable!("`{}` gives a plane", other.name()),
        }
        Ok(())
    }
}
