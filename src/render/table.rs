//! Rows and columns that fit a page.

use unicode_width::UnicodeWidthStr;

use super::{Page, Tone};
use crate::base::text::shorten;

const GUTTER: &str = "  ";

/// The least that the last column is squeezed to.
const NARROWEST_LAST_COLUMN: usize = 16;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Align {
    Left,
    Right,
}

/// A table whose last column gives way when the page is too narrow, so names belong there.
#[derive(Debug)]
pub struct Table {
    pub(super) columns: Vec<(&'static str, Align)>,
    pub(super) rows: Vec<(Tone, Vec<String>)>,
}

impl Table {
    pub fn new(columns: &[(&'static str, Align)]) -> Self {
        Self { columns: columns.to_vec(), rows: Vec::new() }
    }

    pub fn row(&mut self, cells: impl IntoIterator<Item = impl Into<String>>) {
        self.toned_row(Tone::Plain, cells);
    }

    /// A row whose first cell is coloured.
    pub fn toned_row(&mut self, tone: Tone, cells: impl IntoIterator<Item = impl Into<String>>) {
        self.rows.push((tone, cells.into_iter().map(Into::into).collect()));
    }

    pub fn remove_column(&mut self, column: usize) {
        self.columns.remove(column);
        self.rows.iter_mut().for_each(|(_, cells)| drop(cells.remove(column)));
    }

    /// Writes nothing if there are no rows, and no header if no column has a title.
    pub fn write(&self, page: &mut Page) {
        let widest = |(index, (title, _)): (usize, &(&str, Align))| {
            let cells = self.rows.iter().filter_map(|(_, cells)| cells.get(index));
            cells.map(|cell| cell.width()).fold(title.width(), usize::max)
        };
        let mut widths: Vec<usize> = self.columns.iter().enumerate().map(widest).collect();
        let Some((last, others)) = widths.split_last_mut().filter(|_| !self.rows.is_empty()) else { return };
        let taken = others.iter().sum::<usize>() + GUTTER.len() * self.columns.len();
        *last = page.width().saturating_sub(taken).max(NARROWEST_LAST_COLUMN).min(*last);

        let fit = |cell: &str, index: usize| {
            let cell = shorten(cell, widths[index]);
            let padding = " ".repeat(widths[index].saturating_sub(cell.width()));
            match self.columns[index].1 {
                Align::Left if index + 1 == widths.len() => format!("{GUTTER}{cell}"),
                Align::Left => format!("{GUTTER}{cell}{padding}"),
                Align::Right => format!("{GUTTER}{padding}{cell}"),
            }
        };
        if self.columns.iter().any(|(title, _)| !title.is_empty()) {
            let titles = self.columns.iter().enumerate().map(|(index, (title, _))| fit(title, index));
            page.spans([(Tone::Strong, titles.collect::<String>())]);
        }
        for (tone, cells) in &self.rows {
            let cells = cells.iter().take(widths.len()).enumerate();
            page.spans(
                cells.map(|(index, cell)| (if index == 0 { *tone } else { Tone::Plain }, fit(cell, index))),
            );
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_last_column_gives_way() {
        let mut table = Table::new(&[("weight", Align::Right), ("function", Align::Left)]);
        table.row(["7", &"x".repeat(100)]);
        let mut page = Page::new(40, false);
        table.write(&mut page);
        assert_eq!(page.into_text(), "  weight  function\n       7  xxxxxxxxxxxxxxxxxxxxx...xxxxxx\n");
    }
}
