//! Issues that are left alone for a while after a setback, so that no failure spins.

use std::collections::BTreeMap;

use swarm_model::{Exit, IssueNumber, Stop};
use tokio::time::Instant;

use super::retry;

/// Setbacks in a row after which an issue is no reason to stay: about three minutes of trying.
const PATIENCE: u32 = 9;
/// The same where GitHub or the ledger said no, and a fresh read changed nothing.
const PATIENCE_WITH_REFUSALS: u32 = 3;

struct Rest {
    until: Instant,
    setbacks: u32,
    cause: Stop,
    is_unread: bool,
}

#[derive(Default)]
pub struct Rests(BTreeMap<IssueNumber, Rest>);

impl Rests {
    /// `is_unread` says that reading it failed, and not a job on it.
    pub fn add(&mut self, issue: IssueNumber, cause: Stop, is_unread: bool) {
        let setbacks = self.0.get(&issue).map_or(0, |rest| rest.setbacks) + 1;
        self.0.insert(issue, Rest { until: Instant::now() + retry::back_off(setbacks), setbacks, cause, is_unread });
    }

    pub fn clear(&mut self, issue: IssueNumber) {
        self.0.remove(&issue);
    }

    pub fn was_read(&mut self, issue: IssueNumber) {
        if self.0.get(&issue).is_some_and(|rest| rest.is_unread) {
            self.clear(issue);
        }
    }

    pub fn holds(&self, issue: IssueNumber) -> bool {
        self.0.get(&issue).is_some_and(|rest| rest.until > Instant::now())
    }

    pub fn next_end(&self) -> Option<Instant> {
        let now = Instant::now();
        self.0.values().map(|rest| rest.until).filter(|until| *until > now).min()
    }

    /// Why it has had too many setbacks to wait for, if it has.
    pub fn given_up(&self, issue: IssueNumber) -> Option<&Stop> {
        let rest = self.0.get(&issue)?;
        let may_pass = retry::is_transient(&rest.cause) || rest.cause.exit == Exit::Lost;
        (rest.setbacks >= if may_pass { PATIENCE } else { PATIENCE_WITH_REFUSALS }).then_some(&rest.cause)
    }

    pub fn unread(&self) -> impl Iterator<Item = (IssueNumber, &Stop)> {
        self.0.iter().filter(|(_, rest)| rest.is_unread).map(|(issue, rest)| (*issue, &rest.cause))
    }
}
