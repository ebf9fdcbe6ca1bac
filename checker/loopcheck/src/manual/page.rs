//! `docs/semantics.md`. The prose around the rules is in `page.md`.

use loopcheck_event_loop::proof::Property;
use loopcheck_host::Platform;
use loopcheck_host::manual::{Entry, Mark};

use super::outline::chapters;
use super::{entries, steps, wrapped};
use crate::cases;
use crate::prove::default_scope;
use crate::refute::table::table;

const WIDTH: usize = 120;

fn paragraph(text: &str) -> String {
    wrapped("", text, 0, WIDTH) + "\n"
}

fn section(entry: &Entry) -> String {
    let Entry { id, title, mark, guard, effect, link, case } = entry;
    let steps: Vec<_> = steps(entry).iter().map(|step| format!("`{step}`")).collect();
    let steps = if steps.is_empty() { String::new() } else { format!(" · in the machine: {}", steps.join(", ")) };
    let source = if *mark == Mark::Assumption { "what the standard leaves open" } else { "standard" };
    let file = format!(" · [case](../{})", case.path);
    // The files that a case names are beside it, and those of a block beside the page.
    let text = cases::text(case.path).replace("./_", "_");
    let text = text.replace("\"_", "\"../cases/rules/_").replace("@server _", "@server ../cases/rules/_");
    let language = case.path.rsplit('.').next().unwrap_or_default();
    let block = format!("```{language}\n{text}```\n\n");
    format!(
        "<a id=\"{id}\"></a>\n\n### {title}\n\n`{id}` · **{}** · [{source}]({link}){file}{steps}\n\n{}{}\n{}",
        mark.name(),
        wrapped("-", &format!("**When:** {guard}"), 2, WIDTH),
        wrapped("-", &format!("**Then:** {effect}"), 2, WIDTH),
        block,
    )
}

fn marked(mark: Mark) -> String {
    let ids = entries().filter(|entry| entry.mark == mark).map(|entry| format!("[`{0}`](#{0})", entry.id));
    ids.collect::<Vec<_>>().join(", ")
}

pub fn page() -> String {
    let chapters = chapters().map(|chapter| {
        let sections: String = chapter.entries.iter().map(|entry| section(entry)).collect();
        format!("## {}\n\n{}{sections}", chapter.title, paragraph(chapter.lead))
    });
    let theorems = Property::THEOREMS
        .map(|theorem| format!("| `{}` | {} | {} |", theorem.name(), theorem.statement(), default_scope(theorem)));
    let parts = [
        ("{choices}", marked(Mark::Choice)),
        ("{assumptions}", marked(Mark::Assumption)),
        ("{theorems}", theorems.join("\n")),
        ("{first in a browser}", table(Platform::Browser)),
        ("{first under Node}", table(Platform::Node)),
        ("{rules}", chapters.collect::<String>().trim_end().to_owned()),
    ];
    parts.iter().fold(include_str!("page.md").to_owned(), |page, (slot, text)| page.replace(slot, text))
}
