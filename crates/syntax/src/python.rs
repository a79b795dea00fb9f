//! Python: the tree stands in for indentation, parentheses and commas, and strings count by value.

mod docstrings;

use ruff_python_ast::token::TokenKind;
use ruff_python_ast::visitor::source_order::{SourceOrderVisitor, TraversalSignal};
use ruff_python_ast::{AnyNodeRef, Expr};
use ruff_python_parser::{Mode, lexer, parse_module};
use ruff_text_size::Ranged;

use self::docstrings::Docstrings;
use crate::depth::Gauge;
use crate::outline::{Form, Outline, Span};
use crate::{comments, number};

pub fn form(source: &str) -> Option<Form<'_>> {
    let encoding = declared_encoding(source);
    // In another encoding, such as UTF-7, what looks like a comment can hold code.
    if !encoding.as_deref().is_none_or(|name| reads_as_utf8(name, source)) {
        return None;
    }
    check_depth(source)?;
    let parsed = parse_module(source).ok()?;

    let mut tree = Tree { outline: Outline::new(source), docstrings: Docstrings::new(source), text: None };
    tree.outline.fact(0, "encoding", encoding.unwrap_or_default());
    tree.docstrings.add(&mut tree.outline, parsed.syntax().into());
    tree.visit_body(&parsed.syntax().body);

    let mut outline = tree.outline;
    let mut comments = Vec::new();
    for token in parsed.tokens() {
        let span = span_of(token);
        match token.kind() {
            TokenKind::Comment => comments.push(span),
            TokenKind::Int | TokenKind::Float | TokenKind::Complex => {
                outline.value(span.clone(), "number", number::spelling(&source[span]));
            }
            kind if is_shown_by_tree(kind) => {}
            _ => outline.token(span),
        }
    }
    add_directive_blocks(&mut outline, &comments);
    comments::add_directives(&mut outline, comments);
    Some(outline.finish())
}

fn span_of(node: &impl Ranged) -> Span {
    node.range().into()
}

fn is_shown_by_tree(kind: TokenKind) -> bool {
    use TokenKind::*;
    matches!(kind, Newline | NonLogicalNewline | Indent | Dedent | EndOfFile | Lpar | Rpar | Comma | Semi)
        || matches!(kind, FStringStart | FStringEnd | TStringStart | TStringEnd)
}

/// The encoding that a comment in the first two lines declares.
fn declared_encoding(source: &str) -> Option<String> {
    let comments =
        source.lines().take(2).map(str::trim_start).take_while(|line| line.is_empty() || line.starts_with('#'));
    let name = comments.flat_map(|line| line.split("coding").skip(1)).find_map(|rest| {
        let name = rest.strip_prefix([':', '='])?.trim_start();
        name.split(|c: char| !c.is_alphanumeric() && !"-_.".contains(c)).next().filter(|name| !name.is_empty())
    })?;
    Some(name.to_ascii_lowercase().replace(['-', '_'], ""))
}

fn reads_as_utf8(encoding: &str, source: &str) -> bool {
    encoding == "utf8" || (matches!(encoding, "ascii" | "usascii" | "latin1" | "iso88591") && source.is_ascii())
}

fn check_depth(source: &str) -> Option<()> {
    let mut gauge = Gauge::default();
    let mut lexer = lexer::lex(source, Mode::Module);
    loop {
        gauge.feed(match lexer.next_token() {
            TokenKind::EndOfFile => return Some(()),
            TokenKind::Unknown => return None,
            TokenKind::Comment | TokenKind::NonLogicalNewline | TokenKind::String => continue,
            TokenKind::Lpar | TokenKind::Lsqb | TokenKind::Lbrace | TokenKind::Indent => "(",
            TokenKind::Rpar | TokenKind::Rsqb | TokenKind::Rbrace | TokenKind::Dedent => ")",
            TokenKind::Newline | TokenKind::Semi => ";",
            TokenKind::Comma => ",",
            TokenKind::Lambda => "lambda",
            kind if kind.is_operator() || kind.is_keyword() => "+",
            _ => "name",
        })?;
    }
}

/// After a block's last statement, only its indentation says which block a directive belongs to.
fn add_directive_blocks(outline: &mut Outline, comments: &[Span]) {
    let source = outline.source;
    let mut code_indentation = 0;
    let mut comments = comments.iter().rev().peekable();
    let mut end = source.len();
    for line in source.rsplit('\n') {
        let start = end - line.len();
        let text = line.trim_start();
        let indentation = line.len() - text.len();
        match comments.next_if(|comment| comment.start >= start).filter(|it| it.start == start + indentation) {
            Some(comment) if indentation > code_indentation && comments::has_directive(text) => {
                outline.fact(comment.start, "indentation", indentation.to_string());
            }
            None if !text.is_empty() => code_indentation = indentation,
            _ => {}
        }
        end = start.saturating_sub(1);
    }
}

