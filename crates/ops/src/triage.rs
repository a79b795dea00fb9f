//! Triage: recompute the gate, the labels and the comment of pull requests. An event only says where to look.

use std::collections::{HashMap, HashSet};

use futures_util::FutureExt;
use futures_util::future::try_join;
use serde::Serialize;
use swarm_claims::transition;
use swarm_github::{Head, all, try_all};
use swarm_model::{IssueNumber, PrNumber, PrState, PullRequest, Sha, Stop, distinct, refs, text};
use swarm_review::Step;

use crate::ledger::{Landing, REJECTED};
use crate::settle::{Occasion, Settled};
use crate::survey::{Failure, Item, failed_in_part, is_lookalike};
use crate::{Project, Report, Swarm, submit};

/// What to look at.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Target {
    All,
    Pull(PrNumber),
    Issue(IssueNumber),
    /// A branch of this repository that is named after an issue, which need not exist.
    WorkBranch(IssueNumber),
    /// A commit whose checks changed: the pull requests that it heads, or all if it is the default branch's tip.
    Commit(Sha),
    /// A merge queue's commit, whose pull requests have passed the gate already.
    Queue(Sha),
}

/// A commit that is not an agent's work, and so passes.
#[derive(Clone, Debug, Serialize)]
pub struct Passed {
    pub pr: Option<PrNumber>,
    pub head: Sha,
}

#[derive(Debug, Default, Serialize)]
pub struct Triaged {
    pub issues: Vec<Settled>,
    /// Those whose status was published just now.
    pub passed: Vec<Passed>,
    pub failures: Vec<Failure>,
}

pub async fn triage(swarm: &Swarm, target: &Target) -> Result<Triaged, Stop> {
    let triaged = triage_target(swarm, target).await;
    if triaged.as_ref().is_err_and(|stop| stop.reason.code == "bad_config") {
        // People's own pull requests need no configuration, and one of them will be the one that mends it.
        let (heads, branches) = try_join(swarm.github.open_heads(), swarm.work_branches()).await?;
        pass_ungated(swarm, &heads, &branches.values().collect()).await?;
    }
    triaged
}

async fn triage_target(swarm: &Swarm, target: &Target) -> Result<Triaged, Stop> {
    // Boxed, so that the Action compiles only the one that it takes.
    match target {
        Target::All => triage_all(swarm).boxed_local().await,
        Target::Pull(number) => triage_pull(swarm, *number).boxed_local().await,
        Target::Issue(number) | Target::WorkBranch(number) => match swarm.item(*number).await {
            Ok((project, item)) => Ok(settle_all(swarm, &project, &mut [item], Vec::new()).await),
            Err(error) if matches!(target, Target::WorkBranch(_)) && is_lookalike(&error) => Ok(Triaged::default()),
            Err(error) => Err(error),
        },
        Target::Commit(commit) => triage_commit(swarm, commit).boxed_local().await,
        Target::Queue(commit) => Ok(Triaged { passed: vec![pass(swarm, None, commit).await?], ..Triaged::default() }),
    }
}

async fn triage_all(swarm: &Swarm) -> Result<Triaged, Stop> {
    let (mut survey, heads) = try_join(swarm.survey(), swarm.github.open_heads()).await?;
    let mut triaged = settle_all(swarm, &survey.project, &mut survey.items, survey.failures).await;
    triaged.passed = pass_others(swarm, &survey.project, &heads, &survey.branches).await?;
    Ok(triaged)
}

async fn triage_pull(swarm: &Swarm, number: PrNumber) -> Result<Triaged, Stop> {
    let ((repo, pr), live) = try_join(swarm.github.pull(number), swarm.live_claims()).await?;
    let mut project = Project::new(repo)?;
    if let Some(issue) = refs::issue_of_branch(&pr.head_branch).filter(|_| !pr.from_fork) {
        return triage_issues(swarm, &mut project, &[issue], &live, Some(pr)).await;
    }
    if pr.state != PrState::Open {
        return Ok(Triaged::default());
    }
    let head = Head { number, gate_is_open: pr.gate_is_open(), sha: pr.head, from_work_branch: false };
    let branches = swarm.work_branches().await?;
    let mut triaged = triage_issues(swarm, &mut project, &issues_at(&branches, &head.sha), &live, None).await?;
    triaged.passed = pass_others(swarm, &project, &[head], &branches).await?;
    Ok(triaged)
}

