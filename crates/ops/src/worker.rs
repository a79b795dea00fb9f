//! What the holder of a claim can ask: is it still mine, and take it back.

use std::time::Duration;

use serde::Serialize;
use swarm_claims::intake;
use swarm_claims::transition::{self, Ending};
use swarm_model::{Case, Generation, IssueNumber, Purpose, Sha, Stop, refs};

use crate::settle::{Occasion, Settled};
use crate::{Project, Report, Swarm};

/// One generation of one issue: what a worker holds, or held.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct Hold {
    pub issue: IssueNumber,
    pub generation: Generation,
}

impl Swarm {
    /// Reads a worker's case. A ledger that is behind the worker's own generation is a stale read.
    pub async fn held_case(&self, hold: Hold) -> Result<(Project, Case), Stop> {
        let mut read = self.case(hold.issue).await?;
        for pause in [250, 750] {
            if read.1.record.generation >= hold.generation {
                break;
            }
            self.github.client.sleep(Duration::from_millis(pause)).await;
            read = self.case(hold.issue).await?;
        }
        Ok(read)
    }

    /// The fence check before a write. An edited issue is handed off on the spot.
    pub async fn check_before_writing(&self, project: &mut Project, case: &mut Case, hold: Hold) -> Result<(), Stop> {
        let checked = intake::check_worker(&project.repo, case, hold.generation);
        if checked.as_ref().is_err_and(|stop| stop.reason.code == "edited") {
            self.read_and_settle(project, case, Occasion::Routine).await?;
        }
        checked
    }
}

#[derive(Debug, Serialize)]
pub struct Checked {
    #[serde(flatten)]
    pub hold: Hold,
    pub purpose: Purpose,
    pub branch: String,
    pub head: Option<Sha>,
}

pub async fn check(swarm: &Swarm, hold: Hold) -> Result<Checked, Stop> {
    let (project, case) = swarm.held_case(hold).await?;
    intake::check_worker(&project.repo, &case, hold.generation)?;
    Ok(Checked { hold, purpose: case.record.purpose, branch: refs::branch_name(hold.issue), head: case.branch })
}

impl Report for Checked {
    fn text(&self) -> String {
        format!("Generation {} holds #{} ({}).", self.hold.generation, self.hold.issue, self.purpose)
    }
}

#[derive(Debug, Serialize)]
pub struct Released {
    #[serde(flatten)]
    pub hold: Hold,
    /// The ref that keeps the branch's work.
    pub archived: Option<String>,
    pub failures: u32,
    pub settled: Option<Settled>,
    /// It is released, but its labels could not be written. The next sweep writes them.
    pub warning: Option<Stop>,
}

pub async fn release(swarm: &Swarm, hold: Hold, ending: &Ending) -> Result<Released, Stop> {
    let (mut project, mut case) = swarm.held_case(hold).await?;
    let archive = std::cell::RefCell::new(None);
    let decide = |repo: &_, case: &_, now| {
        transition::release(repo, case, hold.generation, ending, now)
            .inspect(|next| drop(archive.replace(next.archive.clone())))
    };
    swarm.transact(&mut project, &mut case, &decide).await?;
    let archived = archive.take().filter(|_| case.branch.is_none()).map(|tip| refs::archive(hold.issue, &tip));
    let settled = swarm.read_and_settle(&mut project, &mut case, Occasion::Left).await;
    Ok(Released {
        hold,
        archived,
        failures: case.record.counters.failures,
        warning: settled.clone().err(),
        settled: settled.ok(),
    })
}

impl Report for Released {
    fn text(&self) -> String {
        let mut lines = vec![format!("Released #{} (generation {}).", self.hold.issue, self.hold.generation)];
        lines.extend(self.archived.iter().map(|name| format!("Its work is kept: git fetch origin {name}")));
        lines.extend(self.settled.iter().map(Settled::line));
        lines.extend(
            self.warning.iter().map(|stop| format!("Its labels are not written yet; the next sweep does it: {stop}")),
        );
        lines.join("\n")
    }
}
