//! Paths on the disk, and as a program sees them.
//!
//! The model's Node is that of Linux on every system, so that a test gets one verdict, and a schedule from one machine
//! replays on another. On Windows `C:\work\a.js` is `/C:/work/a.js` to the program, as it is in a `file:` URL.

use std::path::{Path, PathBuf};

/// Absolute and without links. On Windows it has the usual form, as the resolver's paths do.
pub use dunce::canonicalize as real;
use percent_encoding::percent_decode_str;
use serde::{Deserialize, Deserializer};
use url::Url;

/// Empty if it is gone.
pub fn working_folder() -> PathBuf {
    real(".").unwrap_or_default()
}

/// With `/` between its names.
pub fn for_program(path: &Path) -> String {
    let text = path.to_string_lossy();
    if cfg!(windows) { from_windows(&text) } else { text.into() }
}

pub fn from_program(text: &str) -> PathBuf {
    if cfg!(windows) { to_windows(text).into() } else { text.into() }
}

/// For a list in a program's JSON.
pub fn all_from_program<'de, D: Deserializer<'de>>(list: D) -> Result<Vec<PathBuf>, D::Error> {
    Ok(Vec::<String>::deserialize(list)?.iter().map(|it| from_program(it)).collect())
}

/// For a path that starts at the root.
pub fn url(path: &Path) -> Option<Url> {
    let mut url = Url::parse("file:///").ok()?;
    url.path_segments_mut().ok()?.clear().extend(for_program(path).strip_prefix('/')?.split('/'));
    Some(url)
}

pub fn of_url(url: &Url) -> Option<PathBuf> {
    let path = percent_decode_str(url.path()).decode_utf8().ok();
    path.filter(|_| url.scheme() == "file" && !url.has_host()).map(|path| from_program(&path))
}

fn starts_with_drive(text: &str) -> bool {
    matches!(text.as_bytes(), [letter, b':'] | [letter, b':', b'/', ..] if letter.is_ascii_alphabetic())
}

fn from_windows(text: &str) -> String {
    let text = text.replace('\\', "/");
    if starts_with_drive(&text) { format!("/{text}") } else { text }
}

fn to_windows(text: &str) -> String {
    match text.strip_prefix('/').filter(|rest| starts_with_drive(rest)) {
        // Without the slash, it would be the working folder of that drive.
        Some(drive) if drive.len() == 2 => format!("{drive}\\"),
        Some(rest) => rest.replace('/', "\\"),
        None => text.into(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_path_of_windows_goes_to_the_program_and_back() {
        for (real, seen) in [(r"C:\work\a b.js", "/C:/work/a b.js"), (r"d:\", "/d:/"), ("node:fs", "node:fs")] {
            assert_eq!((from_windows(real), to_windows(seen)), (seen.into(), real.into()));
        }
        assert_eq!([to_windows("/C:"), to_windows("/C:x"), from_windows(r"src\a.js")], [r"C:\", "/C:x", "src/a.js"]);
    }

    #[cfg(unix)]
    #[test]
    fn a_url_is_that_of_the_standard() {
        for path in ["/a b/é%20#?.js", "/(loopcheck).cjs", "/a/[id]/@x.ts"].map(Path::new) {
            assert_eq!(url(path), Url::from_file_path(path).ok());
            assert_eq!(of_url(&url(path).unwrap()).as_deref(), Some(path));
        }
        assert_eq!(url(Path::new("node:fs")), None);
    }
}
