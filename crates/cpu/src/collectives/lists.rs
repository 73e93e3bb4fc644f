//! Runs the collectives that give a list.

use pixgraph_ir::{Collective, List, ListDef, Stop, collective::join_levels};

use super::{Workspace, bands::Workers, operands::Operands, regions, survey};

impl Workspace {
    /// Adds one picture to `list`.
    pub(super) fn add_to_list(
        &mut self,
        definition: &ListDef,
        operands: Operands<'_>,
        workers: Workers<'_>,
        list: &mut List,
    ) -> Result<(), Stop> {
        let (memory, picture, budget) = (operands.memory, operands.picture, workers.budget);
        let mut copy = |from: &List, picture| {
            list.try_start_picture(from.items_of(picture).len(), budget)?;
            from.items_of(picture)
                .try_for_each(|item| list.try_push(item, budget))
        };
        match &definition.source {
            Collective::Literal(items) => copy(items, 0),
            &Collective::Previous(state) => copy(&operands.setting.earlier_lists[state], picture),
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
                let items = operands.list(formulas.list).items_of(picture);
                formulas.apply(
                    items,
                    |plane, at| memory.sample(plane, picture, at),
                    &mut self.values,
                    list,
                    budget,
                )
            }
            Collective::Regions(planes) => operands.with_rows(planes, &mut self.packed, |planes| {
                regions::measure(planes, &mut self.sorter, list, budget)
            }),
            Collective::Survey(survey) => {
                let lists =
                    [survey.list, survey.other.unwrap_or(survey.list)].map(|id| operands.list(id));
                operands.with_rows(&survey.planes, &mut self.packed, |planes| {
                    survey::run(survey.finding, (lists, picture), planes, workers, list)
                })
            }
            Collective::Concat(lists, limit) => {
                let all = lists
                    .iter()
                    .flat_map(|&id| operands.list(id).items_of(picture));
                list.try_start_picture(0, budget)?;
                all.take(limit.unwrap_or(usize::MAX))
                    .try_for_each(|item| list.try_push(item, budget))
            }
            &Collective::Keep(from, limit) => {
                let items = operands
                    .list(from)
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
                    .suppress(operands.list(from), picture, limit, workers, list)
            }
            Collective::ChannelPoints {
                planes,
                each,
                limit,
            } => {
                self.points.begin_channels();
                for (channel, &plane) in planes.iter().enumerate() {
                    let rows = operands.rows(plane, &mut self.packed[0])?;
                    self.points
                        .add_channel(rows, channel, (each, *limit), workers)?;
                }
                self.points.finish_channels(*limit, list, budget)
            }
            Collective::Stats(planes) => {
                list.try_start_picture(planes.len(), budget)?;
                planes.iter().enumerate().try_for_each(|(channel, &plane)| {
                    let rows = operands.rows(plane, &mut self.packed[0])?;
                    list.try_push(&self.stats.measure(rows, channel, workers)?, budget)
                })
            }
            Collective::Points(plane, selection) => {
                let rows = operands.rows(*plane, &mut self.packed[0])?;
                self.points.find(rows, selection, None, workers, list)
            }
            &Collective::Components {
                plane,
                diagonal,
                min_area,
            } => {
                let rows = operands.rows(plane, &mut self.packed[0])?;
                let blobs = self.components.measure(rows, diagonal, workers)?;
                let mut large = blobs.filter(|blob| u64::from(blob.area) >= min_area);
                list.try_start_picture(large.clone().count(), budget)?;
                large.try_for_each(|blob| list.try_push(&blob.item(), budget))
            }
            Collective::JoinLevels { levels, limit } => {
                let level = |id| operands.list(id);
                join_levels(levels, *limit, level, picture, list, budget)
            }
            other => unreachable!("`{}` gives a plane", other.name()),
        }
    }
}
