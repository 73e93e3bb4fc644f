//! Reads RON text into a [`Tree`].

mod literals;

use std::fmt::Display;

use super::{Entry, Kind, Tree, Word, is_word_letter, same_word};
use crate::{
    Limits, Problem,
    error::{Mistake, Offset},
    limits::within,
};

type Read<T> = Result<T, Mistake>;

/// Reads the one value that `text` holds.
pub(crate) fn read(text: &str, limits: &Limits) -> Read<Tree> {
    let mut reader = Reader {
        text,
        rest: text,
        depth: 0,
        most_depth: limits.depth(),
    };
    // `#![enable(..)]` turns on extensions of RON that are always on here.
    while reader.starts_attribute()? {
        reader.value()?;
    }
    let tree = reader.value()?;
    reader.skip_blank()?;
    match reader.rest {
        "" => Ok(tree),
        _ => Err(reader.unexpected("the end of the text")),
    }
}

struct Reader<'a> {
    text: &'a str,
    rest: &'a str,
    depth: usize,
    most_depth: usize,
}

/// Whether the items of a list are written as `0,25, 0,5`, which would read as twice as many.
fn has_decimal_commas(items: &str) -> bool {
    let is_digits = |text: &str| !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit());
    let is_decimal = |item: &str| {
        let parts = item.trim().trim_start_matches('-').split_once(',');
        parts.is_some_and(|(whole, fraction)| is_digits(whole) && is_digits(fraction))
    };
    items.contains(", ") && items.split(", ").all(is_decimal)
}

impl<'a> Reader<'a> {
    fn here(&self) -> Offset {
        u32::try_from(self.text.len() - self.rest.len()).ok()
    }

    fn fail(&self, message: impl Display) -> Mistake {
        Problem::syntax(message).at(self.here())
    }

    fn unexpected(&self, wanted: &str) -> Mistake {
        match self.rest.chars().next() {
            None => self.fail(format_args!("expected {wanted}, but the text ends here")),
            Some(quote @ ('“' | '”' | '„' | '‘' | '’' | '«' | '»')) => self.fail(
                format_args!("{quote} is a curly quote; use the straight quote \""),
            ),
            Some('\'') => self.fail("names take double quotes, not single ones"),
            Some('#') => self.fail("a comment starts with `//`, not with `#`"),
            Some('−' | '–') => {
                self.fail("this is a typographic dash; use the plain minus sign -")
            }
            Some('$') => self.fail("a parameter stands in quotes, as in \"$name\""),
            Some(found) => self.fail(format_args!("expected {wanted}, but found {found:?}")),
        }
    }

