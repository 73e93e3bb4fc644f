//! Runs a call, and puts its outputs where the caller wants them.

use std::ops::Range;

use pixgraph::{Call, Output, Outputs};

use super::{of, pixgraph_call};
use crate::{
    boundary::{Failure, Result},
    pipeline::pixgraph_state,
    tensor::{Described, Lent},
};

impl pixgraph_call {
    /// With every output asked for as a new one.
    fn call(&self) -> Call<'_> {
        let mut call = self.pipeline.call();
        self.inputs
            .iter()
            .for_each(|(name, data)| _ = call.input(name, data.view()));
        self.params
            .iter()
            .for_each(|(name, value)| _ = call.param(name, value.clone()));
        self.outputs
            .iter()
            .for_each(|(name, _)| _ = call.output(name));
        self.queue
            .into_iter()
            .for_each(|queue| _ = call.queue(queue));
        call
    }

    /// The caller's memory for each output that has some.
    fn targets(&self) -> Result<Vec<(&str, Lent)>> {
        let lend = |name: &str, target: &Described| {
            let (element, shape) = self.call().output_type(name)?;
            if (target.element, &target.dims) != (element, &shape.dims()) {
                return Err(Failure::input(format!(
                    "its tensor is {} {:?}, but must be {element} {:?}",
                    target.element,
                    target.dims,
                    shape.dims()
                )));
            }
            match target.lend(shape.is_planar(), false)? {
                Lent::Host(samples) if samples.view().may_overlap_itself() => Err(Failure::input(
                    "its strides may put two samples in one place".to_owned(),
                )),
                lent => Ok(lent),
            }
        };
        let lent = self
            .outputs
            .iter()
            .filter_map(|(name, target)| Some((&**name, target.as_ref()?)));
        lent.map(|(name, target)| {
            Ok((
                name,
                lend(name, target).map_err(|failure| of("output", name, failure))?,
            ))
        })
        .collect()
    }

    pub(super) fn run(&self, state: Option<&mut pixgraph_state>) -> Result<Outputs> {
        let mut targets = self.targets()?;
        let of_targets = targets.iter().filter_map(|(_, target)| match target {
            Lent::Host(samples) => Some(samples.addresses()),
            Lent::Device(_) => None,
        });
        let in_use = Vec::from_iter(
            self.inputs
                .iter()
                .filter_map(|(_, data)| data.addresses())
                .chain(of_targets),
        );
        let is_apart = |own: Range<usize>| {
            in_use
                .iter()
                .filter(|other| other.start < own.end && own.start < other.end)
                .count()
                <= 1
        };

        // A target that a run cannot write as it is gets a copy afterwards.
        let mut copies = Vec::new();
        let mut outputs = {
            let mut call = self.call();
            for (position, (name, target)) in targets.iter_mut().enumerate() {
                match target {
                    Lent::Device(tensor) => _ = call.output_on_device(name, tensor),
                    Lent::Host(samples) => {
                        // SAFETY: no other view has any of its addresses.
                        let rows = is_apart(samples.addresses()).then(|| unsafe { samples.rows() });
                        match rows.flatten() {
                            Some(rows) => _ = call.output_into(name, rows),
                            None => copies.push(position),
                        }
                    }
                }
            }
            state
                .into_iter()
                .for_each(|state| _ = call.state(&mut state.0));
            call.run()?
        };
        for position in copies {
            if let (name, Lent::Host(samples)) = &mut targets[position] {
                samples.copy_from(&match outputs.take(name)? {
                    Output::DeviceTensor(tensor) => tensor.download()?,
                    Output::Tensor(tensor) => tensor,
                    _ => unreachable!("it has the type of its target"),
                });
            }
        }
        Ok(outputs)
    }
}
