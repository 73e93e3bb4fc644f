//! Checks what a call was given, and works out from it where the call runs and which plans it needs.

use super::{Call, Role};
use crate::{
    Error, FrameView,
    batch::{Given, Items},
    destination::Destination,
    draws,
    signature::{Few, Signature},
    site::Site,
};

impl Call<'_> {
    /// Whether an input or a parameter was given item by item.
    pub(super) fn has_items(&self) -> bool {
        !(self.each_input.is_empty() && self.each_param.is_empty())
    }

    /// The pictures of an array are items too, if each has draws of its own.
    pub(super) fn is_batch(&self) -> bool {
        self.has_items() || self.is_drawing() && self.pictures().any(|count| count > 1)
    }

    /// The length of the batch axis of each input that was given whole.
    pub(super) fn pictures(&self) -> impl Iterator<Item = usize> {
        self.inputs
            .iter()
            .flatten()
            .map(|frame| frame.shape().batch())
    }

    fn is_drawing(&self) -> bool {
        let is_for_all =
            |&(at, _): &(usize, _)| self.each_param.iter().all(|(other, _)| *other != at);
        let for_all = self
            .params
            .iter()
            .enumerate()
            .filter(is_for_all)
            .map(|(_, value)| value);
        self.pipeline
            .draws(for_all.chain(self.each_param.iter().flat_map(|(_, values)| values)))
    }

    pub(super) fn site(&self) -> Result<Site, Error> {
        let graph = self.pipeline.graph();
        let given = self
            .inputs
            .iter()
            .enumerate()
            .flat_map(|(at, frame)| Some((at, frame.as_ref()?)));
        let each = (self.each_input.iter())
            .flat_map(|(at, frames)| frames.iter().map(|frame| (*at, frame)));
        let planes = given
            .chain(each)
            .flat_map(|(at, frame)| frame.planes().map(move |view| (at, view)));
        let name_of = |at: usize| self.pipeline.admissions()[at].name();
        let inputs = Vec::from_iter(
            planes.filter_map(|(at, view)| view.device().map(|_| (name_of(at), view))),
        );
        let outputs =
            (graph.outputs().zip(&self.outputs)).filter_map(
                |(name, destination)| match destination {
                    Destination::Tensor(view) => Some((name, view.on_device()?)),
                    _ => None,
                },
            );
        let outputs = Vec::from_iter(outputs);
        if inputs.is_empty() && outputs.is_empty() {
            return Ok(match self.keeps_tensors {
                true => Site::keeping_tensors(self.pipeline),
                false => Site::default(),
            });
        }
        self.check_names()?;
        let mut site = Site::new(self.pipeline, [&inputs, &outputs], self.queue)?;
        site.residence.keeps_lists = self.keeps_lists && site.residence.keeps_tensors;
        Ok(site)
    }

    /// The call as a batch. With `advances`, its items use up their draws, and else the next run gets the same.
    pub(super) fn items(&self, site: Site, advances: bool) -> Result<Items<'_>, Error> {
        fn given<'c, T>(
            all: Option<&'c T>,
            each: &'c [(usize, Vec<T>)],
            at: usize,
        ) -> Option<Given<'c, T>> {
            let each = each.iter().find(|&&(position, _)| position == at);
            (each.map(|(_, values)| Given::ForEach(values))).or(all.map(Given::ForAll))
        }
        self.check_names()?;
        let inputs = self.pipeline.graph().inputs().zip(&self.inputs).enumerate();
        let inputs = inputs.map(|(at, ((name, _), frame))| {
            let missing = || Error::MissingInput {
                name: name.to_owned(),
            };
            given(frame.as_ref(), &self.each_input, at).ok_or_else(missing)
        });
        let inputs = inputs.collect::<Result<_, _>>()?;
        self.check_samples()?;
        let params = self.params.iter().enumerate();
        let params = params.filter_map(|(at, value)| given(Some(value), &self.each_param, at));
        let mut items = Items::new(self.pipeline, inputs, params.collect(), self.wanted(), site)?;
        items.keys = match &self.keys {
            _ if !self.is_drawing() => Vec::new(),
            Some(keys) => keys.clone(),
            None => draws::consecutive(
                self.pipeline
                    .take_key(if advances { items.count } else { 0 }),
                items.count,
            ),
        };
        Ok(items)
    }

    /// The signature of the call, or of the first item of a batch, with the number of its items.
    pub(super) fn first_signature(&self) -> Result<(Signature, Option<usize>), Error> {
        let site = self.site()?;
        if !self.is_batch() {
            return Ok((self.signature(&site)?, None));
        }
        let items = self.items(site, false)?;
        let signature = match items.count {
            0 => items.empty_signature(),
            _ => Some(items.signature(0)),
        };
        let no_size = || Error::batch("the batch has no items, so its outputs have no size");
        let gpu = items.site.gpu.clone();
        Ok((
            Signature {
                gpu,
                ..signature.ok_or_else(no_size)?
            },
            Some(items.count),
        ))
    }

    pub(crate) fn check_names(&self) -> Result<(), Error> {
        let graph = self.pipeline.graph();
        if let Some((role, name)) = &self.unknown {
            return Err(match role {
                Role::Input => Error::unknown("input", name, graph.inputs().map(|i| i.0)),
                Role::Parameter => {
                    Error::unknown("parameter", name, graph.param_values().map(|p| p.0))
                }
                Role::Output => Error::unknown("output", name, graph.outputs()),
            });
        }
        Ok(())
    }

    pub(super) fn check_samples(&self) -> Result<(), Error> {
        let mut inputs = self.pipeline.admissions().iter().zip(&self.inputs);
        inputs.try_for_each(|(admission, frame)| frame.map_or(Ok(()), |it| admission.check(&it)))
    }

    /// Whether each output is computed.
    pub(crate) fn wanted(&self) -> Few<bool> {
        let named = |output: &Destination<'_>| !matches!(output, Destination::Unnamed);
        let all = !self.outputs.iter().any(named);
        self.outputs.iter().map(|out| all || named(out)).collect()
    }

    pub(super) fn signature(&self, site: &Site) -> Result<Signature, Error> {
        self.check_names()?;
        let mut inputs = self.pipeline.graph().inputs().zip(&self.inputs);
        if let Some(((name, _), _)) = inputs.find(|(_, frame)| frame.is_none()) {
            let name = name.to_owned();
            return Err(Error::MissingInput { name });
        }
        self.check_samples()?;
        Ok(Signature {
            inputs: self.inputs.iter().flatten().map(FrameView::spec).collect(),
            params: self.params.clone(),
            key: self.is_drawing().then(|| self.pipeline.take_key(0)),
            wanted: self.wanted(),
            gpu: site.gpu.clone(),
        })
    }
}
