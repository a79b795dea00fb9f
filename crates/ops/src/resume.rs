//! Stopping the whole swarm, starting it again, and handing one issue back to it.

use serde::Serialize;
use swarm_claims::approval::{self, Approval};
use swarm_claims::{mirror, transition};
use swarm_github::{Edits, try_all};
use swarm_model::labels::{self, LabelChange};
use swarm_model::{Issue, IssueNumber, Stop, marker};

use crate::settle::{Occasion, Settled};
use crate::triage::{self, Target, Triaged};
use crate::{Report, Swarm};

const NOTICE: &str = "pause";

#[derive(Debug, Serialize)]
pub struct Switched {
    pub paused: bool,
    /// The issues that carry the pause label, or that did until now.
    pub issues: Vec<IssueNumber>,
    /// Every gate, shut or opened accordingly.
    pub triaged: Triaged,
}

/// Opens an issue with the pause label, and shuts every gate, which also holds armed pull requests.
pub async fn pause(swarm: &Swarm) -> Result<Switched, Stop> {
    let mut issues = swarm.github.repository().await?.paused_by;
    if issues.is_empty() && !swarm.dry_run {
        let notice = marker::write(NOTICE, &true);
        let body =
            format!("{notice}\nNo agent starts and nothing merges until `swarm resume`, or until this is closed.");
        issues.push(swarm.github.create_issue("Swarm is paused", &body, &[labels::PAUSED]).await?);
    }
    let mut survey = swarm.survey().await?;
    // The listing may not show the new issue yet.
    survey.project.repo.paused_by.clone_from(&issues);
    let triaged = triage::settle_all(swarm, &survey.project, &mut survey.items, survey.failures).await;
    Ok(Switched { paused: true, issues, triaged })
}

pub async fn unpause(swarm: &Swarm) -> Result<Switched, Stop> {
    let (repo, paused) = swarm.github.labelled(&[labels::PAUSED]).await?;
    let lift = |issue: &Issue| {
        let mut edits = Edits::default();
        edits.remove_labels(&repo, issue, &[labels::PAUSED.into()]);
        if marker::read::<bool>(NOTICE, &issue.body).is_some() {
            edits.close_issue(&issue.id);
        }
        swarm.send(edits)
    };
    try_all(paused.iter().map(lift)).await?;
    let triaged = triage::triage(swarm, &Target::All).await?;
    Ok(Switched { paused: false, issues: paused.iter().map(|issue| issue.number).collect(), triaged })
}

impl Report for Switched {
    fn text(&self) -> String {
        let issues = self.issues.iter().map(|issue| format!(" #{issue}")).collect::<String>();
        let headline = match (self.paused, self.issues.is_empty()) {
            (true, _) => {
                format!("Paused{issues}. Running workers finish; nothing starts or merges until `swarm resume`.")
            }
            (false, false) => "The swarm is running again.".into(),
            (false, true) => "The swarm was not paused. To hand one issue back, give its number.".into(),
        };
        let changed = self.triaged.issues.iter().filter(|it| it.changed).map(Settled::line);
        [headline].into_iter().chain(changed).collect::<Vec<_>>().join("\n")
    }

    fn stop(&self) -> Option<Stop> {
        self.triaged.stop()
    }
}

#[derive(Debug, Serialize)]
pub struct Resumed(pub Settled);

/// Clears a hand-off and grants fresh caps.
pub async fn resume(swarm: &Swarm, number: IssueNumber) -> Result<Resumed, Stop> {
    let (mut project, mut case) = swarm.case(number).await?;
    swarm.require_approver(&mut project, "resume issues").await?;
    swarm.finish_if_over(&mut project, &mut case).await?;
    let mut pr = swarm.open_pull(&mut project, &mut case).await?;
    let evidence = pr.as_ref().map(|pr| swarm_review::gather(pr, &case.record, &project.profiles)).unwrap_or_default();
    let rounds: Vec<_> = swarm_review::blocked_heads(&evidence).into_iter().cloned().collect();
    let was_handed_off = case.record.handoff.is_some() || case.issue.labels.has(labels::HUMAN);
    let decide = |repo: &_, case: &_, now| Ok(transition::resume(repo, case, rounds.clone(), now)?);
    swarm.transact(&mut project, &mut case, &decide).await?;

    let (mut change, issue) = (LabelChange::default(), &case.issue);
    for name in [labels::HUMAN, labels::ROUND_2] {
        change.set(&issue.labels, name, false);
    }
    let was_ours = was_handed_off && case.record.login.is_some();
    if was_ours
        && !case.is_live()
        && mirror::may_be_ready(issue)
        && approval::of(&project.repo, issue) == Approval::Current
    {
        change.set(&issue.labels, labels::READY, true);
    }
    swarm.relabel(&project, &mut case, &change, Edits::default()).await?;
    let mut settled = swarm.settle(&project, &mut case, pr.as_mut(), Occasion::Routine).await?;
    settled.labels.add.extend(change.add);
    settled.labels.remove.extend(change.remove);
    Ok(Resumed(settled))
}

impl Report for Resumed {
    fn text(&self) -> String {
        format!("Resumed #{} with fresh caps.\n{}", self.0.issue, self.0.line())
    }
}
