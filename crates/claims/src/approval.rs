//! A maintainer's approval of an issue's exact title and body.

use serde::{Deserialize, Serialize};
use swarm_model::{Comment, Issue, Reason, Repository, marker, text};

const KIND: &str = "approve";

#[derive(Serialize, Deserialize)]
struct Marker {
    version: u32,
    scope_sha256: String,
}

/// The best that an issue's comments offer, from worst to best.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Approval {
    Missing,
    /// The marker is only in a quote or in code.
    Quoted,
    NotAnApprover,
    EditedByAnother,
    /// The issue was edited after it.
    Outdated,
    Current,
}

/// The comment that approves the issue as it stands.
pub fn comment(issue: &Issue) -> String {
    let marker = marker::write(KIND, &Marker { version: 1, scope_sha256: issue.scope_hash() });
    format!("{marker}\nApproved for agents, as the title and body read now. An edit needs a new approval.")
}

pub fn of(repo: &Repository, issue: &Issue) -> Approval {
    let hash = issue.scope_hash();
    let candidates = issue.comments.iter().filter(|comment| comment.body.contains("swarm-approve"));
    candidates.map(|comment| judge(repo, comment, &hash)).max().unwrap_or(Approval::Missing)
}

pub fn require(repo: &Repository, issue: &Issue) -> Result<(), Reason> {
    let (code, cause) = match of(repo, issue) {
        Approval::Current => return Ok(()),
        Approval::Outdated => ("edited", "was edited after it was approved"),
        Approval::Missing => ("not_approved", "has no approval"),
        Approval::Quoted => ("not_approved", "has no approval: the marker is quoted, in code or malformed"),
        Approval::NotAnApprover => ("not_approved", "has no approval: the marker was not posted by an approver"),
        Approval::EditedByAnother => ("not_approved", "has no approval: somebody else edited the approving comment"),
    };
    let number = issue.number;
    Err(Reason::new(code, format!("#{number} {cause}"), format!("A maintainer runs `swarm approve {number}`.")))
}

fn judge(repo: &Repository, comment: &Comment, hash: &str) -> Approval {
    // The author first, so that an outsider's Markdown is never parsed.
    if !comment.author.as_ref().is_some_and(|author| repo.is_approver(author)) {
        return Approval::NotAnApprover;
    }
    let hashes = hashes_outside_quotes_and_code(&text::unix_lines(&comment.body), repo.parsers.unquoted_html);
    if hashes.is_empty() {
        Approval::Quoted
    } else if comment.edited_by_other {
        Approval::EditedByAnother
    } else if hashes.iter().any(|approved| approved.eq_ignore_ascii_case(hash)) {
        Approval::Current
    } else {
        Approval::Outdated
    }
}

fn hashes_outside_quotes_and_code(body: &str, unquoted_html: fn(&str) -> String) -> Vec<String> {
    let body = body.trim_start_matches('\u{feff}');
    // As `swarm approve` writes it, the only marker comes first, where nothing can have opened a quote or code.
    let is_plain = body.starts_with("<!-- swarm-approve ") && body.matches("swarm-approve").count() == 1;
    let html = if is_plain { body.into() } else { unquoted_html(body) };
    // HTML has quotes and code of its own.
    let mut hashes = Vec::new();
    let mut depth = 0_u32;
    for tag in html.split('<').skip(1) {
        let name = tag.split(['>', ' ', '\n']).next().unwrap_or_default().to_ascii_lowercase();
        match name.as_str() {
            "blockquote" | "pre" | "code" | "q" => depth += 1,
            "/blockquote" | "/pre" | "/code" | "/q" => depth = depth.saturating_sub(1),
            _ if depth == 0 => hashes.extend(
                marker::read::<Marker>(KIND, &format!("<{tag}")).filter(|it| it.version == 1).map(|it| it.scope_sha256),
            ),
            _ => {}
        }
    }
    hashes
}

#[cfg(test)]
mod tests {
    use super::*;

    const MARKER: &str = r#"<!-- swarm-approve {"version":1,"scope_sha256":"ab"} -->"#;

    fn found(template: &str) -> bool {
        hashes_outside_quotes_and_code(&template.replace('M', MARKER), swarm_syntax::unquoted_html) == ["ab"]
    }

    #[test]
    fn a_marker_counts_in_plain_text() {
        for template in ["M", "\u{feff}M", "ok M thanks", "ok\n\n  M\n", "> old\n\nM", "```\nx\n```\nM", "- M"] {
            assert!(found(template), "{template:?}");
        }
    }

    #[test]
    fn a_marker_in_a_quote_or_in_code_does_not() {
        let templates = [
            "> M",
            "> said M",
            "> lazy\nline M",
            "- > M",
            "`M`",
            "``a ` M``",
            "```\nM\n```",
            "~~~html\nM",
            "````\n```\nM\n````",
            "text\n\n    M",
            "<pre>M</pre>",
            "<BLOCKQUOTE>\n\nM\n\n</BLOCKQUOTE>",
            "see <code>M</code>",
            "a \\M",
            "<!-- swarm-approve {} -->\n\n> M",
        ];
        for template in templates {
            assert!(!found(template), "{template:?}");
        }
    }
}
