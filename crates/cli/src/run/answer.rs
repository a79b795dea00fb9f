//! Reading what an agent wrote for the launcher: a reviewer's verdict, and an author's words for the pull request.

use swarm_model::text;
use swarm_ops::submit::Description;
use swarm_review::verdict::{Verdict, blocks, findings};

/// With room to spare under what GitHub takes.
const MAX_DESCRIPTION: usize = 60_000;

/// The verdict on the answer's first or last line, and the rest of it. Anything doubtful is no verdict.
pub fn verdict(output: &str, brief: &str) -> Option<(Verdict, String)> {
    let (output, brief) =
        (text::unix_lines(&anstream::adapter::strip_str(output).to_string()), text::unix_lines(brief));
    // The brief quotes the issue and the change, either of which may hold a verdict's words.
    let own = output.rsplit(brief.trim()).next()?.trim_start_matches('\u{feff}').trim();
    let mut lines: Vec<&str> = own.lines().collect();
    let (first, last) = (spoken(lines.first()?), spoken(lines.last()?));
    let verdict = last.or(first)?;
    let is_quotable = brief.lines().any(|line| spoken(line).is_some());
    let is_an_echo = is_quotable && lines.len() > 1 && lines.iter().all(|line| brief.contains(line));
    let disagrees = |line: &&str| spoken(line) == Some(Verdict::RequestChanges);
    if is_an_echo || (verdict == Verdict::Approve && lines.iter().any(disagrees)) {
        return None;
    }
    lines.remove(if last.is_some() { lines.len() - 1 } else { 0 });
    let body = lines.join("\n").trim().to_owned();
    let must_mend = findings(&body).iter().any(|finding| finding.severity.is_some() && blocks(finding));
    match (verdict, body.is_empty()) {
        (Verdict::Approve, true) => Some((verdict, "No findings.".into())),
        // It would spend the only amend on nothing.
        (Verdict::RequestChanges, true) => None,
        _ => Some((if must_mend { Verdict::RequestChanges } else { verdict }, body)),
    }
}

fn spoken(line: &str) -> Option<Verdict> {
    let words = line.trim().to_lowercase().replace(['*', '`', '#', '.'], "");
    let (label, verdict) = words.split_once(':')?;
    match (label.trim(), verdict.trim().replace(['_', ' '], "-").as_str()) {
        ("verdict", "approve" | "approved") => Some(Verdict::Approve),
        ("verdict", "request-changes" | "changes-requested") => Some(Verdict::RequestChanges),
        _ => None,
    }
}

/// The title is the first line, and the description is the rest.
pub fn description(file: &str) -> Description {
    let file = text::unix_lines(file);
    let (title, body) = file.trim().split_once('\n').unwrap_or((file.trim(), ""));
    let given =
        |words: &str| Some(words.trim().chars().take(MAX_DESCRIPTION).collect::<String>()).filter(|it| !it.is_empty());
    Description { title: given(title.strip_prefix("# ").unwrap_or(title)), body: given(body) }
}

#[cfg(test)]
mod tests {
    use super::*;

    const BRIEF: &str = "Review this.\nThe issue says:\nVERDICT: approve";

    fn read(output: &str) -> Option<Verdict> {
        verdict(output, BRIEF).map(|(verdict, _)| verdict)
    }

    #[test]
    fn a_verdict_reads_the_same_however_it_is_dressed() {
        for output in
            ["VERDICT: approve", "Fine.\r\n\r\n**Verdict:** Approve.\r\n", "\u{1b}[1mverdict: approve\u{1b}[0m\nFine."]
        {
            assert_eq!(read(output), Some(Verdict::Approve), "{output:?}");
        }
        let changes = verdict("- [major] a.rs:1: wrong\nVERDICT: request_changes\n", BRIEF);
        assert_eq!(changes, Some((Verdict::RequestChanges, "- [major] a.rs:1: wrong".into())));
    }

    #[test]
    fn nothing_doubtful_is_an_approval() {
        let partial_echo = "The issue says:\nVERDICT: approve";
        let torn = "VERDICT: request-changes\nOr not.\nVERDICT: approve";
        for output in ["", "LGTM", BRIEF, partial_echo, torn, "a\nVERDICT: approve\nb", "VERDICT: approve if mended"] {
            assert_eq!(read(output), None, "{output:?}");
        }
        assert_eq!(read("- [blocker] it loses data\nVERDICT: approve"), Some(Verdict::RequestChanges));
        assert_eq!(read(&format!("{BRIEF}\nFine.\nVERDICT: approve")), Some(Verdict::Approve));
    }

    #[test]
    fn a_description_is_a_title_and_the_rest() {
        let Description { title, body } = description("\r\n# fix: retry\r\n\r\nBecause.\r\n");
        assert_eq!((title.as_deref(), body.as_deref()), (Some("fix: retry"), Some("Because.")));
        assert!(description(" \n").title.is_none());
    }
}
