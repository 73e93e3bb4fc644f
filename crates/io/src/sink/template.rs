//! Output paths with a place for the frame's name or number.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

use crate::{Error, Problem};

/// A path that may hold `{stem}`, `{name}`, `{dir}`, `{frame}` or `{frame:06}`.
///
/// Another word in braces is a mistake, but in the name of a folder that exists. Other braces are
/// part of the name. What is filled in is never searched for places again.
#[derive(Clone, Debug)]
pub struct Template {
    /// The pieces of each component of the path.
    components: Vec<Vec<Piece>>,
}

#[derive(Clone, Debug)]
enum Piece {
    Text(OsString),
    Stem,
    Name,
    Dir,
    Frame { digits: usize },
}

impl Template {
    /// Finds the places in a path.
    pub fn new(path: &Path) -> Result<Self, Error> {
        let mut so_far = PathBuf::new();
        let parse = |part: &OsStr| {
            so_far.push(part);
            match part.to_str().map(pieces) {
                Some(Ok(pieces)) => Ok(pieces),
                Some(Err(problem)) if !so_far.is_dir() => Err(problem.at(path)),
                _ => Ok(vec![Piece::Text(part.into())]),
            }
        };
        let components = path.iter().map(parse).collect::<Result<_, _>>()?;
        Ok(Self { components })
    }

    /// Whether it has a place for the frame's number.
    pub fn has_frame(&self) -> bool {
        self.components
            .iter()
            .flatten()
            .any(|piece| matches!(piece, Piece::Frame { .. }))
    }

    /// Whether it has a place for a part of the input's name.
    pub fn has_name(&self) -> bool {
        let mut pieces = self.components.iter().flatten();
        pieces.any(|piece| matches!(piece, Piece::Stem | Piece::Name | Piece::Dir))
    }

    /// The path for a frame of this name and number.
    pub fn fill(&self, name: &Path, frame: u64) -> PathBuf {
        let components = self.components.iter().map(|pieces| {
            let mut text = OsString::new();
            for piece in pieces {
                match piece {
                    Piece::Text(fixed) => text.push(fixed),
                    Piece::Stem => text.push(name.file_stem().unwrap_or_default()),
                    Piece::Name => text.push(name.file_name().unwrap_or_default()),
                    Piece::Dir => text.push(name.parent().unwrap_or("".as_ref())),
                    Piece::Frame { digits } => text.push(format!("{frame:0digits$}")),
                }
            }
            text
        });
        components.filter(|text| !text.is_empty()).collect()
    }
}

fn pieces(mut text: &str) -> Result<Vec<Piece>, Problem> {
    let mut pieces = Vec::new();
    while let Some((before, after)) = text.split_once('{') {
        pieces.push(Piece::Text(before.into()));
        let piece;
        (piece, text) = match after.split_once('}').filter(|(word, _)| is_word(word)) {
            Some((word, rest)) => (
                place(word).ok_or_else(|| Problem::Place(word.into()))?,
                rest,
            ),
            None => (Piece::Text("{".into()), after),
        };
        pieces.push(piece);
    }
    pieces.push(Piece::Text(text.into()));
    Ok(pieces)
}

/// Whether it is letters, with perhaps a format after a colon.
fn is_word(text: &str) -> bool {
    let (name, _) = text.split_once(':').unwrap_or((text, ""));
    !name.is_empty() && name.bytes().all(|byte| byte.is_ascii_alphabetic())
}

fn place(word: &str) -> Option<Piece> {
    Some(match word {
        "stem" => Piece::Stem,
        "name" => Piece::Name,
        "dir" => Piece::Dir,
        "frame" => Piece::Frame { digits: 1 },
        _ => {
            let digits: u8 = word
                .strip_prefix("frame:")?
                .trim_end_matches('d')
                .parse()
                .ok()?;
            Piece::Frame {
                digits: digits.into(),
            }
        }
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn places_are_filled_once() {
        let cases = [
            (
                "/out/{dir}/{stem}-{frame:04}.png",
                "a/b/c.d.jpg",
                "/out/a/b/c.d-0012.png",
            ),
            ("{dir}/{name}.{frame}.npy", "c.jpg", "c.jpg.12.npy"),
            ("./{1-a}/{{stem}.png", "{frame}.jpg", "./{1-a}/{{frame}.png"),
        ];
        let native = |path: &str| path.replace('/', std::path::MAIN_SEPARATOR_STR);
        for (template, name, path) in cases {
            let filled = Template::new(template.as_ref())
                .unwrap()
                .fill(native(name).as_ref(), 12);
            assert_eq!(filled.as_os_str(), native(path).as_str());
        }
    }

    #[test]
    fn a_misspelt_place_is_refused_but_a_real_folder_is_not() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("{steam}/a.npy");
        let refusal = Template::new(&path).unwrap_err().to_string();
        assert!(refusal.contains("{steam} stands for nothing"), "{refusal}");
        std::fs::create_dir(path.parent().unwrap()).unwrap();
        assert_eq!(Template::new(&path).unwrap().fill("b".as_ref(), 0), path);
    }
}
