//! Lists whose columns are computed from those of another.

use std::collections::HashSet;

use pixgraph_ir::{
    Axis, Border, Collective, Column, ColumnType, Element, Emit, Extent, Id, IdVec, Instr, ListId,
    Operand, PlaneId, Program, Scalar, Type, UniformId, Value,
    collective::{Formulas, Leaf, Origin},
};

use super::warp;
use crate::{
    Problem,
    emit::{Context, Image, Setting},
    error::Mistake,
    formula::{self, Formula},
};

/// Refuses names that cannot be the columns of one list.
pub(crate) fn require_columns(names: &[&str]) -> Result<(), Problem> {
    if !(1..=Column::MOST).contains(&names.len()) {
        return Err(Problem::wrong(
            "the number of columns",
            names.len(),
            format_args!("from 1 to {}", Column::MOST),
        ));
    }
    let mut seen = HashSet::new();
    names
        .iter()
        .try_for_each(|&name| match Column::is_name(name) {
            true if seen.insert(name) => Ok(()),
            true => Err(Problem::repeated("column", name)),
            false => Err(Problem::wrong(
                "the name of a column",
                format_args!("{name:?}"),
                "up to 64 letters, digits and `_`, and start with no digit",
            )),
        })
}

/// An F32 that formulas start from.
#[derive(Clone, Copy)]
pub(crate) enum Source {
    Leaf(UniformId),
    /// The item's position among those of its picture.
    Index,
    /// An element of a plane at an offset: from the pixel nearest to two leaves, or else from the first.
    Element(PlaneId, Option<[UniformId; 2]>, [i32; 2]),
}

impl<'e> Operand<'e> for Source {
    fn into_value(self, e: &'e Emit) -> Value<'e> {
        match self {
            Self::Leaf(leaf) => e.uniform(leaf),
            Self::Index => e.position(Axis::X).to_float(),
            Self::Element(plane, place, offset) => {
                let at = place.map_or([e.constant(0); 2], |place| {
                    place.map(|at| warp::whole(e.uniform(at)))
                });
                e.gather(plane, at, offset, Border::Replicate)
            }
        }
    }
}

/// Collects what formulas read, and then makes their list.
pub(crate) struct Columns {
    list: ListId,
    given: &'static [Column],
    /// It has a uniform for each leaf, and an input for each plane.
    own: Program,
    leaves: IdVec<UniformId, Leaf>,
    planes: Vec<PlaneId>,
    /// For each column of the list, its leaf if it has one.
    read: Vec<Option<UniformId>>,
    /// Whether the columns that an operator added for its own use are left out.
    tidies: bool,
}

impl Columns {
    pub fn of(cx: &Context, list: ListId) -> Self {
        let given = cx.lists[list].columns;
        Self {
            list,
            given,
            own: Program::new(1),
            leaves: IdVec::default(),
            planes: Vec::new(),
            read: vec![None; given.len()],
            tidies: false,
        }
    }

    /// As [`Columns::of`], but columns with no name, or one that starts with two underscores, are not kept.
    pub fn tidying(cx: &Context, list: ListId) -> Self {
        Self {
            tidies: true,
            ..Self::of(cx, list)
        }
    }

    fn leaf(&mut self, leaf: Leaf) -> UniformId {
        self.leaves.push(leaf);
        self.own.float_uniform(0.0)
    }

    /// The leaf for the column of this name. A survey's column hides an earlier one that the user named alike.
    pub fn find(&mut self, name: &str) -> Option<UniformId> {
        let column = self
            .given
            .iter()
            .rposition(|column| column.name() == name)?;
        self.read[column] = self.read[column].or_else(|| Some(self.leaf(Leaf::Column(column))));
        self.read[column]
    }

    /// Columns that an operator needs.
    pub fn named<const N: usize>(&mut self, names: [&str; N]) -> Result<[UniformId; N], Problem> {
        let found = names.map(|name| self.find(name));
        match names.iter().zip(&found).find(|(_, leaf)| leaf.is_none()) {
            None => Ok(found.map(|leaf| leaf.expect("none is missing"))),
            Some((name, _)) => Err(Problem::conflict(format_args!(
                "`items` needs a column `{name}`, but has only {}; `Compute` can add it",
                Vec::from_iter(self.given.iter().map(Column::name)).join(", ")
            ))),
        }
    }

    /// The width and the height, if the items are boxes.
    pub fn sides(&mut self) -> Option<[UniformId; 2]> {
        Some([self.find("width")?, self.find("height")?])
    }

