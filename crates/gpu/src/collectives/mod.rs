//! The steps that are not per-element. Each launches kernels of a file in `kernels/`.
//!
//! A whole batch is one launch. Lists are found, sorted and finished on the device, and the host reads only how
//! long they are.

mod axes;
mod channels;
mod distance;
mod download;
mod items;
mod join;
mod labels;
mod levels;
mod list;
mod literal;
mod paint;
mod points;
mod regions;
mod sort;
mod starts;
mod state;
mod sums;
mod survey;
mod tallies;
mod watershed;
mod windows;

use pixgraph_ir::{BatchAxis, Collective, Column, IdVec, List, ListId, PlaneId};
use pixgraph_scheduler::{Plan, Step};

use crate::{
    codegen::node_list,
    fault::{Fault, Result},
    run::{Began, DevicePlane, MAX_PICTURES, Run},
    template::DeviceTemplate,
};
use axes::ItemAxis;
use list::DeviceList;
use starts::Bet;
pub(crate) use state::KeptList;

/// The lists of some pictures, as far as the steps have made them.
pub(crate) struct Lists {
    pub pictures: usize,
    /// The position of the first picture in the caller's batch.
    pub first_picture: usize,
    /// The lists that the run before left.
    pub previous: Vec<KeptList>,
    /// The lists that are on the device. One with no pictures never is, and a literal only once a step reads it.
    found: IdVec<ListId, Option<DeviceList>>,
    /// The lists whose items have become a batch axis.
    axes: Vec<ItemAxis>,
    /// The guessed lengths that are still to be checked. It is `None` in a run that must wait for each length.
    bets: Option<Vec<Bet>>,
}

/// One collective at work.
struct Collector<'a> {
    run: &'a Run,
    template: &'a DeviceTemplate,
    lists: &'a mut Lists,
    pictures: usize,
}

/// The list that a collective makes.
#[derive(Clone, Copy)]
struct Target {
    id: ListId,
    columns: &'static [Column],
}

impl Lists {
    /// If it `may_guess`, [`Lists::are_whole`] must be asked after the last step.
    pub fn new(plan: &Plan, pictures: usize, may_guess: bool) -> Self {
        Self {
            pictures,
            first_picture: 0,
            previous: Vec::new(),
            found: plan.program().lists.map(|_| None),
            axes: Vec::new(),
            bets: may_guess.then(Vec::new),
        }
    }

    /// Forgets what steps have made, so that they can run on so many pictures.
    pub fn restart(&mut self, plan: &Plan, pictures: usize, may_guess: bool) {
        *self = Self {
            first_picture: self.first_picture,
            previous: std::mem::take(&mut self.previous),
            ..Self::new(plan, pictures, may_guess)
        };
    }

    fn collector<'a>(
        &'a mut self,
        run: &'a Run,
        template: &'a DeviceTemplate,
        axis: BatchAxis,
    ) -> Collector<'a> {
        Collector {
            run,
            template,
            pictures: self.count(axis),
            lists: self,
        }
    }

    /// Runs a step that is not a group.
    pub fn run(
        &mut self,
        run: &Run,
        template: &DeviceTemplate,
        (plan, step): (&Plan, &Step),
        planes: &dyn Fn(PlaneId) -> DevicePlane,
    ) -> Result<Began> {
        let collective = (plan.collective(step)).expect("a step with no kernel is a collective");
        let inputs: Vec<_> = collective.planes().iter().map(|&id| planes(id)).collect();
        for id in collective.lists() {
            self.upload_literal(run, template, plan, id)?;
        }
        let (axis, program) = (plan.batch_axis(step), plan.program());
        let mut collector = self.collector(run, template, axis);
        let done = run.apart(|| match *step {
            Step::Plane(id)
                if matches!(
                    collective,
                    Collective::Fields(_) | Collective::FrameNumber(_)
                ) =>
            {
                collector.of_each_item(collective, program, axis, &planes(id))
            }
            _ if collector.pictures > MAX_PICTURES => Err(Fault::Refused(format!(
                "{} pictures in one launch, where the most is {MAX_PICTURES}",
                collector.pictures
            ))),
            Step::List(id) => {
                let columns = program.lists[id].columns;
                collector.lists.found[id] =
                    collector.list(collective, &inputs, Target { id, columns })?;
                Ok(())
            }
            _ => collector.plane(collective, &inputs, &planes(plan.computes(step)[0])),
        });
        done.map_err(|fault| match fault {
            Fault::Refused(lack) => Fault::Refused(format!(
                "it cannot run {}, which needs {lack}; use another device",
                node_list(plan, step)
            )),
            other => other,
        })
    }

    /// Whether every list had room. If any length was guessed, this waits for the device.
    pub fn are_whole(&mut self, run: &Run, template: &DeviceTemplate) -> Result<bool> {
        let mut bets = self.bets.iter_mut().flat_map(|bets| bets.drain(..));
        bets.try_fold(true, |so_far, bet| Ok(bet.settle(run, template)? && so_far))
    }

    /// Adds the pictures of one of them to a caller's list. With `keeps`, their items stay on the device.
    pub fn deliver(
        &self,
        run: &Run,
        template: &DeviceTemplate,
        (plan, id): (&Plan, ListId),
        keeps: bool,
        to: &mut List,
    ) -> Result<()> {
        let pictures = self.count(plan.program().lists[id].batch_axis);
        match (&self.found[id], &plan.program().lists[id].source) {
            _ if pictures == 0 => Ok(()),
            (Some(list), _) if keeps => list.hand_over(run, &template.device, to),
            (Some(list), _) => list.download(run, to),
            (None, Collective::Literal(known)) => {
                to.reserve(pictures, pictures * known.items_of(0).len(), &run.budget)?;
                for _ in 0..pictures {
                    to.start_picture();
                    known.items_of(0).for_each(|item| to.push(item));
                }
                Ok(())
            }
            (None, _) => unreachable!("each list that is an output has a step"),
        }
    }
}

