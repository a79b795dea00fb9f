//! The text between JSX tags counts as it is rendered.

use oxc_ast::ast::{JSXChild, JSXExpression};

use super::span_of;
use crate::outline::{Outline, Span};

/// Replaces each run of text, `{" "}` and `{/* comments */}` among `children` by the text that it renders.
pub fn add_text(outline: &mut Outline, children: &[JSXChild]) {
    let mut run: Option<(Span, String)> = None;
    for child in children {
        let span = span_of(child);
        match rendered(outline.source, child) {
            Some(text) if text.is_empty() => outline.erase(span),
            Some(text) => {
                let (whole, value) = run.get_or_insert_with(|| (span.clone(), String::new()));
                whole.end = span.end;
                value.push_str(&text);
            }
            None => end_run(outline, run.take()),
        }
    }
    end_run(outline, run);
}

fn end_run(outline: &mut Outline, run: Option<(Span, String)>) {
    if let Some((span, text)) = run {
        outline.value(span, "text", text);
    }
}

fn rendered(source: &str, child: &JSXChild) -> Option<String> {
    match child {
        JSXChild::Text(_) => joined_lines(&source[span_of(child)]),
        JSXChild::ExpressionContainer(container) => match &container.expression {
            JSXExpression::EmptyExpression(_) => Some(String::new()),
            JSXExpression::StringLiteral(literal) if literal.value == " " => Some(" ".to_owned()),
            _ => None,
        },
        _ => None,
    }
}

/// JSX drops the white space around a line break, and joins the lines with a space.
fn joined_lines(text: &str) -> Option<String> {
    let last = text.matches('\n').count();
    let mut lines = Vec::new();
    for (index, line) in text.split('\n').enumerate() {
        let line = if index > 0 { line.trim_start_matches([' ', '\t']) } else { line };
        let line = if index < last { line.trim_end_matches([' ', '\t']) } else { line };
        // Compilers disagree about whether to trim other white space, written out or as an entity.
        let is_odd_space = |c: char| c != ' ' && (c.is_whitespace() || matches!(c, '\u{200b}' | '\u{feff}'));
        if line.starts_with(is_odd_space) || line.ends_with(is_odd_space) || line.contains("&#") {
            return None;
        }
        lines.extend((!line.is_empty()).then_some(line));
    }
    Some(lines.join(" "))
}