    pub fn number(&mut self, number: f64) -> UniformId {
        self.leaf(Leaf::Number(Scalar::Float(number as f32)))
    }

    /// The id by which the formulas gather from a plane of the program.
    pub fn plane(&mut self, plane: PlaneId) -> PlaneId {
        let known = self.planes.iter().position(|&known| known == plane);
        known.map(PlaneId::from_index).unwrap_or_else(|| {
            self.planes.push(plane);
            self.own.add_input(Extent::new(1, 1), Element::F32, 1)[0]
        })
    }

    pub fn setting(&mut self, cx: &Context, setting: Setting) -> Source {
        match setting {
            Setting::Uniform(uniform) => {
                Source::Leaf(self.number(cx.uniforms[uniform].value.to_f64()))
            }
            Setting::Plane(plane) | Setting::Sample(plane) => {
                Source::Element(self.plane(plane), None, [0, 0])
            }
            Setting::Field(plane, column) => Source::Element(self.plane(plane), None, [column, 0]),
        }
    }

    /// What each leaf of a user's formula is: an input, a column, a parameter or `index`.
    pub fn sources(
        &mut self,
        formula: &Formula,
        inputs: &[(String, Image)],
    ) -> Result<Vec<Source>, Mistake> {
        let source = |leaf: &formula::Leaf| {
            let (name, offset, start) = match leaf {
                formula::Leaf::Param(value) => return Ok(Source::Leaf(self.number(*value))),
                formula::Leaf::Name {
                    name,
                    offset,
                    start,
                } => (name.as_str(), offset, *start),
            };
            if let Some((_, image)) = inputs.iter().find(|(known, _)| known == name) {
                let place = (!image.is_value())
                    .then(|| self.named(["x", "y"]))
                    .transpose()?;
                return Ok(Source::Element(
                    self.plane(image.plane_of_field(name)?),
                    place,
                    offset.unwrap_or_default(),
                ));
            }
            match (self.find(name), name) {
                _ if offset.is_some() => {
                    Err(formula.mistake(start, "only an image of `inputs` takes an offset"))
                }
                (Some(column), _) => Ok(Source::Leaf(column)),
                (None, "index") => Ok(Source::Index),
                // A check with no data may not know that there are several channels.
                (None, "channel") => Err(Problem::wrong_channels(
                    "the list has no `channel`, since its image has only one",
                )
                .into()),
                (None, _) => {
                    let known = self
                        .given
                        .iter()
                        .map(|column| column.name() as &str)
                        .chain(inputs.iter().map(|(name, _)| name.as_str()));
                    Err(formula.mistake(start, Problem::unknown("column", name, known)))
                }
            }
        };
        formula.leaves.iter().map(source).collect()
    }

    /// A list with a value under each name. If it `keeps` the given columns, a value replaces the one of its name.
    ///
    /// An integer, which must fit I32, makes an `Int` column. A column that is only renamed keeps its type.
    pub fn finish_named(
        mut self,
        cx: &mut Context,
        names: &[&str],
        keeps: bool,
        define: impl for<'e> FnOnce(&'e Emit) -> Vec<Value<'e>>,
    ) -> Result<ListId, Problem> {
        let (body, values) = self.own.build_several(|e| {
            let storable = |value| {
                if Value::ty(value) == Type::Bool {
                    formula::number(value)
                } else {
                    value
                }
            };
            define(e).into_iter().map(storable).collect()
        });
        let mut columns = Vec::from_iter(self.kept(keeps));
        names.iter().try_for_each(|name| require_columns(&[name]))?;
        for (&name, value) in names.iter().zip(values) {
            let column = match body.instrs[value] {
                Instr::Uniform(leaf) => Some(self.leaves[leaf]),
                _ => None,
            };
            let new = match (column, body.types[value]) {
                (Some(Leaf::Column(column)), _) => (
                    Column::named(name, self.given[column].ty()),
                    Origin::Kept(column),
                ),
                (_, Type::Float) => (
                    Column::named(name, ColumnType::F32),
                    Origin::Computed(value),
                ),
                _ => (
                    Column::named(name, ColumnType::Int),
                    Origin::Computed(value),
                ),
            };
            match columns.iter_mut().find(|(known, _)| known.name() == name) {
                Some(known) => *known = new,
                None => columns.push(new),
            }
        }
        require_columns(&Vec::from_iter(
            columns.iter().map(|(column, _)| column.name()),
        ))?;
        self.finish(cx, body, columns.into_iter())
    }