impl Collector<'_> {
    /// The list of an earlier step.
    fn earlier(&self, id: ListId) -> &DeviceList {
        (self.lists.found[id].as_ref()).expect("a list is on the device before a step reads it")
    }

    fn plane(
        &self,
        collective: &Collective,
        inputs: &[DevicePlane],
        result: &DevicePlane,
    ) -> Result<()> {
        match *collective {
            Collective::Mark(list, marker) => self.marks(self.earlier(list), marker, result),
            Collective::Histogram(_) => self.histogram(&inputs[0], result),
            Collective::EqualizeTable(_, rule) => self.equalize_table(&inputs[0], rule, result),
            Collective::OtsuLevel(_) => self.otsu_level(&inputs[0], result),
            Collective::Rank(_) => self.bin_of_rank([&inputs[0], &inputs[1], result]),
            Collective::Field { list, item, column } => {
                self.field(self.earlier(list), [item, column], result)
            }
            Collective::Project(_, projection) => self.project(&inputs[0], projection, result),
            Collective::Label { diagonal, .. } => self.labels(&inputs[0], diagonal, result),
            Collective::Distance(_) => self.distances(&inputs[0], result),
            Collective::Watershed { diagonal, .. } => self.watershed(inputs, diagonal, result),
            Collective::TileTables(_, tiles) => self.tile_tables(&inputs[0], tiles, result),
            Collective::Median(_) => self.medians(&inputs[0], result),
            Collective::Correlate(_) => self.correlate(inputs, result),
            Collective::Votes(_) => self.votes(inputs, result),
            Collective::Length(list) => self.lengths(self.earlier(list), result),
            Collective::Integral(_) => self.integral(&inputs[0], result),
            Collective::Hysteresis(_) => self.hysteresis(&inputs[0], result),
            _ => unreachable!("`{}` gives a list", collective.name()),
        }
    }

    fn list(
        &mut self,
        collective: &Collective,
        inputs: &[DevicePlane],
        target: Target,
    ) -> Result<Option<DeviceList>> {
        let list = match *collective {
            Collective::Literal(_) => return Ok(None),
            Collective::Previous(state) => Ok(self.lists.previous[state].lent()),
            Collective::Rows(ref rows) => self.rows(&inputs[0], rows, target),
            Collective::Compute(ref formulas) => self.compute(formulas, inputs, target),
            Collective::Keep(list, limit) => self.keep(self.earlier(list), limit, target),
            Collective::Suppress(list, limit) => self.suppress(self.earlier(list), limit, target),
            Collective::ChannelPoints { each, limit, .. } => {
                self.channel_points(inputs, &each, limit, target)
            }
            Collective::Survey(ref survey) => self.survey(survey, inputs, target),
            Collective::Concat(lists, limit) => {
                self.concat(lists.map(|id| self.earlier(id)), limit, target)
            }
            Collective::Regions(_) => self.regions(inputs, target),
            Collective::Stats(_) => self.stats(inputs, target),
            Collective::Points(_, selection) => self.points(&inputs[0], &selection, target),
            Collective::Components {
                diagonal, min_area, ..
            } => self.components(&inputs[0], diagonal, min_area, target),
            Collective::JoinLevels { ref levels, limit } => self.join_levels(levels, limit, target),
            _ => unreachable!("`{}` gives a plane", collective.name()),
        };
        list.map(Some)
    }
}

/// How many loads of 16 bytes cover one picture.
fn chunks(plane: &DevicePlane) -> usize {
    (plane.extent.width * plane.layout.element.size()).div_ceil(16) * plane.extent.height
}
