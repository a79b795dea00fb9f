//! Turns reviews, comments and checks into evidence: who said what about which head.

mod bot;
mod peer;
mod person;

use std::fmt;

use serde::Serialize;
use swarm_model::{AgentName, InlineComment, PullRequest, Record, Review, ReviewState, Sha, SortOn, Timestamp, text};

pub(crate) use self::peer::is_from_writer;
use crate::Profiles;
use crate::verdict::event::Event;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(tag = "kind", content = "name", rename_all = "snake_case")]
pub enum Reviewer {
    /// By login.
    Person(String),
    /// By profile name.
    Bot(String),
    Peer(AgentName),
}

impl fmt::Display for Reviewer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Person(name) | Self::Bot(name) => f.pad(name),
            Self::Peer(name) => name.fmt(f),
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Finding {
    /// Absent if the reviewer gave none, or it could not be read.
    pub severity: Option<String>,
    pub path: Option<String>,
    pub line: Option<u32>,
    pub text: String,
}

/// `path:line: text`, as far as it has those.
impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (&self.path, self.line) {
            (Some(path), Some(line)) => write!(f, "{path}:{line}: {}", self.text),
            (Some(path), None) => write!(f, "{path}: {}", self.text),
            (None, _) => f.write_str(&self.text),
        }
    }
}

impl Finding {
    /// What a reviewer said about the change as a whole.
    pub(crate) fn general(words: &str) -> Self {
        let words = text::unix_lines(words);
        let text = if words.trim().is_empty() { "Changes were requested, with no reason given." } else { words.trim() };
        Self { text: text.into(), ..Self::default() }
    }

    fn inline(comment: &InlineComment) -> Self {
        Self { path: Some(comment.path.clone()), line: comment.line, ..Self::general(&comment.body) }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    /// Nothing at or above the floor, or nothing to review.
    Clean,
    Blocking,
    /// The reviewer read nothing.
    OutOfQuota,
}

/// One trusted review.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Evidence {
    pub reviewer: Reviewer,
    /// The commit that was read.
    pub head: Sha,
    pub at: Timestamp,
    pub outcome: Outcome,
    pub dismissed: bool,
    /// Not empty exactly when the outcome is blocking.
    pub blocking: Vec<Finding>,
    /// Below the floor: listed, and owed by nobody.
    pub minor: Vec<Finding>,
}

impl Evidence {
    fn new(reviewer: Reviewer, head: Sha, at: Timestamp, blocking: Vec<Finding>, minor: Vec<Finding>) -> Self {
        let outcome = if blocking.is_empty() { Outcome::Clean } else { Outcome::Blocking };
        Self { reviewer, head, at, outcome, dismissed: false, blocking, minor }
    }
}

/// Every trusted review of the pull request, oldest first.
pub fn gather(pr: &PullRequest, record: &Record, profiles: &Profiles) -> Vec<Evidence> {
    let mut evidence = Vec::new();
    for (review, at) in submitted(pr) {
        let found = match Event::read(&review.body) {
            Some((event, body)) => peer::read(pr, record, review, at, event, &body),
            None if profiles.compiled().any(|(bot, _)| bot.wrote(review.author.as_ref())) => None,
            None => person::read(pr, review, at),
        };
        evidence.extend(found.map(|found| Evidence { dismissed: review.dismissed, ..found }));
    }
    for (bot, profile) in profiles.compiled() {
        evidence.extend(bot::read(pr, record, bot, profile));
    }
    evidence.sort_on(|found| found.at);
    evidence
}

fn submitted(pr: &PullRequest) -> impl Iterator<Item = (&Review, Timestamp)> {
    let sent = pr.reviews.iter().filter(|review| review.state != ReviewState::Pending);
    sent.filter_map(|review| Some((review, review.submitted_at?)))
}

/// The comments that start a thread. A reply arrives as a review too, and says nothing about the head.
fn threads(review: &Review) -> impl Iterator<Item = &InlineComment> {
    review.comments.iter().filter(|comment| !comment.is_reply)
}

/// GitHub can move a review's commit to a later head, but never a comment's original commit.
fn commit_read(review: &Review) -> Option<&Sha> {
    threads(review).find_map(|comment| comment.original_commit.as_ref()).or(review.commit.as_ref())
}
