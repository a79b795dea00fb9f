//! Measures depth before parsing. JavaScript cannot be split into tokens without its grammar, so this guesses where a
//! regular expression begins. A wrong guess can only misjudge the depth: the canonical form never depends on it.

use crate::depth::{Gauge, is_word};

/// Keywords after which an operand follows, so that `/` opens a regular expression and a line break ends nothing.
const PREFIXES: [&str; 12] =
    ["await", "case", "delete", "do", "else", "in", "keyof", "new", "return", "typeof", "void", "yield"];

/// `None` if `source` is nested too deeply.
pub fn check_depth(source: &str) -> Option<()> {
    let mut gauge = Gauge::default();
    // For each open brace, whether it is the `${` of a template.
    let mut braces = Vec::new();
    // For each open parenthesis, whether a statement follows it, as in `if (…)`.
    let mut parentheses = Vec::new();
    let mut after_operand = false;
    let mut previous = "";
    let mut rest = source;
    let mut unclosed_until = source.len();
    loop {
        let text = rest.trim_start();
        let on_new_line = rest[..rest.len() - text.len()].contains('\n');
        let Some(first) = text.chars().next() else { return Some(()) };
        let resumes_template = first == '}' && braces.pop() == Some(true);
        let opens_regex = first == '/' && !after_operand && previous != "<" && !text.starts_with("/>");
        let length = if text.starts_with("//") {
            text.find('\n').unwrap_or(text.len())
        } else if text.starts_with("/*") {
            text.find("*/").map_or(text.len(), |end| end + 2)
        } else if first == '`' || resumes_template {
            template_length(text)
        } else if (matches!(first, '"' | '\'') || opens_regex) && text.len() <= unclosed_until {
            quoted_length(text).unwrap_or_else(|| {
                // It is JSX text. Looking again on this line would take quadratic time.
                unclosed_until = text.len() - text.find('\n').unwrap_or(text.len());
                1
            })
        } else {
            text.find(|c: char| !c.is_alphanumeric() && c != '_' && c != '$')
                .unwrap_or(text.len())
                .max(first.len_utf8())
        };
        let token;
        (token, rest) = text.split_at(length);
        if token.starts_with("//") || token.starts_with("/*") {
            continue;
        }

        let ends_statement = on_new_line && after_operand && is_word(token);
        let closes_element = (previous == "<" && token == "/") || (previous == "/" && token == ">");
        if ends_statement || closes_element {
            gauge.feed(";")?;
        }
        if resumes_template {
            gauge.feed(")")?;
        }
        let opens_substitution = (first == '`' || resumes_template) && token.ends_with("${");
        if opens_substitution || token == "{" {
            braces.push(opens_substitution);
        }
        if token == "(" {
            parentheses.push(matches!(previous, "if" | "for" | "while" | "with"));
        }
        let ends_header = token == ")" && parentheses.pop() == Some(true);
        let is_literal = resumes_template || (opens_regex && length > 1);
        previous = if opens_substitution {
            "("
        } else if is_literal {
            "literal"
        } else {
            token
        };
        gauge.feed(previous)?;
        after_operand = (matches!(previous, ")" | "]" | "}") && !ends_header)
            || (is_word(previous) && !PREFIXES.contains(&previous));
    }
}

/// The length of the string or regular expression that opens `text`, if it ends on its line.
fn quoted_length(text: &str) -> Option<usize> {
    let mut bytes = text.bytes().enumerate();
    let (_, quote) = bytes.next()?;
    let mut in_class = false;
    while let Some((at, byte)) = bytes.next() {
        match byte {
            b'\\' => _ = bytes.next(),
            b'\n' => return None,
            b'[' | b']' if quote == b'/' => in_class = byte == b'[',
            _ if byte == quote && !in_class => return Some(at + 1),
            _ => {}
        }
    }
    None
}

/// The length of the piece of template that opens `text`, up to its backtick or the next `${`.
fn template_length(text: &str) -> usize {
    let mut bytes = text.bytes().enumerate().skip(1);
    while let Some((at, byte)) = bytes.next() {
        match byte {
            b'\\' => _ = bytes.next(),
            b'`' => return at + 1,
            b'$' if text[at..].starts_with("${") => return at + 2,
            _ => {}
        }
    }
    text.len()
}
