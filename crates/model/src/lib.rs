//! What Swarm talks about: identifiers, facts read from GitHub, and configuration. No I/O and no clock.

mod ids;
mod time;

pub use ids::{Generation, IssueNumber, PrNumber, RepoName, Sha};
pub use time::{Span, Timestamp};
