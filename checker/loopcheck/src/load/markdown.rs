//! The programs in an article: each code block that has claims, or whose next block is its `output`.

use pulldown_cmark::{CodeBlockKind, Event, Parser, Tag, TagEnd};

use super::directives::Directives;
use crate::problem::Problem;
use crate::source::{Place, Source, StatedOutput};

/// Each holds a blank line for every line before it.
const MOST_PROGRAMS: usize = 2000;

struct Block {
    /// `None` for indented text or raw HTML.
    language: Option<String>,
    start: Place,
    text: String,
}

fn blocks(article: &Source) -> Vec<Block> {
    let (mut blocks, mut open) = (Vec::new(), None);
    for (event, range) in Parser::new(&article.text).into_offset_iter() {
        let block = |language| Some(Block { language, start: article.place(range.start), text: String::new() });
        match (event, &mut open) {
            (Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(info))), _) => {
                let tag = info.trim_start_matches(['{', '.']).chars().take_while(char::is_ascii_alphabetic);
                open = block(Some(tag.collect::<String>().to_lowercase()));
            }
            (Event::Start(Tag::CodeBlock(CodeBlockKind::Indented) | Tag::HtmlBlock), _) => open = block(None),
            (Event::Text(text) | Event::Html(text), Some(block)) => block.text += &text,
            (Event::End(TagEnd::CodeBlock | TagEnd::HtmlBlock), _) => blocks.extend(open.take()),
            _ => {}
        }
    }
    blocks
}

/// Judged by the text alone, since a block that does not parse has no comments, and must not be passed over for that.
fn seems_to_claim(text: &str) -> bool {
    text.lines().filter_map(|line| line.split_once('@')).any(|(before, after)| {
        ["//", "*", "<!--"].iter().any(|opener| before.trim_end().ends_with(opener))
            && ["claim", "refuted", "expect"].iter().any(|directive| after.starts_with(directive))
    })
}

fn program(article: &Source, block: &Block, later: &[Block]) -> Option<Result<Source, Problem>> {
    let has_claims = seems_to_claim(&block.text);
    let extension = match block.language.as_deref() {
        Some("js" | "javascript" | "node") => "js",
        Some("typescript") => "ts",
        Some(exact @ ("mjs" | "cjs" | "jsx" | "ts" | "mts" | "cts" | "tsx")) => exact,
        Some("") if has_claims => "js",
        Some("html") if has_claims => "html",
        None if has_claims => {
            let message = "Markdown reads this as indented text or HTML, so its claims cannot be checked: \
                           put them in a fenced block, with a blank line before it";
            return Some(Err(Problem::at(block.start.clone(), message)));
        }
        _ => return None,
    };
    let output =
        later.iter().find(|next| next.language.is_some()).filter(|it| it.language.as_deref() == Some("output"));
    if output.is_none() && !block.text.contains('@') {
        return None;
    }
    // Blank lines in front make its places the article's own, after which a shebang has to be a comment.
    let code = block.text.strip_prefix("#!").map_or(block.text.clone(), |rest| format!("//{rest}"));
    let (line, text) = (block.start.line, "\n".repeat(block.start.line) + &code);
    let mut source = Source::new(&article.name, article.path.with_extension(format!("{line}.{extension}")), &text);
    source.block_line = Some(line);
    source.stated_output = output.map(|output| StatedOutput {
        lines: output.text.trim_end().lines().map(|line| line.trim_end().to_owned()).collect(),
        at: output.start.clone(),
    });
    if extension == "html" && Directives::of(&source).is_ok_and(|it| it.claims.is_empty() && it.expected.is_empty()) {
        let message = "this block's claims are in no `<!-- -->` and in no script's comment, so they cannot be checked";
        return Some(Err(Problem::at(block.start.clone(), message)));
    }
    // A misspelt directive is an error, which must be reported too.
    let is_checked = has_claims
        || source.stated_output.is_some()
        || Directives::of(&source).map_or(true, |found| !found.claims.is_empty());
    is_checked.then_some(Ok(source))
}

pub fn programs(article: &Source) -> Vec<Result<Source, Problem>> {
    let blocks = blocks(article);
    let mut programs = (0..blocks.len()).filter_map(|index| program(article, &blocks[index], &blocks[index + 1..]));
    let first: Vec<_> = programs.by_ref().take(MOST_PROGRAMS).collect();
    if programs.next().is_none() {
        return first;
    }
    vec![Err(Problem::new(format!(
        "{}: more than {MOST_PROGRAMS} programs in one article are not supported",
        article.name
    )))]
}
