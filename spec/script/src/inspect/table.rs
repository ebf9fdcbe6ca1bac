//! `console.table`.

use indexmap::IndexMap;
use unicode_width::UnicodeWidthStr;

use super::layout::padding;
use super::{Options, contents};
use crate::object::{CursorYields, Kind};
use crate::{JsResult, Key, Ref, Value, Vm};

/// A heading and the cells below it. It may have fewer cells than the table has rows.
type Column = (String, Vec<String>);

impl Vm {
    /// The text that `console.table` prints. `columns` is `undefined`, or an array of the properties to show.
    pub fn format_table(&mut self, data: Value, columns: Value) -> JsResult<String> {
        if !columns.is_undefined() && !self.is_array(columns)? {
            return Err(self.type_error("The \"properties\" argument must be an instance of Array"));
        }
        let Some(object) = data.as_object().filter(|_| !self.is_callable(data)) else { return self.format(&[data]) };
        let entries = match &self.object(object).kind {
            Kind::Collection(map) if map.class == "Map" => Some((CursorYields::Entries, map.entries().collect())),
            Kind::Collection(set) if set.class == "Set" => Some((CursorYields::Keys, set.entries().collect())),
            _ => contents::remaining(self, object),
        };
        let table = match entries {
            Some((yields, entries)) => self.tabulate_entries(yields, &entries)?,
            None => self.tabulate_properties(object, columns)?,
        };
        self.draw(&table)
    }

    fn tabulate_entries(&mut self, yields: CursorYields, entries: &[(Value, Value)]) -> JsResult<Vec<Column>> {
        let indices = ("(iteration index)".into(), (0..entries.len()).map(|index| index.to_string()).collect());
        let mut column = |heading: &str, part: fn(&(Value, Value)) -> Value| -> JsResult<Column> {
            Ok((heading.into(), entries.iter().map(|entry| self.table_cell(part(entry))).collect::<JsResult<_>>()?))
        };
        Ok(match yields {
            CursorYields::Keys => vec![indices, column("Values", |entry| entry.0)?],
            CursorYields::Values => vec![indices, column("Values", |entry| entry.1)?],
            CursorYields::Entries => vec![indices, column("Key", |entry| entry.0)?, column("Values", |entry| entry.1)?],
        })
    }

    fn tabulate_properties(&mut self, data: Ref, columns: Value) -> JsResult<Vec<Column>> {
        let chosen: Option<Vec<Key>> = match columns {
            Value::Undefined => None,
            _ => Some(
                self.list_from_array_like(columns)?
                    .into_iter()
                    .map(|name| self.to_key(name))
                    .collect::<JsResult<_>>()?,
            ),
        };
        let rows = self.enumerable_string_keys(data)?;
        let (mut cells, mut primitives) = (IndexMap::<Key, Vec<String>>::new(), Vec::new());
        for (row, &key) in rows.iter().enumerate() {
            let item = self.get(data, key)?;
            let keys = match (&chosen, item) {
                (Some(chosen), _) => chosen.clone(),
                (None, Value::Object(item)) => self.enumerable_string_keys(item)?,
                (None, _) => {
                    primitives.resize(row, String::new());
                    primitives.push(self.table_cell(item)?);
                    continue;
                }
            };
            for key in keys {
                let column = cells.entry(key).or_default();
                self.spend(1 + row.saturating_sub(column.len()) as u64)?;
                column.resize(row, String::new());
                if let Value::Object(item) = item
                    && self.get_own_property(item, key)?.is_some()
                {
                    column.push(self.get(item, key).and_then(|value| self.table_cell(value))?);
                }
            }
        }
        cells.sort_by_key(|&key, _| if let Key::Index(index) = key { index } else { u32::MAX });
        let mut table = vec![("(index)".into(), rows.iter().map(|&key| self.key_text(key)).collect())];
        table.extend(cells.into_iter().map(|(key, column)| (self.key_text(key), column)));
        table.extend((!primitives.is_empty()).then(|| ("Values".into(), primitives)));
        Ok(table)
    }

    fn table_cell(&mut self, value: Value) -> JsResult<String> {
        let is_bulky = match value {
            Value::Object(object) if !self.is_array(value)? => self.enumerable_string_keys(object)?.len() > 2,
            _ => false,
        };
        let levels = usize::from(!is_bulky);
        self.inspect_with(value, Options { levels, max_array_length: 3, break_length: usize::MAX, ..Options::DEFAULT })
    }

    fn draw(&mut self, table: &[Column]) -> JsResult<String> {
        let width = |(heading, cells): &Column| cells.iter().map(|cell| cell.width()).fold(heading.width(), usize::max);
        let widths: Vec<usize> = table.iter().map(width).collect();
        let height = table[0].1.len();
        let area = (height * widths.iter().map(|width| width + 3).sum::<usize>()) as u64;
        self.reserve(area)?;
        self.spend(area / 16)?;

        let rule = |left, middle, right| {
            let stretches: Vec<String> = widths.iter().map(|width| "─".repeat(width + 2)).collect();
            format!("{left}{}{right}", stretches.join(middle))
        };
        let line = |row: Option<usize>| {
            let cells = table.iter().zip(&widths).map(|((heading, cells), &width)| {
                let cell = row.map_or(Some(heading), |row| cells.get(row)).map_or("", String::as_str);
                format!(" {cell}{} │", padding(cell, width))
            });
            format!("│{}", cells.collect::<String>())
        };
        let mut lines = vec![rule("┌", "┬", "┐"), line(None), rule("├", "┼", "┤")];
        lines.extend((0..height).map(|row| line(Some(row))));
        lines.push(rule("└", "┴", "┘"));
        Ok(lines.join("\n"))
    }
}
