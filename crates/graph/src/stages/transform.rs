//! Reads, joins and inverts the matrices of warps, and finds the places that they map to.

use std::ops::{Add, Div, Mul, Sub};

use pixgraph_ir::{Axis, Extent, PlaneId};

use crate::{
    Problem,
    emit::{Context, Entry, Setting, Transform},
    field::Amount,
};

impl Transform {
    /// From a field that must have so many `rows`. It takes the input to the result, unless it is the `inverse`.
    pub fn of_field(
        cx: &mut Context,
        matrix: &[Vec<Amount<f64>>],
        rows: usize,
        inverse: bool,
    ) -> Result<Self, Problem> {
        let (down, across) = (matrix.len(), matrix[0].len());
        if (down, across) != (rows, 3) {
            return Err(Problem::wrong(
                "`matrix`",
                format_args!("{down} by {across}"),
                format_args!("{rows} rows of 3"),
            ));
        }
        let mut entries = [Entry::Known(0.0); 9];
        for (entry, amount) in entries.iter_mut().zip(matrix.iter().flatten()) {
            *entry = match amount.known() {
                Some(number) => Entry::Known(number),
                None => Entry::Computed(amount.setting(cx, "matrix")?),
            };
        }
        Ok(Self::new(&entries.as_chunks().0[..rows], inverse))
    }

    fn known(&self) -> Option<[[f64; 3]; 3]> {
        let mut numbers = [[0.0; 3]; 3];
        for (number, entry) in numbers
            .as_flattened_mut()
            .iter_mut()
            .zip(self.entries.as_flattened())
        {
            let Entry::Known(known) = *entry else {
                return None;
            };
            *number = known;
        }
        Some(numbers)
    }

    /// This, and then `next`. Both were made by [`Transform::affine`].
    pub fn then(self, next: Self) -> Self {
        let [a, b] = [next, self].map(|it| it.known().expect("both are known"));
        let [x, y, _] = square(|row, column| (0..3).map(|n| a[row][n] * b[n][column]).sum());
        Self::affine([x, y])
    }

    /// The matrix that takes the result to the input.
    pub fn backward(&self, cx: &mut Context) -> Result<[[Setting; 3]; 3], Problem> {
        if let Some(known) = self.known() {
            let known = if self.is_backward {
                known
            } else {
                inverted(known)
            };
            if !self.is_backward
                && known
                    .as_flattened()
                    .iter()
                    .any(|&entry| !(entry as f32).is_finite())
            {
                return Err(Problem::conflict(
                    "`matrix` flattens the image, so it has no inverse",
                ));
            }
            return Ok(known.map(|row| row.map(|entry| Setting::Uniform(cx.float(entry)))));
        }
        let given = square(|row, column| match self.entries[row][column] {
            Entry::Known(number) => Setting::Uniform(cx.float(number)),
            Entry::Computed(setting) => setting,
        });
        if self.is_backward {
            return Ok(given);
        }
        // With no inverse, each entry is divided by 0. Then no place is finite, and so all lie outside.
        Ok(square(|row, column| {
            Setting::Plane(cx.stage(Extent::new(1, 1), |e| {
                inverted(given.map(|row| row.map(|entry| e.constant(entry))))[row][column]
            }))
        }))
    }

    /// The column and the row in the input, for each pixel of a result of this size.
    pub fn places(&self, cx: &mut Context, extent: Extent) -> Result<[PlaneId; 2], Problem> {
        let rows = self.backward(cx)?;
        Ok([0, 1].map(|n| {
            cx.stage(extent, |e| {
                let [x, y] = Axis::BOTH.map(|axis| e.position(axis).to_float());
                let product = |n: usize| x.fma(rows[n][0], y * rows[n][1] + rows[n][2]);
                if self.is_affine {
                    product(n)
                } else {
                    product(n) / product(2)
                }
            })
        }))
    }
}

fn square<T>(mut entry: impl FnMut(usize, usize) -> T) -> [[T; 3]; 3] {
    [0, 1, 2].map(|row| [0, 1, 2].map(|column| entry(row, column)))
}

/// By Cramer's rule, for numbers and for the values of a stage.
pub(crate) fn inverted<T>(m: [[T; 3]; 3]) -> [[T; 3]; 3]
where
    T: Copy + Add<Output = T> + Sub<Output = T> + Mul<Output = T> + Div<Output = T>,
{
    let cofactor = |row: usize, column: usize| {
        let at = |down: usize, right: usize| m[(row + down) % 3][(column + right) % 3];
        at(1, 1) * at(2, 2) - at(1, 2) * at(2, 1)
    };
    let [a, b, c] = [0, 1, 2].map(|column| m[0][column] * cofactor(0, column));
    square(|row, column| cofactor(column, row) / (a + b + c))
}
