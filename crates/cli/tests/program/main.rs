//! The program, from its arguments to its files, messages and exit status.

mod devices;
mod failures;
mod folders;
#[cfg(unix)]
mod manual;
mod pipes;
mod reports;
mod resume;
mod sandbox;
mod single_files;
mod videos;
mod written_videos;
