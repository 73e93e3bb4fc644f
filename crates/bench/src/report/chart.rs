//! The jobs as an SVG chart: how many times as fast pixgraph is as the fastest peer.

use super::{Section, tables::title};
use crate::{entrants::ours::PIXGRAPH, results::Row};

const WIDTH: f64 = 760.0;
const LINE: f64 = 22.0;
/// Where the bars start, and the length of the longest. Its label needs the rest.
const BARS_LEFT: f64 = 130.0;
const LONGEST_BAR: f64 = 440.0;
const AHEAD: &str = "#2563eb";
const BEHIND: &str = "#d97706";

struct Bar<'a> {
    workload: &'a str,
    peer: &'a str,
    lead: f64,
}

fn bar(row: &Row) -> Option<Bar<'_>> {
    let peer = row.fastest_peer()?;
    Some(Bar {
        workload: &row.workload,
        peer: title(&peer.name),
        lead: peer.over(row.best(&[PIXGRAPH])?),
    })
}

fn text(x: f64, y: f64, attributes: &str, words: &str) -> String {
    let words = words.replace('&', "&amp;").replace('<', "&lt;");
    format!("<text x=\"{x:.0}\" y=\"{y:.0}\"{attributes}>{words}</text>\n")
}

/// Nothing, unless the section has the jobs beside a peer.
pub fn draw(section: &Section) -> Option<String> {
    let jobs = section
        .rows
        .iter()
        .filter(|row| section.suite == "jobs" && row.workload != "copy");
    let bars: Vec<_> = jobs.filter_map(bar).collect();
    let body = panel(&section.machine.to_string(), &bars, 2.5 * LINE);
    let y = LINE * (bars.len() as f64 + 4.0);
    let heading = "pixgraph's speed over the fastest peer's (longer is better; the line is level)";
    let heading = text(
        12.0,
        LINE + 2.0,
        " font-size=\"15\" font-weight=\"bold\"",
        heading,
    );
    (!bars.is_empty()).then(|| {
        format!(
            "<svg xmlns=\"http://www.w3.org/2000/svg\" viewBox=\"0 0 {WIDTH} {y}\" width=\"{WIDTH}\" \
             font-family=\"sans-serif\" font-size=\"13\" fill=\"#1f2937\">\n\
             <rect width=\"{WIDTH}\" height=\"{y}\" fill=\"#fff\"/>\n{heading}{body}</svg>\n"
        )
    })
}

fn panel(machine: &str, bars: &[Bar<'_>], top: f64) -> String {
    let unit = LONGEST_BAR / bars.iter().map(|bar| bar.lead).fold(1.0, f64::max);
    let mut svg = text(12.0, top, " font-weight=\"bold\"", machine);
    let mut y = top;
    for Bar {
        workload,
        peer,
        lead,
    } in bars
    {
        y += LINE;
        let (length, color) = (unit * lead, if *lead >= 1.0 { AHEAD } else { BEHIND });
        svg += &text(BARS_LEFT - 8.0, y, " text-anchor=\"end\"", workload);
        svg += &format!(
            "<rect x=\"{BARS_LEFT}\" y=\"{}\" width=\"{length:.1}\" height=\"16\" fill=\"{color}\"/>\n",
            y - 12.0
        );
        svg += &text(
            BARS_LEFT + length.max(unit) + 6.0,
            y,
            "",
            &format!("{lead:.1}x {peer}"),
        );
    }
    let level = BARS_LEFT + unit;
    svg + &format!(
        "<path d=\"M{level:.1} {}V{}\" stroke=\"#1f2937\"/>\n",
        top + 7.0,
        y + 7.0
    )
}
