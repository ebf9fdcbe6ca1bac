//! Code in a page that no browser would run. To check the page without it would pass for a check of that code.

use std::collections::{BTreeMap, HashSet};

use super::scripts::ScriptType;
use crate::surroundings::markup::{Markup, Node, Position, Step, Tag};

const IS_TEXT: &str = "a page takes this for text, and does not run it: put it inside `<script>`, or give the file a \
    name that ends in `.js`";
const IS_UNCLOSED: &str = "this script has no `</script>`, so a browser does not run it";
const IS_DATA: &str = "the page has nothing to run: a browser passes over a script of this `type`, or with `nomodule`";

/// Whether a line is hardly anything but JavaScript: a directive's comment, a call, or an assignment.
fn reads_as_code(line: &str) -> bool {
    let is_directive = ["//", "/*"].iter().filter_map(|it| line.strip_prefix(it)).any(|it| it.trim().starts_with('@'));
    let is_in_path = |it: char| it.is_ascii_alphanumeric() || "_$.".contains(it);
    let callee = line.split_once('(').map(|it| it.0).filter(|it| !it.is_empty() && it.chars().all(is_in_path));
    let is_call = callee.is_some_and(|it| it.contains('.') || line.contains("=>") || line.ends_with(';'));
    let is_declared = ["const ", "let ", "var "].iter().any(|keyword| line.starts_with(keyword));
    is_directive || is_call || line.contains(" = ") && (is_declared || line.ends_with(';'))
}

fn after_comments(page: &str) -> &str {
    let mut rest = page.trim_start();
    while let Some((_, after)) = rest.strip_prefix("<!--").and_then(|it| it.split_once("-->")) {
        rest = after.trim_start();
    }
    rest
}

impl Markup {
    fn elements(&self) -> BTreeMap<Node, &Tag> {
        let nodes = self.steps.iter().filter_map(|step| match step {
            Step::Element(tag) => Some(Some(tag)),
            Step::Comment(_) | Step::Doctype(_) | Step::Content(_) => Some(None),
            _ => None,
        });
        (1..).zip(nodes).filter_map(|(node, tag)| Some((node, tag?))).collect()
    }

    /// Why some of the `page` that this was parsed from seems meant to run and would not, and the offset of that.
    pub fn unrun_code(&self, page: &str) -> Option<(&'static str, usize)> {
        let opening = after_comments(page);
        if self.code.is_empty() && !opening.is_empty() && !opening.starts_with('<') {
            return Some((IS_TEXT, page.len() - opening.len()));
        }

        let (elements, lowercase) = (self.elements(), page.to_ascii_lowercase());
        let scripts = || elements.iter().filter(|(_, tag)| tag.is("script"));
        let ended = self.steps.iter().filter_map(|it| if let Step::EndScript(node) = it { Some(node) } else { None });
        let ended: HashSet<_> = ended.collect();
        if scripts().any(|(node, _)| !ended.contains(node)) {
            return Some((IS_UNCLOSED, lowercase.rfind("<script").unwrap_or(0)));
        }

        // Text in any other element, such as `<pre>`, may well be about code.
        let loose = self.steps.iter().filter_map(|step| match step {
            Step::Text(Position::In(parent), text) if elements.get(parent)?.is("body") => Some(text),
            _ => None,
        });
        let mut lines = loose.flat_map(|text| text.lines()).map(str::trim);
        if let Some(line) = lines.find(|line| reads_as_code(line)) {
            return Some((IS_TEXT, page.rfind(line).unwrap_or(0)));
        }

        let is_for_code = |tag: &Tag| !tag.get("type").is_some_and(|it| it.contains("json"));
        let is_passed_over = |tag: &Tag| is_for_code(tag) && ScriptType::of(|name| tag.get(name)).is_none();
        (self.code.is_empty() && scripts().any(|(_, tag)| is_passed_over(tag)))
            .then(|| (IS_DATA, lowercase.find("<script").unwrap_or(0)))
    }
}
