//! The ledger record: the whole state of one issue, stored as a commit message.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::{AgentName, Generation, Handoff, IssueNumber, PrNumber, Sha, Timestamp};

/// How much an issue may cost before a person is asked.
pub mod caps {
    pub const ROUNDS: u32 = 2;
    pub const AMENDS: u32 = ROUNDS - 1;
    pub const REPAIRS: u32 = 3;
    pub const FAILURES: u32 = 3;
    /// The first request to a bot, and three more.
    pub const ASKS: u32 = 4;
    /// Peer review runs on one head: two seats, and two reviewers whose blocks still stand.
    pub const REVIEWS_PER_HEAD: usize = 4;
    /// Times that a merge queue may throw a pull request out.
    pub const DEQUEUES: usize = 3;
}

const VERSION: u32 = 1;

macro_rules! words {
    ($(#[$doc:meta])* $name:ident { $($(#[$attribute:meta])* $variant:ident = $word:literal,)* }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
        pub enum $name {
            $($(#[$attribute])* #[serde(rename = $word)] $variant,)*
        }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.pad(match self { $(Self::$variant => $word,)* })
            }
        }
    };
}

words!(State {
    #[default]
    Free = "free",
    Working = "working",
    Submitted = "submitted",
});

words!(Purpose {
    #[default]
    Build = "build",
    Amend = "amend",
    Repair = "repair",
    Review = "review",
});

words!(
    /// The transition that wrote a record.
    Event {
        #[default]
        Claim = "claim",
        Take = "take",
        Push = "push",
        Submit = "submit",
        Release = "release",
        Reap = "reap",
        Finish = "finish",
        Resume = "resume",
        Ask = "ask",
        HandOff = "hand-off",
    }
);

/// What has been spent since the issue was last finished or resumed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Counters {
    pub amends: u32,
    pub repairs: u32,
    pub failures: u32,
}

/// One generation's work on the current branch.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Run {
    pub generation: Generation,
    pub purpose: Purpose,
    /// For a review, this is also the reviewer's name.
    pub agent: AgentName,
    /// The tip that it started from.
    pub from: Sha,
    /// The newest tips that it pushed, oldest first.
    pub heads: Vec<Sha>,
    /// It submitted, and so answered `from` for its purpose.
    pub answered: bool,
}

/// The requests made to one review bot about one head.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Ask {
    pub leg: String,
    pub head: Sha,
    pub count: u32,
    pub at: Timestamp,
}

/// What stopped counting when an approver last granted fresh caps.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Resumed {
    pub at: Timestamp,
    pub generation: Generation,
    /// Heads that had drawn blocking findings.
    pub rounds: Vec<Sha>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Record {
    pub issue: IssueNumber,
    /// Its place in the chain, from 1. It tells a stale read from a newer record.
    pub sequence: u32,
    pub event: Event,
    pub state: State,
    pub generation: Generation,
    pub purpose: Purpose,
    pub agent: Option<AgentName>,
    /// The login that claimed or took it last.
    pub login: Option<String>,
    pub scope_sha256: Option<String>,
    /// The commit that the branch was cut from.
    pub base: Option<Sha>,
    pub pr: Option<PrNumber>,
    /// Pull requests up to this number belong to finished work.
    pub finished_pr: PrNumber,
    pub runs: Vec<Run>,
    pub counters: Counters,
    pub asks: Vec<Ask>,
    pub resumed: Option<Resumed>,
    /// The tip of the last unfinished attempt, which an archive ref keeps.
    pub archived: Option<Sha>,
    pub handoff: Option<Handoff>,
    /// Every agent whose label may be on the issue.
    pub agents: Vec<AgentName>,
    /// Why a run ended without submitting.
    pub note: Option<String>,
    /// GitHub's time when this record was written.
    pub at: Timestamp,
    /// GitHub's time when a worker or a person last acted. Housekeeping does not move it.
    pub active_at: Timestamp,
    /// Makes two otherwise equal commits differ, so that only one of two racers can find its own.
    pub nonce: String,
}

#[derive(Clone, Debug, thiserror::Error)]
pub enum RecordError {
    #[error(
        "its record has format version {0}, and this release reads version {VERSION}; upgrade swarm and its Actions"
    )]
    Newer(u64),
    #[error("its newest commit holds no valid record ({0}); move the ref back to the last commit that swarm wrote")]
    Malformed(String),
}

impl Record {
    /// The state of an issue that has no ledger.
    pub fn blank(issue: IssueNumber) -> Self {
        Self { issue, ..Self::default() }
    }

    pub fn subject(&self) -> String {
        let worker = self.agent.as_ref().map(|agent| format!(", {} by {agent}", self.purpose)).unwrap_or_default();
        format!("{} issue {}: {} (generation {}{worker})", self.event, self.issue, self.state, self.generation)
    }

    /// The commit message: a subject for people, then the record on one line.
    pub fn encode(&self) -> String {
        #[derive(Serialize)]
        struct Versioned<'a> {
            version: u32,
            #[serde(flatten)]
            record: &'a Record,
        }
        let json = serde_json::to_string(&Versioned { version: VERSION, record: self }).expect("a record serialises");
        // GitHub reads `#7` and `@name` in any commit message as a reference and a mention.
        format!("{}\n\n{}\n", self.subject(), json.replace('#', "\\u0023").replace('@', "\\u0040"))
    }

    pub fn decode(message: &str) -> Result<Self, RecordError> {
        let malformed = |error: serde_json::Error| RecordError::Malformed(error.to_string());
        let body = message.split_once('\n').map_or("", |(_, body)| body);
        let value: serde_json::Value = serde_json::from_slice(body.as_bytes()).map_err(malformed)?;
        match value["version"].as_u64() {
            Some(version) if version == u64::from(VERSION) => serde_json::from_value(value).map_err(malformed),
            Some(version) if version > u64::from(VERSION) => Err(RecordError::Newer(version)),
            _ => Err(RecordError::Malformed("no version".into())),
        }
    }

    /// The run of the worker that holds the claim.
    pub fn current_run(&self) -> Option<&Run> {
        self.runs.last().filter(|run| self.state == State::Working && run.generation == self.generation)
    }

    /// The runs that have answered `head` for `purpose` under the current caps.
    pub fn answers<'a>(&'a self, purpose: Purpose, head: &'a Sha) -> impl Iterator<Item = &'a Run> {
        let since = self.resumed.as_ref().map(|resumed| resumed.generation);
        self.runs.iter().filter(move |run| {
            run.answered && run.purpose == purpose && run.from == *head && Some(run.generation) > since
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_record_survives_its_commit_message_and_mentions_nobody() {
        let record = Record { note: Some("see #7\n\n@octocat".into()), ..Record::blank(IssueNumber(7)) };
        assert!(!record.encode().contains(['#', '@']));
        assert_eq!(Record::decode(&record.encode()).unwrap(), record);
    }

    /// Ledgers like this are in users' repositories. Never edit it: a new format gets a version and a sample of its own.
    #[test]
    fn a_stored_version_1_record_opens_whole() {
        let stored = include_str!("../tests/record-v1.json");
        let reopened = Record::decode(&format!("subject\n\n{stored}")).unwrap().encode();
        let json = |text: &str| serde_json::from_str::<serde_json::Value>(text).unwrap();
        assert_eq!(json(reopened.split_once("\n\n").unwrap().1), json(stored));
    }

    #[test]
    fn a_newer_record_is_never_guessed_at() {
        let error = Record::decode("subject\n\n{\"version\":2,\"state\":\"free\"}").unwrap_err();
        assert!(error.to_string().contains("upgrade"));
    }
}