struct Tree<'s> {
    outline: Outline<'s>,
    docstrings: Docstrings,
    /// The value so far of a run of adjacent string parts, which formatters split and join.
    text: Option<(Span, String)>,
}

impl Tree<'_> {
    fn add_text(&mut self, span: Span, value: &str) {
        let written = &self.outline.source[span.clone()];
        let (run, text) = self.text.get_or_insert_with(|| (span.clone(), String::new()));
        run.end = span.end;
        text.push_str(value);
        // The parser reads every lone surrogate as U+FFFD.
        if value.contains(char::REPLACEMENT_CHARACTER) {
            let escapes = written.split('\\').skip(1).filter(|escape| escape.starts_with(['u', 'U']));
            let digits = escapes.flat_map(|escape| escape[1..].chars().take_while(char::is_ascii_hexdigit));
            self.outline.fact(span.start, "escapes", digits.collect::<String>().to_ascii_lowercase());
        }
    }

    fn end_text(&mut self) {
        match self.text.take() {
            Some((span, text)) if text.is_empty() => self.outline.erase(span),
            Some((span, text)) => self.outline.value(span, "text", text),
            None => {}
        }
    }

    /// Python warns about an unknown escape such as `"\d"`, though its value is that of `r"\d"`.
    fn add_unknown_escapes(&mut self, span: Span) {
        let mut characters = self.outline.source[span.clone()].chars();
        while characters.any(|c| c == '\\') {
            if characters.next().is_some_and(|c| !"\n\\'\"abfnrtvxNuU01234567".contains(c)) {
                return self.outline.fact(span.start, "unknown escape", "");
            }
        }
    }

    /// The few places where white space or parentheses mean something that the shape of the tree does not show.
    fn add_lost_spelling(&mut self, node: AnyNodeRef, span: Span) {
        let source = self.outline.source;
        match node {
            // `f"{x = }"` prints its own text.
            AnyNodeRef::InterpolatedElement(field) if field.debug_text.is_some() => {
                self.outline.fact(span.start, "spelling", &source[span]);
            }
            // A template string keeps the text of each expression.
            AnyNodeRef::ExprTString(_) => self.outline.fact(span.start, "spelling", &source[span]),
            // `(x): int` records no annotation.
            AnyNodeRef::StmtAnnAssign(assignment) if !assignment.simple => self.outline.fact(span.start, "target", ""),
            // `except A, B:` is an error before Python 3.14.
            AnyNodeRef::ExceptHandlerExceptHandler(handler) if matches!(handler.type_.as_deref(), Some(Expr::Tuple(types)) if !types.parenthesized) =>
            {
                self.outline.fact(span.start, "bare tuple", "");
            }
            _ => {}
        }
    }
}

impl<'a> SourceOrderVisitor<'a> for Tree<'_> {
    fn enter_node(&mut self, node: AnyNodeRef<'a>) -> TraversalSignal {
        let span = span_of(&node);
        match node {
            AnyNodeRef::StmtExpr(_) if self.docstrings.is_at(span.start) => return TraversalSignal::Skip,
            AnyNodeRef::StringLiteral(part) => {
                if !part.flags.prefix().is_raw() {
                    self.add_unknown_escapes(span.clone());
                }
                self.add_text(span, &part.value);
            }
            AnyNodeRef::BytesLiteral(part) => self.add_text(span, &part.value.escape_ascii().to_string()),
            AnyNodeRef::InterpolatedStringLiteralElement(part) => self.add_text(span, &part.value),
            AnyNodeRef::FString(_) | AnyNodeRef::TString(_) => {}
            // `class A():` is `class A:`, and a call is a node of its own.
            AnyNodeRef::Arguments(_) => {}
            _ => {
                self.end_text();
                self.outline.node(span.clone(), node.kind() as u16);
                self.docstrings.add(&mut self.outline, node);
                self.add_lost_spelling(node, span);
            }
        }
        TraversalSignal::Traverse
    }

    fn leave_node(&mut self, node: AnyNodeRef<'a>) {
        if node.is_expression() || matches!(node, AnyNodeRef::InterpolatedElement(_)) || node.is_pattern() {
            self.end_text();
        }
    }
}
