//! The syntax tree, built from the steps of rust-analyzer's parser.

use ra_ap_parser::{Edition, LexedStr, StrStep, SyntaxKind, TopEntryPoint};

use crate::depth::Gauge;
use crate::outline::Span;

/// A node or, without children, a token. White space and comments are left out.
pub struct Node {
    pub kind: SyntaxKind,
    pub span: Span,
    pub children: Vec<Node>,
}

/// A parsed file.
pub struct File {
    pub root: Node,
    pub comments: Vec<Span>,
}

impl Node {
    pub fn text<'s>(&self, source: &'s str) -> &'s str {
        &source[self.span.clone()]
    }

    pub fn child(&self, kind: SyntaxKind) -> Option<&Node> {
        self.children.iter().find(|child| child.kind == kind)
    }

    /// The tokens under this node, in order.
    pub fn tokens(&self) -> impl Iterator<Item = &Node> {
        let mut pending = vec![self];
        std::iter::from_fn(move || {
            loop {
                let node = pending.pop()?;
                if node.children.is_empty() {
                    return Some(node);
                }
                pending.extend(node.children.iter().rev());
            }
        })
    }
}

/// Parses a file. Editions differ only in which words are keywords, so the first that accepts it will do.
pub fn parse_file(source: &str) -> Option<File> {
    let editions = [Edition::Edition2021, Edition::Edition2015];
    editions.into_iter().find_map(|edition| parse(source, 0, TopEntryPoint::SourceFile, edition))
}

/// Parses the tokens of `group` as an expression between `open` and `close`, which stand in for its own delimiters.
/// A macro's `$name` is read as a name; a repetition cannot be read at all.
pub fn parse_group(source: &str, group: &Span, [open, close]: [char; 2]) -> Option<Node> {
    let inner = source.get(group.start + 1..group.end - 1)?;
    if inner.split('$').skip(1).any(|rest| rest.trim_start().starts_with(['(', '/'])) {
        return None;
    }
    parse(&format!("{open}{}{close}", inner.replace('$', "_")), group.start, TopEntryPoint::Expr, Edition::Edition2021)
        .map(|file| file.root)
}

fn parse(text: &str, mut offset: usize, entry: TopEntryPoint, edition: Edition) -> Option<File> {
    let lexed = LexedStr::new(edition, text);
    if lexed.errors().next().is_some() {
        return None;
    }
    let mut gauge = Gauge::default();
    (0..lexed.len()).filter(|&at| !lexed.kind(at).is_trivia()).try_for_each(|at| gauge.feed(lexed.text(at)))?;

    let mut comments = Vec::new();
    let mut open = Vec::new();
    let mut finished = Vec::new();
    let mut has_errors = false;
    lexed.intersperse_trivia(&entry.parse(&lexed.to_input(edition)), &mut |step| match step {
        StrStep::Token { kind, text } => {
            let span = offset..offset + text.len();
            offset = span.end;
            match kind {
                SyntaxKind::WHITESPACE => {}
                SyntaxKind::COMMENT => comments.push(span),
                _ => finished.push(Node { kind, span, children: Vec::new() }),
            }
        }
        StrStep::Enter { kind } => open.push((kind, finished.len())),
        StrStep::Exit => {
            if let Some((kind, first_child)) = open.pop() {
                has_errors |= kind == SyntaxKind::ERROR;
                let children = finished.split_off(first_child);
                let span = children.first().zip(children.last()).map(|(first, last)| first.span.start..last.span.end);
                finished.extend(span.map(|span| Node { kind, span, children }));
            }
        }
        StrStep::Error { .. } => has_errors = true,
    });
    let root = finished.pop().unwrap_or(Node { kind: SyntaxKind::SOURCE_FILE, span: 0..0, children: Vec::new() });
    (!has_errors).then_some(File { root, comments })
}
