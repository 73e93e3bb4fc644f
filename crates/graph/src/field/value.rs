//! Numeric fields that may name a value: an image of one pixel, which an earlier node computes.

use pixgraph_ir::Extent;

use super::{Field, Float, Floats, Matrix, Natural, Read, Scope};
use crate::{
    Number, Problem,
    emit::{Context, Image, Setting},
    schema::FieldType,
    syntax::Tree,
};

/// What such a field holds.
pub(crate) enum Amount<T> {
    /// It is known before the run.
    Known(T),
    /// An image of 1 x 1.
    Computed(Image),
}

fn settings_of(value: &Image, image: &Image, field: &str) -> Result<Vec<Setting>, Problem> {
    let planes = value.repeated_for(image.planes.len(), field)?;
    Ok(planes.into_iter().map(Setting::Plane).collect())
}

impl Amount<f64> {
    pub fn known(&self) -> Option<f64> {
        match *self {
            Self::Known(number) => Some(number),
            Self::Computed(_) => None,
        }
    }

    /// One for all channels.
    pub fn setting(&self, cx: &mut Context, field: &str) -> Result<Setting, Problem> {
        Ok(match self {
            Self::Known(number) => Setting::Uniform(cx.float(*number)),
            Self::Computed(value) => Setting::Plane(value.plane_of_field(field)?),
        })
    }

    /// One for each channel of `image`.
    pub fn settings(
        &self,
        cx: &mut Context,
        image: &Image,
        field: &str,
    ) -> Result<Vec<Setting>, Problem> {
        match self {
            Self::Known(number) => Ok(vec![
                Setting::Uniform(cx.float(*number));
                image.planes.len()
            ]),
            Self::Computed(value) => settings_of(value, image, field),
        }
    }
}

impl Amount<usize> {
    /// The number in the type of `image`, which has one channel. A value is rounded down and saturated, and NaN gives 0.
    pub fn sample(&self, cx: &mut Context, image: &Image, field: &str) -> Result<Setting, Problem> {
        Ok(match self {
            Self::Known(number) => Setting::Uniform(cx.sample(*number as f64, image.element)),
            Self::Computed(value) => {
                let value = settings_of(value, image, field)?[0];
                Setting::Sample(cx.stage_as(Extent::new(1, 1), image.element, |e| {
                    e.constant(value).floor()
                }))
            }
        })
    }
}

impl Amount<Vec<f64>> {
    /// One for each channel of `image`.
    pub fn settings(
        &self,
        cx: &mut Context,
        image: &Image,
        field: &str,
    ) -> Result<Vec<Setting>, Problem> {
        match self {
            Self::Known(numbers) => {
                let numbers = image.per_channel(numbers, field)?.into_iter();
                Ok(numbers
                    .map(|number| Setting::Uniform(cx.float(number)))
                    .collect())
            }
            Self::Computed(value) => settings_of(value, image, field),
        }
    }
}

/// The value that `tree` names, or else what the field `F` makes of it.
fn read<F: Field>(tree: &Tree, scope: &Scope) -> Read<Amount<F::Plain>> {
    let only = tree.alone();
    let Some(name) = only
        .as_value_name()
        .filter(|name| scope.names.resolve(name).is_some())
    else {
        return F::read(tree, scope).map(Amount::Known);
    };
    match Image::read(only, scope)? {
        value if value.is_value() => Ok(Amount::Computed(value)),
        image => Err(Some(
            Problem::wrong_size(format_args!(
                "`{}` names `{}`, which is {}, but a value is 1x1; use a port of `Stats`, or `Expr` for a \
                 number at each pixel",
                scope.field,
                crate::wording::shortened(name),
                image.extent
            ))
            .at(only.at),
        )),
    }
}

macro_rules! fields_or_values {
    ($($name:ident: $known:ty, $wanted:literal;)*) => {$(
        pub(crate) struct $name;

        impl Field for $name {
            type Plain = Amount<<$known as Field>::Plain>;
            const TYPE: FieldType = FieldType::new(<$known>::TYPE.kind, $wanted).or_value();

            fn read(tree: &Tree, scope: &Scope) -> Read<Self::Plain> {
                read::<$known>(tree, scope)
            }
        }

        written_as_numeric!($name);
    )*};
}

fields_or_values! {
    NumberOrValue: Number, "a number, or the name of a value";
    NaturalOrValue: Natural, "a whole number from 0, or the name of a value";
    FloatOrValue: Float, "a finite number, or the name of a value";
    FloatsOrValue: Floats, "a list of numbers, or the name of a value";
}

/// A [`Matrix`], each of whose entries may name a value.
pub(crate) struct MatrixOfValues;

impl Field for MatrixOfValues {
    type Plain = Vec<Vec<Amount<f64>>>;
    const TYPE: FieldType = FieldType::new(
        Matrix::TYPE.kind,
        "a list of rows of equal length, whose entries may name values",
    )
    .or_value();

    fn read(tree: &Tree, scope: &Scope) -> Read<Self::Plain> {
        let rows = tree.items().unwrap_or_default().into_iter();
        let rows: Option<Vec<_>> = rows.map(Tree::items).collect();
        let names_values = |rows: &Vec<Vec<&Tree>>| {
            rows.iter()
                .flatten()
                .any(|entry| entry.as_value_name().is_some())
                && rows.iter().all(|row| row.len() == rows[0].len())
        };
        let Some(rows) = rows.filter(names_values) else {
            let known = |row: Vec<f64>| row.into_iter().map(Amount::Known).collect();
            return Ok(Matrix::read(tree, scope)?.into_iter().map(known).collect());
        };
        let row = |row: Vec<&Tree>| {
            row.into_iter()
                .map(|entry| FloatOrValue::read(entry, scope))
                .collect()
        };
        rows.into_iter().map(row).collect()
    }
}
