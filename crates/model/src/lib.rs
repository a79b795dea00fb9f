//! What Swarm talks about: identifiers, facts read from GitHub, and configuration. No I/O and no clock.

mod case;
pub mod config;
pub mod diff;
mod ids;
mod issue;
pub mod labels;
pub mod marker;
mod order;
mod pull;
mod reason;
mod record;
pub mod refs;
mod repository;
pub mod text;
mod time;

pub use case::{Activity, Case};
pub use config::Config;
pub use ids::{AgentName, Generation, IssueNumber, PrNumber, RepoName, Sha};
pub use issue::{Actor, Blocker, BlockerState, Comment, Issue};
pub use labels::Labels;
pub use order::{SortOn, distinct};
pub use pull::{
    Check, CheckState, InlineComment, MergeState, Mergeable, PrState, PrSummary, PullRequest, Review, ReviewState,
};
pub use reason::{Exit, Handoff, Reason, Stop};
pub use record::{Ask, Counters, Event, Purpose, Record, RecordError, Resumed, Run, State, caps};
pub use repository::{BranchRules, DefaultBranch, MergeMethod, Parsers, Repository, RequiredCheck, Role};
pub use time::{Span, Timestamp};

/// The commit status that holds the review gate.
pub const GATE: &str = "swarm/review";
