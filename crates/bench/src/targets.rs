//! The speeds that pixgraph aims for, and whether some results meet them.

use std::fmt;

use crate::{
    entrants::floor::FLOOR,
    results::{Row, figure},
    settings::is_of,
    suites::streams::TRANSFER,
};

/// A target, and the figure that was measured for it.
pub struct Verdict {
    /// What was measured.
    pub what: String,
    /// What it should be.
    pub bound: Bound,
    /// What it is.
    pub value: f64,
    /// Where the worst figure of many came from, and how many miss.
    pub detail: String,
}

/// What a figure should be.
#[derive(Clone, Copy)]
pub enum Bound {
    /// This or more.
    AtLeast(f64),
    /// This or less.
    AtMost(f64),
}
use Bound::{AtLeast, AtMost};

/// The jobs whose mean is taken.
const APPLICATIONS: &[&str] = &[
    "motion-boxes",
    "slam-features",
    "detector-input",
    "imagenet",
    "spots",
    "edges",
];
const OPENCV_OR_PILLOW: &[&str] = &["opencv", "pillow"];
/// Every workload of a suite.
const ALL: &[&str] = &[];

/// A figure for each of some rows, with the row's name.
type Figures = Vec<(String, f64)>;

struct Judge<'a> {
    rows: &'a [Row],
    verdicts: Vec<Verdict>,
}

/// A verdict on each target that these rows bear on.
pub fn judge(rows: &[Row], is_gpu: bool) -> Vec<Verdict> {
    let mut judge = Judge {
        rows,
        verdicts: Vec::new(),
    };
    match is_gpu {
        false => judge.cpu(),
        true => judge.gpu(),
    }
    judge.either();
    judge.verdicts
}

impl Judge<'_> {
    fn cpu(&mut self) {
        self.lead(
            "`watch.ron` on 1080p H.264: rate over ffmpeg's alone",
            "streams",
            &["watch"],
            &["ffmpeg"],
            0.85,
        );
        self.lead(
            "`imagenet.ron` on JPEG files: speed over Pillow's",
            "streams",
            &["jpeg-folder"],
            &["pillow"],
            1.5,
        );
        self.lead(
            "`peaks`: speed over OpenCV's",
            "jobs",
            &["peaks"],
            &["opencv"],
            2.0,
        );
        self.lead(
            "`peaks`: speed over the floor's",
            "jobs",
            &["peaks"],
            &[FLOOR],
            0.85,
        );
        self.lead(
            "`peaks` at 320 x 240: speed over OpenCV's",
            "jobs",
            &["small"],
            &["opencv"],
            1.0,
        );
        self.lead(
            "`harris`: speed over the best Halide schedule's",
            "jobs",
            &["harris"],
            &["halide"],
            1.0,
        );
        let leads = self.figures("jobs", APPLICATIONS, |row| row.lead_over(OPENCV_OR_PILLOW));
        if leads.len() == APPLICATIONS.len() {
            let logs: f64 = leads.iter().map(|(_, lead)| lead.ln()).sum();
            let mean = vec![(String::new(), (logs / leads.len() as f64).exp())];
            self.worst(
                "six jobs: speed over OpenCV's or Pillow's, geometric mean",
                AtLeast(2.0),
                mean,
            );
        }
        self.worst(
            "each of the six: speed over OpenCV's or Pillow's",
            AtLeast(1.3),
            leads,
        );
        self.lead(
            "each operator: speed over OpenCV's",
            "operators",
            ALL,
            &["opencv"],
            0.8,
        );
        self.lead(
            "`Scale`: speed over `fast_image_resize`'s",
            "operators",
            &["scale"],
            &["fast_image_resize"],
            1.0,
        );
        self.lead(
            "`antialias`: speed over Pillow's",
            "operators",
            ALL,
            &["pillow"],
            2.0,
        );
        let first = self.figures("start-up", ALL, |row| Some(row.timings.first()?.median_ms));
        self.worst("the first result, in ms", AtMost(10.0), first);
    }

    fn gpu(&mut self) {
        self.lead(
            "a 4K stream: rate over the pinned transfer rate",
            "streams",
            &["4k-stream"],
            &[TRANSFER],
            0.7,
        );
        self.lead(
            "`peaks`: speed over the floor's",
            "jobs",
            &["peaks"],
            &[FLOOR],
            0.75,
        );
        self.lead(
            "`harris`: speed over the floor's",
            "jobs",
            &["harris"],
            &[FLOOR],
            0.6,
        );
        let what = "each chain of windows: speed over the floor's";
        self.lead(what, "windows", ALL, &[FLOOR], 0.6);
        let what = "each workload on CUDA: speed over OpenCL's";
        self.lead(what, "drivers", ALL, &["opencl"], 0.9);
        for job in ["peaks", "harris", "detector-input"] {
            let what = format!("`{job}`: speed over the best of NPP and `torch.compile`");
            self.lead(&what, "jobs", &[job], &["npp", "torch"], 2.0);
        }
        self.lead(
            "`ragged`: speed over torchvision's",
            "batches",
            &["ragged"],
            &["torchvision"],
            20.0,
        );
        let others = [
            "motion-boxes",
            "slam-features",
            "imagenet",
            "spots",
            "edges",
        ];
        self.lead(
            "each other job: speed over OpenCV's OpenCL path",
            "jobs",
            &others,
            &["umat"],
            5.0,
        );
        let built = self.figures("start-up", ALL, |row| {
            Some(row.timings.first()?.kernels_built? as f64)
        });
        self.worst("kernels built by a cached run", AtMost(0.0), built);
        let losses = self.figures("auto", ALL, |row| {
            Some(row.lead_over(&["cpu", "gpu"])?.recip())
        });
        self.worst(
            "`auto`: time over the quicker device's",
            AtMost(1.5),
            losses,
        );
    }

    fn either(&mut self) {
        let slowdowns = self.figures("fusion", ALL, |row| {
            Some(row.lead_over(&["unfused"])?.recip())
        });
        self.worst(
            "each random graph: fused time over unfused",
            AtMost(1.1),
            slowdowns,
        );
        let dearest = |row: &Row| {
            let others = row.timings.get(1..)?.iter();
            others
                .map(|other| other.over(&row.timings[0]))
                .max_by(f64::total_cmp)
        };
        self.worst(
            "awkward forms: time per byte over the plain form's",
            AtMost(2.0),
            self.figures("cliffs", ALL, dearest),
        );
        self.worst(
            "larger frames: time per pixel over that of 10 frames of 4K",
            AtMost(2.0),
            self.figures("growth", ALL, dearest),
        );
        self.worst(
            "larger graphs: planning per node over that of 120 nodes",
            AtMost(2.0),
            self.figures("planning", ALL, dearest),
        );
    }

    fn figures(
        &self,
        suite: &str,
        workloads: &[&str],
        figure: impl Fn(&Row) -> Option<f64>,
    ) -> Figures {
        let named = |row: &Row| workloads.iter().any(|family| is_of(&row.workload, family));
        (self.rows.iter())
            .filter(|row| row.suite == suite && (workloads.is_empty() || named(row)))
            .filter_map(|row| Some((row.workload.clone(), figure(row)?)))
            .collect()
    }

    fn lead(&mut self, what: &str, suite: &str, workloads: &[&str], peers: &[&str], least: f64) {
        let leads = self.figures(suite, workloads, |row| row.lead_over(peers));
        self.worst(what, AtLeast(least), leads);
    }

    fn worst(&mut self, what: &str, bound: Bound, mut figures: Figures) {
        figures.sort_by(|a, b| a.1.total_cmp(&b.1));
        let worst = match bound {
            AtLeast(_) => figures.first(),
            AtMost(_) => figures.last(),
        };
        let Some((name, value)) = worst else { return };
        let met = figures
            .iter()
            .filter(|(_, value)| bound.admits(*value))
            .count();
        let detail = match figures.len() {
            1 => String::new(),
            count => format!("{met} of {count}; the worst is `{name}`"),
        };
        self.verdicts.push(Verdict {
            what: what.to_owned(),
            bound,
            value: *value,
            detail,
        });
    }
}

