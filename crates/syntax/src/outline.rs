//! The canonical form that every language shares: tokens, the tree over them, and the comments that count.

use std::collections::BTreeMap;
use std::ops::Range;

/// Byte offsets into the source.
pub type Span = Range<usize>;

/// Two files are equivalent when their forms are equal.
pub type Form<'s> = Vec<Piece<'s>>;

#[derive(Debug, PartialEq)]
pub enum Piece<'s> {
    /// The start of a node, with the parser's number for its kind.
    Open(u16),
    Close,
    /// Source text, exactly as written.
    Token(&'s str),
    /// What some text means, where it has several spellings: the sort of thing that it is, and its value.
    Value(&'static str, String),
    Comment(Box<(String, Placement)>),
}

/// What a tool applies a comment to, and so how much of the layout around that comment counts.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Reach {
    /// The file, a region or the next node: only its place among the tokens counts.
    Place,
    /// The code below it, unless a blank line comes between.
    Attached,
    /// The line that it ends or, from a line of its own, the code below it.
    Beside,
    /// The line that it ends or, from a line of its own, the next line.
    Line,
    /// The next line of code, wherever the comment stands.
    NextLine,
}

/// The layout around a comment, as far as its [`Reach`] makes that count.
#[derive(Debug, Default, PartialEq)]
pub struct Placement {
    own_line: bool,
    blank_line_follows: bool,
    code_follows_directly: bool,
    tokens_before: usize,
    tokens_after: usize,
    tokens_on_next_line: usize,
}

/// Among the pieces at one offset, nodes end, then nodes begin, then comes the text.
#[derive(Clone, Copy)]
enum Turn {
    Close,
    Open,
    Text,
}

/// Collects a file's pieces in any order, and puts them in the source's.
pub struct Outline<'s> {
    pub source: &'s str,
    nodes: Vec<(usize, Turn, Piece<'s>)>,
    tokens: Vec<(Span, Piece<'s>)>,
    comments: Vec<(Span, String, Reach)>,
    /// The end of each erased span, by its start.
    erased: BTreeMap<usize, usize>,
}

impl<'s> Outline<'s> {
    pub fn new(source: &'s str) -> Self {
        Self { source, nodes: Vec::new(), tokens: Vec::new(), comments: Vec::new(), erased: BTreeMap::new() }
    }

    /// Adds a node of the syntax tree. Parents come before their children.
    pub fn node(&mut self, span: Span, kind: u16) {
        if !self.is_erased(&span) {
            self.nodes.push((span.start, Turn::Open, Piece::Open(kind)));
            self.nodes.push((span.end, if span.is_empty() { Turn::Open } else { Turn::Close }, Piece::Close));
        }
    }

    /// Adds a token as it is written.
    pub fn token(&mut self, span: Span) {
        if !self.is_erased(&span) {
            self.tokens.push((span.clone(), Piece::Token(&self.source[span])));
        }
    }

    /// Adds a token by its value, in place of any nodes and tokens within `span` that are yet to be added.
    pub fn value(&mut self, span: Span, sort: &'static str, value: impl Into<String>) {
        if !self.is_erased(&span) {
            self.tokens.push((span.clone(), Piece::Value(sort, value.into())));
            self.erase(span);
        }
    }

    /// Records something that the tree knows and the remaining tokens do not show.
    pub fn fact(&mut self, at: usize, sort: &'static str, value: impl Into<String>) {
        self.nodes.push((at, Turn::Open, Piece::Value(sort, value.into())));
    }

    /// Adds a comment that counts.
    pub fn comment(&mut self, span: Span, text: impl Into<String>, reach: Reach) {
        self.comments.push((span, text.into(), reach));
    }

    /// Ignores the nodes and tokens within `span` that are yet to be added.
    pub fn erase(&mut self, span: Span) {
        if !span.is_empty() && !self.is_erased(&span) {
            self.erased.extract_if(span.clone(), |_, _| true).for_each(drop);
            self.erased.insert(span.start, span.end);
        }
    }

    fn is_erased(&self, span: &Span) -> bool {
        // Most things are added in the source's order, and so come after all that is erased.
        let last = self.erased.last_key_value().filter(|(start, _)| **start <= span.start);
        last.or_else(|| self.erased.range(..=span.start).next_back())
            .is_some_and(|(_, &end)| span.start < end && span.end <= end)
    }

    pub fn finish(mut self) -> Form<'s> {
        self.tokens.sort_by_key(|(span, _)| span.start);
        let layout = Layout::new(self.source, self.tokens.iter().map(|(span, _)| span.clone()).collect());
        let mut pieces = self.nodes;
        for (span, text, reach) in self.comments {
            // One value can stand for several tokens, and then only its text can tell where among them the comment is.
            if let Some(index) = layout.token_around(span.start) {
                self.tokens[index].1 = Piece::Token(&self.source[layout.tokens[index].clone()]);
            }
            pieces.push((span.start, Turn::Text, Piece::Comment(Box::new((text, layout.placement(&span, reach))))));
        }
        pieces.extend(self.tokens.into_iter().map(|(span, piece)| (span.start, Turn::Text, piece)));
        // Sorting the pieces themselves would take a third of the whole time. The index keeps equal ones in order.
        let key = |(index, (at, turn, _)): (usize, &(usize, Turn, Piece))| {
            (*at as u64) << 34 | (*turn as u64) << 32 | index as u64
        };
        let mut keys: Vec<u64> = pieces.iter().enumerate().map(key).collect();
        keys.sort_unstable();
        keys.into_iter().map(|key| std::mem::replace(&mut pieces[key as u32 as usize].2, Piece::Close)).collect()
    }
}

