//! Results as Markdown tables.

use super::Section;
use crate::{
    results::{Row, figure},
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
pub fn targets(rows: &[Row], opencl: bool) -> Option<String> {
    let verdicts = targets::judge(rows, opencl);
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

/// A row for each workload, and a column for each entrant at its best.
pub fn suite(section: &Section) -> String {
    let mut header = vec!["workload".to_owned()];
    for timing in section.rows.iter().flat_map(|row| &row.timings) {
        let family = timing.name.split('/').next().unwrap_or_default();
        if !header.iter().any(|known| known == family) {
            header.push(family.to_owned());
        }
    }
    let cells = |row: &Row| {
        let times = header[1..].iter().map(|family| cell(row, family));
        [format!("`{}`", row.workload)]
            .into_iter()
            .chain(times)
            .collect()
    };
    let table = markdown(&header, section.rows.iter().map(cells));
    format!("{}; median ms.\n\n{table}", section.machine)
}

fn cell(row: &Row, family: &str) -> String {
    let is_own = |name: &str| crate::settings::is_of(name, family);
    match (row.best(&[family]), row.timings.first()) {
        (Some(best), Some(first)) if is_own(&first.name) => figure(best.median_ms),
        (Some(best), Some(first)) => {
            format!("{} ({}x)", figure(best.median_ms), figure(best.over(first)))
        }
        _ if row.timings.iter().any(|timing| is_own(&timing.name)) => "disagrees".to_owned(),
        _ => match row.absent.iter().find(|absence| is_own(&absence.name)) {
            Some(absence) if absence.failed => "failed".to_owned(),
            Some(_) => "skipped".to_owned(),
            None => String::new(),
        },
    }
}
