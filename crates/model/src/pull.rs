//! Facts about a pull request. Every list is complete: a read that is not fails instead.

use serde::{Deserialize, Serialize};

use crate::{Actor, BranchRules, Comment, GATE, PrNumber, Sha, Timestamp};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all(serialize = "snake_case", deserialize = "SCREAMING_SNAKE_CASE"))]
pub enum PrState {
    Open,
    Merged,
    Closed,
}

/// A pull request from an issue's work branch, in this repository and not a fork.
#[derive(Clone, Debug)]
pub struct PrSummary {
    pub number: PrNumber,
    pub state: PrState,
    pub head: Sha,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum Mergeable {
    Mergeable,
    Conflicting,
    /// GitHub has not worked it out yet.
    #[serde(other)]
    Unknown,
}

/// Whether GitHub would merge it for somebody who cannot bypass the rules.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum MergeState {
    #[serde(alias = "UNSTABLE", alias = "HAS_HOOKS")]
    Clean,
    /// A strict rule wants the branch updated first.
    Behind,
    #[serde(alias = "DIRTY", alias = "DRAFT")]
    Blocked,
    #[serde(other)]
    Unknown,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum CheckState {
    Passed,
    /// Skipped or neutral: it satisfies a rule, and proves nothing.
    Skipped,
    Pending,
    Failed,
}

/// A check run or a commit status. Superseded runs are listed too.
#[derive(Clone, Debug, Serialize)]
pub struct Check {
    pub name: String,
    pub state: CheckState,
    /// When it last changed, if it has started.
    pub at: Option<Timestamp>,
    /// A check run's id, which rises with each rerun and is also its Actions job's id.
    pub id: Option<u64>,
    /// The App's slug, or the login that posted the status.
    pub source: Option<String>,
    pub app_id: Option<u64>,
    /// The Actions workflow's name, and the event that started it.
    pub workflow: Option<String>,
    pub event: Option<String>,
    /// A status's description, or a check run's title and text: a review bot may give its result there.
    #[serde(skip)]
    pub description: String,
    pub url: Option<String>,
}

impl Check {
    /// A commit status.
    pub fn status(name: &str, state: CheckState, description: String, at: Timestamp) -> Self {
        let (name, at) = (name.into(), Some(at));
        Self {
            name,
            state,
            at,
            id: None,
            source: None,
            app_id: None,
            workflow: None,
            event: None,
            description,
            url: None,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum ReviewState {
    Approved,
    ChangesRequested,
    Commented,
    Pending,
    /// Only where GitHub no longer says what it was before; see [`Review::dismissed`].
    Dismissed,
}

#[derive(Clone, Debug, Default)]
pub struct InlineComment {
    pub body: String,
    pub path: String,
    pub line: Option<u32>,
    /// The commit that it was made on. GitHub's `commit_id` moves; this does not.
    pub original_commit: Option<Sha>,
    pub is_reply: bool,
    pub edited_by_other: bool,
    /// A severity that GitHub keeps outside the text.
    pub severity: Option<String>,
}

#[derive(Clone, Debug)]
pub struct Review {
    pub author: Option<Actor>,
    pub author_can_push: bool,
    pub edited_by_other: bool,
    /// The state that it was submitted with, even if it was dismissed since.
    pub state: ReviewState,
    pub dismissed: bool,
    pub body: String,
    pub commit: Option<Sha>,
    pub submitted_at: Option<Timestamp>,
    pub comments: Vec<InlineComment>,
}

#[derive(Clone, Debug)]
pub struct PullRequest {
    pub id: String,
    pub number: PrNumber,
    pub title: String,
    pub state: PrState,
    pub draft: bool,
    pub author: Option<Actor>,
    pub created_at: Timestamp,
    pub from_fork: bool,
    pub head_branch: String,
    pub head: Sha,
    pub base_branch: String,
    /// The base branch's tip now.
    pub base: Sha,
    pub rules: BranchRules,
    pub mergeable: Mergeable,
    pub merge_state: MergeState,
    /// The branch rules still want an approval, a code owner's for instance.
    pub awaits_approval: bool,
    pub auto_merge_armed: bool,
    pub in_merge_queue: bool,
    /// When a merge queue threw it out. Being taken out on purpose does not count.
    pub dequeued_at: Vec<Timestamp>,
    /// It changes something under `.github/`.
    pub changes_github_dir: bool,
    /// Its newest commits, oldest first.
    pub commits: Vec<Sha>,
    /// On the head.
    pub checks: Vec<Check>,
    /// Oldest first.
    pub reviews: Vec<Review>,
    /// Oldest first.
    pub comments: Vec<Comment>,
}

impl PullRequest {
    /// The gate as it is published on the head.
    pub fn gate(&self) -> Option<&Check> {
        self.checks.iter().find(|check| check.name == GATE && check.id.is_none())
    }

    pub fn gate_is_open(&self) -> bool {
        self.gate().is_some_and(|gate| gate.state == CheckState::Passed)
    }
}
