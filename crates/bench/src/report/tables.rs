//! Results as Markdown tables.

use std::collections::BTreeSet;

use super::Section;
use crate::{
    results::{Row, figure},
    settings::is_of,
    targets::{self, Verdict},
};

fn markdown(header: &[String], rows: impl Iterator<Item = Vec<String>>) -> String {
    let line = |cells: &[String]| format!("| {} |\n", cells.join(" | "));
    let rule = vec!["---".to_owned(); header.len()];
    rows.fold(line(header) + &line(&rule), |table, row| {
        table + &line(&row)
    })
}

/// The targets that these rows bear on.
pub fn targets(rows: &[Row], is_gpu: bool) -> Option<String> {
    let verdicts = targets::judge(rows, is_gpu);
    let cells = |verdict: &Verdict| {
        let word = if verdict.is_met() {
            "met"
        } else {
            "**missed**"
        };
        let outcome = match verdict.detail.as_str() {
            "" => word.to_owned(),
            detail => format!("{word} ({detail})"),
        };
        vec![
            verdict.what.clone(),
            verdict.bound.to_string(),
            figure(verdict.value),
            outcome,
        ]
    };
    let header = ["figure", "target", "measured", "outcome"].map(str::to_owned);
    (!verdicts.is_empty()).then(|| markdown(&header, verdicts.iter().map(cells)))
}

/// The table of a suite, under a line that says where it was measured.
pub fn suite(section: &Section) -> String {
    let table = match section.suite.as_str() {
        "operators" => side_by_side(&section.rows),
        _ => grid(section),
    };
    let timings = || section.rows.iter().flat_map(|row| &row.timings);
    let libraries =
        timings().filter(|timing| timing.agreement.is_some() && !timing.form.is_empty());
    let versions: BTreeSet<_> = libraries
        .filter_map(|timing| timing.form.split(',').next())
        .collect();
    let versions: String = versions
        .iter()
        .map(|version| format!("; {version}"))
        .collect();
    format!("{}{versions}.\n\n{table}", section.machine)
}

/// What prose calls an entrant.
pub fn title(name: &str) -> &str {
    match name.split_once('/').map_or(name, |(library, _)| library) {
        "opencv" => "OpenCV",
        "umat" => "OpenCV's OpenCL",
        "pillow" => "Pillow",
        "halide" => "Halide",
        "npp" => "NPP",
        "torch" => "torch.compile",
        "cuda" => "CUDA",
        other => other,
    }
}

/// A row for each workload, and a column for each entrant at its best.
fn grid(section: &Section) -> String {
    let timed = (section.rows.iter()).flat_map(|row| row.timings.iter().map(|timing| &timing.name));
    let absent =
        (section.rows.iter()).flat_map(|row| row.absent.iter().map(|absence| &absence.name));
    let mut families = Vec::new();
    for family in timed
        .chain(absent)
        .filter_map(|name| name.split('/').next())
    {
        if !families.contains(&family) {
            families.push(family);
        }
    }
    let cells = |row: &Row| {
        let times = families.iter().map(|family| cell(row, family));
        [format!("`{}`", row.workload)]
            .into_iter()
            .chain(times)
            .collect()
    };
    let header: Vec<_> = ["median ms"]
        .iter()
        .chain(&families)
        .map(|name| title(name).to_owned())
        .collect();
    markdown(&header, section.rows.iter().map(cells))
}

/// A time, and that over the first entrant's.
fn cell(row: &Row, family: &str) -> String {
    let is_own = |name: &str| is_of(name, family);
    match (row.best(&[family]), row.timings.first()) {
        (Some(best), Some(first)) if is_own(&first.name) => figure(best.median_ms),
        (Some(best), Some(first)) => {
            let ratio = best.over(first);
            let decimals = if ratio < 0.1 { 3 } else { 2 };
            format!("{} ({ratio:.decimals$}x)", figure(best.median_ms))
        }
        _ if row.timings.iter().any(|timing| is_own(&timing.name)) => "disagrees".to_owned(),
        _ => match row.absent.iter().find(|absence| is_own(&absence.name)) {
            Some(absence) if absence.failed => "failed".to_owned(),
            Some(_) => "skipped".to_owned(),
            None => String::new(),
        },
    }
}

/// Many workloads in three columns, each beside its fastest peer. That is named unless it is OpenCV.
fn side_by_side(rows: &[Row]) -> String {
    let cells = |row: &Row| {
        let [ms, speed] = match (row.timings.first(), row.fastest_peer()) {
            (Some(own), Some(peer)) => {
                let name = title(&peer.name).replace("OpenCV", "");
                [
                    figure(own.median_ms),
                    format!("{:.2}x {name}", peer.over(own)),
                ]
            }
            (own, _) => [
                own.map_or("failed".to_owned(), |own| figure(own.median_ms)),
                String::new(),
            ],
        };
        [
            format!("`{}`", row.workload),
            ms,
            speed.trim_end().to_owned(),
        ]
    };
    let height = rows.len().div_ceil(3);
    let line = |at: usize| rows[at..].iter().step_by(height).flat_map(cells).collect();
    let header = ["operator", "ms", "speed"].repeat(3);
    markdown(
        &Vec::from_iter(header.into_iter().map(str::to_owned)),
        (0..height).map(line),
    )
}