/// Which tokens stand on which lines. Every question is a binary search, so many comments on one line stay cheap.
struct Layout {
    tokens: Vec<Span>,
    /// Each line without its indentation.
    lines: Vec<Span>,
    blank_lines: Vec<usize>,
}

impl Layout {
    fn new(source: &str, tokens: Vec<Span>) -> Self {
        let mut lines = Vec::new();
        let mut start = 0;
        for line in source.split('\n') {
            let end = start + line.len();
            lines.push(end - line.trim_start().len()..end);
            start = end + 1;
        }
        let blank_lines = (0..lines.len()).filter(|&line| lines[line].is_empty()).collect();
        Self { tokens, lines, blank_lines }
    }

    fn line_of(&self, offset: usize) -> usize {
        self.lines.partition_point(|line| line.end < offset)
    }

    fn tokens_started_by(&self, offset: usize) -> usize {
        self.tokens.partition_point(|token| token.start < offset)
    }

    fn tokens_in(&self, span: Span) -> usize {
        self.tokens_started_by(span.end).saturating_sub(self.tokens_started_by(span.start))
    }

    fn token_around(&self, offset: usize) -> Option<usize> {
        self.tokens_started_by(offset).checked_sub(1).filter(|&index| offset < self.tokens[index].end)
    }

    fn placement(&self, comment: &Span, reach: Reach) -> Placement {
        let mut placement = Placement::default();
        if reach == Reach::Place {
            return placement;
        }
        let first_line = &self.lines[self.line_of(comment.start)];
        let last_line = self.line_of(comment.end);
        let code_line = self.tokens.get(self.tokens_started_by(comment.end)).map(|token| self.line_of(token.start));
        placement.own_line = first_line.start == comment.start;
        if reach != Reach::Attached {
            placement.tokens_before = self.tokens_in(first_line.start..comment.start);
            placement.tokens_after = self.tokens_in(comment.end..self.lines[last_line].end);
        }
        if let Some(code_line) = code_line.filter(|_| placement.own_line || reach == Reach::NextLine) {
            let next_blank = self.blank_lines.get(self.blank_lines.partition_point(|&line| line <= last_line));
            placement.blank_line_follows = next_blank.is_some_and(|&line| line < code_line);
            if reach == Reach::NextLine || (reach == Reach::Line && !placement.blank_line_follows) {
                placement.code_follows_directly = code_line == last_line + 1;
                let covered = self.lines.get(code_line.max(last_line + 1)).filter(|_| {
                    // A comment that opens a line of code is about that line.
                    code_line > last_line || reach == Reach::NextLine
                });
                placement.tokens_on_next_line = covered.map_or(0, |line| self.tokens_in(line.clone()));
            }
        }
        placement
    }
}
