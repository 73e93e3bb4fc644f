//! The examples in the README and in `docs/`.

use std::{fs, io, path::Path};

/// A fenced block of a page.
pub struct Example {
    /// Such as `docs/files.md:7`.
    pub place: String,
    /// The word after the fence.
    pub tag: String,
    /// Its lines.
    pub text: String,
}

/// Every block of every page of the repository at `root`.
pub fn examples(root: &Path) -> io::Result<Vec<Example>> {
    let mut pages = Vec::new();
    for folder in [root, &root.join("docs")] {
        for entry in fs::read_dir(folder)? {
            pages.push(entry?.path());
        }
    }
    pages.retain(|page| page.extension().is_some_and(|extension| extension == "md"));
    pages.sort();
    let mut examples = Vec::new();
    for page in pages {
        let text = fs::read_to_string(&page)?;
        let name = page.strip_prefix(root).unwrap_or(&page).display();
        let mut lines = text.lines().zip(1..);
        while let Some((line, number)) = lines.next() {
            let Some(tag) = line.trim_start().strip_prefix("```") else {
                continue;
            };
            let body = lines.by_ref().take_while(|(line, _)| line.trim() != "```");
            examples.push(Example {
                place: format!("{name}:{number}"),
                tag: tag.to_owned(),
                text: body.flat_map(|(line, _)| [line, "\n"]).collect(),
            });
        }
    }
    Ok(examples)
}

/// Gives a folder a copy of `graphs/`, so that examples run there as in the repository's root.
pub fn furnish(root: &Path, folder: &Path) -> io::Result<()> {
    for part in ["graphs", "graphs/samples"] {
        fs::create_dir_all(folder.join(part))?;
        for entry in fs::read_dir(root.join(part))? {
            let entry = entry?;
            if entry.file_type()?.is_file() {
                fs::copy(entry.path(), folder.join(part).join(entry.file_name()))?;
            }
        }
    }
    Ok(())
}
