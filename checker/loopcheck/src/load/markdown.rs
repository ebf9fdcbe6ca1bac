//! The programs in an article: each code block that has claims, or whose next block is its `output`.

use pulldown_cmark::{CodeBlockKind, Event, Parser, Tag, TagEnd};

use super::Directives;
use crate::source::{Place, Source, StatedOutput};

struct Block {
    language: String,
    fence: Place,
    text: String,
}

fn blocks(article: &Source) -> Vec<Block> {
    let (mut blocks, mut open) = (Vec::new(), None);
    for (event, range) in Parser::new(&article.text).into_offset_iter() {
        match (event, &mut open) {
            (Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(info))), _) => {
                let language = info.chars().take_while(char::is_ascii_alphabetic).collect::<String>().to_lowercase();
                open = Some(Block { language, fence: article.place(range.start), text: String::new() });
            }
            (Event::Text(text), Some(block)) => block.text += &text,
            (Event::End(TagEnd::CodeBlock), _) => blocks.extend(open.take()),
            _ => {}
        }
    }
    blocks
}

pub fn programs(article: &Source) -> Vec<Source> {
    let blocks = blocks(article);
    let program = |(index, block): (usize, &Block)| {
        let extension = match block.language.as_str() {
            "js" | "javascript" => "js",
            "ts" | "typescript" => "ts",
            exact @ ("mjs" | "cjs" | "mts") => exact,
            _ => return None,
        };
        // Blank lines in front make its places the article's own.
        let line = block.fence.line;
        let mut source = Source::new(
            &article.name,
            article.path.with_extension(format!("{line}.{extension}")),
            &("\n".repeat(line) + &block.text),
        );
        source.block_line = Some(line);
        source.stated_output =
            blocks.get(index + 1).filter(|next| next.language == "output").map(|output| StatedOutput {
                lines: output.text.trim_end().lines().map(|line| line.trim_end().to_owned()).collect(),
                at: output.fence.clone(),
            });
        // A malformed directive must be reported, not passed over.
        let has_claims =
            Directives::of(&source).map_or(true, |found| !found.claims.is_empty() || !found.expected.is_empty());
        (has_claims || source.stated_output.is_some()).then_some(source)
    };
    blocks.iter().enumerate().filter_map(program).collect()
}
