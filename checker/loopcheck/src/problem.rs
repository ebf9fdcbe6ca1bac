//! Input that is bad or not supported: exit status 2.

use annotate_snippets::{AnnotationKind, Level, Origin, Renderer, Snippet};
use serde::Serialize;

use crate::source::Place;
use crate::terminal::{is_hidden, printable};

#[derive(Clone, Debug, Serialize)]
pub struct Problem {
    pub message: String,
    pub at: Option<Box<Place>>,
}

impl Problem {
    pub fn new(message: impl Into<String>) -> Self {
        Problem { message: message.into(), at: None }
    }

    pub fn at(place: Place, message: impl Into<String>) -> Self {
        Problem { message: message.into(), at: Some(Box::new(place)) }
    }

    pub fn render(&self) -> String {
        let title = Level::ERROR.primary_title(printable(&self.message));
        let group = match self.at.as_deref() {
            None => annotate_snippets::Group::with_title(title),
            Some(Place { file, line, column, code, .. }) => {
                // Each character keeps its column.
                let code: String =
                    code.chars().map(|it| if is_hidden(it) && it != '\t' { '\u{FFFD}' } else { it }).collect();
                match code.char_indices().map(|(index, _)| index).chain([code.len()]).nth(column - 1) {
                    Some(start) => title.element(
                        Snippet::source(code)
                            .path(printable(file))
                            .line_start(*line)
                            .annotation(AnnotationKind::Primary.span(start..start)),
                    ),
                    None => title.element(Origin::path(printable(file)).line(*line).char_column(*column)),
                }
            }
        };
        Renderer::styled().render(&[group])
    }
}
