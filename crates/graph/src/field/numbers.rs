//! Fields that hold numbers.

use super::{Field, Read, Scope};
use crate::{
    Number, Numeric, ParamValue,
    schema::{FieldKind, FieldType},
    syntax::{Kind, Tree},
};

macro_rules! numeric_fields {
    ($($name:ident -> $plain:ty, $kind:ident, $wanted:literal, $accept:expr;)*) => {$(
        impl Field for $name {
            type Plain = $plain;
            const TYPE: FieldType = FieldType::new(FieldKind::$kind, $wanted);

            fn read(tree: &Tree, scope: &Scope) -> Read<$plain> {
                scope.number(tree, $wanted, $accept)
            }
        }

        written_as_numeric!($name);
    )*};
}

pub(crate) struct Float;
pub(crate) struct Positive;
pub(crate) struct Natural;
pub(crate) struct Count;
struct Odd;

numeric_fields! {
    Number -> Number, Number, "a number", |n| (!n.to_f64().is_nan()).then_some(n);
    Float -> f64, Number, "a finite number", finite;
    Positive -> f64, Number, "a number above 0", |n| finite(n).filter(|&n| n > 0.0);
    Natural -> usize, Integer, "a whole number from 0", natural;
    Count -> usize, Integer, "a whole number from 1", |n| natural(n).filter(|&n| n > 0);
    Odd -> usize, Integer, "an odd number from 1", |n| natural(n).filter(|n| n % 2 == 1);
}

fn finite(number: Number) -> Option<f64> {
    Some(number.to_f64()).filter(|&value| (value as f32).is_finite())
}

/// A huge number is cut down to one that every limit still refuses, so that sums cannot overflow.
fn natural(number: Number) -> Option<usize> {
    usize::try_from(number.to_i128()?.min((usize::MAX >> 4) as i128)).ok()
}

/// Whether an item takes a step.
pub(crate) struct When;

impl Field for When {
    type Plain = bool;
    const TYPE: FieldType = FieldType::new(FieldKind::Integer, "0 or 1");

    fn read(tree: &Tree, scope: &Scope) -> Read<bool> {
        let accept = |number: Number| {
            number
                .to_i128()
                .filter(|n| (0..=1).contains(n))
                .map(|n| n == 1)
        };
        let wanted = "0 or 1; for a chance, name a parameter that is `Chance(0.5)`";
        bool::read(tree, scope).or_else(|_| match tree.kind {
            Kind::Text(_) if scope.param_in(tree)?.is_none() => {
                scope.number(tree, Self::TYPE.name, accept)
            }
            _ => scope.number(tree, wanted, accept),
        })
    }
}

/// The side of a window: odd, and within the limit.
pub(crate) struct Window;

impl Field for Window {
    type Plain = usize;
    const TYPE: FieldType = Odd::TYPE;

    fn read(tree: &Tree, scope: &Scope) -> Read<usize> {
        let side = Odd::read(tree, scope)?;
        scope
            .limits
            .require_window(side)
            .map_err(|problem| problem.at(tree.at))?;
        Ok(side)
    }
}

/// The width and the height of a window. A lone number is both.
pub(crate) struct Rectangle;

impl Field for Rectangle {
    type Plain = [usize; 2];
    const TYPE: FieldType = FieldType::new(
        FieldKind::Sides,
        "an odd number from 1, or two as [width, height]",
    );

    fn read(tree: &Tree, scope: &Scope) -> Read<[usize; 2]> {
        let of_param = scope.param_in(tree)?.filter(|it| it.as_list().is_some());
        let of_param = of_param.map(|list| list.tree().placed_at(tree.at));
        match of_param.as_ref().unwrap_or(tree).items().as_deref() {
            None => Window::read(tree, scope).map(|side| [side; 2]),
            Some([width, height]) => {
                Ok([Window::read(width, scope)?, Window::read(height, scope)?])
            }
            Some(_) => scope.refuse(tree, Self::TYPE.name),
        }
    }
}

