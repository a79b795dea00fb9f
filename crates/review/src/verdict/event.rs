//! The pull request review that carries a verdict. It is the only authority on what the verdict was.
//!
//! Its state is always `COMMENTED`: GitHub lets nobody approve their own pull request, and author and reviewer may
//! share a login.

use std::fmt;

use serde::{Deserialize, Serialize};
use swarm_model::{AgentName, Generation, Sha, marker, text};

const KIND: &str = "verdict";
const VERSION: u32 = 1;
/// GitHub's limit on a review's body, in characters.
const MAX_CHARS: usize = 65_536;
/// Bots match their handle in the raw text, so a code block alone does not hide it from them.
const MUTED_AT: &str = "@\u{200b}";

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    Approve,
    RequestChanges,
}

impl Verdict {
    /// What a reviewer does to a commit.
    pub fn verb(self) -> &'static str {
        match self {
            Self::Approve => "approves",
            Self::RequestChanges => "requests changes to",
        }
    }
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Approve => "approve",
            Self::RequestChanges => "request_changes",
        })
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Event {
    pub verdict: Verdict,
    pub reviewer: AgentName,
    /// The commit that was reviewed.
    pub head: Sha,
    pub cycle: u32,
    /// The record's path, and the commit on the governed ref that holds it.
    pub path: String,
    pub commit: Sha,
    /// The run that made it, if it came from one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub generation: Option<Generation>,
}

#[derive(Serialize, Deserialize)]
struct Versioned<T> {
    version: u32,
    #[serde(flatten)]
    event: T,
}

/// Cutting a review short could drop a blocking finding, so it is refused instead.
#[derive(Clone, Debug, thiserror::Error)]
#[error("the review is {excess} characters longer than GitHub takes ({MAX_CHARS} with its heading); shorten it")]
pub struct TooLong {
    pub excess: usize,
}

impl Event {
    /// The review's body. The reviewer's words go in a code block, where they can format, embed and summon nothing.
    pub fn write(&self, body: &str) -> Result<String, TooLong> {
        let body = text::unix_lines(body).trim().replace('@', MUTED_AT);
        let mut review = format!(
            "{}\n**{}** {} {}. The record is {} in {}.\n",
            marker::write(KIND, &Versioned { version: VERSION, event: self }).replace('@', "\\u0040"),
            text::markdown(self.reviewer.as_str()),
            self.verdict.verb(),
            self.head,
            text::markdown(&self.path),
            self.commit,
        );
        review += &format!("\n{}\n", text::fenced("markdown", &body));
        match review.chars().count().saturating_sub(MAX_CHARS) {
            0 => Ok(review),
            excess => Err(TooLong { excess }),
        }
    }

    /// The event that a review's body starts with, and the reviewer's words. It says nothing of who may be trusted.
    pub fn read(review: &str) -> Option<(Self, String)> {
        let Versioned { version: VERSION, event } = marker::read::<Versioned<Self>>(KIND, review)? else { return None };
        let rest = text::unix_lines(review.split_once("-->")?.1);
        Some((event, fenced(&rest).unwrap_or(&rest).trim().replace(MUTED_AT, "@")))
    }
}

/// The inside of the code block that follows the heading line and ends the text.
fn fenced(text: &str) -> Option<&str> {
    let (_heading, block) = text.trim().split_once("\n\n")?;
    let (opening, rest) = block.split_once('\n')?;
    rest.strip_suffix(opening.strip_suffix("markdown").filter(|fence| fence.starts_with("```"))?)
}
