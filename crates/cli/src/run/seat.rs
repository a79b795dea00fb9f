//! One run in progress, as the scheduler and its worker both see it.

use std::cell::{Cell, OnceCell};

use swarm_github::Pulse;
use swarm_model::{AgentName, Generation, IssueNumber, PrNumber, Purpose, Stop};
use tokio::sync::Notify;
use tokio::time::Instant;

/// What a run holds.
pub struct Tenure {
    pub generation: Generation,
    pub scope_hash: String,
    pub pr: Option<PrNumber>,
    pub since: Instant,
}

pub struct Seat {
    pub slot: usize,
    pub issue: IssueNumber,
    pub title: String,
    pub purpose: Purpose,
    pub agent: AgentName,
    pub since: Instant,
    pub phase: Cell<&'static str>,
    /// False once its agent has exited well: the next one need not wait for the submission.
    pub fills_slot: Cell<bool>,
    pub tenure: OnceCell<Tenure>,
    /// Tells the worker to check that its work is still wanted.
    pub doubt: Notify,
}

impl Seat {
    /// Raises a doubt if a pulse that was asked for at `asked` does not show the claim and its issue as they were.
    pub fn compare(&self, pulse: &Pulse, asked: Instant) {
        let Some(tenure) = self.tenure.get().filter(|tenure| tenure.since < asked) else { return };
        let is_held = pulse.live.get(&self.issue).is_some_and(|(generation, _)| *generation == tenure.generation);
        let is_wanted = pulse.listed.get(&self.issue.0).is_none_or(|it| it.open && it.scope_hash == tenure.scope_hash);
        let is_open = tenure.pr.and_then(|pr| pulse.listed.get(&pr.0)).is_none_or(|pr| pr.open);
        if !(is_held && is_wanted && is_open) {
            self.doubt.notify_one();
        }
    }
}

/// How a run ended.
pub enum Outcome {
    /// Its claim was not won, or its commits could not be fetched.
    NotStarted(Stop),
    Submitted,
    /// It cost the issue an attempt.
    Failed(Stop),
    OutOfQuota,
    /// It was ended from outside, at no cost to the issue.
    Stopped(Stop),
    /// This machine or its token is at fault, and any issue might fare the same.
    Broken(Stop),
}
