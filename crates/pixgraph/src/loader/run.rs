//! Runs the items of one batch, without those that are broken.

use pixgraph_ir::Interrupt;

use super::{Item, Loader, decode::Decoded};
use crate::{Error, Outputs};

/// A batch that has run.
pub(super) struct Finished {
    pub outputs: Outputs,
    pub indices: Vec<u64>,
    pub skipped: Vec<u64>,
}

/// An item whose files have been read.
pub(super) struct Slot {
    pub index: u64,
    pub item: Item,
    pub decoded: Result<Decoded, Error>,
}

impl Loader {
    pub(super) fn run(
        &self,
        mut slots: Vec<Slot>,
        interrupt: Interrupt,
    ) -> Result<Finished, Error> {
        let outputs = loop {
            let is_fatal = |slot: &Slot| {
                slot.decoded
                    .as_ref()
                    .is_err_and(|it| !(self.skip_broken && matches!(it, Error::File(_))))
            };
            if let Some(first) = slots.iter().position(is_fatal) {
                // An earlier file may be broken too, which only decoding it shows.
                slots[..first]
                    .iter_mut()
                    .for_each(|slot| self.decode_here(slot));
                let Slot {
                    index,
                    item,
                    decoded,
                } = slots.into_iter().find(is_fatal).expect("there is one");
                return Err(blamed(index, &item, decoded.err().expect("it is fatal")));
            }
            let (position, cause) = match self.run_sound(&slots, interrupt.clone()) {
                Err(Error::Item { position, cause }) => (position, *cause),
                ran => break ran?,
            };
            let slot = slots
                .iter_mut()
                .filter(|slot| slot.decoded.is_ok())
                .nth(position)
                .expect("it has run");
            match cause {
                // The CPU decodes only what the item needs, which may be sound.
                Error::File(_) if slot.decoded.as_ref().is_ok_and(Decoded::has_files) => {
                    self.decode_here(slot)
                }
                cause => return Err(blamed(slot.index, &slot.item, cause)),
            }
        };
        let (mut indices, mut skipped) = (Vec::new(), Vec::new());
        for Slot { index, decoded, .. } in slots {
            match decoded {
                Ok(_) => indices.push(index),
                Err(cause) => {
                    tracing::warn!("skipped item {index} of the data: {cause}");
                    skipped.push(index);
                }
            }
        }
        Ok(Finished {
            outputs,
            indices,
            skipped,
        })
    }

    /// Decodes the files that were left for a GPU.
    fn decode_here(&self, slot: &mut Slot) {
        if slot.decoded.as_ref().is_ok_and(Decoded::has_files) {
            slot.decoded = self.decode(slot.index, &slot.item, true);
        }
    }

    fn run_sound(&self, slots: &[Slot], interrupt: Interrupt) -> Result<Outputs, Error> {
        let items = slots
            .iter()
            .filter_map(|slot| Some((slot.index, slot.decoded.as_ref().ok()?)));
        let (graph, mut call) = (self.pipeline.graph(), self.call());
        for (at, (name, _)) in graph.inputs().enumerate() {
            call.input_each(name, items.clone().map(|(_, item)| item.frames[at].view()));
        }
        for (at, (name, _)) in graph.param_values().enumerate() {
            call.param_each(name, items.clone().map(|(_, item)| item.params[at].clone()));
        }
        call.of_loader(
            items.map(|(index, _)| self.key(index)).collect(),
            self.keeps_tensors,
        );
        call.interrupt_when(interrupt).run()
    }
}

fn blamed(index: u64, item: &Item, cause: Error) -> Error {
    // A file's error has its name.
    let path = item.path().filter(|_| !matches!(cause, Error::File(_)));
    Error::Loader {
        index,
        path,
        cause: Box::new(cause),
    }
}
