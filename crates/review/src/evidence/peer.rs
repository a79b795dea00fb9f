//! Agents, whose verdicts `swarm verdict` posts.

use swarm_model::{Actor, PullRequest, Purpose, Record, Review, Run, Timestamp};

use super::{Evidence, Finding, Reviewer};
use crate::verdict::event::{Event, Verdict};
use crate::verdict::findings::{blocks, findings};

pub(super) fn read(
    pr: &PullRequest,
    record: &Record,
    review: &Review,
    at: Timestamp,
    event: Event,
    body: &str,
) -> Option<Evidence> {
    if !is_from_writer(pr, record, review) || event.is_by_author(record) {
        return None;
    }
    let listed = findings(body);
    let (blocking, minor) = match event.verdict {
        Verdict::Approve if review.edited_by_other => return None,
        Verdict::Approve => (Vec::new(), listed.into_iter().filter(|finding| finding.severity.is_some()).collect()),
        // An editor could have lowered the severities.
        Verdict::RequestChanges if listed.is_empty() || review.edited_by_other => {
            (vec![Finding::general(body)], Vec::new())
        }
        Verdict::RequestChanges => listed.into_iter().partition(blocks),
    };
    Some(Evidence::new(Reviewer::Peer(event.reviewer), event.head, at, blocking, minor))
}

/// An App is no collaborator, so GitHub may not say that it can push. One that opened this pull request or wrote
/// its ledger evidently runs Swarm here. Any other App may only be repeating what an outsider told it.
pub(crate) fn is_from_writer(pr: &PullRequest, record: &Record, review: &Review) -> bool {
    let Some(author) = &review.author else { return false };
    let claimed = record.login.as_deref().is_some_and(|login| Actor::parse(login).login == author.login);
    if author.bot {
        claimed || pr.author.as_ref() == Some(author) || review.author_can_push
    } else {
        review.author_can_push
    }
}

impl Event {
    /// Whether it comes from the run that wrote its head. A fresh review run of the same agent does not.
    pub fn is_by_author(&self, record: &Record) -> bool {
        let writers = || record.runs.iter().filter(|run| run.purpose != Purpose::Review);
        let is_this_run = |run: &Run| Some(run.generation) == self.generation;
        if writers().any(is_this_run) {
            return true;
        }
        // The ledger drops a run that ended with nothing pushed, as a reviewer's does if it dies after its verdict.
        let was_dropped = !record.runs.iter().any(is_this_run)
            && self.generation <= Some(record.generation)
            && record.runs.first().is_some_and(|first| Some(first.generation) < self.generation);
        if was_dropped || record.runs.iter().any(|run| is_this_run(run) && run.agent == self.reviewer) {
            return false;
        }
        match writers().find(|run| run.heads.contains(&self.head)) {
            Some(run) => run.agent == self.reviewer,
            // The ledger did not see this head pushed, so any of the writers may have made it.
            None => writers().any(|run| run.agent == self.reviewer),
        }
    }
}
