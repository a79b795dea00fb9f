//! YAML: indentation, flow or block style, comments and harmless quotes do not count. The order of keys, anchors,
//! tags and documents do, as do quotes that some version of YAML would read as a change of type.

use saphyr_parser::{Event, Parser, ScalarStyle, Tag};

use crate::comments;
use crate::depth::MAX_NESTING;
use crate::outline::{Form, Outline, Piece, Reach, Span};

/// Words that YAML 1.1 or 1.2 reads as something other than a string, unless they are quoted.
const TYPED_WORDS: [&str; 12] = ["y", "n", "yes", "no", "on", "off", "true", "false", "null", "nan", "inf", "infinity"];

/// What the next node in an open collection is.
#[derive(PartialEq)]
enum Slot {
    Item,
    Key,
    Value,
}

pub fn form(source: &str) -> Option<Form<'_>> {
    // YAML 1.1 ends a line, and so a comment, at these; YAML 1.2 does not.
    if source.contains(['\u{85}', '\u{2028}', '\u{2029}']) || is_template(source) {
        return None;
    }
    // The parser counts characters.
    let offsets: Vec<usize> = source.char_indices().map(|(offset, _)| offset).collect();
    let offset = |index: usize| offsets.get(index).copied().unwrap_or(source.len());

    // Events carry the structure. The outline only places comments among the scalars.
    let mut form = Form::new();
    let mut outline = Outline::new(source);
    let mut slots = Vec::new();
    for event in Parser::new_from_str(source) {
        let (event, marks) = event.ok()?;
        let span = offset(marks.start.index())..offset(marks.end.index());
        let is_key = slots.last() == Some(&Slot::Key);
        if matches!(event, Event::Scalar(..) | Event::Alias(_) | Event::SequenceStart(..) | Event::MappingStart(..))
            && let Some(slot) = slots.last_mut().filter(|slot| **slot != Slot::Item)
        {
            *slot = if is_key { Slot::Value } else { Slot::Key };
        }
        match &event {
            // A collection as a key is nearly always a template's `{{ name }}`.
            Event::SequenceStart(..) | Event::MappingStart(..) if is_key || slots.len() == MAX_NESTING => return None,
            Event::SequenceStart(anchor, tag) | Event::MappingStart(anchor, tag) => {
                let is_mapping = matches!(event, Event::MappingStart(..));
                slots.push(if is_mapping { Slot::Key } else { Slot::Item });
                form.extend(properties(*anchor, tag.as_deref()));
                form.push(Piece::Open(is_mapping.into()));
            }
            Event::SequenceEnd | Event::MappingEnd => {
                slots.pop();
                form.push(Piece::Close);
            }
            Event::Scalar(value, style, anchor, tag) => {
                form.extend(properties(*anchor, tag.as_deref()));
                let is_block = matches!(style, ScalarStyle::Literal | ScalarStyle::Folded);
                let sort = if *style == ScalarStyle::Plain && (tag.is_some() || !is_always_a_string(value)) {
                    "plain"
                } else if is_block && span.end == source.len() && !source.ends_with('\n') {
                    // Readers differ on whether this ends in a line break.
                    "unfinished block"
                } else {
                    "string"
                };
                form.push(Piece::Value(sort, value.to_string()));
                if !span.is_empty() && !value.is_empty() {
                    outline.value(span.start..span.start, "scalar", "");
                }
            }
            Event::Alias(anchor) => form.push(Piece::Value("alias", anchor.to_string())),
            Event::DocumentStart(_) => {
                if !form.is_empty() {
                    outline.fact(span.start, "document", "");
                }
                form.push(Piece::Token("---"));
            }
            Event::DocumentEnd | Event::StreamStart | Event::StreamEnd | Event::Nothing => {}
        }
    }
    form.extend(source.lines().filter(|line| line.starts_with('%')).chain(anchor_names(source)).map(Piece::Token));

    let comments = possible_comments(source);
    for span in comments.iter().filter(|&span| is_version(&source[span.clone()])) {
        outline.comment(span.clone(), comments::without_margins(&source[span.clone()]), Reach::Line);
    }
    comments::add_directives(&mut outline, comments);
    form.extend(outline.finish());
    Some(form)
}

/// Whether a template engine may read the file before any YAML parser does, comments and quotes included.
/// The `${{ }}` of GitHub Actions is expanded after parsing.
fn is_template(source: &str) -> bool {
    source.contains("{%")
        || source.contains("<%")
        || source.match_indices("{{").any(|(at, _)| !source[..at].ends_with('$'))
}

/// A node's anchor, which the parser numbers, and its tag.
fn properties<'s>(anchor: usize, tag: Option<&Tag>) -> impl Iterator<Item = Piece<'s>> {
    let anchor = (anchor != 0).then(|| Piece::Value("anchor", anchor.to_string()));
    anchor.into_iter().chain(tag.map(|tag| Piece::Value("tag", format!("{} {}", tag.handle, tag.suffix))))
}

/// The parser drops the names of anchors, so this is every word that looks like one.
fn anchor_names(source: &str) -> impl Iterator<Item = &str> {
    let words =
        source.lines().flat_map(|line| line.split([' ', '\t', '[', '{', ',']).take_while(|it| !it.starts_with('#')));
    words.filter(|word| word.strip_prefix('&').is_some_and(|name| name.starts_with(char::is_alphanumeric)))
}

/// Whether every schema reads `value` as a string even without quotes.
fn is_always_a_string(value: &str) -> bool {
    let starts_like_text = value.starts_with(|c: char| c.is_alphabetic() || c == '/' || c == '$')
        || ["./", "../", "--"].iter().any(|prefix| value.starts_with(prefix));
    starts_like_text && !TYPED_WORDS.iter().any(|word| word.eq_ignore_ascii_case(value))
}

/// The parser drops comments, so this is the rest of each line from a `#` that follows white space. Some of these are
/// inside strings, which can only make more of the file count.
fn possible_comments(source: &str) -> Vec<Span> {
    let mut spans = Vec::new();
    let mut start = 0;
    for line in source.split('\n') {
        let opens_comment = |&at: &usize| at == 0 || line[..at].ends_with([' ', '\t']);
        if let Some(at) = line.match_indices('#').map(|(at, _)| at).find(opens_comment) {
            spans.push(start + at..start + line.len());
        }
        start += line.len() + 1;
    }
    spans
}

/// Dependabot and Renovate read the `# v1.2.3` beside a pinned commit.
fn is_version(comment: &str) -> bool {
    let text = comment.trim_start_matches(['#', ' ']).trim_end();
    text.trim_start_matches('v').starts_with(|c: char| c.is_ascii_digit()) && !text.contains(' ')
}
