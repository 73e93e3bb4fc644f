//! The order that people number files in: `2.png` before `10.png`.

use std::cmp::Ordering;
use std::path::{self, Path};

/// Compares runs of digits by value, and letters without their case. Bytes break ties.
pub(super) fn compare(a: &Path, b: &Path) -> Ordering {
    let (a, b) = (
        a.as_os_str().as_encoded_bytes(),
        b.as_os_str().as_encoded_bytes(),
    );
    tokens(a).cmp(tokens(b)).then_with(|| a.cmp(b))
}

/// A key for each letter or number. Without leading zeros, the longer number is the larger.
fn tokens(name: &[u8]) -> impl Iterator<Item = (u8, usize, &[u8])> {
    let runs = name.chunk_by(|a, b| a.is_ascii_digit() && b.is_ascii_digit());
    runs.map(|run| match run[0] {
        b'0'..=b'9' => {
            let digits = &run[run.iter().take_while(|&&digit| digit == b'0').count()..];
            (b'0', digits.len(), digits)
        }
        // The files of a folder stay together.
        slash if path::is_separator(slash.into()) => (0, 0, &run[..0]),
        letter => (letter.to_ascii_lowercase(), 0, &run[..0]),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_sort_by_value_however_long() {
        let sorted = [
            "2",
            "010",
            "10",
            "99999999999999999999999",
            "a/z",
            "a-1",
            "a2.png",
            "A10.png",
            "b",
        ];
        let mut names = sorted;
        names.reverse();
        names.sort_by(|a, b| compare(a.as_ref(), b.as_ref()));
        assert_eq!(names, sorted);
    }

    #[test]
    fn the_files_of_a_folder_stay_together_under_any_separator() {
        let inside = Path::new("a").join("z");
        assert!(compare(&inside, "a-1".as_ref()).is_lt());
    }
}