written_as_numeric!(When, Window, Rectangle);

/// A list of finite numbers. A lone number is a list of one.
pub(crate) struct Floats;

impl Floats {
    pub fn tree(numbers: impl IntoIterator<Item = impl Into<Numeric>>) -> Tree {
        Self::written(numbers).tree
    }

    fn written(numbers: impl IntoIterator<Item = impl Into<Numeric>>) -> Numeric {
        Numeric::list(numbers.into_iter().map(Into::into))
    }

    fn of_param(list: &ParamValue) -> Option<Vec<f64>> {
        list.numbers()?.map(finite).collect()
    }
}

impl Field for Floats {
    type Plain = Vec<f64>;
    const TYPE: FieldType = FieldType::new(FieldKind::Numbers, "a list of numbers");

    fn read(tree: &Tree, scope: &Scope) -> Read<Vec<f64>> {
        if let Some(list) = scope.param_in(tree)?.filter(|it| it.as_list().is_some()) {
            let wanted = "a list of at least one finite number";
            return Self::of_param(list).map_or_else(|| scope.refuse(tree, wanted), Ok);
        }
        match tree.items() {
            Some(items) if items.is_empty() => scope.refuse(tree, "a list of at least one number"),
            Some(items) => items
                .into_iter()
                .map(|item| Float::read(item, scope))
                .collect(),
            None => Ok(vec![scope.number(tree, Self::TYPE.name, finite)?]),
        }
    }
}

/// Rows of finite numbers, all of one length.
pub(crate) struct Matrix;

impl Matrix {
    pub fn tree(
        rows: impl IntoIterator<Item = impl IntoIterator<Item = impl Into<Numeric>>>,
    ) -> Tree {
        Numeric::list(rows.into_iter().map(Floats::written)).tree
    }
}

impl Field for Matrix {
    type Plain = Vec<Vec<f64>>;
    const TYPE: FieldType = FieldType::new(FieldKind::Matrix, "a list of rows of equal length");

    fn read(tree: &Tree, scope: &Scope) -> Read<Self::Plain> {
        if let Some(matrix) = scope.param_in(tree)? {
            let rows = matrix
                .rows()
                .and_then(|rows| rows.iter().map(Floats::of_param).collect());
            let wanted = "rows of finite numbers, of equal length, as in [[1, 0], [0, 1]]";
            return rows.map_or_else(|| scope.refuse(tree, wanted), Ok);
        }
        if let Kind::Text(_) = tree.kind {
            let wanted = format_args!("{}, or a parameter as \"$name\"", Self::TYPE.name);
            return scope.refuse(tree, wanted);
        }
        let rows = tree.items().unwrap_or_default();
        let length = |row: &Tree| row.items().map(|items| items.len());
        match rows.first().and_then(|row| length(row)) {
            Some(first) if rows.iter().all(|row| length(row) == Some(first)) => rows
                .into_iter()
                .map(|row| Floats::read(row, scope))
                .collect(),
            _ => scope.refuse(
                tree,
                format_args!("{}, as in [[1, 0], [0, 1]]", Self::TYPE.name),
            ),
        }
    }
}

/// A [`Matrix`] of weights.
pub(crate) struct Kernel {
    pub rows: Vec<Vec<f64>>,
    /// True if a parameter gives any of them, so that they may change with every call.
    pub has_params: bool,
}

impl Field for Kernel {
    type Plain = Self;
    const TYPE: FieldType = Matrix::TYPE;

    fn read(tree: &Tree, scope: &Scope) -> Read<Self> {
        fn names_a_param(tree: &Tree) -> bool {
            matches!(tree.kind, Kind::Text(_))
                || tree.items().into_iter().flatten().any(names_a_param)
        }
        Ok(Self {
            rows: Matrix::read(tree, scope)?,
            has_params: names_a_param(tree),
        })
    }
}
