//! Matches the entries of a record with the fields that it may have.

use std::borrow::Borrow;

use super::{Entry, same_word};
use crate::{Problem, error::Mistake};

/// No record has so many fields, so the rest would only be more mistakes.
const MOST_ENTRIES: usize = 100;

/// The entry for each of `keys`. Those with no key come first, in the order of `keys`.
pub(crate) fn arrange<E: Borrow<Entry>>(
    entries: impl IntoIterator<Item = E>,
    keys: &[&str],
    mistakes: &mut Vec<Mistake>,
) -> Vec<Option<E>> {
    let mut slots: Vec<Option<E>> = keys.iter().map(|_| None).collect();
    let mut by_position = true;
    for (position, given) in entries.into_iter().enumerate().take(MOST_ENTRIES) {
        let Entry { key, at, .. } = given.borrow();
        by_position &= key.is_empty();
        let slot = match key.as_str() {
            "" if by_position && position < keys.len() => Ok(position),
            "" => Err(Problem::syntax(
                "this value needs the name of a field before it",
            )),
            key => (keys.iter().position(|known| same_word(known, key)))
                .ok_or_else(|| Problem::unknown("field", key, keys.iter().copied())),
        };
        match slot {
            Ok(slot) if slots[slot].is_some() => {
                mistakes.push(Problem::repeated("field", keys[slot]).at(*at));
            }
            Ok(slot) => slots[slot] = Some(given),
            Err(problem) => mistakes.push(problem.at(*at)),
        }
    }
    let is_given = |entry: &E| !matches!(entry.borrow().value.as_record(), Some(("None", [])));
    slots
        .into_iter()
        .map(|entry| entry.filter(is_given))
        .collect()
}
