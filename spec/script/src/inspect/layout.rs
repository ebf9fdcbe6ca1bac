//! Line breaking. The constants are those of Node's layout, since programs are judged by the exact lines they print.

use unicode_width::UnicodeWidthStr;

use super::Inspector;

/// An object with more levels than this inside it never stands on one line.
const MOST_LEVELS_ON_A_LINE: usize = 2;
/// What a line leaves free for the key before the object.
const ROOM_FOR_A_KEY: usize = 10;
const SHORTEST_GRID: usize = 7;
const MOST_COLUMNS: usize = 12;
/// How much taller than wide a character is, by which a grid is made to look square.
const CHARACTER_ASPECT: f64 = 2.5;
const SEPARATOR: &str = ", ";

/// An object whose parts have been shown.
#[derive(Default)]
pub(super) struct Block {
    pub summary: String,
    /// It ends in the bracket that the block must close.
    pub opening: String,
    pub items: Vec<String>,
    /// Whether many short items may form a grid, and whether they are then aligned to the right.
    pub is_list: bool,
    pub is_numeric: bool,
}

pub(super) fn closing(opening: &str) -> char {
    if opening.ends_with('[') { ']' } else { '}' }
}

/// The length that JavaScript would count.
fn length(text: &str) -> usize {
    text.encode_utf16().count()
}

/// The spaces that fill `text` up to this many columns of a terminal.
pub(super) fn padding(text: &str, width: usize) -> String {
    " ".repeat(width.saturating_sub(text.width()))
}

impl Inspector {
    pub(super) fn lay_out(&self, block: Block) -> String {
        let head =
            if block.summary.is_empty() { String::new() } else { format!("{} ", block.summary) } + &block.opening;
        let closing = closing(&block.opening);
        let grid = self.grid(&block);
        if grid.is_none() && self.fits_on_a_line(&block) {
            return format!("{head} {} {closing}", block.items.join(SEPARATOR));
        }
        let line_break = self.indent("\n");
        let lines = grid.unwrap_or(block.items).join(&format!(",{line_break}  "));
        format!("{head}{line_break}  {lines}{line_break}{closing}")
    }

    fn fits_on_a_line(&self, block: &Block) -> bool {
        let parts = || block.items.iter().chain([&block.summary, &block.opening]);
        let length = parts().map(|part| length(part)).sum::<usize>() + SEPARATOR.len() * block.items.len();
        self.latest_level <= self.open.len() + MOST_LEVELS_ON_A_LINE
            && self.indentation + ROOM_FOR_A_KEY + length <= self.options.break_length
            && !parts().any(|part| part.contains('\n'))
    }

    /// The rows of a long list of short items.
    fn grid(&self, block: &Block) -> Option<Vec<String>> {
        if !block.is_list || block.items.len() < SHORTEST_GRID {
            return None;
        }
        // The note that says how many items were left out has a row of its own.
        let has_note = block.items.len() > self.options.max_array_length;
        let (cells, note) = block.items.split_at(block.items.len() - usize::from(has_note));
        let columns = self.column_count(cells, block.items.len())?;
        let column_width = |column| cells.iter().skip(column).step_by(columns).map(|cell| cell.width()).max();
        let widths: Vec<usize> = (0..columns).filter_map(column_width).collect();
        let row = |cells: &[String]| {
            let aligned = cells.iter().zip(&widths).map(|(cell, &width)| match block.is_numeric {
                true => format!("{}{cell}{SEPARATOR}", padding(cell, width)),
                false => format!("{cell}{SEPARATOR}{}", padding(cell, width)),
            });
            let row: String = aligned.collect();
            row[..row.rfind(SEPARATOR).unwrap_or_default()].to_owned()
        };
        Some(cells.chunks(columns).map(row).chain(note.iter().cloned()).collect())
    }

    /// How many columns make the grid about square. There is none unless three fit and the cells are alike in width.
    fn column_count(&self, cells: &[String], item_count: usize) -> Option<usize> {
        let widths = || cells.iter().map(|cell| cell.width() + SEPARATOR.len());
        let (widest, total) = (widths().max()?, widths().sum::<usize>());
        let room = self.options.break_length.checked_sub(self.indentation)?;
        if 3 * widest >= room || (total <= 5 * widest && widest > 8) {
            return None;
        }
        let unevenness = (widest as f64 - total as f64 / item_count as f64).sqrt();
        let typical = (widest as f64 - 3.0 - unevenness).max(1.0);
        let square = ((CHARACTER_ASPECT * typical * cells.len() as f64).sqrt() / typical).round() as usize;
        Some(square.min(room / widest).min(MOST_COLUMNS)).filter(|&columns| columns > 1)
    }
}
