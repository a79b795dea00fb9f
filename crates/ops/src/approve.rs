//! Approving an issue's exact text for agents.

use serde::Serialize;
use swarm_claims::approval::{self, Approval};
use swarm_claims::intake;
use swarm_github::Edits;
use swarm_model::labels::{self, LabelChange};
use swarm_model::{Case, IssueNumber, Reason, Stop};

use crate::{Project, Swarm};

/// An issue as it was read. The approval names this text, so a later edit cannot slip in.
pub struct Proposal {
    project: Project,
    pub case: Case,
}

#[derive(Debug, Serialize)]
pub struct Approved {
    pub issue: IssueNumber,
    pub title: String,
    pub body: String,
    pub scope_sha256: String,
    /// What still keeps agents from it.
    pub obstacle: Option<Reason>,
}

impl Swarm {
    /// Fails unless the token belongs to an approver. `deed` is what it would do.
    pub(crate) async fn require_approver(&self, project: &mut Project, deed: &str) -> Result<(), Stop> {
        let viewer = project.repo.viewer.clone();
        if !viewer.bot {
            self.github.learn_roles_of(&mut project.repo, [viewer.login.as_str()].into()).await?;
        }
        if project.repo.is_approver(&viewer) {
            return Ok(());
        }
        let message = format!("{} may not {deed}: that takes the admin or maintain role", viewer.login);
        Err(Stop::refused("not_an_approver", message, "Ask a maintainer, or have the login added to `approvers`."))
    }
}

pub async fn read(swarm: &Swarm, number: IssueNumber) -> Result<Proposal, Stop> {
    let (mut project, case) = swarm.case(number).await?;
    swarm.require_approver(&mut project, "approve issues").await?;
    intake::check_open(&case.issue)?;
    Ok(Proposal { project, case })
}

pub async fn approve(swarm: &Swarm, proposal: Proposal) -> Result<Approved, Stop> {
    let Proposal { mut project, mut case } = proposal;
    let shown = case.issue.clone();
    swarm.finish_if_over(&mut project, &mut case).await?;
    let (mut edits, mut change) = (Edits::default(), LabelChange::default());
    if approval::of(&project.repo, &shown) != Approval::Current {
        edits.comment(&shown.id, &approval::comment(&shown));
    }
    if !case.is_live() {
        change.set(&case.issue.labels, labels::READY, true);
    }
    swarm.relabel(&project, &mut case, &change, edits).await?;

    let number = shown.number;
    let is_handed_off = case.record.handoff.is_some() || case.issue.labels.has(labels::HUMAN);
    let obstacle = if is_handed_off || (case.is_live() && intake::check_unedited(&project.repo, &case).is_err()) {
        Some(Reason::new(
            "handed_off",
            format!("#{number} waits for a person"),
            format!("Run `swarm resume {number}`."),
        ))
    } else {
        intake::check_unblocked(&case.issue).err()
    };
    Ok(Approved { issue: number, scope_sha256: shown.scope_hash(), title: shown.title, body: shown.body, obstacle })
}
