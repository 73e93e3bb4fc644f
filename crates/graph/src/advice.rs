//! What a message suggests: the name that was probably meant, or a conversion that loses nothing.

use pixgraph_ir::{Element, Range};

/// The known name that `name` is a near miss of, if there is one.
pub(crate) fn nearest<'a>(name: &str, known: &[&'a str]) -> Option<&'a str> {
    let letters = |word: &str| -> Vec<char> {
        // Messages show no more of a name than this.
        let kept = word.chars().take(64).filter(|&letter| letter != '_');
        kept.flat_map(char::to_lowercase).collect()
    };
    let name = letters(name);
    // Comparing with every name of a huge graph would make a refusal slow.
    let scored = (known.iter().take(2000))
        .filter_map(|&other| Some((slips(&name, &letters(other))?, other)));
    scored.min_by_key(|&(slips, _)| slips).map(|(_, best)| best)
}

/// How many slips of the hand turn `known` into `typed`. It is `None` if `typed` seems another word.
fn slips(typed: &[char], known: &[char]) -> Option<usize> {
    let without_repeats = |word: &[char]| {
        word.chunk_by(char::eq)
            .map(|run| run[0])
            .collect::<Vec<_>>()
    };
    let without_digits = |word: &[char]| {
        word.iter()
            .copied()
            .filter(|c| !c.is_ascii_digit())
            .collect::<Vec<_>>()
    };
    let is_numbered = |word: &[char]| word.iter().any(char::is_ascii_digit);
    if typed == known {
        return Some(0);
    }
    // `level2` is no slip for `level0`, nor `F64` for `F32`.
    if is_numbered(typed) && is_numbered(known) && without_digits(typed) == without_digits(known) {
        return None;
    }
    if without_repeats(typed) == without_repeats(known) {
        return Some(1);
    }
    // The shorter a name is, the fewer changes make another word of it: `Or` and `Orb`, `Flip` and `Clip`.
    let (shorter, starts_alike) = (typed.len().min(known.len()), typed.first() == known.first());
    let strangers = typed
        .iter()
        .filter(|letter| !known.contains(letter))
        .count();
    let allowed = match shorter {
        0..=2 => 0,
        3 => usize::from(starts_alike),
        4 => usize::from(starts_alike || strangers == 0),
        5..=7 => {
            1 + usize::from(
                starts_alike && strangers <= 1 && typed.len().max(known.len()) <= shorter + 1,
            )
        }
        _ => 2,
    };
    if typed.len().abs_diff(known.len()) <= allowed {
        let [typed, known] = [typed, known].map(String::from_iter);
        let distance = strsim::osa_distance(&typed, &known);
        if distance <= allowed {
            return Some(distance);
        }
    }
    // A part may stand for the whole, as `Hist` and `Linear` do. Any slip is nearer than that.
    let is_part =
        (shorter >= 4 && known.starts_with(typed)) || (shorter >= 5 && known.ends_with(typed));
    is_part.then(|| 2 + known.len() - typed.len())
}

/// How to get from `found` to one of the types that an operator takes, and what that may lose.
pub(crate) fn conversion(found: Element, wanted: &[Element]) -> String {
    if let Some(wide) = narrowest_for(&[found], wanted) {
        return format!("put a `Convert` to {wide} before it");
    }
    if wanted.contains(&Element::F32) {
        return "put a `Convert` to F32 before it, which rounds integers above 2^24".to_owned();
    }
    "a `Convert` before it rounds and saturates, so give that a `scale` and an `offset` that fit the \
     values to the new type"
        .to_owned()
}

/// How to give two fields one type.
pub(crate) fn common_type(fields: &[String; 2], found: [Element; 2]) -> String {
    let Some(common) = narrowest_for(&found, Element::ALL) else {
        return "`Convert` one, which rounds and saturates what the other's type cannot hold"
            .to_owned();
    };
    let narrow = match found.map(|element| element == common) {
        [true, _] => format!("`{}`", fields[1]),
        [_, true] => format!("`{}`", fields[0]),
        _ => "both".to_owned(),
    };
    format!("`Convert` {narrow} to {common}, with a `scale` if their ranges differ")
}

/// The narrowest of `choices` that holds every value of each of `found`. Integers stay so if they can.
fn narrowest_for(found: &[Element], choices: &[Element]) -> Option<Element> {
    let holds_all = |&wide: &Element| found.iter().all(|&narrow| holds(wide, narrow));
    let wide_enough = choices.iter().copied().filter(holds_all);
    wide_enough.min_by_key(|wide| (wide.is_float(), wide.size()))
}

/// Whether `wide` holds every value of `narrow` exactly.
pub(crate) fn holds(wide: Element, narrow: Element) -> bool {
    match (wide.is_float(), narrow.is_float()) {
        (false, false) => Range::of(narrow).fits(wide),
        (false, true) => false,
        (true, false) => wide.size() > narrow.size(),
        (true, true) => wide.size() >= narrow.size(),
    }
}

#[cfg(test)]
mod tests {
    use Element::*;

    use super::*;
    use crate::catalogue::operators;

    fn nearest_operator(name: &str) -> Option<&'static str> {
        nearest(
            name,
            &operators().iter().map(|op| op.name).collect::<Vec<_>>(),
        )
    }

    #[test]
    fn a_near_miss_is_offered() {
        for (typed, meant) in [
            ("Gausian", "Gaussian"),
            ("Guassian", "Gaussian"),
            ("Scail", "Scale"),
            ("Grey", "Gray"),
            ("Nmz", "Nms"),
            ("Cany", "Canny"),
            ("Treshhold", "Threshold"),
            ("lFip", "Flip"),
            ("centre_crop", "CenterCrop"),
            ("Hist", "Histogram"),
            ("Rotat", "Rotate"),
        ] {
            assert_eq!(nearest_operator(typed), Some(meant), "{typed}");
        }
    }

    #[test]
    fn another_word_is_no_near_miss() {
        let others = "Slip Mean Stack Abs Dot MaxPool MinAreaRect \
                      AddNoise ChannelShuffle Shear Sort Cutout Invert";
        for typed in others.split_whitespace() {
            assert_eq!(nearest_operator(typed), None, "{typed}");
        }
        assert_eq!(nearest("level2", &["level0", "level1"]), None);
        assert_eq!(nearest("F64", &["U64", "F16", "F32"]), None);
    }

    #[test]
    fn only_a_type_that_holds_every_value_is_named_without_a_warning() {
        assert_eq!(narrowest_for(&[U8, I8], Element::ALL), Some(I16));
        assert_eq!(narrowest_for(&[U8, F16], Element::ALL), Some(F16));
        assert_eq!(narrowest_for(&[U16, F16], Element::ALL), Some(F32));
        assert_eq!(narrowest_for(&[U64, I8], Element::ALL), None);
        assert_eq!(narrowest_for(&[I32], &[U8, F32]), None);
        assert_eq!(narrowest_for(&[I8], &[U8, U16]), None);
    }
}
