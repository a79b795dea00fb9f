//! Go: once its semicolons are inserted, the tokens say everything, so the parser only has to accept the file.

use gosyn::token::{LitKind, Token};

use crate::depth::Gauge;
use crate::outline::{Form, Outline, Reach, Span};
use crate::{comments, number};

/// Directives of the toolchain that have no colon to give them away.
const BARE_DIRECTIVES: [&str; 7] =
    ["//export ", "//extern ", "//line ", "/*line ", "//sys", "// import \"", "/* import \""];

/// A token other than a comment. A semicolon that a line break stands for has an empty span.
struct Lexeme<'s> {
    span: Span,
    text: &'s str,
    is_number: bool,
}

pub fn form(source: &str) -> Option<Form<'_>> {
    let (code, comments) = scan(source)?;
    let mut gauge = Gauge::default();
    code.iter().try_for_each(|lexeme| gauge.feed(lexeme.text))?;
    gosyn::parse_source(source).ok()?;

    let mut outline = Outline::new(source);
    let mut open_parentheses = Vec::new();
    let text = |index: usize| code.get(index).map_or("", |lexeme| lexeme.text);
    for (index, lexeme) in code.iter().enumerate() {
        match lexeme.text {
            "(" => open_parentheses.push(index),
            ")" => {
                let open = open_parentheses.pop()?;
                if matches!(text(open.wrapping_sub(1)), "if" | "for" | "switch") && text(index + 1) == "{" {
                    outline.erase(code[open].span.clone());
                    outline.erase(lexeme.span.clone());
                }
            }
            _ => {}
        }
    }
    for (index, lexeme) in code.iter().enumerate() {
        match (lexeme.text, text(index + 1)) {
            // A comma before `]` stays: `type T[P *C,] …` has a type parameter, and `type T[P *C] …` is an array.
            (";" | ",", ")" | "}" | "") => {}
            (";", _) => outline.fact(lexeme.span.start, "semicolon", ""),
            _ if lexeme.is_number => outline.value(lexeme.span.clone(), "number", number::spelling(lexeme.text)),
            _ => outline.token(lexeme.span.clone()),
        }
    }
    add_comments(&mut outline, &code, comments);
    Some(outline.finish())
}

/// Splits `source` into code, with the semicolons that the language inserts at line breaks, and comments.
fn scan(source: &str) -> Option<(Vec<Lexeme<'_>>, Vec<Span>)> {
    // The scanner counts characters.
    let offsets: Vec<usize> = source.char_indices().map(|(offset, _)| offset).chain([source.len()]).collect();
    let mut code = Vec::new();
    let mut comments = Vec::new();
    let mut possible_end = None;
    for token in gosyn::tokenize_source(source).ok()? {
        let span = *offsets.get(token.start)?..*offsets.get(token.end)?;
        if matches!(token.token, Token::Comment(_)) {
            comments.push(span);
            continue;
        }
        if let Some(end) = possible_end.filter(|&end| source[end..span.start].contains('\n')) {
            code.push(Lexeme { span: end..end, text: ";", is_number: false });
        }
        let text = &source[span.clone()];
        let may_end_statement = matches!(token.token, Token::Literal(..))
            || matches!(text, "break" | "continue" | "fallthrough" | "return" | "++" | "--" | ")" | "]" | "}");
        possible_end = may_end_statement.then_some(span.end);
        let is_number = matches!(token.token, Token::Literal(LitKind::Integer | LitKind::Float | LitKind::Imag, _));
        code.push(Lexeme { span, text, is_number });
    }
    Some((code, comments))
}

fn add_comments(outline: &mut Outline, code: &[Lexeme], comments: Vec<Span>) {
    let source = outline.source;
    let preambles = cgo_preambles(code);
    let examples = examples_with_output(source, code, &comments);
    // controller-gen copies comments into the schemas that it generates.
    let is_schema = source.contains("+kubebuilder:");
    let mut others = Vec::new();
    for span in comments {
        let comment = &source[span.clone()];
        if is_within(&preambles, &span) {
            outline.comment(span, comment, Reach::Attached);
        } else if is_within(&examples, &span) {
            // Only the last run of comments is the output, so it matters where a run ends.
            let gap = source[span.end..].chars().take_while(|c| c.is_whitespace());
            let ends_run = gap.filter(|&c| c == '\n').count() > 1 && source[span.end..].trim_start().starts_with('/');
            outline.comment(span, format!("{}{}", comment.trim_end(), if ends_run { "\n" } else { "" }), Reach::Place);
        } else if is_schema {
            outline.comment(span, comments::without_margins(comment), Reach::Line);
        } else if comment.starts_with("//line ") || comment.starts_with("//go:generate") {
            // These work only from the first column.
            outline.fact(span.start, "first column", source[..span.start].ends_with('\n').to_string());
            outline.comment(span, comment, Reach::Line);
        } else if BARE_DIRECTIVES.iter().any(|directive| comment.starts_with(directive)) {
            outline.comment(span, comment.trim_end(), Reach::Attached);
        } else {
            others.push(span);
        }
    }
    comments::add_directives(outline, others);
}

/// Whether `span` begins in one of `regions`, which are in order.
fn is_within(regions: &[Span], span: &Span) -> bool {
    regions.get(regions.partition_point(|region| region.end <= span.start)).is_some_and(|it| it.contains(&span.start))
}

/// The stretches before each `import "C"`, whose comments are C source.
fn cgo_preambles(code: &[Lexeme]) -> Vec<Span> {
    let mut preambles = Vec::new();
    let mut start = 0;
    for lexeme in code.iter().take_while(|lexeme| !matches!(lexeme.text, "func" | "var" | "const" | "type")) {
        match lexeme.text {
            ";" => start = lexeme.span.end,
            "\"C\"" | "`C`" => preambles.push(start..lexeme.span.start),
            _ => {}
        }
    }
    preambles
}

/// The bodies of the example functions whose output `go test` compares with a comment.
fn examples_with_output(source: &str, code: &[Lexeme], comments: &[Span]) -> Vec<Span> {
    let states_output = |span: &&Span| {
        let text = source[(*span).clone()].trim_start_matches(['/', '*']).trim_start().to_ascii_lowercase();
        text.starts_with("output:") || text.starts_with("unordered output:")
    };
    let outputs: Vec<usize> = comments.iter().filter(states_output).map(|span| span.start).collect();
    let mut bodies = Vec::new();
    let mut braces = Vec::new();
    for lexeme in code {
        match lexeme.text {
            "{" => braces.push(lexeme.span.start),
            "}" => {
                let body = braces.pop().unwrap_or_default()..lexeme.span.end;
                let next_output = outputs.get(outputs.partition_point(|&output| output < body.start));
                if braces.is_empty() && next_output.is_some_and(|output| body.contains(output)) {
                    bodies.push(body);
                }
            }
            _ => {}
        }
    }
    bodies
}
