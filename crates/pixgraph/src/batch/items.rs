//! The inputs and parameters of each item of a batch.

use std::hash::{BuildHasher, Hash, Hasher};

use pixgraph_graph::{DrawKey, InputSpec};

use crate::{
    Error, FrameView, ParamValue, Pipeline, View,
    jpegs::Pictures,
    signature::{Few, Signature, is_same_value},
    site::Site,
};

/// What a batch has for one input or parameter.
pub(crate) enum Given<'c, T> {
    ForAll(&'c T),
    ForEach(&'c [T]),
}

impl<'c, T> Given<'c, T> {
    fn of(&self, item: usize) -> &'c T {
        match *self {
            Self::ForAll(value) => value,
            Self::ForEach(values) => &values[item],
        }
    }

    fn each(&self) -> Option<&'c [T]> {
        match *self {
            Self::ForAll(_) => None,
            Self::ForEach(values) => Some(values),
        }
    }
}

/// Every vector is in the graph's order.
pub(crate) struct Items<'c> {
    pub pipeline: &'c Pipeline,
    /// A tensor that is given for all has one picture, or one for each item.
    inputs: Vec<Given<'c, FrameView<'c>>>,
    params: Vec<Given<'c, ParamValue>>,
    pub wanted: Few<bool>,
    pub count: usize,
    /// What each item draws by. It is empty if they draw nothing.
    pub keys: Vec<DrawKey>,
    pub site: Site,
}

impl<'c> Items<'c> {
    /// Checks that the inputs and parameters that vary by item agree on the number of items. At least one must vary.
    pub fn new(
        pipeline: &'c Pipeline,
        inputs: Vec<Given<'c, FrameView<'c>>>,
        params: Vec<Given<'c, ParamValue>>,
        wanted: Few<bool>,
        site: Site,
    ) -> Result<Self, Error> {
        let graph = pipeline.graph();
        let of_inputs = graph
            .inputs()
            .zip(&inputs)
            .filter_map(|((name, _), given)| {
                let count = match given {
                    Given::ForAll(frame) => {
                        Some(frame.shape().batch()).filter(|&batch| batch != 1)?
                    }
                    Given::ForEach(frames) => frames.len(),
                };
                Some(("input", name, count))
            });
        let of_params = (graph.param_values().zip(&params))
            .filter_map(|((name, _), given)| Some(("parameter", name, given.each()?.len())));
        let mut lengths = of_inputs.chain(of_params);
        let (role, name, count) = lengths.next().expect("a batch has something for each item");
        if let Some((other_role, other, length)) = lengths.find(|&(.., length)| length != count) {
            let items = if count == 1 { "item" } else { "items" };
            return Err(Error::batch(format!(
                "the {role} `{name}` has {count} {items}, but the {other_role} `{other}` has \
                 {length}; give one for each item, or one for all and not in a list"
            )));
        }
        Ok(Self {
            pipeline,
            inputs,
            params,
            wanted,
            count,
            keys: Vec::new(),
            site,
        })
    }

    /// Checks the samples of what is given for this item alone.
    pub fn admit(&self, item: usize) -> Result<(), Error> {
        for (admission, given) in self.pipeline.admissions().iter().zip(&self.inputs) {
            let Some(frames) = given.each() else { continue };
            if frames[item].shape().batch() != 1 {
                return Err(admission.refuse(format!(
                    "an item is one picture, but this is a batch of {}",
                    frames[item].shape().batch()
                )));
            }
            admission.check(&frames[item])?;
        }
        Ok(())
    }

    /// The signature of a run on this item alone. It names no GPU, since the batch decides that.
    pub fn signature(&self, item: usize) -> Signature {
        Signature {
            inputs: (self.inputs.iter())
                .map(|given| spec_of_one(given.of(item)))
                .collect(),
            params: self.params.iter().map(|it| it.of(item).clone()).collect(),
            key: self.keys.get(item).copied(),
            wanted: self.wanted.clone(),
            gpu: None,
        }
    }

