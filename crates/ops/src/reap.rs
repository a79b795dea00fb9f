//! The sweep: finish what has ended, reap what has gone silent, and settle everything in flight.

use std::collections::HashSet;

use futures_util::future::join;
use serde::Serialize;
use swarm_claims::staleness::{self, Liveness};
use swarm_claims::transition;
use swarm_github::all;
use swarm_model::{Case, Event, Repository, Sha, Stop, Timestamp, refs, text};

use crate::ledger::Landing;
use crate::settle::{Occasion, Settled};
use crate::survey::{Failure, Item, Survey, failed_in_part};
use crate::triage::{Passed, ask_due, pass_others};
use crate::{Project, Report, Swarm};

/// A page of the whole repository's feed is read for every so many claims that would each need their own.
const CLAIMS_PER_SHARED_PAGE: usize = 8;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Action {
    Kept,
    Stamped,
    Reaped,
    Finished,
}

#[derive(Clone, Debug, Serialize)]
pub struct Swept {
    pub action: Action,
    /// When its holder was last heard from.
    pub active_at: Option<Timestamp>,
    /// Why it was reaped or finished.
    pub note: Option<String>,
    pub archived: Option<Sha>,
    #[serde(flatten)]
    pub settled: Settled,
}

#[derive(Debug, Default, Serialize)]
pub struct Sweep {
    pub issues: Vec<Swept>,
    pub passed: Vec<Passed>,
    pub failures: Vec<Failure>,
}

pub async fn reap(swarm: &Swarm) -> Result<Sweep, Stop> {
    sweep(swarm, &mut swarm.survey().await?).await
}

/// Sweeps what `survey` found, and keeps it in step with what is written.
pub async fn sweep(swarm: &Swarm, survey: &mut Survey) -> Result<Sweep, Stop> {
    let Survey { project, items, failures, branches } = survey;
    // A missed event must not block anybody's own pull request.
    let heads = async {
        if project.repo.default_branch.rules.requires_gate() { swarm.github.open_heads().await } else { Ok(Vec::new()) }
    };
    let (sweep, heads) = join(sweep_items(swarm, project, items, failures.clone()), heads).await;
    let (mut sweep, heads) = (sweep?, heads?);
    if heads.iter().any(|head| !head.from_work_branch && !head.gate_is_open) {
        *branches = swarm.work_branches().await?;
        sweep.passed = pass_others(swarm, project, &heads, branches).await?;
    }
    Ok(sweep)
}

/// Sweeps these issues alone. `failures` are those that could not be read with them.
pub async fn sweep_items(
    swarm: &Swarm,
    project: &Project,
    items: &mut [Item],
    failures: Vec<Failure>,
) -> Result<Sweep, Stop> {
    let active = recently_pushed(swarm, &project.repo, items).await?;
    let mut sweep = Sweep { failures, ..Sweep::default() };
    let results = all(items.iter_mut().map(|item| sweep_one(swarm, project, item, &active))).await;
    for (item, result) in items.iter().zip(results) {
        match result {
            Ok(swept) => sweep.issues.extend(swept),
            Err(error) => sweep.failures.push(Failure { issue: item.case.number(), error }),
        }
    }
    Ok(sweep)
}

/// The branches that the shared feed shows to be alive. It is only a shortcut, so failing to read it is no failure.
async fn recently_pushed(swarm: &Swarm, repo: &Repository, items: &[Item]) -> Result<HashSet<String>, Stop> {
    let now = swarm.github.now()?;
    let in_doubt =
        |case: &Case| staleness::is_held(case) && staleness::judge(repo, case, None, now) == Liveness::NeedsActivity;
    let pages = items.iter().filter(|item| in_doubt(&item.case)).count() / CLAIMS_PER_SHARED_PAGE;
    let since = Timestamp(now.0.saturating_sub(repo.config.stale_after.0));
    let activity = swarm.github.recent_activity(since, pages).await.unwrap_or_default();
    Ok(activity.into_iter().filter(|entry| entry.at >= since).map(|entry| entry.branch).collect())
}

