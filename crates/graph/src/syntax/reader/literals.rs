//! Numbers, and text in quotes.

use std::{iter, str::FromStr};

use super::{Read, Reader};
use crate::{
    GraphError, Limits, Number, Problem,
    error::Offset,
    syntax::{Kind, Tree, is_word_letter},
};

/// Reads a number as a pipeline file spells it.
impl FromStr for Number {
    type Err = GraphError;

    fn from_str(text: &str) -> Result<Self, GraphError> {
        match super::read(text, &Limits::default()).map(|tree| tree.kind) {
            Ok(Kind::Number(number)) => Ok(number),
            _ => {
                let wanted = "a number such as 25 or 0.5";
                Err(Problem::wrong("the value", format_args!("`{text}`"), wanted).into())
            }
        }
    }
}

/// The number that a literal with no underscores spells. It may end in a type, such as `u8`, which must hold it.
fn typed_number(literal: &str) -> Option<Number> {
    const WHOLE: [&str; 10] = [
        "i8", "i16", "i32", "i64", "i128", "u8", "u16", "u32", "u64", "u128",
    ];
    if let Some(whole) = whole_number(literal) {
        return Some(whole.into());
    }
    if let Some((digits, ty)) = WHOLE
        .iter()
        .find_map(|ty| Some((literal.strip_suffix(ty)?, ty)))
    {
        // No literal has more than 64 bits.
        let (whole, bits) = (whole_number(digits)?, ty[1..].parse::<u32>().ok()?.min(100));
        let least = if ty.starts_with('i') {
            -1 << (bits - 1)
        } else {
            0
        };
        return (least..least + (1 << bits))
            .contains(&whole)
            .then(|| whole.into());
    }
    match literal.strip_suffix("f32") {
        Some(digits) => digits.parse::<f32>().ok().map(Number::from),
        None => literal
            .strip_suffix("f64")
            .unwrap_or(literal)
            .parse::<f64>()
            .ok()
            .map(Number::from),
    }
}

fn whole_number(literal: &str) -> Option<i128> {
    let unsigned = literal.strip_prefix(['+', '-']).unwrap_or(literal);
    let (radix, digits) = match unsigned.split_at_checked(2) {
        Some(("0x", digits)) => (16, digits),
        Some(("0o", digits)) => (8, digits),
        Some(("0b", digits)) => (2, digits),
        _ => (10, unsigned),
    };
    let size = i128::from(
        u64::from_str_radix(digits, radix)
            .ok()
            .filter(|_| !digits.starts_with('+'))?,
    );
    Some(if literal.starts_with('-') {
        -size
    } else {
        size
    })
}

impl<'a> Reader<'a> {
    pub(super) fn number(&mut self) -> Read<Number> {
        let at = self.here();
        let spelled = self.take_while(|c| c.is_ascii_alphanumeric() || "+-._".contains(c));
        let found = typed_number(&spelled.replace('_', ""));
        found.ok_or_else(|| Problem::wrong("this", format_args!("`{spelled}`"), "a number").at(at))
    }

    /// Such as `b'a'`.
    pub(super) fn byte(&mut self) -> Read<Number> {
        let at = self.here();
        self.take("b'");
        let byte = match (self.escaped_byte(), self.rest.starts_with('\\')) {
            (Some(byte), _) => Some(byte),
            (None, true) => self
                .take_letter()
                .map(|_| self.escape())
                .transpose()?
                .and_then(|it| it.try_into().ok()),
            (None, false) => self
                .take_letter()
                .filter(char::is_ascii)
                .map(|letter| letter as u8),
        };
        let byte = byte.filter(|_| self.take("'"));
        byte.map(Number::from)
            .ok_or_else(|| Problem::syntax("a byte is one ASCII letter, as in b'a'").at(at))
    }

    /// Such as `\x7f`.
    fn escaped_byte(&mut self) -> Option<u8> {
        let (digits, rest) = self.rest.strip_prefix("\\x")?.split_at_checked(2)?;
        let byte = u8::from_str_radix(digits, 16)
            .ok()
            .filter(|_| !digits.starts_with('+'))?;
        self.rest = rest;
        Some(byte)
    }

    pub(super) fn string(&mut self) -> Read<String> {
        let start = self.here();
        self.take_letter();
        let mut text = String::new();
        loop {
            text.push_str(self.take_while(|letter| !matches!(letter, '"' | '\\')));
            let (at, bytes) = (
                self.here(),
                Vec::from_iter(iter::from_fn(|| self.escaped_byte())),
            );
            if !bytes.is_empty() {
                text += str::from_utf8(&bytes)
                    .map_err(|_| Problem::syntax("these bytes are not UTF-8").at(at))?;
                continue;
            }
            match self.take_letter() {
                // A backslash at the end of a line joins the next one to it.
                Some('\\') if self.rest.starts_with(['\n', '\r']) => {
                    _ = self.take_while(|it| " \t\n\r".contains(it))
                }
                Some('"') if !self.ran_on(&text) => return Ok(text),
                Some('\\') => text.push(self.escape()?),
                _ if text.contains(['”', '“']) => {
                    let message = "this text ends in a curly quote; use the straight quote \"";
                    return Err(Problem::syntax(message).at(start));
                }
                _ => return Err(Problem::syntax("this text has no closing quote").at(start)),
            }
        }
    }

    /// Whether the quote just taken opens the next text, as this one was never closed.
    fn ran_on(&self, text: &str) -> bool {
        self.rest.starts_with(is_word_letter) && !text.is_empty()
    }

    fn escape(&mut self) -> Read<char> {
        let at = self.here();
        let code = |digits: &str| char::from_u32(u32::from_str_radix(digits, 16).ok()?);
        let letter = match self.take_letter() {
            Some('n') => Some('\n'),
            Some('r') => Some('\r'),
            Some('t') => Some('\t'),
            Some('0') => Some('\0'),
            Some(same @ ('"' | '\'' | '\\')) => Some(same),
            Some('u') if self.take("{") => {
                code(self.take_while(|c| c.is_ascii_hexdigit())).filter(|_| self.take("}"))
            }
            _ => None,
        };
        letter.ok_or_else(|| Problem::syntax("unknown escape; write a backslash as `\\\\`").at(at))
    }

    pub(super) fn raw_string(&mut self) -> Read<Tree> {
        let (at, text) = self.raw_text()?;
        Ok(Tree {
            at,
            ..Tree::text(text)
        })
    }

    pub(super) fn raw_text(&mut self) -> Read<(Offset, &'a str)> {
        let start = self.here();
        self.take_letter();
        let close = format!("\"{}", self.take_while(|letter| letter == '#'));
        // Like any text it stands at its quote, so that places in a formula count from there.
        let at = self.here();
        let parts = self
            .rest
            .strip_prefix('"')
            .and_then(|rest| rest.split_once(&close));
        let unclosed = || Problem::syntax("this raw text has no closing quote").at(start);
        let text;
        (text, self.rest) = parts.ok_or_else(unclosed)?;
        Ok((at, text))
    }
}
