//! A [`Graph`] from any format of serde. It becomes the tree that a file would, and is checked as one.

use std::fmt;

use serde::de::{
    self, Deserialize, DeserializeSeed, Deserializer, EnumAccess, MapAccess, SeqAccess,
    VariantAccess, Visitor,
};

use super::read::{SECTIONS, read_tree};
use crate::{
    Graph, Input, Problem, catalogue,
    operator::Operator,
    schema::{FieldKind, FieldType},
    syntax::{Entry, Kind, Tree, Word, same_word},
};

/// It reads what [`Serialize`](serde::Serialize) writes, from a format that describes itself, and checks it under
/// the default limits. It reads no other files.
impl<'de> Deserialize<'de> for Graph {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        read_tree(Wanted::Pipeline.deserialize(deserializer)?).map_err(de::Error::custom)
    }
}

/// What comes next. Only the reader of a format can tell a variant's name, and only if it is asked for one.
#[derive(Clone, Copy)]
enum Wanted {
    Pipeline,
    Inputs,
    Input,
    InputFields,
    ListFields,
    Params,
    Param,
    Nodes,
    Node,
    Fields(&'static Operator),
    Choice(FieldType),
    /// Numbers, in lists and maps. With `false`, names or text.
    Plain {
        is_numeric: bool,
    },
}

const NUMBERS: Wanted = Wanted::Plain { is_numeric: true };
const TEXT: Wanted = Wanted::Plain { is_numeric: false };

impl Wanted {
    fn of(ty: Option<FieldType>) -> Self {
        match ty {
            Some(ty) if ty.kind == FieldKind::Choice => Self::Choice(ty),
            Some(ty) if ty.kind == FieldKind::Text || ty.kind.names_nodes() => TEXT,
            _ => NUMBERS,
        }
    }

