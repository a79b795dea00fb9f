//! Merging through the gate.

use std::time::Duration;

use serde::Serialize;
use swarm_claims::transition;
use swarm_github::{Edits, Merged};
use swarm_model::{Case, Exit, Handoff, IssueNumber, MergeState, Mergeable, PrNumber, PrState, PullRequest, Sha, Stop};
use swarm_review::Step;

use crate::settle::Occasion;
use crate::survey::Item;
use crate::{Project, Report, Swarm};

/// Seconds to wait before each look. GitHub works mergeability out again after every move of the base.
const PAUSES: [u64; 6] = [0, 0, 1, 2, 4, 8];
/// Refusals that nothing explains, after which a person is asked.
const REFUSALS: usize = 3;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Merge {
    Merged,
    Enqueued,
    /// A strict rule wanted the base merged in first. It comes back once its checks have run again.
    Updated,
}

#[derive(Debug, Serialize)]
pub struct MergeReport {
    pub issue: IssueNumber,
    pub pr: PrNumber,
    pub head: Sha,
    pub result: Merge,
}

pub async fn merge(swarm: &Swarm, issue: IssueNumber) -> Result<MergeReport, Stop> {
    let (mut refusals, mut failure) = (Vec::new(), None);
    for pause in PAUSES {
        swarm.github.client.sleep(Duration::from_secs(pause)).await;
        let (mut project, Item { mut case, pr }) = swarm.item(issue).await?;
        if project.repo.is_workflow_token() {
            let message = "a merge by GITHUB_TOKEN would start no CI on the default branch";
            return Err(Stop::refused("workflow_token", message, "Use a person's or an App's token."));
        }
        let Some(mut pr) = pr else {
            return already_merged(swarm, &mut project, &mut case).await;
        };
        let report = |result, pr: &PullRequest| MergeReport { issue, pr: pr.number, head: pr.head.clone(), result };
        match swarm.settle(&project, &mut case, Some(&mut pr), Occasion::Routine).await?.step() {
            Some(Step::Merge) => {}
            Some(Step::Wait(reason)) if reason.code == "queued" => return Ok(report(Merge::Enqueued, &pr)),
            Some(Step::Unknown) | None => continue,
            Some(step) => return Err(not_now(issue, &pr, step)),
        }
        if pr.mergeable == Mergeable::Unknown || pr.merge_state == MergeState::Unknown {
            continue;
        }
        match advance(swarm, &project, &pr).await {
            Ok(Ok(result)) => {
                if result == Merge::Merged && !swarm.dry_run {
                    case.set_pr_state(pr.number, PrState::Merged);
                    // It is merged whether or not this works, and the next sweep would finish it.
                    let _ = swarm.finish_if_over(&mut project, &mut case).await;
                }
                return Ok(report(result, &pr));
            }
            // Another merge or a push came in between.
            Ok(Err(words)) if words.contains("was modified") => {}
            Ok(Err(words)) => refusals.push(words),
            // It may have landed all the same, which one more look shows.
            Err(stop) if failure.is_none() => failure = Some(stop),
            Err(stop) => return Err(stop),
        }
        if let Some(words) = refusals.get(REFUSALS - 1) {
            let next = format!("Merge it yourself, or mend the cause and run `swarm resume {issue}`.");
            let handoff = Handoff::new("merge_refused", format!("GitHub will not merge #{}: {words}", pr.number), next);
            let decide = |_: &_, case: &_, now| Ok(transition::hand_off(case, handoff.clone(), now));
            swarm.transact(&mut project, &mut case, &decide).await?;
            swarm.read_and_settle(&mut project, &mut case, Occasion::Routine).await?;
            return Err(handoff.into());
        }
    }
    let message = format!("GitHub has not settled whether the pull request of #{issue} can merge");
    Err(failure.unwrap_or_else(|| Stop::new(Exit::Busy, "unsettled", message, "Try again in a minute.")))
}

/// Does what the rules want next. The inner error is GitHub's refusal, in its words.
async fn advance(swarm: &Swarm, project: &Project, pr: &PullRequest) -> Result<Result<Merge, String>, Stop> {
    let mut edits = Edits::default();
    let sent = match project.repo.merge_method(&pr.rules) {
        _ if pr.rules.merge_queue => {
            edits.enqueue(pr);
            swarm.send(edits).await.map(|()| Ok(Merge::Enqueued))
        }
        _ if pr.merge_state == MergeState::Behind => {
            edits.update_branch(pr);
            swarm.send(edits).await.map(|()| Ok(Merge::Updated))
        }
        None => Ok(Err("no merge method is allowed".into())),
        Some(_) if swarm.dry_run => Ok(Ok(Merge::Merged)),
        Some(method) => swarm.github.merge(pr, method).await.map(|merged| match merged {
            Merged::Yes => Ok(Merge::Merged),
            Merged::Declined(words) => Err(words),
        }),
    };
    sent.or_else(|stop| match stop.reason.code.as_str() {
        "forbidden" | "unprocessable" => Ok(Err(stop.reason.message)),
        _ => Err(stop),
    })
}

async fn already_merged(swarm: &Swarm, project: &mut Project, case: &mut Case) -> Result<MergeReport, Stop> {
    let issue = case.number();
    let is_current = |case: &Case| !case.is_live() || case.ended_pr().is_some();
    let Some(pr) = case.prs.last().filter(|pr| pr.state == PrState::Merged && is_current(case)).cloned() else {
        let next = format!("`swarm submit {issue}` opens one.");
        return Err(Stop::refused("no_pr", format!("#{issue} has no open pull request"), next));
    };
    swarm.finish_if_over(project, case).await?;
    Ok(MergeReport { issue, pr: pr.number, head: pr.head, result: Merge::Merged })
}

fn not_now(issue: IssueNumber, pr: &PullRequest, step: &Step) -> Stop {
    let (code, next) = match step {
        Step::Wait(reason) | Step::HandOff(reason) => (reason.code.as_str(), reason.next.clone()),
        Step::HandedOff => ("handed_off", format!("Merge it yourself, or run `swarm resume {issue}`.")),
        Step::Review(_) => ("unreviewed", "It merges after a clean review.".into()),
        _ => ("run_owed", format!("`swarm claim {issue}` starts that run.")),
    };
    Stop::refused(code, format!("pull request #{} cannot merge: {step}", pr.number), next)
}

impl Report for MergeReport {
    fn text(&self) -> String {
        let done = match self.result {
            Merge::Merged => "is merged",
            Merge::Enqueued => "is in the merge queue",
            Merge::Updated => "was behind and is updated; merge again once its checks pass",
        };
        format!("Pull request #{} for #{} {done}.", self.pr, self.issue)
    }
}
