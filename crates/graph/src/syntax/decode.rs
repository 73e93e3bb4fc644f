//! The bytes of a file, as editors save them, to text.

use crate::Problem;

/// Takes UTF-8, and UTF-16 of either byte order, each with or without a byte-order mark.
pub(crate) fn decode(bytes: &[u8]) -> Result<String, Problem> {
    match bytes {
        [0xFF, 0xFE, 0, 0, ..] | [0, 0, 0xFE, 0xFF, ..] => {
            Err(Problem::syntax("the file is UTF-32 text; save it as UTF-8"))
        }
        [0xFF, 0xFE, rest @ ..] | rest @ [1..=0x7F, 0, ..] => utf16(rest, u16::from_le_bytes),
        [0xFE, 0xFF, rest @ ..] | rest @ [0, 1..=0x7F, ..] => utf16(rest, u16::from_be_bytes),
        _ => String::from_utf8(bytes.to_vec()).map_err(|error| {
            let valid = &bytes[..error.utf8_error().valid_up_to()];
            let line = valid.split(|&byte| byte == b'\n').count();
            Problem::syntax(format_args!(
                "line {line} is not UTF-8 text; if this is a pipeline file, save it as UTF-8"
            ))
        }),
    }
}

fn utf16(bytes: &[u8], unit: fn([u8; 2]) -> u16) -> Result<String, Problem> {
    let (pairs, rest) = bytes.as_chunks();
    let text = char::decode_utf16(pairs.iter().map(|&pair| unit(pair))).collect();
    match text {
        Ok(text) if rest.is_empty() => Ok(text),
        _ => Err(Problem::syntax(
            "the file starts as UTF-16 text, but is damaged; save it as UTF-8",
        )),
    }
}
