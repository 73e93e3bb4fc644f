//! A list that a run is given.

use crate::{Budget, Element, List, PlaneId, Scalar, Shape, Stop, Tensor, TensorError};

/// The items of a plane that has a row for each.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Rows {
    /// It is F32 or I64, unless it is packed.
    pub plane: PlaneId,
    /// For each column of the list, that of the plane.
    pub picks: Vec<usize>,
    /// Whether the plane comes from [`Rows::pack`]. It is then U64: its first element is the number of items, and the
    /// items follow from the second row on, as the bits of doubles. So a list may be empty, and lists of many lengths
    /// share one size of plane.
    pub is_packed: bool,
}

impl Rows {
    /// The packed tensor of some pictures' items, each of which is so many numbers. It has a batch axis.
    pub fn pack(columns: usize, pictures: &[&[f64]]) -> Result<Tensor, TensorError> {
        let (longest, columns) = (
            pictures.iter().map(|numbers| numbers.len()).max(),
            columns.max(1),
        );
        // Lists of about one length then share their plan.
        let rows = (1 + longest.unwrap_or(0) / columns)
            .next_power_of_two()
            .max(32);
        let mut tensor = Tensor::zeros(
            Element::U64,
            Shape::new(columns, rows, 1).with_batch(pictures.len()),
        )?;
        let all = bytemuck::cast_slice_mut::<u8, u64>(tensor.bytes_mut());
        for (picture, numbers) in all.chunks_exact_mut(columns * rows).zip(pictures) {
            picture[0] = (numbers.len() / columns) as u64;
            picture[columns..][..numbers.len()].copy_from_slice(bytemuck::cast_slice(numbers));
        }
        Ok(tensor)
    }

    /// [`Rows::pack`] for one picture, with no batch axis.
    pub fn pack_one(columns: usize, numbers: &[f64]) -> Result<Tensor, TensorError> {
        Self::pack(columns, &[numbers]).map(Tensor::without_batch_axis)
    }

    /// Adds one picture to `list`, from the `element` at each column and row of a plane that is so high.
    pub fn read(
        &self,
        element: impl Fn(usize, usize) -> Scalar,
        height: usize,
        list: &mut List,
        budget: &Budget,
    ) -> Result<(), Stop> {
        let rows = match self.is_packed {
            true => 1..1 + (element(0, 0).int() as usize).min(height - 1),
            false => 0..height,
        };
        let mut item = vec![0.0; self.picks.len()];
        list.try_start_picture(rows.len(), budget)?;
        for row in rows {
            for ((field, &pick), column) in item.iter_mut().zip(&self.picks).zip(list.columns()) {
                *field = column.ty().hold(match self.is_packed {
                    true => f64::from_bits(element(pick, row).int() as u64),
                    false => element(pick, row).to_f64(),
                });
            }
            list.try_push(&item, budget)?;
        }
        Ok(())
    }
}
