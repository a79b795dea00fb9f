//! In a `/** */` comment, tags count, since type checkers, test runners and generators read them; descriptions do not.

use crate::comments;

/// Tags that hold nothing but prose.
const PROSE_TAGS: [&str; 9] =
    ["@author", "@desc", "@description", "@file", "@fileoverview", "@remarks", "@see", "@summary", "@todo"];

/// Tags of the form `@tag {type} name description`.
const NAMED_TAGS: [&str; 5] = ["@arg", "@argument", "@param", "@prop", "@property"];

/// Tags of the form `@tag {type} description`.
const TYPED_TAGS: [&str; 4] = ["@return", "@returns", "@throws", "@yields"];

/// What counts of a JSDoc comment. `None` for any other comment, and for one whose prose may hold a directive.
pub fn tags_that_count(comment: &str) -> Option<String> {
    let inner = comment.strip_prefix("/**")?.strip_suffix("*/")?;
    let lines: Vec<&str> = inner.lines().map(without_margin).collect();
    let text = lines.join("\n");

    let starts_tag = |&at: &usize| text[..at].chars().next_back().is_none_or(|c| c.is_whitespace() || "*}".contains(c));
    let mut bounds: Vec<usize> = text.match_indices('@').map(|(at, _)| at).filter(starts_tag).collect();
    bounds.push(text.len());
    let description = &text[..bounds[0]];
    if comments::names_a_tool(&text) || text.contains("-next-line") || comments::has_directive(description) {
        return None;
    }
    if description.contains("```") {
        // Deno and Vitest can run fenced examples.
        return Some(text);
    }
    let tags = bounds.windows(2).map(|pair| without_description(text[pair[0]..pair[1]].trim_end()));
    Some(tags.filter(|tag| !tag.is_empty()).collect::<Vec<_>>().join("\n"))
}

/// Indentation after the `*` stays: some tags hold YAML.
fn without_margin(line: &str) -> &str {
    let line = line.trim();
    line.strip_prefix('*').unwrap_or(line)
}

fn without_description(tag: &str) -> &str {
    let name = tag.split(|c: char| c.is_whitespace() || c == '{').next().unwrap_or(tag);
    if PROSE_TAGS.contains(&name) {
        return "";
    }
    if !NAMED_TAGS.contains(&name) && !TYPED_TAGS.contains(&name) {
        return tag;
    }
    let mut rest = &tag[name.len()..];
    if rest.trim_start().starts_with('{') {
        rest = after_term(rest);
    }
    if NAMED_TAGS.contains(&name) {
        rest = after_term(rest);
    }
    // The type may also follow the name. Brackets in a string can throw the count off, so quotes keep everything.
    let kept = &tag[..tag.len() - rest.len()];
    if rest.trim_start().starts_with('{') || (kept.contains(['"', '\'', '`']) && rest.contains(['}', ']'])) {
        tag
    } else {
        kept
    }
}

/// `text` after its first word, where white space inside brackets does not end a word.
fn after_term(text: &str) -> &str {
    let text = text.trim_start();
    let mut depth = 0_usize;
    for (at, character) in text.char_indices() {
        match character {
            '{' | '[' => depth += 1,
            '}' | ']' => depth = depth.saturating_sub(1),
            _ if depth == 0 && character.is_whitespace() => return &text[at..],
            _ => {}
        }
    }
    ""
}