/// `None` if somebody acted on it meanwhile: what was read is then too old to settle from.
async fn sweep_one(
    swarm: &Swarm,
    project: &Project,
    item: &mut Item,
    active: &HashSet<String>,
) -> Result<Option<Swept>, Stop> {
    let (repo, case, now) = (&project.repo, &mut item.case, swarm.github.now()?);
    let (mut action, mut active_at, mut occasion) = (Action::Kept, None, Occasion::Routine);
    let mut next = transition::finish(repo, case, now);
    if next.is_none() && !transition::is_kept(case) && staleness::is_held(case) {
        let mut liveness = staleness::judge(repo, case, None, now);
        if liveness == Liveness::NeedsActivity && !active.contains(&refs::branch(case.number())) {
            liveness = staleness::judge(repo, case, Some(&swarm.github.branch_activity(case.number()).await?), now);
        }
        match liveness {
            Liveness::Alive(at) => active_at = Some(at),
            Liveness::NeedsActivity => {}
            Liveness::Undated => (action, occasion) = (Action::Stamped, Occasion::Undated),
            Liveness::Stale(at) => (active_at, next) = (Some(at), Some(transition::reap(repo, case, at, now))),
        }
    }
    let (mut note, mut archived) = (None, None);
    if let Some(next) = next {
        action = if next.record.event == Event::Finish { Action::Finished } else { Action::Reaped };
        (occasion, note, archived) = (Occasion::after_leaving(case), next.record.note.clone(), next.archive.clone());
        if swarm.land(repo, case, next).await? == Landing::Outdated {
            swarm.drop_stray_live_ref(repo, case).await?;
            return Ok(None);
        }
        archived.take_if(|_| case.branch.is_some());
    }
    let mut settled = swarm.settle(project, case, item.pr.as_mut(), occasion).await?;
    ask_due(swarm, project, item, &mut settled).await?;
    Ok(Some(Swept { action, active_at, note, archived, settled }))
}

impl Swept {
    pub fn changed(&self) -> bool {
        self.action != Action::Kept || self.settled.changed
    }

    pub fn line(&self) -> String {
        let done = match self.action {
            Action::Kept => return self.settled.line(),
            Action::Stamped => return format!("#{}: stamped, since nothing dated its hold", self.settled.issue),
            Action::Reaped => "reaped",
            Action::Finished => "finished",
        };
        let archived = self.archived.as_ref().map(|tip| format!("; {} archived", tip.short())).unwrap_or_default();
        let (issue, note) = (self.settled.issue, self.note.as_deref().unwrap_or_default());
        format!("#{issue}: {done} ({note}{archived}), now {}  {}", self.settled.standing(), self.settled.relabelled())
    }
}

impl Sweep {
    pub fn count(&self, action: Action) -> usize {
        self.issues.iter().filter(|it| it.action == action).count()
    }

    fn lines(&self) -> impl Iterator<Item = String> {
        let changed = self.issues.iter().filter(|it| it.changed()).map(Swept::line);
        let failures = self.failures.iter().map(|it| format!("#{}: left as it is: {}", it.issue, it.error));
        changed.chain(self.passed.iter().map(Passed::line)).chain(failures)
    }

    fn totals(&self) -> String {
        let (reaped, finished) = (self.count(Action::Reaped), self.count(Action::Finished));
        let kept = self.issues.len() - reaped - finished;
        format!("{kept} kept, {reaped} reaped, {finished} finished, {} failed.", self.failures.len())
    }
}

impl Report for Sweep {
    fn text(&self) -> String {
        self.lines().chain([self.totals()]).collect::<Vec<_>>().join("\n")
    }

    fn markdown(&self) -> String {
        let lines: String = self.lines().map(|line| format!("- {}\n", text::prose(&line))).collect();
        format!("## Sweep\n\n{}\n\n{lines}", self.totals())
    }

    fn stop(&self) -> Option<Stop> {
        failed_in_part(&self.failures)
    }
}
