//! Fields that name the results of other nodes.

use pixgraph_ir::{Extent, ListId};

use super::{Field, Read, Scope, Written};
use crate::{
    Problem,
    emit::{Data, Image, Motion},
    schema::{FieldKind, FieldType},
    syntax::{Entry, Kind, Tree},
    wording::shortened,
};

/// A list of points or boxes.
pub(crate) struct Items;

/// An image of which only the size is read.
pub(super) struct SizeOf;

/// What the corner operators search.
pub(crate) enum Levels {
    Image(Image),
    /// Largest first.
    Pyramid(Vec<Image>),
}

macro_rules! input_fields {
    ($($name:ident -> $plain:ty, $wanted:literal, { $($data:pat => $value:expr,)+ })*) => {$(
        impl Field for $name {
            type Plain = $plain;
            const TYPE: FieldType = FieldType::new(FieldKind::Input, concat!("the name of ", $wanted));

            fn read(tree: &Tree, scope: &Scope) -> Read<$plain> {
                match scope.data(tree)? {
                    $($data => Ok($value),)+
                    other => Err(Some(wrong_data(tree, scope, other, $wanted).at(tree.at))),
                }
            }
        }

        impl Written for $name {
            type Given = String;

            fn tree(name: String) -> Tree {
                Tree::text(name)
            }
        }
    )*};
}

input_fields! {
    Image -> Image, "an image", {
        Data::Image(image) => image.clone(),
    }
    SizeOf -> Extent, "an image", {
        Data::Image(image) | Data::Planar(image) => image.extent,
    }
    Items -> ListId, "a list", {
        Data::List(list) => *list,
    }
    Levels -> Levels, "an image or a pyramid", {
        Data::Image(image) => Levels::Image(image.clone()),
        Data::Pyramid(levels) => Levels::Pyramid(levels.clone()),
    }
}

/// An image, a list or any other result.
pub(crate) struct Anything;

impl Field for Anything {
    type Plain = Data;
    const TYPE: FieldType = FieldType::new(FieldKind::Input, "the name of an image or a list");

    fn read(tree: &Tree, scope: &Scope) -> Read<Data> {
        scope.data(tree).cloned()
    }
}

/// A result that may come later in the graph. The operator gets its name, and the result if it is there already.
pub(crate) struct Later;

impl Field for Later {
    type Plain = (String, Option<Data>);
    const TYPE: FieldType = Anything::TYPE;

    fn read(tree: &Tree, scope: &Scope) -> Read<Self::Plain> {
        match (&tree.kind, Anything::read(tree, scope)) {
            (Kind::Text(name), Err(None)) if scope.closes_cycle => Ok((name.clone(), None)),
            (Kind::Text(name), Ok(data)) => Ok((name.clone(), Some(data))),
            (_, other) => Err(other.err().flatten()),
        }
    }
}

/// A geometric node. The operator gets how it moves pixels.
pub(crate) struct Mover;

impl Field for Mover {
    type Plain = Vec<Motion>;
    const TYPE: FieldType =
        FieldType::new(FieldKind::Input, "the name of a node that moves pixels");

    fn read(tree: &Tree, scope: &Scope) -> Read<Vec<Motion>> {
        match &scope.results_of(tree)?.0.motions[..] {
            [] => scope.refuse(
                tree,
                "a node that crops, pads, scales, flips, turns or warps an image",
            ),
            motions => Ok(motions.to_vec()),
        }
    }
}

fn wrong_data(tree: &Tree, scope: &Scope, found: &Data, wanted: &str) -> Problem {
    let found = match found {
        Data::Image(_) => "is an image",
        Data::Planar(_) => "is planar, and so can only be an output",
        Data::List(_) => "is a list",
        Data::Pyramid(_) => "is a pyramid; name one level, such as its port `level1`",
    };
    let (field, name) = (scope.field, shortened(&tree.to_string()));
    Problem::conflict(format_args!("`{field}` takes {wanted}, but {name} {found}"))
}

/// The items of `["a", "b"]`, for a field of this type. There is at least one.
fn listed<'t>(tree: &'t Tree, scope: &Scope, ty: FieldType) -> Read<Vec<&'t Tree>> {
    match tree.items() {
        Some(names) if !names.is_empty() => Ok(names),
        _ => scope.refuse(tree, format_args!("{}, as in [\"a\", \"b\"]", ty.name)),
    }
}

/// The images of `["a", "b"]`.
pub(crate) struct Images;

impl Field for Images {
    type Plain = Vec<Image>;
    const TYPE: FieldType = FieldType::new(FieldKind::Inputs, "a list of names of images");

    fn read(tree: &Tree, scope: &Scope) -> Read<Vec<Image>> {
        let names = listed(tree, scope, Self::TYPE)?.into_iter();
        names.map(|name| Image::read(name, scope)).collect()
    }
}

/// The results of `["a", "b"]`, of any kind. A branch that has been skipped has none.
pub(crate) struct Branches;

impl Field for Branches {
    type Plain = Vec<Option<Data>>;
    const TYPE: FieldType = FieldType::new(FieldKind::Inputs, "a list of names of images or lists");

    fn read(tree: &Tree, scope: &Scope) -> Read<Self::Plain> {
        let names = listed(tree, scope, Self::TYPE)?;
        let is_skipped = |tree: &Tree| {
            let found = tree.as_text().and_then(|name| scope.names.resolve(name));
            found.is_some_and(|(entry, _)| scope.skipped.get(entry) == Some(&true))
        };
        let branch = |name| {
            (!is_skipped(name))
                .then(|| Anything::read(name, scope))
                .transpose()
        };
        names.into_iter().map(branch).collect()
    }
}

/// The images of `{"a": "node"}`, with their keys.
pub(crate) struct NamedImages;

impl NamedImages {
    pub fn tree(pairs: impl IntoIterator<Item = (impl Into<String>, impl Into<String>)>) -> Tree {
        let entries = pairs
            .into_iter()
            .map(|(key, name)| Entry::new(key, Tree::text(name)));
        Kind::Map(entries.collect()).into()
    }
}

impl Field for NamedImages {
    type Plain = Vec<(String, Image)>;
    const TYPE: FieldType = FieldType::new(FieldKind::NamedInputs, "a map from names to images");

    fn read(tree: &Tree, scope: &Scope) -> Read<Self::Plain> {
        let entries = match &tree.kind {
            Kind::Map(entries) if !entries.is_empty() => entries,
            _ => {
                let wanted = format_args!("{}, as in {{\"a\": \"node\"}}", Self::TYPE.name);
                return scope.refuse(tree, wanted);
            }
        };
        let mut seen = std::collections::HashSet::new();
        if let Some(again) = entries.iter().find(|entry| !seen.insert(&entry.key)) {
            return Err(Some(Problem::repeated("name", &again.key).at(again.at)));
        }
        let named = |entry: &Entry| Ok((entry.key.clone(), Image::read(&entry.value, scope)?));
        entries.iter().map(named).collect()
    }
}
