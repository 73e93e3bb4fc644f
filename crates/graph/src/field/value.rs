//! Numeric fields that may name a value: an image of one pixel, which an earlier node computes.

use pixgraph_ir::{Emit, Operand, PlaneId, UniformId, Value};

use super::{Field, Float, Floats, Read, Scope, Written};
use crate::{
    Number, Numeric, Problem,
    catalogue::FieldType,
    lower::{Context, Image, read_value},
    syntax::Tree,
};

/// What such a field holds.
pub(crate) enum Amount<T> {
    /// It is known before the run.
    Known(T),
    /// An image of 1 x 1.
    Computed(Image),
}

/// A number as a stage gets it.
#[derive(Clone, Copy)]
pub(crate) enum Setting {
    Uniform(UniformId),
    /// A plane of 1 x 1.
    Plane(PlaneId),
}

/// As F32.
impl<'e> Operand<'e> for Setting {
    fn into_value(self, e: &'e Emit) -> Value<'e> {
        match self {
            Self::Uniform(uniform) => e.uniform(uniform),
            Self::Plane(plane) => read_value(e, plane).to_float(),
        }
    }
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
        .filter(|name| scope.order.resolve(name).is_some())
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

        impl Written for $name {
            type Given = Numeric;

            fn tree(given: Numeric) -> Tree {
                given.tree
            }
        }
    )*};
}

fields_or_values! {
    NumberOrValue: Number, "a number, or the name of a value";
    FloatOrValue: Float, "a finite number, or the name of a value";
    FloatsOrValue: Floats, "a list of numbers, or the name of a value";
}
