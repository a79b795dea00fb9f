//! An issue together with its refs: everything that a ledger transition is decided from.

use crate::{Issue, IssueNumber, PrNumber, PrState, PrSummary, PullRequest, Record, Sha, State, Timestamp};

#[derive(Clone, Debug, Default)]
pub struct Case {
    pub issue: Issue,
    /// The ledger's tip, if the issue was ever claimed.
    pub ledger: Option<Sha>,
    /// The record at that tip, or a blank one.
    pub record: Record,
    /// The work branch's tip.
    pub branch: Option<Sha>,
    /// Every pull request from the work branch, oldest first.
    pub prs: Vec<PrSummary>,
}

/// One entry of a branch's activity feed.
#[derive(Clone, Debug)]
pub struct Activity {
    /// The full ref name.
    pub branch: String,
    pub after: Sha,
    pub at: Timestamp,
}

impl Case {
    pub fn number(&self) -> IssueNumber {
        self.issue.number
    }

    /// Working or submitted: it has a live ref.
    pub fn is_live(&self) -> bool {
        self.record.state != State::Free
    }

    /// A branch that no claim accounts for: made by hand, or pushed by a worker after it was reaped.
    pub fn is_orphan(&self) -> bool {
        !self.is_live() && self.branch.is_some()
    }

    /// The open pull request; of several, the one that the ledger names, else the oldest.
    pub fn open_pr(&self) -> Option<&PrSummary> {
        let open = self.prs.iter().filter(|pr| pr.state == PrState::Open);
        open.min_by_key(|pr| (Some(pr.number) != self.record.pr, pr.number))
    }

    /// The pull request that was merged or closed, and so ended the work that is on the branch now.
    pub fn ended_pr(&self) -> Option<&PrSummary> {
        let newest = self.prs.last().filter(|pr| pr.number > self.record.finished_pr && self.open_pr().is_none())?;
        // No record says when an orphan was made, so only its tip ties it to a pull request.
        (self.is_live() || self.branch.as_ref() == Some(&newest.head)).then_some(newest)
    }

    pub fn set_pr_state(&mut self, number: PrNumber, state: PrState) {
        self.prs.iter_mut().filter(|pr| pr.number == number).for_each(|pr| pr.state = state);
    }

    /// Takes in a separate read of its open pull request, which may have ended since. Gives it back if it has not.
    pub fn if_still_open(&mut self, pr: PullRequest) -> Option<PullRequest> {
        self.set_pr_state(pr.number, pr.state);
        (pr.state == PrState::Open).then_some(pr)
    }

    /// No worker holds it, and a pull request waits for its next step.
    pub fn is_submitted(&self) -> bool {
        self.record.state != State::Working && self.open_pr().is_some()
    }
}
