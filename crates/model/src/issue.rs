//! Facts about an issue. Every list is complete: a read that is not fails instead.

use serde::Serialize;
use sha2::{Digest, Sha256};

use crate::{IssueNumber, Labels, Timestamp};

/// A user or an App. A deleted account is no actor at all.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Actor {
    /// In lower case, without `[bot]`.
    pub login: String,
    pub bot: bool,
}

impl Actor {
    /// Reads a login as REST or a person spells it: `name[bot]` is an App, and a leading `@` is dropped.
    pub fn parse(login: &str) -> Self {
        let login = login.trim().trim_start_matches('@').to_lowercase();
        match login.strip_suffix("[bot]") {
            Some(name) => Self { login: name.into(), bot: true },
            None => Self { login, bot: false },
        }
    }
}

/// A comment on an issue, or in a pull request's conversation.
#[derive(Clone, Debug, Default)]
pub struct Comment {
    pub id: String,
    pub author: Option<Actor>,
    /// Any writer can edit anybody's comment, so an edited one speaks for nobody.
    pub edited_by_other: bool,
    /// GitHub shows no tie between its author and the repository. Only a private member can be that and have a role.
    pub by_stranger: bool,
    pub body: String,
    pub created_at: Timestamp,
    pub updated_at: Timestamp,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum BlockerState {
    Open,
    Done,
    NotPlanned,
}

/// An issue that another is marked as blocked by.
#[derive(Clone, Debug, Serialize)]
pub struct Blocker {
    pub number: IssueNumber,
    /// `owner/name`, if it is in another repository.
    pub repository: Option<String>,
    pub state: BlockerState,
}

#[derive(Clone, Debug, Default)]
pub struct Issue {
    pub id: String,
    pub number: IssueNumber,
    pub title: String,
    pub body: String,
    pub open: bool,
    pub created_at: Timestamp,
    pub labels: Labels,
    /// Logins, in lower case.
    pub assignees: Vec<String>,
    pub blockers: Vec<Blocker>,
    /// GitHub's count, which includes blockers that this token cannot see.
    pub open_blockers: u32,
    /// Oldest first.
    pub comments: Vec<Comment>,
}

impl Issue {
    /// The hash that an approval names: it covers the exact title and body, apart from line endings.
    pub fn scope_hash(&self) -> String {
        #[derive(Serialize)]
        struct Scope<'a> {
            body: &'a str,
            title: &'a str,
            version: u32,
        }
        let (title, body) = (crate::text::unix_lines(&self.title), crate::text::unix_lines(&self.body));
        let scope = Scope { body: body.trim_end_matches('\n'), title: title.trim_end_matches('\n'), version: 1 };
        format!("{:x}", Sha256::digest(serde_json::to_vec(&scope).expect("strings serialise")))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn hash(title: &str, body: &str) -> String {
        Issue { title: title.into(), body: body.into(), ..Issue::default() }.scope_hash()
    }

    #[test]
    fn the_hash_is_the_documented_one() {
        assert_eq!(hash("Add retry", ""), "43eba3bbe6ba7eba25d8ebd77e07bfc84552ca4e23acfadf6d8849b567a8bdef");
    }

    #[test]
    fn only_line_endings_are_ignored() {
        assert_eq!(hash("T", "a\r\nb\rc\r\n\n"), hash("T", "a\nb\nc"));
        assert_ne!(hash("T", "a "), hash("T", "a"));
        assert_ne!(hash("Ta", ""), hash("T", "a"));
    }
}
