//! Every link in the manual leads somewhere, and so does every mention of a page in the sources.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};

use crate::support::{files_in, root};

#[derive(Default)]
struct Page {
    links: Vec<String>,
    anchors: BTreeSet<String>,
}

/// As GitHub makes it.
fn anchor(heading: &str) -> String {
    heading.to_lowercase().replace(|it: char| !it.is_alphanumeric() && !" -_".contains(it), "").replace(' ', "-")
}

fn read(path: &Path) -> Page {
    let (text, mut page, mut words) = (fs::read_to_string(path).unwrap(), Page::default(), String::new());
    for event in Parser::new_ext(&text, Options::ENABLE_TABLES) {
        match event {
            Event::Start(Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. }) => page.links.push(dest_url.into()),
            Event::Start(Tag::Heading { .. }) => words.clear(),
            Event::Text(text) | Event::Code(text) => words += &text,
            Event::End(TagEnd::Heading(_)) => _ = page.anchors.insert(anchor(&words)),
            Event::Html(html) | Event::InlineHtml(html) => {
                page.anchors.extend(html.strip_prefix("<a id=\"").and_then(|it| it.split('"').next()).map(String::from))
            }
            _ => {}
        }
    }
    page
}

fn leads_somewhere(from: &Path, link: &str) -> bool {
    let (file, fragment) = link.split_once('#').unwrap_or((link, ""));
    let target = if file.is_empty() { from.to_owned() } else { from.with_file_name(file) };
    target.exists() && (fragment.is_empty() || read(&target).anchors.contains(fragment))
}

fn broken_links(page: &Path) -> Vec<String> {
    let links = read(page).links.into_iter().filter(|link| !link.contains("://") && !leads_somewhere(page, link));
    links.map(|link| format!("{}: {link}", page.display())).collect()
}

#[test]
fn no_link_is_broken() {
    let pages = files_in("docs", &["md"]).into_iter().chain(["README.md", "CHANGELOG.md"].map(|it| root().join(it)));
    assert_eq!(pages.flat_map(|page| broken_links(&page)).collect::<Vec<_>>(), [""; 0]);
}

#[test]
fn a_missing_file_or_heading_is_seen() {
    let folder = tempfile::tempdir().unwrap();
    let page = folder.path().join("a.md");
    fs::write(&page, "# Node's `fs`\n[1](#nodes-fs) [2](a.md#nodes-fs) [3](a.md#node) ![4](b.png)").unwrap();
    assert_eq!(broken_links(&page), ["a.md#node", "b.png"].map(|link| format!("{}: {link}", page.display())));
}

#[test]
fn the_index_links_to_every_page() {
    let index = root().join("docs/README.md");
    let links: Vec<_> = read(&index).links.iter().map(|link| index.with_file_name(link)).collect();
    let mut pages = files_in("docs", &["md"]);
    pages.retain(|page| *page != index && !links.contains(page));
    assert!(pages.is_empty(), "{pages:?}");
}

#[test]
fn the_sources_name_only_pages_that_exist() {
    let sources = ["spec", "checker"].map(|folder| files_in(folder, &["rs", "ts", "js"])).concat();
    let mut missing = Vec::new();
    for source in sources {
        let text = fs::read_to_string(&source).unwrap();
        let words =
            text.split(|it: char| !it.is_alphanumeric() && !"/.-".contains(it)).map(|it| it.trim_end_matches('.'));
        let pages = words.filter(|word| word.starts_with("docs/") && word.ends_with(".md"));
        missing.extend(
            pages.filter(|page| !root().join(page).exists()).map(|page| format!("{}: {page}", source.display())),
        );
    }
    assert_eq!(missing, [""; 0]);
}