    /// What the value of a key is.
    fn under(self, key: &str) -> Self {
        match self {
            Self::Pipeline if same_word(key, "inputs") => Self::Inputs,
            Self::Pipeline if same_word(key, "nodes") => Self::Nodes,
            Self::Pipeline if same_word(key, "outputs") => TEXT,
            Self::Pipeline if same_word(key, "params") => Self::Params,
            Self::Params => Self::Param,
            Self::Inputs => Self::Input,
            Self::InputFields => Self::of(Input::type_of(key)),
            Self::ListFields => TEXT,
            Self::Nodes => Self::Node,
            Self::Fields(operator) => Self::of(
                operator
                    .fields
                    .iter()
                    .find(|it| same_word(it.name, key))
                    .map(|it| it.ty),
            ),
            Self::Plain { .. } => self,
            _ => NUMBERS,
        }
    }
}

impl<'de> DeserializeSeed<'de> for Wanted {
    type Value = Tree;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<Tree, D::Error> {
        match self {
            Self::Pipeline => deserializer.deserialize_struct("Pipeline", &SECTIONS, self),
            Self::Inputs | Self::Nodes => deserializer.deserialize_map(self),
            Self::Param => Param::deserialize(deserializer).map(Param::into_tree),
            Self::Input | Self::Node => deserializer.deserialize_enum("Node", &[], self),
            Self::Choice(_) => deserializer.deserialize_enum("Choice", &[], self),
            _ => deserializer.deserialize_any(self),
        }
    }
}

/// Numbers, or a distribution. Only for an untagged enum does RON tell a variant's name with no request for one. It
/// then gives a map from that name to the values, as JSON does.
#[derive(serde::Deserialize)]
#[serde(untagged)]
enum Param {
    Any(#[serde(deserialize_with = "numbers")] Tree),
}

fn numbers<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Tree, D::Error> {
    NUMBERS.deserialize(deserializer)
}

impl Param {
    fn into_tree(self) -> Tree {
        let Self::Any(tree) = self;
        let Kind::Map(entries) = &tree.kind else {
            return tree;
        };
        let [Entry { key, value, .. }] = &entries[..] else {
            return tree;
        };
        let values = value
            .items()
            .filter(|_| !same_word(key, "OneOf"))
            .unwrap_or(vec![value]);
        Tree::tuple(key, values.into_iter().cloned())
    }
}

fn record(name: &str, entries: Vec<Entry>) -> Tree {
    Kind::Record(Word(name.to_owned()), entries).into()
}

impl<'de> Visitor<'de> for Wanted {
    type Value = Tree;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Pipeline => "a pipeline, with `inputs`, `nodes` and `outputs`",
            Self::Inputs | Self::Params | Self::Nodes => "a map from names",
            Self::Input => "an `Image` or a `List`",
            Self::Node => "an operator",
            Self::InputFields | Self::ListFields | Self::Fields(_) => "fields by name",
            Self::Choice(ty) => ty.name,
            Self::Plain { .. } | Self::Param => "a number, a name, a list or a map",
        })
    }

    fn visit_bool<E>(self, truth: bool) -> Result<Tree, E> {
        Ok(Tree::word(&truth.to_string()))
    }

    fn visit_i64<E>(self, number: i64) -> Result<Tree, E> {
        Ok(Tree::number(number))
    }

    fn visit_u64<E>(self, number: u64) -> Result<Tree, E> {
        Ok(Tree::number(number))
    }

    fn visit_f64<E>(self, number: f64) -> Result<Tree, E> {
        Ok(Tree::number(number))
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<Tree, E> {
        match (self, text) {
            (Self::Plain { is_numeric: true }, "inf" | "-inf" | "NaN") => {
                self.visit_f64(text.parse().map_err(E::custom)?)
            }
            _ => Ok(Tree::text(text)),
        }
    }

    fn visit_unit<E>(self) -> Result<Tree, E> {
        Ok(Tree::word("None"))
    }

    fn visit_none<E: de::Error>(self) -> Result<Tree, E> {
        self.visit_unit()
    }

    fn visit_some<D: Deserializer<'de>>(self, deserializer: D) -> Result<Tree, D::Error> {
        self.deserialize(deserializer)
    }

    fn visit_newtype_struct<D: Deserializer<'de>>(self, deserializer: D) -> Result<Tree, D::Error> {
        self.deserialize(deserializer)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut seq: A) -> Result<Tree, A::Error> {
        if !matches!(self, Self::Plain { .. }) {
            return Err(de::Error::invalid_type(de::Unexpected::Seq, &self));
        }
        let items = std::iter::from_fn(|| seq.next_element_seed(self).transpose());
        Ok(Kind::List(items.collect::<Result<_, _>>()?).into())
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Tree, A::Error> {
        let (has_fields, mut entries) = (
            matches!(
                self,
                Self::Pipeline | Self::InputFields | Self::ListFields | Self::Fields(_)
            ),
            Vec::new(),
        );
        while let Some(key) = match has_fields {
            true => map.next_key_seed(Identifier)?,
            false => map.next_key::<String>()?,
        } {
            let value = map.next_value_seed(self.under(&key))?;
            entries.push(Entry::new(key, value));
        }
        Ok(match self {
            Self::Pipeline => record("Pipeline", entries),
            Self::InputFields => record("Image", entries),
            Self::ListFields => record("List", entries),
            Self::Fields(operator) => record(operator.name, entries),
            _ => Kind::Map(entries).into(),
        })
    }

    fn visit_enum<A: EnumAccess<'de>>(self, data: A) -> Result<Tree, A::Error> {
        let (name, variant) = data.variant_seed(Identifier)?;
        let ty = match self {
            Self::Input if same_word(&name, "Image") => {
                return variant.struct_variant(&[], Self::InputFields);
            }
            Self::Input if same_word(&name, "List") => {
                return variant.struct_variant(&[], Self::ListFields);
            }
            Self::Node => {
                let operator = catalogue::find(&name).map_err(de::Error::custom)?;
                return variant.struct_variant(&[], Self::Fields(operator));
            }
            Self::Choice(ty) => ty,
            _ => return Err(de::Error::invalid_value(de::Unexpected::Str(&name), &self)),
        };
        let unknown = || {
            de::Error::custom(Problem::unknown(
                ty.name,
                &name,
                ty.forms().map(|(name, _)| name),
            ))
        };
        let (_, keys) = ty
            .forms()
            .find(|(known, _)| same_word(known, &name))
            .ok_or_else(unknown)?;
        let values = match keys[..] {
            [] => variant.unit_variant().map(|()| Vec::new())?,
            [only] => {
                vec![variant.newtype_variant_seed(if only == "node" { TEXT } else { NUMBERS })?]
            }
            _ => {
                let list = variant.tuple_variant(keys.len(), NUMBERS)?;
                list.items().into_iter().flatten().cloned().collect()
            }
        };
        Ok(Tree::tuple(&name, values))
    }
}

/// The name of a field or of a variant.
struct Identifier;

impl<'de> DeserializeSeed<'de> for Identifier {
    type Value = String;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<String, D::Error> {
        deserializer.deserialize_identifier(self)
    }
}

impl Visitor<'_> for Identifier {
    type Value = String;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a name")
    }

    fn visit_str<E>(self, name: &str) -> Result<String, E> {
        Ok(name.to_owned())
    }
}
