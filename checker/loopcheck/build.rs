//! Lists the files of `cases/`, for `src/cases.rs` to compile in.

use std::error::Error;
use std::path::{Path, PathBuf};
use std::{env, fs};

use walkdir::WalkDir;

fn main() -> Result<(), Box<dyn Error>> {
    let package = PathBuf::from(env::var("CARGO_MANIFEST_DIR")?);
    // Packaging follows the link `cases`. Git on Windows may check a link out as a plain file.
    let root = if package.join("cases").is_dir() { package } else { package.join("../..") };
    println!("cargo::rerun-if-changed={}", root.join("cases").display());

    let mut rows = String::new();
    for entry in WalkDir::new(root.join("cases")).sort_by_file_name() {
        let file = entry?.into_path();
        if file.extension().is_some_and(|it| ["js", "mjs", "cjs", "ts", "mts", "html"].iter().any(|known| it == *known))
        {
            let name = file.strip_prefix(&root)?.to_string_lossy().replace('\\', "/");
            rows += &format!("({name:?}, include_str!({file:?})),\n");
        }
    }
    Ok(fs::write(Path::new(&env::var("OUT_DIR")?).join("cases.rs"), format!("&[{rows}]"))?)
}