async fn triage_commit(swarm: &Swarm, commit: &Sha) -> Result<Triaged, Stop> {
    let (repo, (live, branches)) =
        try_join(swarm.github.repository(), try_join(swarm.live_claims(), swarm.work_branches())).await?;
    if repo.default_branch.tip == *commit {
        return triage_all(swarm).await;
    }
    let (mut project, issues) = (Project::new(repo)?, issues_at(&branches, commit));
    if !issues.is_empty() {
        return triage_issues(swarm, &mut project, &issues, &live, None).await;
    }
    // A fork's own events come with a token that cannot publish a status, so this is where it gets one.
    let mut heads = swarm.github.open_heads().await?;
    heads.retain(|head| head.sha == *commit);
    Ok(Triaged { passed: pass_others(swarm, &project, &heads, &branches).await?, ..Triaged::default() })
}

fn issues_at(branches: &HashMap<IssueNumber, Sha>, commit: &Sha) -> Vec<IssueNumber> {
    distinct(branches.iter().filter(|(_, tip)| *tip == commit).map(|(issue, _)| *issue))
}

async fn triage_issues(
    swarm: &Swarm,
    project: &mut Project,
    issues: &[IssueNumber],
    live: &HashMap<IssueNumber, Sha>,
    known: Option<PullRequest>,
) -> Result<Triaged, Stop> {
    let wanted: Vec<_> = issues.iter().map(|issue| (*issue, live.get(issue).cloned())).collect();
    let (mut items, failures) = swarm.items(project, &wanted, known).await?;
    Ok(settle_all(swarm, project, &mut items, failures).await)
}

pub async fn settle_all(swarm: &Swarm, project: &Project, items: &mut [Item], failures: Vec<Failure>) -> Triaged {
    let settle = async |item: &mut Item| {
        attend(swarm, project, item).await.map_err(|error| Failure { issue: item.case.number(), error })
    };
    let mut triaged = Triaged { failures, ..Triaged::default() };
    for result in all(items.iter_mut().map(settle)).await {
        match result {
            Ok(settled) => triaged.issues.push(settled),
            Err(failure) => triaged.failures.push(failure),
        }
    }
    triaged
}

/// Finishes the issue if its work is over, settles it, and asks the review bots that are due.
async fn attend(swarm: &Swarm, project: &Project, item: &mut Item) -> Result<Settled, Stop> {
    let (repo, case, mut occasion) = (&project.repo, &mut item.case, Occasion::Routine);
    if let Some(next) = transition::finish(repo, case, swarm.github.now()?) {
        let leaving = Occasion::after_leaving(case);
        if if_permitted(swarm.land(repo, case, next).await)? == Some(Landing::Landed) {
            occasion = leaving;
        }
    }
    let mut settled = swarm.settle(project, case, item.pr.as_mut(), occasion).await?;
    if_permitted(ask_due(swarm, project, item, &mut settled).await)?;
    Ok(settled)
}

/// Triage's token need not be able to write refs. What it cannot do is left to the next sweep.
fn if_permitted<T>(result: Result<T, Stop>) -> Result<Option<T>, Stop> {
    match result {
        Err(stop) if ["forbidden", REJECTED].contains(&stop.reason.code.as_str()) => Ok(None),
        other => other.map(Some),
    }
}

/// Asks the review bots that `settled` says are due, and takes them off its list.
pub(crate) async fn ask_due(
    swarm: &Swarm,
    project: &Project,
    Item { case, pr }: &mut Item,
    settled: &mut Settled,
) -> Result<(), Stop> {
    let (Some(pr), Some(plan)) = (pr, &mut settled.plan) else { return Ok(()) };
    if let (true, Step::Review(wanted)) = (submit::ask(swarm, project, case, pr, &plan.step).await?, &mut plan.step) {
        (settled.asked, settled.changed) = (std::mem::take(&mut wanted.ask), true);
    }
    Ok(())
}

