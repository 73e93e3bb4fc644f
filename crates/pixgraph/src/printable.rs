//! Makes a user's name fit for a row of a table.

/// The name with a space for each control character, which could break the row or steer the terminal.
pub(crate) fn printable(name: &str) -> String {
    name.replace(char::is_control, " ")
}
