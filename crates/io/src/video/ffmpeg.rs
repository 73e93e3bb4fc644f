//! The `ffmpeg` program as a child that never outlives its use.

use std::io;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use crate::Problem;

/// A command line with no shell, whose log comes to us with a level on each line.
pub fn command(log_level: &str) -> Command {
    let mut command = Command::new("ffmpeg");
    command.args(["-hide_banner", "-nostdin", "-nostats", "-loglevel"]);
    command.arg(format!("repeat+level+{log_level}"));
    // Only its colour gives the level of a message that lands inside another line: see `untangle`.
    command.env("AV_LOG_FORCE_COLOR", "1");
    for name in [
        "AV_LOG_FORCE_NOCOLOR",
        "AV_LOG_FORCE_256COLOR",
        "TERM",
        "FFREPORT",
    ] {
        command.env_remove(name);
    }
    command
        .stdin(Stdio::null())
        .stdout(Stdio::null())
        .stderr(Stdio::piped());
    command
}

/// What [`frame_rate_mode`] gives for ffmpeg 5.1 and later.
pub const FPS_MODE: &str = "-fps_mode";

/// The option that says whether frames may be repeated and dropped. No name suits every version.
pub fn frame_rate_mode() -> &'static str {
    static NAME: OnceLock<&str> = OnceLock::new();
    NAME.get_or_init(|| {
        let mut probe = command("quiet");
        match probe.args([FPS_MODE, "passthrough", "-version"]).output() {
            Ok(ran) if !ran.status.success() => "-vsync",
            _ => FPS_MODE,
        }
    })
}

/// A file's name in a form that ffmpeg cannot take for an option or a protocol.
pub fn file_argument(path: &Path) -> PathBuf {
    Path::new(".").join(path)
}

/// Starts a command. `need` says why ffmpeg is needed, in case it is missing.
pub fn spawn(command: &mut Command, need: &'static str) -> Result<Child, Problem> {
    command.spawn().map_err(|error| match error.kind() {
        io::ErrorKind::NotFound => Problem::NoFfmpeg { need },
        _ => Problem::Ffmpeg(format!("it cannot be started: {error}")),
    })
}

/// Lets a pipe hold 1 MiB in place of 64 KiB, so that its two ends wake each other less often.
#[cfg(target_os = "linux")]
pub fn widen(pipe: impl std::os::fd::AsFd) {
    // What is not a pipe, or may not grow, works as it is.
    let _ = rustix::pipe::fcntl_setpipe_size(pipe, 1 << 20);
}

#[cfg(not(target_os = "linux"))]
pub fn widen<T>(_pipe: T) {}

/// A running child, which is ended and waited for when this is dropped.
#[derive(Debug)]
pub struct Process(Stopper);

impl Process {
    pub fn new(child: Child) -> Self {
        Self(Stopper(Some(Arc::new(Mutex::new(child)))))
    }

    pub fn stopper(&self) -> Stopper {
        self.0.clone()
    }

    /// Puts another child in the place of one that has ended, so that the same stoppers reach it.
    pub fn replace(&self, next: Child) {
        *self.0.child().expect("a process has a child") = next;
    }

    /// Waits for a child that has closed its pipes.
    pub fn wait(&self) -> io::Result<ExitStatus> {
        self.0.child().expect("a process has a child").wait()
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.0.stop();
    }
}

/// Ends the decoder of a source, even while another thread waits for a frame from it.
#[derive(Clone, Debug, Default)]
pub struct Stopper(Option<Arc<Mutex<Child>>>);

impl Stopper {
    /// Ends the child, if there is one, and waits until it is gone.
    pub fn stop(&self) {
        if let Some(mut child) = self.child() {
            // These fail only if it is gone already.
            let _ = child.kill();
            let _ = child.wait();
        }
    }

    fn child(&self) -> Option<MutexGuard<'_, Child>> {
        Some(
            self.0
                .as_ref()?
                .lock()
                .unwrap_or_else(PoisonError::into_inner),
        )
    }
}