    /// The signature of a batch of no items, with defaults for the parameters that vary. There is none if an input
    /// varies, since its size is then unknown.
    pub fn empty_signature(&self) -> Option<Signature> {
        let inputs = self.inputs.iter().map(|given| match given {
            Given::ForAll(frame) => Some(frame.spec_as(frame.shape().with_batch(0))),
            Given::ForEach(_) => None,
        });
        let defaults = self.pipeline.graph().param_values();
        let params = (self.params.iter().zip(defaults)).map(|(given, (_, default))| match given {
            Given::ForAll(value) => ParamValue::clone(value),
            Given::ForEach(_) => default.clone(),
        });
        Some(Signature {
            inputs: inputs.collect::<Option<_>>()?,
            params: params.collect(),
            key: None,
            wanted: self.wanted.clone(),
            gpu: None,
        })
    }

    /// Whether two items have the same signature. It makes neither.
    pub fn are_alike(&self, a: usize, b: usize) -> bool {
        let mut inputs = self.inputs.iter().filter_map(Given::each);
        let mut params = self.params.iter().filter_map(Given::each);
        self.keys.get(a) == self.keys.get(b)
            && inputs.all(|frames| frames[a].spec() == frames[b].spec())
            && params.all(|values| is_same_value(&values[a], &values[b]))
    }

    /// Items that [are alike](Items::are_alike) have the same.
    pub fn hash(&self, item: usize) -> u64 {
        let mut hasher = foldhash::fast::FixedState::default().build_hasher();
        for frames in self.inputs.iter().filter_map(Given::each) {
            frames[item].spec().hash(&mut hasher);
        }
        for values in self.params.iter().filter_map(Given::each) {
            hash_value(&values[item], &mut hasher);
        }
        self.keys.get(item).hash(&mut hasher);
        hasher.finish()
    }

    pub fn frames(&self, item: usize) -> impl Iterator<Item = FrameView<'c>> {
        self.inputs.iter().map(move |it| *it.of(item))
    }

    /// The bytes that the item's own JPEG files will have once they are decoded.
    pub fn bytes_to_decode(&self, item: usize) -> usize {
        let files = self.inputs.iter().filter_map(|it| it.each()?[item].jpeg());
        files
            .map(|file| file.shape())
            .map(|it| it.width() * it.height() * it.channels())
            .sum()
    }

    /// The inputs of the item's job: each plane of each frame.
    pub fn views<'a>(
        &'a self,
        item: usize,
        decoded: &'a Pictures,
    ) -> impl Iterator<Item = View<'a>> {
        let planes = self
            .frames(item)
            .flat_map(|frame| decoded.resolve(frame).planes());
        planes.map(move |view| view.picture(if view.shape().batch() == 1 { 0 } else { item }))
    }

    /// The item whose inputs have about the mean number of pixels.
    pub fn typical(&self) -> usize {
        let area =
            |frame: &FrameView<'_>| frame.shape().width() as f64 * frame.shape().height() as f64;
        let pixels = |item| -> f64 { self.inputs.iter().map(|it| area(it.of(item))).sum() };
        let mean = (0..self.count).map(pixels).sum::<f64>() / self.count as f64;
        let nearest = (0..self.count).min_by_key(|&item| (pixels(item) - mean).abs() as u64);
        nearest.expect("the batch has items")
    }
}

fn spec_of_one(frame: &FrameView<'_>) -> InputSpec {
    frame.spec_as(frame.shape().without_batch())
}

fn hash_value(value: &ParamValue, hasher: &mut impl Hasher) {
    if let Some(number) = value.as_number() {
        hasher.write_u64(number.to_f64().to_bits());
    }
    for entry in value.as_list().unwrap_or_default() {
        hash_value(entry, hasher);
    }
}
