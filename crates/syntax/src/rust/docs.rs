//! A doc comment is prose, apart from its doctests, unless a macro may read it.

use ra_ap_parser::SyntaxKind::{ATTR, IDENT};

use super::tree::Node;
use crate::comments;
use crate::outline::{Outline, Reach, Span};

/// Derives known to ignore doc comments. Others turn them into help text, schemas or error messages.
const INERT_DERIVES: &[&str] = &[
    "Clone",
    "Copy",
    "Debug",
    "Default",
    "Deserialize",
    "Eq",
    "Error",
    "Hash",
    "Ord",
    "PartialEq",
    "PartialOrd",
    "Serialize",
    "serde",
    "thiserror",
];

/// Attributes known to ignore doc comments, by the first word of their path.
const INERT_ATTRIBUTES: &[&str] = &[
    "allow",
    "async_trait",
    "cfg",
    "cold",
    "default",
    "deny",
    "deprecated",
    "error",
    "expect",
    "feature",
    "forbid",
    "from",
    "ignore",
    "inline",
    "macro_export",
    "macro_use",
    "must_use",
    "no_mangle",
    "no_std",
    "non_exhaustive",
    "path",
    "repr",
    "rustfmt",
    "serde",
    "should_panic",
    "source",
    "test",
    "tokio",
    "track_caller",
    "warn",
];

/// Whether an attribute of `item` may read the doc comments on and in it, or add to them, which can open a doctest.
pub fn are_read(source: &str, item: &Node) -> bool {
    item.children.iter().filter(|child| child.kind == ATTR).any(|attribute| {
        let text = attribute.text(source).trim_start_matches(['#', '!', '[', ' ']);
        let mut names = attribute.tokens().filter(|token| token.kind == IDENT).map(|token| token.text(source));
        if text.starts_with("derive") {
            !names.all(|name| name == "derive" || INERT_DERIVES.contains(&name))
        } else {
            let name = text.split(|c: char| !c.is_alphanumeric() && c != '_').next().unwrap_or_default();
            !INERT_ATTRIBUTES.contains(&name) && !text.starts_with("doc(")
        }
    })
}

/// Adds the comments that count. `read_by_macros` is where every doc comment does.
pub fn add_comments(outline: &mut Outline, all: Vec<Span>, mut read_by_macros: Vec<Span>) {
    let source = outline.source;
    let (docs, plain): (Vec<Span>, Vec<Span>) = all.iter().cloned().partition(|span| is_doc(&source[span.clone()]));
    comments::add_directives(outline, plain);

    // Plain comments may stand between the lines of one doc comment.
    let runs = all.chunk_by(|a, b| source[a.end..b.start].trim().is_empty());
    let doctests: Option<Vec<_>> = runs.map(|run| doctest_lines(source, run)).collect();
    let Some(doctests) = doctests else {
        return docs.into_iter().for_each(|span| add_doc(outline, span));
    };
    let mut doctests = doctests.into_iter().flatten().peekable();
    read_by_macros.sort_by_key(|region| region.start);
    let mut regions = read_by_macros.into_iter().peekable();
    // An attribute such as `#![doc = "```"]` makes a doctest of comments that have no fence of their own.
    let mut read_until = if source.contains("\"```") { source.len() } else { 0 };
    for span in docs {
        while let Some(region) = regions.next_if(|region| region.start <= span.start) {
            read_until = read_until.max(region.end);
        }
        let text = &source[span.clone()];
        if doctests.next_if_eq(&span).is_some()
            || span.start < read_until
            || comments::names_a_tool(text)
            || text.contains("cbindgen:")
        {
            add_doc(outline, span);
        }
    }
}

fn add_doc(outline: &mut Outline, span: Span) {
    let text = &outline.source[span.clone()];
    outline.comment(span, text, Reach::Place);
}

fn is_doc(comment: &str) -> bool {
    let begins = |marks: &[&str]| marks.iter().any(|mark| comment.starts_with(mark));
    begins(&["///", "//!", "/**", "/*!"]) && !begins(&["////", "/***", "/**/"])
}

/// The doc comments in `run` that rustdoc may compile. `None` if a fence stays open, so that there is no telling.
fn doctest_lines(source: &str, run: &[Span]) -> Option<Vec<Span>> {
    let docs: Vec<(&Span, &str)> =
        run.iter().map(|span| (span, &source[span.clone()])).filter(|(_, text)| is_doc(text)).collect();
    let everything = || Some(docs.iter().map(|(span, _)| (*span).clone()).collect());
    let has_fence = |text: &str| text.contains("```") || text.contains("~~~");
    let is_indented = |text: &str| text.contains("    ") || text.contains('\t');

    let mut lines = Vec::new();
    let mut fence: Option<&str> = None;
    for (span, comment) in &docs {
        let line = &comment[3..];
        let text = line.trim();
        let mark_length = |mark| text.len() - text.trim_start_matches(mark).len();
        let marks = &text[..mark_length('`').max(mark_length('~'))];
        let is_plain_fence = marks.len() >= 3 && !line.starts_with("  ") && !text[marks.len()..].contains('`');
        match fence {
            Some(opening) if is_plain_fence && text == marks && marks.starts_with(opening) => fence = None,
            Some(_) if !has_fence(line) => {}
            None if is_plain_fence && comment.starts_with("//") => fence = Some(marks),
            // Whether indented text or a fence in a list, a quote or HTML is code depends on the prose around it.
            _ if has_fence(line) || is_indented(line) || text.starts_with('<') && !text.starts_with("<http") => {
                return everything();
            }
            _ => continue,
        }
        lines.push((*span).clone());
    }
    fence.is_none().then_some(lines)
}
