//! Writes to stdout and stderr, which `println!` would panic on once their reader has gone.

use std::{
    fmt::Display,
    io::{self, ErrorKind, Write},
    sync::atomic::{AtomicUsize, Ordering},
};

use anyhow::Context;

/// Prints a result. A reader that has left, as `head` does, has all that it wanted.
pub fn print(text: impl Display) -> anyhow::Result<()> {
    let (text, mut stdout) = (text.to_string(), io::stdout().lock());
    match writeln!(stdout, "{}", text.trim_end()).and_then(|()| stdout.flush()) {
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
        written => written.context("cannot write to stdout"),
    }
}

/// Prints a message. If stderr is gone, there is nowhere to say so.
pub fn note(text: impl Display) {
    let _ = writeln!(without_status(), "{}", text.to_string().trim_end());
}

/// The length of the last line on stderr if that is a status, and else 0.
static STATUS_LEN: AtomicUsize = AtomicUsize::new(0);

/// Shows a line on a terminal until the next status or message replaces it.
pub fn status(line: &str) {
    let mut stderr = without_status();
    let _ = stderr.write_all(line.as_bytes());
    STATUS_LEN.store(line.len(), Ordering::Relaxed);
}

fn without_status() -> io::StderrLock<'static> {
    let mut stderr = io::stderr().lock();
    let _ = match STATUS_LEN.swap(0, Ordering::Relaxed) {
        0 => Ok(()),
        // A Windows console prints an escape sequence as text, unless it has been told otherwise.
        len if cfg!(windows) => write!(stderr, "\r{:len$}\r", ""),
        _ => stderr.write_all(b"\r\x1b[K"),
    };
    stderr
}

/// Rows with their columns lined up. Cells may hold a user's names, so they lose control characters.
pub fn table<const N: usize>(rows: Vec<[String; N]>) -> String {
    let width = |column: usize| rows.iter().map(|row| row[column].chars().count()).max();
    let widths: [usize; N] = std::array::from_fn(|column| width(column).unwrap_or(0).min(60));
    let line = |row: &[String; N]| {
        let cell = |(cell, width): (&String, usize)| format!("{cell:width$}  ");
        let line: String = row.iter().zip(widths).map(cell).collect();
        line.trim_end().replace(char::is_control, " ") + "\n"
    };
    rows.iter().map(line).collect()
}
