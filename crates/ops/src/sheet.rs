//! A report laid out as titled tables, once for a terminal and for Markdown.

use swarm_model::text;
use unicode_width::UnicodeWidthStr;

/// What a piece of text means. A terminal gives each its colour.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Tone {
    #[default]
    Plain,
    Heading,
    Quiet,
    Good,
    Warning,
    Bad,
}

/// Text on one line, safe for a terminal.
#[derive(Clone, Debug, Default)]
pub struct Cell {
    pub text: String,
    pub tone: Tone,
    pub link: Option<String>,
}

#[derive(Clone, Debug, Default)]
pub struct Row {
    pub cells: Vec<Cell>,
    /// What to do about it. A terminal shows it under the last cell.
    pub next: String,
}

#[derive(Clone, Debug, Default)]
pub struct Table {
    pub title: String,
    /// Only Markdown shows them.
    pub columns: &'static [&'static str],
    pub rows: Vec<Row>,
}

#[derive(Clone, Debug, Default)]
pub struct Sheet {
    pub tables: Vec<Table>,
    pub footer: Vec<Cell>,
}

impl Cell {
    pub fn new(words: impl AsRef<str>, tone: Tone) -> Self {
        Self { text: text::line(words.as_ref(), 600), tone, link: None }
    }

    pub fn plain(words: impl AsRef<str>) -> Self {
        Self::new(words, Tone::Plain)
    }

    /// An address that could end a link early, in a terminal or in Markdown, is left out.
    #[must_use]
    pub fn linked(self, url: String) -> Self {
        let is_safe = url.starts_with("http") && url.chars().all(|c| c.is_ascii_alphanumeric() || "-_.:/".contains(c));
        Self { link: is_safe.then_some(url), ..self }
    }

    fn markdown(&self) -> String {
        let words = text::prose(&self.text);
        self.link.as_ref().map_or_else(|| words.clone(), |url| format!("[{words}]({url})"))
    }
}

impl Row {
    pub fn new(cells: impl Into<Vec<Cell>>) -> Self {
        Self { cells: cells.into(), next: String::new() }
    }

    #[must_use]
    pub fn then(self, next: &str) -> Self {
        Self { next: next.into(), ..self }
    }
}

impl Table {
    pub fn new(title: impl Into<String>, columns: &'static [&'static str], rows: impl Iterator<Item = Row>) -> Self {
        Self { title: title.into(), columns, rows: rows.collect() }
    }

    fn lines(&self, paint: &dyn Fn(&Cell) -> String) -> String {
        let width = |column: usize| self.rows.iter().filter_map(|row| Some(row.cells.get(column)?.text.width())).max();
        let widths: Vec<usize> = (0..).map_while(width).collect();
        let mut lines = vec![paint(&Cell::new(&self.title, Tone::Heading))];
        for row in &self.rows {
            let Some((last, leading)) = row.cells.split_last() else { continue };
            let (mut line, mut indent) = (String::from("  "), 2);
            for (cell, width) in leading.iter().zip(&widths).filter(|(_, width)| **width > 0) {
                line += &(paint(cell) + &" ".repeat(width - cell.text.width() + 2));
                indent += width + 2;
            }
            lines.push((line + &paint(last)).trim_end().into());
            if !row.next.is_empty() {
                lines.push(" ".repeat(indent.max(4)) + &paint(&Cell::new(&row.next, Tone::Quiet)));
            }
        }
        lines.join("\n")
    }

    fn markdown(&self) -> String {
        let line = |cells: Vec<String>| format!("| {} |\n", cells.join(" | "));
        let mut page = format!("### {}\n\n", text::prose(&self.title));
        page += &line(self.columns.iter().map(|name| (*name).into()).collect());
        page += &line(vec!["---".into(); self.columns.len()]);
        for row in &self.rows {
            let mut cells: Vec<String> = row.cells.iter().map(Cell::markdown).collect();
            if let Some(last) = cells.last_mut().filter(|_| !row.next.is_empty()) {
                *last += &format!("<br>{}", text::prose(&row.next));
            }
            page += &line(cells);
        }
        page
    }
}

impl Sheet {
    fn filled(&self) -> impl Iterator<Item = &Table> {
        self.tables.iter().filter(|table| !table.rows.is_empty())
    }

    /// Aligned columns. `paint` may wrap a cell's text in anything that takes no room.
    pub fn painted(&self, paint: &dyn Fn(&Cell) -> String) -> String {
        let footer = self.footer.iter().map(paint).collect::<Vec<_>>().join("\n");
        let blocks = self.filled().map(|table| table.lines(paint)).chain([footer]);
        blocks.collect::<Vec<_>>().join("\n\n").trim_end().into()
    }

    pub fn text(&self) -> String {
        self.painted(&|cell| cell.text.clone())
    }

    pub fn markdown(&self) -> String {
        let footer = self.footer.iter().map(Cell::markdown).collect::<Vec<_>>().join("\\\n");
        self.filled().map(Table::markdown).chain([footer]).collect::<Vec<_>>().join("\n")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn wide_letters_keep_the_columns_aligned() {
        let rows = [Row::new(["修复", "a"].map(Cell::plain)).then("fix"), Row::new(["abc", "b"].map(Cell::plain))];
        let sheet = Sheet { tables: vec![Table::new("T", &[], rows.into_iter())], footer: Vec::new() };
        assert_eq!(sheet.text(), "T\n  修复  a\n        fix\n  abc   b");
    }
}
