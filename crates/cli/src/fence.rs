//! The fenced push: the worker's commits and the ledger move in one `git push`, or neither does.

use serde::Serialize;
use swarm_claims::transition::{self, Ancestry};
use swarm_git::{Git, Pushed, Remote};
use swarm_github::Written;
use swarm_model::refs::{self, RefUpdate};
use swarm_model::{Case, Record, Sha, Stop};
use swarm_ops::ledger::{DECISIONS, Landing, Writer, contended};
use swarm_ops::worker::Hold;
use swarm_ops::{Project, Report, Swarm};

/// A worktree, and the way from it to the repository.
pub struct Pusher<'a> {
    pub git: &'a Git,
    pub remote: &'a Remote,
}

#[derive(Debug, Serialize)]
pub struct PushReport {
    #[serde(flatten)]
    pub hold: Hold,
    pub branch: String,
    pub head: Sha,
    /// False if the branch was there already.
    pub pushed: bool,
    /// The ref that keeps the tip that this push rewrote.
    pub archived: Option<String>,
}

/// What a push says of its transaction.
pub fn written(pushed: Pushed) -> Written {
    match pushed {
        Pushed::Applied => Written::Applied,
        Pushed::Mismatch => Written::Unknown("git could not move them".into()),
        Pushed::Rejected(words) => Written::Rejected(words),
    }
}

impl Writer for Pusher<'_> {
    async fn store(&self, record: &Record, parent: Option<&Sha>) -> Result<Sha, Stop> {
        if let Some(parent) = parent
            && !self.git.has_commit(parent).await?
        {
            self.remote.fetch_unrelated(&[refs::ledger(record.issue)], None).await?;
        }
        Ok(self.git.commit_empty(&record.encode(), parent).await?)
    }

    async fn write(&self, updates: &[RefUpdate]) -> Result<Written, Stop> {
        Ok(written(self.remote.push_atomic(updates).await?))
    }
}

impl Pusher<'_> {
    /// Moves the work branch to `head`. `project` and `case` are a fresh read, and are kept in step.
    /// `own` is a tip that the caller pushed itself, and so may rewrite without having had it checked out.
    pub async fn push(
        &self,
        swarm: &Swarm,
        project: &mut Project,
        case: &mut Case,
        hold: Hold,
        head: &Sha,
        own: Option<&Sha>,
    ) -> Result<PushReport, Stop> {
        let branch = refs::branch_name(hold.issue);
        let mut report = PushReport { hold, branch, head: head.clone(), pushed: false, archived: None };
        for attempt in 0..DECISIONS {
            swarm.check_before_writing(project, case, hold).await?;
            if case.branch.as_ref() == Some(head) {
                return Ok(report);
            }
            let ancestry = self.ancestry(case, head, own).await?;
            let next = match transition::push(case, hold.generation, head, ancestry, swarm.github.now()?) {
                // The ledger and the branch are read side by side, so a strange tip may be a successor's.
                Err(_) if ancestry == Ancestry::Unseen && attempt == 0 => {
                    (*project, *case) = swarm.held_case(hold).await?;
                    continue;
                }
                next => next?,
            };
            let archived = next.archive.as_ref().map(|tip| refs::archive(hold.issue, tip));
            if swarm.land_with(self, case, next).await? == Landing::Landed {
                (report.pushed, report.archived) = (true, archived);
                return Ok(report);
            }
            (*project, *case) = swarm.held_case(hold).await?;
        }
        Err(contended(case))
    }

    async fn ancestry(&self, case: &Case, head: &Sha, own: Option<&Sha>) -> Result<Ancestry, Stop> {
        Ok(match &case.branch {
            Some(tip) if self.git.is_ancestor(tip, head).await? => Ancestry::Descends,
            Some(tip) if own == Some(tip) || self.git.was_checked_out(tip).await? => Ancestry::Rewrites,
            _ => Ancestry::Unseen,
        })
    }
}

impl Report for PushReport {
    fn text(&self) -> String {
        let (head, branch) = (self.head.short(), &self.branch);
        match (&self.archived, self.pushed) {
            (Some(name), _) => format!("Pushed {head} to {branch}. The tip that it replaced is kept at {name}."),
            (None, true) => format!("Pushed {head} to {branch}."),
            (None, false) => format!("{branch} is at {head} already."),
        }
    }
}
