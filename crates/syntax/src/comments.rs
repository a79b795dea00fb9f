//! Tells prose, which does not count, from directives: comments that some tool obeys.
//!
//! No list of tools is ever complete, so a comment also counts when it merely has the shape of a directive.

use crate::outline::{Outline, Reach, Span};

/// Directives that apply to a file, a region or a node, by how they begin. Lower case, like the other lists.
const PLACED: &[&str] = &[
    "#__",
    "@__",
    "%%",
    "-*-",
    "<amd-",
    "<reference",
    "@flow",
    "@format",
    "@generated",
    "@jest-",
    "@jsx",
    "@license",
    "@preserve",
    "@ts-check",
    "@ts-nocheck",
    "@vite",
    "biome-ignore-all",
    "cloud-config",
    "eslint ",
    "eslint-disable",
    "eslint-enable",
    "eslint-env",
    "exported ",
    "fall through",
    "fall-through",
    "falls through",
    "fallthrough",
    "global ",
    "globals ",
    "istanbul ",
    "jshint ",
    "jslint ",
    "prettier-ignore",
    "sourcemappingurl",
    "sourceurl",
    "spdx-",
    "webpack",
];

/// Directives that apply to the declaration or statement below them, by how they begin.
const ATTACHED: &[&str] = &["+build", "go:", "safety:"];

/// Directives that go on to the end of their run of comments, by how they begin.
const BLOCKS: &[&str] = &["/// ", "[[[", "deprecated:", "translators:"];

/// Other directives, by how they begin. Those of the form `tool: setting` would count by shape alone; being listed
/// says that they end with their line.
const LINES: &[&str] = &[
    "[end ",
    "bsub -",
    "command --",
    "databricks ",
    "magic ",
    "nopep8",
    "pbs -",
    "sbatch ",
    "[start ",
    "codeql",
    "flake8:",
    "fmt:",
    "isort:",
    "lgtm",
    "mypy:",
    "no cover",
    "no qa",
    "noinspection",
    "pragma",
    "pylint:",
    "pyright:",
    "renovate:",
    "ruff:",
    "type:",
    "vim:",
    "want \"",
    "want `",
    "yaml-language-server:",
];

/// Openings that only tools use.
const MARKS: &[&str] = &["/* GraphQL */", "/* HTML */", "/*:", "//!", "//#", "//~", "//@", "#!", "#@"];

/// Directives that tools find anywhere in a comment.
const ANYWHERE: &[&str] = &[
    "#nosec",
    "$flow",
    "$imagepolicy",
    ":allow",
    ":disable",
    ":ignore",
    ":skip",
    "@generated",
    "@license",
    "@preserve",
    "@ts-",
    "allowlist secret",
    "code generated",
    "do not edit",
    "do not submit",
    "_excl_",
    "eslint-disable",
    "eslint-enable",
    "nocommit",
    "nocov",
    "nolint",
    "noqa",
    "nosec ",
    "nosemgrep",
    "nosonar",
    "pragma:",
    "pylint:",
    "x-release-please",
];

/// Words that turn a tool on or off, as in `c8 ignore next` or `deno-lint-ignore`.
const SWITCHES: &[&str] = &["allow", "disable", "enable", "exclude", "expect", "ignore", "restore", "skip", "suppress"];

/// Switches that are common in prose, and so count only in a very short comment.
const TOGGLES: &[&str] = &["begin", "end", "off", "on", "start", "stop"];

/// Words that come before a switch in a sentence, as in `we ignore errors`.
const SENTENCE_OPENERS: &[&str] = &[
    "also", "always", "and", "at", "based", "but", "can", "depends", "don't", "i", "it", "just", "never", "not", "now",
    "only", "or", "so", "the", "then", "this", "to", "turn", "we", "will",
];

/// Words that introduce prose with a colon.
const PROSE_LABELS: &[&str] = &[
    "bug", "e.g.", "eg", "example", "fixme", "hack", "http", "https", "i.e.", "nb", "note", "ref", "see", "todo",
    "warning", "xxx",
];

/// A comment that a tool may obey.
#[derive(Clone, Copy)]
struct Directive {
    reach: Reach,
    /// Whether the comments on the following lines may be part of it.
    continues: bool,
}

/// Adds the directives among `comments`, which are in source order, to `outline`.
pub fn add_directives(outline: &mut Outline, comments: impl IntoIterator<Item = Span>) {
    let mut open_until = None;
    for span in comments {
        let comment = &outline.source[span.clone()];
        let continued = open_until.take().is_some_and(|end| are_adjacent(outline.source, end, span.start));
        let found = directive(comment);
        if continued || found.is_some_and(|directive| directive.continues) {
            open_until = Some(span.end);
        }
        if let Some(reach) = found.map(|directive| directive.reach).or(continued.then_some(Reach::Place)) {
            outline.comment(span, without_margins(comment), reach);
        }
    }
}

/// Whether only white space, and no blank line, lies between two offsets.
fn are_adjacent(source: &str, end: usize, start: usize) -> bool {
    source.get(end..start).is_some_and(|gap| gap.trim().is_empty() && gap.matches('\n').count() <= 1)
}

/// A comment's text without the white space that formatters change.
pub fn without_margins(comment: &str) -> String {
    match comment.strip_prefix('#') {
        // Formatters put a space after `#`, and the tools that read words accept either. `#!` and `#:` differ.
        Some(text) if text.starts_with(|c| !" !#:@".contains(c)) && !text.starts_with("cloud-") => {
            format!("# {}", text.trim_end())
        }
        _ => comment.lines().map(str::trim).collect::<Vec<_>>().join("\n"),
    }
}

/// Whether a tool may obey any part of `comment`.
pub fn has_directive(comment: &str) -> bool {
    directive(comment).is_some()
}

