//! Keeping other people's text as text.

/// CRLF and CR become LF.
pub fn unix_lines(text: &str) -> String {
    text.replace("\r\n", "\n").replace('\r', "\n")
}

/// Control characters, the marks that reorder text, and the invisible letters that only a model would read.
fn is_control(c: char) -> bool {
    c.is_control() || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{e0000}'..='\u{e007f}')
}

/// Safe to print on a terminal: lines and tabs stay, and every other control character is spelled out.
pub fn printable(text: &str) -> String {
    let mut safe = String::with_capacity(text.len());
    for c in unix_lines(text).chars() {
        if is_control(c) && !matches!(c, '\n' | '\t') { safe.extend(c.escape_unicode()) } else { safe.push(c) }
    }
    safe
}

/// Printable, on one line, and at most `limit` characters.
pub fn line(text: &str, limit: usize) -> String {
    let line = printable(text).split_whitespace().collect::<Vec<_>>().join(" ");
    if line.chars().count() <= limit {
        return line;
    }
    line.chars().take(limit.saturating_sub(1)).chain(['…']).collect()
}

/// One line of Markdown, also within a table cell, that shows `text` and can format, embed or summon nothing.
pub fn markdown(text: &str) -> String {
    let mut safe = String::with_capacity(text.len());
    for c in line(text, 2000).chars() {
        match c {
            '<' => safe.push_str("&lt;"),
            '>' => safe.push_str("&gt;"),
            '&' => safe.push_str("&amp;"),
            // Bots match their handle in the raw text, so not even a code span hides it from them.
            '@' => safe.push_str("@\u{200b}"),
            '\\' | '`' | '*' | '_' | '[' | ']' | '|' | '~' | '$' => safe.extend(['\\', c]),
            _ => safe.push(c),
        }
    }
    safe
}

/// Like [`markdown`], for our own sentences: a plain `command` or `label` keeps its code span.
pub fn prose(text: &str) -> String {
    let plain =
        |span: &str| !span.is_empty() && span.chars().all(|c| c.is_ascii_alphanumeric() || " -_:./=".contains(c));
    let pieces: Vec<&str> = text.split('`').collect();
    if pieces.len().is_multiple_of(2) || !pieces.iter().skip(1).step_by(2).all(|span| plain(span)) {
        return markdown(text);
    }
    markdown(text).split("\\`").enumerate().fold(String::new(), |done, (index, piece)| match index % 2 {
        0 => done + piece,
        _ => done + "`" + &piece.replace('\\', "") + "`",
    })
}

/// A code block that nothing inside it can close.
pub fn fenced(language: &str, content: &str) -> String {
    let fence = "`".repeat(content.split(|c| c != '`').map(str::len).max().unwrap_or_default().max(2) + 1);
    format!("{fence}{language}\n{content}\n{fence}")
}

/// One item of a list, however many lines it has.
pub fn list_item(text: &str) -> String {
    format!("- {}", text.replace('\n', "\n  "))
}

/// The text that [`prose`] was given.
pub fn from_prose(markdown: &str) -> String {
    let unescaped = markdown.trim().split("\\\\").map(|piece| piece.replace('\\', "")).collect::<Vec<_>>().join("\\");
    unescaped.replace("@\u{200b}", "@").replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&")
}

/// Printable, and safe in an Actions runner's log, which obeys a line that starts with `::`, and `##[` anywhere.
///
/// The runner may overlook invisible characters when it compares, so here only a printed ASCII character or a space
/// counts as breaking either sequence up.
pub fn without_workflow_commands(text: &str) -> String {
    let defuse = |line: &str| {
        let is_command = line.chars().filter(char::is_ascii_graphic).take(2).eq([':', ':']);
        format!("{}{}", if is_command { "> " } else { "" }, without_legacy_commands(line))
    };
    printable(text).split('\n').map(defuse).collect::<Vec<_>>().join("\n")
}

fn without_legacy_commands(text: &str) -> String {
    let mut safe = String::with_capacity(text.len());
    let mut hashes = 0;
    for c in text.chars() {
        if c == '[' && hashes >= 2 {
            safe.push(' ');
        }
        if c == '#' {
            hashes += 1;
        } else if c == ' ' || c.is_ascii_graphic() {
            hashes = 0;
        }
        safe.push(c);
    }
    safe
}

/// The same JSON value, spelled so that neither a terminal nor a runner finds a command in it.
pub fn inert_json(json: &str) -> String {
    let mut safe = String::with_capacity(json.len());
    for c in json.replace("##[", "#\\u0023[").chars() {
        match is_control(c) {
            true => safe.extend(c.encode_utf16(&mut [0; 2]).iter().map(|unit| format!("\\u{unit:04x}"))),
            false => safe.push(c),
        }
    }
    safe
}

/// `1 file`, `2 files`.
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn prose_reads_back_as_it_was_given() {
        for text in ["run `swarm resume 7` on `my_branch`", r"C:\new\\*_[x] `a|b` &lt; <b> & @me\", "a lone ` tick"] {
            assert_eq!(from_prose(&prose(text)), text);
        }
    }

    #[test]
    fn markdown_formats_and_summons_nothing() {
        assert_eq!(markdown("a|b\n<img> [x](y) @bot"), "a\\|b &lt;img&gt; \\[x\\](y) @\u{200b}bot");
    }

    #[test]
    fn prose_keeps_only_plain_code_spans() {
        assert_eq!(prose("run `swarm resume 7` for a_b"), "run `swarm resume 7` for a\\_b");
        assert_eq!(prose("`@bot` <b>"), "\\`@\u{200b}bot\\` &lt;b&gt;");
        assert_eq!(prose("a ` b"), "a \\` b");
    }

    #[test]
    fn workflow_commands_are_defused() {
        assert_eq!(without_workflow_commands("a::b\r  ::error::x ##[group]"), "a::b\n>   ::error::x ## [group]");
        let value = serde_json::json!("##[x] \u{9b}\u{e0041}");
        let inert = inert_json(&value.to_string());
        assert!(inert.is_ascii() && !inert.contains("##["));
        assert_eq!(serde_json::from_str::<serde_json::Value>(&inert).unwrap(), value);
    }

    #[test]
    fn terminal_escapes_are_spelled_out() {
        assert_eq!(printable("a\u{1b}[2J\r\nb"), "a\\u{1b}[2J\nb");
    }
}
