//! The rules that hold for a plan. Debug builds check them after every pass.

use pixgraph_ir::{IdVec, Instr, PlaneId};

use crate::{BufferId, Home, Plan, Step};

impl Plan {
    /// Names the first rule that is broken. Rules about a pass that has not yet run hold trivially.
    pub(crate) fn verify(&self) -> Result<(), String> {
        self.program.verify()?;
        let mut done = self.program.planes.map(|plane| {
            use pixgraph_ir::Source::{Input, State, Table};
            matches!(plane.source, Input { .. } | Table(_) | State(_))
        });
        let mut holder: IdVec<BufferId, Option<PlaneId>> = self.buffers.map(|_| None);
        for step in &self.schedule.steps {
            self.verify_no_inner_gather(step)?;
            for &plane in self.computes(step) {
                if std::mem::replace(&mut done[plane], true) {
                    return Err(format!("{plane} is computed twice"));
                }
                if let Some(Home::Scratch(buffer)) = self.home_if_known(plane) {
                    holder[buffer] = Some(plane);
                    if self.buffers[buffer] < self.stored_bytes(plane) {
                        return Err(format!("{plane} does not fit {buffer}"));
                    }
                }
            }
            for plane in self.reads(step) {
                let kept = match self.home_if_known(plane) {
                    Some(Home::Scratch(buffer)) => holder[buffer] == Some(plane),
                    None | Some(Home::Input { .. } | Home::Table(_) | Home::State(_)) => true,
                    Some(_) => false,
                };
                if !(done[plane] && kept) {
                    return Err(format!("{plane} is not in memory when {step:?} reads it"));
                }
            }
        }
        Ok(())
    }

    fn home_if_known(&self, plane: PlaneId) -> Option<Home> {
        (!self.schedule.homes.is_empty()).then(|| self.schedule.homes[plane])
    }

    fn verify_no_inner_gather(&self, step: &Step) -> Result<(), String> {
        let own = self.computes(step);
        let bodies = own.iter().filter_map(|&p| self.program.planes[p].body());
        let mut instrs = bodies.flat_map(|body| body.instrs.values());
        match instrs.any(|i| matches!(i, Instr::Gather(g) if own.contains(&g.plane))) {
            true => Err(format!("{step:?} gathers from one of its own stages")),
            false => Ok(()),
        }
    }
}