impl Bound {
    fn admits(self, value: f64) -> bool {
        match self {
            AtLeast(least) => value >= least,
            AtMost(most) => value <= most,
        }
    }
}

impl Verdict {
    /// Whether the target is met.
    pub fn is_met(&self) -> bool {
        self.bound.admits(self.value)
    }
}

impl fmt::Display for Bound {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            AtLeast(least) => f.pad(&format!("≥ {least}")),
            AtMost(most) => f.pad(&format!("≤ {most}")),
        }
    }
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self {
            what,
            bound,
            value,
            detail,
        } = self;
        let word = if self.is_met() { "met" } else { "MISSED" };
        write!(
            f,
            "{word:<6} {:>6} {bound:<6} {what}  {detail}",
            figure(*value)
        )
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::results::tests::row;

    #[test]
    fn a_target_over_many_rows_is_judged_by_the_worst() {
        let graph = |name, unfused| row("fusion", name, &[("pixgraph", 3.0), ("unfused", unfused)]);
        let verdicts = judge(&[graph("a", 6.0), graph("b", 2.0), graph("c", 3.0)], false);
        let [verdict] = &verdicts[..] else {
            panic!("only one target is measured")
        };
        assert_eq!((verdict.value, verdict.is_met()), (1.5, false));
        assert_eq!(verdict.detail, "2 of 3; the worst is `b`");
    }

    #[test]
    fn the_best_of_the_peers_is_the_one_to_beat() {
        let times = [
            ("pixgraph", 1.0),
            ("npp", 8.0),
            ("torch", 1.5),
            ("umat", 0.1),
        ];
        let verdicts = judge(&[row("jobs", "peaks", &times)], true);
        assert_eq!((verdicts[0].value, verdicts[0].is_met()), (1.5, false));
    }
}
