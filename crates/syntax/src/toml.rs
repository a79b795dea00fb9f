//! TOML: layout, comments and the quoting of keys and strings do not count. The order of keys, the choice between
//! inline and standard tables, and the spelling of other values do.

use toml_parser::Source;
use toml_parser::decoder::ScalarKind;
use toml_parser::parser::{Event, EventKind, RecursionGuard, parse_document};

use crate::comments;
use crate::depth::MAX_NESTING;
use crate::outline::{Form, Outline};

pub fn form(text: &str) -> Option<Form<'_>> {
    // The events below show what is written; only a whole parse finds a repeated key or a bad value.
    ::toml::de::DeTable::parse(text).ok()?;
    let source = Source::new(text);
    let mut events = Vec::<Event>::new();
    parse_document(&source.lex().into_vec(), &mut RecursionGuard::new(&mut events, MAX_NESTING as u32), &mut ());

    let mut outline = Outline::new(text);
    let mut comments = Vec::new();
    let mut containers = Vec::new();
    for event in events {
        let span = event.span().start()..event.span().end();
        // TOML 1.0 readers reject a line break or a trailing comma in an inline table, and the escapes `\e` and `\x`.
        let in_inline_table = containers.last() == Some(&EventKind::InlineTableOpen);
        let raw = source.get(event)?;
        let mut decoded = String::new();
        match event.kind() {
            EventKind::SimpleKey | EventKind::Scalar
                if raw.as_str().contains("\\e") || raw.as_str().contains("\\x") =>
            {
                outline.token(span);
            }
            EventKind::SimpleKey => {
                raw.decode_key(&mut decoded, &mut ());
                outline.value(span, "key", decoded);
            }
            EventKind::Scalar => match raw.decode_scalar(&mut decoded, &mut ()) {
                // Readers differ on whether a line break in a string keeps its carriage return.
                ScalarKind::String if !raw.as_str().contains('\r') => outline.value(span, "string", decoded),
                _ => outline.token(span),
            },
            EventKind::ArrayOpen | EventKind::InlineTableOpen => {
                containers.push(event.kind());
                outline.token(span);
            }
            EventKind::ArrayClose | EventKind::InlineTableClose => {
                containers.pop();
                outline.token(span);
            }
            EventKind::Comment => comments.push(span),
            EventKind::Newline if in_inline_table => outline.fact(span.start, "line break", ""),
            EventKind::ValueSep if in_inline_table => outline.token(span),
            EventKind::Whitespace | EventKind::Newline | EventKind::ValueSep => {}
            EventKind::Error => return None,
            _ => outline.token(span),
        }
    }
    comments::add_directives(&mut outline, comments);
    Some(outline.finish())
}
