//! What must hold before a ref is made, and for as long as the work goes on.

use swarm_model::{BlockerState, Case, Exit, Generation, Issue, PrState, Reason, Repository, State, Stop, labels};

use crate::approval::{self, Approval};
use crate::handoff;

/// May a new build start? This needs no refs, so the queue can ask it of a whole listing.
pub fn check_ready(repo: &Repository, issue: &Issue) -> Result<(), Reason> {
    check_workable(repo, issue, None)?;
    let number = issue.number;
    if !issue.labels.has(labels::READY) {
        let next = format!("A maintainer runs `swarm approve {number}`.");
        return Err(Reason::new("not_ready", format!("#{number} is not labelled `{}`", labels::READY), next));
    }
    if issue.labels.has(labels::IN_PROGRESS) {
        let message = format!("#{number} is labelled `{}` as well as `{}`", labels::IN_PROGRESS, labels::READY);
        return Err(Reason::new("blocked", message, "Run `swarm reap` to mend its labels, or remove one."));
    }
    Ok(())
}

/// May any run start? `claimant` is the login that claimed it earlier, if one did.
pub fn check_workable(repo: &Repository, issue: &Issue, claimant: Option<&str>) -> Result<(), Reason> {
    check_open(issue)?;
    check_running(repo)?;
    if issue.labels.has(labels::HUMAN) {
        return Err(handoff::unexplained(issue));
    }
    check_unblocked(issue)?;
    check_unassigned(issue, &[Some(repo.viewer.login.as_str()), claimant])?;
    approval::require(repo, issue)
}

pub fn check_open(issue: &Issue) -> Result<(), Reason> {
    if issue.open {
        return Ok(());
    }
    Err(Reason::new("closed", format!("#{} is closed", issue.number), "Reopen it if the work is still wanted."))
}

pub fn check_running(repo: &Repository) -> Result<(), Reason> {
    let Some(number) = repo.paused_by.first() else { return Ok(()) };
    let message = format!("the swarm is paused: #{number} is labelled `{}`", labels::PAUSED);
    Err(Reason::new("paused", message, "Run `swarm resume`."))
}

/// An assignee competes unless it is one of `ours`.
pub fn check_unassigned(issue: &Issue, ours: &[Option<&str>]) -> Result<(), Reason> {
    let Some(login) = issue.assignees.iter().find(|login| !ours.contains(&Some(login.as_str()))) else { return Ok(()) };
    let message = format!("#{} is assigned to {login}", issue.number);
    Err(Reason::new("assigned", message, "Unassign it to leave it to the agents."))
}

/// A label by which a person holds the issue back.
pub fn blocking_label(issue: &Issue) -> Option<&str> {
    let labels = &issue.labels;
    labels.foreign_status().or_else(|| labels.with_prefix("needs:").chain(labels.with_prefix("blocked-by:")).next())
}

pub fn check_unblocked(issue: &Issue) -> Result<(), Reason> {
    let number = issue.number;
    if let Some(label) = blocking_label(issue) {
        let next = "Remove the label once it no longer applies.";
        return Err(Reason::new("blocked", format!("#{number} is labelled `{label}`"), next));
    }
    let named = |state| {
        let blockers = issue.blockers.iter().filter(|blocker| blocker.state == state);
        let names = blockers.map(|it| format!("{}#{}", it.repository.as_deref().unwrap_or_default(), it.number));
        Some(names.collect::<Vec<_>>().join(", ")).filter(|names| !names.is_empty())
    };
    if let Some(dropped) = named(BlockerState::NotPlanned) {
        let message = format!("#{number} waits on {dropped}, closed without being done");
        return Err(Reason::new("blocker_not_planned", message, "Remove the dependency, or close this issue too."));
    }
    let hidden = (issue.open_blockers > 0).then(|| "an issue that this token cannot read".into());
    match named(BlockerState::Open).or(hidden) {
        Some(open) => {
            Err(Reason::new("waiting", format!("#{number} waits on {open}"), "It goes on once that is done."))
        }
        None => Ok(()),
    }
}

/// Is the issue's text still the one that the work on its branch was approved for?
pub fn check_unedited(repo: &Repository, case: &Case) -> Result<(), Reason> {
    let edited = match &case.record.scope_sha256 {
        Some(hash) if case.is_live() => *hash != case.issue.scope_hash(),
        _ => approval::of(repo, &case.issue) == Approval::Outdated,
    };
    if !edited {
        return Ok(());
    }
    let number = case.number();
    Err(Reason::new(
        "edited",
        format!("#{number} was edited after its work was approved"),
        format!("Read it, then run `swarm approve {number}` and `swarm resume {number}`. Pushed work is kept."),
    ))
}

/// The fence: does `generation` still hold the issue?
pub fn check_holder(case: &Case, generation: Generation) -> Result<(), Stop> {
    let (number, record) = (case.number(), &case.record);
    let cause = match record.state {
        State::Working if record.generation == generation => return Ok(()),
        State::Working => format!("generation {} does", record.generation),
        State::Submitted => "it is submitted".into(),
        State::Free => "nobody does".into(),
    };
    Err(Stop::new(
        Exit::Superseded,
        "superseded",
        format!("generation {generation} does not hold #{number}: {cause}"),
        format!("Stop working on it. Your local commits are untouched; `swarm log {number}` shows what happened."),
    ))
}

/// May `generation` go on: does it hold the issue, and is the work still wanted as approved?
pub fn check_worker(repo: &Repository, case: &Case, generation: Generation) -> Result<(), Stop> {
    check_holder(case, generation)?;
    check_open(&case.issue)?;
    if let Some(pr) = case.ended_pr() {
        let how = if pr.state == PrState::Merged { "merged" } else { "closed" };
        return Err(Stop::refused("pr_ended", format!("pull request #{} was {how}", pr.number), "Stop working on it."));
    }
    Ok(check_unedited(repo, case)?)
}