/// Whether `text` holds a directive that tools find even in the middle of prose.
pub fn names_a_tool(text: &str) -> bool {
    let text = format!("{} ", text.to_ascii_lowercase());
    // Compilers and linters reject the controls that reorder text, which can make code look like a comment.
    ANYWHERE.iter().any(|name| text.contains(name))
        || text.contains(|c| matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}'))
}

fn directive(comment: &str) -> Option<Directive> {
    let lower = comment.to_ascii_lowercase();
    let holds = |names: &[&str]| names.iter().any(|name| lower.contains(name));
    let spaced: Vec<String> = phrases(&lower).map(|phrase| phrase.replace('\t', " ") + " ").collect();
    let begins = |names: &[&str]| spaced.iter().any(|phrase| names.iter().any(|name| phrase.starts_with(name)));
    let (reach, continues) = if holds(&["@ts-ignore", "@ts-expect-error", "-next-line"]) {
        (Reach::NextLine, false)
    } else if holds(&["disable-line"]) {
        (Reach::Line, false)
    } else if begins(PLACED) || holds(&["code generated", "do not edit"]) || comment.starts_with("/*!") {
        (Reach::Place, false)
    } else if begins(BLOCKS) {
        (Reach::Attached, true)
    } else if names_a_tool(comment) || begins(LINES) {
        (Reach::Line, false)
    } else if begins(ATTACHED) {
        (Reach::Attached, false)
    } else if MARKS.iter().any(|mark| comment.starts_with(mark)) {
        (Reach::Line, false)
    } else if phrases(comment).any(|phrase| has_directive_shape(phrase) && !is_sentence(phrase)) {
        (if has_any(comment, SWITCHES) { Reach::Line } else { Reach::Beside }, true)
    } else if phrases(comment).any(has_directive_shape) {
        (Reach::Place, false)
    } else {
        return None;
    };
    // A comment of many lines has no one line to be about.
    let reach =
        if matches!(reach, Reach::Line | Reach::Beside) && comment.contains('\n') { Reach::Place } else { reach };
    Some(Directive { reach, continues })
}

/// The places where a directive may begin: each line, and after each further comment marker on it.
fn phrases(comment: &str) -> impl Iterator<Item = &str> {
    let is_hash = comment.starts_with('#');
    let text = comment.strip_suffix("*/").filter(|_| !is_hash).unwrap_or(comment);
    let margin: &[char] = if is_hash { &[] } else { &['/', '*'] };
    text.lines()
        .flat_map(move |line| line.split(if is_hash { "#" } else { " //" }))
        .map(move |phrase| phrase.trim_start().trim_start_matches(margin).trim())
}

fn has_directive_shape(phrase: &str) -> bool {
    let first = phrase.split_whitespace().next().unwrap_or_default();
    starts_with_sigil(first) || is_setting(first) || is_switch(phrase)
}

/// Whether `phrase` reads as a labelled sentence, such as `shortcut: the list is already sorted`.
fn is_sentence(phrase: &str) -> bool {
    let words: Vec<&str> = phrase.split_whitespace().collect();
    let is_plain = |word: &&str| word.chars().all(|c| c.is_alphabetic() || c == '\'');
    words.len() > 4
        && is_plain(&words[1])
        && is_plain(&words[2])
        && !words[..2].iter().any(|word| has_any(word, SWITCHES))
}

/// `@tag`, `+marker`, `$schema`, `<element>` and the like.
fn starts_with_sigil(word: &str) -> bool {
    word.strip_prefix(['@', '+', '!', '#', '$', '%', '<', ':', '~']).is_some_and(|name| {
        name.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_') && !name.starts_with("http")
    })
}

/// `tool: setting`, `tool:setting` or `key=value`, as against the label of a sentence, such as `Note:`.
fn is_setting(word: &str) -> bool {
    let Some((name, rest)) = word.split_once([':', '=']) else { return false };
    let is_name = name.starts_with(|c: char| c.is_ascii_alphabetic())
        && name.chars().all(|c| c.is_ascii_alphanumeric() || "-_./[]".contains(c));
    let is_capitalised_word = name.starts_with(char::is_uppercase) && name.chars().skip(1).all(char::is_lowercase);
    let is_prose = rest.starts_with(':') || is_one_of(name, PROSE_LABELS) || (is_capitalised_word && rest.is_empty());
    is_name && !is_prose
}

/// `tool-ignore`, `TOOL_OFF`, `tool off` or `tool ignore next -- reason`.
fn is_switch(phrase: &str) -> bool {
    let command = phrase.split(" -").next().and_then(|text| text.split(": ").next()).unwrap_or(phrase);
    let words: Vec<&str> = command.split_whitespace().collect();
    let Some(first) = words.first().filter(|word| word.starts_with(char::is_alphabetic)) else { return false };
    let name = first.split(|c: char| !c.is_alphanumeric() && !"-_.".contains(c)).next().unwrap_or(first);
    let switches = |word: &str, within: usize| {
        has_any(word, SWITCHES) || (words.len() <= within && has_any(word, TOGGLES) && !phrase.ends_with('.'))
    };
    if name.trim_end_matches('.').contains(['-', '_', '.']) && switches(name, 3) {
        return true;
    }
    name == *first && !is_one_of(first, SENTENCE_OPENERS) && (2..=5).contains(&words.len()) && switches(words[1], 2)
}

/// Whether a part of the compound `word` is one of `parts`.
fn has_any(word: &str, parts: &[&str]) -> bool {
    word.split(|c: char| !c.is_alphanumeric()).any(|part| is_one_of(part, parts))
}

fn is_one_of(word: &str, words: &[&str]) -> bool {
    words.iter().any(|listed| listed.eq_ignore_ascii_case(word))
}
