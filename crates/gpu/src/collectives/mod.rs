//! The steps that are not per-element. Each launches kernels of a file in `kernels/`.
//!
//! A whole batch is one launch. Lists are found, sorted and finished on the device, and the host reads only how
//! long they are.

mod download;
mod labels;
mod list;
mod paint;
mod points;
mod sort;
mod starts;
mod sums;

use pixgraph_ir::{Collective, Column, IdVec, List, ListId, PlaneId};
use pixgraph_scheduler::{Plan, Step};

use crate::{
    codegen::node_list,
    fault::{Fault, Result},
    run::{Began, DevicePlane, Run},
    template::DeviceTemplate,
};
use list::DeviceList;
use starts::Bet;
pub(crate) use starts::Guess;

/// The lists of some pictures, as far as the steps have made them.
pub(crate) struct Lists {
    pub pictures: usize,
    /// A literal has none, since the host knows it.
    found: IdVec<ListId, Option<DeviceList>>,
    /// The guesses at their lengths that are still to be checked. With none, each length is waited for.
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
            found: plan.program().lists.map(|_| None),
            bets: may_guess.then(Vec::new),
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
        let mut collector = Collector {
            run,
            template,
            pictures: self.pictures,
            lists: self,
        };
        let done = run.apart(|| match *step {
            Step::List(id) => {
                let columns = plan.program().lists[id].columns;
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
        let mut bets = self.bets.take().into_iter().flatten();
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
        match (&self.found[id], &plan.program().lists[id].source) {
            (Some(list), _) if keeps => list.hand_over(run, &template.device, to),
            (Some(list), _) => list.download(run, to),
            (None, Collective::Literal(known)) => {
                to.reserve(
                    self.pictures,
                    self.pictures * known.items_of(0).len(),
                    &run.budget,
                )?;
                for _ in 0..self.pictures {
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
        (self.lists.found[id].as_ref()).expect("no collective reads a literal")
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
            Collective::EqualizeTable(_) => self.equalize_table(&inputs[0], result),
            Collective::OtsuLevel(_) => self.otsu_level(&inputs[0], result),
            Collective::Rank(_) => self.bin_of_rank([&inputs[0], &inputs[1], result]),
            Collective::Field { list, item, column } => {
                self.field(self.earlier(list), [item, column], result)
            }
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
