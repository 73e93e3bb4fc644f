//! RON text as a tree of values that know where they stood.
//!
//! The `ron` crate keeps no positions, loses the names of variants and lets a repeated key replace the
//! first. Errors here need all three.

mod arrange;
mod decode;
mod reader;

use std::fmt;

pub(crate) use arrange::arrange;
pub(crate) use decode::decode;
pub(crate) use reader::read;

use crate::{Number, error::Offset};

/// A value. Trees are equal wherever they stood.
#[derive(Clone, Debug)]
pub(crate) struct Tree {
    pub kind: Kind,
    pub at: Offset,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Kind {
    Number(Number),
    Text(String),
    /// `[a, b]`
    List(Vec<Tree>),
    /// `{"key": value}`
    Map(Vec<Entry>),
    /// `Name`, `Name(a, b)` or `Name(key: value)`. Truth values are bare names too.
    Record(Word, Vec<Entry>),
}

/// A value with its key. A value that is given by position has an empty key.
#[derive(Clone, Debug)]
pub(crate) struct Entry {
    pub key: String,
    pub at: Offset,
    pub value: Tree,
}

/// A name of the language. Letter case and underscores do not count.
#[derive(Clone, Debug)]
pub(crate) struct Word(pub String);

pub(crate) fn same_word(a: &str, b: &str) -> bool {
    fn letters(word: &str) -> impl Iterator<Item = u8> {
        let kept = word.bytes().filter(|&letter| letter != b'_');
        kept.map(|letter| letter.to_ascii_lowercase())
    }
    letters(a).eq(letters(b))
}

/// Whether it can be part of a name, in a file or in a formula.
pub(crate) fn is_word_letter(letter: char) -> bool {
    letter.is_alphanumeric() || letter == '_'
}

impl PartialEq for Word {
    fn eq(&self, other: &Self) -> bool {
        same_word(&self.0, &other.0)
    }
}

impl PartialEq for Tree {
    fn eq(&self, other: &Self) -> bool {
        self.kind == other.kind
    }
}

impl PartialEq for Entry {
    fn eq(&self, other: &Self) -> bool {
        (&self.key, &self.value) == (&other.key, &other.value)
    }
}

impl From<Kind> for Tree {
    fn from(kind: Kind) -> Self {
        Self { kind, at: None }
    }
}

impl Entry {
    pub fn new(key: impl Into<String>, value: Tree) -> Self {
        Self {
            key: key.into(),
            at: None,
            value,
        }
    }
}

impl Tree {
    pub fn number(number: impl Into<Number>) -> Self {
        Kind::Number(number.into()).into()
    }

    pub fn text(text: impl Into<String>) -> Self {
        Kind::Text(text.into()).into()
    }

    pub fn list(items: impl IntoIterator<Item = Self>) -> Self {
        Kind::List(items.into_iter().collect()).into()
    }

    pub fn word(name: &str) -> Self {
        Self::record(name, [])
    }

    pub fn record<'a>(name: &str, fields: impl IntoIterator<Item = (&'a str, Self)>) -> Self {
        let entries = fields
            .into_iter()
            .map(|(key, value)| Entry::new(key, value));
        Kind::Record(Word(name.to_owned()), entries.collect()).into()
    }

    /// A record whose values are given by position, such as `Uniform(0, 1)`.
    pub fn tuple(name: &str, values: impl IntoIterator<Item = Self>) -> Self {
        Self::record(name, values.into_iter().map(|value| ("", value)))
    }

    /// The name and the entries, if this is a record.
    pub fn as_record(&self) -> Option<(&str, &[Entry])> {
        match &self.kind {
            Kind::Record(name, entries) => Some((&name.0, entries)),
            _ => None,
        }
    }

    /// What stands between the quotes, if this is text.
    pub fn as_text(&self) -> Option<&str> {
        match &self.kind {
            Kind::Text(text) => Some(text),
            _ => None,
        }
    }

    pub fn as_bool(&self) -> Option<bool> {
        match self.as_record()? {
            (word, []) if same_word(word, "true") => Some(true),
            (word, []) if same_word(word, "false") => Some(false),
            _ => None,
        }
    }

    /// Its text, unless that names a parameter.
    pub fn as_value_name(&self) -> Option<&str> {
        self.as_text().filter(|text| !text.starts_with('$'))
    }

    /// The item, if this is a list of one, and else itself. A builder writes a lone name as such a list.
    pub fn alone(&self) -> &Self {
        match &self.kind {
            Kind::List(items) if items.len() == 1 => &items[0],
            _ => self,
        }
    }

    /// A copy for another text, in which all of it stands at `at`.
    pub fn placed_at(&self, at: Offset) -> Self {
        let entry = |entry: &Entry| Entry {
            at,
            ..Entry::new(&entry.key, entry.value.placed_at(at))
        };
        let kind = match &self.kind {
            Kind::List(items) => Kind::List(items.iter().map(|item| item.placed_at(at)).collect()),
            Kind::Map(entries) => Kind::Map(entries.iter().map(entry).collect()),
            Kind::Record(name, entries) => {
                Kind::Record(name.clone(), entries.iter().map(entry).collect())
            }
            Kind::Number(_) | Kind::Text(_) => self.kind.clone(),
        };
        Self { kind, at }
    }

    /// The items of `[a, b]` or `(a, b)`.
    pub fn items(&self) -> Option<Vec<&Self>> {
        match &self.kind {
            Kind::List(items) => Some(items.iter().collect()),
            Kind::Record(name, entries) if name.0.is_empty() => {
                let item = |entry| Some(entry).filter(|entry: &&Entry| entry.key.is_empty());
                entries
                    .iter()
                    .map(|entry| Some(&item(entry)?.value))
                    .collect()
            }
            _ => None,
        }
    }
}

/// Prints valid RON on one line.
impl fmt::Display for Tree {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.kind {
            Kind::Number(number) => write!(f, "{number}"),
            Kind::Text(text) => write!(f, "{text:?}"),
            Kind::List(items) => bracketed(f, ["[", "]"], items, |f, item| item.fmt(f)),
            Kind::Map(entries) => bracketed(f, ["{", "}"], entries, |f, entry| {
                write!(f, "{:?}: {}", entry.key, entry.value)
            }),
            Kind::Record(name, entries) if entries.is_empty() && !name.0.is_empty() => {
                f.write_str(&name.0)
            }
            Kind::Record(name, entries) => {
                f.write_str(&name.0)?;
                bracketed(f, ["(", ")"], entries, |f, entry| {
                    match entry.key.as_str() {
                        "" => entry.value.fmt(f),
                        key => write!(f, "{key}: {}", entry.value),
                    }
                })
            }
        }
    }
}

pub(crate) fn bracketed<T>(
    f: &mut fmt::Formatter<'_>,
    [open, close]: [&str; 2],
    items: &[T],
    print: impl Fn(&mut fmt::Formatter<'_>, &T) -> fmt::Result,
) -> fmt::Result {
    f.write_str(open)?;
    for (index, item) in items.iter().enumerate() {
        f.write_str(if index == 0 { "" } else { ", " })?;
        print(f, item)?;
    }
    f.write_str(close)
}
