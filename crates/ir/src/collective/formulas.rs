//! New columns for the items of a list.

use crate::{
    Body, Budget, Id, IdVec, Instr, List, ListId, PlaneId, Scalar, Stop, UniformId, ValueId,
};

/// What each item of a list becomes.
///
/// The body refers to nothing of the program, so equal formulas are equal in any program. Its uniforms are `leaves`,
/// its planes are positions in `planes`, and its column is the item's position among those of its picture. A gather
/// gives an F32, and replicates the border.
#[derive(Clone, Debug, PartialEq)]
pub struct Formulas {
    /// The items.
    pub list: ListId,
    /// The planes that the body gathers from.
    pub planes: Vec<PlaneId>,
    /// What each uniform of the body is. All are F32.
    pub leaves: IdVec<UniformId, Leaf>,
    /// The instructions for all columns.
    pub body: Body,
    /// Where each column of the result comes from.
    pub columns: Vec<Origin>,
}

/// A number that [`Formulas`] start from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Leaf {
    /// The item's field in this column.
    Column(usize),
    /// The same for every item.
    Number(Scalar),
}

/// Where a column of [`Formulas`] comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Origin {
    /// This column of the list, unchanged.
    Kept(usize),
    /// An F32, or an integer that fits I32.
    Computed(ValueId),
}

impl Formulas {
    /// Whether others differ at most in their numbers, and so can share a kernel.
    pub(crate) fn has_structure_of(&self, other: &Self) -> bool {
        let alike = |pair: (&Leaf, &Leaf)| {
            matches!(pair, (Leaf::Number(_), Leaf::Number(_))) || pair.0 == pair.1
        };
        (&self.body, &self.columns, self.leaves.len())
            == (&other.body, &other.columns, other.leaves.len())
            && self
                .leaves
                .values()
                .iter()
                .zip(other.leaves.values())
                .all(alike)
    }

    /// Adds one picture to `result`. `sample` gives the element of a plane that is nearest to a column and a row.
    /// `values` is working memory.
    pub fn apply<'a>(
        &self,
        items: impl ExactSizeIterator<Item = &'a [f64]>,
        sample: impl Fn(PlaneId, [i64; 2]) -> Scalar,
        values: &mut IdVec<ValueId, Scalar>,
        result: &mut List,
        budget: &Budget,
    ) -> Result<(), Stop> {
        let rows = result.add_pictures([items.len()].into_iter(), budget)?;
        for (position, (item, row)) in items
            .zip(rows.chunks_exact_mut(self.columns.len()))
            .enumerate()
        {
            budget.check_at(position, 16 * (self.body.instrs.len() + row.len()))?;
            values.clear();
            for instr in self.body.instrs.values() {
                let value = instr.evaluate(values).unwrap_or_else(|| match *instr {
                    Instr::Uniform(leaf) => match self.leaves[leaf] {
                        Leaf::Column(column) => Scalar::Float(item[column] as f32),
                        Leaf::Number(number) => number,
                    },
                    Instr::Position(_) => Scalar::Int(position as i128),
                    Instr::Gather(gather) => {
                        let at = [0, 1].map(|n| {
                            values[gather.at[n]].int() as i64 + i64::from(gather.offset[n])
                        });
                        Scalar::Float(sample(self.planes[gather.plane.index()], at).float())
                    }
                    _ => unreachable!("formulas read planes only by gathers"),
                });
                values.push(value);
            }
            for (field, origin) in row.iter_mut().zip(&self.columns) {
                *field = match *origin {
                    Origin::Kept(column) => item[column],
                    Origin::Computed(value) => values[value].to_f64(),
                };
            }
        }
        Ok(())
    }
}
