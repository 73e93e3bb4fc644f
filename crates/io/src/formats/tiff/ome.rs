//! The frames of an OME-TIFF file, from the XML in its description.

use std::collections::BTreeMap;

use roxmltree::{Document, Node};

use super::frames::{Frames, flattening};

pub fn describes(description: &str) -> bool {
    description.trim_end().ends_with("OME>")
}

/// Groups the pages that differ only in their channel. Gives nothing unless the XML places every page.
pub fn frames(xml: &str, pages: usize) -> Option<Frames> {
    let document = Document::parse(xml).ok()?;
    let own_id = document.root_element().attribute("UUID");
    // For each series, slice and time: the page of each channel that is in this file.
    let mut frames = BTreeMap::<_, BTreeMap<usize, usize>>::new();
    let (mut warning, mut next_page, mut unplaced) = (None, 0, pages);
    for (series, pixels) in named(document.descendants(), "Pixels").enumerate() {
        let axes = axes(pixels)?;
        let planes = (axes.iter()).try_fold(1usize, |count, &(_, len)| count.checked_mul(len))?;
        warning = warning.or_else(|| flattening(&axes));
        let mut runs = Vec::new();
        for data in named(pixels.children(), "TiffData") {
            let id = named(data.children(), "UUID")
                .next()
                .and_then(|id| id.text());
            if id.zip(own_id).is_none_or(|(id, own)| id.trim() == own) {
                runs.push(run(data, &axes, pages)?);
            }
        }
        if named(pixels.children(), "TiffData").next().is_none() {
            runs.push((next_page, 0, planes));
        }
        for (first_page, first_plane, count) in runs {
            for (page, plane) in (first_page..pages).zip(first_plane..planes).take(count) {
                unplaced = unplaced.checked_sub(1)?;
                let (channel, rest) = split(plane, &axes);
                frames
                    .entry((series, rest))
                    .or_default()
                    .insert(channel, page);
                next_page = page + 1;
            }
        }
    }
    let frames = frames
        .into_values()
        .map(|channels| channels.into_values().collect());
    let frames: Vec<Vec<usize>> = frames.collect();
    let mut placed = frames.concat();
    placed.sort_unstable();
    placed
        .into_iter()
        .eq(0..pages)
        .then_some(Frames { frames, warning })
}

fn named<'a, 'x: 'a>(
    nodes: impl Iterator<Item = Node<'a, 'x>>,
    name: &str,
) -> impl Iterator<Item = Node<'a, 'x>> {
    nodes.filter(move |node| node.tag_name().name() == name)
}

fn number(node: Node<'_, '_>, name: &str) -> Option<usize> {
    node.attribute(name)?.parse().ok()
}

/// The name and length of the axes Z, C and T, slowest first. The samples of an RGB page are one channel.
fn axes(pixels: Node<'_, '_>) -> Option<Vec<(char, usize)>> {
    let first_channel = named(pixels.children(), "Channel").next();
    let samples = first_channel.and_then(|channel| number(channel, "SamplesPerPixel"));
    let axis = |name| {
        let len = number(pixels, &format!("Size{name}"))?;
        let len = len.checked_div(samples.filter(|_| name == 'C').unwrap_or(1))?;
        Some((name, len.max(1)))
    };
    let order = pixels.attribute("DimensionOrder")?.strip_prefix("XY")?;
    order.chars().rev().map(axis).collect()
}

/// The first page of a `TiffData`, the plane that this holds, and how many follow in step.
fn run(data: Node<'_, '_>, axes: &[(char, usize)], pages: usize) -> Option<(usize, usize, usize)> {
    let plane = axes.iter().try_fold(0, |plane, &(name, len)| {
        let at = number(data, &format!("First{name}")).unwrap_or(0);
        (at < len).then(|| plane * len + at)
    })?;
    let page = number(data, "IFD");
    let count = number(data, "PlaneCount").or_else(|| number(data, "NumPlanes"));
    let default_count = if page.is_some() { 1 } else { pages };
    Some((page.unwrap_or(0), plane, count.unwrap_or(default_count)))
}

/// The channel of a plane, and its place along the other axes.
fn split(mut plane: usize, axes: &[(char, usize)]) -> (usize, usize) {
    let (mut channel, mut rest, mut step) = (0, 0, 1);
    for &(name, len) in axes.iter().rev() {
        match name {
            'C' => channel = plane % len,
            _ => (rest, step) = (rest + plane % len * step, step * len),
        }
        plane /= len;
    }
    (channel, rest)
}