/// Passes people's own pull requests. A status belongs to a commit, so one at a work branch's tip stays gated.
pub(crate) async fn pass_others(
    swarm: &Swarm,
    project: &Project,
    heads: &[Head],
    branches: &HashMap<IssueNumber, Sha>,
) -> Result<Vec<Passed>, Stop> {
    // A fresh claim sits on the default branch's tip, which is nobody's unreviewed work.
    let gated = branches.values().filter(|tip| **tip != project.repo.default_branch.tip).collect();
    pass_ungated(swarm, heads, &gated).await
}

async fn pass_ungated(swarm: &Swarm, heads: &[Head], gated: &HashSet<&Sha>) -> Result<Vec<Passed>, Stop> {
    let is_gated = |head: &Head| head.from_work_branch || gated.contains(&head.sha);
    let others = heads.iter().filter(|head| !head.gate_is_open && !is_gated(head));
    try_all(others.map(|head| pass(swarm, Some(head.number), &head.sha))).await
}

async fn pass(swarm: &Swarm, pr: Option<PrNumber>, head: &Sha) -> Result<Passed, Stop> {
    if !swarm.dry_run {
        swarm.github.set_gate(head, true, "not an agent's pull request").await?;
    }
    Ok(Passed { pr, head: head.clone() })
}

impl Passed {
    pub(crate) fn line(&self) -> String {
        let what = self.pr.map_or_else(|| format!("commit {}", self.head.short()), |pr| format!("PR #{pr}"));
        format!("{what}: not an agent's work, so it passes")
    }
}

impl Settled {
    pub fn line(&self) -> String {
        let pr = self.pr.map(|pr| format!(" (PR #{pr})")).unwrap_or_default();
        let asked = if self.asked.is_empty() { String::new() } else { format!("; asked {}", self.asked.join(", ")) };
        format!("#{}{pr}: {}{asked}  {}", self.issue, self.standing(), self.relabelled()).trim_end().into()
    }
}

impl Report for Triaged {
    fn text(&self) -> String {
        let failures = self.failures.iter().map(|it| format!("#{}: {}", it.issue, it.error));
        let lines = self.issues.iter().map(Settled::line).chain(self.passed.iter().map(Passed::line)).chain(failures);
        Some(lines.collect::<Vec<_>>().join("\n"))
            .filter(|text| !text.is_empty())
            .unwrap_or("Nothing to triage.".into())
    }

    fn markdown(&self) -> String {
        let mut page = String::from("## Triage\n\n");
        if !self.issues.is_empty() {
            page += "| Issue | Pull request | Gate | Rounds | Stands | Labels |\n|---|---|---|---|---|---|\n";
        }
        for it in &self.issues {
            let pr = it.pr.map(|pr| format!("#{pr}")).unwrap_or_default();
            let gate = it.plan.as_ref().map_or("", |plan| if plan.gate.open { "open" } else { "shut" });
            let rounds = it.plan.as_ref().map(|plan| plan.rounds.to_string()).unwrap_or_default();
            let (stands, labels) = (text::prose(&it.standing()), text::markdown(&it.relabelled()));
            page += &format!("| #{} | {pr} | {gate} | {rounds} | {stands} | {labels} |\n", it.issue);
        }
        let failures = self.failures.iter().map(|it| format!("#{}: {}", it.issue, it.error));
        for line in self.passed.iter().map(Passed::line).chain(failures) {
            page += &format!("\n- {}", text::prose(&line));
        }
        if self.issues.is_empty() && self.passed.is_empty() && self.failures.is_empty() {
            page += "Nothing to triage.";
        }
        page
    }

    fn stop(&self) -> Option<Stop> {
        failed_in_part(&self.failures)
    }
}
