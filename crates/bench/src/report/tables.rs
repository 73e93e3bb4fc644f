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
        "fusion" => spread(&section.rows),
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

/// Each entrant of one workload at its best, with the form that was.
pub fn forms(section: &Section, workload: &str) -> Option<String> {
    let row = section.rows.iter().find(|row| row.workload == workload)?;
    let mut names: Vec<_> = row.timings.iter().map(|timing| &*timing.name).collect();
    names.dedup();
    let timed = names
        .into_iter()
        .filter_map(|name| row.best(&[name]))
        .map(|best| {
            let form = best
                .form
                .split_once(", ")
                .filter(|_| best.agreement.is_some());
            let form = form.map_or(&*best.form, |(_, way)| way);
            let times = [best.median_ms, best.min_ms, best.compile_ms]
                .map(|ms| if ms > 0.0 { figure(ms) } else { String::new() });
            [title(&best.name), form.to_owned()]
                .into_iter()
                .chain(times)
                .collect()
        });
    let absent = row.absent.iter().map(|absence| {
        let cells = [
            title(&absence.name),
            format!("not timed: {}", absence.reason),
        ];
        cells.into_iter().chain(vec![String::new(); 3]).collect()
    });
    let header = ["", "best form", "median ms", "least ms", "ms to get ready"].map(str::to_owned);
    Some(markdown(&header, timed.chain(absent)))
}

/// What prose calls an entrant.
pub fn title(name: &str) -> String {
    let (library, variant) = name.split_once('/').unwrap_or((name, ""));
    let library = match library {
        "opencv" => "OpenCV",
        "umat" => "OpenCV's OpenCL",
        "pillow" => "Pillow",
        "halide" => "Halide",
        "npp" => "NPP",
        "torch" => "torch.compile",
        "cuda" => "CUDA",
        other => other,
    };
    match variant {
        "" => library.to_owned(),
        _ => format!("{library}, {variant}"),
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
    let as_speed = section.suite == "scaling";
    let cells = |row: &Row| {
        let times = families.iter().map(|family| cell(row, family, as_speed));
        [format!("`{}`", row.workload)]
            .into_iter()
            .chain(times)
            .collect()
    };
    let header: Vec<_> = ["median ms"]
        .iter()
        .chain(&families)
        .map(|name| title(name))
        .collect();
    markdown(&header, section.rows.iter().map(cells))
}

/// A time, and that over the first entrant's, or with `as_speed` the other way up.
fn cell(row: &Row, family: &str, as_speed: bool) -> String {
    let is_own = |name: &str| is_of(name, family);
    match (row.best(&[family]), row.timings.first()) {
        (Some(best), Some(first)) if is_own(&first.name) => figure(best.median_ms),
        (Some(best), Some(first)) => {
            let ratio = if as_speed {
                first.over(best)
            } else {
                best.over(first)
            };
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

/// How the gain from fusion is spread over the graphs.
fn spread(rows: &[Row]) -> String {
    let mut gains: Vec<_> = rows
        .iter()
        .filter_map(|row| row.lead_over(&["unfused"]))
        .collect();
    gains.sort_by(f64::total_cmp);
    let quartile = |n: usize| gains.get(gains.len().saturating_sub(1) * n / 4);
    let quartiles =
        (0..=4).map(|n| quartile(n).map_or(String::new(), |gain| format!("{gain:.2}x")));
    let counted = format!(
        "unfused time over fused, {} of {} graphs",
        gains.len(),
        rows.len()
    );
    let header = [
        "",
        "worst",
        "lower quartile",
        "median",
        "upper quartile",
        "best",
    ]
    .map(str::to_owned);
    markdown(
        &header,
        [[counted].into_iter().chain(quartiles).collect()].into_iter(),
    )
}
