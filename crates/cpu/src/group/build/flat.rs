//! Runs a loop that treats every channel alike straight over interleaved rows, as if they were one
//! channel that is so many times wider. That saves splitting the channels and joining them again.

use pixgraph_ir::{Body, Element, Extent, Instr, PlaneId, Program, Source};

use super::{Builder, Line, Merged, Store, channels_with};

/// The body with each read moved to the first channel, if it reads only this channel of inputs that are
/// laid out like the output.
fn on_first_channel(
    merged: &Merged,
    channel: usize,
    channels: usize,
    program: &Program,
) -> Option<Body> {
    let mut body = merged.body.clone();
    for instr in body.instrs.values_mut() {
        match instr {
            Instr::Read(read) => {
                let plane = &program.planes[read.plane];
                let Source::Input {
                    input,
                    channel: own,
                } = plane.source
                else {
                    return None;
                };
                let alike = (own, program.inputs[input].channels, plane.extent)
                    == (channel, channels, merged.extent);
                read.plane = channels_with(read.plane, program)
                    .next()
                    .filter(|_| alike && read.is_pointwise())?;
            }
            Instr::Position(_) | Instr::Along(..) | Instr::Taps(_) | Instr::Gather(_) => {
                return None;
            }
            _ => {}
        }
    }
    Some(body)
}

impl Builder<'_> {
    /// Writes each output that can be done this way, and takes its loops out of `loops`.
    pub(super) fn write_flat_outputs(&mut self, loops: &mut Vec<Merged>) {
        let program = self.setting.plan.program();
        let results = loops.iter().flat_map(|merged| &merged.results);
        let outputs: std::collections::BTreeSet<_> = results
            .filter_map(|&(stage, _)| self.interleaved_output(stage))
            .collect();
        for stages in outputs
            .into_iter()
            .map(|output| &program.outputs[output].planes)
        {
            let body = |(channel, stage): (usize, &PlaneId)| {
                let merged = loops
                    .iter()
                    .find(|merged| matches!(merged.results[..], [(only, _)] if only == *stage))?;
                Some((
                    on_first_channel(merged, channel, stages.len(), program)?,
                    merged.results[0].1,
                ))
            };
            let bodies: Option<Vec<_>> = stages.iter().enumerate().map(body).collect();
            let Some(bodies) =
                bodies.filter(|all| self.setting.packed_inputs && all.iter().all(|b| *b == all[0]))
            else {
                continue;
            };
            loops.retain(|merged| !stages.contains(&merged.results[0].0));
            let (first, (body, result)) = (&program.planes[stages[0]], &bodies[0]);
            let extent = Extent::new(first.extent.width * stages.len(), first.extent.height);
            for plane in body.sources() {
                if !self.planes.contains_key(&plane) {
                    let line = self.flat_line(plane, extent, program.planes[plane].element);
                    self.planes.insert(plane, line);
                }
            }
            let (work, inputs) = self.compile(body, extent, &[(*result, first.element)]);
            // No other line has been made yet, and no other loop may take these for single channels.
            self.planes.clear();
            let output = self.flat_line(stages[0], extent, first.element);
            self.write_lines(work, inputs, vec![output], extent.rect());
        }
    }

    fn flat_line(
        &mut self,
        first_channel: PlaneId,
        extent: Extent,
        element: Element,
    ) -> super::LineId {
        let store = Store::Interleaved(first_channel);
        self.flow.lines.push(Line {
            extent,
            element,
            store,
        })
    }
}
