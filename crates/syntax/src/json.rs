//! JSON: white space and the choice of escapes do not count. Key order, repeated keys and the spelling of numbers do,
//! since readers differ on all three.

use serde::de::IgnoredAny;

use crate::depth::MAX_NESTING;
use crate::outline::{Form, Piece};

pub fn form(source: &str) -> Option<Form<'_>> {
    // Skipping a value checks its syntax without recursion.
    serde_json::from_str::<IgnoredAny>(source).ok()?;
    let mut form = Form::new();
    let mut depth = 0;
    let mut rest = source.trim_ascii_start();
    while let Some(first) = rest.chars().next() {
        let length = if first == '"' {
            let mut strings = serde_json::Deserializer::from_str(rest).into_iter::<String>();
            form.push(Piece::Value("string", strings.next()?.ok()?));
            strings.byte_offset()
        } else {
            form.push(Piece::Token(rest.get(..1)?));
            1
        };
        match first {
            '[' | '{' if depth == MAX_NESTING => return None,
            '[' | '{' => depth += 1,
            ']' | '}' => depth -= 1,
            _ => {}
        }
        rest = rest[length..].trim_ascii_start();
    }
    Some(form)
}
