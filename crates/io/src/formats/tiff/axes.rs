//! Which pages make up each frame, as the description of a microscope's file says.
//!
//! Such a file has a page for each channel of each slice of each time.

use super::frames::{Frames, flattening};
use super::ome;

/// The frames of a file with this description and so many pages.
pub fn frames(description: &str, pages: usize) -> Frames {
    // With no channels, there is nothing to get wrong but the order of the other axes.
    let matters = |axes: &Vec<(char, usize)>| {
        axes.iter().any(|&(name, len)| name == 'C' && len > 1) || flattening(axes).is_some()
    };
    let described = match stated_axes(description).filter(matters) {
        // tifffile keeps a last axis of 3 or 4 within each page, as colours.
        Some(axes) => Some(
            Frames::along(&axes, pages).or_else(|| match axes.split_last()? {
                ((_, 3 | 4), outer) if description.starts_with('{') => Frames::along(outer, pages),
                _ => None,
            }),
        ),
        None if ome::describes(description) => Some(ome::frames(description, pages)),
        None => None,
    };
    match described {
        Some(Some(frames)) => frames,
        // A program that saves one page of a stack often keeps the stack's description.
        Some(None) if pages > 1 => {
            Frames::page_by_page(pages, Some("does not say which channel each page is"))
        }
        _ => Frames::page_by_page(pages, None),
    }
}

/// Whether a microscope's software wrote this description.
pub fn is_microscopy(description: &str) -> bool {
    description.starts_with("ImageJ=") || ome::describes(description)
}

/// Whether tifffile may have written this description with no word of the axes. It then calls the first axis of any
/// stack its channels.
pub fn may_be_guessed(description: &str) -> bool {
    let mut channels = description
        .split("<Channel ")
        .skip(1)
        .filter_map(|rest| rest.split('>').next());
    match description.starts_with("ImageJ=") {
        true => description.starts_with("ImageJ=1.11a") && !description.contains("mode=composite"),
        false => {
            description.contains("Creator=\"tifffile")
                && !channels.any(|channel| channel.contains("Name="))
        }
    }
}

/// How many pictures the description counts behind one directory, as ImageJ writes them over 4 GiB.
pub fn stacked_pictures(description: &str) -> usize {
    if description.starts_with("ImageJ=") {
        return imagej_count(description, "images");
    }
    let is_stacked = description.starts_with("{\"shape\"")
        && (description.split_once("\"truncated\": ")).is_some_and(|it| it.1.starts_with("true"));
    1 + usize::from(is_stacked)
}

/// The name and length of each axis along which pages follow each other, slowest first.
fn stated_axes(description: &str) -> Option<Vec<(char, usize)>> {
    if description.starts_with("ImageJ=") {
        let axes = [('T', "frames"), ('Z', "slices"), ('C', "channels")];
        return Some(
            axes.map(|(name, key)| (name, imagej_count(description, key)))
                .into(),
        );
    }
    // tifffile's own description. Without names for the axes, any of them may be the channels.
    let stated: serde_json::Value = serde_json::from_str(description).ok()?;
    let lengths = stated["shape"].as_array()?.iter().map(|len| len.as_u64());
    let axes = stated["axes"].as_str()?.chars().zip(lengths);
    let axes = axes.take_while(|&(name, _)| name != 'Y');
    let axes = axes.filter(|&(name, _)| name != 'S');
    axes.map(|(name, len)| Some((name, len?.try_into().ok()?)))
        .collect()
}

fn imagej_count(description: &str, key: &str) -> usize {
    let value = (description.lines()).find_map(|line| line.strip_prefix(key)?.strip_prefix('='));
    value.and_then(|text| text.parse().ok()).unwrap_or(1)
}
