//! The labels that Swarm reads and writes.

use serde::Serialize;

pub const READY: &str = "status:ready";
pub const IN_PROGRESS: &str = "status:in-progress";
pub const NEEDS_AMEND: &str = "agent:needs-amend";
pub const NEEDS_REVIEW: &str = "agent:needs-review";
pub const NEEDS_MERGE: &str = "agent:needs-merge";
pub const ROUND_1: &str = "agent:round-1";
pub const ROUND_2: &str = "agent:round-2";
pub const REVIEW_CAPPED: &str = "agent:review-capped";
pub const CONFLICTED: &str = "agent:conflicted";
pub const HUMAN: &str = "agent:human";
pub const PAUSED: &str = "swarm:paused";
pub const RISK_HIGH: &str = "risk:high";

/// At most one of these is on an issue.
pub const NEXT_STEPS: [&str; 3] = [NEEDS_MERGE, NEEDS_AMEND, NEEDS_REVIEW];
/// What triage says about an open pull request; none outlives it.
pub const TRIAGED: [&str; 6] = [NEEDS_MERGE, NEEDS_AMEND, NEEDS_REVIEW, CONFLICTED, ROUND_1, REVIEW_CAPPED];

/// A label as it is created in a repository.
pub struct Definition {
    pub name: &'static str,
    pub color: &'static str,
    pub description: &'static str,
}

const fn define(name: &'static str, color: &'static str, description: &'static str) -> Definition {
    Definition { name, color, description }
}

/// Every label with a fixed name, apart from the sizes.
pub const ALL: [Definition; 15] = [
    define(READY, "0e8a16", "Approved with `swarm approve`; an agent may claim it"),
    define(IN_PROGRESS, "1d76db", "An agent has claimed it"),
    define(NEEDS_AMEND, "fbca04", "Its pull request needs an amend or a repair"),
    define(NEEDS_REVIEW, "fbca04", "Its pull request needs a review"),
    define(NEEDS_MERGE, "0e8a16", "Its pull request is green and reviewed"),
    define(ROUND_1, "c5def5", "One review round is spent"),
    define(ROUND_2, "d93f0b", "Set by hand: count both review rounds as spent"),
    define(REVIEW_CAPPED, "d93f0b", "Both review rounds are spent"),
    define(CONFLICTED, "e99695", "Its pull request conflicts with the base"),
    define(HUMAN, "b60205", "Needs a person; `swarm resume` hands it back"),
    define(PAUSED, "b60205", "While on any open issue, no agent starts and nothing merges"),
    define(RISK_HIGH, "d93f0b", "Needs two reviewers"),
    define("priority:P0", "b60205", "First in the queue; merges even when the default branch is red"),
    define("priority:P1", "d93f0b", "Ahead of P2"),
    define("priority:P2", "fef2c0", "Ahead of issues with no priority"),
];

/// An issue's labels. `Status: Ready` and `status:ready` are the same label here.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Labels(Vec<Label>);

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Label {
    /// GitHub's node id.
    pub id: String,
    /// In lower case, with no space around the colon.
    pub name: String,
    /// As the repository spells it.
    pub spelling: String,
}

/// The form in which label names are compared.
pub fn normal(name: &str) -> String {
    name.to_lowercase().split(':').map(str::trim).collect::<Vec<_>>().join(":")
}

impl Labels {
    pub fn insert(&mut self, id: &str, name: &str) {
        self.0.push(Label { id: id.into(), name: normal(name), spelling: name.into() });
    }

    /// The labels after `change`. `known` gives the ids of those that are added.
    pub fn apply(&mut self, change: &LabelChange, known: &Labels) {
        self.0.retain(|label| !change.remove.contains(&label.name));
        for name in &change.add {
            self.insert(known.iter().find(|label| label.name == *name).map_or("", |label| &label.id), name);
        }
    }

    pub fn iter(&self) -> impl Iterator<Item = &Label> {
        self.0.iter()
    }

    pub fn has(&self, name: &str) -> bool {
        self.0.iter().any(|label| label.name == name)
    }

    /// How `name` is spelled here, or `name` itself if it is new.
    pub fn spelling(&self, name: &str) -> String {
        self.0.iter().find(|label| label.name == name).map_or(name, |label| &label.spelling).into()
    }

    pub fn with_prefix<'a>(&'a self, prefix: &'a str) -> impl Iterator<Item = &'a str> {
        self.0.iter().map(|label| label.name.as_str()).filter(move |name| name.starts_with(prefix))
    }

    /// A `status:` label that a person chose, such as `status:blocked`.
    pub fn foreign_status(&self) -> Option<&str> {
        self.with_prefix("status:").find(|name| ![READY, IN_PROGRESS].contains(name))
    }

    /// 0 for `priority:P0`; an issue with no priority comes after P2.
    pub fn priority(&self) -> u8 {
        (0..3).find(|level| self.has(&format!("priority:p{level}"))).unwrap_or(3)
    }
}

/// Labels by name alone, each its own id.
impl<'a> FromIterator<&'a str> for Labels {
    fn from_iter<I: IntoIterator<Item = &'a str>>(names: I) -> Self {
        let mut labels = Self::default();
        names.into_iter().for_each(|name| labels.insert(name, name));
        labels
    }
}

/// The writes that take an issue's labels to what they should be.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct LabelChange {
    pub add: Vec<String>,
    pub remove: Vec<String>,
}

impl LabelChange {
    /// Plans for `name` to be present or absent, overriding any earlier plan for it.
    pub fn set(&mut self, current: &Labels, name: &str, wanted: bool) {
        self.add.retain(|planned| planned != name);
        self.remove.retain(|planned| planned != name);
        match (current.has(name), wanted) {
            (false, true) => self.add.push(name.into()),
            (true, false) => self.remove.push(name.into()),
            _ => {}
        }
    }

    pub fn is_empty(&self) -> bool {
        self.add.is_empty() && self.remove.is_empty()
    }
}
