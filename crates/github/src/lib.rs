//! Everything that Swarm says to GitHub. A read gives complete facts or fails: unknown is never none.

mod activity;
mod backlog;
mod branch;
mod diff_history;
mod diff_objects;
mod diff_push;
mod diff_size;
mod edits;
pub mod http;
mod issues;
mod ledger;
mod proposals;
mod pulls;
mod pulse;
mod query;
mod refs;
mod repository;
mod reviews;
mod setup;
mod together;
mod workflows;

pub use backlog::{Backlog, Depth, MergedWork};
pub use diff_history::MergedPull;
pub use diff_push::{Comparison, Comparisons};
pub use diff_size::SizedPull;
pub use edits::Edits;
pub use issues::Tagged;
pub use ledger::Entry;
pub use proposals::Merged;
pub use pulls::Head;
pub use pulse::{Changes, Listed, Pulse};
pub use refs::Written;
pub use setup::{Permission, RecentPull, Setup};
use swarm_model::{Exit, Parsers, RepoName, Stop, Timestamp};
pub use together::{all, try_all};
pub use workflows::{Runs, WorkflowRun};

use crate::http::Client;

/// One repository, through one client.
pub struct GitHub {
    pub client: Client,
    pub repo: RepoName,
    pub parsers: Parsers,
}

impl GitHub {
    /// GitHub's time at its newest answer.
    pub fn now(&self) -> Result<Timestamp, Stop> {
        Ok(self.client.now()?)
    }

    /// The log of an Actions job, whose id is its check run's.
    pub async fn job_log(&self, job: u64) -> Result<Vec<u8>, Stop> {
        Ok(self
            .client
            .get_bytes(&self.path(&format!("actions/jobs/{job}/logs")), "application/vnd.github+json")
            .await?)
    }

    /// The REST path of something in this repository.
    pub fn path(&self, rest: &str) -> String {
        format!("/repos/{}/{rest}", self.repo)
    }
}

impl From<http::Error> for Stop {
    fn from(error: http::Error) -> Self {
        let (exit, code) = match &error {
            http::Error::Setup(_) => (Exit::Usage, "bad_setup"),
            http::Error::RateLimited { .. } => (Exit::Failed, "rate_limited"),
            http::Error::Transport { cause, .. } if cause.fault == http::Fault::Certificate => {
                (Exit::Failed, "certificate")
            }
            error if error.status() == Some(401) => (Exit::Failed, "bad_token"),
            error if error.is_forbidden() => (Exit::Failed, "forbidden"),
            error if error.has_kind("UNPROCESSABLE") => (Exit::Failed, "unprocessable"),
            _ => (Exit::Failed, "github"),
        };
        let next =
            error.hint().map_or_else(String::new, |hint| format!("{}{}.", hint[..1].to_ascii_uppercase(), &hint[1..]));
        Self::new(exit, code, error.to_string(), next)
    }
}

fn unexpected(what: impl Into<String>) -> Stop {
    http::Error::Unexpected(what.into()).into()
}
