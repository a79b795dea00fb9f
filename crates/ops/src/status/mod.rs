//! The morning view: what needs a person, what is in flight, what merged, and what comes next. It writes nothing.

mod graph;
pub mod reaper;
mod view;

use std::collections::HashMap;

use futures_util::future::{join, try_join};
use serde::Serialize;
use swarm_claims::staleness::{self, Liveness};
use swarm_claims::{handoff, queue, transition};
use swarm_github::http::Quota;
use swarm_github::{Backlog, Depth, MergedWork, all};
use swarm_model::{
    AgentName, Blocker, BlockerState, Case, Generation, Issue, IssueNumber, PrNumber, Purpose, Reason, Repository,
    SortOn, Span, Stop, Timestamp, labels, text,
};
use swarm_review::{Checks, Plan, Step, red_base};

use self::reaper::Reaper;
use crate::reap::Sweep;
use crate::survey::{Failure, Item, Survey, failed_in_part};
use crate::{Report, Swarm};

/// How far back merges are shown unless the caller says otherwise.
const DAY: Span = Span::minutes(24 * 60);
/// The codes of what keeps a ready issue from ever being claimed unless a person acts.
const STUCK: [&str; 4] = ["deadlock", "blocker_not_planned", "edited", "not_approved"];

#[derive(Clone, Debug, Serialize)]
pub struct Subject {
    pub issue: IssueNumber,
    pub title: String,
}

#[derive(Debug, Serialize)]
pub struct Attention {
    #[serde(flatten)]
    pub subject: Subject,
    pub reason: Reason,
}

#[derive(Debug, Serialize)]
pub struct Held {
    #[serde(flatten)]
    pub subject: Subject,
    /// `None` for a branch that somebody made by hand.
    pub agent: Option<AgentName>,
    pub purpose: Purpose,
    pub generation: Generation,
    pub since: Option<Timestamp>,
    /// The last claim or `swarm push`. A plain `git push` shows only to a sweep.
    pub active_at: Option<Timestamp>,
    /// The next sweep reaps it, unless it finds a plain push.
    pub overdue: bool,
}

#[derive(Debug, Serialize)]
pub struct Proposed {
    #[serde(flatten)]
    pub subject: Subject,
    pub pr: PrNumber,
    pub step: Step,
    pub rounds: u32,
    pub checks: Checks,
}

#[derive(Debug, Serialize)]
pub struct Queued {
    #[serde(flatten)]
    pub subject: Subject,
    pub priority: Option<u8>,
    /// Why it cannot be claimed now.
    pub obstacle: Option<Reason>,
}

/// An issue, and those that it still waits on.
#[derive(Debug, Serialize)]
pub struct Dependency {
    #[serde(flatten)]
    pub subject: Subject,
    pub blocked_by: Vec<Blocker>,
}

#[derive(Debug, Default, Serialize)]
pub struct Status {
    pub url: String,
    pub now: Timestamp,
    /// What holds up the swarm as a whole.
    pub alerts: Vec<Reason>,
    pub needs_person: Vec<Attention>,
    pub claims: Vec<Held>,
    pub pulls: Vec<Proposed>,
    pub merged: Vec<MergedWork>,
    /// In the order in which it is claimed.
    pub queue: Vec<Queued>,
    pub dependencies: Vec<Dependency>,
    pub reaper: Option<Reaper>,
    pub quota: Quota,
    pub failures: Vec<Failure>,
    /// Every row is shown, however long a table is.
    #[serde(skip)]
    pub unabridged: bool,
    #[serde(skip)]
    window: Span,
    #[serde(skip)]
    complete: bool,
}

/// `window` is how far back merges are shown.
pub async fn status(swarm: &Swarm, window: Span) -> Result<Status, Stop> {
    let facts = try_join(swarm.survey(), swarm.github.backlog(Depth::Everything));
    let (facts, reaper) = join(facts, Reaper::read(swarm, reaper::FILE)).await;
    let (survey, backlog) = facts?;
    let assess = async |Item { case, pr }: &Item| {
        Some((case.number(), swarm.assess(&survey.project, case, pr.as_ref()?).await.map(|it| it.plan)))
    };
    let (mut plans, mut failures) = (HashMap::new(), survey.failures.clone());
    for (issue, plan) in all(survey.items.iter().map(assess)).await.into_iter().flatten() {
        match plan {
            Ok(plan) => drop(plans.insert(issue, plan)),
            Err(error) => failures.push(Failure { issue, error }),
        }
    }
    let mut status = Status::assemble(swarm, &survey, plans, backlog, window)?;
    status.alerts.extend(reaper.problem(status.now));
    Ok(Status { reaper: Some(reaper), failures, ..status })
}

/// The same as Markdown, after a sweep and for one more request. Failing to read it is not the sweep's failure.
pub async fn summary(swarm: &Swarm, survey: &Survey, sweep: &Sweep) -> String {
    let plans = sweep.issues.iter().filter_map(|it| Some((it.settled.issue, it.settled.plan.clone()?))).collect();
    let backlog = swarm.github.backlog(Depth::FirstPage).await;
    match backlog.and_then(|backlog| Status::assemble(swarm, survey, plans, backlog, DAY)) {
        Ok(mut status) => {
            // The sweep has read the activity feed, and has kept these.
            status.claims.iter_mut().for_each(|claim| claim.overdue = false);
            status.markdown()
        }
        Err(stop) => format!("## Status\n\nIt could not be read: {}", text::prose(&stop.reason.message)),
    }
}

