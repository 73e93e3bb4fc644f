//! Pieces of messages: a user's own text, choices, and the name that was probably meant.

use std::fmt::Display;

/// The known name that is a few slips of the hand from `name`, if there is one.
pub(crate) fn nearest<'a>(name: &str, known: &[&'a str]) -> Option<&'a str> {
    let name = name.to_lowercase();
    let allowed = ((name.chars().count() + 1) / 3).max(1);
    let distance = |other: &str| {
        let other = other.to_lowercase();
        let (short, long) = (name.len().min(other.len()), name.len().max(other.len()));
        if short >= 3 && (other.starts_with(&name) || name.starts_with(&other)) {
            return (long - short).min(allowed);
        }
        // One letter is much of a short name: `F64` is no slip for `U64`.
        if long <= 3 && name.chars().next() != other.chars().next() {
            return usize::MAX;
        }
        match long - short {
            gap if gap > 4 * allowed => gap,
            _ => strsim::osa_distance(&name, &other),
        }
    };
    // Comparing with every name of a huge graph would make a refusal slow.
    let scored = known
        .iter()
        .take(2000)
        .map(|&other| (distance(other), other));
    let (least, best) = scored.min_by_key(|&(distance, _)| distance)?;
    (least <= allowed && least < name.chars().count().max(1)).then_some(best)
}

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