    fn take_while(&mut self, keep: impl Fn(char) -> bool) -> &'a str {
        let end = self
            .rest
            .find(|letter| !keep(letter))
            .unwrap_or(self.rest.len());
        let taken;
        (taken, self.rest) = self.rest.split_at(end);
        taken
    }

    fn take(&mut self, token: &str) -> bool {
        let rest = self.rest.strip_prefix(token);
        self.rest = rest.unwrap_or(self.rest);
        rest.is_some()
    }

    fn take_letter(&mut self) -> Option<char> {
        let letter = self.rest.chars().next()?;
        self.rest = &self.rest[letter.len_utf8()..];
        Some(letter)
    }

    fn eat(&mut self, token: &str) -> Read<bool> {
        self.skip_blank()?;
        Ok(self.take(token))
    }

    /// Takes a `#` and a `!`. A `#` alone is more likely meant as a comment.
    fn starts_attribute(&mut self) -> Read<bool> {
        self.skip_blank()?;
        let start = self.rest;
        let found = self.take("#") && self.eat("!").unwrap_or(false);
        self.rest = if found { self.rest } else { start };
        Ok(found)
    }

    /// A name, without the `r#` of a raw one.
    fn word(&mut self) -> &'a str {
        match self.take("r#") {
            true => self.take_while(|letter| is_word_letter(letter) || ".+-".contains(letter)),
            false => self.take_while(is_word_letter),
        }
    }

    fn starts_raw_string(&self) -> bool {
        (self.rest.strip_prefix('r'))
            .is_some_and(|rest| rest.trim_start_matches('#').starts_with('"'))
    }

    fn skip_blank(&mut self) -> Read<()> {
        loop {
            self.take_while(|c| {
                c.is_whitespace() || matches!(c, '\u{FEFF}' | '\u{200B}' | '\u{200E}' | '\u{200F}')
            });
            if self.take("//") {
                self.take_while(|letter| !matches!(letter, '\n' | '\r'));
            } else if self.rest.starts_with("/*") {
                self.skip_block_comment()?;
            } else {
                return Ok(());
            }
        }
    }

    fn skip_block_comment(&mut self) -> Read<()> {
        let (start, mut open) = (self.here(), 0);
        loop {
            if self.take("/*") {
                open += 1;
            } else if self.take("*/") {
                open -= 1;
            } else if self.take_letter().is_none() {
                return Err(Problem::syntax("this comment has no closing `*/`").at(start));
            }
            if open == 0 {
                return Ok(());
            }
        }
    }

    fn value(&mut self) -> Read<Tree> {
        self.skip_blank()?;
        let at = self.here();
        let kind = match self.rest.as_bytes() {
            [b'"', ..] => Kind::Text(self.string()?),
            _ if self.starts_raw_string() => return self.raw_string(),
            [b'b', b'\'', ..] => Kind::Number(self.byte()?),
            [b'[', ..] => Kind::List(self.list()?),
            [b'{', ..] => Kind::Map(self.sequence("}", Self::map_entry)?),
            [b'0'..=b'9' | b'+' | b'-' | b'.', ..] => Kind::Number(self.number()?),
            _ => return self.record(),
        };
        Ok(Tree { kind, at })
    }

    /// Reads the items between the bracket at hand and `close`.
    fn sequence<T>(&mut self, close: &str, item: fn(&mut Self) -> Read<T>) -> Read<Vec<T>> {
        let start = self.here();
        self.depth += 1;
        within(
            "the depth of brackets",
            self.depth,
            ("nesting", self.most_depth),
        )
        .map_err(|problem| problem.at(start))?;
        self.take_letter();
        let mut items = Vec::new();
        while !self.eat(close)? {
            if self.rest.is_empty() {
                let message = format_args!("this bracket has no closing `{close}`");
                return Err(Problem::syntax(message).at(start));
            }
            items.push(item(self)?);
            if !self.eat(",")? && !self.rest.starts_with(close) && !self.rest.is_empty() {
                return Err(self.unexpected(&format!("`,` or `{close}`")));
            }
        }
        self.depth -= 1;
        // Spare room adds up over many short vectors. In a long one it is never touched, and a copy would be.
        if items.len() < 1024 {
            items.shrink_to_fit();
        }
        Ok(items)
    }

    fn list(&mut self) -> Read<Vec<Tree>> {
        let (at, start) = (self.here(), self.rest);
        let items = self.sequence("]", Self::value)?;
        if has_decimal_commas(&start[1..start.len() - self.rest.len() - 1]) {
            let message = "these look like decimal commas; write points, as in 0.5, or a space after each comma";
            return Err(Problem::syntax(message).at(at));
        }
        Ok(items)
    }

    fn map_entry(&mut self) -> Read<Entry> {
        let at = self.here();
        let key = match self.rest.as_bytes() {
            [b'"', ..] => self.string()?,
            _ if self.starts_raw_string() => self.raw_text()?.1.to_owned(),
            _ => return Err(self.unexpected("a name in double quotes")),
        };
        if !self.eat(":")? {
            return Err(self.unexpected("`:`"));
        }
        Ok(Entry {
            key,
            at,
            value: self.keyed_value()?,
        })
    }

    fn record_entry(&mut self) -> Read<Entry> {
        let (at, start) = (self.here(), self.rest);
        let key = self.word();
        if !key.is_empty() && self.eat(":")? {
            return Ok(Entry {
                key: key.to_owned(),
                at,
                value: self.keyed_value()?,
            });
        }
        if !key.is_empty() && self.rest.starts_with('=') {
            return Err(self.fail("a field takes `:` before its value, not `=`"));
        }
        self.rest = start;
        Ok(Entry {
            key: String::new(),
            at,
            value: self.value()?,
        })
    }

    /// A value after a key. There a digit cannot follow the comma, unless it is a decimal comma.
    fn keyed_value(&mut self) -> Read<Tree> {
        let value = self.value()?;
        match (&value.kind, self.rest.as_bytes()) {
            (Kind::Number(_), [b',', b'0'..=b'9', ..]) => {
                Err(self.fail("this looks like a decimal comma; write a point, as in 0.5"))
            }
            _ => Ok(value),
        }
    }

    fn record(&mut self) -> Read<Tree> {
        let at = self.here();
        let (start, name) = (self.rest, self.word());
        if let "inf" | "inff32" | "inff64" | "NaN" | "NaNf32" | "NaNf64" = name {
            self.rest = start;
            return Ok(Tree {
                at,
                ..Tree::number(self.number()?)
            });
        }
        self.skip_blank()?;
        let mut entries = match self.rest.as_bytes() {
            [b'(', ..] => self.sequence(")", Self::record_entry)?,
            _ if name.is_empty() => return Err(self.unexpected("a value")),
            _ => Vec::new(),
        };
        if same_word(name, "Some") && entries.len() == 1 {
            return Ok(entries.remove(0).value);
        }
        Ok(Tree {
            kind: Kind::Record(Word(name.to_owned()), entries),
            at,
        })
    }
}