impl Subject {
    fn of(issue: &Issue) -> Self {
        Self { issue: issue.number, title: issue.title.clone() }
    }
}

impl Status {
    fn assemble(
        swarm: &Swarm,
        survey: &Survey,
        mut plans: HashMap<IssueNumber, Plan>,
        backlog: Backlog,
        window: Span,
    ) -> Result<Self, Stop> {
        let Backlog { repo, mut ready, handed_off, complete, mut merged } = backlog;
        let (now, quota, url) = (swarm.github.now()?, swarm.github.client.quota(), repo.url.clone());
        merged.retain(|it| now.since(it.merged_at) <= window);
        let mut status = Self { url, now, merged, quota, window, complete, alerts: alerts(survey), ..Self::default() };

        let mut issues: HashMap<IssueNumber, &Issue> = HashMap::new();
        for Item { case, .. } in &survey.items {
            if status.add_in_flight(&survey.project.repo, case, plans.remove(&case.number())) {
                issues.insert(case.number(), &case.issue);
            }
        }
        for issue in &handed_off {
            if issues.insert(issue.number, issue).is_none() {
                status.add_attention(issue, handoff::of_labelled(&repo, issue));
            }
        }
        ready.retain(|issue| !issues.contains_key(&issue.number));
        queue::sort(&mut ready);
        for (issue, obstacle) in ready.iter().zip(queue::obstacles(&repo, &ready)) {
            if let Some(reason) = obstacle.clone().filter(|reason| STUCK.contains(&reason.code.as_str())) {
                status.add_attention(issue, reason);
            }
            let priority = Some(issue.labels.priority()).filter(|level| *level <= 2);
            status.queue.push(Queued { subject: Subject::of(issue), priority, obstacle });
            issues.insert(issue.number, issue);
        }
        status.dependencies = issues.into_values().filter_map(dependency).collect();
        status.dependencies.sort_on(|it| it.subject.issue);
        Ok(status)
    }

    /// Says whether a claim, a branch or a pull request still occupies the issue.
    fn add_in_flight(&mut self, repo: &Repository, case: &Case, plan: Option<Plan>) -> bool {
        if !case.is_live() && !case.is_orphan() {
            return false;
        }
        if let Some(reason) = cause(repo, case, plan.as_ref()) {
            self.add_attention(&case.issue, reason);
        }
        let (subject, record) = (Subject::of(&case.issue), &case.record);
        if staleness::is_held(case) && transition::finish(repo, case, self.now).is_none() {
            self.claims.push(Held {
                subject: subject.clone(),
                agent: record.agent.clone().filter(|_| case.is_live()),
                purpose: record.purpose,
                generation: record.generation,
                since: staleness::held_since(repo, case),
                active_at: case.is_live().then_some(record.active_at),
                overdue: matches!(
                    staleness::judge(repo, case, None, self.now),
                    Liveness::NeedsActivity | Liveness::Stale(_)
                ),
            });
        }
        if let Some((pr, Plan { step, rounds, checks, .. })) = case.open_pr().zip(plan) {
            self.pulls.push(Proposed { subject, pr: pr.number, step, rounds, checks });
        }
        true
    }

    fn add_attention(&mut self, issue: &Issue, reason: Reason) {
        self.needs_person.push(Attention { subject: Subject::of(issue), reason });
    }
}

/// Why an issue in flight needs a person, if it does.
fn cause(repo: &Repository, case: &Case, plan: Option<&Plan>) -> Option<Reason> {
    let issue = &case.issue;
    match plan.map(|plan| &plan.step) {
        Some(Step::HandOff(handoff)) => Some(handoff.clone()),
        Some(Step::Wait(reason)) if reason.code == "needs_person" => Some(reason.clone()),
        _ => handoff::due(repo, case)
            .or_else(|| issue.labels.has(labels::HUMAN).then(|| handoff::of_labelled(repo, issue))),
    }
}

fn alerts(survey: &Survey) -> Vec<Reason> {
    let repo = &survey.project.repo;
    let base = Checks::of_default(&repo.default_branch, &survey.project.profiles);
    let red = (!base.failed.is_empty()).then(|| {
        let message = format!("{} fails {}, so nothing merges", repo.default_branch.name, base.failed_names());
        Reason { message, ..red_base() }
    });
    swarm_claims::intake::check_running(repo).err().into_iter().chain(red).collect()
}

fn dependency(issue: &Issue) -> Option<Dependency> {
    let blocked_by: Vec<_> = issue.blockers.iter().filter(|it| it.state != BlockerState::Done).cloned().collect();
    (!blocked_by.is_empty()).then(|| Dependency { subject: Subject::of(issue), blocked_by })
}

impl Report for Status {
    fn text(&self) -> String {
        self.sheet().text()
    }

    fn markdown(&self) -> String {
        format!("## Status\n\n{}\n{}", self.sheet().markdown(), graph::mermaid(self))
    }

    fn stop(&self) -> Option<Stop> {
        failed_in_part(&self.failures)
    }
}
