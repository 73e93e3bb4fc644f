//! The macros that declare an operator and its choices, once for Rust, files, Python and the docs.

/// Declares an operator: its public builder, the `Fields` that its `lower` takes, and its `INFO`.
///
/// The fields in the first braces are required. Those after `with` are optional: one with a default
/// (RON text) reaches `lower` as its plain type, and one without as an `Option`. The module must
/// also hold `lower`, `CASES` and `SAMPLES`.
macro_rules! operator {
    (
        $(#[doc = $doc:literal])+
        $name:ident in $family:ident {
            $($(#[doc = $needed_doc:literal])+ $needed:ident: $needed_ty:ident,)+
        }
        $(with {
            $($(#[doc = $extra_doc:literal])+ $extra:ident: $extra_ty:ident $(= $default:literal)?,)+
        })?
        $(ports [$($port:literal),+])?
    ) => {
        $(#[doc = $doc])+
        #[derive(Clone, Debug, PartialEq)]
        #[must_use]
        pub struct $name($crate::Node);

        impl $name {
            /// A node with the fields that have no default.
            ///
            $(#[doc = concat!("- `", stringify!($needed), "`:", $($needed_doc),+)])+
            pub fn new($($needed: argument!($needed_ty)),+) -> Self {
                let node = $crate::Node::new(&INFO);
                Self(node$(.with(stringify!($needed), written!($needed_ty, $needed)))+)
            }

            $($(
                $(#[doc = $extra_doc])+
                $(#[doc = concat!("\nThe default is `", $default, "`.")])?
                pub fn $extra(self, $extra: argument!($extra_ty)) -> Self {
                    Self(self.0.with(stringify!($extra), written!($extra_ty, $extra)))
                }
            )+)?
        }

        impl From<$name> for $crate::Node {
            fn from(operator: $name) -> Self {
                operator.0
            }
        }

        struct Fields {
            $($needed: <$needed_ty as $crate::field::Field>::Plain,)+
            $($($extra: optional!(type $extra_ty $($default)?),)+)?
        }

        pub(crate) static INFO: $crate::operator::Operator = $crate::operator::Operator {
            name: stringify!($name),
            family: $crate::operator::Family::$family,
            doc_lines: &[$($doc),+],
            fields: &[
                $($crate::schema::Field {
                    name: stringify!($needed),
                    doc_lines: &[$($needed_doc),+],
                    ty: <$needed_ty as $crate::field::Field>::TYPE,
                    required: true,
                    default: None,
                },)+
                $($($crate::schema::Field {
                    name: stringify!($extra),
                    doc_lines: &[$($extra_doc),+],
                    ty: <$extra_ty as $crate::field::Field>::TYPE,
                    required: false,
                    default: optional!(text $($default)?),
                },)+)?
            ],
            ports: &[$($($port),+)?],
            cases: CASES,
            samples: SAMPLES,
            lower: |reader, cx| {
                // Every field is read before any is used, so that each mistake is reported.
                $(let $needed = reader.next::<$needed_ty>();)+
                $($(let $extra = optional!(read reader $extra_ty $($default)?);)+)?
                let fields = Fields { $($needed: $needed?,)+ $($($extra: $extra?,)+)? };
                reader.finish(lower(fields, cx).map(Into::into))
            },
        };
    };
}

/// The parts of `operator!` that depend on whether an optional field has a default.
macro_rules! optional {
    (type $ty:ident) => { Option<<$ty as $crate::field::Field>::Plain> };
    (type $ty:ident $default:literal) => { <$ty as $crate::field::Field>::Plain };
    (text) => { None };
    (text $default:literal) => { Some($default) };
    (read $reader:ident $ty:ident) => { $reader.next_if_given::<$ty>() };
    (read $reader:ident $ty:ident $default:literal) => {{
        static DEFAULT: $crate::field::DefaultValue = $crate::field::DefaultValue::new($default);
        $reader.next_or::<$ty>(&DEFAULT)
    }};
}

/// What a builder takes for a field of this type.
macro_rules! argument {
    (Image) => { impl Into<String> };
    (Items) => { impl Into<String> };
    (Levels) => { impl Into<String> };
    (Anything) => { impl Into<String> };
    (Later) => { impl Into<String> };
    (Mover) => { impl Into<String> };
    (Assignments) => { impl Into<String> };
    (Formula) => { impl Into<String> };
    (Images) => { impl IntoIterator<Item = impl Into<String>> };
    (Branches) => { argument!(Images) };
    (NamedImages) => { impl IntoIterator<Item = (impl Into<String>, impl Into<String>)> };
    (Number) => { impl Into<$crate::Numeric> };
    (Float) => { impl Into<$crate::Numeric> };
    (Positive) => { impl Into<$crate::Numeric> };
    (Natural) => { impl Into<$crate::Numeric> };
    (Count) => { impl Into<$crate::Numeric> };
    (When) => { impl Into<$crate::Numeric> };
    (Window) => { impl Into<$crate::Numeric> };
    (Rectangle) => { impl Into<$crate::Numeric> };
    (NumberOrValue) => { impl Into<$crate::Numeric> };
    (NaturalOrValue) => { impl Into<$crate::Numeric> };
    (FloatOrValue) => { impl Into<$crate::Numeric> };
    (FloatsOrValue) => { argument!(Floats) };
    (Floats) => { impl IntoIterator<Item = impl Into<$crate::Numeric>> };
    (Matrix) => { impl IntoIterator<Item = impl IntoIterator<Item = impl Into<$crate::Numeric>>> };
    (Kernel) => { argument!(Matrix) };
    (MatrixOfValues) => { argument!(Matrix) };
    ($choice:ident) => { $choice };
}

/// The tree for an `argument!`.
macro_rules! written {
    (Images, $names:ident) => {
        $crate::syntax::Tree::list($names.into_iter().map($crate::syntax::Tree::text))
    };
    (Branches, $names:ident) => {
        written!(Images, $names)
    };
    (NamedImages, $pairs:ident) => {
        $crate::field::NamedImages::tree($pairs)
    };
    (Floats, $numbers:ident) => {
        $crate::field::Floats::tree($numbers)
    };
    (FloatsOrValue, $numbers:ident) => {
        written!(Floats, $numbers)
    };
    (Anything, $name:ident) => {
        written!(Image, $name)
    };
    (Later, $name:ident) => {
        written!(Image, $name)
    };
    (Mover, $name:ident) => {
        written!(Image, $name)
    };
    (Assignments, $text:ident) => {
        $crate::syntax::Tree::text($text)
    };
    (MatrixOfValues, $rows:ident) => {
        written!(Matrix, $rows)
    };
    (Matrix, $rows:ident) => {
        $crate::field::Matrix::tree($rows)
    };
    (Kernel, $rows:ident) => {
        written!(Matrix, $rows)
    };
    ($ty:ident, $value:ident) => {
        <$ty as $crate::field::Written>::tree($value.into())
    };
}

/// Lets builders set fields of these types from a `Numeric`.
macro_rules! written_as_numeric {
    ($($ty:ident),+) => {$(
        impl $crate::field::Written for $ty {
            type Given = $crate::Numeric;

            fn tree(given: $crate::Numeric) -> $crate::syntax::Tree {
                given.tree
            }
        }
    )+};
}

/// Declares a public enum of bare names that a field can take.
macro_rules! choice {
    ($(#[doc = $doc:literal])+ $name:ident { $($(#[doc = $variant_doc:literal])+ $variant:ident,)+ }) => {
        $(#[doc = $doc])+
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum $name {
            $($(#[doc = $variant_doc])+ $variant,)+
        }

        choice_field!($name { $($variant: concat!($($variant_doc),+),)+ });
    };
}

/// Lets an existing enum of bare names be a field.
macro_rules! choice_field {
    ($name:ident { $($variant:ident: $doc:expr),+ $(,)? }) => {
        impl $crate::field::Field for $name {
            type Plain = Self;
            const TYPE: $crate::schema::FieldType = $crate::schema::FieldType::choice(
                stringify!($name),
                &[$((stringify!($variant), $doc)),+],
            );

            fn read(
                tree: &$crate::syntax::Tree,
                scope: &$crate::field::Scope,
            ) -> $crate::field::Read<Self> {
                let (index, []) = scope.variant(tree, Self::TYPE)?;
                Ok([$(Self::$variant),+][index])
            }
        }

        impl $crate::field::Written for $name {
            type Given = Self;

            fn tree(choice: Self) -> $crate::syntax::Tree {
                $crate::syntax::Tree::word(&format!("{choice:?}"))
            }
        }
    };
}
