//! Fills a page's markers with tables, from saved results.

mod chart;
mod tables;

use std::{
    fs,
    io::Write,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, bail};
use pixgraph_io::WholeFile;

use crate::results::{Machine, Results, Row};

const OPEN: &str = "<!-- bench: ";
const CLOSE: &str = "<!-- /bench -->";

/// The rows of one suite, from one run.
struct Section {
    machine: Machine,
    suite: String,
    rows: Vec<Row>,
}

/// Rewrites what lies between each `<!-- bench: cpu|gpu SUITE|targets -->` and `<!-- /bench -->`.
pub fn write(results: &[PathBuf], page: &Path) -> Result<()> {
    let mut sections: Vec<Section> = Vec::new();
    for path in results {
        let Results { machine, rows } = Results::load(path)?;
        for rows in rows.chunk_by(|a, b| a.suite == b.suite) {
            let (machine, suite) = (machine.clone(), rows[0].suite.clone());
            sections.retain(|old| (old.machine.is_gpu, &old.suite) != (machine.is_gpu, &suite));
            sections.push(Section {
                machine,
                suite,
                rows: rows.to_vec(),
            });
        }
    }
    let text = fs::read_to_string(page).with_context(|| page.display().to_string())?;
    let filled = fill(&text, &sections)?;
    // Each device has a chart of its own, so that the results of one leave the other's alone.
    for section in &sections {
        if let Some(chart) = chart::draw(section) {
            let ending = if section.machine.is_gpu {
                "gpu.svg"
            } else {
                "cpu.svg"
            };
            replace(&page.with_extension(ending), &chart)?;
        }
    }
    replace(page, &filled)
}

fn replace(path: &Path, text: &str) -> Result<()> {
    let write = || {
        let mut file = WholeFile::create(path)?;
        file.write_all(text.as_bytes())?;
        file.commit()
    };
    write().with_context(|| path.display().to_string())
}

/// A marker that the results say nothing of keeps its text.
fn fill(mut page: &str, sections: &[Section]) -> Result<String> {
    let mut filled = String::new();
    while let Some((before, rest)) = page.split_once(OPEN) {
        let (marker, rest) = rest.split_once(" -->").context("a marker does not end")?;
        let Some((old, after)) = rest
            .split_once(CLOSE)
            .filter(|(old, _)| !old.contains(OPEN))
        else {
            bail!("the marker `{marker}` has no `{CLOSE}`");
        };
        let new = table(marker, sections)?.map_or(old.to_owned(), |table| format!("\n{table}"));
        filled += &format!("{before}{OPEN}{marker} -->{new}{CLOSE}");
        page = after;
    }
    Ok(filled + page)
}

fn table(marker: &str, sections: &[Section]) -> Result<Option<String>> {
    let (is_gpu, suite) = match marker.split_once(' ') {
        Some(("cpu", suite)) => (false, suite),
        Some(("gpu", suite)) => (true, suite),
        _ => bail!("the marker `{marker}` must be `cpu` or `gpu`, and a suite or `targets`"),
    };
    let mut sections = sections
        .iter()
        .filter(|section| section.machine.is_gpu == is_gpu);
    Ok(match suite {
        "targets" => tables::targets(
            &sections
                .flat_map(|section| section.rows.clone())
                .collect::<Vec<_>>(),
            is_gpu,
        ),
        _ => sections
            .find(|section| section.suite == suite)
            .map(tables::suite),
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{agreement::Agreement, results::tests::row};

    fn sections() -> [Section; 1] {
        let machine = Machine {
            is_gpu: false,
            device: "Z80".to_owned(),
            threads: 1,
            batch: 1,
        };
        let rows = vec![row("jobs", "peaks", &[("pixgraph", 2.0), ("opencv", 3.0)])];
        [Section {
            machine,
            suite: "jobs".to_owned(),
            rows,
        }]
    }

    #[test]
    fn only_the_markers_that_were_measured_change() {
        let page = "a\n<!-- bench: cpu jobs -->\nstale\n<!-- /bench -->\nb <!-- bench: gpu jobs -->kept<!-- /bench -->c";
        let filled = fill(page, &sections()).unwrap();
        assert!(
            filled.contains("| `peaks` | 2.00 | 3.00 (1.50x) |") && !filled.contains("stale"),
            "{filled}"
        );
        assert!(filled.ends_with("b <!-- bench: gpu jobs -->kept<!-- /bench -->c"));
        assert_eq!(fill(&filled, &sections()).unwrap(), filled);
    }

    #[test]
    fn the_results_of_one_device_leave_the_chart_of_the_other() {
        let folder = tempfile::tempdir().unwrap();
        let [saved, page, cpu, gpu] = ["cpu.json", "page.md", "page.cpu.svg", "page.gpu.svg"]
            .map(|name| folder.path().join(name));
        let [
            Section {
                machine, mut rows, ..
            },
        ] = sections();
        rows[0].timings[1].agreement = Some(Agreement {
            holds: true,
            detail: String::new(),
        });
        fs::write(
            &saved,
            serde_json::to_string(&Results { machine, rows }).unwrap(),
        )
        .unwrap();
        fs::write(&page, "").unwrap();
        fs::write(&gpu, "kept").unwrap();
        write(&[saved], &page).unwrap();
        assert!(fs::read_to_string(cpu).unwrap().contains(">1.5x OpenCV<"));
        assert_eq!(fs::read_to_string(gpu).unwrap(), "kept");
    }

    #[test]
    fn operators_stand_in_three_columns_beside_their_fastest_peer() {
        let [mut section] = sections();
        section.suite = "operators".to_owned();
        section.rows = Vec::from(["a", "b", "c", "d", "e"].map(|name| {
            let pillow = if name == "c" { 1.0 } else { 9.0 };
            let mut row = row(
                "operators",
                name,
                &[("pixgraph", 2.0), ("opencv", 3.0), ("pillow", pillow)],
            );
            for peer in &mut row.timings[1..] {
                peer.agreement = Some(Agreement {
                    holds: true,
                    detail: String::new(),
                });
            }
            row
        }));
        let table = tables::suite(&section);
        assert!(
            table.ends_with(
                "| `a` | 2.00 | 1.50x | `c` | 2.00 | 0.50x Pillow | `e` | 2.00 | 1.50x |\n\
                 | `b` | 2.00 | 1.50x | `d` | 2.00 | 1.50x |\n"
            ),
            "{table}"
        );
    }

    #[test]
    fn a_marker_with_no_end_loses_no_text() {
        let page = "<!-- bench: cpu jobs -->\nprose\n<!-- bench: cpu targets -->\n<!-- /bench -->";
        assert!(fill(page, &sections()).is_err());
    }
}
