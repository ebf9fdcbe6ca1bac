//! The modules that Vite's development server makes of files that are no code. <https://vite.dev/guide/assets>

use std::path::Path;

use serde_json::Value;

use super::css_module;
use super::resolve::extension;

const PREPROCESSED: &str = "less sass scss styl stylus pcss postcss sss";
const STATIC: &str = "apng bmp png jpg jpeg jfif gif svg ico webp avif cur jxl mp4 webm ogg mp3 wav flac aac opus mov m4a vtt \
    woff woff2 eot ttf otf webmanifest pdf txt";

#[derive(Clone, Copy)]
pub(super) enum Asset {
    Url,
    Text,
    /// Only plain CSS `is_read`.
    Sheet {
        is_module: bool,
        is_read: bool,
    },
}

impl Asset {
    pub fn of(file: &Path, query: &str) -> Option<Self> {
        let ending = extension(file);
        let is_in = |list: &str| list.split(' ').any(|it| it == ending);
        let is_module = file.file_stem().is_some_and(|stem| extension(Path::new(stem)) == "module");
        match query {
            "raw" => Some(Asset::Text),
            "inline" if ending == "css" && !is_module => Some(Asset::Text),
            "url" | "no-inline" => Some(Asset::Url),
            "" if is_in(STATIC) => Some(Asset::Url),
            "" if ending == "css" || is_in(PREPROCESSED) => Some(Asset::Sheet { is_module, is_read: ending == "css" }),
            _ => None,
        }
    }
}

fn literal(text: &str) -> String {
    Value::from(text).to_string()
}

/// A worker has no document.
fn adding(sheet: &str) -> String {
    let style = format!("Object.assign(document.createElement('style'), {{ textContent: {} }})", literal(sheet));
    format!("if (typeof document === 'object') document.head.append({style});\n")
}

/// The code for the file at this URL.
pub(super) fn module(asset: Asset, url: &str, read: impl FnOnce() -> Result<String, String>) -> Result<String, String> {
    let suffix = format!("{:05x}", xxhash_rust::xxh3::xxh3_64(url.as_bytes()) >> 44);
    // An import is never read, so no computed style is taken for known.
    let unread = || adding(&format!("@import {};", literal(url)));
    Ok(match asset {
        Asset::Url => format!("export default {};", literal(url)),
        Asset::Text => format!("export default {};", literal(&read()?)),
        Asset::Sheet { is_module: false, is_read: true } => adding(&read()?) + "export {};",
        Asset::Sheet { is_module: false, is_read: false } => unread() + "export {};",
        // Its names can be put together in any way.
        Asset::Sheet { is_module: true, is_read: false } => format!(
            "{}export default new Proxy({{}}, {{ get: (_, name) => typeof name === 'string' ? `_${{name}}_{suffix}` : undefined }});",
            unread()
        ),
        Asset::Sheet { is_module: true, is_read: true } => {
            let (sheet, classes) = css_module::scope(&read()?, &suffix)?;
            let named =
                classes.iter().enumerate().filter(|(_, (name, _))| *name != "default").map(|(index, (name, value))| {
                    format!("const _{index} = {}; export {{ _{index} as {} }};\n", literal(value), literal(name))
                });
            let all = serde_json::to_string(&classes).expect("it is plain data");
            format!("{}{}export default JSON.parse({});", adding(&sheet), named.collect::<String>(), literal(&all))
        }
    })
}
