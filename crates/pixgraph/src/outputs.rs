//! The results of one run.

use std::{sync::Arc, vec};

use crate::{Error, List, Tensor};

/// One result.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Output {
    /// An image, or a batch of them.
    Tensor(Tensor),
    /// Points, boxes or statistics.
    List(List),
}

/// The results of one run, by name, in the graph's order. Those written to lent memory are not here.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Outputs {
    pub(crate) named: Vec<(Arc<str>, Output)>,
}

impl Outputs {
    fn position(&self, name: &str) -> Result<usize, Error> {
        let position = self.iter().position(|(known, _)| known == name);
        position.ok_or_else(|| Error::unknown("result", name, self.iter().map(|(name, _)| name)))
    }

    /// The tensor of this name.
    pub fn tensor(&self, name: &str) -> Result<&Tensor, Error> {
        match &self.named[self.position(name)?].1 {
            Output::Tensor(tensor) => Ok(tensor),
            Output::List(_) => Err(Error::output_kind(name, true)),
        }
    }

    /// The list of this name.
    pub fn list(&self, name: &str) -> Result<&List, Error> {
        match &self.named[self.position(name)?].1 {
            Output::List(list) => Ok(list),
            Output::Tensor(_) => Err(Error::output_kind(name, false)),
        }
    }

    /// Takes out the tensor of this name, with no copy.
    pub fn take_tensor(&mut self, name: &str) -> Result<Tensor, Error> {
        self.tensor(name)?;
        match self.named.remove(self.position(name)?).1 {
            Output::Tensor(tensor) => Ok(tensor),
            Output::List(_) => unreachable!("it was a tensor a moment ago"),
        }
    }

    /// Takes out the list of this name, with no copy.
    pub fn take_list(&mut self, name: &str) -> Result<List, Error> {
        self.list(name)?;
        match self.named.remove(self.position(name)?).1 {
            Output::List(list) => Ok(list),
            Output::Tensor(_) => unreachable!("it was a list a moment ago"),
        }
    }

    /// Each result with its name.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = (&str, &Output)> + Clone {
        self.named.iter().map(|(name, output)| (&**name, output))
    }
}

/// Each result with its name, owned.
impl IntoIterator for Outputs {
    type Item = (String, Output);
    type IntoIter = vec::IntoIter<Self::Item>;

    fn into_iter(self) -> Self::IntoIter {
        let named = self.named.into_iter();
        Vec::from_iter(named.map(|(name, output)| (name.to_string(), output))).into_iter()
    }
}
