//! The planes and lists that stay on the device from one run to the next.

use std::{
    mem,
    sync::{Arc, Weak},
};

use pixgraph_ir::{Collective, Id, ListDef, ListId};
use pixgraph_scheduler::{Carried, Home};

use super::SingleRun;
use crate::{
    collectives::KeptList,
    fault::{Fault, Result},
    layout::Layout,
    memory::Buffer,
    session::Session,
};

struct Kept {
    session: Weak<Session>,
    batch: usize,
    layouts: Vec<Layout>,
    buffers: Vec<Buffer>,
    lists: Vec<KeptList>,
}

impl SingleRun {
    /// Lends the state to `work`, and replaces it only if that succeeds.
    pub fn with_state(
        &mut self,
        carried: &mut Carried,
        work: impl FnOnce(&mut Self) -> Result<()>,
    ) -> Result<()> {
        let prepared = self.places.prepared.clone();
        let plan = &*prepared.binding.plan;
        if !plan.program().has_state() {
            return work(self);
        }
        let (session, batch) = (&prepared.session, prepared.binding.pictures);
        let next = prepared.states.iter().map(|layout| {
            let bytes = layout.picture_bytes().saturating_mul(batch);
            self.run.buffer(bytes)
        });
        let (planes, lists) = self.earlier_state(carried)?;
        (planes
            .iter()
            .chain(lists.iter().flat_map(|list| &list.buffers)))
        .try_for_each(|buffer| self.run.admit(buffer))?;
        self.places.states = [planes, next.collect::<Result<_>>()?];
        self.lists.previous = lists;
        work(self)?;
        let keep = |&id: &ListId| {
            self.lists
                .keep(&self.run, &prepared.binding.template, plan, id)
        };
        let lists = plan
            .program()
            .list_states
            .iter()
            .map(keep)
            .collect::<Result<Vec<_>>>()?;
        (self.places.states[1]
            .iter()
            .chain(lists.iter().flat_map(|list| &list.buffers)))
        .for_each(|buffer| self.run.publish(buffer));
        self.run.finish()?;
        let [_, buffers] = mem::take(&mut self.places.states);
        let (session, layouts) = (Arc::downgrade(session), prepared.states.clone());
        carried.0 = Some(Box::new(Kept {
            session,
            batch,
            layouts,
            buffers,
            lists,
        }));
        Ok(())
    }

    /// The buffers of `carried`, once it is sure that the plan's reads of them stay inside.
    fn earlier_state(&self, carried: &Carried) -> Result<(Vec<Buffer>, Vec<KeptList>)> {
        let (plan, session) = (self.plan(), Arc::as_ptr(&self.places.prepared.session));
        let kept = carried
            .0
            .as_ref()
            .and_then(|any| any.downcast_ref::<Kept>());
        let kept = kept
            .filter(|kept| kept.session.as_ptr() == session && kept.batch == plan.program().batch);
        let is_there = |plane| match plan.home(plane) {
            Home::State(state) => {
                kept.and_then(|kept| kept.layouts.get(state.index()))
                    == Some(&Layout::of(plan, plane))
            }
            _ => true,
        };
        let is_listed = |list: &ListDef| match list.source {
            Collective::Previous(state) => kept
                .and_then(|kept| kept.lists.get(state))
                .is_some_and(|it| it.columns == list.columns),
            _ => true,
        };
        match plan.program().planes.ids().all(is_there)
            && plan.program().lists.values().iter().all(is_listed)
        {
            true => Ok(kept
                .map(|kept| (kept.buffers.clone(), kept.lists.clone()))
                .unwrap_or_default()),
            false => Err(Fault::Refused(
                "the state of earlier frames is no longer on the device; start the stream again"
                    .to_owned(),
            )),
        }
    }
}
