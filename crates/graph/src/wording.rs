//! Pieces of messages: a user's own text, and choices.

use std::fmt::Display;

/// A user's text, fit for one line of a terminal.
pub(crate) fn shortened(text: &str) -> String {
    let mut letters = text.chars().map(printable);
    let head: String = letters.by_ref().take(60).collect();
    head + letters.next().map_or("", |_| "...")
}

pub(crate) fn printable(letter: char) -> char {
    if letter.is_control() { ' ' } else { letter }
}

/// `a, b or c`
pub(crate) fn one_of(choices: &[impl Display]) -> String {
    let mut words: Vec<String> = choices.iter().map(ToString::to_string).collect();
    let last = words.pop().unwrap_or_default();
    if words.is_empty() {
        last
    } else {
        format!("{} or {last}", words.join(", "))
    }
}