    /// A list for a collective: the given columns if it `keeps` them, and then each value as F32.
    pub fn finish_unnamed(
        mut self,
        cx: &mut Context,
        keeps: bool,
        define: impl for<'e> FnOnce(&'e Emit) -> Vec<Value<'e>>,
    ) -> Result<ListId, Problem> {
        let (body, values) = self
            .own
            .build_several(|e| define(e).into_iter().map(formula::number).collect());
        let new = values
            .into_iter()
            .map(|value| (Column::new("", ColumnType::F32), Origin::Computed(value)));
        let columns = self.kept(keeps).chain(new);
        self.finish(cx, body, columns)
    }

    /// A list of the columns that `picks` names. A pick has either the type of its column, or F32 to convert it.
    ///
    /// If it `keeps` the given columns, those come first, and the picks have no names.
    pub fn finish_picked(
        mut self,
        cx: &mut Context,
        keeps: bool,
        picks: &[Column],
    ) -> Result<ListId, Problem> {
        let given = self.given;
        let positions = picks.iter().map(|pick| {
            given
                .iter()
                .position(|column| column.name() == pick.name())
                .expect("a pick is a column")
        });
        let positions = Vec::from_iter(positions);
        let leaves = Vec::from_iter(
            positions
                .iter()
                .map(|&position| self.leaf(Leaf::Column(position))),
        );
        let (body, values) = self
            .own
            .build_several(|e| leaves.iter().map(|&leaf| e.uniform(leaf)).collect());
        let picked = picks
            .iter()
            .zip(positions)
            .zip(values)
            .map(|((&pick, position), value)| {
                let origin = if pick.ty() == given[position].ty() {
                    Origin::Kept(position)
                } else {
                    Origin::Computed(value)
                };
                (
                    if keeps {
                        Column::new("", pick.ty())
                    } else {
                        pick
                    },
                    origin,
                )
            });
        let columns = self.kept(keeps).chain(picked);
        self.finish(cx, body, columns)
    }

    /// The first items for which a value is not 0.
    pub fn finish_filter(
        self,
        cx: &mut Context,
        limit: Option<usize>,
        holds: impl for<'e> FnOnce(&'e Emit) -> Value<'e>,
    ) -> Result<ListId, Problem> {
        let columns = self.given;
        let flagged = self.finish_unnamed(cx, true, |e| vec![holds(e)])?;
        Ok(cx.add_list(columns, Collective::Keep(flagged, limit)))
    }

    fn kept(&self, keeps: bool) -> impl Iterator<Item = (Column, Origin)> + use<> {
        let given = if keeps { self.given } else { &[] };
        let tidies = self.tidies;
        let is_wanted = move |(column, _): &(Column, Origin)| {
            !(tidies && (column.name().is_empty() || column.name().starts_with("__")))
        };
        given
            .iter()
            .copied()
            .zip((0..).map(Origin::Kept))
            .filter(is_wanted)
    }

    fn finish(
        self,
        cx: &mut Context,
        body: pixgraph_ir::Body,
        columns: impl Iterator<Item = (Column, Origin)>,
    ) -> Result<ListId, Problem> {
        let Self {
            list,
            leaves,
            planes,
            ..
        } = self;
        if !cx.serve_list(&planes, list) {
            return Err(Problem::conflict(
                "it reads something that has several pictures for each list of `items`, such as crops for a frame's list",
            ));
        }
        let (names, columns): (Vec<_>, _) = columns.unzip();
        let formulas = Formulas {
            list,
            planes,
            leaves,
            body,
            columns,
        };
        Ok(cx.add_list(
            Column::interned(&names),
            Collective::Compute(Box::new(formulas)),
        ))
    }
}

/// The items of `list` with just the columns of `like`, for a state that starts as that.
pub(crate) fn with_columns_of(
    cx: &mut Context,
    list: ListId,
    like: ListId,
) -> Result<ListId, Problem> {
    let (columns, wanted) = (Columns::of(cx, list), cx.lists[like].columns);
    if columns.given == wanted {
        return Ok(list);
    }
    let origin = |column: &Column| {
        let missing = || {
            Problem::wrong_type(format_args!(
                "`first` has the {:?} column `{}`, so `input` must have it too; `Compute` can add or convert it",
                column.ty(),
                column.name()
            ))
        };
        Ok((
            *column,
            Origin::Kept(
                columns
                    .given
                    .iter()
                    .position(|given| given == column)
                    .ok_or_else(missing)?,
            ),
        ))
    };
    let kept = wanted
        .iter()
        .map(origin)
        .collect::<Result<Vec<_>, Problem>>()?;
    columns.finish(cx, Default::default(), kept.into_iter())
}
