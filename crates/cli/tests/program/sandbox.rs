//! An empty folder to run the program in.

use std::{
    fs,
    path::{Path, PathBuf},
    process::Command,
};

use pixgraph::Tensor;
use tempfile::TempDir;

/// The arguments of the main job, for the files that [`Sandbox::with_motion`] has.
pub const MOTION: &str = "motion.ron --input before=before.png --input after=after.png";

pub struct Sandbox(TempDir);

impl Sandbox {
    pub fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    /// With a copy of `motion.ron` and its two frames.
    pub fn with_motion() -> Self {
        let (sandbox, graphs) = (
            Self::new(),
            Path::new(env!("CARGO_MANIFEST_DIR")).join("../../graphs"),
        );
        for file in ["motion.ron", "samples/before.png", "samples/after.png"] {
            fs::copy(
                graphs.join(file),
                sandbox.path(file.trim_start_matches("samples/")),
            )
            .unwrap();
        }
        sandbox
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    /// Writes `graph.ron`, whose one input is `a`.
    pub fn graph(&self, nodes: &str, outputs: &[&str]) -> &Self {
        let text = format!(
            "Pipeline(\ninputs: {{\"a\": Image()}},\nnodes: {{{nodes}}},\noutputs: {outputs:?})"
        );
        fs::write(self.path("graph.ron"), text).unwrap();
        self
    }

    /// Writes an image that is given as in `"U8: 1 2 3; 4 5 6"`.
    pub fn image(&self, name: &str, text: &str) -> &Self {
        pixgraph::write_image(self.path(name), &pixgraph_graph::cases::image(text)).unwrap();
        self
    }

    pub fn read(&self, name: &str) -> Tensor {
        pixgraph::read_image(self.path(name)).unwrap().into_tensor()
    }

    /// The program, with arguments that are split at spaces.
    pub fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_pixgraph"));
        command
            .args(arguments.split_whitespace())
            .current_dir(self.0.path());
        command.env("PIXGRAPH_CACHE_DIR", self.path(".cache"));
        command
    }

    pub fn run(&self, arguments: &str) -> Ran {
        Ran::of(&mut self.command(arguments))
    }
}

#[derive(Debug)]
#[must_use]
pub struct Ran {
    pub status: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Ran {
    pub fn of(command: &mut Command) -> Self {
        let output = command.output().unwrap();
        let [stdout, stderr] = [output.stdout, output.stderr]
            .map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
        Self {
            status: output.status.code(),
            stdout,
            stderr,
        }
    }

    /// The same, with the paths in its messages as Unix writes them.
    pub fn with_slashes(mut self) -> Self {
        self.stderr = self.stderr.replace(std::path::MAIN_SEPARATOR, "/");
        self
    }

    /// What it printed, given that it succeeded.
    #[track_caller]
    pub fn done(self) -> String {
        assert_eq!(self.status, Some(0), "{}", self.stderr);
        self.stdout
    }

    #[track_caller]
    pub fn json(self) -> serde_json::Value {
        serde_json::from_str(&self.done()).unwrap()
    }

    #[track_caller]
    pub fn fails(self, status: i32, words: &str) {
        let is_clear = self.stderr.contains(words) && !self.stderr.contains("a bug");
        assert!(
            self.status == Some(status) && is_clear && self.stdout.is_empty(),
            "{self:#?}"
        );
    }
}
