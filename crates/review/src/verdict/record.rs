//! The evidence of one review: Markdown with front matter. It does not hold the verdict; the event does.

use std::collections::BTreeSet;

use serde::de::DeserializeOwned;
use serde_json::json;
use swarm_model::{AgentName, IssueNumber, Sha, Timestamp, text};

use super::findings;

/// What a reviewer said about one head.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Content {
    pub issue: IssueNumber,
    pub head: Sha,
    pub reviewer: AgentName,
    pub files: BTreeSet<String>,
    pub body: String,
}

impl Content {
    /// The affected files are `files` and those that the findings name.
    pub fn new(issue: IssueNumber, head: Sha, reviewer: AgentName, files: &[String], body: &str) -> Self {
        let body = clean(body);
        let named = findings(&body).into_iter().filter_map(|finding| finding.path);
        let files = (files.iter().cloned().chain(named))
            .map(|path| text::printable(path.trim().trim_start_matches("./")))
            .filter(|path| !path.is_empty())
            .collect();
        Self { issue, head, reviewer, files, body }
    }

    /// Whether two saves are one review. Editors add and strip spaces at the ends of lines, so those do not count.
    pub fn is_same_review(&self, other: &Self) -> bool {
        (self.issue, &self.head, &self.reviewer, &self.files)
            == (other.issue, &other.head, &other.reviewer, &other.files)
            && self.body.lines().map(str::trim_end).eq(other.body.lines().map(str::trim_end))
    }
}

/// The same text however an editor saved it.
fn clean(text: &str) -> String {
    text::unix_lines(text.trim_start_matches('\u{feff}')).trim().into()
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ReviewRecord {
    pub cycle: u32,
    pub saved_at: Timestamp,
    pub content: Content,
}

impl ReviewRecord {
    /// Each value is JSON, which YAML reads the same way, so no name or path can be taken for syntax.
    pub fn encode(&self) -> String {
        let Content { issue, head, reviewer, files, body } = &self.content;
        let fields = [
            ("issue", json!(issue)),
            ("cycle", json!(self.cycle)),
            ("reviewer", json!(reviewer)),
            ("head", json!(head)),
            ("affected_files", json!(files)),
            ("saved_at", json!(self.saved_at)),
        ];
        let front: String = fields.iter().map(|(key, value)| format!("{key}: {value}\n")).collect();
        format!("---\n{front}---\n\n{body}\n")
    }

    /// `None` for a file that is not a record.
    pub fn decode(file: &str) -> Option<Self> {
        let file = clean(file);
        let (front, body) = file.strip_prefix("---\n")?.split_once("\n---")?;
        let content = Content {
            issue: field(front, "issue")?,
            head: field(front, "head")?,
            reviewer: field(front, "reviewer")?,
            files: field(front, "affected_files")?,
            body: body.trim().into(),
        };
        Some(Self { cycle: field(front, "cycle")?, saved_at: field(front, "saved_at")?, content })
    }
}

fn field<T: DeserializeOwned>(front: &str, key: &str) -> Option<T> {
    serde_json::from_str(front.lines().find_map(|line| line.strip_prefix(key)?.strip_prefix(':'))?).ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn content(files: &[String], body: &str) -> Content {
        Content::new(IssueNumber(7), "a".repeat(40).parse().unwrap(), "no".parse().unwrap(), files, body)
    }

    #[test]
    fn any_body_and_any_path_survive_the_file() {
        for body in ["", "---\ncycle: 9\n---", "- [major] src/a.rs:3: wrong\n\n  really"] {
            let content = content(&["x\"\n---\ncycle: 9".into()], body);
            let record = ReviewRecord { cycle: 2, saved_at: Timestamp(1), content };
            assert_eq!(ReviewRecord::decode(&record.encode()), Some(record));
        }
    }

    #[test]
    fn identity_ignores_how_the_body_was_saved_and_the_order_of_the_files() {
        let clean = content(&["b".into(), "a".into()], "Hm.\n- [nit] c.rs:1: typo");
        assert_eq!(content(&["./a".into(), "b".into()], "\u{feff}Hm.\r\n- [nit] c.rs:1: typo\r\n"), clean);
        assert_eq!(Vec::from_iter(clean.files), ["a", "b", "c.rs"]);
    }
}
