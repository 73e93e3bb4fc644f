//! Numbers, and text in quotes.

use super::{Read, Reader, is_word_letter};
use crate::{Number, Problem, syntax::Tree};

impl Reader<'_> {
    pub(super) fn number(&mut self) -> Read<Number> {
        let at = self.here();
        let spelled = self.take_while(|c| c.is_ascii_alphanumeric() || "+-._".contains(c));
        let plain = spelled.replace('_', "");
        let unsigned = plain.strip_prefix(['+', '-']).unwrap_or(&plain);
        let (radix, digits) = match unsigned.split_at_checked(2) {
            Some(("0x", digits)) => (16, digits),
            Some(("0o", digits)) => (8, digits),
            Some(("0b", digits)) => (2, digits),
            _ => (10, unsigned),
        };
        let sign = if plain.starts_with('-') { -1 } else { 1 };
        match (u64::from_str_radix(digits, radix), plain.parse::<f64>()) {
            (Ok(whole), _) if !digits.starts_with('+') => Ok((sign * i128::from(whole)).into()),
            (_, Ok(float)) => Ok(float.into()),
            _ => Err(Problem::wrong("this", format_args!("`{spelled}`"), "a number").at(at)),
        }
    }

    pub(super) fn string(&mut self) -> Read<String> {
        let start = self.here();
        self.take_letter();
        let mut text = String::new();
        loop {
            text.push_str(self.take_while(|letter| !matches!(letter, '"' | '\\')));
            match self.take_letter() {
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
        Ok(Tree {
            at,
            ..Tree::text(text)
        })
    }
}
