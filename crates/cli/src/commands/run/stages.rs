//! How busy each stage of a stream was, and so which one held it up.

use std::{
    sync::atomic::{AtomicU64, Ordering::Relaxed},
    time::{Duration, Instant},
};

use pixgraph::internal::Workload;

use crate::console;

/// The work around a run. The device reports its own.
#[derive(Clone, Copy)]
pub enum Stage {
    /// Taking the next frame from a video or a pipe, on one thread.
    Read,
    /// Decoding a file, on any of the stream's threads.
    Decode,
    /// Writing a file for one frame, on any of the stream's threads.
    Encode,
    /// Adding a frame to a video, a stack or a list, on one thread.
    Write,
}

pub struct Stages {
    began: Instant,
    nanoseconds: [AtomicU64; 4],
}

impl Stages {
    pub fn start() -> Self {
        Self {
            began: Instant::now(),
            nanoseconds: Default::default(),
        }
    }

    /// Does some work of a stage, as a span of any trace.
    pub fn time<T>(&self, stage: Stage, frame: u64, work: impl FnOnce() -> T) -> T {
        let span = match stage {
            Stage::Read => tracing::info_span!("read", frame),
            Stage::Decode => tracing::info_span!("decode", frame),
            Stage::Encode => tracing::info_span!("encode", frame),
            Stage::Write => tracing::info_span!("write", frame),
        };
        let start = Instant::now();
        let result = span.in_scope(work);
        self.nanoseconds[stage as usize].fetch_add(start.elapsed().as_nanos() as u64, Relaxed);
        result
    }

    /// A table of the stages. The bottleneck is the one with the most time for each of its lanes.
    pub fn report(&self, workload: &Workload, decodes_files: bool) -> String {
        let spent =
            |stage: Stage| Duration::from_nanos(self.nanoseconds[stage as usize].load(Relaxed));
        let device = |is_meant: &dyn Fn(&str) -> bool| {
            let rows = workload
                .profile
                .rows()
                .iter()
                .filter(|row| is_meant(&row.name));
            rows.map(|row| row.time).sum::<Duration>()
        };
        let stages = [
            match decodes_files {
                true => ("decode", spent(Stage::Decode), workload.threads),
                false => ("decode", spent(Stage::Read), 1),
            },
            ("upload", device(&|name| name == "(upload)"), 1),
            (
                "compute",
                device(&|name| !["(upload)", "(download)", "(wait)"].contains(&name)),
                workload.lanes,
            ),
            ("download", device(&|name| name == "(download)"), 1),
            ("encode", spent(Stage::Encode), workload.threads),
            ("write", spent(Stage::Write), 1),
        ];
        let stages = stages.into_iter().filter(|(_, time, _)| !time.is_zero());
        let busy = |&(_, time, lanes): &(_, Duration, usize)| {
            time.div_duration_f64(self.began.elapsed()) / lanes as f64
        };
        let mut rows = vec![["stage", "ms", "lanes", "busy"].map(String::from)];
        rows.extend(stages.clone().map(|stage @ (name, time, lanes)| {
            let milliseconds = time.as_secs_f64() * 1e3;
            [
                name.into(),
                format!("{milliseconds:.1}"),
                lanes.to_string(),
                format!("{:.0}%", 100.0 * busy(&stage)),
            ]
        }));
        let bottleneck = stages.max_by(|a, b| busy(a).total_cmp(&busy(b)));
        format!(
            "\n{}bottleneck: {}",
            console::table(rows),
            bottleneck.map_or("none", |(name, ..)| name)
        )
    }
}
