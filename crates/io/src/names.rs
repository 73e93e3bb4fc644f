//! What a path says by its name alone.

use std::path::Path;

/// Whether a path is `-`, which stands for standard input or standard output.
pub fn is_standard_stream(path: &Path) -> bool {
    path.as_os_str() == "-"
}

/// The extension of a path, in lower case.
pub(crate) fn extension(path: &Path) -> String {
    let extension = path.extension().unwrap_or_default();
    extension.to_string_lossy().to_ascii_lowercase()
}

/// Whether a name says that its file is a video, though that starts as a picture does.
pub(crate) fn is_motion_jpeg(path: &Path) -> bool {
    matches!(extension(path).as_str(), "mjpeg" | "mjpg")
}
